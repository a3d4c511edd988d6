/* ---- A molecule's counts of substructures, in families ----

Saved models depend on every rule here, in roles.h and in logp.h: a change needs a new version of
the file. */
#ifndef GOSPA_MODEL_FEATURES_H
#define GOSPA_MODEL_FEATURES_H

#include "../core/sort.h"
#include "logp.h"

typedef enum gospa_family {
    GOSPA_GROUPS,           /* atoms by several typings, and each with its neighbours */
    GOSPA_ENVIRONMENTS,     /* Morgan-style up to radius 2, of atoms' types and of their roles */
    GOSPA_PROPERTIES,       /* of the whole molecule: donors, rings, rotatable bonds and so on */
    GOSPA_CLOSE_PAIRS,      /* two roles and the number of bonds between them, up to 3; types */
    GOSPA_PAIRS,            /* two roles and about how far apart they are, at any distance */
    GOSPA_CONJUGATED_PAIRS, /* likewise two elements, within one conjugated system */
    GOSPA_FAMILIES
} gospa_family;

#define GOSPA_CLOSE_HOPS 3
#define GOSPA_MOST_IDS_AN_ATOM 48 /* in all families, without those of pairs */
#define GOSPA_MOST_IDS_A_PAIR 5
#define GOSPA_LOGP_ID 0x80000000u /* after every id of a substructure */
#define GOSPA_LOGP_AS_GROUPS 16   /* a unit of log P weighs as much as so many groups */

/* The value is the count for groups, which add up; elsewhere its square root, so that a common
   substructure does not drown the rare ones. */
typedef struct gospa_feature {
    uint32_t id;
    float value;
} gospa_feature;

/* Family f is features[start[f]] up to features[start[f + 1]], in rising order of id. */
typedef struct gospa_profile {
    gospa_feature *features;
    int start[GOSPA_FAMILIES + 1];
    double square[GOSPA_FAMILIES]; /* each family's dot product with itself */
} gospa_profile;

/* Collects an id for each occurrence of a substructure. */
typedef struct gospa_census {
    gospa_skeleton *skeleton;
    int *roles, *conjugated; /* for each atom */
    int *ids;
    int count;
} gospa_census;

/* `kind` keeps the typings of one family apart. */
GOSPA_INLINE void gospa_note(gospa_census *census, int kind, uint64_t what) {
    census->ids[census->count++] = (int)(gospa_hash(what, (uint64_t)kind) >> 33);
}

GOSPA_INLINE void gospa_note_times(gospa_census *census, int kind, int times) {
    for (int k = 0; k < times; k++)
        gospa_note(census, kind, 0);
}

GOSPA_PRIVATE void gospa_note_colours(gospa_census *census, int kind, int radius) {
    gospa_skeleton *skeleton = census->skeleton;
    for (int r = 0; r <= radius; r++) {
        if (r > 0)
            gospa_grow_colours(skeleton);
        for (int i = 0; i < skeleton->count; i++)
            gospa_note(census, kind, skeleton->colours[i]);
    }
}

/* The element, with what sets its polarity; a carbon's hydrogens do not. */
GOSPA_PRIVATE uint64_t gospa_polar_type(const gospa_atom *atom) {
    uint64_t type = gospa_hash((uint64_t)atom->element, (uint64_t)atom->aromatic);
    type = gospa_hash(type, (uint64_t)(atom->element == 6 ? 0 : atom->hydrogens));
    return gospa_hash(type, (uint64_t)atom->charge);
}

GOSPA_PRIVATE void gospa_note_groups(gospa_census *census) {
    gospa_skeleton *skeleton = census->skeleton;
    for (int i = 0; i < skeleton->count; i++) {
        const gospa_atom *atom = &skeleton->atoms[i];
        gospa_note(census, 0, 0);
        gospa_note(census, 1, (uint64_t)atom->element);
        gospa_note(census, 2, (uint64_t)census->roles[i]);
        gospa_note(census, 3, gospa_atom_type(skeleton, i));
        gospa_note_times(census, 4, GOSPA_MIN(atom->hydrogens, 4));
        skeleton->colours[i] = gospa_polar_type(atom);
    }
    gospa_note_colours(census, 5, 1);
}

GOSPA_PRIVATE void gospa_note_environments(gospa_census *census) {
    for (int i = 0; i < census->skeleton->count; i++)
        census->skeleton->colours[i] = gospa_atom_type(census->skeleton, i);
    gospa_note_colours(census, 0, 2);
    for (int i = 0; i < census->skeleton->count; i++)
        census->skeleton->colours[i] = (uint64_t)census->roles[i];
    gospa_note_colours(census, 1, 2);
}

GOSPA_PRIVATE void gospa_note_properties(gospa_census *census) {
    gospa_skeleton *skeleton = census->skeleton;
    int rings = skeleton->bonds.start[skeleton->count] / 2 - skeleton->count + 1;
    int largest = 0, longest = 0, kind = 0; /* of the conjugated systems */
    for (int i = 0; i < skeleton->count; i++) {
        int element = skeleton->atoms[i].element, polar = element == 7 || element == 8;
        const int holds[] = {1,
                             element == 6,
                             element == 7,
                             element == 8,
                             element == 9,
                             element > 9,
                             polar,
                             polar && skeleton->atoms[i].hydrogens > 0,
                             skeleton->atoms[i].aromatic,
                             census->roles[i] == GOSPA_SATURATED_CARBON,
                             census->roles[i] == GOSPA_ACID,
                             census->roles[i] == GOSPA_BASE,
                             gospa_is_acyl(skeleton, i),
                             gospa_heavy_degree(skeleton, i) > 2};
        for (kind = 0; kind < (int)GOSPA_COUNT_OF(holds); kind++)
            gospa_note_times(census, kind, holds[kind] != 0);
        if (census->conjugated[i]) {
            int size = gospa_walk(skeleton, i, census->conjugated);
            largest = GOSPA_MAX(largest, size);
            longest = GOSPA_MAX(longest, skeleton->hops[skeleton->reached[size - 1]]);
        }
    }
    gospa_note_times(census, kind, GOSPA_MIN(rings, skeleton->count));
    gospa_note_times(census, kind + 1, skeleton->rotatable);
    gospa_note_times(census, kind + 2, largest);
    gospa_note_times(census, kind + 3, longest);
}

/* Each unordered pair once, and each atom with itself. Outside the family of close pairs, a pair
   counts at its distance and at the next, so that one bond more or less leaves half of a match. */
GOSPA_PRIVATE void gospa_note_pairs(gospa_census *census, gospa_family family) {
    gospa_skeleton *skeleton = census->skeleton;
    const int *allowed = family == GOSPA_CONJUGATED_PAIRS ? census->conjugated : NULL;
    int is_close = family == GOSPA_CLOSE_PAIRS;
    uint64_t *types = skeleton->colours;
    for (int i = 0; i < skeleton->count; i++)
        types[i] = allowed ? gospa_polar_type(&skeleton->atoms[i])
                           : gospa_hash(0, (uint64_t)census->roles[i]);
    for (int i = 0; i < skeleton->count; i++) {
        int reached = !allowed || allowed[i] ? gospa_walk(skeleton, i, allowed) : 0;
        for (int k = 0; k < reached; k++) {
            int j = skeleton->reached[k], hops = skeleton->hops[j];
            if (j > i || (is_close && hops > GOSPA_CLOSE_HOPS))
                continue;
            gospa_note(census, hops, types[i] + types[j]);
            if (!is_close)
                gospa_note(census, hops + 1, types[i] + types[j]);
        }
        if (is_close)
            gospa_note(census, GOSPA_CLOSE_HOPS + 1, types[i] + gospa_atom_type(skeleton, i));
    }
}

GOSPA_PRIVATE void gospa_take_census(gospa_census *census, gospa_family family) {
    if (family == GOSPA_GROUPS)
        gospa_note_groups(census);
    else if (family == GOSPA_ENVIRONMENTS)
        gospa_note_environments(census);
    else if (family == GOSPA_PROPERTIES)
        gospa_note_properties(census);
    else
        gospa_note_pairs(census, family);
}

GOSPA_PRIVATE int gospa_by_id(const void *data, int a, int b) {
    (void)data;
    return GOSPA_COMPARE(a, b);
}

/* To the family that is being filled. */
GOSPA_PRIVATE void gospa_add_feature(gospa_profile *profile, int family, uint32_t id,
                                     double value) {
    gospa_feature feature = {id, (float)value};
    profile->features[profile->start[family + 1]++] = feature;
    profile->square[family] += (double)feature.value * feature.value;
}

/* Turns each run of equal ids into a feature. Family f's ids end at ends[f]. Among the groups log P
   is a whole number like the counts, so that a float holds their dot products exactly. */
GOSPA_PRIVATE void gospa_tally(const int *ids, const int *ends, double logp,
                               gospa_profile *profile) {
    int at = 0;
    for (int family = 0; family < GOSPA_FAMILIES; family++) {
        profile->start[family + 1] = profile->start[family];
        while (at < ends[family]) {
            int first = at;
            while (at < ends[family] && ids[at] == ids[first])
                at++;
            gospa_add_feature(profile, family, (uint32_t)ids[first],
                              family == GOSPA_GROUPS ? at - first : sqrt(at - first));
        }
        if (family == GOSPA_GROUPS)
            gospa_add_feature(profile, family, GOSPA_LOGP_ID,
                              floor(GOSPA_LOGP_AS_GROUPS * logp + 0.5));
        else if (family == GOSPA_PROPERTIES)
            gospa_add_feature(profile, family, GOSPA_LOGP_ID, logp);
    }
}

/* `profile` starts as zeros. Leaves scratch memory for the caller to rewind. */
GOSPA_PRIVATE int gospa_profile_new(gospa_call *call, gospa_arena *arena, gospa_skeleton *skeleton,
                                    gospa_profile *profile) {
    size_t atoms = (size_t)skeleton->count, distinct = 0;
    size_t room = atoms * GOSPA_MOST_IDS_AN_ATOM + atoms * (atoms + 1) / 2 * GOSPA_MOST_IDS_A_PAIR;
    int *memory = GOSPA_SCRATCH(call, int, 2 * atoms + room + room / 2), ends[GOSPA_FAMILIES];
    gospa_census census = {skeleton, memory, NULL, NULL, 0};
    if (!memory)
        return 0;
    census.conjugated = memory + atoms;
    census.ids = memory + 2 * atoms;
    for (int i = 0; i < skeleton->count; i++) {
        census.roles[i] = (int)gospa_role_of(skeleton, i);
        census.conjugated[i] = gospa_is_conjugated(skeleton, i);
    }
    for (int family = 0; family < GOSPA_FAMILIES; family++) {
        int first = census.count;
        gospa_take_census(&census, (gospa_family)family);
        gospa_sort(census.ids + first, (size_t)(census.count - first), census.ids + room,
                   gospa_by_id, NULL);
        for (int at = first; at < census.count; at++)
            distinct += at == first || census.ids[at] != census.ids[at - 1];
        ends[family] = census.count;
    }
    profile->features = GOSPA_NEW(call, arena, gospa_feature, distinct + 2); /* log P twice */
    if (!profile->features)
        return 0;
    gospa_tally(census.ids, ends, gospa_logp(skeleton), profile);
    return 1;
}

#endif /* GOSPA_MODEL_FEATURES_H */
