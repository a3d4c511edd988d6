/* ---- What features leave of a target, as its neighbours predict it ----

A target is features . w + remainder, with w standard normal. The remainder's covariance is what the
features miss of a local kernel, plus variances of the item's own. It matters only between similar
items, so it is conditioned on a few neighbours S alone. That is an item's link:

    target = b . targets_S + (features - b . features_S) . w + an error of the link's variance */
#ifndef GOSPA_GP_LINKS_H
#define GOSPA_GP_LINKS_H

#include "../core/cholesky.h"
#include "problem.h"

#define GOSPA_NEIGHBOURS 48

typedef struct gospa_item_link {
    size_t count;
    int items[GOSPA_NEIGHBOURS];     /* training items, rising */
    float weights[GOSPA_NEIGHBOURS]; /* b */
    double variance;
} gospa_item_link;

/* Fills in a link's count and items. Then sets the lower triangle of `kernel` to the local kernel
   among those and, last, the item itself. If `alone`, no replicate of it is among them. It runs on
   workers. */
typedef void gospa_neighbour_finder(void *data, size_t item, int alone, int worker,
                                    gospa_item_link *link, gospa_matrix kernel);

typedef struct gospa_items {
    size_t count, rank;
    size_t first_local; /* the features from here on stand for the local kernel */
    float *features;    /* count x rank */
    double *own;        /* variance that is shared with no other item; without the noise */
} gospa_items;

GOSPA_PRIVATE int gospa_new_items(gospa_call *call, gospa_arena *arena, size_t count, size_t rank,
                                  size_t first_local, gospa_items *items) {
    items->count = count;
    items->rank = rank;
    items->first_local = first_local;
    items->features = GOSPA_NEW(call, arena, float, gospa_product(count, rank));
    items->own = GOSPA_NEW(call, arena, double, count);
    return items->own != NULL;
}

GOSPA_INLINE float *gospa_features_of(const gospa_items *items, size_t i) {
    return items->features + i * items->rank;
}

GOSPA_INLINE void gospa_add_floats(double scale, const float *x, double *y, size_t count) {
    for (size_t k = 0; k < count; k++)
        y[k] += scale * x[k];
}

GOSPA_PRIVATE double gospa_dot_floats(const float *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t k = 0; k < count; k++)
        sum += a[k] * b[k];
    return sum;
}

typedef struct gospa_linker {
    gospa_call *call;
    const gospa_items *training, *items;
    double noise;
    gospa_neighbour_finder *find;
    void *data;
    gospa_item_link *links;

    /* In a fit. */
    gospa_item_link *earlier; /* gets links to the neighbours of lower index */
    const size_t *groups;     /* equal for replicates */
    int drops_replicates;     /* from `links` */

    gospa_vectors vectors;
    gospa_matrix kernels, features; /* GOSPA_NEIGHBOURS + 1 rows for each worker */
} gospa_linker;

GOSPA_PRIVATE gospa_linker gospa_linker_for(gospa_call *call, const gospa_items *training,
                                            const gospa_items *items, double noise,
                                            gospa_neighbour_finder *find, void *data) {
    gospa_linker linker;
    memset(&linker, 0, sizeof linker);
    linker.call = call;
    linker.training = training;
    linker.items = items;
    linker.noise = noise;
    linker.find = find;
    linker.data = data;
    linker.vectors = gospa_call_vectors(call);
    return linker;
}

/* Keeps a link's first `count` neighbours, and weighs them from the remainders' factor. */
GOSPA_PRIVATE void gospa_weigh_link(gospa_vectors vectors, gospa_matrix factor, size_t count,
                                    gospa_item_link *link) {
    const double *last = gospa_row(factor, link->count);
    double weights[GOSPA_NEIGHBOURS];
    link->variance = gospa_dot(vectors, last + count, last + count, link->count + 1 - count);
    link->count = count;
    memcpy(weights, last, count * sizeof *last);
    gospa_solve_backward(vectors, gospa_submatrix(factor, 0, 0, count, count), weights);
    for (size_t k = 0; k < count; k++)
        link->weights[k] = (float)weights[k];
}

/* Finds an item's neighbours. Gives the factor of the remainders' covariance, the item's last. */
GOSPA_PRIVATE gospa_matrix gospa_factor_remainders(const gospa_linker *linker, size_t item,
                                                   int alone, int worker, gospa_item_link *link) {
    size_t most = GOSPA_NEIGHBOURS + 1, first = (size_t)worker * most;
    gospa_matrix kernel = gospa_submatrix(linker->kernels, first, 0, most, most);
    gospa_matrix features = gospa_submatrix(linker->features, first, 0, most, SIZE_MAX);
    gospa_vectors vectors = linker->vectors;
    linker->find(linker->data, item, alone, worker, link, kernel);
    for (size_t k = 0; k <= link->count; k++) {
        const gospa_items *items = k < link->count ? linker->training : linker->items;
        size_t index = k < link->count ? (size_t)link->items[k] : item;
        const float *given = gospa_features_of(items, index) + items->first_local;
        double *row = gospa_row(kernel, k), *copy = gospa_row(features, k);
        for (size_t f = 0; f < features.columns; f++)
            copy[f] = given[f];
        for (size_t j = 0; j <= k; j++)
            row[j] -= gospa_dot(vectors, copy, gospa_row(features, j), features.columns);
        gospa_solve_forward(vectors, gospa_submatrix(kernel, 0, 0, k, k), row);
        row[k] = sqrt(gospa_sound_variance(
            row[k] - gospa_dot(vectors, row, row, k) + items->own[index], linker->noise));
    }
    return kernel;
}

GOSPA_PRIVATE void gospa_link_query(void *data, size_t item, int worker) {
    const gospa_linker *linker = (const gospa_linker *)data;
    gospa_item_link *link = &linker->links[item];
    gospa_matrix factor = gospa_factor_remainders(linker, item, 0, worker, link);
    gospa_weigh_link(linker->vectors, factor, link->count, link);
    gospa_advance(linker->call, 0);
}

/* The finder's last call for an item is always one that gives no replicate. */
GOSPA_PRIVATE void gospa_link_training_item(void *data, size_t item, int worker) {
    const gospa_linker *linker = (const gospa_linker *)data;
    gospa_item_link *link = &linker->links[item], without;
    gospa_matrix factor = gospa_factor_remainders(linker, item, 0, worker, link);
    size_t earlier = 0, replicates = 0;
    for (size_t k = 0; k < link->count; k++) {
        earlier += (size_t)link->items[k] < item;
        replicates += linker->groups[link->items[k]] == linker->groups[item];
    }
    linker->earlier[item] = *link;
    gospa_weigh_link(linker->vectors, factor, earlier, &linker->earlier[item]);
    gospa_weigh_link(linker->vectors, factor, link->count, link);
    if (replicates > 0) {
        factor = gospa_factor_remainders(linker, item, 1, worker, &without);
        gospa_weigh_link(linker->vectors, factor, without.count, &without);
        if (linker->drops_replicates)
            *link = without;
    }
    gospa_advance(linker->call, 1);
}

/* Links every item, once the linker has a place for the links. */
GOSPA_PRIVATE int gospa_link_items(gospa_linker *linker) {
    gospa_call *call = linker->call;
    const gospa_items *items = linker->items;
    size_t rows = (size_t)gospa_workers(call, items->count) * (GOSPA_NEIGHBOURS + 1);
    linker->kernels = gospa_new_matrix(call, &call->scratch, rows, GOSPA_NEIGHBOURS + 1);
    linker->features =
        gospa_new_matrix(call, &call->scratch, rows, items->rank - items->first_local);
    return linker->features.at &&
           gospa_parallel(call, items->count,
                          linker->earlier ? gospa_link_training_item : gospa_link_query, linker);
}

/* features - b . features_S */
GOSPA_PRIVATE void gospa_linked_features(const gospa_items *training, const float *features,
                                         const gospa_item_link *link, double *row) {
    size_t rank = training->rank;
    for (size_t f = 0; f < rank; f++)
        row[f] = features[f];
    for (size_t k = 0; k < link->count; k++)
        gospa_add_floats(-link->weights[k], gospa_features_of(training, (size_t)link->items[k]),
                         row, rank);
}

/* b . values_S */
GOSPA_PRIVATE double gospa_linked_value(const gospa_item_link *link, const double *values) {
    double sum = 0;
    for (size_t k = 0; k < link->count; k++)
        sum += link->weights[k] * values[link->items[k]];
    return sum;
}

#endif /* GOSPA_GP_LINKS_H */
