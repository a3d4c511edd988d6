/* ---- Predicting from a model on landmarks ---- */
#ifndef GOSPA_MODEL_LANDMARK_PREDICT_H
#define GOSPA_MODEL_LANDMARK_PREDICT_H

#include "landmark_features.h"

typedef struct gospa_inquiry {
    gospa_algebra algebra;
    const gospa_model *model;
    const gospa_landmarks *state;
    gospa_model part; /* its gospa_local_part */
    const gospa_set *queries;
    gospa_items items;
    gospa_vicinity vicinity;
    gospa_item_link *links;
} gospa_inquiry;

/* A query's mean is features . w + b . remainders_S, and w is the sum of dual * features. */
GOSPA_PRIVATE void gospa_credit_molecules(const gospa_inquiry *inquiry, size_t i, double *room,
                                          double *shares) {
    const gospa_sparse_gp *sparse = &inquiry->state->sparse;
    const gospa_item_link *link = &inquiry->links[i];
    size_t rank = sparse->training.rank;
    memset(room, 0, rank * sizeof *room);
    gospa_add_floats(sparse->scale, gospa_features_of(&inquiry->items, i), room, rank);
    for (size_t j = 0; j < sparse->training.count; j++)
        shares[j] = sparse->duals.at[j] *
                    gospa_dot_floats(gospa_features_of(&sparse->training, j), room, rank);
    for (size_t k = 0; k < link->count; k++)
        shares[link->items[k]] +=
            sparse->scale * link->weights[k] * sparse->remainders.at[link->items[k]];
}

/* Each term on counts between query i and the index's molecules, dotted with their weights. */
GOSPA_PRIVATE int gospa_credit_columns(const gospa_inquiry *inquiry, size_t i,
                                       const gospa_set *columns, const gospa_index *index,
                                       const double *weights, double *shares) {
    gospa_call *call = inquiry->algebra.call;
    gospa_set query = gospa_set_slice(inquiry->queries, i, 1);
    double by_term[GOSPA_MOST_TERMS] = {0};
    gospa_cross cross;
    memset(&cross, 0, sizeof cross);
    cross.columns = columns;
    cross.index = index;
    cross.weights = weights;
    cross.by_term = by_term;
    cross.kernel = GOSPA_SCRATCH(call, double, columns->count);
    if (!cross.kernel || !gospa_compute_cross(call, &inquiry->part, NULL, &query, &cross))
        return 0;
    for (int t = 0; t < inquiry->vicinity.mixture.term_count; t++)
        shares[t] += inquiry->state->sparse.scale * by_term[t];
    return 1;
}

/* With beta = (the remainders' covariance)^-1 remainders_S, the terms on counts give the mean
   k_S . beta + k_anchors . L'^-1 (w - beta . features_S), which is linear in each of them. */
GOSPA_PRIVATE int gospa_credit_count_terms(gospa_inquiry *inquiry, const gospa_linker *linker,
                                           size_t i, double *room, double *shares) {
    const gospa_landmarks *state = inquiry->state;
    const gospa_items *training = &state->sparse.training;
    gospa_call *call = inquiry->algebra.call;
    gospa_block *mark = call->scratch.newest;
    size_t first = training->first_local, count = training->rank - first;
    double beta[GOSPA_NEIGHBOURS];
    gospa_item_link link;
    gospa_matrix factor = gospa_factor_remainders(linker, i, 0, 0, &link);
    gospa_set neighbours;
    for (size_t k = 0; k < link.count; k++)
        beta[k] = state->sparse.remainders.at[link.items[k]];
    gospa_solve_vector(linker->vectors, gospa_submatrix(factor, 0, 0, link.count, link.count),
                       beta);
    memcpy(room, state->sparse.weights.at + first, count * sizeof *room);
    for (size_t k = 0; k < link.count; k++)
        gospa_add_floats(-beta[k], gospa_features_of(training, (size_t)link.items[k]) + first, room,
                         count);
    gospa_solve_backward(linker->vectors, state->anchors.factor, room);
    if (!gospa_subset(call, &call->scratch, &inquiry->model->training, link.items, link.count,
                      &neighbours) ||
        !gospa_credit_columns(inquiry, i, &neighbours, &inquiry->vicinity.scouts->index, beta,
                              shares) ||
        !gospa_credit_columns(inquiry, i, &state->anchors.set, &state->anchor_index, room, shares))
        return 0;
    gospa_rewind(call, &call->scratch, mark);
    return 1;
}

GOSPA_PRIVATE void gospa_credit_terms(gospa_inquiry *inquiry, const gospa_linker *linker, size_t i,
                                      double *room, double *shares) {
    const gospa_sparse_gp *sparse = &inquiry->state->sparse;
    size_t landmarks = inquiry->state->landmarks.set.count;
    memset(shares, 0, (size_t)inquiry->model->term_count * sizeof *shares);
    shares[0] = sparse->scale * gospa_dot_floats(gospa_features_of(&inquiry->items, i),
                                                 sparse->weights.at, landmarks);
    if (inquiry->model->options.kernel == GOSPA_KERNEL_GOSPA)
        shares[0] += sparse->scale * gospa_linked_value(&inquiry->links[i], sparse->remainders.at);
    else
        gospa_credit_count_terms(inquiry, linker, i, room, shares + (landmarks > 0));
}

GOSPA_PRIVATE int gospa_give_credit(gospa_inquiry *inquiry, const gospa_linker *linker,
                                    const gospa_predict_options *arrays) {
    const gospa_items *training = &inquiry->state->sparse.training;
    gospa_call *call = inquiry->algebra.call;
    size_t terms = (size_t)inquiry->model->term_count;
    double *room = GOSPA_SCRATCH(call, double, training->rank);
    for (size_t i = 0; room && i < inquiry->items.count && gospa_advance(call, 0); i++) {
        if (arrays->by_molecule)
            gospa_credit_molecules(inquiry, i, room, arrays->by_molecule + i * training->count);
        if (arrays->by_term)
            gospa_credit_terms(inquiry, linker, i, room, arrays->by_term + i * terms);
    }
    return !gospa_failed(call);
}

GOSPA_PRIVATE int gospa_give_covariance(const gospa_inquiry *inquiry, gospa_matrix whitened,
                                        double *covariance) {
    size_t count = inquiry->items.count;
    return gospa_compute_square(inquiry->algebra.call, &inquiry->part, inquiry->queries,
                                covariance) &&
           gospa_sparse_gp_joint(&inquiry->algebra, &inquiry->state->sparse, &inquiry->items,
                                 inquiry->links, whitened,
                                 gospa_matrix_at(covariance, count, count));
}

/* If training molecules have this key, the first of them is the nearest, as in a full model. */
GOSPA_PRIVATE void gospa_prefer_identical(const gospa_inquiry *inquiry, uint64_t key,
                                          gospa_verdict *verdict) {
    const gospa_set *training = &inquiry->model->training;
    const int *by_key = inquiry->state->by_key;
    size_t low = 0, high = training->count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (training->keys[by_key[middle]] < key)
            low = middle + 1;
        else
            high = middle;
    }
    if (training->keys[by_key[low]] == key) {
        verdict->nearest = (size_t)by_key[low];
        verdict->nearest_distance = 0;
    }
}

/* Describes the queries, links them to their neighbours and names the nearest of each. */
GOSPA_PRIVATE int gospa_place_queries(gospa_inquiry *inquiry, const gospa_memo *memo,
                                      gospa_verdict *verdicts, gospa_linker *linker) {
    gospa_call *call = inquiry->algebra.call;
    const gospa_model *model = inquiry->model;
    const gospa_landmarks *state = inquiry->state;
    const gospa_set *queries = inquiry->queries, *landmarks = &state->landmarks.set;
    float *distances = GOSPA_SCRATCH(call, float, gospa_product(queries->count, landmarks->count));
    long steps = landmarks->count ? 0 : model->options.landmarks; /* in place of the pairs */
    *linker = gospa_linker_for(call, &state->sparse.training, &inquiry->items, state->sparse.noise,
                               gospa_survey_vicinity, &inquiry->vicinity);
    inquiry->links = linker->links = GOSPA_SCRATCH(call, gospa_item_link, queries->count);
    if (!inquiry->links ||
        (landmarks->count > 0 &&
         !gospa_measure(call, &model->options.metric, memo, queries, landmarks, distances)) ||
        !gospa_describe_set(&inquiry->algebra, &call->scratch, model, queries, distances, steps,
                            &inquiry->items) ||
        !gospa_begin_vicinity(call, model, &inquiry->part, queries, verdicts, &inquiry->vicinity) ||
        !gospa_link_items(linker))
        return 0;
    gospa_prefer_nearer_landmarks(&inquiry->vicinity, distances);
    for (size_t i = 0; i < queries->count; i++)
        gospa_prefer_identical(inquiry, queries->keys[i], &verdicts[i]);
    return 1;
}

GOSPA_PRIVATE int gospa_landmarks_predict(gospa_call *call, const gospa_model *model,
                                          const gospa_set *queries,
                                          const gospa_predict_options *arrays,
                                          gospa_verdict *verdicts) {
    const gospa_landmarks *state = (const gospa_landmarks *)model->state;
    const gospa_sparse_gp *sparse = &state->sparse;
    size_t count = queries->count;
    gospa_normal *latents = GOSPA_SCRATCH(call, gospa_normal, count * sparse->weights.rows);
    gospa_matrix rows = gospa_new_matrix(call, &call->scratch, count, sparse->training.rank);
    gospa_inquiry inquiry;
    gospa_linker linker;
    inquiry.model = model;
    inquiry.state = state;
    inquiry.part = gospa_local_part(model);
    inquiry.queries = queries;
    if (!gospa_begin_algebra(call, &inquiry.algebra) ||
        !gospa_place_queries(&inquiry, arrays->memo, verdicts, &linker) ||
        !gospa_sparse_gp_predict(&inquiry.algebra, sparse, &inquiry.items, inquiry.links, rows,
                                 latents))
        return 0;
    for (size_t i = 0; i < count; i++) {
        double probabilities[GOSPA_MAX_CLASSES] = {0};
        size_t classes = (size_t)model->class_count;
        gospa_judge_latents(sparse, latents + i, count, probabilities, &verdicts[i]);
        if (arrays->probabilities)
            memcpy(arrays->probabilities + i * classes, probabilities, classes * sizeof(double));
    }
    gospa_stretch_by_vicinity(&inquiry.vicinity, inquiry.links);
    return (!(arrays->by_term || arrays->by_molecule) ||
            gospa_give_credit(&inquiry, &linker, arrays)) &&
           (!arrays->covariance || gospa_give_covariance(&inquiry, rows, arrays->covariance));
}

#endif /* GOSPA_MODEL_LANDMARK_PREDICT_H */
