/* FLG and sampled MLG. */
#include "kernel_mlg.h"

#include "alloc.h"
#include "kernel.h"

#include <string.h>

#define ETA_STEP 10

static int whole_or(int value, int otherwise) {
    return value >= 0 ? value : otherwise;
}

gospa_mlg_options chosen_mlg_options(const Options *options) {
    gospa_mlg_options mlg = gospa_mlg_defaults();
    mlg.levels = strcmp(options->kernel, "flg") == 0 ? 0 : whole_or(options->levels, mlg.levels);
    mlg.radius = whole_or(options->radius, mlg.radius);
    mlg.eta = given_or(options->eta, mlg.eta);
    mlg.gamma = given_or(options->gamma, mlg.gamma);
    mlg.samples = whole_or(options->samples, mlg.samples);
    mlg.dimensions = whole_or(options->dimensions, mlg.dimensions);
    mlg.hop_weighting = options->hop_weighting;
    mlg.doubling = options->doubling;
    mlg.seed = (uint64_t)options->seed;
    return mlg;
}

/* Every number of levels up to the chosen one, each with the Laplacian regularised a little, which
   smooths over a whole part, and much, which leaves mostly the counts of its nodes. */
static int list_mixture(const Options *options, Options *settings) {
    gospa_mlg_options chosen = chosen_mlg_options(options);
    int count = 0;
    if (chosen.levels >= MOST_SETTINGS / 2)
        fail_usage("mlg-mixture takes at most %d levels", MOST_SETTINGS / 2 - 1);
    for (; count < 2 * (chosen.levels + 1); count++) {
        settings[count] = *options;
        settings[count].levels = count / 2;
        settings[count].eta = count % 2 ? ETA_STEP * chosen.eta : chosen.eta;
    }
    return count;
}

static void *prepare(const KernelType *kernel, const Options *options, const Dataset *items) {
    gospa_mlg_options chosen = chosen_mlg_options(options);
    gospa_graph *graphs = graphs_of(items);
    gospa_mlg *mlg;
    gospa_error error;
    (void)kernel;
    check_records(gospa_mlg_fit(&options->context, graphs, items->count, &chosen, &mlg, &error),
                  &error, items);
    free(graphs);
    return mlg;
}

static void release(void *prepared) {
    gospa_mlg_free(prepared);
}

static void compare(const void *prepared, const gospa_context *context, const Dataset *queries,
                    double *values, double *selves) {
    gospa_error error;
    if (!queries) {
        check(gospa_mlg_gram(context, prepared, values, &error), &error, NULL);
        return;
    }
    gospa_graph *graphs = graphs_of(queries);
    check_records(gospa_mlg_rows(context, prepared, graphs, queries->count, values, &error), &error,
                  queries);
    for (size_t i = 0; i < queries->count; i++)
        selves[i] = 1;
    free(graphs);
}

static void pack(const void *prepared, Packer *packer) {
    size_t size = gospa_mlg_save(prepared, NULL, 0);
    gospa_mlg_save(prepared, pack_room(packer, size), size);
}

static void *unpack(const KernelType *kernel, Unpacker *unpacker, size_t count) {
    size_t size;
    const void *bytes = unpack_room(unpacker, &size);
    gospa_mlg *mlg;
    gospa_error error;
    (void)kernel;
    check(gospa_mlg_load(NULL, bytes, size, NULL, &mlg, &error), &error, unpacker->path);
    if (gospa_mlg_count(mlg) != count)
        fail_damaged(unpacker);
    return mlg;
}

const KernelType flg_kernel = {"flg", 0, NULL, NULL, prepare, release, compare, pack, unpack};
const KernelType mlg_kernel = {"mlg", 0, NULL, NULL, prepare, release, compare, pack, unpack};
const KernelType mlg_mixture_kernel = {"mlg-mixture", 0,       NULL, list_mixture, prepare,
                                       release,       compare, pack, unpack};
