/* ---- The most similar molecules of a large set, by their environments ----

A search reads a fixed number of postings, so its time does not grow with the set. It starts from
the rarest environments, which are those that a model of low rank knows least about. */
#ifndef GOSPA_MODEL_SIMILAR_H
#define GOSPA_MODEL_SIMILAR_H

#include "../gp/links.h"
#include "index.h"
#include "set.h"

#define GOSPA_POSTINGS_READ ((size_t)16384)

/* The best items so far, by falling score. Of equals, the first to be offered stays ahead. */
typedef struct gospa_ranking {
    size_t count, most; /* from 1 to GOSPA_NEIGHBOURS */
    int items[GOSPA_NEIGHBOURS];
    float scores[GOSPA_NEIGHBOURS];
} gospa_ranking;

GOSPA_INLINE gospa_ranking gospa_ranking_of(size_t most) {
    gospa_ranking ranking = {0, most, {0}, {0}};
    return ranking;
}

/* The score to beat. */
GOSPA_INLINE float gospa_ranking_bar(const gospa_ranking *ranking) {
    return ranking->count < ranking->most ? -FLT_MAX : ranking->scores[ranking->count - 1];
}

GOSPA_INLINE void gospa_ranking_offer(gospa_ranking *ranking, int item, float score) {
    size_t at;
    if (ranking->count == ranking->most && score <= gospa_ranking_bar(ranking))
        return;
    ranking->count += ranking->count < ranking->most;
    for (at = ranking->count - 1; at > 0 && ranking->scores[at - 1] < score; at--) {
        ranking->scores[at] = ranking->scores[at - 1];
        ranking->items[at] = ranking->items[at - 1];
    }
    ranking->scores[at] = score;
    ranking->items[at] = item;
}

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

/* One thread's memory for searches in such an index. */
typedef struct gospa_seeker {
    const gospa_index *index;
    size_t count;    /* of its molecules */
    float *products; /* with each of them; zeros between searches */
    int *met;        /* those whose product is not 0 */
} gospa_seeker;

GOSPA_PRIVATE int gospa_seeker_new(gospa_call *call, const gospa_index *index, size_t count,
                                   gospa_seeker *seeker) {
    seeker->index = index;
    seeker->count = count;
    seeker->products = GOSPA_SCRATCH(call, float, count);
    seeker->met = GOSPA_SCRATCH(call, int, GOSPA_MIN(count + 1, GOSPA_POSTINGS_READ));
    return seeker->met != NULL;
}

/* Sums the products over the rarer of a molecule's environments. Returns how many it met. */
GOSPA_PRIVATE size_t gospa_read_postings(const gospa_seeker *seeker, const gospa_profile *profile) {
    const gospa_index *index = seeker->index;
    const int *range = profile->start + GOSPA_ENVIRONMENTS;
    size_t left = GOSPA_POSTINGS_READ, met = 0;
    for (size_t least = 1; least <= 2 * seeker->count && left > 0; least *= 2) {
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
                seeker->met[met] = (int)posting->molecule;
                met += seeker->products[posting->molecule] == 0;
                seeker->products[posting->molecule] += feature.value * posting->value;
            }
        }
    }
    return met;
}

/* Ranks at most `most` molecules, by a lower bound on their similarity. It skips one molecule
   or, if `groups` is given, all of that one's group. */
GOSPA_PRIVATE gospa_ranking gospa_find_similar(const gospa_seeker *seeker,
                                               const gospa_profile *profile, size_t skipped,
                                               const size_t *groups, size_t most) {
    gospa_ranking ranking = gospa_ranking_of(most);
    size_t met = gospa_read_postings(seeker, profile);
    for (size_t k = 0; k < met; k++) {
        int j = seeker->met[k];
        float alike = gospa_compare_family(GOSPA_ENVIRONMENTS, seeker->products[j],
                                           profile->square[GOSPA_ENVIRONMENTS],
                                           seeker->index->profiles[j].square[GOSPA_ENVIRONMENTS]);
        seeker->products[j] = 0;
        if (groups ? groups[j] != groups[skipped] : (size_t)j != skipped)
            gospa_ranking_offer(&ranking, j, alike);
    }
    return ranking;
}

#endif /* GOSPA_MODEL_SIMILAR_H */
