/* A system of small rings while it is being drawn. */
#ifndef LAYOUT_RINGS_H
#define LAYOUT_RINGS_H

#include "layout.h"

typedef struct Ring {
    int atoms[LARGEST_RIGID_RING];
    int size;
    int is_outer; /* it hangs on the others by one atom or one bond */
} Ring;

typedef struct System {
    const Skeleton *skeleton;
    const int *atoms;
    int count;
    Ring *rings;
    int ring_count;
    Point *points;
    double *angles;
    char *placed;
    uint64_t random;
} System;

typedef struct Stroke {
    int from, to; /* atoms; `to` is -1 for a bond that leaves the system */
    Point start, end;
} Stroke;

/* ---- layout_arcs.c ---- */

/* Places every atom, starting from an inner ring: the first, or with `vary` any. */
void draw_flat(System *system, int vary);

/* Completes the rings that touch what is placed: those with the most atoms placed first, or with
   `vary` in any order, but spiro rings last. */
void complete_rings(System *system, int vary);

/* Spreads the bonds that leave each atom over its best gap. */
void aim_substituents(const System *system);

/* ---- layout_cage.c ---- */

/* A model in space of the atoms, which a new array holds as x, y and z. */
double *build_cage(const Skeleton *skeleton, const int *atoms, int count, uint64_t *random);

/* Sets the points to a view of the model from a random side. */
void view_cage(const double *cage, const int *atoms, int count, Point *points, uint64_t *random);

/* ---- layout_clarity.c ---- */

/* How closely the placed atoms press on a point. */
double crowding(const System *system, Point point);

/* How hard the drawing is to read. `strokes` is room for two a bond. */
double judge_rings(const System *system, Stroke *strokes);

#endif
