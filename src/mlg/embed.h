/* ---- The embedding of parts and graphs under a fitted object ---- */
#ifndef GOSPA_MLG_EMBED_H
#define GOSPA_MLG_EMBED_H

#include "levels.h"
#include "object.h"

/* One worker's memory. */
typedef struct gospa_mlg_bench {
    double *u, *laplacian, *matrix, *factor;
    int *unseen;
    double *embeddings, *work, *values;
} gospa_mlg_bench;

/* Embeds `count` items, and then either keeps them as anchors or compares them with the anchors. */
typedef struct gospa_mlg_embed_job {
    const gospa_mlg_climb *climb;
    const gospa_mlg *mlg;
    const int *items; /* null for all of them */
    int count;
    int steps; /* of the stage, that the job stands for */
    const gospa_mlg_anchors *keep;
    double *values; /* for whole graphs; otherwise the values become the level's features */
    gospa_mlg_bench *benches;
} gospa_mlg_embed_job;

/* One-hot rows, after a column for each label that the anchors lack. Returns their number. */
GOSPA_PRIVATE int gospa_mlg_one_hot(const gospa_mlg_embed_job *job, const gospa_mlg_part *part,
                                    const gospa_mlg_bench *bench) {
    const int *labels = part->graph->labels;
    int unseen = 0;
    size_t width;
    for (int i = 0; i < part->count; i++)
        if (gospa_mlg_label_column(job->mlg, labels[part->node[i]]) < 0)
            gospa_mlg_find_or_add(bench->unseen, &unseen, labels[part->node[i]]);
    width = (size_t)unseen + (size_t)job->mlg->label_count;
    memset(bench->u, 0, (size_t)part->count * width * sizeof *bench->u);
    for (int i = 0; i < part->count; i++) {
        int label = labels[part->node[i]], column = gospa_mlg_label_column(job->mlg, label);
        column = column < 0 ? gospa_mlg_find(bench->unseen, unseen, label) : unseen + column;
        bench->u[(size_t)i * width + (size_t)column] = 1;
    }
    return unseen;
}

/* From S, whose first `unseen` rows and columns are for labels that the anchors lack. Every
   anchor's S is gamma I there, so those pivots of the sum are the same for all anchors: they go
   into the embedding's factor, and their Schur complement stands for S. */
GOSPA_PRIVATE int gospa_mlg_finish_embedding(gospa_call *call, const gospa_mlg_bench *bench,
                                             int unseen, int width, double gamma,
                                             double *embedding) {
    gospa_mlg_triangle matrix = gospa_mlg_packed(bench->matrix, unseen + width);
    gospa_mlg_triangle factor = gospa_mlg_packed(bench->factor, unseen + width);
    size_t bytes = gospa_mlg_packed_size(matrix.order) * sizeof *embedding;
    double *roots = embedding + gospa_mlg_packed_size(width), *own = bench->u, scale = 1;
    memcpy(factor.value, matrix.value, bytes);
    if (!gospa_mlg_factorise(call, &factor))
        return 0;
    for (int j = 0; j < matrix.order; j++)
        *(j < unseen ? own + j : roots + j - unseen) = sqrt(2.0) / gospa_mlg_row(&factor, j)[j];
    if (unseen > 0) {
        memcpy(factor.value, matrix.value, bytes);
        for (int j = 0; j < unseen; j++)
            gospa_mlg_row(&factor, j)[j] += gamma;
        if (!gospa_mlg_factorise(call, &factor))
            return 0;
    }
    for (int j = 0; j < unseen; j++) {
        double inverse_root = gospa_mlg_row(&factor, j)[j];
        scale *= own[j] * inverse_root * sqrt(2 * gamma) * inverse_root;
    }
    roots[width] = scale;
    for (int i = unseen; i < matrix.order; i++)
        for (int j = unseen; j <= i; j++)
            *embedding++ =
                gospa_mlg_row(&matrix, i)[j] -
                gospa_mlg_dot(gospa_mlg_row(&factor, i), gospa_mlg_row(&factor, j), unseen);
    return 1;
}

GOSPA_PRIVATE int gospa_mlg_embed(const gospa_mlg_embed_job *job, int item, int worker,
                                  double *embedding) {
    const gospa_mlg_climb *climb = job->climb;
    const gospa_mlg_bench *bench = &job->benches[worker];
    gospa_mlg_part *part = &climb->surveyors[worker].part;
    int width = job->mlg->stages[climb->depth].anchors.width, unseen = 0;
    gospa_mlg_take(climb, item, part);
    if (climb->depth == 1 && gospa_mlg_is_one_hot(job->mlg))
        unseen = gospa_mlg_one_hot(job, part, bench);
    else
        for (int i = 0; i < part->count; i++)
            memcpy(bench->u + (size_t)i * (size_t)width,
                   climb->depth == 1 && climb->kind > 0
                       ? gospa_mlg_attributes(climb, part->first_node + part->node[i])
                       : gospa_mlg_class_row(&climb->below, gospa_mlg_class_below(climb, part, i)),
                   (size_t)width * sizeof *bench->u);
    if (!gospa_mlg_covariance(climb->call, part, climb->options->eta, bench->u, unseen + width,
                              bench->laplacian, bench->matrix))
        return 0;
    for (int j = 1; j <= unseen + width; j++)
        bench->matrix[gospa_mlg_packed_size(j) - 1] += climb->options->gamma;
    return gospa_mlg_finish_embedding(climb->call, bench, unseen, width, climb->options->gamma,
                                      embedding);
}

/* The kernel between some of the job's items and the samples or graphs of their depth. */
GOSPA_PRIVATE int gospa_mlg_batch_values(const gospa_mlg_embed_job *job, int first, int count,
                                         int worker, double *values) {
    const gospa_mlg_climb *climb = job->climb;
    const gospa_mlg_bench *bench = &job->benches[worker];
    const gospa_mlg_anchors *anchors = &job->mlg->stages[climb->depth].anchors;
    size_t size = gospa_mlg_embedding_size(anchors->width);
    for (int i = 0; i < count; i++) {
        int item = job->items ? job->items[first + i] : first + i;
        double *embedding = bench->embeddings + (size_t)i * size;
        if (climb->depth == 0)
            for (int j = 0; j < job->mlg->label_count; j++)
                *values++ = gospa_mlg_label_kernel(
                    climb->call, climb->options, gospa_mlg_label(climb, item), job->mlg->labels[j]);
        else if (!gospa_mlg_embed(job, item, worker, embedding))
            return 0;
        for (size_t entry = 0; job->keep && entry < size; entry++)
            *gospa_mlg_anchor_entry(job->keep, first + i, entry) = embedding[entry];
    }
    return job->keep || gospa_mlg_compare(climb->call, anchors, anchors->count, bench->embeddings,
                                          count, bench->work, values);
}

GOSPA_PRIVATE void gospa_mlg_embed_batch(void *data, size_t batch, int worker) {
    const gospa_mlg_embed_job *job = (const gospa_mlg_embed_job *)data;
    const gospa_mlg_climb *climb = job->climb;
    const double *projection = job->mlg->stages[climb->depth].projection;
    int first = (int)batch * GOSPA_MLG_BATCH,
        count = GOSPA_MIN(GOSPA_MLG_BATCH, job->count - first);
    size_t samples = (size_t)gospa_mlg_sample_count(job->mlg, climb->depth);
    double *values =
        job->values ? job->values + (size_t)first * samples : job->benches[worker].values;
    int64_t steps = job->steps;
    if (!gospa_mlg_batch_values(job, first, count, worker, values))
        return;
    for (int i = 0; !job->keep && !job->values && i < count; i++) {
        double *features = gospa_mlg_class_row(&climb->level, first + i);
        for (size_t a = 0; a < (size_t)climb->level.width; a++)
            features[a] =
                gospa_mlg_dot(projection + a * samples, values + (size_t)i * samples, (int)samples);
    }
    gospa_advance(climb->call,
                  (long)(steps * (first + count) / job->count - steps * first / job->count));
}

/* The most labels that a part of this level can have and the anchors lack. */
GOSPA_PRIVATE int gospa_mlg_most_unseen(const gospa_mlg_climb *climb, const gospa_mlg *mlg) {
    int unseen = 0;
    if (climb->depth == 1 && gospa_mlg_is_one_hot(mlg))
        for (int c = 0; c < climb->below.class_count; c++)
            unseen +=
                gospa_mlg_label_column(mlg, gospa_mlg_label(climb, climb->below.example[c])) < 0;
    return GOSPA_MIN(unseen, climb->level.most_nodes);
}

GOSPA_PRIVATE int gospa_mlg_run(gospa_mlg_embed_job *job) {
    const gospa_mlg_climb *climb = job->climb;
    gospa_call *call = climb->call;
    gospa_block *mark = call->scratch.newest;
    size_t batches = gospa_mlg_batches(job->count, GOSPA_MLG_BATCH);
    int workers = gospa_workers(call, batches), unseen = gospa_mlg_most_unseen(climb, job->mlg);
    int width = job->mlg->stages[climb->depth].anchors.width;
    int samples = gospa_mlg_at_top(climb) ? 0 : gospa_mlg_sample_count(job->mlg, climb->depth);
    job->benches = GOSPA_SCRATCH(call, gospa_mlg_bench, workers);
    for (int worker = 0; job->benches && worker < workers; worker++) {
        gospa_mlg_bench *bench = &job->benches[worker];
        bench->u =
            GOSPA_SCRATCH(call, double, (size_t)climb->level.most_nodes *(size_t)(unseen + width));
        bench->laplacian = GOSPA_SCRATCH(call, double, climb->level.most_entries);
        bench->matrix = GOSPA_SCRATCH(call, double, gospa_mlg_packed_size(unseen + width));
        bench->factor = GOSPA_SCRATCH(call, double, gospa_mlg_packed_size(unseen + width));
        bench->unseen = GOSPA_SCRATCH(call, int, unseen);
        bench->embeddings =
            GOSPA_SCRATCH(call, double, GOSPA_MLG_BATCH *gospa_mlg_embedding_size(width));
        bench->work = GOSPA_SCRATCH(call, double, gospa_mlg_compare_size(width));
        bench->values = GOSPA_SCRATCH(call, double, GOSPA_MLG_BATCH *(size_t)samples);
    }
    gospa_parallel(call, batches, gospa_mlg_embed_batch, job);
    gospa_rewind(call, &call->scratch, mark);
    return !gospa_failed(call);
}

/* Gives each class of a depth below the top its features. Attributes and one-hot labels are used
   as they are. */
GOSPA_PRIVATE int gospa_mlg_give_features(gospa_mlg_climb *climb, const gospa_mlg *mlg) {
    gospa_mlg_embed_job job = {climb,
                               mlg,
                               climb->level.example,
                               climb->level.class_count,
                               climb->depth > 0 ? climb->node_count : 0,
                               NULL,
                               NULL,
                               NULL};
    if (climb->depth == 0 && !mlg->options.label_kernel)
        return 1;
    return gospa_mlg_new_rows(climb, mlg->stages[climb->depth].dimensions) && gospa_mlg_run(&job);
}

GOSPA_PRIVATE int gospa_mlg_embedding_stage(const gospa_mlg_climb *climb) {
    size_t nodes = gospa_product((size_t)climb->node_count, (size_t)climb->options->levels + 1);
    return gospa_stage(climb->call, "embedding graphs", nodes);
}

#endif /* GOSPA_MLG_EMBED_H */
