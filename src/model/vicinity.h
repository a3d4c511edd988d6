/* ---- A molecule's neighbours in a large set: the nearest of them, and the kernel among them ----

The neighbours are the most similar training molecules, and the distance is solved to the first few.
Terms on counts are cheap, so they are kept among all the neighbours. The paper's kernel needs a
distance for each pair, so it is kept among the closest alone. */
#ifndef GOSPA_MODEL_VICINITY_H
#define GOSPA_MODEL_VICINITY_H

#include "similar.h"
#include "state.h"

#define GOSPA_CLOSEST 8            /* neighbours, under the paper's kernel */
#define GOSPA_TRIED_FOR_CLOSEST 16 /* distances from which those are chosen */
#define GOSPA_TRIED_FOR_NEAREST 6  /* distances, under the hybrid */

/* One worker's memory. */
typedef struct gospa_scout {
    gospa_seeker seeker;
    gospa_solvers solvers;
    gospa_profile profiles[GOSPA_NEIGHBOURS + 1]; /* the neighbours, then the molecule */
    gospa_index index;                            /* of those */
} gospa_scout;

typedef struct gospa_vicinity {
    const gospa_model *model;
    const gospa_set *molecules; /* in a fit, the training set, and none is its own neighbour */
    gospa_mixture mixture;      /* the terms that are kept among neighbours */
    const double *parameters;   /* of those */
    gospa_verdict *verdicts;    /* get the nearest neighbour */
    float *similarities;        /* GOSPA_NEIGHBOURS for each molecule, in the order of its link */
    gospa_scout *scouts;
} gospa_vicinity;

GOSPA_PRIVATE size_t gospa_most_features(const gospa_set *set) {
    int most = 0;
    for (size_t i = 0; i < set->count; i++)
        most = GOSPA_MAX(most, set->profiles[i].start[GOSPA_FAMILIES]);
    return (size_t)most;
}

/* Gives a vicinity its scratch memory. `environments` is the index of the training set's. */
GOSPA_PRIVATE int gospa_equip_scouts(gospa_call *call, const gospa_index *environments,
                                     gospa_vicinity *vicinity) {
    const gospa_set *training = &vicinity->model->training, *molecules = vicinity->molecules;
    size_t workers = (size_t)gospa_workers(call, molecules->count);
    size_t postings =
        GOSPA_NEIGHBOURS * gospa_most_features(training) + gospa_most_features(molecules);
    gospa_extent extent =
        gospa_extent_of(molecules->shapes, molecules->count, training->shapes, training->count);
    extent.rows = GOSPA_MAX(extent.rows, extent.columns); /* neighbours meet each other too */
    vicinity->similarities = GOSPA_SCRATCH(call, float, GOSPA_NEIGHBOURS * molecules->count);
    vicinity->scouts = GOSPA_SCRATCH(call, gospa_scout, workers);
    for (size_t worker = 0; vicinity->scouts && worker < workers; worker++) {
        gospa_scout *scout = &vicinity->scouts[worker];
        gospa_seeker_new(call, environments, training->count, &scout->seeker);
        gospa_solvers_new(call, &vicinity->model->options.metric, extent, 0, &scout->solvers);
        scout->index.profiles = scout->profiles;
        scout->index.buckets = 1024;
        scout->index.start = GOSPA_SCRATCH(call, size_t, GOSPA_FAMILIES * scout->index.buckets + 2);
        scout->index.postings = GOSPA_SCRATCH(call, gospa_posting, postings);
    }
    return !gospa_failed(call);
}

/* The distance as a model keeps it, or FLT_MAX if it proves to be above the cutoff. A worker cannot
   allocate a simplex, so the rare pair that stalls gets the middle of its bounds. */
GOSPA_PRIVATE float gospa_scout_distance(gospa_scout *scout, const gospa_shape *x,
                                         const gospa_shape *y, float cutoff) {
    gospa_interval interval;
    gospa_outcome outcome =
        gospa_solve_pair(&scout->solvers, x, y, cutoff < FLT_MAX ? cutoff : HUGE_VAL, &interval);
    if (outcome == GOSPA_PAIR_FAILED || outcome == GOSPA_PAIR_BEYOND)
        return FLT_MAX;
    return (float)GOSPA_MIN(interval.distance, FLT_MAX);
}

/* Whether training molecule j is a repeat of a training molecule, which cannot be its nearest. */
GOSPA_INLINE int gospa_is_repeat(const gospa_vicinity *vicinity, size_t item, size_t j) {
    const gospa_set *training = &vicinity->model->training;
    return vicinity->molecules == training && training->keys[j] == training->keys[item];
}

/* Makes the ranked molecules a link's neighbours. */
GOSPA_PRIVATE void gospa_adopt_neighbours(const gospa_ranking *ranking, gospa_item_link *link) {
    int spare[GOSPA_NEIGHBOURS / 2];
    link->count = ranking->count;
    memcpy(link->items, ranking->items, sizeof link->items);
    gospa_sort(link->items, link->count, spare, gospa_by_id, NULL);
}

/* Finds the neighbours, indexes them, and ranks them by their exact similarity. */
GOSPA_PRIVATE gospa_ranking gospa_gather_neighbours(const gospa_vicinity *vicinity, size_t item,
                                                    int alone, gospa_scout *scout,
                                                    gospa_item_link *link) {
    const gospa_set *training = &vicinity->model->training;
    const gospa_profile *profile = &vicinity->molecules->profiles[item];
    float *similarities = vicinity->similarities + item * GOSPA_NEIGHBOURS;
    double products[GOSPA_NEIGHBOURS];
    gospa_ranking ranking = gospa_find_similar(
        &scout->seeker, profile, vicinity->molecules == training ? item : SIZE_MAX,
        alone ? vicinity->model->first_identical : NULL, GOSPA_NEIGHBOURS);
    gospa_adopt_neighbours(&ranking, link);
    for (size_t k = 0; k < link->count; k++)
        scout->profiles[k] = training->profiles[link->items[k]];
    scout->profiles[link->count] = *profile;
    gospa_index_fill(&scout->index, link->count + 1);
    gospa_index_compare(&scout->index, profile, GOSPA_ENVIRONMENTS, link->count, products,
                        similarities);
    ranking.count = 0;
    for (size_t k = 0; k < link->count; k++)
        gospa_ranking_offer(&ranking, link->items[k], similarities[k]);
    return ranking;
}

/* Ranks the most similar neighbours by minus their distance. */
GOSPA_PRIVATE gospa_ranking gospa_find_closest(const gospa_vicinity *vicinity, size_t item,
                                               gospa_scout *scout, const gospa_ranking *similar) {
    gospa_kernel kernel = vicinity->model->options.kernel;
    int are_linked = kernel == GOSPA_KERNEL_GOSPA;
    size_t tries = are_linked                      ? GOSPA_TRIED_FOR_CLOSEST
                   : kernel == GOSPA_KERNEL_HYBRID ? GOSPA_TRIED_FOR_NEAREST
                                                   : 1;
    gospa_ranking closest = gospa_ranking_of(are_linked ? GOSPA_CLOSEST : 1);
    for (size_t k = 0; k < GOSPA_MIN(similar->count, tries); k++) {
        const gospa_shape *other = &vicinity->model->training.shapes[similar->items[k]];
        float distance = gospa_scout_distance(scout, &vicinity->molecules->shapes[item], other,
                                              -gospa_ranking_bar(&closest));
        gospa_ranking_offer(&closest, similar->items[k], -distance);
    }
    return closest;
}

/* The closest neighbour or, if there is none, the first training molecule that is no repeat. */
GOSPA_PRIVATE void gospa_name_nearest(const gospa_vicinity *vicinity, size_t item,
                                      gospa_scout *scout, const gospa_ranking *closest) {
    const gospa_set *training = &vicinity->model->training;
    gospa_verdict *verdict = &vicinity->verdicts[item];
    size_t j = 0;
    if (closest->count > 0) {
        verdict->nearest = (size_t)closest->items[0];
        verdict->nearest_distance = -closest->scores[0];
        return;
    }
    while (j + 1 < training->count && gospa_is_repeat(vicinity, item, j))
        j++;
    verdict->nearest = j;
    verdict->nearest_distance = gospa_scout_distance(scout, &vicinity->molecules->shapes[item],
                                                     &training->shapes[j], FLT_MAX);
}

/* Row k of the terms on counts among a scout's profiles. */
GOSPA_PRIVATE void gospa_local_counts(const gospa_vicinity *vicinity, const gospa_scout *scout,
                                      size_t k, double *row) {
    float values[GOSPA_FAMILIES][GOSPA_NEIGHBOURS + 1];
    const float *rows[GOSPA_CHANNELS] = {NULL};
    for (int family = 0; family < GOSPA_FAMILIES; family++) {
        gospa_index_compare(&scout->index, &scout->profiles[k], family, k + 1, row, values[family]);
        rows[family] = values[family];
    }
    gospa_mix(&vicinity->mixture, vicinity->parameters, rows, k + 1, row, NULL, 0);
}

/* Row k of the paper's kernel among the closest, in the order of their link, and the molecule. */
GOSPA_PRIVATE void gospa_local_distances(const gospa_vicinity *vicinity, gospa_scout *scout,
                                         const gospa_ranking *closest, const gospa_item_link *link,
                                         size_t k, double *row) {
    const gospa_shape *shapes = vicinity->model->training.shapes;
    float distances[GOSPA_NEIGHBOURS + 1] = {0};
    const float *rows[GOSPA_CHANNELS] = {NULL};
    for (size_t j = 0; j < k; j++) {
        size_t place = 0;
        while (closest->items[place] != link->items[j])
            place++;
        distances[j] = k == link->count ? -closest->scores[place]
                                        : gospa_scout_distance(scout, &shapes[link->items[k]],
                                                               &shapes[link->items[j]], FLT_MAX);
    }
    rows[GOSPA_DISTANCE_CHANNEL] = distances;
    gospa_mix(&vicinity->mixture, vicinity->parameters, rows, k + 1, row, NULL, 0);
}

/* A gospa_neighbour_finder. */
GOSPA_PRIVATE void gospa_survey_vicinity(void *data, size_t item, int alone, int worker,
                                         gospa_item_link *link, gospa_matrix kernel) {
    const gospa_vicinity *vicinity = (const gospa_vicinity *)data;
    gospa_scout *scout = &vicinity->scouts[worker];
    gospa_ranking similar = gospa_gather_neighbours(vicinity, item, alone, scout, link);
    gospa_ranking closest = gospa_find_closest(vicinity, item, scout, &similar);
    int by_distance = vicinity->model->options.kernel == GOSPA_KERNEL_GOSPA;
    gospa_name_nearest(vicinity, item, scout, &closest);
    if (by_distance)
        gospa_adopt_neighbours(&closest, link);
    for (size_t k = 0; k <= link->count; k++) {
        if (by_distance)
            gospa_local_distances(vicinity, scout, &closest, link, k, gospa_row(kernel, k));
        else
            gospa_local_counts(vicinity, scout, k, gospa_row(kernel, k));
    }
}

/* Sets the verdicts' stretch, once the model has those of its training molecules. As in a full
   model, a classifier and the paper's kernel have none. */
GOSPA_PRIVATE void gospa_stretch_by_vicinity(const gospa_vicinity *vicinity,
                                             const gospa_item_link *links) {
    const gospa_model *model = vicinity->model;
    if (model->class_count || model->options.kernel == GOSPA_KERNEL_GOSPA)
        return;
    for (size_t i = 0; i < vicinity->molecules->count; i++) {
        gospa_locality locality = {0, 0};
        for (size_t k = 0; k < links[i].count; k++)
            gospa_add_analogue(&locality, vicinity->similarities[i * GOSPA_NEIGHBOURS + k],
                               gospa_surprise(model, (size_t)links[i].items[k]));
        vicinity->verdicts[i].stretch = gospa_local_stretch(locality);
    }
}

#endif /* GOSPA_MODEL_VICINITY_H */
