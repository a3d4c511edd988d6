/* The Laplacian graph kernels. */
#define GOSPA_MLG_IMPLEMENTATION
#define GOSPA_THREADS
#include "gospa_mlg.h"

#include "host.h"
#include "mlg_plain.h"

#define WIDTH 3 /* of a node's attributes */
#define GRAPHS 20

typedef enum Carried {
    LABELS,
    ATTRIBUTES,
    NOTHING
} Carried;

typedef struct Sample {
    gospa_graph graphs[GRAPHS];
    double adjacency[GRAPHS][NODES * NODES], attributes[GRAPHS * NODES][WIDTH];
    int labels[GRAPHS * NODES];
} Sample;

static Sample sample;

/* Weighted, often disconnected, with loops, and from one node up. */
static const gospa_graph *random_graphs(uint64_t seed, Carried carried, int label_count) {
    memset(&sample, 0, sizeof sample);
    for (size_t g = 0; g < GRAPHS; g++) {
        gospa_graph *graph = &sample.graphs[g];
        int n = graph->node_count = random_int(&seed, 1, NODES);
        graph->adjacency = sample.adjacency[g];
        graph->labels = carried == LABELS ? &sample.labels[g * NODES] : NULL;
        graph->attributes = carried == ATTRIBUTES ? sample.attributes[g * NODES] : NULL;
        graph->attribute_count = carried == ATTRIBUTES ? WIDTH : 0;
        for (int i = 0; i < n; i++) {
            sample.labels[g * NODES + (size_t)i] = 7 * random_int(&seed, 1, label_count) - 15;
            for (int a = 0; a < WIDTH; a++)
                sample.attributes[g * NODES + (size_t)i][a] = random_unit(&seed) - 0.3;
            for (int j = 0; j <= i; j++)
                if (random_unit(&seed) < 0.3)
                    sample.adjacency[g][i * n + j] = sample.adjacency[g][j * n + i] =
                        0.5 * random_int(&seed, 1, 3);
        }
    }
    return sample.graphs;
}

/* ---- Helpers ---- */

static double bell(void *user, int x, int y) {
    (void)user;
    return 2 * exp(-(x - y) * (x - y) / 90.0);
}

static double linear(void *user, int x, int y) {
    double(*rows)[WIDTH] = user;
    return rows[x][0] * rows[y][0] + rows[x][1] * rows[y][1] + rows[x][2] * rows[y][2];
}

static double constant(void *user, int x, int y) {
    return x == y ? ((double *)user)[0] : ((double *)user)[1];
}

/* Every combination of what the nodes carry, levels and switches, for `variant` from 0 to 47. */
#define VARIANTS 48

static gospa_mlg_options variant_of(int variant, const gospa_graph **graphs) {
    gospa_mlg_options options = gospa_mlg_defaults();
    options.label_kernel = variant % 4 == 3 ? bell : NULL;
    options.hop_weighting = variant / 4 % 2;
    options.doubling = variant / 8 % 2;
    options.levels = variant / 16 + (variant >= 16 && options.doubling);
    options.radius = options.levels < 3 && variant % 3 == 0 ? 2 : 1;
    options.eta = 0.3;
    options.gamma = 0.2;
    *graphs = random_graphs((uint64_t)variant, (Carried)(variant % 4 % 3), 4);
    return options;
}

static double exact(const gospa_graph *x, const gospa_graph *y, const gospa_mlg_options *options) {
    double value = -1;
    CHECK(gospa_mlg_exact(NULL, x, y, options, &value, NULL) == GOSPA_OK);
    return value;
}

static gospa_mlg *fit(const gospa_graph *graphs, size_t count, const gospa_mlg_options *options) {
    gospa_mlg *mlg;
    CHECK(gospa_mlg_fit(NULL, graphs, count, options, &mlg, NULL) == GOSPA_OK);
    CHECK(gospa_mlg_count(mlg) == count);
    return mlg;
}

static void sampled_gram(const gospa_context *context, const gospa_graph *graphs, size_t count,
                         const gospa_mlg_options *options, double *gram) {
    gospa_mlg *mlg;
    CHECK(gospa_mlg_fit(context, graphs, count, options, &mlg, NULL) == GOSPA_OK);
    CHECK(gospa_mlg_gram(context, mlg, gram, NULL) == GOSPA_OK);
    gospa_mlg_free(mlg);
}

static double largest_difference(const double *a, const double *b, int count) {
    double largest = 0;
    for (int i = 0; i < count; i++)
        largest = fabs(a[i] - b[i]) <= largest ? largest : fabs(a[i] - b[i]);
    return largest;
}

/* ---- Values ---- */

static void two_lone_nodes_by_hand(void) {
    const int labels[] = {1, 2};
    gospa_graph x = {.node_count = 1, .labels = labels},
                y = {.node_count = 1, .labels = labels + 1};
    gospa_graph empty = {0}, three[] = {{.node_count = 1, .labels = labels},
                                        {.node_count = 1, .labels = labels + 1},
                                        {0}};
    gospa_mlg_options options = gospa_mlg_defaults();
    double gram[9], apart = sqrt(10.1 * 0.1) / 5.1; /* S is diag(10.1, 0.1), or the reverse */
    options.levels = 0;
    CHECK_NEAR(exact(&x, &y, &options), apart, 1e-14);
    CHECK_NEAR(exact(&x, &empty, &options), sqrt(apart), 1e-14);
    CHECK(exact(&empty, &empty, NULL) == 1 && exact(&x, &x, NULL) == 1);
    sampled_gram(NULL, three, 3, &options, gram);
    CHECK_NEAR(gram[1], apart, 1e-14);
    CHECK_NEAR(gram[2], sqrt(apart), 1e-14);
    sampled_gram(NULL, three, 3, NULL, gram); /* more samples than nodes */
    CHECK_NEAR(gram[1], exact(&x, &y, NULL), 1e-12);
}

static void exact_follows_the_definition(void) {
    for (int variant = 0; variant < VARIANTS; variant++) {
        const gospa_graph *graphs;
        gospa_mlg_options options = variant_of(variant, &graphs);
        for (int i = 0; i < 4; i += 2)
            CHECK_NEAR(exact(&graphs[i], &graphs[i + 1], &options) /
                           plain_mlg(&graphs[i], &graphs[i + 1], &options),
                       1, 1e-8);
    }
}

static void a_linear_node_kernel_equals_the_features(void) {
    gospa_graph indexed[GRAPHS];
    double on_features[GRAPHS * GRAPHS], on_kernel[GRAPHS * GRAPHS];
    const gospa_graph *graphs = random_graphs(1, ATTRIBUTES, 1);
    gospa_mlg_options plain = gospa_mlg_defaults(), kernel;
    for (int i = 0; i < GRAPHS * NODES; i++)
        sample.labels[i] = i;
    for (size_t g = 0; g < GRAPHS; g++)
        indexed[g] = (gospa_graph){.node_count = graphs[g].node_count,
                                   .adjacency = graphs[g].adjacency,
                                   .labels = &sample.labels[g * NODES]};
    plain.levels = 0;
    kernel = plain;
    kernel.label_kernel = linear;
    kernel.user = sample.attributes;
    kernel.samples = 10; /* a few nodes span the three dimensions */
    sampled_gram(NULL, graphs, GRAPHS, &plain, on_features);
    sampled_gram(NULL, indexed, GRAPHS, &kernel, on_kernel);
    CHECK(largest_difference(on_features, on_kernel, GRAPHS * GRAPHS) < 1e-10);
    CHECK(!gospa_mlg_exact_matrix(NULL, indexed, GRAPHS, NULL, 0, &kernel, on_kernel, NULL));
    CHECK(largest_difference(on_features, on_kernel, GRAPHS * GRAPHS) < 1e-10);
}

static void sampling_everything_is_exact(void) {
    for (int variant = 0; variant < VARIANTS; variant++) {
        const gospa_graph *graphs;
        gospa_mlg_options options = variant_of(variant, &graphs);
        double sampled[16], whole[16];
        options.samples = options.dimensions = 1000000;
        sampled_gram(NULL, graphs, 4, &options, sampled);
        CHECK(!gospa_mlg_exact_matrix(NULL, graphs, 4, NULL, 0, &options, whole, NULL));
        for (int i = 0; i < 16; i++)
            CHECK_NEAR(sampled[i] / whole[i], 1, 1e-8);
    }
}

/* Two orthogonal labels, of which the longer gives the leading axis. */
static double heavier_on_one(void *user, int x, int y) {
    return x != y ? 0 : x == 0 ? 1 : *(double *)user;
}

static void the_leading_dimensions_are_kept(void) {
    const int labels[] = {0, 1};
    gospa_graph graphs[3] = {{.node_count = 1, .labels = labels},
                             {.node_count = 1, .labels = labels + 1}};
    gospa_mlg_options options = gospa_mlg_defaults();
    double gram[9], weights[] = {0.5, 2};
    options.levels = 0;
    options.dimensions = 1;
    options.label_kernel = heavier_on_one;
    for (int kept = 0; kept < 2; kept++) { /* the other label is then like no node at all */
        options.user = &weights[kept];
        sampled_gram(NULL, graphs, 3, &options, gram);
        CHECK(gram[3 * kept + 2] < 0.5);
        CHECK_NEAR(gram[3 * (1 - kept) + 2], 1, 1e-14);
    }
}

/* Label 1 is twice as long, but label 0 is on 99 nodes of 100. */
static void a_frequent_neighbourhood_weighs_more(void) {
    static const int labels[99] = {1};
    const gospa_graph graphs[4] = {{.node_count = 1, .labels = labels + 1},
                                   {.node_count = 1, .labels = labels},
                                   {.node_count = 0},
                                   {.node_count = 98, .labels = labels + 1}};
    gospa_mlg_options options = gospa_mlg_defaults();
    double gram[16], weight = 2;
    options.levels = 0;
    options.dimensions = 1;
    options.label_kernel = heavier_on_one;
    options.user = &weight;
    sampled_gram(NULL, graphs, 4, &options, gram);
    CHECK(gram[2] < 0.5);
    CHECK_NEAR(gram[4 + 2], 1, 1e-14);
}

static void check_gram(double *gram) {
    for (int i = 0; i < GRAPHS; i++) {
        CHECK(gram[i * GRAPHS + i] == 1);
        for (int j = 0; j < i; j++)
            CHECK(gram[i * GRAPHS + j] == gram[j * GRAPHS + i] && gram[i * GRAPHS + j] > 0 &&
                  gram[i * GRAPHS + j] <= 1);
        gram[i * GRAPHS + i] += 1e-10;
    }
    for (int p = 0; p < GRAPHS && CHECK(gram[p * GRAPHS + p] > 0); p++)
        for (int i = p + 1; i < GRAPHS; i++)
            for (int j = p + 1; j < GRAPHS; j++)
                gram[i * GRAPHS + j] -=
                    gram[i * GRAPHS + p] * gram[p * GRAPHS + j] / gram[p * GRAPHS + p];
}

static void grams_are_semidefinite_and_rows_repeat_them(void) {
    for (int variant = 0; variant < VARIANTS; variant++) {
        const gospa_graph *graphs;
        gospa_mlg_options options = variant_of(variant, &graphs);
        double gram[GRAPHS * GRAPHS], rows[GRAPHS * GRAPHS], alone[GRAPHS];
        options.samples = 2 + variant % 11; /* so few that some labels are in no sample */
        options.dimensions = 1 + variant % 7;
        gospa_mlg *mlg = fit(graphs, GRAPHS, &options);
        CHECK(!gospa_mlg_gram(NULL, mlg, gram, NULL));
        CHECK(!gospa_mlg_rows(NULL, mlg, graphs, GRAPHS, rows, NULL));
        CHECK(largest_difference(gram, rows, GRAPHS * GRAPHS) < 1e-12);
        CHECK(!gospa_mlg_rows(NULL, mlg, &graphs[GRAPHS - 1], 1, alone, NULL));
        CHECK(largest_difference(alone, &rows[(size_t)(GRAPHS - 1) * GRAPHS], GRAPHS) == 0);
        check_gram(gram);
        if (variant % 5 == 0 &&
            CHECK(!gospa_mlg_exact_matrix(NULL, graphs, GRAPHS, NULL, 0, &options, gram, NULL)))
            check_gram(gram);
        gospa_mlg_free(mlg);
    }
}

static void unseen_labels_are_new_dimensions(void) {
    const gospa_graph *graphs = random_graphs(2, LABELS, 12);
    gospa_mlg_options options = gospa_mlg_defaults();
    double rows[GRAPHS * 2], with[3], without[3];
    options.levels = 0;
    gospa_mlg *mlg = fit(graphs, 2, &options);
    CHECK(!gospa_mlg_rows(NULL, mlg, graphs, GRAPHS, rows, NULL));
    for (int i = 0; i < GRAPHS * 2; i++)
        CHECK_NEAR(rows[i] / plain_mlg(&graphs[i / 2], &graphs[i % 2], &options), 1, 1e-10);
    gospa_mlg_free(mlg);

    /* With levels, which unseen label it is cannot matter, but that it is unseen does. */
    mlg = fit(graphs, 3, NULL);
    sample.labels[0] = 1000;
    CHECK(!gospa_mlg_rows(NULL, mlg, graphs, 1, with, NULL) && with[0] > 0 && with[0] < 0.99);
    sample.labels[0] = -1000;
    CHECK(!gospa_mlg_rows(NULL, mlg, graphs, 1, without, NULL));
    CHECK(largest_difference(with, without, 3) < 1e-12);
    gospa_mlg_free(mlg);
}

static void the_order_of_nodes_does_not_matter(void) {
    const gospa_graph *graphs = random_graphs(3, LABELS, 2);
    gospa_mlg *mlg = fit(graphs, GRAPHS, NULL);
    for (int g = 0; g < GRAPHS; g++) {
        int n = graphs[g].node_count, labels[NODES];
        double adjacency[NODES * NODES], row[GRAPHS];
        gospa_graph reversed = {.node_count = n, .adjacency = adjacency, .labels = labels};
        for (int i = 0; i < n; i++)
            labels[i] = graphs[g].labels[n - 1 - i];
        for (int i = 0; i < n * n; i++)
            adjacency[i] = graphs[g].adjacency[n * n - 1 - i];
        CHECK_NEAR(exact(&graphs[g], &reversed, NULL), 1, 1e-10);
        CHECK(!gospa_mlg_rows(NULL, mlg, &reversed, 1, row, NULL));
        CHECK_NEAR(row[g], 1, 1e-10);
    }
    gospa_mlg_free(mlg);
}

/* Paths of 200 nodes take several tiles. */
static void an_exact_value_is_the_same_in_any_matrix(void) {
    static int edges[400], labels[210];
    gospa_graph paths[7];
    double whole[49], block[12];
    uint64_t seed = 4;
    for (int i = 0; i < 400; i++)
        edges[i] = (i + 1) / 2;
    for (int i = 0; i < 210; i++)
        labels[i] = random_unit(&seed) < 0.03;
    for (int i = 0; i < 7; i++)
        paths[i] = (gospa_graph){
            .node_count = 200 - i, .edge_count = 199 - i, .edges = edges, .labels = labels + i};
    CHECK(!gospa_mlg_exact_matrix(NULL, paths, 7, NULL, 0, NULL, whole, NULL));
    CHECK(!gospa_mlg_exact_matrix(NULL, paths + 3, 4, paths, 3, NULL, block, NULL));
    for (int i = 0; i < 12; i++)
        CHECK(block[i] == whole[7 * (3 + i / 3) + i % 3] && block[i] < 1);
    CHECK(whole[6] == exact(&paths[6], &paths[0], NULL));
}

/* A dense Laplacian of this order would take 100 MB. */
static void a_large_star_is_solved_sparsely(void) {
    enum {
        N = 5000
    };
    static int edges[2 * N], labels[N];
    gospa_graph graphs[2] = {
        {.node_count = N, .edge_count = N - 1, .edges = edges, .labels = labels},
        {.node_count = 1, .labels = labels}};
    gospa_mlg_options options = gospa_mlg_defaults();
    gospa_context context = {.memory_limit = 2000000, .threads = 1};
    double gram[4], large = N / 0.1 + 0.1, lone = 1 / 0.1 + 0.1; /* 1' (L + eta I)^-1 1 = n / eta */
    for (int i = 1; i < N; i++)
        edges[2 * i - 1] = i;
    options.levels = 0;
    sampled_gram(&context, graphs, 2, &options, gram);
    CHECK_NEAR(gram[1], sqrt(sqrt(large * lone) / ((large + lone) / 2)), 1e-11);
}

static void threads_seeds_and_vectors(void) {
    const gospa_graph *graphs = random_graphs(5, ATTRIBUTES, 1);
    gospa_mlg_options options = gospa_mlg_defaults();
    gospa_context context = {.threads = 1};
    double first[GRAPHS * GRAPHS], again[GRAPHS * GRAPHS], whole[GRAPHS * GRAPHS];
    options.samples = 30;
    options.dimensions = 11;
    sampled_gram(&context, graphs, GRAPHS, &options, first);
    CHECK(!gospa_mlg_exact_matrix(&context, graphs, GRAPHS, NULL, 0, NULL, whole, NULL));
    context.threads = 3;
    sampled_gram(&context, graphs, GRAPHS, &options, again);
    CHECK(largest_difference(first, again, GRAPHS * GRAPHS) == 0);
    CHECK(!gospa_mlg_exact_matrix(&context, graphs, GRAPHS, NULL, 0, NULL, again, NULL));
    CHECK(largest_difference(whole, again, GRAPHS * GRAPHS) == 0);
    for (int vectors = GOSPA_VECTORS_PORTABLE; vectors <= GOSPA_VECTORS_AVX512; vectors++) {
        context.vectors = (gospa_vectors)vectors;
        sampled_gram(&context, graphs, GRAPHS, &options, again);
        CHECK(largest_difference(first, again, GRAPHS * GRAPHS) < 1e-9);
    }
    options.seed = 1;
    sampled_gram(&context, graphs, GRAPHS, &options, again);
    CHECK(largest_difference(first, again, GRAPHS * GRAPHS) > 1e-3);
}

/* ---- Files ---- */

static unsigned char file[40000], copy[sizeof file];

static void a_loaded_fit_gives_the_same_bits(void) {
    for (int variant = 0; variant < VARIANTS; variant += 5) {
        const gospa_graph *graphs;
        gospa_mlg_options options = variant_of(variant, &graphs);
        gospa_mlg_options only_kernel = {.label_kernel = options.label_kernel};
        double before[GRAPHS * 10], after[GRAPHS * 10];
        options.samples = 9;
        options.dimensions = 5;
        gospa_mlg *mlg = fit(graphs, 10, &options), *loaded;
        size_t size = gospa_mlg_save(mlg, NULL, 0);
        CHECK(size <= sizeof file && gospa_mlg_save(mlg, file, sizeof file) == size);
        if (options.label_kernel)
            CHECK(gospa_mlg_load(NULL, file, size, NULL, &loaded, NULL) == GOSPA_ERROR_ARGUMENT);
        CHECK(!gospa_mlg_load(NULL, file, size, &only_kernel, &loaded, NULL));
        CHECK(!gospa_mlg_rows(NULL, mlg, graphs, GRAPHS, before, NULL));
        CHECK(!gospa_mlg_rows(NULL, loaded, graphs, GRAPHS, after, NULL));
        CHECK(largest_difference(before, after, GRAPHS * 10) == 0);
        CHECK(gospa_mlg_save(loaded, copy, sizeof copy) == size && memcmp(file, copy, size) == 0);
        gospa_mlg_free(mlg);
        gospa_mlg_free(loaded);
    }
}

static gospa_status load_section(gospa_section section, const gospa_graph *query) {
    gospa_mlg *mlg;
    double row[2];
    gospa_status status = gospa_mlg_load(
        NULL, copy, gospa_sections_save(&section, 1, copy, sizeof copy), NULL, &mlg, NULL);
    CHECK(!mlg == (status != GOSPA_OK));
    if (gospa_mlg_count(mlg) == 2 && gospa_mlg_rows(NULL, mlg, query, 1, row, NULL) == GOSPA_OK)
        CHECK(row[0] >= 0 && row[0] <= 1 && row[1] >= 0 && row[1] <= 1);
    gospa_mlg_free(mlg);
    return status;
}

static void damaged_files_are_refused_or_harmless(void) {
    const gospa_graph *graphs = random_graphs(6, LABELS, 2);
    gospa_mlg_options options = gospa_mlg_defaults();
    gospa_section section = {.tag = "MLGK", .version = 1}, altered;
    options.samples = options.dimensions = 2;
    gospa_mlg *mlg = fit(graphs, 2, &options);
    size_t size = gospa_mlg_save(mlg, file, sizeof file);
    gospa_mlg_free(mlg);
    CHECK(gospa_mlg_load(NULL, file, size - 1, NULL, &mlg, NULL) == GOSPA_ERROR_FORMAT && !mlg);
    CHECK(!gospa_sections_find(file, size, &section, 1, NULL) && !load_section(section, graphs));
    for (altered = section, altered.size = 0; altered.size <= section.size + 1; altered.size++)
        CHECK(load_section(altered, graphs) ==
              (altered.size == section.size ? GOSPA_OK : GOSPA_ERROR_FORMAT));
    for (size_t at = 0; at < 8 * section.size; at += 3) { /* under a checksum that matches */
        unsigned char *byte = file + ((const unsigned char *)section.data - file) + at / 8;
        *byte ^= (unsigned char)(1 << at % 8);
        load_section(section, graphs);
        *byte ^= (unsigned char)(1 << at % 8);
    }
    section.version = 2;
    CHECK(load_section(section, graphs) == GOSPA_ERROR_UNSUPPORTED);
    section.tag = "else";
    CHECK(load_section(section, graphs) == GOSPA_ERROR_FORMAT);
}

/* ---- Failures ---- */

static void refused(const gospa_graph *pair, const gospa_mlg_options *options, gospa_status status,
                    size_t item, const char *words) {
    gospa_error errors[2];
    gospa_mlg *mlg;
    double value;
    gospa_mlg_exact(NULL, &pair[0], &pair[1], options, &value, &errors[0]);
    gospa_mlg_fit(NULL, pair, 2, options, &mlg, &errors[1]);
    CHECK(!mlg);
    for (int i = 0; i < 2; i++)
        if (!CHECK(errors[i].status == status && errors[i].item == item &&
                   strstr(errors[i].message, words)))
            printf("    expected '%s', got '%s'\n", words, errors[i].message);
}

#define OPTION_REFUSED(field, value, status, words)                                                \
    (options = base, options.field = (value), refused(graphs, &options, status, 0, words))

static void bad_options_are_refused(void) {
    const gospa_graph *graphs = random_graphs(8, LABELS, 3);
    gospa_mlg_options base = gospa_mlg_defaults(), options;
    double a_distance[] = {0, 1}, not_a_number[] = {1, NAN}, value;
    gospa_mlg *mlg;
    OPTION_REFUSED(eta, 0, GOSPA_ERROR_ARGUMENT, "eta");
    OPTION_REFUSED(eta, NAN, GOSPA_ERROR_ARGUMENT, "eta");
    OPTION_REFUSED(gamma, -1, GOSPA_ERROR_ARGUMENT, "gamma");
    OPTION_REFUSED(eta, 1e-200, GOSPA_ERROR_NUMERIC, "raise eta");
    OPTION_REFUSED(levels, -1, GOSPA_ERROR_ARGUMENT, "levels");
    OPTION_REFUSED(levels, GOSPA_MLG_MAX_LEVELS + 1, GOSPA_ERROR_LIMIT, "at most 16");
    OPTION_REFUSED(radius, 0, GOSPA_ERROR_ARGUMENT, "radius");
    options = base;
    options.samples = 0;
    CHECK(gospa_mlg_fit(NULL, graphs, 2, &options, &mlg, NULL) == GOSPA_ERROR_ARGUMENT);
    options.levels = GOSPA_MLG_MAX_LEVELS; /* the reach must not overflow */
    options.radius = INT_MAX;
    options.doubling = 1;
    options.gamma = 10;
    CHECK(!gospa_mlg_exact(NULL, graphs, graphs + 1, &options, &value, NULL));
    base.label_kernel = constant;
    OPTION_REFUSED(user, a_distance, GOSPA_ERROR_NUMERIC, "not positive semidefinite");
    OPTION_REFUSED(user, not_a_number, GOSPA_ERROR_ARGUMENT, "NaN");
}

static void bad_graphs_are_refused(void) {
    static int many[GOSPA_MLG_MAX_FEATURES + 1];
    const int edge[] = {0, 1}, labels[] = {0, 1};
    const double negative = -1, numbers[] = {1, 2, 3, 4};
    const gospa_graph good = {.node_count = 2, .edge_count = 1, .edges = edge, .labels = labels};
    gospa_graph pair[2] = {good, good}, empty = {0};
    gospa_mlg_options options = gospa_mlg_defaults();
    gospa_mlg *mlg = fit(pair, 2, NULL), *other;
    double row[2];
    pair[1].directed = 1;
    refused(pair, NULL, GOSPA_ERROR_ARGUMENT, 2, "directed");
    pair[1] = good, pair[1].weights = &negative;
    refused(pair, NULL, GOSPA_ERROR_ARGUMENT, 2, "negative");
    pair[1] = good, pair[1].node_count = GOSPA_MLG_MAX_NODES + 1;
    refused(pair, NULL, GOSPA_ERROR_LIMIT, 2, "limit");
    pair[1] = good, pair[1].labels = NULL;
    refused(pair, NULL, GOSPA_ERROR_ARGUMENT, 2, "carry nothing");
    CHECK(gospa_mlg_rows(NULL, mlg, &pair[1], 1, row, NULL) == GOSPA_ERROR_ARGUMENT);
    pair[1].attributes = numbers, pair[1].attribute_count = 2;
    pair[0] = pair[1], pair[0].attribute_count = 1;
    refused(pair, NULL, GOSPA_ERROR_ARGUMENT, 2, "2 attributes");
    options.label_kernel = bell;
    refused(pair, &options, GOSPA_ERROR_ARGUMENT, 1, "needs labels");

    for (int i = 0; i <= GOSPA_MLG_MAX_FEATURES; i++)
        many[i] = i;
    pair[0] = (gospa_graph){.node_count = GOSPA_MLG_MAX_FEATURES + 1, .labels = many};
    options = gospa_mlg_defaults(), options.levels = 0;
    CHECK(gospa_mlg_fit(NULL, pair, 1, &options, &other, NULL) == GOSPA_ERROR_LIMIT);

    CHECK(gospa_mlg_fit(NULL, &empty, 1, NULL, &other, NULL) == GOSPA_ERROR_ARGUMENT);
    CHECK(gospa_mlg_fit(NULL, NULL, 1, NULL, &other, NULL) == GOSPA_ERROR_ARGUMENT);
    CHECK(gospa_mlg_fit(NULL, &good, 1, NULL, NULL, NULL) == GOSPA_ERROR_ARGUMENT);
    CHECK(gospa_mlg_exact(NULL, &good, NULL, NULL, row, NULL) == GOSPA_ERROR_ARGUMENT);
    CHECK(gospa_mlg_exact(NULL, &good, &good, NULL, NULL, NULL) == GOSPA_ERROR_ARGUMENT);
    CHECK(gospa_mlg_gram(NULL, NULL, row, NULL) == GOSPA_ERROR_ARGUMENT);
    CHECK(gospa_mlg_rows(NULL, mlg, &good, 1, NULL, NULL) == GOSPA_ERROR_ARGUMENT);
    CHECK(!gospa_mlg_rows(NULL, mlg, NULL, 0, NULL, NULL) && gospa_mlg_save(NULL, NULL, 0) == 0);
    CHECK(!gospa_mlg_rows(NULL, mlg, &empty, 1, row, NULL) && row[0] > 0 && row[0] < 1);
    gospa_mlg_free(mlg);
}

static gospa_status use_everything(const gospa_context *context, void *options) {
    double values[9];
    gospa_mlg *mlg, *loaded = NULL;
    gospa_status status = gospa_mlg_fit(context, sample.graphs, 3, options, &mlg, NULL);
    size_t size = gospa_mlg_save(mlg, file, sizeof file);
    status = status ? status : gospa_mlg_load(context, file, size, options, &loaded, NULL);
    status = status ? status : gospa_mlg_gram(context, loaded, values, NULL);
    status = status ? status : gospa_mlg_rows(context, loaded, sample.graphs + 3, 2, values, NULL);
    status =
        status ? status
               : gospa_mlg_exact(context, sample.graphs, sample.graphs + 1, options, values, NULL);
    CHECK(!mlg || gospa_mlg_gram(NULL, mlg, values, NULL) == GOSPA_OK);
    gospa_mlg_free(mlg);
    gospa_mlg_free(loaded);
    return status;
}

static void every_interruption_is_clean(void) {
    for (int variant = 16; variant < 20; variant++) {
        const gospa_graph *graphs;
        gospa_mlg_options options = variant_of(variant, &graphs);
        options.samples = 4;
        check_every_interruption(use_everything, &options);
    }
}

int main(void) {
    RUN(two_lone_nodes_by_hand);
    RUN(exact_follows_the_definition);
    RUN(a_linear_node_kernel_equals_the_features);
    RUN(sampling_everything_is_exact);
    RUN(the_leading_dimensions_are_kept);
    RUN(a_frequent_neighbourhood_weighs_more);
    RUN(grams_are_semidefinite_and_rows_repeat_them);
    RUN(unseen_labels_are_new_dimensions);
    RUN(the_order_of_nodes_does_not_matter);
    RUN(an_exact_value_is_the_same_in_any_matrix);
    RUN(a_large_star_is_solved_sparsely);
    RUN(threads_seeds_and_vectors);
    RUN(a_loaded_fit_gives_the_same_bits);
    RUN(damaged_files_are_refused_or_harmless);
    RUN(bad_options_are_refused);
    RUN(bad_graphs_are_refused);
    RUN(every_interruption_is_clean);
    return check_exit_status();
}
