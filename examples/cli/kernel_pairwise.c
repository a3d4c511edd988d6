/* Kernels that keep the graphs and solve each pair: exact MLG, and the GOSPA distance. */
#include "alloc.h"
#include "kernel.h"
#include "kernel_graph.h"
#include "kernel_mlg.h"
#include "reals.h"
#include "text.h"

#include <limits.h>

#define GRID_STEP 0.2

typedef struct Pairwise {
    int is_distance;
    gospa_metric metric;
    gospa_mlg_options mlg;
    size_t count;
    gospa_graph *graphs;
} Pairwise;

static int list_epsilons(const Options *options, Options *settings) {
    static const double few[] = {0.4, 1.4, 2.4};
    int count = !is_nan(options->epsilon) ? 1
                : options->epsilon_grid   ? MOST_SETTINGS
                                          : (int)COUNT_OF(few);
    for (int i = 0; i < count; i++) {
        settings[i] = *options;
        settings[i].epsilon =
            given_or(options->epsilon, options->epsilon_grid ? i * GRID_STEP : few[i]);
    }
    return count;
}

static void pack(const void *prepared, Packer *packer) {
    const Pairwise *pairwise = prepared;
    if (pairwise->is_distance) {
        pack_double(packer, pairwise->metric.c);
        pack_double(packer, pairwise->metric.p);
        pack_double(packer, pairwise->metric.epsilon);
        pack_double(packer, pairwise->metric.tolerance);
        pack_double(packer, pairwise->metric.effort);
        pack_int(packer, (int)pairwise->metric.solver);
    } else {
        pack_int(packer, pairwise->mlg.levels);
        pack_int(packer, pairwise->mlg.radius);
        pack_int(packer, pairwise->mlg.hop_weighting);
        pack_int(packer, pairwise->mlg.doubling);
        pack_double(packer, pairwise->mlg.eta);
        pack_double(packer, pairwise->mlg.gamma);
    }
    for (size_t i = 0; i < pairwise->count; i++)
        pack_graph(packer, &pairwise->graphs[i]);
}

static void *unpack(const KernelType *kernel, Unpacker *unpacker, size_t count) {
    Pairwise *pairwise = allocate(1, sizeof *pairwise);
    *pairwise = (Pairwise){kernel->is_distance, gospa_metric_defaults(), gospa_mlg_defaults(),
                           count, allocate(count, sizeof(gospa_graph))};
    if (kernel->is_distance) {
        pairwise->metric.c = unpack_double(unpacker);
        pairwise->metric.p = unpack_double(unpacker);
        pairwise->metric.epsilon = unpack_double(unpacker);
        pairwise->metric.tolerance = unpack_double(unpacker);
        pairwise->metric.effort = unpack_double(unpacker);
        pairwise->metric.solver = (gospa_solver)unpack_int(unpacker, 0, GOSPA_SOLVER_INTEGER);
    } else {
        pairwise->mlg.levels = unpack_int(unpacker, 0, INT_MAX);
        pairwise->mlg.radius = unpack_int(unpacker, 0, INT_MAX);
        pairwise->mlg.hop_weighting = unpack_int(unpacker, 0, 1);
        pairwise->mlg.doubling = unpack_int(unpacker, 0, 1);
        pairwise->mlg.eta = unpack_double(unpacker);
        pairwise->mlg.gamma = unpack_double(unpacker);
    }
    for (size_t i = 0; i < count; i++)
        pairwise->graphs[i] = unpack_graph(unpacker);
    return pairwise;
}

/* Packing and unpacking makes the copy. */
static void *prepare(const KernelType *kernel, const Options *options, const Dataset *items) {
    Pairwise borrowed = {kernel->is_distance, chosen_metric(options, gospa_fit_defaults().metric),
                         chosen_mlg_options(options), items->count, graphs_of(items)};
    Packer packer = {0};
    pack(&borrowed, &packer);
    Unpacker unpacker = {items->name, packer.bytes, packer.size};
    void *copy = unpack(kernel, &unpacker, items->count);
    free(packer.bytes);
    free(borrowed.graphs);
    return copy;
}

static void release(void *prepared) {
    Pairwise *pairwise = prepared;
    for (size_t i = 0; i < pairwise->count; i++)
        free_unpacked_graph(&pairwise->graphs[i]);
    free(pairwise->graphs);
    free(pairwise);
}

static void compare(const void *prepared, const gospa_context *context, const Dataset *queries,
                    double *values, double *selves) {
    const Pairwise *pairwise = prepared;
    gospa_graph *asked = queries ? graphs_of(queries) : NULL;
    const gospa_graph *rows = queries ? asked : pairwise->graphs;
    const gospa_graph *columns = queries ? pairwise->graphs : NULL;
    size_t count = queries ? queries->count : pairwise->count;
    gospa_error error;
    gospa_status status =
        pairwise->is_distance
            ? gospa_distance_matrix(context, rows, count, columns, pairwise->count,
                                    &pairwise->metric, values, &error)
            : gospa_mlg_exact_matrix(context, rows, count, columns, pairwise->count, &pairwise->mlg,
                                     values, &error);
    if (queries)
        check_records(status, &error, queries);
    else
        check(status, &error, NULL);
    for (size_t i = 0; queries && i < count; i++)
        selves[i] = !pairwise->is_distance;
    free(asked);
}

const KernelType exact_flg_kernel = {"exact flg", 0,       NULL, NULL,  prepare,
                                     release,     compare, pack, unpack};
const KernelType exact_mlg_kernel = {"exact mlg", 0,       NULL, NULL,  prepare,
                                     release,     compare, pack, unpack};
const KernelType gospa_graph_kernel = {"gospa", 1,       NULL, list_epsilons, prepare,
                                       release, compare, pack, unpack};
