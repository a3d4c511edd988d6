/* ---- Embeddings, and FLG between many of them at once ----

An embedding is a row of doubles: S, packed; the roots sqrt(2 p_j) of its pivots; and a factor of
FLG^2 that is 1 unless the part has labels that the anchors lack. Anchors are the embeddings that a
fit keeps, interleaved in blocks so that a vector holds the same entry of several. */
#ifndef GOSPA_MLG_ANCHORS_H
#define GOSPA_MLG_ANCHORS_H

#include "../core/jobs.h"
#include "vectors.h"

#define GOSPA_MLG_BATCH 16 /* embeddings that meet each block while it is in the cache */

typedef struct gospa_mlg_anchors {
    int count;
    int width; /* the order of S */
    double *blocks;
} gospa_mlg_anchors;

GOSPA_INLINE size_t gospa_mlg_embedding_size(int width) {
    return gospa_mlg_packed_size(width) + (size_t)width + 1;
}

/* The doubles that gospa_mlg_compare works in. */
GOSPA_INLINE size_t gospa_mlg_compare_size(int width) {
    return (gospa_mlg_packed_size(width) + 2 * (size_t)width) * GOSPA_MLG_BLOCK;
}

GOSPA_PRIVATE int gospa_mlg_new_anchors(gospa_call *call, gospa_arena *arena, int count, int width,
                                        gospa_mlg_anchors *anchors) {
    anchors->count = count;
    anchors->width = width;
    anchors->blocks = GOSPA_NEW(call, arena, double,
                                gospa_product(gospa_round_up((size_t)count, GOSPA_MLG_BLOCK),
                                              gospa_mlg_embedding_size(width)));
    return anchors->blocks != NULL;
}

GOSPA_INLINE double *gospa_mlg_anchor_entry(const gospa_mlg_anchors *anchors, int index,
                                            size_t entry) {
    size_t lane = (size_t)index % GOSPA_MLG_BLOCK;
    return anchors->blocks + ((size_t)index - lane) * gospa_mlg_embedding_size(anchors->width) +
           entry * GOSPA_MLG_BLOCK + lane;
}

/* FLG between `count` embeddings and the first `columns` anchors, into rows as long as all are. */
GOSPA_PRIVATE int gospa_mlg_compare(gospa_call *call, const gospa_mlg_anchors *anchors, int columns,
                                    const double *embeddings, int count, double *work,
                                    double *values) {
    gospa_vectors vectors = gospa_call_vectors(call);
    size_t size = gospa_mlg_embedding_size(anchors->width);
    double squares[GOSPA_MLG_BLOCK];
    for (int first = 0; first < columns; first += GOSPA_MLG_BLOCK) {
        const double *block = gospa_mlg_anchor_entry(anchors, first, 0);
        int lanes = GOSPA_MIN(GOSPA_MLG_BLOCK, columns - first);
        for (size_t i = 0; i < (size_t)count; i++) {
            double *row = values + i * (size_t)anchors->count + first;
            GOSPA_PICK(vectors, gospa_mlg_compare_block, f64)
            (embeddings + i * size, block, anchors->width, work, squares);
            for (int lane = 0; lane < lanes; lane++) {
                if (!gospa_is_finite(squares[lane]) || squares[lane] < 0)
                    return gospa_mlg_lost_precision(call);
                row[lane] = sqrt(GOSPA_MIN(squares[lane], 1));
            }
        }
        if (anchors->width > GOSPA_MLG_ROWS_PER_REPORT
                ? !gospa_advance(call, 0)
                : !gospa_mlg_next_row(call, first / GOSPA_MLG_BLOCK))
            return 0;
    }
    return 1;
}

typedef struct gospa_mlg_gram_job {
    gospa_call *call;
    const gospa_mlg_anchors *anchors;
    size_t batches;
    int counted; /* whether the stage counts these blocks */
    double *work, *values;
    size_t work_size;
} gospa_mlg_gram_job;

/* A batch of rows up to the diagonal, and their mirror image. The longest rows go first. */
GOSPA_PRIVATE void gospa_mlg_gram_batch(void *data, size_t index, int worker) {
    const gospa_mlg_gram_job *job = (const gospa_mlg_gram_job *)data;
    const gospa_mlg_anchors *anchors = job->anchors;
    size_t n = (size_t)anchors->count, size = gospa_mlg_embedding_size(anchors->width);
    size_t first = (job->batches - 1 - index) * GOSPA_MLG_BATCH;
    size_t end = GOSPA_MIN(first + GOSPA_MLG_BATCH, n);
    double *work = job->work + (size_t)worker * job->work_size;
    double *embeddings = work + gospa_mlg_compare_size(anchors->width);
    for (size_t i = first; i < end; i++)
        for (size_t entry = 0; entry < size; entry++)
            embeddings[(i - first) * size + entry] =
                *gospa_mlg_anchor_entry(anchors, (int)i, entry);
    if (!gospa_mlg_compare(job->call, anchors, (int)end, embeddings, (int)(end - first), work,
                           job->values + first * n))
        return;
    for (size_t j = 0; j < end; j++)
        for (size_t i = GOSPA_MAX(first, j); i < end; i++)
            job->values[j * n + i] = i == j ? 1 : job->values[i * n + j];
    gospa_advance(job->call, job->counted ? (long)(job->batches - index) : 0);
}

/* The anchors' Gram matrix. If `stage` is given, it is a stage of its own. */
GOSPA_PRIVATE int gospa_mlg_anchor_gram(gospa_call *call, const gospa_mlg_anchors *anchors,
                                        const char *stage, double *values) {
    gospa_mlg_gram_job job;
    job.call = call;
    job.anchors = anchors;
    job.batches = gospa_round_up((size_t)anchors->count, GOSPA_MLG_BATCH) / GOSPA_MLG_BATCH;
    job.counted = stage != NULL;
    job.values = values;
    job.work_size = gospa_mlg_compare_size(anchors->width) +
                    GOSPA_MLG_BATCH * gospa_mlg_embedding_size(anchors->width);
    job.work = GOSPA_SCRATCH(call, double, job.work_size *(size_t)gospa_workers(call, job.batches));
    if (stage)
        gospa_stage(call, stage, gospa_product(job.batches, job.batches + 1) / 2);
    return job.work && gospa_parallel(call, job.batches, gospa_mlg_gram_batch, &job);
}

#endif /* GOSPA_MLG_ANCHORS_H */
