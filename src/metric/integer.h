/* ---- The integer distance, by branch and bound ----

The search is depth first. It forces a pair and then forbids it, with every pair that differs from
it only by nodes that are alike, such as the hydrogens on one atom. It also forbids every pair whose
reduced cost rules it out. The shares of the bound are carried along, never restored. */
#ifndef GOSPA_METRIC_INTEGER_H
#define GOSPA_METRIC_INTEGER_H

#include "mapping.h"
#include "sharing.h"

#define GOSPA_MOST_INTEGER_NODES 256
#define GOSPA_MOST_INTEGER_EDGES 1000000 /* the product of the two counts */
#define GOSPA_INTEGER_WORK 4e8           /* at effort 1 */
#define GOSPA_TILT 1e-3                  /* of the penalty or of lambda, towards the tie rule */

/* What a search looks for: the least cost, and then the two stages of the tie rule. */
typedef enum gospa_quarry {
    GOSPA_LEAST_COST,
    GOSPA_MOST_ASSIGNED,
    GOSPA_LEAST_EDGE
} gospa_quarry;

/* A forced pair, whose other branch is still to be searched. */
typedef struct gospa_branch {
    int pair;
    int trail_length; /* before it was forced */
    double bound;     /* on both branches */
} gospa_branch;

typedef struct gospa_integer {
    gospa_mapper mapper; /* holds the best mapping */
    gospa_sharing sharing;
    gospa_branch *branches;
    int depth;
    int *kin; /* for each row and then each column, the first that is alike in edges and costs */
    gospa_quarry quarry;
    double error;  /* the most that rounding moves a bound */
    double grain;  /* edge costs are multiples of this; 0 unless the labels are plain */
    double target; /* the best mapping's cost, tilted like the bound */
    double cutoff; /* a branch with a bound above this has nothing better */
    double work_left;
    int finished; /* the last solve searched every branch */
} gospa_integer;

/* The extent is that of shapes whose nodes each have a class. */
GOSPA_PRIVATE int gospa_integer_new(gospa_call *call, gospa_extent extent, gospa_integer *integer) {
    int nodes = GOSPA_MAX(extent.rows, extent.columns);
    int row_edges = gospa_most_links(extent, extent.rows) / 2;
    int column_edges = gospa_most_links(extent, extent.columns) / 2;
    if (nodes > GOSPA_MOST_INTEGER_NODES)
        return gospa_fail(call, GOSPA_ERROR_LIMIT,
                          "a graph has %d nodes, and the integer solver's limit is %d", nodes,
                          GOSPA_MOST_INTEGER_NODES);
    if (row_edges * column_edges > GOSPA_MOST_INTEGER_EDGES)
        return gospa_fail(call, GOSPA_ERROR_LIMIT,
                          "the graphs have up to %d and %d edges, and the integer solver's limit "
                          "on the product is %d",
                          row_edges, column_edges, GOSPA_MOST_INTEGER_EDGES);
    integer->branches = GOSPA_SCRATCH(call, gospa_branch, nodes);
    integer->kin = GOSPA_SCRATCH(call, int, 2 * nodes);
    return gospa_mapper_new(call, extent, &integer->mapper) &&
           gospa_sharing_new(call, extent, &integer->sharing);
}

/* The greatest common divisor of `divisor` and a graph's weights; fmod is exact. */
GOSPA_PRIVATE double gospa_weight_divisor(const gospa_shape *shape, double divisor) {
    const gospa_sparse *edges = &shape->edges[0];
    for (int at = 0; at < edges->start[shape->classes]; at++)
        for (double rest = fabs(edges->value[at]); rest > 0;) {
            double next = fmod(divisor, rest);
            divisor = rest;
            rest = next;
        }
    return divisor;
}

/* Sets `kin` for one graph. Node i's costs start at i * stride, and are `step` apart. */
GOSPA_PRIVATE void gospa_find_kin(const gospa_program *program, const gospa_links *links,
                                  int of_rows, int *kin) {
    int nodes = of_rows ? program->rows : program->columns;
    int others = of_rows ? program->columns : program->rows;
    int step = of_rows ? 1 : program->columns, stride = of_rows ? program->columns : 1;
    for (int i = 0; i < nodes; i++) {
        kin[i] = i;
        for (int k = 0; k < i && kin[i] == i; k++) {
            int alike = kin[k] == k && gospa_can_exchange(links, i, k);
            for (int l = 0; alike && l < others; l++)
                alike =
                    program->cost[i * stride + l * step] == program->cost[k * stride + l * step];
            kin[i] = alike ? k : i;
        }
    }
}

/* No mapping's cost lies between the result and `cost`. Between plain labels a cost is so many
   penalties plus so many grains, which leaves gaps that a bound need not close. */
GOSPA_PRIVATE double gospa_cost_below(const gospa_integer *integer, double cost) {
    const gospa_program *program = integer->mapper.overlap.program;
    double below = cost - 2 * integer->error, next = -integer->grain;
    int nodes = program->rows + program->columns;
    if (integer->grain < 1e3 * integer->error)
        return below;
    for (int halves = nodes - 2 * (int)gospa_shared_labels(program->x, program->y);
         halves <= nodes && program->penalty / 2 * halves < below; halves += 2) {
        double penalties = program->penalty / 2 * halves;
        double grains = floor((below - penalties) / integer->grain);
        next = GOSPA_MAX(next, penalties + grains * integer->grain);
    }
    return GOSPA_MIN(next + 2 * integer->error, below);
}

/* Under a tilt, a mapping that ties with the best and beats it by the rule is cheaper by a known
   margin: it assigns one more pair or, between plain labels, trades edge cost for a penalty. */
GOSPA_PRIVATE void gospa_set_cutoff(gospa_integer *integer) {
    double penalty = integer->mapper.overlap.program->penalty;
    gospa_score best = integer->mapper.score;
    integer->target = best.cost;
    if (integer->quarry == GOSPA_LEAST_COST) {
        integer->cutoff = gospa_cost_below(integer, best.cost);
        return;
    }
    integer->target += GOSPA_TILT * penalty / 2 * best.unassigned;
    if (integer->quarry == GOSPA_LEAST_EDGE)
        integer->target += GOSPA_TILT * best.edge;
    integer->cutoff = integer->target - 2 * integer->error;
    if (integer->quarry == GOSPA_MOST_ASSIGNED || integer->grain > 0)
        integer->cutoff -= GOSPA_MAX(GOSPA_TILT * penalty - 4 * integer->error, 0);
}

/* Charges the work done so far. Returns whether to go on. */
GOSPA_PRIVATE int gospa_charge_work(gospa_integer *integer) {
    if (integer->sharing.work > 2e5) {
        integer->work_left -= integer->sharing.work;
        integer->sharing.work = 0;
        gospa_advance(integer->mapper.call, 0);
    }
    return integer->work_left > integer->sharing.work && !gospa_failed(integer->mapper.call);
}

/* Offers the bound's mapping, and improves it locally if it is the best or `polish` is set. */
GOSPA_PRIVATE void gospa_try_mapping(gospa_integer *integer, int polish) {
    gospa_mapper *mapper = &integer->mapper;
    if (!gospa_offer_mapping(mapper, integer->sharing.mapping) && !polish)
        return;
    mapper->work = 0;
    if (gospa_take_mapping(mapper, integer->sharing.mapping) && gospa_sweep_mapping(mapper))
        gospa_offer_mapping(mapper, mapper->matching.column_of);
    integer->sharing.work += mapper->work;
    gospa_set_cutoff(integer);
}

/* Raises `bound`, which holds for the present branch, by subgradient steps of Polyak's length. */
GOSPA_PRIVATE double gospa_tighten(gospa_integer *integer, double bound, int at_root) {
    gospa_sharing *sharing = &integer->sharing;
    size_t pairs = (size_t)sharing->pairs.rows * (size_t)sharing->pairs.columns;
    double boldness = 2, highest = -DBL_MAX;
    memset(sharing->disputes, 0, pairs * sizeof(double));
    gospa_price_forced(sharing);
    for (int step = 0, idle = 0; step < (at_root ? 200 : 15) && bound <= integer->cutoff; step++) {
        double relaxed;
        int disputes;
        for (int i = 0; i < sharing->pairs.rows; i++) {
            gospa_price_row(sharing, i);
            if (!gospa_charge_work(integer))
                return bound;
        }
        relaxed = gospa_relax_pairs(sharing);
        if ((bound = GOSPA_MAX(bound, relaxed)) > integer->cutoff)
            break;
        gospa_try_mapping(integer, at_root && step % 10 == 0);
        idle = relaxed > highest ? 0 : idle + 1;
        highest = GOSPA_MAX(highest, relaxed);
        if (idle % 16 == 15)
            boldness /= 2;
        if (bound > integer->cutoff || !gospa_charge_work(integer) ||
            (disputes = gospa_find_disputes(sharing)) == 0)
            break;
        gospa_forbid_dear_pairs(sharing, integer->cutoff - relaxed);
        gospa_move_shares(sharing, boldness * (integer->target - relaxed) / disputes);
    }
    return bound;
}

/* The open pair with the most in dispute, or -1. */
GOSPA_PRIVATE int gospa_choose_pair(const gospa_sharing *sharing) {
    int chosen = -1;
    for (int pair = 0; pair < sharing->pairs.rows * sharing->pairs.columns; pair++)
        if (sharing->state[pair] == GOSPA_OPEN &&
            (chosen < 0 || sharing->disputes[pair] > sharing->disputes[chosen]))
            chosen = pair;
    return chosen;
}

GOSPA_PRIVATE void gospa_force_pair(gospa_integer *integer, int pair, double bound) {
    gospa_sharing *sharing = &integer->sharing;
    int rows = sharing->pairs.rows, columns = sharing->pairs.columns;
    gospa_branch branch = {pair, sharing->trail_length, bound};
    integer->branches[integer->depth++] = branch;
    gospa_set_pair(sharing, pair, GOSPA_FORCED);
    for (int k = 0; k < rows + columns; k++) {
        int rival = k < rows ? k * columns + pair % columns : pair - pair % columns + k - rows;
        if (sharing->state[rival] == GOSPA_OPEN)
            gospa_set_pair(sharing, rival, GOSPA_FORBIDDEN);
    }
}

/* Turns to the other branch of the last forced pair, and returns its bound. No better mapping holds
   that pair beside the forced ones, and so, by symmetry, none holds an open pair of its kin. */
GOSPA_PRIVATE double gospa_backtrack(gospa_integer *integer) {
    gospa_sharing *sharing = &integer->sharing;
    gospa_branch branch = integer->branches[--integer->depth];
    int rows = sharing->pairs.rows, columns = sharing->pairs.columns;
    const int *row_kin = integer->kin, *column_kin = integer->kin + rows;
    int first_row = row_kin[branch.pair / columns],
        first_column = column_kin[branch.pair % columns];
    while (sharing->trail_length > branch.trail_length)
        gospa_set_pair(sharing, sharing->trail[--sharing->trail_length], GOSPA_OPEN);
    for (int i = first_row; i < rows; i++)
        for (int j = first_column; row_kin[i] == first_row && j < columns; j++)
            if (column_kin[j] == first_column && sharing->state[i * columns + j] == GOSPA_OPEN)
                gospa_set_pair(sharing, i * columns + j, GOSPA_FORBIDDEN);
    return branch.bound;
}

/* The bound is a difference of large sums, so it cuts whatever is far dearer than the best mapping:
   that keeps it a bound, and its rounding error small. */
GOSPA_PRIVATE void gospa_open_search(gospa_integer *integer, gospa_quarry quarry) {
    const gospa_overlap *overlap = &integer->mapper.overlap;
    const gospa_program *program = overlap->program;
    int nodes = overlap->rows + overlap->columns;
    double most = 1e3 * integer->mapper.score.cost, penalty = GOSPA_MIN(program->penalty, most);
    double cut = program->slope > most ? most / program->slope : 1;
    integer->quarry = quarry;
    integer->depth = 0;
    integer->error = (penalty + 2 * program->slope * cut) * nodes * (nodes + 16) * DBL_EPSILON;
    gospa_sharing_set(
        &integer->sharing, overlap, penalty * (1 + GOSPA_TILT * (quarry != GOSPA_LEAST_COST)),
        program->lambda * cut * (1 + GOSPA_TILT * (quarry == GOSPA_LEAST_EDGE)), 2 * most);
    gospa_set_cutoff(integer);
}

/* Searches for a mapping that is better than the best. Returns a lower bound without the offset. */
GOSPA_PRIVATE double gospa_branch_and_bound(gospa_integer *integer, gospa_quarry quarry) {
    double bound;
    gospa_open_search(integer, quarry);
    bound = gospa_tighten(integer, 0, 1);
    while (gospa_charge_work(integer) && integer->mapper.score.cost > 0) {
        int pair = bound > integer->cutoff ? -1 : gospa_choose_pair(&integer->sharing);
        if (pair >= 0)
            gospa_force_pair(integer, pair, bound);
        else if (integer->depth > 0)
            bound = gospa_backtrack(integer);
        else
            return integer->mapper.score.cost - 4 * integer->error;
        bound = gospa_tighten(integer, bound, 0);
    }
    bound = integer->depth > 0 ? integer->branches[0].bound : bound;
    return GOSPA_MIN(bound, integer->mapper.score.cost) - 4 * integer->error;
}

/* The upper bound that the best mapping gives. */
GOSPA_INLINE double gospa_mapper_bound(const gospa_mapper *mapper) {
    return (mapper->overlap.program->offset + mapper->score.cost) *
           (1 + gospa_mapping_rounding(&mapper->overlap));
}

/* Solves a program whose nodes each have a class. Returns 0 only if cancelled. */
GOSPA_PRIVATE int gospa_solve_integer(gospa_integer *integer, const gospa_program *program,
                                      gospa_bounds *bounds) {
    gospa_mapper *mapper = &integer->mapper;
    double lower = 0, before;
    if (!gospa_mapper_set(mapper, program))
        return 0;
    integer->work_left = GOSPA_INTEGER_WORK * program->metric->effort;
    integer->sharing.work = integer->grain = 0;
    gospa_find_kin(program, &mapper->overlap.x, 1, integer->kin);
    gospa_find_kin(program, &mapper->overlap.y, 0, integer->kin + program->rows);
    if (gospa_has_plain_labels(program))
        integer->grain =
            program->lambda * gospa_weight_divisor(program->x, gospa_weight_divisor(program->y, 0));
    /* A mapping far cheaper than the search began with calls for a finer search. */
    while ((before = mapper->score.cost) > 0) {
        double bound = gospa_branch_and_bound(integer, GOSPA_LEAST_COST);
        lower = GOSPA_MAX(lower, bound);
        if (integer->error < 1e-10 * mapper->score.cost || mapper->score.cost > before / 2 ||
            !gospa_charge_work(integer))
            break;
    }
    bounds->lower = (program->offset + lower) * (1 - 2 * DBL_EPSILON);
    bounds->upper = gospa_mapper_bound(mapper);
    integer->finished = gospa_charge_work(integer) || mapper->score.cost == 0;
    return !gospa_failed(mapper->call);
}

/* After a solve that finished, applies the tie rule. Returns 0 if it had to stop. */
GOSPA_PRIVATE int gospa_break_integer_ties(gospa_integer *integer) {
    const gospa_program *program = integer->mapper.overlap.program;
    const gospa_score *best = &integer->mapper.score;
    integer->work_left = GOSPA_INTEGER_WORK * program->metric->effort;
    if (best->cost > 0 && best->unassigned > abs(program->rows - program->columns))
        gospa_branch_and_bound(integer, GOSPA_MOST_ASSIGNED);
    if (best->edge > (integer->grain > 0 ? 0.99 * program->penalty : 0))
        gospa_branch_and_bound(integer, GOSPA_LEAST_EDGE);
    return gospa_charge_work(integer);
}

#endif /* GOSPA_METRIC_INTEGER_H */
