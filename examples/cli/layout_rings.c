/* One system of small rings. Each ring is added as an arc between the atoms that are already there,
   which makes fused and spiro rings regular. Where rings are bridged, many drawings are tried, flat
   and in perspective, and the clearest is kept. */
#include "layout.h"

#include "alloc.h"

#include <string.h>

#define MOST_TRIES 1500
#define TRIAL_WORK 5e6 /* tries times the square of the atoms */
#define LARGEST_CAGE 80
#define VIEWS_OF_A_CAGE 100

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

static int ring_has_bond(const Ring *ring, const gospa_bond *bond) {
    int ends = 0;
    for (int i = 0; i < ring->size; i++)
        ends += ring->atoms[i] == bond->from || ring->atoms[i] == bond->to;
    return ends == 2 && ring->size == bond->ring_size;
}

/* Enough shortest rings to cover every bond. */
static void list_rings(System *system) {
    const Skeleton *skeleton = system->skeleton;
    int *path = allocate((size_t)skeleton->atom_count, sizeof(int));
    system->rings = allocate((size_t)skeleton->bond_count, sizeof(Ring));
    for (int i = 0; i < system->count; i++)
        for (int k = skeleton->first[system->atoms[i]]; k < skeleton->first[system->atoms[i] + 1];
             k++) {
            int bond = skeleton->links[k] / 2, covered = !is_rigid(skeleton, skeleton->links[k]);
            for (int r = system->ring_count - 1; r >= 0 && !covered; r--)
                covered = ring_has_bond(&system->rings[r], &skeleton->bonds[bond]);
            if (covered)
                continue;
            Ring *ring = &system->rings[system->ring_count++];
            ring->size = trace_ring(skeleton, bond, 0, path);
            memcpy(ring->atoms, path, (size_t)ring->size * sizeof(int));
        }
    free(path);
}

/* Peels off outer rings until none is left but the last. Lists the atoms of the rest, the core, and
   returns how many there are. */
static int find_core(System *system, int *core) {
    int *uses = allocate((size_t)system->skeleton->atom_count, sizeof(int)), count = 0;
    for (int r = 0; r < system->ring_count; r++)
        for (int i = 0; i < system->rings[r].size; i++)
            uses[system->rings[r].atoms[i]]++;
    for (int peeled = 1; peeled;) {
        peeled = 0;
        for (Ring *ring = system->rings; ring < system->rings + system->ring_count; ring++) {
            int shared = 0, shared_bonds = 0;
            for (int i = 0; i < ring->size; i++) {
                shared += uses[ring->atoms[i]] > 1;
                shared_bonds +=
                    uses[ring->atoms[i]] > 1 && uses[ring->atoms[(i + 1) % ring->size]] > 1;
            }
            if (ring->is_outer || shared > 2 || shared != shared_bonds + 1)
                continue;
            ring->is_outer = peeled = 1;
            for (int i = 0; i < ring->size; i++)
                uses[ring->atoms[i]]--;
        }
    }
    for (int i = 0; i < system->count; i++)
        if (uses[system->atoms[i]] > 0)
            core[count++] = system->atoms[i];
    free(uses);
    return count;
}

static double crowding(const System *system, Point point) {
    double sum = 0;
    for (int i = 0; i < system->count; i++)
        if (system->placed[system->atoms[i]])
            sum += 1 / (square(squared_distance(point, system->points[system->atoms[i]])) + 0.01);
    return sum;
}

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
 * may lie inside. */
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

/* Completes the rings that touch what is placed: those with the most atoms placed first, or with
   `vary` in any order, but spiro rings last. */
static void complete_rings(System *system, int vary) {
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

static void draw_flat(System *system, int vary) {
    int r = vary ? draw_below(&system->random, system->ring_count) : 0;
    while (system->rings[r].is_outer)
        r = (r + 1) % system->ring_count;
    memset(system->placed, 0, (size_t)system->skeleton->atom_count);
    system->points[system->rings[r].atoms[0]] = (Point){0, 0};
    system->placed[system->rings[r].atoms[0]] = 1;
    complete_ring(system, &system->rings[r], 0);
    complete_rings(system, vary);
}

/* Spreads the bonds that leave each atom over its best gap. */
static void aim_substituents(const System *system) {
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

typedef struct Stroke {
    int from, to; /* atoms; `to` is -1 for a bond that leaves the system */
    Point start, end;
} Stroke;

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

/* How hard the drawing is to read. */
static double judge(const System *system, Stroke *strokes) {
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

typedef struct Contest {
    int *core, core_count;
    Stroke *strokes;
    Point *best; /* by atom */
    double least;
} Contest;

/* Finishes a drawing whose core is set, and keeps it if it is the best yet. */
static void enter(System *system, Contest *contest, double head_start) {
    memset(system->placed, 0, (size_t)system->skeleton->atom_count);
    for (int i = 0; i < contest->core_count; i++)
        system->placed[contest->core[i]] = 1;
    complete_rings(system, 0);
    aim_substituents(system);
    double cost = judge(system, contest->strokes) - head_start;
    if (cost >= contest->least)
        return;
    contest->least = cost;
    for (int i = 0; i < system->count; i++)
        contest->best[system->atoms[i]] = system->points[system->atoms[i]];
}

static void recall_best(System *system, const Contest *contest) {
    for (int i = 0; i < system->count; i++)
        system->points[system->atoms[i]] = contest->best[system->atoms[i]];
}

/* Tries other flat drawings and views of a cage, then moves single atoms of the best. */
static void try_other_drawings(System *system, Contest *contest) {
    int tries = (int)fmin(MOST_TRIES, TRIAL_WORK / square(system->count));
    double *cage = NULL;
    for (int trial = 0; trial < tries; trial++) {
        draw_flat(system, 1);
        enter(system, contest, 0);
        if (contest->core_count > LARGEST_CAGE)
            continue;
        if (trial % VIEWS_OF_A_CAGE == 0) {
            free(cage);
            cage =
                build_cage(system->skeleton, contest->core, contest->core_count, &system->random);
        }
        view_cage(cage, contest->core, contest->core_count, system->points, &system->random);
        enter(system, contest, 0);
    }
    for (int trial = 0; trial < tries; trial++) {
        int atom = contest->core[draw_below(&system->random, contest->core_count)];
        Point step = heading(2 * PI * draw_fraction(&system->random));
        recall_best(system, contest);
        system->points[atom] = plus(system->points[atom], scaled(step, trial % 2 ? 0.04 : 0.2));
        enter(system, contest, 0);
    }
    free(cage);
}

static int atoms_collide(const System *system) {
    for (int i = 0; i < system->count; i++)
        for (int j = 0; j < i; j++)
            if (distance_between(system->points[system->atoms[i]],
                                 system->points[system->atoms[j]]) < 0.55)
                return 1;
    return 0;
}

/* The plain drawing stands unless another is clearly better. */
void lay_out_rings(const Skeleton *skeleton, const int *atoms, int count, Point *points,
                   double *angles) {
    System system = {.skeleton = skeleton,
                     .atoms = atoms,
                     .count = count,
                     .points = points,
                     .angles = angles,
                     .placed = allocate((size_t)skeleton->atom_count, 1)};
    Contest contest = {.core = allocate((size_t)count, sizeof(int)),
                       .strokes = allocate(2 * (size_t)skeleton->bond_count, sizeof(Stroke)),
                       .best = allocate((size_t)skeleton->atom_count, sizeof(Point)),
                       .least = HUGE_VAL};
    int inner_rings = 0;
    list_rings(&system);
    contest.core_count = find_core(&system, contest.core);
    for (int r = 0; r < system.ring_count; r++)
        inner_rings += !system.rings[r].is_outer;
    draw_flat(&system, 0);
    enter(&system, &contest, 0.8);
    if (inner_rings > 1 && contest.least > 0)
        try_other_drawings(&system, &contest);
    recall_best(&system, &contest);
    if (contest.core_count < count && atoms_collide(&system)) { /* as in a helicene */
        for (int r = 0; r < system.ring_count; r++)
            system.rings[r].is_outer = 0;
        memcpy(contest.core, atoms, (size_t)count * sizeof(int));
        contest.core_count = count;
        try_other_drawings(&system, &contest);
    }
    recall_best(&system, &contest);
    aim_substituents(&system);
    free(contest.core);
    free(contest.strokes);
    free(contest.best);
    free(system.rings);
    free(system.placed);
}
