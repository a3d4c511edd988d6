/* ---- The kernel between new molecules and a set ---- */
#ifndef GOSPA_MODEL_CROSS_H
#define GOSPA_MODEL_CROSS_H

#include "gram.h"
#include "state.h"

/* What to compute of each query against the columns. Each result but the first may be null. */
typedef struct gospa_cross {
    const gospa_set *columns;
    const gospa_index *index; /* of the columns */
    double *kernel;           /* a row for each query */
    gospa_verdict *verdicts;  /* get the nearest column */
    const double *weights;    /* of the columns, for by_term */
    double *by_term;          /* each term's dot product with the weights */
    const double *surprises;  /* of the columns, for the verdicts' stretch */
} gospa_cross;

typedef struct gospa_cross_job {
    gospa_call *call;
    const gospa_cross *cross;
    const gospa_set *queries;
    gospa_mixture mixture;
    const double *parameters;
    float *distances;   /* a row for each query; null for the kernel of counts */
    float *comparisons; /* for each worker, a row for each family */
    double *slopes;     /* for each worker, a row for each parameter */
} gospa_cross_job;

/* The column that is nearest by distance or, without distances, by environments. Among equals an
   identical molecule goes first. */
GOSPA_PRIVATE size_t gospa_nearest_column(const float *const *rows, const gospa_set *columns,
                                          uint64_t key) {
    const float *distances = rows[GOSPA_DISTANCE_CHANNEL], *alike = rows[GOSPA_ENVIRONMENTS];
    size_t best = 0;
    for (size_t j = 0; j < columns->count; j++) {
        if (columns->keys[j] == key)
            return j;
        if (distances ? distances[j] < distances[best] : alike[j] > alike[best])
            best = j;
    }
    return best;
}

GOSPA_PRIVATE void gospa_cross_row(void *data, size_t i, int worker) {
    const gospa_cross_job *job = (const gospa_cross_job *)data;
    const gospa_cross *cross = job->cross;
    const gospa_mixture *mixture = &job->mixture;
    size_t n = cross->columns->count, own = (size_t)worker * n;
    double *kernel = cross->kernel + i * n;
    double *slopes = cross->by_term ? job->slopes + own * GOSPA_MOST_PARAMETERS : NULL;
    const float *rows[GOSPA_CHANNELS] = {NULL};
    for (int family = 0; family < GOSPA_FAMILIES; family++)
        if (gospa_reads(mixture->channels, family)) {
            float *row = job->comparisons + own * GOSPA_FAMILIES + (size_t)family * n;
            gospa_index_compare(cross->index, &job->queries->profiles[i], family, n, kernel, row);
            rows[family] = row;
        }
    rows[GOSPA_DISTANCE_CHANNEL] = job->distances ? job->distances + i * n : NULL;
    gospa_mix(mixture, job->parameters, rows, n, kernel, slopes, n);
    for (int t = 0; slopes && t < mixture->term_count; t++)
        cross->by_term[i * (size_t)mixture->term_count + (size_t)t] = gospa_dot(
            mixture->vectors, slopes + (size_t)mixture->first_parameter[t] * n, cross->weights, n);
    if (cross->verdicts) {
        size_t nearest = gospa_nearest_column(rows, cross->columns, job->queries->keys[i]);
        cross->verdicts[i].nearest = nearest;
        cross->verdicts[i].nearest_distance = job->distances ? job->distances[i * n + nearest] : 0;
    }
    if (cross->verdicts && cross->surprises) {
        gospa_locality locality = {0, 0};
        for (size_t j = 0; j < n; j++)
            gospa_add_analogue(&locality, rows[GOSPA_ENVIRONMENTS][j], cross->surprises[j]);
        cross->verdicts[i].stretch = gospa_local_stretch(locality);
    }
    gospa_advance(job->call, 0);
}

/* Solves the distance from each molecule to the column that its verdict names as nearest. */
GOSPA_PRIVATE int gospa_measure_nearest(gospa_call *call, const gospa_metric *metric,
                                        const gospa_set *molecules, const gospa_set *columns,
                                        gospa_verdict *verdicts) {
    for (size_t i = 0; i < molecules->count; i++) {
        gospa_set row = gospa_set_slice(molecules, i, 1);
        gospa_set column = gospa_set_slice(columns, verdicts[i].nearest, 1);
        float distance = 0;
        if (!gospa_measure(call, metric, NULL, &row, &column, &distance))
            return 0;
        verdicts[i].nearest_distance = distance;
    }
    return 1;
}

GOSPA_PRIVATE int gospa_compute_cross(gospa_call *call, const gospa_model *model,
                                      const gospa_memo *memo, const gospa_set *queries,
                                      const gospa_cross *cross) {
    gospa_block *mark = call->scratch.newest;
    const gospa_metric *metric = &model->options.metric;
    size_t n = cross->columns->count, own = (size_t)gospa_workers(call, queries->count) * n;
    gospa_cross_job job = {
        call, cross, queries, gospa_mixture_for(call, &model->options), model->parameters,
        NULL, NULL,  NULL};
    if (model->options.kernel != GOSPA_KERNEL_COUNTS) {
        job.distances = GOSPA_SCRATCH(call, float, gospa_product(queries->count, n));
        if (!job.distances ||
            !gospa_measure(call, metric, memo, queries, cross->columns, job.distances))
            return 0;
    }
    job.comparisons = GOSPA_SCRATCH(call, float, gospa_product(own, GOSPA_FAMILIES));
    if (cross->by_term)
        job.slopes = GOSPA_SCRATCH(call, double, gospa_product(own, GOSPA_MOST_PARAMETERS));
    if (gospa_failed(call) || !gospa_parallel(call, queries->count, gospa_cross_row, &job))
        return 0;
    gospa_rewind(call, &call->scratch, mark);
    return job.distances || !cross->verdicts ||
           gospa_measure_nearest(call, metric, queries, cross->columns, cross->verdicts);
}

/* The kernel between every two molecules of a set, as a square matrix. */
GOSPA_PRIVATE int gospa_compute_square(gospa_call *call, const gospa_model *model,
                                       const gospa_set *set, double *kernel) {
    gospa_block *mark = call->scratch.newest;
    size_t n = set->count;
    gospa_index index;
    gospa_gram gram;
    if (!gospa_index_new(call, &call->scratch, set->profiles, n, &index) ||
        !gospa_gram_new(call, &model->options, &index, n, &gram))
        return 0;
    if (model->options.kernel != GOSPA_KERNEL_COUNTS) {
        float *distances = GOSPA_SCRATCH(call, float, gospa_triangle(n));
        if (!distances ||
            !gospa_measure_triangle(call, &model->options.metric, NULL, set, 0, distances))
            return 0;
        gram.channels[GOSPA_DISTANCE_CHANNEL] = distances;
    }
    for (size_t i = 0; i < n; i++) {
        gospa_gram_row(&gram, model->parameters, i, kernel + i * n, NULL, 0);
        for (size_t j = 0; j < i; j++)
            kernel[j * n + i] = kernel[i * n + j];
    }
    gospa_rewind(call, &call->scratch, mark);
    return 1;
}

#endif /* GOSPA_MODEL_CROSS_H */
