/* Cages such as adamantane are drawn in perspective, from a rough model in space. */
#include "layout_rings.h"

#include "alloc.h"

#define SWEEPS 150

/* The bonds between each two atoms, as 1, 2, or 0 for more. */
static char *count_steps(const Skeleton *skeleton, const int *atoms, int count) {
    char *steps = allocate((size_t)count, (size_t)count);
    char *from_here = allocate((size_t)skeleton->atom_count, 1);
    for (int i = 0; i < count; i++) {
        for (int k = skeleton->first[atoms[i]]; k < skeleton->first[atoms[i] + 1]; k++) {
            int next = neighbour_at(skeleton, k);
            from_here[next] = 1;
            for (int l = skeleton->first[next]; l < skeleton->first[next + 1]; l++)
                if (from_here[neighbour_at(skeleton, l)] != 1)
                    from_here[neighbour_at(skeleton, l)] = 2;
        }
        for (int j = 0; j < count; j++) {
            steps[i * count + j] = from_here[atoms[j]];
            from_here[atoms[j]] = 0;
        }
    }
    free(from_here);
    return steps;
}

/* Moves two atoms towards the length of a bond or of a tetrahedral angle, or else apart. */
static void pull_pair(double *a, double *b, int steps, double rate) {
    double length = sqrt(square(a[0] - b[0]) + square(a[1] - b[1]) + square(a[2] - b[2])) + 1e-9;
    double error = steps == 1   ? length - 1
                   : steps == 2 ? 0.3 * (length - 1.65)
                                : -0.15 / (0.5 + square(length));
    for (int axis = 0; axis < 3; axis++) {
        double move = rate * error * (b[axis] - a[axis]) / length;
        a[axis] += move;
        b[axis] -= move;
    }
}

double *build_cage(const Skeleton *skeleton, const int *atoms, int count, uint64_t *random) {
    char *steps = count_steps(skeleton, atoms, count);
    double *cage = allocate((size_t)count, 3 * sizeof(double));
    for (int i = 0; i < 3 * count; i++)
        cage[i] = count * draw_fraction(random);
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        double rate = 0.5 * fmin(1, 2.02 * (1 - (double)sweep / SWEEPS));
        for (int i = 0; i < count; i++)
            for (int j = 0; j < i; j++)
                pull_pair(&cage[3 * (size_t)i], &cage[3 * (size_t)j], steps[i * count + j], rate);
    }
    free(steps);
    return cage;
}

void view_cage(const double *cage, const int *atoms, int count, Point *points, uint64_t *random) {
    Point around = heading(2 * PI * draw_fraction(random));
    Point tilt = heading(acos(draw_fraction(random)));
    double zoom = 1 + 0.3 * draw_fraction(random); /* makes up for the foreshortening */
    for (int i = 0; i < count; i++, cage += 3) {
        Point flat = turned((Point){cage[0], cage[1]}, around);
        points[atoms[i]] = scaled((Point){flat.x, dot((Point){flat.y, cage[2]}, tilt)}, zoom);
    }
}
