/* Coordinates for a drawing of a molecule, with bonds of length 1.

Each system of small rings, and each other atom, is a rigid piece (layout_rings.c).
The pieces hang together as a tree, and flip and bend until nothing overlaps and the macrocycles
close (layout_tree.c). The fragments are then turned and set side by side (layout.c). */
#ifndef LAYOUT_H
#define LAYOUT_H

#include "geometry.h"
#include "skeleton.h"

/* Another molecule's drawing, to be followed: each atom's partner in it, or -1. */
typedef struct Guide {
    const int *partners;
    const Point *points;
} Guide;

/* A new array with a point for each atom. The guide may be null. The same input gives the same
   drawing. */
Point *lay_out(const Skeleton *skeleton, const Guide *guide);

/* ---- Between the files of the layout ---- */

#define LARGEST_RIGID_RING 11

static inline int is_rigid(const Skeleton *skeleton, int link) {
    int size = skeleton->bonds[link / 2].ring_size;
    return size > 0 && size <= LARGEST_RIGID_RING;
}

/* Sets the points of one ring system, and the angle of each link that leaves it. */
void lay_out_rings(const Skeleton *skeleton, const int *atoms, int count, Point *points,
                   double *angles);

/* Sets the points of one connected fragment, in any orientation. */
void lay_out_fragment(const Skeleton *skeleton, const Guide *guide, const int *atoms, int count,
                      Point *points);

/* Lists the atoms that are reached from `start`, over rigid bonds or over all, and sets `seen` for
   them. Returns how many there are. */
int gather_atoms(const Skeleton *skeleton, int start, int rigid_only, char *seen, int *atoms);

/* Uniform on [0, 1). */
static inline double draw_fraction(uint64_t *state) {
    *state = *state * UINT64_C(2862933555777941757) + UINT64_C(3037000493);
    return ldexp((double)(*state >> 32), -32);
}

static inline int draw_below(uint64_t *state, int count) {
    return (int)(draw_fraction(state) * count);
}

#endif
