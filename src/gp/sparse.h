/* ---- A Gaussian process in linear time: features for what all share, links for the rest ----

Linking each item to earlier ones only gives a proper joint distribution (Vecchia's). With psi an
item's linked features, d its link's variance and t = target - b . targets_S, w has the posterior

    precision P = I + sum psi psi' / d            mean P^-1 sum psi t / d

A query is linked to all its neighbours, and its variance is d + psi' P^-1 psi. A classifier
regresses on the signs of its latents, which all share the links and P. */
#ifndef GOSPA_GP_SPARSE_H
#define GOSPA_GP_SPARSE_H

#include "../core/container.h"
#include "links.h"
#include "sites.h"

#define GOSPA_SPARSE_BLOCK (4 * GOSPA_BLOCK) /* items at a time */

typedef struct gospa_sparse_gp {
    gospa_items training;
    int class_count;
    double noise;
    double scale, offsets[GOSPA_MAX_CLASSES]; /* of each latent's targets */
    gospa_matrix observed;                    /* standardised; a row for each latent */

    /* What the fit finds. */
    gospa_matrix factor;  /* of P */
    gospa_matrix weights; /* the mean of w, for each latent */
    double *duals;        /* of the first latent: its weights are the sum of dual * features */
    double sharpness, log_likelihood;
} gospa_sparse_gp;

GOSPA_PRIVATE int gospa_new_items(gospa_call *call, gospa_arena *arena, size_t count, size_t rank,
                                  size_t first_local, gospa_items *items) {
    items->count = count;
    items->rank = rank;
    items->first_local = first_local;
    items->features = GOSPA_NEW(call, arena, float, gospa_product(count, rank));
    items->own = GOSPA_NEW(call, arena, double, count);
    return items->own != NULL;
}

/* Takes the targets of `sparse->training`, and makes room for what the fit finds. */
GOSPA_PRIVATE int gospa_begin_sparse_gp(gospa_call *call, gospa_arena *arena, const double *targets,
                                        int class_count, double noise, gospa_sparse_gp *sparse) {
    size_t count = sparse->training.count, rank = sparse->training.rank;
    sparse->class_count = class_count;
    sparse->noise = noise + (class_count ? GOSPA_FIRST_SITE_VARIANCE : 0);
    sparse->sharpness = 1;
    sparse->observed = gospa_new_matrix(call, arena, gospa_latent_count(class_count), count);
    sparse->factor = gospa_new_matrix(call, arena, rank, rank);
    sparse->weights = gospa_new_matrix(call, arena, sparse->observed.rows, rank);
    if (!(sparse->duals = GOSPA_NEW(call, arena, double, count)))
        return 0;
    for (size_t c = 0; c < sparse->observed.rows; c++) {
        double *observed = gospa_row(sparse->observed, c);
        for (size_t i = 0; i < count; i++)
            observed[i] = class_count ? gospa_latent_sign(class_count, c, targets[i]) : targets[i];
        if (!gospa_measure_targets(call, observed, count, &sparse->offsets[c], &sparse->scale))
            return 0;
        if (class_count)
            sparse->scale = 1;
        for (size_t i = 0; i < count; i++)
            observed[i] = (observed[i] - sparse->offsets[c]) / sparse->scale;
    }
    return 1;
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
    gospa_gather_job job = {&sparse->training, items->features + first * items->rank, links + first,
                            rows};
    return gospa_share(call, 1e3 * (double)rows.rows * (double)rows.columns, rows.rows,
                       gospa_gather_row, &job);
}

/* Adds a block of items to P, to the sums for the weights, and to the log likelihood. */
GOSPA_PRIVATE int gospa_absorb_block(const gospa_algebra *algebra, gospa_sparse_gp *sparse,
                                     const gospa_item_link *earlier, size_t first,
                                     gospa_matrix rows, gospa_matrix columns) {
    if (!gospa_gather_rows(algebra->call, sparse, &sparse->training, earlier, first, rows))
        return 0;
    columns.columns = rows.rows;
    for (size_t i = 0; i < rows.rows; i++) {
        const gospa_item_link *link = &earlier[first + i];
        double *row = gospa_row(rows, i), scale = 1 / sqrt(link->variance);
        for (size_t c = 0; c < sparse->observed.rows; c++) {
            const double *observed = gospa_row(sparse->observed, c);
            double rest = observed[first + i] - gospa_linked_value(link, observed);
            gospa_add_scaled(algebra->vectors, rest / link->variance, row,
                             gospa_row(sparse->weights, c), rows.columns);
            sparse->log_likelihood -=
                0.5 * (rest * rest / link->variance + log(link->variance) + GOSPA_LOG_TWO_PI);
        }
        for (size_t f = 0; f < rows.columns; f++)
            gospa_row(columns, f)[i] = scale * row[f];
    }
    return gospa_multiply(algebra, sparse->factor, 1, columns, columns, GOSPA_PRODUCT_LOWER) &&
           gospa_advance(algebra->call, (long)rows.rows);
}

GOSPA_PRIVATE int gospa_solve_weights(const gospa_algebra *algebra, gospa_sparse_gp *sparse) {
    size_t rank = sparse->training.rank;
    for (size_t f = 0; f < rank; f++)
        gospa_row(sparse->factor, f)[f] += 1;
    if (!gospa_cholesky(algebra, sparse->factor))
        return gospa_fail(algebra->call, GOSPA_ERROR_NUMERIC, "the features overflow");
    for (size_t c = 0; c < sparse->weights.rows; c++) {
        double *weights = gospa_row(sparse->weights, c);
        gospa_solve_forward(algebra->vectors, sparse->factor, weights);
        sparse->log_likelihood += 0.5 * (gospa_dot(algebra->vectors, weights, weights, rank) -
                                         gospa_log_determinant(sparse->factor));
        gospa_solve_backward(algebra->vectors, sparse->factor, weights);
    }
    return 1;
}

GOSPA_PRIVATE double gospa_dot_floats(const float *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t k = 0; k < count; k++)
        sum += a[k] * b[k];
    return sum;
}

/* What the features leave of a training item's first latent. */
GOSPA_PRIVATE double gospa_remainder(const gospa_sparse_gp *sparse, size_t i) {
    size_t rank = sparse->training.rank;
    return sparse->observed.at[i] -
           gospa_dot_floats(sparse->training.features + i * rank, sparse->weights.at, rank);
}

/* The remainders times their inverse covariance, B' D^-1 B. */
GOSPA_PRIVATE int gospa_find_duals(gospa_call *call, gospa_sparse_gp *sparse,
                                   const gospa_item_link *earlier) {
    double *remainders = GOSPA_SCRATCH(call, double, sparse->training.count);
    for (size_t i = 0; remainders && i < sparse->training.count; i++) {
        const gospa_item_link *link = &earlier[i];
        remainders[i] = gospa_remainder(sparse, i);
        sparse->duals[i] = (remainders[i] - gospa_linked_value(link, remainders)) / link->variance;
        for (size_t k = 0; k < link->count; k++)
            sparse->duals[link->items[k]] -= link->weights[k] * sparse->duals[i];
    }
    return remainders != NULL;
}

/* Predicts as many items from `first` on as there are rows, in standard units but with the offsets.
   Latent c of item i goes to latents[c * items->count + i]. The rows get L^-1 psi, for L L' = P. */
GOSPA_PRIVATE int gospa_sparse_gp_predict(const gospa_algebra *algebra,
                                          const gospa_sparse_gp *sparse, const gospa_items *items,
                                          const gospa_item_link *links, size_t first,
                                          gospa_matrix rows, gospa_normal *latents) {
    if (!gospa_gather_rows(algebra->call, sparse, items, links, first, rows))
        return 0;
    for (size_t c = 0; c < sparse->observed.rows; c++)
        for (size_t i = 0; i < rows.rows; i++)
            latents[c * items->count + first + i].mean =
                sparse->offsets[c] / sparse->scale +
                gospa_linked_value(&links[first + i], gospa_row(sparse->observed, c)) +
                gospa_dot(algebra->vectors, gospa_row(rows, i), gospa_row(sparse->weights, c),
                          rows.columns);
    if (!gospa_solve_rows(algebra, sparse->factor, rows))
        return 0;
    for (size_t i = 0; i < rows.rows; i++) {
        const double *row = gospa_row(rows, i);
        double variance =
            links[first + i].variance + gospa_dot(algebra->vectors, row, row, rows.columns);
        for (size_t c = 0; c < sparse->observed.rows; c++)
            latents[c * items->count + first + i].variance = variance;
    }
    return 1;
}

/* Takes an item's own target out of its prediction. Its link to all its neighbours holds what it
   alone says of w, so with leverage h = psi' P^-1 psi / d the error and d both grow by 1/(1 - h).
   P came from other links, so h can be a little off: the variance is held to what the prior has. */
GOSPA_PRIVATE void gospa_leave_linked_out(const gospa_sparse_gp *sparse,
                                          const gospa_item_link *link, size_t i,
                                          gospa_normal *latents) {
    const gospa_items *training = &sparse->training;
    const float *features = training->features + i * training->rank;
    double prior = link->variance, kept = 2 - latents[i].variance / link->variance;
    for (size_t f = 0; f < training->rank; f++)
        prior += (double)features[f] * features[f];
    kept = GOSPA_MAX(kept, link->variance / prior);
    for (size_t c = 0; c < sparse->observed.rows; c++) {
        gospa_normal *latent = &latents[c * training->count + i];
        double target = gospa_row(sparse->observed, c)[i] + sparse->offsets[c] / sparse->scale;
        latent->mean = target - (target - latent->mean) / kept;
        latent->variance = link->variance / kept;
    }
}

/* Fits a sparse process that has been begun, and predicts each training item from the others.
   `links` gets their links. */
GOSPA_PRIVATE int gospa_sparse_gp_fit(gospa_call *call, gospa_sparse_gp *sparse,
                                      gospa_neighbour_finder *find, void *data,
                                      gospa_item_link *links, gospa_normal *left_out) {
    gospa_block *mark = call->scratch.newest;
    const gospa_items *training = &sparse->training;
    size_t count = training->count, block = GOSPA_MIN(count, GOSPA_SPARSE_BLOCK);
    gospa_matrix rows = gospa_new_matrix(call, &call->scratch, block, training->rank);
    gospa_matrix columns = gospa_new_matrix(call, &call->scratch, training->rank, block);
    gospa_item_link *earlier = GOSPA_SCRATCH(call, gospa_item_link, count);
    gospa_linker linker = gospa_linker_for(call, training, training, sparse->noise, find, data);
    gospa_algebra algebra;
    if (!earlier || !gospa_begin_algebra(call, &algebra))
        return 0;
    linker.links = links;
    linker.earlier = earlier;
    if (!gospa_stage(call, "linking neighbours", count) || !gospa_link_items(&linker) ||
        !gospa_stage(call, "solving the sparse model", 2 * count))
        return 0;
    for (size_t first = 0; first < count; first += block)
        if (!gospa_absorb_block(&algebra, sparse, earlier, first,
                                gospa_submatrix(rows, 0, 0, count - first, SIZE_MAX), columns))
            return 0;
    if (!gospa_solve_weights(&algebra, sparse) || !gospa_find_duals(call, sparse, earlier))
        return 0;
    for (size_t first = 0; first < count; first += block)
        if (!gospa_sparse_gp_predict(&algebra, sparse, training, links, first,
                                     gospa_submatrix(rows, 0, 0, count - first, SIZE_MAX),
                                     left_out) ||
            !gospa_advance(call, (long)block))
            return 0;
    for (size_t i = 0; i < count; i++)
        gospa_leave_linked_out(sparse, &links[i], i, left_out);
    gospa_rewind(call, &call->scratch, mark);
    return 1;
}

/* Turns the lower triangle of the queries' local kernel into the covariance of measurements of
   them, in the targets' units. The errors of their links are taken to be correlated as their
   remainders are, which keeps it positive definite. `whitened` is from gospa_sparse_gp_predict. */
GOSPA_PRIVATE int gospa_sparse_gp_joint(const gospa_algebra *algebra, const gospa_sparse_gp *sparse,
                                        const gospa_items *queries, const gospa_item_link *links,
                                        gospa_matrix whitened, gospa_matrix joint) {
    gospa_call *call = algebra->call;
    size_t count = queries->count, rank = queries->rank;
    gospa_matrix local = gospa_new_matrix(call, &call->scratch, count, rank - queries->first_local);
    double *shares = GOSPA_SCRATCH(call, double, count), units = sparse->scale * sparse->scale;
    for (size_t i = 0; shares && i < count; i++)
        gospa_add_floats(1, queries->features + i * rank + queries->first_local,
                         gospa_row(local, i), local.columns);
    if (!shares || !gospa_multiply(algebra, joint, -1, local, local, GOSPA_PRODUCT_LOWER))
        return 0;
    for (size_t i = 0; i < count; i++) {
        double *row = gospa_row(joint, i), own = queries->own[i] + sparse->noise;
        shares[i] = row[i] > 0 ? sqrt(gospa_clamp((links[i].variance - own) / row[i], 0, 1)) : 0;
        for (size_t j = 0; j < i; j++)
            row[j] *= shares[i] * shares[j];
        row[i] = links[i].variance;
    }
    if (!gospa_multiply(algebra, joint, 1, whitened, whitened, GOSPA_PRODUCT_LOWER))
        return 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j <= i; j++)
            gospa_row(joint, j)[i] = gospa_row(joint, i)[j] = units * gospa_row(joint, i)[j];
    return 1;
}

/* What the fit found; docs/large-sets.md has the layout. */
GOSPA_PRIVATE void gospa_put_sparse_gp(gospa_writer *writer, const gospa_sparse_gp *sparse) {
    gospa_put_doubles(writer, &sparse->sharpness, 1);
    for (size_t c = 0; c < sparse->weights.rows; c++)
        gospa_put_doubles(writer, gospa_row(sparse->weights, c), sparse->weights.columns);
    gospa_put_doubles(writer, sparse->duals, sparse->training.count);
    for (size_t f = 0; f < sparse->factor.rows; f++)
        gospa_put_doubles(writer, gospa_row(sparse->factor, f), f + 1);
}

/* Into a sparse process that has been begun. */
GOSPA_PRIVATE int gospa_get_sparse_gp(gospa_reader *reader, gospa_sparse_gp *sparse) {
    int positive = gospa_get_doubles(reader, &sparse->sharpness, 1) && sparse->sharpness > 0;
    for (size_t c = 0; c < sparse->weights.rows; c++)
        gospa_get_doubles(reader, gospa_row(sparse->weights, c), sparse->weights.columns);
    gospa_get_doubles(reader, sparse->duals, sparse->training.count);
    for (size_t f = 0; positive && f < sparse->factor.rows; f++)
        positive = gospa_get_doubles(reader, gospa_row(sparse->factor, f), f + 1) &&
                   gospa_row(sparse->factor, f)[f] > 0;
    return positive || gospa_damaged(reader, "a variance is not positive");
}

#endif /* GOSPA_GP_SPARSE_H */
