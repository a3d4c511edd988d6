/* The program's layout, and what a reader would see wrong in its result. */
#ifndef DRAWING_H
#define DRAWING_H

/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "../examples/cli/layout.c"
#include "../examples/cli/layout_arcs.c"
#include "../examples/cli/layout_cage.c"
#include "../examples/cli/layout_clarity.c"
#include "../examples/cli/layout_rings.c"
#include "../examples/cli/layout_tree.c"
#include "../examples/cli/reals.h"
#include "../examples/cli/skeleton.c"
/* NOLINTEND(bugprone-suspicious-include) */

typedef struct Flaws {
    double nearest_atoms; /* that are not bonded */
    double worst_stretch; /* the farthest that a bond's length is from 1 */
    int crossings;
} Flaws;

static inline int are_bonded(const Skeleton *skeleton, int a, int b) {
    for (int k = skeleton->first[a]; k < skeleton->first[a + 1]; k++)
        if (neighbour_at(skeleton, k) == b)
            return 1;
    return 0;
}

static inline Flaws flaws_in_drawing(const gospa_molecule *molecule) {
    Skeleton skeleton = make_skeleton(molecule);
    Point *points = lay_out(&skeleton, NULL);
    Flaws flaws = {HUGE_VAL, 0, 0};
    for (int a = 0; a < skeleton.atom_count; a++)
        for (int b = 0; b < a; b++) {
            double gap = distance_between(points[a], points[b]);
            if (!is_finite(gap))
                flaws.nearest_atoms = 0;
            else if (are_bonded(&skeleton, a, b))
                flaws.worst_stretch = fmax(flaws.worst_stretch, fabs(gap - 1));
            else
                flaws.nearest_atoms = fmin(flaws.nearest_atoms, gap);
        }
    for (const gospa_bond *a = skeleton.bonds; a < skeleton.bonds + skeleton.bond_count; a++)
        for (const gospa_bond *b = skeleton.bonds; b < a; b++)
            flaws.crossings +=
                segments_cross(points[a->from], points[a->to], points[b->from], points[b->to]);
    free(points);
    free_skeleton(&skeleton);
    return flaws;
}

#endif
