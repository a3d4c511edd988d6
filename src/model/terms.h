/* ---- The kernel: a weighted sum of terms, each a function of how two molecules compare ----

A channel is one way of comparing: a family of counts, or the GOSPA distance. A term is

    weight * channel                         if it is plain, or
    weight * exp(-sum of channel / length)   if it decays, with a length for each of its channels.

The parameters are logarithms: for each term its weight, then its lengths in order of channel. */
#ifndef GOSPA_MODEL_TERMS_H
#define GOSPA_MODEL_TERMS_H

#include "../core/dense.h"
#include "api.h"
#include "index.h"

#define GOSPA_DISTANCE_CHANNEL GOSPA_FAMILIES
#define GOSPA_CHANNELS (GOSPA_FAMILIES + 1)
#define GOSPA_MOST_TERMS 8
#define GOSPA_MOST_PARAMETERS 24 /* with the likelihood's */
#define GOSPA_MIX_CHUNK 256

#define GOSPA_LANES portable_f64
#include "terms.inc"
#ifdef GOSPA_HAS_NARROW
#define GOSPA_LANES narrow_f64
#include "terms.inc"
#endif
#ifdef GOSPA_HAS_WIDE
#define GOSPA_LANES wide_f64
#include "terms.inc"
#endif

typedef struct gospa_term {
    const char *name;
    int decays;
    unsigned channels; /* a bit for each */
} gospa_term;

/* The paper's kernel is the first of these, and the kernel of counts is the rest. */
static const gospa_term gospa_hybrid_terms[] = {{"gospa", 1, 1u << GOSPA_DISTANCE_CHANNEL},
                                                {"groups", 0, 1u << GOSPA_GROUPS},
                                                {"environments", 0, 1u << GOSPA_ENVIRONMENTS},
                                                {"properties", 1, 1u << GOSPA_PROPERTIES},
                                                {"pairs", 1,
                                                 1u << GOSPA_PROPERTIES | 1u << GOSPA_CLOSE_PAIRS |
                                                     1u << GOSPA_PAIRS |
                                                     1u << GOSPA_CONJUGATED_PAIRS}};

typedef struct gospa_mixture {
    const gospa_term *terms;
    int term_count;
    int first_parameter[GOSPA_MOST_TERMS + 1]; /* of each term; then the likelihood's */
    unsigned channels;                         /* that any term reads */
    double power;                              /* of the distance */
    gospa_vectors vectors;
} gospa_mixture;

GOSPA_INLINE int gospa_reads(unsigned channels, int channel) {
    return (int)(channels >> channel & 1);
}

GOSPA_PRIVATE gospa_mixture gospa_mixture_for(const gospa_call *call,
                                              const gospa_fit_options *options) {
    int skipped = options->kernel == GOSPA_KERNEL_COUNTS;
    gospa_mixture mixture;
    memset(&mixture, 0, sizeof mixture);
    mixture.terms = gospa_hybrid_terms + skipped;
    mixture.term_count = options->kernel == GOSPA_KERNEL_GOSPA
                             ? 1
                             : (int)GOSPA_COUNT_OF(gospa_hybrid_terms) - skipped;
    mixture.power = options->power;
    mixture.vectors = gospa_call_vectors(call);
    for (int t = 0; t < mixture.term_count; t++) {
        const gospa_term *term = &mixture.terms[t];
        mixture.channels |= term->channels;
        mixture.first_parameter[t + 1] = mixture.first_parameter[t] + 1;
        for (int channel = 0; term->decays && channel < GOSPA_CHANNELS; channel++)
            mixture.first_parameter[t + 1] += gospa_reads(term->channels, channel);
    }
    return mixture;
}

/* With the likelihood's, which is the last. */
GOSPA_INLINE int gospa_parameter_count(const gospa_mixture *mixture) {
    return mixture->first_parameter[mixture->term_count] + 1;
}

/* Values of a channel as a term takes them, times `rate`. */
GOSPA_PRIVATE void gospa_read_channel(const gospa_mixture *mixture, int channel, double rate,
                                      const float *row, size_t count, double *values) {
    if (channel == GOSPA_DISTANCE_CHANNEL && mixture->power != 1)
        for (size_t j = 0; j < count; j++)
            values[j] = rate * pow(row[j], mixture->power);
    else
        GOSPA_PICK(mixture->vectors, gospa_widen, f64)(rate, row, values, count);
}

/* One term, on at most GOSPA_MIX_CHUNK pairs from `first` on. `parameters` and `slopes` start at
   the term's own. Its slope by its log weight is itself, and by a log length that times
   channel/length. */
GOSPA_PRIVATE void gospa_mix_term(const gospa_mixture *mixture, const gospa_term *term,
                                  const double *parameters, const float *const *rows, size_t first,
                                  size_t count, double *values, double *slopes, size_t stride) {
    double sum[GOSPA_MIX_CHUNK], spare[GOSPA_MIX_CHUNK], weight = exp(parameters[0]);
    size_t lengths = 0;
    memset(sum, 0, count * sizeof *sum);
    for (int channel = 0; channel < GOSPA_CHANNELS; channel++) {
        double rate, *scaled;
        if (!gospa_reads(term->channels, channel))
            continue;
        rate = term->decays ? exp(-parameters[++lengths]) : 1;
        scaled = slopes ? slopes + lengths * stride : spare;
        gospa_read_channel(mixture, channel, rate, rows[channel] + first, count, scaled);
        gospa_add_scaled(mixture->vectors, 1, scaled, sum, count);
    }
    if (term->decays)
        gospa_exp_scaled(mixture->vectors, sum, -1, sum, count);
    gospa_add_scaled(mixture->vectors, weight, sum, values, count);
    if (!slopes)
        return;
    memset(slopes, 0, count * sizeof *slopes);
    gospa_add_scaled(mixture->vectors, weight, sum, slopes, count);
    for (size_t length = 1; length <= lengths; length++)
        GOSPA_PICK(mixture->vectors, gospa_scale_each, f64)
    (slopes, slopes + length * stride, count);
}

/* The kernel on `count` pairs, from a row of each channel that the mixture reads. If `slopes` is
   given, slopes[p * stride + j] is the derivative of values[j] by parameter p. */
GOSPA_PRIVATE void gospa_mix(const gospa_mixture *mixture, const double *parameters,
                             const float *const *rows, size_t count, double *values, double *slopes,
                             size_t stride) {
    memset(values, 0, count * sizeof *values);
    for (size_t first = 0; first < count; first += GOSPA_MIX_CHUNK)
        for (int t = 0; t < mixture->term_count; t++) {
            size_t p = (size_t)mixture->first_parameter[t];
            gospa_mix_term(mixture, &mixture->terms[t], parameters + p, rows, first,
                           GOSPA_MIN(count - first, GOSPA_MIX_CHUNK), values + first,
                           slopes ? slopes + p * stride + first : NULL, stride);
        }
}

/* A molecule's kernel with itself. */
GOSPA_PRIVATE double gospa_mix_self(const gospa_mixture *mixture, const double *parameters,
                                    const gospa_profile *profile) {
    float channels[GOSPA_CHANNELS] = {0};
    const float *rows[GOSPA_CHANNELS];
    double value;
    for (int family = 0; family < GOSPA_FAMILIES; family++) {
        double square = profile->square[family];
        channels[family] = gospa_compare_family(family, square, square, square);
    }
    for (int channel = 0; channel < GOSPA_CHANNELS; channel++)
        rows[channel] = &channels[channel];
    gospa_mix(mixture, parameters, rows, 1, &value, NULL, 0);
    return value;
}

#endif /* GOSPA_MODEL_TERMS_H */
