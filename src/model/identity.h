/* ---- Which molecules are the same ---- */
#ifndef GOSPA_MODEL_IDENTITY_H
#define GOSPA_MODEL_IDENTITY_H

#include "../core/sort.h"
#include "api.h"
#include "skeleton.h"

/* A hash of the molecule that the order of its atoms does not change. Each atom is coloured by its
   neighbourhood and then by its distance to every other such colour, which separates what colour
   refinement alone cannot, such as decalin and bicyclopentyl. */
GOSPA_PRIVATE uint64_t gospa_identity(const gospa_molecule *molecule, gospa_skeleton *skeleton) {
    gospa_counts counts = gospa_molecule_counts(molecule);
    uint64_t key = gospa_hash((uint64_t)counts.hydrogens, (uint64_t)counts.charge);
    for (int i = 0; i < skeleton->count; i++)
        skeleton->colours[i] = gospa_atom_type(skeleton, i);
    gospa_grow_colours(skeleton);
    gospa_grow_colours(skeleton);
    for (int i = 0; i < skeleton->count; i++) {
        uint64_t view = 0;
        for (int k = gospa_walk(skeleton, i, NULL); k-- > 0;) {
            int j = skeleton->reached[k];
            view += gospa_hash(skeleton->colours[j], (uint64_t)skeleton->hops[j]);
        }
        skeleton->next_colours[i] = view;
    }
    memcpy(skeleton->colours, skeleton->next_colours, (size_t)skeleton->count * sizeof(uint64_t));
    gospa_grow_colours(skeleton);
    for (int i = 0; i < skeleton->count; i++)
        key += skeleton->colours[i];
    return key;
}

GOSPA_PRIVATE int gospa_by_key(const void *data, int a, int b) {
    const uint64_t *keys = (const uint64_t *)data;
    return GOSPA_COMPARE(keys[a], keys[b]);
}

/* first[i] is the least index whose key is keys[i]. */
GOSPA_PRIVATE int gospa_first_of_each_key(gospa_call *call, const uint64_t *keys, size_t count,
                                          size_t *first) {
    int *order = GOSPA_SCRATCH(call, int, count + count / 2);
    if (!order)
        return 0;
    gospa_sort_indices(order, count, order + count, gospa_by_key, keys);
    for (size_t k = 0; k < count; k++) {
        int repeats = k > 0 && keys[order[k]] == keys[order[k - 1]];
        first[order[k]] = repeats ? first[order[k - 1]] : (size_t)order[k];
    }
    return 1;
}

GOSPA_PRIVATE int gospa_check_molecules(gospa_call *call, gospa_molecule *const *molecules,
                                        size_t count) {
    if (count > 0 && !molecules)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the array of molecules is null");
    if (count > GOSPA_MAX_MOLECULES)
        return gospa_fail(call, GOSPA_ERROR_LIMIT, "a call takes at most %d molecules",
                          GOSPA_MAX_MOLECULES);
    for (size_t i = 0; i < count; i++)
        if (!molecules[i]) {
            gospa_fail(call, GOSPA_ERROR_ARGUMENT, "a molecule is null");
            return gospa_blame(call, i);
        }
    return !gospa_failed(call);
}

GOSPA_PRIVATE int gospa_find_keys(gospa_call *call, gospa_molecule *const *molecules, size_t count,
                                  uint64_t *keys) {
    gospa_block *mark = call->scratch.newest;
    for (size_t i = 0; i < count; i++) {
        gospa_skeleton skeleton;
        if (!gospa_skeleton_new(call, molecules[i], &skeleton))
            return 0;
        keys[i] = gospa_identity(molecules[i], &skeleton);
        gospa_rewind(call, &call->scratch, mark);
        if (!gospa_advance(call, 1))
            return 0;
    }
    return 1;
}

GOSPA_API gospa_status gospa_find_identical(const gospa_context *context,
                                            gospa_molecule *const *molecules, size_t count,
                                            size_t *first, gospa_error *error) {
    gospa_call call;
    uint64_t *keys;
    gospa_begin(&call, context, error);
    if (count > 0 && !first)
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the array for the results is null");
    else if (gospa_check_molecules(&call, molecules, count) &&
             (keys = GOSPA_SCRATCH(&call, uint64_t, count)) != NULL &&
             gospa_stage(&call, "comparing molecules", count) &&
             gospa_find_keys(&call, molecules, count, keys))
        gospa_first_of_each_key(&call, keys, count, first);
    return gospa_end(&call);
}

#endif /* GOSPA_MODEL_IDENTITY_H */
