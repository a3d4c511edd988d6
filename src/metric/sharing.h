/* ---- A lower bound on the cost of mappings, by Lagrangian relaxation ----

The relaxed program is a weak bound on mappings; this one is nearly tight. The gain of a link on a
link is shared between the two pairs at its ends. Each pair then takes the best matching of its own
links, whatever its neighbours do, and the best matching of pairs at those prices is a lower bound,
for any shares. A subgradient step moves a share away from an end that claims it alone. */
#ifndef GOSPA_METRIC_SHARING_H
#define GOSPA_METRIC_SHARING_H

#include "hungarian.h"
#include "overlap.h"

enum {
    GOSPA_OPEN,
    GOSPA_FORBIDDEN,
    GOSPA_FORCED
};

typedef struct gospa_sharing {
    const gospa_overlap *overlap;
    double penalty, lambda; /* in place of the program's */
    gospa_hungarian pairs;  /* of open pairs, at their prices */
    gospa_hungarian local;  /* of the links at one pair */
    double *local_cost;     /* for that */
    double *share;          /* of link a on link b, for the pair that they leave */

    /* For each pair: */
    unsigned char *state;
    double *base;         /* its price before any gain */
    double *price;        /* 1 unless it is open */
    unsigned char *stale; /* its price is out of date */
    double *disputes;     /* the sum of the shares that it has claimed alone */

    int *trail, trail_length; /* the pairs that are not open, oldest first */
    int *mapping;             /* the forced pairs and the matched ones */
    int *claim;         /* for each link of x, the link of y that its pair claims alone, or -1 */
    double forced_cost; /* P/2 (n + m) and the prices of the forced pairs */
    double work;        /* in entries looked at */
} gospa_sharing;

GOSPA_PRIVATE int gospa_sharing_new(gospa_call *call, gospa_extent extent, gospa_sharing *sharing) {
    int nodes = GOSPA_MAX(extent.rows, extent.columns), pairs = extent.rows * extent.columns;
    int link_pairs =
        gospa_most_links(extent, extent.rows) * gospa_most_links(extent, extent.columns);
    sharing->share = GOSPA_SCRATCH(call, double, link_pairs);
    sharing->local_cost = GOSPA_SCRATCH(call, double, pairs);
    sharing->state = GOSPA_SCRATCH(call, unsigned char, pairs);
    sharing->base = GOSPA_SCRATCH(call, double, pairs);
    sharing->price = GOSPA_SCRATCH(call, double, pairs);
    sharing->stale = GOSPA_SCRATCH(call, unsigned char, pairs);
    sharing->disputes = GOSPA_SCRATCH(call, double, pairs);
    sharing->trail = GOSPA_SCRATCH(call, int, pairs);
    sharing->mapping = GOSPA_SCRATCH(call, int, nodes);
    sharing->claim = GOSPA_SCRATCH(call, int, gospa_most_links(extent, nodes));
    return gospa_hungarian_new(call, nodes, &sharing->pairs) &&
           gospa_hungarian_new(call, nodes, &sharing->local);
}

GOSPA_INLINE double *gospa_share_of(const gospa_sharing *sharing, int a, int b) {
    const gospa_overlap *overlap = sharing->overlap;
    return sharing->share + (ptrdiff_t)a * overlap->y.start[overlap->columns] + b;
}

/* The most that an open pair can gain by its links, and in local.column_of how. It gets the whole
   gain on a forced neighbour. */
GOSPA_PRIVATE double gospa_match_links(gospa_sharing *sharing, int i, int j) {
    const gospa_overlap *overlap = sharing->overlap;
    const gospa_links *x = &overlap->x, *y = &overlap->y;
    gospa_hungarian *local = &sharing->local;
    int a = x->start[i], b = y->start[j], clash = 0;
    int rows = x->start[i + 1] - a, columns = y->start[j + 1] - b;
    double *cost = sharing->local_cost, sum = 0;
    gospa_hungarian_set(local, rows, columns, cost, columns, 0);
    for (int row = 0; row < rows; row++, cost += columns) {
        const unsigned char *state =
            sharing->state + (ptrdiff_t)x->link[a + row].to * overlap->columns;
        const double *share = gospa_share_of(sharing, a + row, b);
        double least = 0;
        int best = -1;
        for (int column = 0; column < columns; column++) {
            int neighbour = state[y->link[b + column].to];
            cost[column] = neighbour == GOSPA_OPEN ? -share[column] : 0;
            if (neighbour == GOSPA_FORCED)
                cost[column] = -sharing->lambda * gospa_link_gain(overlap, a + row, b + column);
            best = cost[column] < least ? column : best;
            least = GOSPA_MIN(cost[column], least);
        }
        local->u[row] = least;
        sum += least;
        if (best >= 0 && local->row_of[best] >= 0)
            clash = 1;
        else if (best >= 0)
            local->row_of[local->column_of[row] = best] = row;
    }
    sharing->work += 8 + rows * columns;
    if (!clash)
        return -sum;
    for (int row = 0; row < rows; row++)
        if (local->column_of[row] < 0 && local->u[row] < 0) {
            gospa_match_row(local, row);
            sharing->work += 4 * columns;
        }
    sum = 0;
    for (int row = 0; row < rows; row++)
        if (local->column_of[row] >= 0)
            sum += sharing->local_cost[row * columns + local->column_of[row]];
    return -sum;
}

/* Changes the state of a pair, on which the prices of its neighbours depend. */
GOSPA_PRIVATE void gospa_set_pair(gospa_sharing *sharing, int pair, int state) {
    const gospa_overlap *overlap = sharing->overlap;
    const gospa_links *x = &overlap->x, *y = &overlap->y;
    int i = pair / overlap->columns, j = pair % overlap->columns;
    sharing->state[pair] = (unsigned char)state;
    sharing->stale[pair] = 1;
    sharing->price[pair] = 1;
    for (int a = x->start[i]; a < x->start[i + 1]; a++)
        for (int b = y->start[j]; b < y->start[j + 1]; b++)
            sharing->stale[x->link[a].to * overlap->columns + y->link[b].to] = 1;
    sharing->work += (x->start[i + 1] - x->start[i]) * (y->start[j + 1] - y->start[j]);
    if (state != GOSPA_OPEN)
        sharing->trail[sharing->trail_length++] = pair;
}

/* Sets `mapping` to the forced pairs, and `forced_cost`. */
GOSPA_PRIVATE void gospa_price_forced(gospa_sharing *sharing) {
    const gospa_overlap *overlap = sharing->overlap;
    const gospa_links *x = &overlap->x;
    sharing->forced_cost = sharing->penalty / 2 * (overlap->rows + overlap->columns);
    for (int i = 0; i < overlap->rows; i++)
        sharing->mapping[i] = -1;
    for (int k = 0; k < sharing->trail_length; k++) {
        int pair = sharing->trail[k], i, j;
        if (sharing->state[pair] != GOSPA_FORCED)
            continue;
        i = pair / overlap->columns;
        j = sharing->mapping[i] = pair % overlap->columns;
        sharing->forced_cost += sharing->base[pair];
        for (int a = x->start[i]; a < x->start[i + 1]; a++) {
            int l = sharing->mapping[x->link[a].to];
            int b = l < 0 ? -1 : gospa_find_link(&overlap->y, j, l);
            if (b >= 0)
                sharing->forced_cost -= sharing->lambda * gospa_link_gain(overlap, a, b);
        }
    }
}

GOSPA_INLINE int gospa_is_forced_row(const gospa_sharing *sharing, int i) {
    int j = sharing->mapping[i];
    return j >= 0 && sharing->state[i * sharing->pairs.columns + j] == GOSPA_FORCED;
}

/* Brings the prices of a row's open pairs up to date. */
GOSPA_INLINE void gospa_price_row(gospa_sharing *sharing, int i) {
    int columns = sharing->pairs.columns;
    for (int j = 0, pair = i * columns; j < columns; j++, pair++)
        if (sharing->stale[pair] && sharing->state[pair] == GOSPA_OPEN) {
            sharing->price[pair] = sharing->base[pair] - gospa_match_links(sharing, i, j);
            sharing->stale[pair] = 0;
        }
}

/* The bound for the present prices. Completes `mapping` by the matching that gives it. */
GOSPA_PRIVATE double gospa_relax_pairs(gospa_sharing *sharing) {
    gospa_hungarian *pairs = &sharing->pairs;
    int rows = pairs->rows, columns = pairs->columns;
    double bound = sharing->forced_cost;
    gospa_hungarian_set(pairs, rows, columns, sharing->price, columns, 0);
    for (int i = 0; i < rows; i++)
        if (!gospa_is_forced_row(sharing, i))
            gospa_match_row(pairs, i);
    for (int i = 0; i < rows; i++)
        if (!gospa_is_forced_row(sharing, i) && (sharing->mapping[i] = pairs->column_of[i]) >= 0)
            bound += sharing->price[i * columns + pairs->column_of[i]];
    sharing->work += 3 * rows * columns;
    return bound;
}

/* Forbids the open pairs that would raise the bound by more than `room`. */
GOSPA_PRIVATE void gospa_forbid_dear_pairs(gospa_sharing *sharing, double room) {
    const gospa_hungarian *pairs = &sharing->pairs;
    for (int i = 0, pair = 0; i < pairs->rows; i++)
        for (int j = 0; j < pairs->columns; j++, pair++)
            if (sharing->state[pair] == GOSPA_OPEN &&
                sharing->price[pair] - pairs->u[i] - pairs->v[j] > room)
                gospa_set_pair(sharing, pair, GOSPA_FORBIDDEN);
}

/* Finds the claims of the matched pairs, and keeps those that the other end does not return.
   Returns how many there are. */
GOSPA_PRIVATE int gospa_find_disputes(gospa_sharing *sharing) {
    const gospa_overlap *overlap = sharing->overlap;
    const gospa_links *x = &overlap->x, *y = &overlap->y;
    int *claim = sharing->claim, count = 0;
    for (int i = 0; i < overlap->rows; i++) {
        int j = sharing->pairs.column_of[i];
        if (j >= 0)
            gospa_match_links(sharing, i, j);
        for (int a = x->start[i]; a < x->start[i + 1]; a++) {
            int column = j < 0 ? -1 : sharing->local.column_of[a - x->start[i]];
            int k = x->link[a].to, back = x->link[a].back;
            claim[a] = column < 0 || gospa_is_forced_row(sharing, k) ? -1 : y->start[j] + column;
            if (claim[a] >= 0 && k < i && claim[back] == y->link[claim[a]].back) {
                claim[a] = claim[back] = -1;
                count--;
            }
            count += claim[a] >= 0;
        }
    }
    return count;
}

/* Moves `step` of each disputed share to the other end. */
GOSPA_PRIVATE void gospa_move_shares(gospa_sharing *sharing, double step) {
    const gospa_overlap *overlap = sharing->overlap;
    const gospa_links *x = &overlap->x, *y = &overlap->y;
    for (int i = 0; i < overlap->rows; i++)
        for (int a = x->start[i]; a < x->start[i + 1]; a++) {
            int b = sharing->claim[a], pair = i * overlap->columns + sharing->mapping[i];
            double *own;
            if (b < 0)
                continue;
            own = gospa_share_of(sharing, a, b);
            sharing->disputes[pair] += *own;
            *own = GOSPA_MAX(*own - step, 0);
            *gospa_share_of(sharing, x->link[a].back, y->link[b].back) =
                sharing->lambda * gospa_link_gain(overlap, a, b) - *own;
            sharing->stale[pair] = 1;
            sharing->stale[x->link[a].to * overlap->columns + y->link[b].to] = 1;
        }
}

/* Opens every pair, with equal shares. No node cost counts for more than `dearest`. */
GOSPA_PRIVATE void gospa_sharing_set(gospa_sharing *sharing, const gospa_overlap *overlap,
                                     double penalty, double lambda, double dearest) {
    int rows = overlap->rows, columns = overlap->columns;
    sharing->overlap = overlap;
    sharing->penalty = penalty;
    sharing->lambda = lambda;
    sharing->trail_length = 0;
    gospa_hungarian_set(&sharing->pairs, rows, columns, sharing->price, columns, 0);
    for (int i = 0, pair = 0; i < rows; i++)
        for (int j = 0; j < columns; j++, pair++) {
            sharing->base[pair] = GOSPA_MIN(overlap->program->cost[pair], dearest) - penalty +
                                  lambda * gospa_pair_strength(overlap, i, j);
            sharing->state[pair] = GOSPA_OPEN;
            sharing->stale[pair] = 1;
        }
    for (int a = 0; a < overlap->x.start[rows]; a++)
        for (int b = 0; b < overlap->y.start[columns]; b++)
            *gospa_share_of(sharing, a, b) = lambda * gospa_link_gain(overlap, a, b) / 2;
}

#endif /* GOSPA_METRIC_SHARING_H */
