/* A flat drawing of a ring system. Each ring is added as an arc between the atoms that are already
   there, which makes fused and spiro rings regular. */
#include "layout_rings.h"

#include <string.h>

typedef struct Gap {
    double start, width;
} Gap;

/* The angle of link k if it is a ring bond to a placed atom, and otherwise HUGE_VAL. */
static double placed_angle(const System *system, int atom, int k) {
    int other = neighbour_at(system->skeleton, k);
    if (!is_rigid(system->skeleton, system->skeleton->links[k]) || !system->placed[other])
        return HUGE_VAL;
    Point step = minus(system->points[other], system->points[atom]);
    return atan2(step.y, step.x);
}

/* Of the gaps between an atom's ring bonds, the one with the most room. */
static Gap find_gap(const System *system, int atom) {
    const int *first = system->skeleton->first;
    Gap best = {0, 2 * PI};
    double least = HUGE_VAL;
    for (int k = first[atom]; k < first[atom + 1]; k++) {
        Gap gap = {placed_angle(system, atom, k), 2 * PI};
        if (gap.start == HUGE_VAL)
            continue;
        for (int l = first[atom]; l < first[atom + 1]; l++) {
            double end = placed_angle(system, atom, l);
            if (l != k && end != HUGE_VAL)
                gap.width = fmin(gap.width, fmod(end - gap.start + 2 * PI, 2 * PI));
        }
        Point tip = plus(system->points[atom], heading(gap.start + gap.width / 2));
        double cost = crowding(system, tip) - gap.width;
        if (cost < least) {
            least = cost;
            best = gap;
        }
    }
    return best;
}

/* The turn at each atom of an arc of so many bonds, whose ends are `span` bond lengths apart. */
static double arc_turn(int bonds, double span) {
    double low = 0, high = 2 * PI / bonds;
    for (int i = 0; i < 40; i++) {
        double turn = (low + high) / 2;
        *(sin(bonds * turn / 2) > span * sin(turn / 2) ? &low : &high) = turn;
    }
    return low;
}

/* Sets the points between the ends of a path, on an arc to one side. Returns their crowding. */
static double draw_arc(System *system, const int *path, int bonds, double length, int side) {
    Point at = system->points[path[0]], end = system->points[path[bonds]];
    Point along = towards(at, end);
    double span = distance_between(at, end), sum = 0;
    if (path[0] == path[bonds]) {
        Gap gap = find_gap(system, path[0]);
        along = heading(gap.start + gap.width / 2 - side * PI / 2);
    }
    length = fmax(length, span / bonds);
    double turn = side * arc_turn(bonds, span / length);
    for (int i = 1; i < bonds; i++) {
        at = plus(at, scaled(turned(along, heading(turn * (bonds + 1 - 2 * i) / 2)), length));
        system->points[path[i]] = at;
        sum += crowding(system, at);
    }
    return sum;
}

/* Places each run of a ring's missing atoms. With `vary`, bonds may be long or short, and a bridge
   may lie inside. */
static void complete_ring(System *system, const Ring *ring, int vary) {
    for (int start = 0; start < ring->size; start++) {
        int path[LARGEST_RIGID_RING + 1], bonds = 0;
        path[0] = ring->atoms[start];
        if (!system->placed[path[0]])
            continue;
        do {
            bonds++;
            path[bonds] = ring->atoms[(start + bonds) % ring->size];
        } while (!system->placed[path[bonds]]);
        if (bonds == 1)
            continue;
        int is_bridge = bonds < ring->size - 1;
        int is_free = vary && draw_fraction(&system->random) < (is_bridge ? 0.7 : 0.15);
        double length = is_free ? 0.65 + 0.7 * draw_fraction(&system->random) : 1;
        double left = draw_arc(system, path, bonds, length, 1);
        double right = draw_arc(system, path, bonds, length, -1);
        if (is_free && is_bridge ? draw_below(&system->random, 2) : left < right)
            draw_arc(system, path, bonds, length, 1);
        for (int i = 1; i < bonds; i++)
            system->placed[path[i]] = 1;
    }
}

void complete_rings(System *system, int vary) {
    for (;;) {
        const Ring *next = NULL;
        double best = 0;
        for (const Ring *ring = system->rings; ring < system->rings + system->ring_count; ring++) {
            int placed = 0;
            for (int i = 0; i < ring->size; i++)
                placed += system->placed[ring->atoms[i]];
            double rank = vary && placed > 1 ? 2 + draw_fraction(&system->random) : placed;
            if (placed < ring->size && rank > best) {
                best = rank;
                next = ring;
            }
        }
        if (!next)
            return;
        complete_ring(system, next, vary && !next->is_outer);
    }
}

void draw_flat(System *system, int vary) {
    int r = vary ? draw_below(&system->random, system->ring_count) : 0;
    while (system->rings[r].is_outer)
        r = (r + 1) % system->ring_count;
    memset(system->placed, 0, (size_t)system->skeleton->atom_count);
    system->points[system->rings[r].atoms[0]] = (Point){0, 0};
    system->placed[system->rings[r].atoms[0]] = 1;
    complete_ring(system, &system->rings[r], 0);
    complete_rings(system, vary);
}

void aim_substituents(const System *system) {
    const Skeleton *skeleton = system->skeleton;
    for (int i = 0; i < system->count; i++) {
        int atom = system->atoms[i], count = 0, done = 0;
        for (int k = skeleton->first[atom]; k < skeleton->first[atom + 1]; k++)
            count += !is_rigid(skeleton, skeleton->links[k]);
        if (count == 0)
            continue;
        Gap gap = find_gap(system, atom);
        for (int k = skeleton->first[atom]; k < skeleton->first[atom + 1]; k++)
            if (!is_rigid(skeleton, skeleton->links[k]))
                system->angles[skeleton->links[k]] = gap.start + gap.width * ++done / (count + 1);
    }
}
