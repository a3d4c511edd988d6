/* ---- A good mapping, quickly: round W, then improve it by tabu search ---- */
#ifndef GOSPA_METRIC_MAPPING_H
#define GOSPA_METRIC_MAPPING_H

#include "../core/random.h"
#include "hungarian.h"
#include "overlap.h"

#define GOSPA_ROUNDS_OF_MAPPING 24
#define GOSPA_PATIENCE 20      /* moves that find nothing better, before the next round */
#define GOSPA_MAPPING_WORK 2e7 /* pairs looked at, after which large graphs get no more rounds */

typedef struct gospa_mapper {
    gospa_call *call;
    gospa_overlap overlap;
    gospa_hungarian matching; /* its column_of and row_of are the current mapping */
    int *favourite;           /* each row's column, while a mapping grows */
    double *appeal;           /* of that */
    double *margin;           /* what each pair would add to the cost, beside the other pairs */
    int *barred_until;        /* the move before which a pair that was undone may not return */
    int *best;                /* the column of each row, in the best mapping so far */
    gospa_score score;        /* of that */
    double noise;             /* the rounding error of a margin, generously */
    double work;
    uint64_t random;
} gospa_mapper;

/* Row i takes column j, or none if that is -1. If `trades` is set, the row that had j takes the
   column that i had. */
typedef struct gospa_move {
    int i, j, trades;
    double change;
} gospa_move;

GOSPA_PRIVATE int gospa_mapper_new(gospa_call *call, gospa_extent extent, gospa_mapper *mapper) {
    int nodes = GOSPA_MAX(extent.rows, extent.columns), pairs = extent.rows * extent.columns;
    mapper->call = call;
    mapper->margin = GOSPA_SCRATCH(call, double, pairs);
    mapper->barred_until = GOSPA_SCRATCH(call, int, pairs);
    mapper->favourite = GOSPA_SCRATCH(call, int, nodes);
    mapper->appeal = GOSPA_SCRATCH(call, double, nodes);
    mapper->best = GOSPA_SCRATCH(call, int, nodes);
    return gospa_overlap_new(call, extent, &mapper->overlap) &&
           gospa_hungarian_new(call, nodes, &mapper->matching);
}

/* Starts on a program whose nodes each have a class, with the empty mapping as the best. */
GOSPA_PRIVATE int gospa_mapper_set(gospa_mapper *mapper, const gospa_program *program) {
    for (int i = 0; i < program->rows; i++)
        mapper->best[i] = -1;
    mapper->score.unassigned = program->rows + program->columns;
    mapper->score.cost = program->penalty / 2 * mapper->score.unassigned;
    mapper->score.edge = 0;
    mapper->noise = 1e-13 * (program->penalty + program->slope);
    mapper->work = 0;
    mapper->random = 0;
    return gospa_overlap_set(mapper->call, &mapper->overlap, program);
}

/* Keeps a mapping, and returns 1, if it is the best so far under the tie rule. */
GOSPA_PRIVATE int gospa_offer_mapping(gospa_mapper *mapper, const int *column_of) {
    gospa_score score = gospa_score_mapping(&mapper->overlap, column_of), best = mapper->score;
    double tied = best.cost * gospa_mapping_rounding(&mapper->overlap);
    int better = fabs(score.cost - best.cost) > tied   ? score.cost < best.cost
                 : score.unassigned != best.unassigned ? score.unassigned < best.unassigned
                                                       : score.edge < best.edge - tied;
    if (better) {
        mapper->score = score;
        memcpy(mapper->best, column_of, (size_t)mapper->overlap.rows * sizeof(int));
    }
    return better;
}

/* Puts a pair into the mapping if `sign` is 1, and takes it out if that is -1. */
GOSPA_PRIVATE void gospa_toggle_pair(gospa_mapper *mapper, int i, int j, int sign) {
    const gospa_overlap *overlap = &mapper->overlap;
    const gospa_links *x = &overlap->x, *y = &overlap->y;
    double lambda = sign * overlap->program->lambda;
    mapper->matching.column_of[i] = sign > 0 ? j : -1;
    mapper->matching.row_of[j] = sign > 0 ? i : -1;
    for (int a = x->start[i]; a < x->start[i + 1]; a++)
        for (int b = y->start[j]; b < y->start[j + 1]; b++)
            mapper->margin[x->link[a].to * overlap->columns + y->link[b].to] -=
                lambda * gospa_link_gain(overlap, a, b);
    mapper->work += (double)(x->start[i + 1] - x->start[i]) * (y->start[j + 1] - y->start[j]);
}

/* Makes a mapping, which may be the matching's own, the current one. Returns 0 if cancelled. */
GOSPA_PRIVATE int gospa_take_mapping(gospa_mapper *mapper, const int *column_of) {
    const gospa_overlap *overlap = &mapper->overlap;
    const gospa_program *program = overlap->program;
    for (int i = 0, pair = 0; i < overlap->rows; i++) {
        for (int j = 0; j < overlap->columns; j++, pair++) {
            mapper->margin[pair] = program->cost[pair] - program->penalty +
                                   program->lambda * gospa_pair_strength(overlap, i, j);
            mapper->barred_until[pair] = 0;
        }
        if (!gospa_after_row(mapper->call, overlap->columns))
            return 0;
    }
    for (int j = 0; j < overlap->columns; j++)
        mapper->matching.row_of[j] = -1;
    for (int i = 0; i < overlap->rows; i++) {
        if ((mapper->matching.column_of[i] = column_of[i]) >= 0)
            gospa_toggle_pair(mapper, i, column_of[i], 1);
        if (!gospa_after_row(mapper->call, overlap->columns))
            return 0;
    }
    return 1;
}

/* The change of cost if row i takes column j from row k, which takes i's own column l if that pays.
   Where i-k and j-l are links, the margins of the two old pairs both count the gain between them,
   and those of the new pairs do not count theirs. */
GOSPA_INLINE gospa_move gospa_rate_trade(const gospa_mapper *mapper, int i, int j, int k, int l) {
    const gospa_overlap *overlap = &mapper->overlap;
    const double *own = mapper->margin + (ptrdiff_t)i * overlap->columns;
    const double *other = mapper->margin + (ptrdiff_t)k * overlap->columns;
    int a = gospa_find_link(&overlap->x, i, k), b = a < 0 ? -1 : gospa_find_link(&overlap->y, j, l);
    gospa_move move = {i, j, 0, own[j] - own[l] - other[j]};
    double second = other[l];
    if (b >= 0) {
        double lambda = overlap->program->lambda;
        move.change -= lambda * gospa_link_gain(overlap, a, overlap->y.link[b].back);
        second -= lambda * gospa_link_gain(overlap, a, b);
    }
    move.trades = second <= mapper->noise;
    move.change += move.trades ? second : 0;
    return move;
}

/* Replaces `best` by any better move of row i that is not barred at move number `now`. */
GOSPA_PRIVATE void gospa_find_move(gospa_mapper *mapper, int i, int now, gospa_move *best) {
    const gospa_overlap *overlap = &mapper->overlap;
    int columns = overlap->columns, l = mapper->matching.column_of[i];
    const double *own = mapper->margin + (ptrdiff_t)i * columns;
    const int *barred_until = mapper->barred_until + (ptrdiff_t)i * columns;
    double undone = l < 0 ? 0 : own[l];
    gospa_move drop = {i, -1, 0, -undone};
    if (l >= 0 && drop.change < GOSPA_MIN(best->change, -mapper->noise))
        *best = drop;
    for (int j = 0; j < columns; j++) {
        int k = mapper->matching.row_of[j];
        gospa_move move = {i, j, 0, own[j] - undone};
        if (j == l || barred_until[j] > now)
            continue;
        if (k >= 0 && l >= 0)
            move = gospa_rate_trade(mapper, i, j, k, l);
        else if (k >= 0)
            move.change -= mapper->margin[k * columns + j];
        if (move.change < best->change &&
            !(move.trades && mapper->barred_until[k * columns + l] > now))
            *best = move;
    }
    mapper->work += columns;
}

/* Makes a move, and bars the pairs that it undoes until move number `until`. */
GOSPA_PRIVATE void gospa_make_move(gospa_mapper *mapper, gospa_move move, int until) {
    int columns = mapper->overlap.columns, l = mapper->matching.column_of[move.i];
    int k = move.j < 0 ? -1 : mapper->matching.row_of[move.j];
    if (l >= 0) {
        gospa_toggle_pair(mapper, move.i, l, -1);
        mapper->barred_until[move.i * columns + l] = until;
    }
    if (k >= 0) {
        gospa_toggle_pair(mapper, k, move.j, -1);
        mapper->barred_until[k * columns + move.j] = until;
    }
    if (move.j >= 0)
        gospa_toggle_pair(mapper, move.i, move.j, 1);
    if (move.trades)
        gospa_toggle_pair(mapper, k, l, 1);
}

/* Sweeps the rows until no move of one lowers the cost. Returns 0 if cancelled. */
GOSPA_PRIVATE int gospa_sweep_mapping(gospa_mapper *mapper) {
    int rows = mapper->overlap.rows;
    for (int step = 0, idle = 0; idle < rows && step < 50 * rows; step++, idle++) {
        gospa_move move = {-1, -1, 0, -mapper->noise};
        gospa_find_move(mapper, step % rows, 0, &move);
        if (move.i >= 0) {
            gospa_make_move(mapper, move, 0);
            idle = -1;
        }
        if (!gospa_after_row(mapper->call, mapper->overlap.columns))
            return 0;
    }
    return 1;
}

/* Takes the best move that is not barred, uphill if need be, until that has long found nothing
   better. Offers the best that it passes. */
GOSPA_PRIVATE int gospa_wander(gospa_mapper *mapper) {
    int rows = mapper->overlap.rows;
    double above_least = 0;
    gospa_offer_mapping(mapper, mapper->matching.column_of);
    for (int now = 0, idle = 0; idle < GOSPA_PATIENCE && mapper->work < GOSPA_MAPPING_WORK; now++) {
        gospa_move move = {-1, -1, 0, DBL_MAX};
        int first = (int)gospa_random_below(&mapper->random, (size_t)rows);
        for (int i = 0; i < rows; i++)
            gospa_find_move(mapper, (first + i) % rows, now, &move);
        if (move.i < 0)
            break;
        gospa_make_move(mapper, move, now + 4 + (int)gospa_random_below(&mapper->random, 12));
        above_least += move.change;
        idle = above_least < -mapper->noise ? 0 : idle + 1;
        if (above_least <= mapper->noise) {
            above_least = 0;
            gospa_offer_mapping(mapper, mapper->matching.column_of);
        }
        if (!gospa_after_row(mapper->call, mapper->overlap.columns))
            return 0;
    }
    return 1;
}

/* Finds the free column that appeals most to a row: by its w, by chance, and by its margin but for
   the weight that it may yet win back. */
GOSPA_PRIVATE void gospa_find_favourite(gospa_mapper *mapper, const double *w, int i) {
    const gospa_overlap *overlap = &mapper->overlap;
    mapper->favourite[i] = -1;
    mapper->appeal[i] = 0;
    for (int j = 0, pair = i * overlap->columns; j < overlap->columns; j++, pair++) {
        double weight, appeal;
        if (mapper->matching.row_of[j] >= 0)
            continue;
        weight = gospa_pair_strength(overlap, i, j);
        appeal = weight * (1 + 0.5 * (w[pair] + gospa_random_unit(&mapper->random)));
        appeal = overlap->program->lambda * appeal - mapper->margin[pair];
        if (appeal > mapper->appeal[i]) {
            mapper->favourite[i] = j;
            mapper->appeal[i] = appeal;
        }
    }
    mapper->work += overlap->columns;
}

/* Grows a mapping pair by pair. W is often an average of mappings, such as a ring's two directions,
   and the gains from the pairs already taken keep to one of them. */
GOSPA_PRIVATE int gospa_grow_mapping(gospa_mapper *mapper, const double *w) {
    const gospa_links *x = &mapper->overlap.x;
    int rows = mapper->overlap.rows, *column_of = mapper->matching.column_of, last = -1;
    for (int i = 0; i < rows; i++)
        column_of[i] = -1;
    if (!gospa_take_mapping(mapper, column_of))
        return 0;
    for (;;) {
        int next = -1;
        for (int i = 0; i < rows; i++) {
            if (column_of[i] >= 0)
                continue;
            if (last < 0 || mapper->favourite[i] == column_of[last] ||
                gospa_find_link(x, last, i) >= 0)
                gospa_find_favourite(mapper, w, i);
            if (mapper->favourite[i] >= 0 && (next < 0 || mapper->appeal[i] > mapper->appeal[next]))
                next = i;
        }
        if ((last = next) < 0)
            return 1;
        gospa_toggle_pair(mapper, last, mapper->favourite[last], 1);
        if (!gospa_after_row(mapper->call, mapper->overlap.columns))
            return 0;
    }
}

/* Takes the mapping with the most of W, whose entries are each scaled at random by up to `blur`. */
GOSPA_PRIVATE int gospa_project_mapping(gospa_mapper *mapper, const double *w, double blur) {
    int rows = mapper->overlap.rows, columns = mapper->overlap.columns;
    for (int i = 0; i < rows && gospa_after_row(mapper->call, columns); i++)
        for (int pair = i * columns; pair < (i + 1) * columns; pair++)
            mapper->margin[pair] = -w[pair] * (1 + blur * gospa_random_unit(&mapper->random));
    gospa_hungarian_set(&mapper->matching, rows, columns, mapper->margin, columns, 0);
    mapper->work += 4.0 * rows * columns;
    return gospa_match_rows(mapper->call, &mapper->matching) &&
           gospa_take_mapping(mapper, mapper->matching.column_of);
}

/* Improves the best mapping from a W with a number for each pair of nodes. Both ways of rounding
   are tried at least once. Returns 0 if cancelled. */
GOSPA_PRIVATE int gospa_round_mapping(gospa_mapper *mapper, const double *w) {
    mapper->work = 0;
    for (int round = 0; round < GOSPA_ROUNDS_OF_MAPPING; round++) {
        int rounded =
            round % 4 ? gospa_grow_mapping(mapper, w) : gospa_project_mapping(mapper, w, round);
        if (!rounded || !gospa_sweep_mapping(mapper) || !gospa_wander(mapper) ||
            !gospa_advance(mapper->call, 0))
            return 0;
        if (mapper->score.cost == 0 || (round > 0 && mapper->work > GOSPA_MAPPING_WORK))
            break;
    }
    return 1;
}

#endif /* GOSPA_METRIC_MAPPING_H */
