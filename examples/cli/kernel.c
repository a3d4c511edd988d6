#include "kernel.h"

#include "alloc.h"
#include "learner.h"
#include "text.h"

#include <string.h>

const KernelType *find_kernel_type(const char *name) {
    static const KernelType *const kernels[] = {&flg_kernel,
                                                &mlg_kernel,
                                                &mlg_mixture_kernel,
                                                &exact_flg_kernel,
                                                &exact_mlg_kernel,
                                                &gospa_graph_kernel,
                                                &tanimoto_kernel,
                                                &unfolded_tanimoto_kernel,
                                                &wl_kernel,
                                                &shortest_path_kernel,
                                                &neighbourhood_hash_kernel,
                                                &vertex_histogram_kernel,
                                                &edge_histogram_kernel,
                                                &subsequence_kernel,
                                                NULL};
    for (size_t i = 0; kernels[i]; i++)
        if (strcmp(kernels[i]->name, name) == 0)
            return kernels[i];
    return NULL;
}

const KernelType *chosen_kernel(const Options *options) {
    char *name = format_text("exact %s", options->kernel);
    const KernelType *kernel = options->exact ? find_kernel_type(name) : NULL;
    free(name);
    if (!kernel)
        kernel = find_kernel_type(options->kernel);
    if (!kernel)
        fail_usage("the %s kernel needs molecules: for graphs, try --kernel mlg", options->kernel);
    if (options->exact && kernel == &mlg_mixture_kernel)
        fail_usage("--exact goes with --kernel mlg, not with mlg-mixture");
    return kernel;
}

double *kernel_matrix(const Options *options, const Dataset *rows, const Dataset *columns) {
    const KernelType *kernel = chosen_kernel(options);
    const Dataset *items = columns ? columns : rows;
    double *values = allocate_matrix(rows->count, items->count);
    double *selves = allocate_matrix(rows->count, 1);
    void *prepared = kernel->prepare(kernel, options, items);
    kernel->compare(prepared, &options->context, columns ? rows : NULL, values, selves);
    kernel->release(prepared);
    free(selves);
    return values;
}
