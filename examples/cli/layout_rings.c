/* One system of small rings. Fused and spiro rings have one plain drawing. Where rings are bridged,
   many drawings are tried, flat and in perspective, and the clearest is kept. */
#include "layout_rings.h"

#include "alloc.h"

#include <string.h>

#define MOST_TRIES 1500
#define TRIAL_WORK 5e6 /* tries times the square of the atoms */
#define LARGEST_CAGE 80
#define VIEWS_OF_A_CAGE 100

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
    double cost = judge_rings(system, contest->strokes) - head_start;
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
