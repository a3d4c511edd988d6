/* ---- Fitting the sampled kernel ---- */
#ifndef GOSPA_MLG_FIT_H
#define GOSPA_MLG_FIT_H

#include "embed.h"
#include "jacobi.h"

typedef struct gospa_mlg_sample {
    int count;
    int *items;
    double *draws; /* how often each one's class was drawn */
} gospa_mlg_sample;

/* Draws nodes without replacement until it has enough distinct classes. A class that is drawn again
   gains weight instead of a place, which gives the same axes as keeping every draw would. */
GOSPA_PRIVATE int gospa_mlg_draw(const gospa_mlg_climb *climb, gospa_mlg_sample *sample) {
    gospa_call *call = climb->call;
    const gospa_mlg_level *level = &climb->level;
    int wanted = GOSPA_MIN(climb->options->samples, level->class_count);
    uint64_t state = gospa_hash(climb->options->seed, (uint64_t)climb->depth);
    int *urn = GOSPA_SCRATCH(call, int, level->item_count);
    int *place = GOSPA_SCRATCH(call, int, level->class_count); /* 1 + its place, or 0 */
    sample->count = 0;
    sample->items = GOSPA_SCRATCH(call, int, wanted);
    sample->draws = GOSPA_SCRATCH(call, double, wanted);
    if (!sample->draws)
        return 0;
    memcpy(urn, level->class_of, (size_t)level->item_count * sizeof *urn);
    for (size_t left = (size_t)level->item_count; sample->count < wanted; left--) {
        size_t at = gospa_random_below(&state, left);
        int drawn = urn[at];
        urn[at] = urn[left - 1];
        if (!place[drawn]) {
            sample->items[sample->count] = level->example[drawn];
            place[drawn] = ++sample->count;
        }
        sample->draws[place[drawn] - 1]++;
    }
    return 1;
}

/* Adds a label to the object's, in order, and returns its place. */
GOSPA_PRIVATE int gospa_mlg_insert_label(gospa_mlg *mlg, int label) {
    int at = mlg->label_count++;
    for (; at > 0 && mlg->labels[at - 1] > label; at--)
        mlg->labels[at] = mlg->labels[at - 1];
    mlg->labels[at] = label;
    return at;
}

/* One-hot features need a column only for the labels in the first anchors. */
GOSPA_PRIVATE int gospa_mlg_collect_labels(const gospa_mlg_climb *climb, gospa_mlg *mlg,
                                           const int *items, int count) {
    gospa_mlg_part *part = &climb->surveyors[0].part;
    mlg->labels = GOSPA_NEW(climb->call, &mlg->arena, int,
                            GOSPA_MIN(climb->below.class_count, GOSPA_MLG_MAX_FEATURES));
    for (int i = 0; mlg->labels && i < count; i++) {
        gospa_mlg_take(climb, items ? items[i] : i, part);
        for (int place = 0; place < part->count; place++) {
            int label = gospa_mlg_label(climb, part->first_node + part->node[place]);
            if (gospa_mlg_label_column(mlg, label) >= 0)
                continue;
            if (mlg->label_count == GOSPA_MLG_MAX_FEATURES)
                return gospa_fail(
                    climb->call, GOSPA_ERROR_LIMIT,
                    "more than %d different labels are in use: merge some, or use the "
                    "exact kernel",
                    GOSPA_MLG_MAX_FEATURES);
            gospa_mlg_insert_label(mlg, label);
        }
    }
    mlg->stages[0].dimensions = mlg->label_count;
    return mlg->labels != NULL;
}

/* Embeds these items, or the first `count` if there is no list, as the anchors of their depth. */
GOSPA_PRIVATE int gospa_mlg_keep_anchors(const gospa_mlg_climb *climb, gospa_mlg *mlg,
                                         const int *items, int count) {
    gospa_mlg_anchors *anchors = &mlg->stages[climb->depth].anchors;
    gospa_mlg_embed_job job = {climb,   mlg,  items, count, items ? 0 : climb->node_count,
                               anchors, NULL, NULL};
    if (climb->depth == 1 && gospa_mlg_is_one_hot(mlg) &&
        !gospa_mlg_collect_labels(climb, mlg, items, count))
        return 0;
    return gospa_mlg_new_anchors(climb->call, &mlg->arena, count,
                                 mlg->stages[climb->depth - 1].dimensions, anchors) &&
           gospa_mlg_run(&job);
}

/* Keeps the sample's labels, and gives their Gram matrix. The draws follow them into order. */
GOSPA_PRIVATE int gospa_mlg_keep_labels(const gospa_mlg_climb *climb, gospa_mlg *mlg,
                                        const gospa_mlg_sample *sample, double *gram) {
    size_t n = (size_t)sample->count;
    mlg->labels = GOSPA_NEW(climb->call, &mlg->arena, int, n);
    if (!mlg->labels)
        return 0;
    for (size_t i = 0; i < n; i++) {
        size_t at = (size_t)gospa_mlg_insert_label(mlg, gospa_mlg_label(climb, sample->items[i]));
        double draws = sample->draws[i];
        memmove(sample->draws + at + 1, sample->draws + at, (i - at) * sizeof draws);
        sample->draws[at] = draws;
    }
    for (size_t i = 0; i < n && gospa_mlg_next_row(climb->call, (int)i); i++)
        for (size_t j = 0; j <= i; j++)
            gram[i * n + j] = gram[j * n + i] =
                gospa_mlg_label_kernel(climb->call, climb->options, mlg->labels[i], mlg->labels[j]);
    return !gospa_failed(climb->call);
}

/* With the draws in W, and W^1/2 K W^1/2 = sum lambda u u', feature i is u_i' W^1/2 k / sqrt
   lambda_i: the coordinate along the sample's i-th principal axis. */
GOSPA_PRIVATE int gospa_mlg_keep_projection(gospa_call *call, gospa_mlg *mlg,
                                            const gospa_mlg_sample *sample, double *gram,
                                            gospa_mlg_stage *stage) {
    size_t n = (size_t)sample->count;
    gospa_mlg_spectrum spectrum;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            gram[i * n + j] *= sqrt(sample->draws[i] * sample->draws[j]);
    if (!gospa_all_finite(gram, n * n))
        return gospa_mlg_lost_precision(call);
    if (!gospa_mlg_eigenpairs(call, gram, sample->count, &spectrum))
        return 0;
    stage->dimensions = GOSPA_MIN(spectrum.rank, mlg->options.dimensions);
    stage->projection = GOSPA_NEW(call, &mlg->arena, double, (size_t)stage->dimensions *n);
    for (int a = 0; stage->projection && a < stage->dimensions; a++) {
        size_t row = (size_t)spectrum.rising[spectrum.rank - 1 - a];
        for (size_t j = 0; j < n; j++)
            stage->projection[(size_t)a * n + j] = spectrum.rows[row * spectrum.stride + j] /
                                                   spectrum.values[row] * sqrt(sample->draws[j]) /
                                                   sqrt(spectrum.scale);
    }
    return stage->projection != NULL;
}

/* Learns what turns the items of a depth below the top into features. */
GOSPA_PRIVATE int gospa_mlg_learn(const gospa_mlg_climb *climb, gospa_mlg *mlg) {
    gospa_call *call = climb->call;
    gospa_block *mark = call->scratch.newest;
    gospa_mlg_stage *stage = &mlg->stages[climb->depth];
    gospa_mlg_sample sample;
    double *gram;
    if (climb->depth == 0 && !mlg->options.label_kernel) {
        stage->dimensions = GOSPA_MAX(mlg->kind, 0);
        return 1;
    }
    if (!gospa_mlg_draw(climb, &sample))
        return 0;
    gram = GOSPA_SCRATCH(call, double, (size_t)sample.count *(size_t)sample.count);
    if (!gram)
        return 0;
    if (climb->depth == 0 ? gospa_mlg_keep_labels(climb, mlg, &sample, gram)
                          : gospa_mlg_keep_anchors(climb, mlg, sample.items, sample.count) &&
                                gospa_mlg_anchor_gram(call, &stage->anchors, NULL, gram))
        gospa_mlg_keep_projection(call, mlg, &sample, gram, stage);
    gospa_rewind(call, &call->scratch, mark);
    return !gospa_failed(call);
}

GOSPA_PRIVATE int gospa_mlg_check_fit(gospa_call *call, gospa_mlg *mlg, size_t count) {
    const gospa_mlg_options *options = &mlg->options;
    if (count == 0 || mlg->kind == GOSPA_MLG_UNDECIDED)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "a fit needs a graph with at least one node");
    return gospa_mlg_check_range(call, "the number of attributes", GOSPA_MAX(mlg->kind, 0), 0,
                                 GOSPA_MLG_MAX_FEATURES) &&
           gospa_mlg_check_range(call, "samples", options->samples, 1, INT_MAX) &&
           gospa_mlg_check_range(call, "dimensions", options->dimensions, 1, INT_MAX);
}

GOSPA_PRIVATE int gospa_mlg_fit_graphs(gospa_call *call, const gospa_graph *given, size_t count,
                                       gospa_mlg *mlg) {
    const gospa_mlg_graph *graphs =
        gospa_mlg_read_graphs(call, given, count, GOSPA_MLG_MAX_NODES, &mlg->options, &mlg->kind);
    gospa_mlg_climb climb;
    int going;
    if (!graphs || !gospa_mlg_check_fit(call, mlg, count))
        return 0;
    going = gospa_mlg_begin_climb(call, graphs, count, mlg->kind, &mlg->options, &climb);
    /* More samples than nodes, or dimensions than samples, ask for all that there are. */
    mlg->options.samples = GOSPA_MIN(mlg->options.samples, climb.node_count);
    mlg->options.dimensions = GOSPA_MIN(mlg->options.dimensions, mlg->options.samples);
    going =
        going &&
        gospa_mlg_check_range(call, "samples", mlg->options.samples, 1, GOSPA_MLG_MAX_SAMPLES) &&
        gospa_mlg_check_range(call, "dimensions", mlg->options.dimensions, 1,
                              GOSPA_MLG_MAX_FEATURES) &&
        gospa_mlg_embedding_stage(&climb);
    while (going && gospa_mlg_step_up(&climb) && !gospa_mlg_at_top(&climb))
        going = gospa_mlg_learn(&climb, mlg) && gospa_mlg_give_features(&climb, mlg);
    if (!gospa_failed(call))
        gospa_mlg_keep_anchors(&climb, mlg, NULL, climb.graph_count);
    return gospa_mlg_end_climb(&climb);
}

GOSPA_API gospa_status gospa_mlg_fit(const gospa_context *context, const gospa_graph *graphs,
                                     size_t count, const gospa_mlg_options *options,
                                     gospa_mlg **mlg, gospa_error *error) {
    gospa_call call;
    gospa_mlg *made;
    gospa_begin(&call, context, error);
    made = gospa_mlg_new(&call, mlg);
    if (made && gospa_mlg_read_options(&call, options, &made->options))
        gospa_mlg_fit_graphs(&call, graphs, count, made);
    return gospa_mlg_deliver(&call, made, mlg);
}

#endif /* GOSPA_MLG_FIT_H */
