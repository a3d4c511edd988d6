/* ---- Fitting the sparse process, and leaving each item out of it ----

Linking each item to earlier ones only gives a proper joint distribution (Vecchia's), in which the
remainders have the precision Q = B' D^-1 B: a row of B is an item less its link, and D holds the
links' variances. With the features F and the observations z, w has the posterior

    precision P = I + F' Q F            mean P^-1 F' Q z

A classifier observes sites, as in sites.h, that all have one variance. Only their means then move,
so the links and P are found once. */
#ifndef GOSPA_GP_SPARSE_FIT_H
#define GOSPA_GP_SPARSE_FIT_H

#include "sparse.h"

#define GOSPA_MOST_SPARSE_SWEEPS 60
#define GOSPA_SPARSE_DAMPING 0.7
#define GOSPA_SPARSE_UNREST 0.01 /* a root mean square, in deviations */

typedef struct gospa_sparse_fit {
    gospa_algebra algebra;
    gospa_sparse_gp *sparse;
    const double *targets;
    const size_t *groups;         /* the first replicate of each item */
    double *sizes;                /* of each group that is left out as one, at its first item */
    const gospa_item_link *links; /* to all the neighbours that are not left out with the item */
    gospa_item_link *earlier;
    gospa_normal *left_out; /* a row for each latent */
    gospa_matrix rows;      /* a block of linked features */
    double *observed;       /* z, for the latent at hand */
    double *pulls;          /* Q times a vector */
} gospa_sparse_fit;

/* P is I plus the sum of psi psi' / d over the earlier links. */
GOSPA_PRIVATE int gospa_factor_precision(const gospa_sparse_fit *fit) {
    gospa_call *call = fit->algebra.call;
    gospa_sparse_gp *sparse = fit->sparse;
    size_t count = sparse->training.count, rank = sparse->training.rank;
    gospa_matrix columns = gospa_new_matrix(call, &call->scratch, rank, fit->rows.rows);
    for (size_t f = 0; f < rank; f++)
        gospa_row(sparse->factor, f)[f] = 1;
    for (size_t first = 0; first < count; first += fit->rows.rows) {
        gospa_matrix rows = gospa_submatrix(fit->rows, 0, 0, count - first, rank);
        if (!columns.at ||
            !gospa_gather_rows(call, sparse, &sparse->training, fit->earlier, first, rows))
            return 0;
        columns.columns = rows.rows;
        for (size_t i = 0; i < rows.rows; i++) {
            double scale = 1 / sqrt(fit->earlier[first + i].variance);
            for (size_t f = 0; f < rank; f++)
                gospa_row(columns, f)[i] = scale * gospa_row(rows, i)[f];
        }
        if (!gospa_multiply(&fit->algebra, sparse->factor, 1, columns, columns,
                            GOSPA_PRODUCT_LOWER) ||
            !gospa_advance(call, (long)rows.rows))
            return 0;
    }
    return gospa_cholesky(&fit->algebra, sparse->factor) ||
           gospa_fail(call, GOSPA_ERROR_NUMERIC, "the features overflow");
}

/* The variance of a link to the mean of an item's group. */
GOSPA_PRIVATE double gospa_group_variance(const gospa_sparse_fit *fit, size_t i) {
    double apart = fit->sparse->noise + fit->sparse->training.own[i];
    double size = GOSPA_MAX(fit->sizes[fit->groups[i]], 1);
    return GOSPA_MAX(fit->links[i].variance - apart * (1 - 1 / size), apart / size);
}

/* A group's link to all its neighbours holds what it alone says of w. So without it, and with the
   leverage h = psi' P^-1 psi / d, its error and d both grow by 1 / (1 - h). P came from other
   links, so h can be a little off: the variance is held to what the prior has. */
GOSPA_PRIVATE int gospa_left_out_variances(const gospa_sparse_fit *fit) {
    const gospa_items *training = &fit->sparse->training;
    size_t count = training->count;
    for (size_t first = 0; first < count; first += fit->rows.rows) {
        gospa_matrix rows = gospa_submatrix(fit->rows, 0, 0, count - first, training->rank);
        if (!gospa_linked_variances(&fit->algebra, fit->sparse, training, fit->links, first, rows,
                                    fit->left_out) ||
            !gospa_advance(fit->algebra.call, (long)rows.rows))
            return 0;
    }
    for (size_t i = 0; i < count; i++) {
        const float *features = gospa_features_of(training, i);
        double own = gospa_group_variance(fit, i), prior = own;
        double kept = 1 - (fit->left_out[i].variance - fit->links[i].variance) / own;
        for (size_t f = 0; f < training->rank; f++)
            prior += (double)features[f] * features[f];
        for (size_t c = 0; c < fit->sparse->weights.rows; c++)
            fit->left_out[c * count + i].variance =
                fit->links[i].variance / GOSPA_MAX(kept, own / prior);
    }
    return 1;
}

/* result = Q values */
GOSPA_PRIVATE void gospa_apply_precision(const gospa_sparse_fit *fit, const double *values,
                                         double *result) {
    for (size_t i = 0; i < fit->sparse->training.count; i++) {
        const gospa_item_link *link = &fit->earlier[i];
        result[i] = (values[i] - gospa_linked_value(link, values)) / link->variance;
        for (size_t k = 0; k < link->count; k++)
            result[link->items[k]] -= link->weights[k] * result[i];
    }
}

/* A latent's weights, remainders and left-out means, from what is observed of it. */
GOSPA_PRIVATE int gospa_solve_latent(const gospa_sparse_fit *fit, size_t c) {
    const gospa_sparse_gp *sparse = fit->sparse;
    const gospa_items *training = &sparse->training;
    double *weights = gospa_row(sparse->weights, c), *remainders = gospa_row(sparse->remainders, c);
    size_t count = training->count, rank = training->rank;
    gospa_apply_precision(fit, fit->observed, fit->pulls);
    memset(weights, 0, rank * sizeof *weights);
    for (size_t i = 0; i < count && (i % 4096 || gospa_advance(fit->algebra.call, 0)); i++)
        gospa_add_floats(fit->pulls[i], gospa_features_of(training, i), weights, rank);
    gospa_solve_vector(fit->algebra.vectors, sparse->factor, weights);
    for (size_t i = 0; i < count; i++)
        remainders[i] =
            fit->observed[i] - gospa_dot_floats(gospa_features_of(training, i), weights, rank);
    for (size_t i = 0; i < count; i++) {
        gospa_normal *left_out = &fit->left_out[c * count + i];
        double error = remainders[i] - gospa_linked_value(&fit->links[i], remainders);
        left_out->mean = fit->observed[i] - error * left_out->variance / fit->links[i].variance;
    }
    return !gospa_failed(fit->algebra.call);
}

/* -z' Q remainders / 2 - (log|D| + log|P| + N log(2 pi)) / 2. `duals` gets Q remainders. */
GOSPA_PRIVATE double gospa_latent_likelihood(const gospa_sparse_fit *fit, size_t c, double *duals) {
    double sum = gospa_log_determinant(fit->sparse->factor);
    gospa_apply_precision(fit, gospa_row(fit->sparse->remainders, c), duals);
    for (size_t i = 0; i < fit->sparse->training.count; i++)
        sum += fit->observed[i] * duals[i] + log(fit->earlier[i].variance) + GOSPA_LOG_TWO_PI;
    return -sum / 2;
}

GOSPA_INLINE gospa_normal gospa_without_site(gospa_normal left_out) {
    left_out.variance -= GOSPA_FIRST_SITE_VARIANCE;
    return left_out;
}

/* Moves each site a share of the way to where it gives the mean that the sign would, which is r
   deviations on. Returns how far they were from there. */
GOSPA_PRIVATE double gospa_move_site_means(const gospa_sparse_fit *fit, size_t c, double share) {
    size_t count = fit->sparse->training.count;
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        gospa_normal with = fit->left_out[c * count + i], without = gospa_without_site(with);
        double sign = gospa_latent_sign(fit->sparse->class_count, c, fit->targets[i]);
        double r = gospa_sign_pull(sign * gospa_margin(without));
        double step =
            with.mean + sign * r * with.variance / sqrt(without.variance) - fit->observed[i];
        fit->observed[i] += share * step;
        squares += step * step / with.variance;
    }
    return sqrt(squares / (double)count);
}

/* Leaves the sites' variance out of `left_out`, and adds their constants to the likelihood. */
GOSPA_PRIVATE int gospa_fit_class_latent(const gospa_sparse_fit *fit, size_t c) {
    gospa_sparse_gp *sparse = fit->sparse;
    size_t count = sparse->training.count;
    gospa_normal *left_out = fit->left_out + c * count;
    double share = GOSPA_SPARSE_DAMPING, unrest = HUGE_VAL;
    for (size_t i = 0; i < count; i++)
        fit->observed[i] = gospa_latent_sign(sparse->class_count, c, fit->targets[i]);
    for (int sweep = 0; gospa_solve_latent(fit, c) && sweep < GOSPA_MOST_SPARSE_SWEEPS &&
                        unrest > GOSPA_SPARSE_UNREST;
         sweep++) {
        double before = unrest;
        unrest = gospa_move_site_means(fit, c, share);
        share *= unrest > before ? 0.7 : 1;
    }
    sparse->log_likelihood += gospa_latent_likelihood(fit, c, fit->pulls);
    for (size_t i = 0; i < count; i++) {
        double sign = gospa_latent_sign(sparse->class_count, c, fit->targets[i]);
        double error = fit->observed[i] - left_out[i].mean, variance = left_out[i].variance;
        left_out[i] = gospa_without_site(left_out[i]);
        sparse->log_likelihood += gospa_log_phi(sign * gospa_margin(left_out[i])) +
                                  (error * error / variance + log(variance) + GOSPA_LOG_TWO_PI) / 2;
    }
    return !gospa_failed(fit->algebra.call);
}

GOSPA_PRIVATE int gospa_fit_classes(const gospa_sparse_fit *fit) {
    gospa_sparse_gp *sparse = fit->sparse;
    if (!gospa_left_out_variances(fit))
        return 0;
    for (size_t c = 0; c < sparse->weights.rows; c++)
        if (!gospa_fit_class_latent(fit, c))
            return 0;
    sparse->sharpness = gospa_fit_sharpness(sparse->class_count, fit->targets, fit->left_out,
                                            sparse->training.count);
    return 1;
}

/* An item's replicates would give its value away, so they are left out with it. They share a mean,
   and only the variance of the group's link grows for that. */
GOSPA_PRIVATE int gospa_fit_values(const gospa_sparse_fit *fit) {
    gospa_sparse_gp *sparse = fit->sparse;
    size_t count = sparse->training.count;
    double *means = GOSPA_SCRATCH(fit->algebra.call, double, count);
    for (size_t i = 0; i < count; i++) {
        fit->observed[i] = (fit->targets[i] - sparse->offset) / sparse->scale;
        fit->sizes[fit->groups[i]]++;
    }
    if (!means || !gospa_left_out_variances(fit) || !gospa_solve_latent(fit, 0))
        return 0;
    sparse->log_likelihood = gospa_latent_likelihood(fit, 0, sparse->duals.at);
    for (size_t i = 0; i < count; i++)
        means[fit->groups[i]] += fit->left_out[i].mean / fit->sizes[fit->groups[i]];
    for (size_t i = 0; i < count; i++) {
        double growth = fit->left_out[i].variance / fit->links[i].variance;
        fit->left_out[i].mean = means[fit->groups[i]];
        fit->left_out[i].variance =
            fit->links[i].variance + (growth - 1) * gospa_group_variance(fit, i);
    }
    return 1;
}

/* Fits a sparse process that has been begun. `groups` has the first replicate of each item. `links`
   gets the items' links, and `left_out` their latents as the others predict them. */
GOSPA_PRIVATE int gospa_sparse_gp_fit(gospa_call *call, gospa_sparse_gp *sparse,
                                      const double *targets, const size_t *groups,
                                      gospa_neighbour_finder *find, void *data,
                                      gospa_item_link *links, gospa_normal *left_out) {
    gospa_block *mark = call->scratch.newest;
    const gospa_items *training = &sparse->training;
    size_t count = training->count;
    gospa_linker linker = gospa_linker_for(call, training, training, sparse->noise, find, data);
    gospa_sparse_fit fit;
    fit.sparse = sparse;
    fit.targets = targets;
    fit.groups = linker.groups = groups;
    linker.drops_replicates = !sparse->class_count;
    fit.sizes = GOSPA_SCRATCH(call, double, count);
    fit.links = linker.links = links;
    fit.earlier = linker.earlier = GOSPA_SCRATCH(call, gospa_item_link, count);
    fit.left_out = left_out;
    fit.rows = gospa_new_matrix(call, &call->scratch, GOSPA_MIN(count, GOSPA_SPARSE_BLOCK),
                                training->rank);
    fit.observed = GOSPA_SCRATCH(call, double, count);
    fit.pulls = GOSPA_SCRATCH(call, double, count);
    if (!gospa_begin_algebra(call, &fit.algebra) ||
        !gospa_stage(call, "linking neighbours", count) || !gospa_link_items(&linker) ||
        !gospa_stage(call, "solving the sparse model", 2 * count) ||
        !gospa_factor_precision(&fit) ||
        !(sparse->class_count ? gospa_fit_classes(&fit) : gospa_fit_values(&fit)))
        return 0;
    gospa_rewind(call, &call->scratch, mark);
    return gospa_is_finite(sparse->log_likelihood) ||
           gospa_fail(call, GOSPA_ERROR_NUMERIC, "the likelihood overflows");
}

#endif /* GOSPA_GP_SPARSE_FIT_H */
