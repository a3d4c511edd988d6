/* The kernels that the library's own model lacks. */
#ifndef KERNEL_H
#define KERNEL_H

#include "dataset.h"
#include "options.h"
#include "packing.h"

#define MOST_SETTINGS 16

typedef struct KernelType KernelType;

struct KernelType {
    const char *name;
    int is_distance;
    const void *details; /* for the functions below */

    /* The settings that a fit tries, and their number; null for only the options as they are. Of a
       distance's the likeliest is kept, and a kernel's are summed with fitted weights. */
    int (*list_settings)(const Options *options, Options *settings);

    /* What is needed of the items to compare others with them. It copies what it keeps. */
    void *(*prepare)(const KernelType *kernel, const Options *options, const Dataset *items);
    void (*release)(void *prepared);

    /* Fills a row for each query, and `selves` with each one's value with itself. If the queries
       are null they are the items, and `selves` is left alone. */
    void (*compare)(const void *prepared, const gospa_context *context, const Dataset *queries,
                    double *values, double *selves);

    void (*pack)(const void *prepared, Packer *packer);
    void *(*unpack)(const KernelType *kernel, Unpacker *unpacker, size_t count);
};

extern const KernelType flg_kernel, mlg_kernel, mlg_mixture_kernel;
extern const KernelType exact_flg_kernel, exact_mlg_kernel, gospa_graph_kernel;
extern const KernelType tanimoto_kernel, unfolded_tanimoto_kernel, wl_kernel, shortest_path_kernel,
    neighbourhood_hash_kernel, vertex_histogram_kernel, edge_histogram_kernel;
extern const KernelType subsequence_kernel;

/* Null if there is none of that name. */
const KernelType *find_kernel_type(const char *name);

/* The one that --kernel and --exact ask for. */
const KernelType *chosen_kernel(const Options *options);

#endif
