/* ---- Which training molecules are the landmarks and anchors, and which are tuned on ---- */
#ifndef GOSPA_MODEL_LANDMARK_SAMPLES_H
#define GOSPA_MODEL_LANDMARK_SAMPLES_H

#include "landmarks.h"

#define GOSPA_CLUSTER 4 /* a drawn molecule and its most similar, in the sample for tuning */

/* The training molecules in a random order, and which of them have been taken. */
typedef struct gospa_lottery {
    const gospa_set *training;
    gospa_seeker seeker;
    int *order;
    char *is_taken;
} gospa_lottery;

GOSPA_PRIVATE int gospa_lottery_new(gospa_call *call, const gospa_model *model, uint64_t seed,
                                    gospa_lottery *lottery) {
    size_t count = model->training.count;
    lottery->training = &model->training;
    lottery->order = GOSPA_SCRATCH(call, int, count);
    lottery->is_taken = GOSPA_SCRATCH(call, char, count);
    if (!gospa_seeker_new(call, &((const gospa_landmarks *)model->state)->environments, count,
                          &lottery->seeker))
        return 0;
    for (size_t i = 0; i < count; i++) {
        size_t j = gospa_random_below(&seed, i + 1);
        lottery->order[i] = lottery->order[j];
        lottery->order[j] = (int)i;
    }
    return 1;
}

/* Marks at most `most` of the molecules most similar to molecule i. Returns how many were new. */
GOSPA_PRIVATE size_t gospa_mark_similar(const gospa_lottery *lottery, size_t i, size_t most,
                                        char *marks) {
    size_t added = 0;
    gospa_ranking similar;
    if (most == 0)
        return 0;
    similar = gospa_find_similar(&lottery->seeker, &lottery->training->profiles[i], i, NULL,
                                 GOSPA_MIN(most, GOSPA_NEIGHBOURS));
    for (size_t k = 0; k < similar.count; k++) {
        added += !marks[similar.items[k]];
        marks[similar.items[k]] = 1;
    }
    return added;
}

/* The chosen molecules follow the density of the set, but more evenly than a plain draw: each one
   crowds out its closest analogues, which wait for a second round. Repeats of a molecule wait for a
   third. An update keeps the landmarks that it has distances to. */
GOSPA_PRIVATE int gospa_choose_landmarks(gospa_call *call, gospa_model *model,
                                         const gospa_landmarks *previous) {
    gospa_landmarks *state = (gospa_landmarks *)model->state;
    size_t count = model->training.count, taken = previous ? previous->landmarks.set.count : 0;
    size_t *first = GOSPA_SCRATCH(call, size_t, count);
    char *is_crowded = GOSPA_SCRATCH(call, char, count);
    gospa_lottery lottery;
    if (!gospa_lottery_new(call, model, model->options.seed, &lottery) ||
        !gospa_first_of_each_key(call, model->training.keys, count, first))
        return 0;
    for (size_t k = 0; k < taken; k++)
        lottery.is_taken[state->chosen[k] = previous->chosen[k]] = 1;
    for (int round = 0; round < 3; round++) {
        for (size_t k = 0; k < count && taken < state->chosen_count; k++) {
            size_t i = (size_t)lottery.order[k], width = state->landmarks.set.count;
            size_t share = count / (taken < width ? width : state->chosen_count);
            if (lottery.is_taken[i] || round < (first[i] != i ? 2 : is_crowded[i]))
                continue;
            gospa_mark_similar(&lottery, i, share / 2, is_crowded);
            lottery.is_taken[i] = 1;
            state->chosen[taken++] = (int)i;
            if (taken % 16 == 0 && !gospa_advance(call, 0))
                return 0;
        }
    }
    return gospa_equip_landmarks(call, model);
}

/* `wanted` training molecules, rising, in clusters. A plain sample of a large set holds few close
   pairs, and those alone tell the noise from the kernel's finest detail. */
GOSPA_PRIVATE int gospa_draw_clusters(gospa_call *call, const gospa_model *model, size_t wanted,
                                      int *indices) {
    size_t count = model->training.count, left = wanted;
    gospa_lottery lottery;
    if (!gospa_lottery_new(call, model, ~model->options.seed, &lottery))
        return 0;
    for (size_t k = 0; left > 0; k++) {
        size_t i = (size_t)lottery.order[k];
        if (lottery.is_taken[i])
            continue;
        lottery.is_taken[i] = 1;
        left -= 1 + gospa_mark_similar(&lottery, i, GOSPA_MIN(left, GOSPA_CLUSTER) - 1,
                                       lottery.is_taken);
        if (k % 16 == 15 && !gospa_advance(call, 0))
            return 0;
    }
    for (size_t i = 0; i < count; i++)
        if (lottery.is_taken[i])
            *indices++ = (int)i;
    return 1;
}

#endif /* GOSPA_MODEL_LANDMARK_SAMPLES_H */
