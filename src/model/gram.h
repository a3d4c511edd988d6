/* ---- Every channel between every two molecules of a set, and the kernel that it gives ---- */
#ifndef GOSPA_MODEL_GRAM_H
#define GOSPA_MODEL_GRAM_H

#include "../core/jobs.h"
#include "measure.h"
#include "terms.h"

typedef struct gospa_gram {
    gospa_mixture mixture;
    size_t count;
    float *channels[GOSPA_CHANNELS]; /* triangles; null where the mixture reads none */
} gospa_gram;

typedef struct gospa_gram_job {
    gospa_call *call;
    const gospa_gram *gram;
    const gospa_index *index;
    double *products; /* a row for each worker */
} gospa_gram_job;

GOSPA_PRIVATE void gospa_compare_row(void *data, size_t i, int worker) {
    const gospa_gram_job *job = (const gospa_gram_job *)data;
    for (int family = 0; family < GOSPA_FAMILIES; family++)
        gospa_index_compare(job->index, &job->index->profiles[i], family, i + 1,
                            job->products + (size_t)worker * job->gram->count,
                            job->gram->channels[family] + gospa_triangle(i));
    gospa_advance(job->call, (long)i + 1);
}

/* The channels of counts between the index's molecules, in scratch memory. The caller supplies the
   channel of distances. */
GOSPA_PRIVATE int gospa_gram_new(gospa_call *call, const gospa_fit_options *options,
                                 const gospa_index *index, size_t count, gospa_gram *gram) {
    gospa_gram_job job = {call, gram, index, NULL};
    memset(gram, 0, sizeof *gram);
    gram->mixture = gospa_mixture_for(call, options);
    gram->count = count;
    if (options->kernel == GOSPA_KERNEL_GOSPA)
        return 1;
    for (int family = 0; family < GOSPA_FAMILIES; family++)
        gram->channels[family] = GOSPA_SCRATCH(call, float, gospa_triangle(count));
    job.products = GOSPA_SCRATCH(call, double, (size_t)gospa_workers(call, count) * count);
    return job.products && gospa_stage(call, "comparing substructures", gospa_triangle(count)) &&
           gospa_parallel(call, count, gospa_compare_row, &job);
}

/* A gospa_covariance_row. */
GOSPA_PRIVATE void gospa_gram_row(const void *data, const double *parameters, size_t row,
                                  double *values, double *slopes, size_t stride) {
    const gospa_gram *gram = (const gospa_gram *)data;
    const float *rows[GOSPA_CHANNELS];
    for (int channel = 0; channel < GOSPA_CHANNELS; channel++)
        rows[channel] =
            gram->channels[channel] ? gram->channels[channel] + gospa_triangle(row) : NULL;
    gospa_mix(&gram->mixture, parameters, rows, row + 1, values, slopes, stride);
}

/* The size of a channel, against which its weight or its length is judged: the mean of
   |c(x, x) + c(y, y) - 2 c(x, y)| / 2 over the pairs. For a similarity that is the variance which
   it gives to the set, and for a distance its mean. It is 1 if all molecules look alike. */
GOSPA_PRIVATE double gospa_channel_scale(const gospa_gram *gram, int channel) {
    double values[GOSPA_MIX_CHUNK], own = 0, others = 0, n = (double)gram->count, scale;
    for (size_t i = 0; i < gram->count; i++) {
        const float *row = gram->channels[channel] + gospa_triangle(i);
        own += row[i];
        for (size_t first = 0; first < i; first += GOSPA_MIX_CHUNK) {
            size_t count = GOSPA_MIN(i - first, GOSPA_MIX_CHUNK);
            gospa_read_channel(&gram->mixture, channel, 1, row + first, count, values);
            for (size_t j = 0; j < count; j++)
                others += values[j];
        }
    }
    scale = fabs(own / n - 2 * others / (n * (n - 1)));
    return scale > 1e-30 && gospa_is_finite(scale) ? scale : 1;
}

#endif /* GOSPA_MODEL_GRAM_H */
