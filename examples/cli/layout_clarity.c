/* What makes a drawing of rings hard to read: crowded atoms, crossings, odd lengths and angles. */
#include "layout_rings.h"

double crowding(const System *system, Point point) {
    double sum = 0;
    for (int i = 0; i < system->count; i++)
        if (system->placed[system->atoms[i]])
            sum += 1 / (square(squared_distance(point, system->points[system->atoms[i]])) + 0.01);
    return sum;
}

static double too_near(Point point, const Stroke *stroke) {
    Point along = minus(stroke->end, stroke->start);
    double part = dot(minus(point, stroke->start), along) / (dot(along, along) + 1e-9);
    Point foot = plus(stroke->start, scaled(along, fmax(0, fmin(1, part))));
    double gap = squared_distance(point, foot);
    return gap < 0.3 ? 25 * square(sqrt(0.3) - sqrt(gap)) : 0;
}

/* A letter needs more room than a corner. */
static double bulk_of(const System *system, int atom) {
    return system->skeleton->atoms[atom].element == 6 ? 0.5 : 1;
}

static double clash(const System *system, const Stroke *a, const Stroke *b) {
    double cost = segments_cross(a->start, a->end, b->start, b->end) ? 1.2 : 0;
    const Stroke *pair[3] = {a, b, a};
    for (int i = 0; i < 2; i++) {
        const Stroke *one = pair[i], *other = pair[i + 1];
        if (one->from != other->from && one->from != other->to)
            cost += too_near(one->start, other) * bulk_of(system, one->from);
        if (one->to < 0 || (one->to != other->from && one->to != other->to))
            cost += too_near(one->end, other) * (one->to < 0 ? 1 : bulk_of(system, one->to));
    }
    return cost;
}

/* How far a ring's angles are from regular. A straight angle hides an atom. */
static double distortion(const System *system, const Ring *ring) {
    double regular = cos(2 * PI / ring->size), cost = 0;
    for (int i = 0; i < ring->size; i++) {
        int atom = ring->atoms[(i + 1) % ring->size];
        double straightness =
            dot(towards(system->points[ring->atoms[i]], system->points[atom]),
                towards(system->points[atom], system->points[ring->atoms[(i + 2) % ring->size]]));
        cost += (system->skeleton->atoms[atom].aromatic ? 3 : 0.2) * fabs(straightness - regular);
        if (straightness > 0.9 && degree_of(system->skeleton, atom) == 2)
            cost += 20 * (straightness - 0.9);
    }
    return cost;
}

double judge_rings(const System *system, Stroke *strokes) {
    const Skeleton *skeleton = system->skeleton;
    double cost = 0;
    int count = 0;
    for (int i = 0; i < system->count; i++) {
        int atom = system->atoms[i];
        for (int k = skeleton->first[atom]; k < skeleton->first[atom + 1]; k++) {
            int link = skeleton->links[k], other = skeleton->ends[link];
            Point start = system->points[atom];
            if (!is_rigid(skeleton, link)) {
                Point along = heading(system->angles[link]);
                double reach =
                    degree_of(skeleton, other) > 1 ? 1.8 : 1; /* a group needs a way out */
                strokes[count++] = (Stroke){atom, -1, start, plus(start, scaled(along, reach))};
                cost += 0.25 * reach * crowding(system, plus(start, along));
            } else if (link % 2) {
                strokes[count++] = (Stroke){atom, other, start, system->points[other]};
                double length = distance_between(start, system->points[other]) + 1e-9;
                cost += 3 * square(length > 1 ? length - 1 : log(length));
            }
        }
    }
    for (int i = 0; i < count; i++)
        for (int j = 0; j < i; j++)
            if (squared_distance(strokes[i].start, strokes[j].start) < 12)
                cost += clash(system, &strokes[i], &strokes[j]);
    for (int r = 0; r < system->ring_count; r++)
        cost += distortion(system, &system->rings[r]);
    return cost;
}
