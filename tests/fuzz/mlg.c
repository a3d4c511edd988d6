/* A fitted MLG, as it comes and behind a sound checksum: if it loads, it is safe to use. */
#define GOSPA_STATIC
#define GOSPA_IMPLEMENTATION
#define GOSPA_MLG_IMPLEMENTATION
#include "gospa_mlg.h"

#include "resealed.h"

#define MOST_GRAPHS 64

static double closeness(void *user, int x, int y) {
    (void)user;
    return 1 / (1 + fabs((double)x - y));
}

static void check_values(gospa_status status, const double *values, size_t count) {
    for (size_t i = 0; status == GOSPA_OK && i < count; i++)
        if (!(values[i] >= 0 && values[i] <= 1))
            abort();
}

static void try_file(const void *bytes, size_t size) {
    static const int edges[] = {0, 1, 1, 2, 2, 0, 2, 3}, labels[] = {0, 1, 1, 99};
    static const double attributes[] = {1, 0, 0.5, 2, -1, 1, 0, 0};
    static double values[MOST_GRAPHS * MOST_GRAPHS];
    gospa_mlg_options options = {.label_kernel = closeness};
    gospa_mlg *mlg;
    if (gospa_mlg_load(NULL, bytes, size, &options, &mlg, NULL) != GOSPA_OK)
        return;
    size_t count = gospa_mlg_count(mlg);
    if (gospa_mlg_save(mlg, NULL, 0) > size)
        abort();
    for (int kind = 0; kind < 3 && count <= MOST_GRAPHS; kind++) {
        gospa_graph query = {.node_count = 4, .edge_count = 4, .edges = edges};
        query.labels = kind == 1 ? labels : NULL;
        query.attributes = kind == 2 ? attributes : NULL;
        query.attribute_count = kind == 2 ? 2 : 0;
        check_values(gospa_mlg_rows(NULL, mlg, &query, 1, values, NULL), values, count);
    }
    if (count <= MOST_GRAPHS)
        check_values(gospa_mlg_gram(NULL, mlg, values, NULL), values, count * count);
    gospa_mlg_free(mlg);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    void *file = resealed("MLGK", bytes, size);
    try_file(bytes, size);
    try_file(file, size);
    free(file);
    return 0;
}
