/* The baselines on sparse features, through an index from a feature to the items that have it. */
#include "alloc.h"
#include "fingerprint.h"
#include "kernel.h"
#include "progress.h"

#include <string.h>

typedef enum Overlap {
    DOT_PRODUCT,
    TANIMOTO /* the sum of the lesser counts over the sum of the greater */
} Overlap;

/* The kernel is the mean of the overlap in each group of features. */
typedef struct Recipe {
    Extractor *extract;
    Overlap overlap;
    int groups;
    int needs_molecules;
} Recipe;

typedef struct Posting {
    uint64_t key;
    size_t item;
    double count;
} Posting;

typedef struct Group {
    Fingerprint *prints; /* by item */
    double *selves;      /* by item: its sum with itself */
    Posting *postings;   /* in order of key, then item */
    size_t posting_count;
} Group;

typedef struct Sparse {
    const KernelType *kernel;
    Recipe recipe;
    size_t count;
    Group groups[HASH_ROUNDS];
} Sparse;

static double term_of(Overlap overlap, double a, double b) {
    return overlap == DOT_PRODUCT ? a * b : a < b ? a : b;
}

static double self_of(Overlap overlap, const Fingerprint *print) {
    double sum = 0;
    for (size_t i = 0; i < print->count; i++)
        sum += term_of(overlap, print->features[i].count, print->features[i].count);
    return sum;
}

static double value_of(Overlap overlap, double sum, double self, double other_self) {
    if (overlap == DOT_PRODUCT)
        return sum;
    return self + other_self > 0 ? sum / (self + other_self - sum) : 1;
}

static Fingerprint extract(const Sparse *sparse, const Dataset *data, size_t index, int group) {
    const Record *record = &data->records[index];
    Fingerprint print = {0};
    if (sparse->recipe.needs_molecules && !record->molecule)
        fail("%s holds graphs, and the %s kernel needs molecules", data->name,
             sparse->kernel->name);
    if (record->graph.attributes)
        fail_usage("the %s kernel takes node labels, not --attributes", sparse->kernel->name);
    sparse->recipe.extract(record, group, &print);
    merge_features(&print);
    return print;
}

static int by_key_and_item(const void *a, const void *b) {
    const Posting *x = a, *y = b;
    if (x->key != y->key)
        return x->key < y->key ? -1 : 1;
    return (x->item > y->item) - (x->item < y->item);
}

static void index_group(const Sparse *sparse, Group *group) {
    size_t total = 0;
    for (size_t item = 0; item < sparse->count; item++)
        total += group->prints[item].count;
    group->selves = allocate(sparse->count, sizeof *group->selves);
    group->postings = allocate(total, sizeof *group->postings);
    for (size_t item = 0; item < sparse->count; item++) {
        const Fingerprint *print = &group->prints[item];
        group->selves[item] = self_of(sparse->recipe.overlap, print);
        for (size_t i = 0; i < print->count; i++)
            group->postings[group->posting_count++] =
                (Posting){print->features[i].key, item, print->features[i].count};
    }
    qsort(group->postings, total, sizeof *group->postings, by_key_and_item);
}

static Sparse *new_sparse(const KernelType *kernel, size_t count) {
    Sparse *sparse = allocate(1, sizeof *sparse);
    sparse->kernel = kernel;
    sparse->recipe = *(const Recipe *)kernel->details;
    sparse->count = count;
    for (int g = 0; g < sparse->recipe.groups; g++)
        sparse->groups[g].prints = allocate(count, sizeof(Fingerprint));
    return sparse;
}

static void *prepare(const KernelType *kernel, const Options *options, const Dataset *items) {
    Sparse *sparse = new_sparse(kernel, items->count);
    (void)options;
    for (int g = 0; g < sparse->recipe.groups; g++) {
        for (size_t item = 0; item < items->count; item++)
            sparse->groups[g].prints[item] = extract(sparse, items, item, g);
        index_group(sparse, &sparse->groups[g]);
    }
    return sparse;
}

static void release(void *prepared) {
    Sparse *sparse = prepared;
    for (int g = 0; g < sparse->recipe.groups; g++) {
        for (size_t item = 0; item < sparse->count; item++)
            free(sparse->groups[g].prints[item].features);
        free(sparse->groups[g].prints);
        free(sparse->groups[g].selves);
        free(sparse->groups[g].postings);
    }
    free(sparse);
}

static size_t first_posting(const Group *group, uint64_t key) {
    size_t low = 0, high = group->posting_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (group->postings[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Adds a group's share to a row, and returns its share of the query's value with itself. */
static double add_group(const Sparse *sparse, const Group *group, const Fingerprint *print,
                        double *sums, double *row) {
    Overlap overlap = sparse->recipe.overlap;
    double self = self_of(overlap, print);
    memset(sums, 0, sparse->count * sizeof *sums);
    for (size_t i = 0; i < print->count; i++) {
        Feature feature = print->features[i];
        for (size_t at = first_posting(group, feature.key);
             at < group->posting_count && group->postings[at].key == feature.key; at++)
            sums[group->postings[at].item] +=
                term_of(overlap, feature.count, group->postings[at].count);
    }
    for (size_t item = 0; item < sparse->count; item++)
        row[item] += value_of(overlap, sums[item], self, group->selves[item]);
    return value_of(overlap, self, self, self);
}

static void compare(const void *prepared, const gospa_context *context, const Dataset *queries,
                    double *values, double *selves) {
    const Sparse *sparse = prepared;
    size_t count = queries ? queries->count : sparse->count;
    double *sums = allocate(sparse->count, sizeof *sums);
    (void)context;
    for (size_t i = 0; i < count; i++) {
        double *row = values + i * sparse->count, self = 0;
        memset(row, 0, sparse->count * sizeof *row);
        for (int g = 0; g < sparse->recipe.groups; g++) {
            Fingerprint print =
                queries ? extract(sparse, queries, i, g) : sparse->groups[g].prints[i];
            self += add_group(sparse, &sparse->groups[g], &print, sums, row);
            if (queries)
                free(print.features);
        }
        for (size_t item = 0; item < sparse->count; item++)
            row[item] /= sparse->recipe.groups;
        if (queries)
            selves[i] = self / sparse->recipe.groups;
        show_progress(NULL, "comparing features", (double)(i + 1) / (double)count);
    }
    free(sums);
}

static void pack(const void *prepared, Packer *packer) {
    const Sparse *sparse = prepared;
    for (int g = 0; g < sparse->recipe.groups; g++)
        for (size_t item = 0; item < sparse->count; item++) {
            const Fingerprint *print = &sparse->groups[g].prints[item];
            pack_bits(packer, print->count);
            for (size_t i = 0; i < print->count; i++) {
                pack_bits(packer, print->features[i].key);
                pack_double(packer, print->features[i].count);
            }
        }
}

static void *unpack(const KernelType *kernel, Unpacker *unpacker, size_t count) {
    Sparse *sparse = new_sparse(kernel, count);
    for (int g = 0; g < sparse->recipe.groups; g++) {
        for (size_t item = 0; item < count; item++) {
            Fingerprint *print = &sparse->groups[g].prints[item];
            print->count = print->capacity = unpack_count(unpacker, 16);
            print->features = allocate(print->count, sizeof(Feature));
            for (size_t i = 0; i < print->count; i++) {
                print->features[i].key = unpack_bits(unpacker);
                print->features[i].count = unpack_double(unpacker);
            }
        }
        index_group(sparse, &sparse->groups[g]);
    }
    return sparse;
}

#define SPARSE_KERNEL(name, ...)                                                                   \
    {                                                                                              \
        name, 0, &(const Recipe){.extract = __VA_ARGS__}, NULL, prepare, release, compare, pack,   \
            unpack                                                                                 \
    }

const KernelType tanimoto_kernel =
    SPARSE_KERNEL("tanimoto", folded_environments, TANIMOTO, 1, .needs_molecules = 1);
const KernelType unfolded_tanimoto_kernel =
    SPARSE_KERNEL("tanimoto-unfolded", atom_environments, TANIMOTO, 1, .needs_molecules = 1);
const KernelType wl_kernel = SPARSE_KERNEL("wl", refined_labels, DOT_PRODUCT, 1);
const KernelType shortest_path_kernel =
    SPARSE_KERNEL("shortest-path", shortest_paths, DOT_PRODUCT, 1);
const KernelType neighbourhood_hash_kernel =
    SPARSE_KERNEL("neighbourhood-hash", hashed_neighbourhoods, TANIMOTO, HASH_ROUNDS);
const KernelType vertex_histogram_kernel =
    SPARSE_KERNEL("vertex-histogram", node_labels, DOT_PRODUCT, 1);
const KernelType edge_histogram_kernel =
    SPARSE_KERNEL("edge-histogram", edge_weights, DOT_PRODUCT, 1);
