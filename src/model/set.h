/* ---- Molecules prepared for comparison ---- */
#ifndef GOSPA_MODEL_SET_H
#define GOSPA_MODEL_SET_H

#include "../chem/copy.h"
#include "../metric/matrix.h"
#include "features.h"
#include "identity.h"

typedef struct gospa_set {
    size_t count;
    const gospa_molecule **molecules;
    gospa_shape *shapes;
    gospa_profile *profiles; /* all zeros for a full model on the paper's kernel */
    uint64_t *keys;          /* equal for identical molecules */
    size_t *numbers;         /* by which the host's memo knows them */
} gospa_set;

/* An empty set with room for so many molecules. */
GOSPA_PRIVATE int gospa_set_new(gospa_call *call, gospa_arena *arena, size_t room, gospa_set *set) {
    set->count = 0;
    set->molecules = GOSPA_NEW(call, arena, const gospa_molecule *, room);
    set->shapes = GOSPA_NEW(call, arena, gospa_shape, room);
    set->profiles = GOSPA_NEW(call, arena, gospa_profile, room);
    set->keys = GOSPA_NEW(call, arena, uint64_t, room);
    set->numbers = GOSPA_NEW(call, arena, size_t, room);
    return set->molecules && set->shapes && set->profiles && set->keys && set->numbers;
}

/* Appends a molecule that outlives the set, or is null after a failure. `arena` is not the call's
   scratch memory. */
GOSPA_PRIVATE int gospa_set_add(gospa_call *call, gospa_arena *arena, gospa_set *set,
                                const gospa_molecule *molecule, size_t number,
                                const gospa_fit_options *options) {
    gospa_block *mark = call->scratch.newest;
    size_t i = set->count;
    gospa_skeleton skeleton;
    gospa_graph graph;
    if (!molecule)
        return 0;
    graph = gospa_molecule_graph(molecule);
    if (!gospa_shape_new(call, arena, &graph, gospa_merges_classes(&options->metric),
                         &set->shapes[i]) ||
        !gospa_skeleton_new(call, molecule, &skeleton))
        return 0;
    if ((options->kernel != GOSPA_KERNEL_GOSPA || options->landmarks > 0) &&
        !gospa_profile_new(call, arena, &skeleton, &set->profiles[i]))
        return 0;
    set->molecules[i] = molecule;
    set->keys[i] = gospa_identity(molecule, &skeleton);
    set->numbers[i] = number;
    set->count++;
    gospa_rewind(call, &call->scratch, mark);
    return 1;
}

/* The molecules at these indices. The subset shares what they point to. */
GOSPA_PRIVATE int gospa_subset(gospa_call *call, gospa_arena *arena, const gospa_set *set,
                               const int *indices, size_t count, gospa_set *subset) {
    if (!gospa_set_new(call, arena, count, subset))
        return 0;
    for (size_t k = 0; k < count; k++) {
        subset->molecules[k] = set->molecules[indices[k]];
        subset->shapes[k] = set->shapes[indices[k]];
        subset->profiles[k] = set->profiles[indices[k]];
        subset->keys[k] = set->keys[indices[k]];
        subset->numbers[k] = set->numbers[indices[k]];
    }
    subset->count = count;
    return 1;
}

GOSPA_PRIVATE gospa_set gospa_set_slice(const gospa_set *set, size_t first, size_t count) {
    gospa_set slice = {count,
                       set->molecules + first,
                       set->shapes + first,
                       set->profiles + first,
                       set->keys + first,
                       set->numbers + first};
    return slice;
}

#endif /* GOSPA_MODEL_SET_H */
