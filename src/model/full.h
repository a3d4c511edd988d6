/* ---- The full model: an exact Gaussian process on every pair of training molecules ---- */
#ifndef GOSPA_MODEL_FULL_H
#define GOSPA_MODEL_FULL_H

#include "../gp/posterior.h"
#include "cross.h"
#include "tuning.h"

typedef struct gospa_full {
    float *distances; /* a triangle; null for the kernel of counts */
    gospa_index index;
    gospa_posterior posterior;
    double *surprises; /* null for a classifier and for the paper's kernel */
} gospa_full;

/* Gives the model its state, with room for its distances, and starts a study of all its molecules.
 */
GOSPA_PRIVATE gospa_full *gospa_full_new(gospa_call *call, gospa_model *model, gospa_study *study) {
    const gospa_set *set = &model->training;
    gospa_full *full = GOSPA_NEW(call, &model->arena, gospa_full, 1);
    if (!full)
        return NULL;
    model->state = full;
    if (model->options.kernel != GOSPA_KERNEL_COUNTS)
        full->distances = GOSPA_NEW(call, &model->arena, float, gospa_triangle(set->count));
    if (!gospa_index_new(call, &model->arena, set->profiles, set->count, &full->index) ||
        !gospa_study_new(call, model, &full->index, model->targets, set->count, study))
        return NULL;
    study->gram.channels[GOSPA_DISTANCE_CHANNEL] = full->distances;
    return full;
}

/* Each training molecule's nearest, among those that are not identical to it. */
GOSPA_PRIVATE int gospa_find_neighbours(gospa_call *call, gospa_model *model,
                                        const gospa_gram *gram) {
    const gospa_set *set = &model->training;
    const float *distances = gram->channels[GOSPA_DISTANCE_CHANNEL];
    for (size_t i = 0; i < set->count; i++)
        model->verdicts[i].nearest = i;
    for (size_t i = 0; i < set->count; i++)
        for (size_t j = 0; j < i; j++) {
            size_t at = gospa_triangle(i) + j;
            double apart = distances ? distances[at] : -gram->channels[GOSPA_ENVIRONMENTS][at];
            for (int side = 0; side < 2 && set->keys[i] != set->keys[j]; side++) {
                size_t own = side ? j : i;
                gospa_verdict *verdict = &model->verdicts[own];
                if (verdict->nearest == own || apart < verdict->nearest_distance) {
                    verdict->nearest = i + j - own;
                    verdict->nearest_distance = apart;
                }
            }
        }
    return distances ||
           (gospa_stage(call, "finding neighbours", set->count) &&
            gospa_measure_nearest(call, &model->options.metric, set, set, model->verdicts));
}

GOSPA_PRIVATE void gospa_leave_each_out(gospa_model *model, const gospa_posterior *posterior) {
    for (size_t i = 0; i < model->training.count; i++) {
        gospa_verdict *verdict = &model->verdicts[i];
        double probabilities[GOSPA_MAX_CLASSES], variance;
        if (model->class_count) {
            gospa_posterior_left_out_classes(posterior, i, probabilities);
            gospa_judge_classes(probabilities, model->class_count, verdict);
            verdict->own_probability = probabilities[(int)model->targets[i]];
        } else {
            gospa_posterior_left_out(posterior, i, &verdict->mean, &variance);
            verdict->sd = sqrt(variance);
        }
    }
}

/* A molecule's replicates would give its value away, so they are left out with it. With u marking
   them, their mean value has variance 1 / u'A^-1 u and misses by that times u'alpha. */
GOSPA_PRIVATE int gospa_leave_replicates_out(gospa_call *call, gospa_model *model,
                                             const gospa_posterior *posterior, size_t first,
                                             double *marks) {
    gospa_vectors vectors = gospa_call_vectors(call);
    size_t rest = posterior->count - first;
    double size = 0, sum, pull, variance, latent;
    for (size_t k = 0; k < rest; k++) {
        marks[k] = model->first_identical[first + k] == first;
        size += marks[k];
    }
    sum = gospa_dot(vectors, marks, model->targets + first, rest);
    pull = gospa_dot(vectors, marks, posterior->weights + first, rest);
    gospa_solve_forward(vectors, gospa_submatrix(posterior->factors, first, first, rest, rest),
                        marks);
    variance = 1 / gospa_dot(vectors, marks, marks, rest);
    latent = variance - posterior->noise / size;
    for (size_t i = first; i < posterior->count; i++)
        if (model->first_identical[i] == first) {
            model->verdicts[i].mean = sum / size - posterior->scale * variance * pull;
            model->verdicts[i].sd =
                posterior->scale * sqrt(gospa_sound_variance(latent, posterior->noise));
        }
    return gospa_advance(call, 0);
}

GOSPA_PRIVATE int gospa_leave_all_replicates_out(gospa_call *call, gospa_model *model,
                                                 const gospa_posterior *posterior) {
    double *marks = GOSPA_SCRATCH(call, double, posterior->count);
    char *done = GOSPA_SCRATCH(call, char, posterior->count);
    for (size_t i = 0; done && i < posterior->count; i++) {
        size_t first = model->first_identical[i];
        if (first == i || done[first])
            continue;
        done[first] = 1;
        if (!gospa_leave_replicates_out(call, model, posterior, first, marks))
            return 0;
    }
    return done != NULL;
}

/* From the verdicts. */
GOSPA_PRIVATE int gospa_list_surprises(gospa_call *call, gospa_model *model, gospa_full *full) {
    if (model->class_count || model->options.kernel == GOSPA_KERNEL_GOSPA)
        return 1;
    full->surprises = GOSPA_NEW(call, &model->arena, double, model->training.count);
    for (size_t i = 0; full->surprises && i < model->training.count; i++)
        full->surprises[i] = gospa_surprise(model, i);
    return full->surprises != NULL;
}

/* Each training molecule's stretch, from the others. */
GOSPA_PRIVATE int gospa_stretch_left_out(gospa_call *call, gospa_model *model,
                                         const gospa_gram *gram, const double *surprises) {
    gospa_locality *localities = GOSPA_SCRATCH(call, gospa_locality, gram->count);
    if (!localities)
        return 0;
    for (size_t i = 0; i < gram->count; i++) {
        const float *similarities = gram->channels[GOSPA_ENVIRONMENTS] + gospa_triangle(i);
        for (size_t j = 0; j < i; j++) {
            if (model->first_identical[i] == model->first_identical[j])
                continue;
            gospa_add_analogue(&localities[i], similarities[j], surprises[j]);
            gospa_add_analogue(&localities[j], similarities[j], surprises[i]);
        }
    }
    for (size_t i = 0; i < gram->count; i++)
        model->verdicts[i].stretch = gospa_local_stretch(localities[i]);
    return 1;
}

GOSPA_PRIVATE int gospa_full_fit(gospa_call *call, gospa_model *model, const gospa_model *previous,
                                 gospa_tuning tuning, const gospa_memo *memo) {
    size_t known = previous ? previous->training.count : 0;
    gospa_study study;
    gospa_full *full = gospa_full_new(call, model, &study);
    if (!full)
        return 0;
    if (previous && full->distances)
        memcpy(full->distances, ((const gospa_full *)previous->state)->distances,
               gospa_triangle(known) * sizeof(float));
    if (!gospa_tune_model(call, model, tuning, memo, &model->training, &study, full->distances,
                          known) ||
        !gospa_condition(call, &model->arena, &study.problem, &full->posterior))
        return 0;
    model->log_likelihood = full->posterior.log_likelihood;
    if (!model->class_count) {
        model->offset = full->posterior.offset;
        model->noise = full->posterior.scale * sqrt(full->posterior.noise);
    }
    gospa_leave_each_out(model, &full->posterior);
    return (model->class_count || gospa_leave_all_replicates_out(call, model, &full->posterior)) &&
           gospa_list_surprises(call, model, full) &&
           (!full->surprises ||
            gospa_stretch_left_out(call, model, &study.gram, full->surprises)) &&
           gospa_find_neighbours(call, model, &study.gram);
}

GOSPA_PRIVATE int gospa_full_classify(gospa_call *call, const gospa_model *model, size_t count,
                                      const double *kernel, const double *self,
                                      double *probabilities, gospa_verdict *verdicts) {
    const gospa_posterior *posterior = &((const gospa_full *)model->state)->posterior;
    size_t classes = (size_t)model->class_count;
    if (!probabilities && !(probabilities = GOSPA_SCRATCH(call, double, count *classes)))
        return 0;
    if (!gospa_posterior_classify(call, posterior, kernel, self, count, probabilities))
        return 0;
    for (size_t i = 0; i < count; i++)
        gospa_judge_classes(probabilities + i * classes, model->class_count, &verdicts[i]);
    return 1;
}

GOSPA_PRIVATE int gospa_full_regress(gospa_call *call, const gospa_model *model,
                                     const gospa_set *queries, double *kernel, const double *self,
                                     const gospa_predict_options *arrays, gospa_verdict *verdicts) {
    const gospa_posterior *posterior = &((const gospa_full *)model->state)->posterior;
    size_t count = queries->count, n = model->training.count;
    double *means = GOSPA_SCRATCH(call, double, 2 * count);
    for (size_t at = 0; arrays->by_term && at < count * (size_t)model->term_count; at++)
        arrays->by_term[at] *= posterior->scale;
    for (size_t at = 0; arrays->by_molecule && at < count * n; at++)
        arrays->by_molecule[at] = posterior->scale * kernel[at] * posterior->weights[at % n];
    if (!means ||
        !gospa_posterior_predict(call, posterior, kernel, self, count, means, means + count))
        return 0;
    for (size_t i = 0; i < count; i++) {
        verdicts[i].mean = means[i];
        verdicts[i].sd = sqrt(means[count + i]);
    }
    return !arrays->covariance ||
           (gospa_compute_square(call, model, queries, arrays->covariance) &&
            gospa_posterior_joint(call, posterior, kernel, count, arrays->covariance));
}

GOSPA_PRIVATE int gospa_full_predict(gospa_call *call, const gospa_model *model,
                                     const gospa_set *queries, const gospa_predict_options *arrays,
                                     gospa_verdict *verdicts) {
    const gospa_full *full = (const gospa_full *)model->state;
    gospa_mixture mixture = gospa_mixture_for(call, &model->options);
    gospa_cross cross = {&model->training,        &full->index,    NULL,           verdicts,
                         full->posterior.weights, arrays->by_term, full->surprises};
    double *self = GOSPA_SCRATCH(call, double, queries->count);
    cross.kernel =
        GOSPA_SCRATCH(call, double, gospa_product(queries->count, model->training.count));
    if (!self || !cross.kernel || !gospa_compute_cross(call, model, arrays->memo, queries, &cross))
        return 0;
    for (size_t i = 0; i < queries->count; i++)
        self[i] = gospa_mix_self(&mixture, model->parameters, &queries->profiles[i]);
    if (model->class_count)
        return gospa_full_classify(call, model, queries->count, cross.kernel, self,
                                   arrays->probabilities, verdicts);
    return gospa_full_regress(call, model, queries, cross.kernel, self, arrays, verdicts);
}

/* Only the distances: an update needs them, and the factor, twice their size, follows from them. */
GOSPA_PRIVATE void gospa_full_put(gospa_writer *writer, const gospa_model *model) {
    const float *distances = ((const gospa_full *)model->state)->distances;
    if (distances)
        gospa_put_distances(writer, distances, gospa_triangle(model->training.count));
}

GOSPA_PRIVATE int gospa_full_get(gospa_reader *reader, gospa_model *model) {
    size_t cells =
        model->options.kernel == GOSPA_KERNEL_COUNTS ? 0 : gospa_triangle(model->training.count);
    gospa_study study;
    gospa_full *full;
    if (reader->left != gospa_product(cells, 4))
        return gospa_damaged(reader, "its distances are not those of its molecules");
    full = gospa_full_new(reader->call, model, &study);
    if (!full || !gospa_get_distances(reader, full->distances, cells))
        return 0;
    gospa_start_from(&study, model->parameters);
    return gospa_list_surprises(reader->call, model, full) &&
           gospa_condition(reader->call, &model->arena, &study.problem, &full->posterior);
}

static const gospa_engine gospa_full_engine = {"FULL", gospa_full_fit, gospa_full_predict,
                                               gospa_full_put, gospa_full_get};

#endif /* GOSPA_MODEL_FULL_H */
