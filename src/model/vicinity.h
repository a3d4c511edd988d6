/* ---- A molecule's neighbours in a large set, and the terms on counts among them ----

The search reads a fixed number of postings, so its time does not grow with the set. It starts from
the rarest environments, which are those that a model of low rank knows least about. */
#ifndef GOSPA_MODEL_VICINITY_H
#define GOSPA_MODEL_VICINITY_H

#include "../gp/links.h"
#include "state.h"

#ifndef GOSPA_POSTINGS_READ
#define GOSPA_POSTINGS_READ ((size_t)16384)
#endif

/* One worker's memory. */
typedef struct gospa_scout {
    float *products; /* with each training molecule; zeros between searches */
    int *met;        /* the molecules whose product is not 0 */
    gospa_profile profiles[GOSPA_NEIGHBOURS + 1];
    gospa_index index; /* of those */
} gospa_scout;

typedef struct gospa_vicinity {
    const gospa_set *training, *molecules; /* the same in a fit, where none is its own neighbour */
    const gospa_index *environments;       /* of the training set; null for no terms on counts */
    gospa_mixture mixture;                 /* those terms */
    const double *parameters;
    gospa_verdict *verdicts; /* get the most similar neighbour, if there is one */
    float *similarities;     /* GOSPA_NEIGHBOURS for each molecule, in the order of its link */
    gospa_scout *scouts;
} gospa_vicinity;

/* An index of a set's environments alone, a small part of one of all families. */
GOSPA_PRIVATE int gospa_index_environments(gospa_call *call, gospa_arena *arena,
                                           const gospa_set *set, gospa_index *index) {
    gospa_profile *profiles = GOSPA_NEW(call, arena, gospa_profile, set->count);
    for (size_t i = 0; profiles && i < set->count; i++) {
        profiles[i] = set->profiles[i];
        for (int family = 0; family <= GOSPA_FAMILIES; family++)
            profiles[i].start[family] =
                set->profiles[i].start[GOSPA_ENVIRONMENTS + (family > GOSPA_ENVIRONMENTS)];
    }
    return profiles && gospa_index_new(call, arena, profiles, set->count, index);
}

GOSPA_PRIVATE size_t gospa_most_features(const gospa_set *set) {
    int most = 0;
    for (size_t i = 0; i < set->count; i++)
        most = GOSPA_MAX(most, set->profiles[i].start[GOSPA_FAMILIES]);
    return (size_t)most;
}

GOSPA_PRIVATE int gospa_equip_scouts(gospa_call *call, gospa_vicinity *vicinity) {
    size_t workers = (size_t)gospa_workers(call, vicinity->molecules->count);
    size_t postings = GOSPA_NEIGHBOURS * gospa_most_features(vicinity->training) +
                      gospa_most_features(vicinity->molecules);
    vicinity->similarities =
        GOSPA_SCRATCH(call, float, vicinity->molecules->count *GOSPA_NEIGHBOURS);
    vicinity->scouts = GOSPA_SCRATCH(call, gospa_scout, workers);
    for (size_t worker = 0; vicinity->scouts && worker < workers; worker++) {
        gospa_scout *scout = &vicinity->scouts[worker];
        scout->products = GOSPA_SCRATCH(call, float, vicinity->training->count);
        scout->met = GOSPA_SCRATCH(call, int, GOSPA_POSTINGS_READ);
        scout->index.profiles = scout->profiles;
        scout->index.buckets = 1024;
        scout->index.start = GOSPA_SCRATCH(call, size_t, GOSPA_FAMILIES * scout->index.buckets + 2);
        scout->index.postings = GOSPA_SCRATCH(call, gospa_posting, postings);
    }
    return !gospa_failed(call);
}

/* Sums the products over the rarer of a molecule's environments. Returns how many it met. */
GOSPA_PRIVATE size_t gospa_read_postings(const gospa_index *index, const gospa_profile *profile,
                                         size_t longest, gospa_scout *scout) {
    const int *range = profile->start + GOSPA_ENVIRONMENTS;
    size_t left = GOSPA_POSTINGS_READ, met = 0;
    for (size_t least = 1; least <= longest && left > 0; least *= 2) {
        for (int at = range[0]; at < range[1]; at++) {
            gospa_feature feature = profile->features[at];
            const size_t *start =
                index->start + gospa_bucket(index, GOSPA_ENVIRONMENTS, feature.id);
            const gospa_posting *posting = index->postings + start[0];
            size_t length = start[1] - start[0];
            if (length < least || length >= 2 * least)
                continue;
            length = GOSPA_MIN(length, left);
            for (left -= length; length > 0; length--, posting++) {
                if (posting->id != feature.id)
                    continue;
                scout->met[met] = (int)posting->molecule;
                met += scout->products[posting->molecule] == 0;
                scout->products[posting->molecule] += feature.value * posting->value;
            }
        }
    }
    return met;
}

GOSPA_PRIVATE void gospa_find_similar(const gospa_vicinity *vicinity, size_t item,
                                      gospa_scout *scout, gospa_item_link *link) {
    const gospa_set *training = vicinity->training;
    const gospa_profile *profile = &vicinity->molecules->profiles[item];
    size_t met = gospa_read_postings(vicinity->environments, profile, training->count, scout);
    float best[GOSPA_NEIGHBOURS]; /* falling */
    link->count = 0;
    for (size_t k = 0; k < met; k++) {
        size_t j = (size_t)scout->met[k], at;
        float alike = gospa_compare_family(GOSPA_ENVIRONMENTS, scout->products[j],
                                           profile->square[GOSPA_ENVIRONMENTS],
                                           training->profiles[j].square[GOSPA_ENVIRONMENTS]);
        scout->products[j] = 0;
        if ((vicinity->molecules == training && j == item) ||
            (link->count == GOSPA_NEIGHBOURS && alike <= best[GOSPA_NEIGHBOURS - 1]))
            continue;
        link->count += link->count < GOSPA_NEIGHBOURS;
        for (at = link->count - 1; at > 0 && best[at - 1] < alike; at--) {
            best[at] = best[at - 1];
            link->items[at] = link->items[at - 1];
        }
        best[at] = alike;
        link->items[at] = (int)j;
    }
    gospa_sort(link->items, link->count, scout->met, gospa_by_id, NULL);
}

/* The channels of counts between a profile and the first `count` of a scout's. */
typedef struct gospa_local_row {
    float values[GOSPA_FAMILIES][GOSPA_NEIGHBOURS + 1];
    const float *rows[GOSPA_CHANNELS];
} gospa_local_row;

GOSPA_PRIVATE void gospa_compare_locally(const gospa_scout *scout, size_t k, gospa_local_row *row) {
    double products[GOSPA_NEIGHBOURS + 1];
    row->rows[GOSPA_DISTANCE_CHANNEL] = NULL;
    for (int family = 0; family < GOSPA_FAMILIES; family++) {
        gospa_index_compare(&scout->index, &scout->profiles[k], family, k + 1, products,
                            row->values[family]);
        row->rows[family] = row->values[family];
    }
}

/* A training molecule's verdict names no molecule that is identical to it. A query's prefers one.
 */
GOSPA_PRIVATE void gospa_name_most_similar(const gospa_vicinity *vicinity, size_t item,
                                           const gospa_item_link *link, const float *alike) {
    int in_fit = vicinity->molecules == vicinity->training;
    float best = -1;
    for (size_t k = 0; k < link->count; k++) {
        int identical = vicinity->training->keys[link->items[k]] == vicinity->molecules->keys[item];
        float score = !identical ? alike[k] : in_fit ? -1 : 2;
        if (score > best) {
            best = score;
            vicinity->verdicts[item].nearest = (size_t)link->items[k];
        }
    }
}

/* Indexes a molecule's neighbours and, last, the molecule. */
GOSPA_PRIVATE void gospa_gather_neighbours(const gospa_vicinity *vicinity, size_t item,
                                           const gospa_item_link *link, gospa_scout *scout) {
    for (size_t k = 0; k < link->count; k++)
        scout->profiles[k] = vicinity->training->profiles[link->items[k]];
    scout->profiles[link->count] = vicinity->molecules->profiles[item];
    gospa_index_fill(&scout->index, link->count + 1);
}

/* A gospa_neighbour_finder. */
GOSPA_PRIVATE void gospa_survey_vicinity(void *data, size_t item, int worker, gospa_item_link *link,
                                         gospa_matrix kernel) {
    const gospa_vicinity *vicinity = (const gospa_vicinity *)data;
    gospa_scout *scout = &vicinity->scouts[worker];
    gospa_local_row row;
    link->count = 0;
    kernel.at[0] = 0;
    if (!vicinity->environments)
        return;
    gospa_find_similar(vicinity, item, scout, link);
    gospa_gather_neighbours(vicinity, item, link, scout);
    for (size_t k = 0; k <= link->count; k++) {
        gospa_compare_locally(scout, k, &row);
        gospa_mix(&vicinity->mixture, vicinity->parameters, row.rows, k + 1, gospa_row(kernel, k),
                  NULL, 0);
    }
    gospa_name_most_similar(vicinity, item, link, row.values[GOSPA_ENVIRONMENTS]);
    memcpy(vicinity->similarities + item * GOSPA_NEIGHBOURS, row.values[GOSPA_ENVIRONMENTS],
           link->count * sizeof(float));
}

/* Sets the verdicts' stretch, once the model has those of its training molecules. */
GOSPA_PRIVATE void gospa_stretch_by_vicinity(const gospa_model *model,
                                             const gospa_vicinity *vicinity,
                                             const gospa_item_link *links) {
    if (model->class_count || !vicinity->environments)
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
