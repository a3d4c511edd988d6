#include "fingerprint.h"

#include "alloc.h"
#include "bytes.h"
#include "fingerprint_network.h"

#define ENVIRONMENT_RADIUS 3
#define FOLDED_BITS 2048
#define REFINEMENTS 5
#define FEW_FEATURES 4096

/* SplitMix64's finaliser, on a hash and one more value. */
static uint64_t mix(uint64_t hash, uint64_t value) {
    uint64_t bits = (hash + 1) * UINT64_C(0x9e3779b97f4a7c15) + value;
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static int by_key(const void *a, const void *b) {
    uint64_t x = ((const Feature *)a)->key, y = ((const Feature *)b)->key;
    return (x > y) - (x < y);
}

void merge_features(Fingerprint *print) {
    size_t kept = 0;
    if (print->count > 0)
        qsort(print->features, print->count, sizeof(Feature), by_key);
    for (size_t i = 0; i < print->count; i++) {
        if (kept > 0 && print->features[kept - 1].key == print->features[i].key)
            print->features[kept - 1].count += print->features[i].count;
        else
            print->features[kept++] = print->features[i];
    }
    print->count = kept;
}

/* Merging before it grows keeps the n^2 paths of a large graph in little memory. */
static void add_feature(Fingerprint *print, uint64_t key) {
    if (print->count == print->capacity) {
        if (print->count > FEW_FEATURES)
            merge_features(print);
        print->features =
            grow(print->features, &print->capacity, 2 * print->count + 1, sizeof(Feature));
    }
    print->features[print->count++] = (Feature){key, 1};
}

static Network open_hashed(const Record *record) {
    Network net = open_network(&record->graph);
    for (int node = 0; node < net.count; node++)
        net.keys[node] = mix(0, net.keys[node]);
    return net;
}

static void add_keys(const Network *net, Fingerprint *print) {
    for (int node = 0; node < net->count; node++)
        add_feature(print, net->keys[node]);
}

typedef enum Refinement {
    BY_NEIGHBOURS,
    BY_NEIGHBOURS_AND_BONDS,
    BY_EXCLUSIVE_OR /* Hido and Kashima's: the key turned by one bit, XOR its neighbours' */
} Refinement;

static void refine(Network *net, Refinement how) {
    uint64_t *next = allocate((size_t)net->count, sizeof *next);
    for (int node = 0; node < net->count; node++) {
        uint64_t key = net->keys[node], sum = 0, parity = key << 1 | key >> 63;
        for (size_t at = net->start[node]; at < net->start[node + 1]; at++) {
            const Link *link = &net->links[at];
            sum += mix(net->keys[link->to], how == BY_NEIGHBOURS ? 0 : bits_of(link->weight));
            parity ^= net->keys[link->to];
        }
        next[node] = how == BY_EXCLUSIVE_OR ? parity : mix(key, sum);
    }
    free(net->keys);
    net->keys = next;
}

typedef struct Environment {
    uint64_t bonds; /* a hash of the set that it covers */
    int radius;
    uint64_t key;
} Environment;

static int by_bonds(const void *a, const void *b) {
    const Environment *x = a, *y = b;
    if (x->bonds != y->bonds)
        return x->bonds < y->bonds ? -1 : 1;
    return x->radius != y->radius ? x->radius - y->radius : (x->key > y->key) - (x->key < y->key);
}

/* The bonds that have an end less than `radius` from the last search's source. */
static uint64_t covered_bonds(const Network *net, int radius) {
    uint64_t sum = 0;
    for (int i = 0; i < net->reached; i++)
        for (size_t at = net->start[net->queue[i]]; at < net->start[net->queue[i] + 1]; at++) {
            const Link *link = &net->links[at];
            if (link->from < link->to && net->hops[link->to] >= 0 &&
                (net->hops[link->from] < radius || net->hops[link->to] < radius))
                sum += mix((uint64_t)link->from, (uint64_t)link->to);
        }
    return sum;
}

static void keep_presence(Fingerprint *print) {
    merge_features(print);
    for (size_t i = 0; i < print->count; i++)
        print->features[i].count = 1;
}

/* Rogers and Hahn's extended connectivity. Of environments with the same bonds, one is kept. */
void atom_environments(const Record *record, int group, Fingerprint *print) {
    Network net = open_hashed(record);
    Environment *all = allocate((size_t)net.count * ENVIRONMENT_RADIUS, sizeof *all);
    size_t count = 0;
    (void)group;
    for (int node = 0; node < net.count; node++) {
        gospa_atom atom = gospa_molecule_atom(record->molecule, node);
        uint64_t key = mix(net.keys[node], net.start[node + 1] - net.start[node]);
        key = mix(mix(key, (uint32_t)atom.hydrogens), (uint32_t)atom.charge);
        net.keys[node] = mix(key, atom.ring_size > 0);
    }
    add_keys(&net, print);
    for (int radius = 1; radius <= ENVIRONMENT_RADIUS; radius++) {
        refine(&net, BY_NEIGHBOURS_AND_BONDS);
        for (int node = 0; node < net.count; node++) {
            search_network(&net, node, radius);
            all[count++] = (Environment){covered_bonds(&net, radius), radius, net.keys[node]};
        }
    }
    qsort(all, count, sizeof *all, by_bonds);
    for (size_t i = 0; i < count; i++)
        if (all[i].bonds != (i > 0 ? all[i - 1].bonds : 0))
            add_feature(print, all[i].key);
    keep_presence(print);
    free(all);
    close_network(&net);
}

void folded_environments(const Record *record, int group, Fingerprint *print) {
    atom_environments(record, group, print);
    for (size_t i = 0; i < print->count; i++)
        print->features[i].key %= FOLDED_BITS;
    keep_presence(print);
}

void refined_labels(const Record *record, int group, Fingerprint *print) {
    Network net = open_hashed(record);
    (void)group;
    add_keys(&net, print);
    for (int round = 0; round < REFINEMENTS; round++) {
        refine(&net, BY_NEIGHBOURS);
        add_keys(&net, print);
    }
    close_network(&net);
}

/* Each pair of connected nodes: their two labels, in no order, and the hops between them. */
void shortest_paths(const Record *record, int group, Fingerprint *print) {
    Network net = open_hashed(record);
    (void)group;
    for (int source = 0; source < net.count; source++) {
        search_network(&net, source, net.count);
        for (int i = 0; i < net.reached; i++) {
            int node = net.queue[i];
            if (node > source)
                add_feature(print,
                            mix(net.keys[source] + net.keys[node], (uint64_t)net.hops[node]));
        }
    }
    close_network(&net);
}

void hashed_neighbourhoods(const Record *record, int group, Fingerprint *print) {
    Network net = open_hashed(record);
    for (int round = 0; round <= group; round++)
        refine(&net, BY_EXCLUSIVE_OR);
    add_keys(&net, print);
    close_network(&net);
}

void node_labels(const Record *record, int group, Fingerprint *print) {
    Network net = open_hashed(record);
    (void)group;
    add_keys(&net, print);
    close_network(&net);
}

void edge_weights(const Record *record, int group, Fingerprint *print) {
    Network net = open_hashed(record);
    (void)group;
    for (size_t at = 0; at < net.start[net.count]; at++)
        if (net.links[at].from < net.links[at].to)
            add_feature(print, bits_of(net.links[at].weight));
    close_network(&net);
}
