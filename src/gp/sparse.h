/* ---- A Gaussian process in linear time: features for what all share, links for the rest ----

With psi a query's linked features, d its link's variance and P the posterior precision of w,

    mean = features . w + b . remainders_S            variance = d + psi' P^-1 psi

A classifier's latents all share the links and P. */
#ifndef GOSPA_GP_SPARSE_H
#define GOSPA_GP_SPARSE_H

#include "links.h"
#include "posterior.h"

#define GOSPA_SPARSE_BLOCK (4 * GOSPA_BLOCK) /* items at a time */

typedef struct gospa_sparse_gp {
    gospa_items training;
    int class_count;
    double noise;         /* a variance; for a classifier, with that of a site */
    double offset, scale; /* target = offset + scale * standardised */

    /* What the fit finds. The matrices but the factor have a row for each latent. */
    gospa_matrix factor;     /* of P */
    gospa_matrix weights;    /* the mean of w */
    gospa_matrix remainders; /* observed - features . w */
    gospa_matrix duals;      /* w is the sum of dual * features; kept for a regression only */
    double sharpness, log_likelihood;
} gospa_sparse_gp;

/* Given `sparse->training` and its targets, makes room for what the fit finds. */
GOSPA_PRIVATE int gospa_begin_sparse_gp(gospa_call *call, gospa_arena *arena, const double *targets,
                                        int class_count, double noise, gospa_sparse_gp *sparse) {
    size_t count = sparse->training.count, rank = sparse->training.rank;
    sparse->class_count = class_count;
    sparse->noise = noise + (class_count ? GOSPA_FIRST_SITE_VARIANCE : 0);
    sparse->scale = sparse->sharpness = 1;
    sparse->factor = gospa_new_matrix(call, arena, rank, rank);
    sparse->weights = gospa_new_matrix(call, arena, gospa_latent_count(class_count), rank);
    sparse->remainders = gospa_new_matrix(call, arena, sparse->weights.rows, count);
    sparse->duals = gospa_new_matrix(call, arena, class_count == 0, count);
    return sparse->duals.at &&
           (class_count ||
            gospa_measure_targets(call, targets, count, &sparse->offset, &sparse->scale));
}

typedef struct gospa_gather_job {
    const gospa_items *training;
    const float *features;
    const gospa_item_link *links;
    gospa_matrix rows;
} gospa_gather_job;

GOSPA_PRIVATE void gospa_gather_row(void *data, size_t i, int worker) {
    const gospa_gather_job *job = (const gospa_gather_job *)data;
    (void)worker;
    gospa_linked_features(job->training, job->features + i * job->training->rank, &job->links[i],
                          gospa_row(job->rows, i));
}

/* psi, for as many items from `first` on as there are rows. */
GOSPA_PRIVATE int gospa_gather_rows(gospa_call *call, const gospa_sparse_gp *sparse,
                                    const gospa_items *items, const gospa_item_link *links,
                                    size_t first, gospa_matrix rows) {
    gospa_gather_job job = {&sparse->training, gospa_features_of(items, first), links + first,
                            rows};
    return gospa_share(call, 1e3 * (double)rows.rows * (double)rows.columns, rows.rows,
                       gospa_gather_row, &job);
}

/* The variances of as many items from `first` on as there are rows. Those get L^-1 psi, for
   L L' = P. Latent c of item i is latents[c * items->count + i]. */
GOSPA_PRIVATE int gospa_linked_variances(const gospa_algebra *algebra,
                                         const gospa_sparse_gp *sparse, const gospa_items *items,
                                         const gospa_item_link *links, size_t first,
                                         gospa_matrix rows, gospa_normal *latents) {
    if (!gospa_gather_rows(algebra->call, sparse, items, links, first, rows) ||
        !gospa_solve_rows(algebra, sparse->factor, rows))
        return 0;
    for (size_t i = 0; i < rows.rows; i++) {
        const double *row = gospa_row(rows, i);
        double variance =
            links[first + i].variance + gospa_dot(algebra->vectors, row, row, rows.columns);
        for (size_t c = 0; c < sparse->weights.rows; c++)
            latents[c * items->count + first + i].variance = variance;
    }
    return 1;
}

/* The queries' latents, in standard units and with the noise. `whitened` has a row for each. */
GOSPA_PRIVATE int gospa_sparse_gp_predict(const gospa_algebra *algebra,
                                          const gospa_sparse_gp *sparse, const gospa_items *queries,
                                          const gospa_item_link *links, gospa_matrix whitened,
                                          gospa_normal *latents) {
    if (!gospa_linked_variances(algebra, sparse, queries, links, 0, whitened, latents))
        return 0;
    for (size_t c = 0; c < sparse->weights.rows; c++) {
        for (size_t i = 0; i < queries->count; i++, latents++) {
            latents->mean = gospa_dot_floats(gospa_features_of(queries, i),
                                             gospa_row(sparse->weights, c), queries->rank) +
                            gospa_linked_value(&links[i], gospa_row(sparse->remainders, c));
            if (sparse->class_count) /* a site's variance is no part of a new item's */
                latents->variance -= GOSPA_FIRST_SITE_VARIANCE;
            if (!gospa_is_finite(sparse->scale * (fabs(latents->mean) + latents->variance)))
                return gospa_fail(algebra->call, GOSPA_ERROR_NUMERIC, "a prediction overflows");
        }
    }
    return 1;
}

/* Turns the lower triangle of the queries' local kernel into the covariance of measurements of
   them, in the targets' units. The errors of their links are taken to be correlated as their
   remainders are. `whitened` is from gospa_sparse_gp_predict. */
GOSPA_PRIVATE int gospa_sparse_gp_joint(const gospa_algebra *algebra, const gospa_sparse_gp *sparse,
                                        const gospa_items *queries, const gospa_item_link *links,
                                        gospa_matrix whitened, gospa_matrix joint) {
    gospa_call *call = algebra->call;
    size_t count = queries->count, first = queries->first_local;
    gospa_matrix local = gospa_new_matrix(call, &call->scratch, count, queries->rank - first);
    double *shares = GOSPA_SCRATCH(call, double, count);
    for (size_t i = 0; shares && i < count; i++)
        gospa_add_floats(1, gospa_features_of(queries, i) + first, gospa_row(local, i),
                         local.columns);
    if (!shares || !gospa_multiply(algebra, joint, -1, local, local, GOSPA_PRODUCT_LOWER))
        return 0;
    for (size_t i = 0; i < count; i++) {
        double *row = gospa_row(joint, i), own = queries->own[i] + sparse->noise;
        shares[i] = row[i] > 0 ? sqrt(gospa_clamp((links[i].variance - own) / row[i], 0, 1)) : 0;
        for (size_t j = 0; j < i; j++)
            row[j] *= shares[i] * shares[j];
        row[i] = links[i].variance;
    }
    return gospa_multiply(algebra, joint, 1, whitened, whitened, GOSPA_PRODUCT_LOWER) &&
           gospa_finish_joint(algebra, joint, sparse->noise, sparse->scale);
}

/* The bytes that the next two put and get; docs/formats.md has the layout. */
GOSPA_PRIVATE uint64_t gospa_sparse_gp_bytes(uint64_t count, uint64_t rank, int class_count) {
    return 8 * (1 + gospa_latent_count(class_count) * (rank + count) + (class_count ? 0 : count) +
                rank * (rank + 1) / 2);
}

GOSPA_PRIVATE void gospa_put_sparse_gp(gospa_writer *writer, const gospa_sparse_gp *sparse) {
    const gospa_matrix *parts[] = {&sparse->weights, &sparse->remainders, &sparse->duals};
    gospa_put_doubles(writer, &sparse->sharpness, 1);
    for (size_t k = 0; k < GOSPA_COUNT_OF(parts); k++)
        for (size_t c = 0; c < parts[k]->rows; c++)
            gospa_put_doubles(writer, gospa_row(*parts[k], c), parts[k]->columns);
    for (size_t f = 0; f < sparse->factor.rows; f++)
        gospa_put_doubles(writer, gospa_row(sparse->factor, f), f + 1);
}

/* Into a sparse process that has been begun. */
GOSPA_PRIVATE int gospa_get_sparse_gp(gospa_reader *reader, gospa_sparse_gp *sparse) {
    const gospa_matrix *parts[] = {&sparse->weights, &sparse->remainders, &sparse->duals};
    int sound = gospa_get_doubles(reader, &sparse->sharpness, 1) && sparse->sharpness > 0 &&
                sparse->sharpness < exp(GOSPA_SHARPNESS_RANGE);
    for (size_t k = 0; k < GOSPA_COUNT_OF(parts); k++)
        for (size_t c = 0; c < parts[k]->rows; c++)
            gospa_get_doubles(reader, gospa_row(*parts[k], c), parts[k]->columns);
    for (size_t f = 0; sound && f < sparse->factor.rows; f++)
        sound = gospa_get_doubles(reader, gospa_row(sparse->factor, f), f + 1) &&
                gospa_row(sparse->factor, f)[f] > 0;
    return sound || gospa_damaged(reader, "a variance or the sharpness is out of range");
}

#endif /* GOSPA_GP_SPARSE_H */
