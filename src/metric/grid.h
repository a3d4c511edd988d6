/* ---- A program laid out for vector instructions ----

A line holds one row of every matrix, each padded to `stride` numbers. Rows are sorted by degree and
taken in groups of four. A W adds whole rows, so a group has slots that each name four rows and four
weights. W B moves numbers within a row, so each block of columns (one vector) has moves that each
load a window of the row, pick a number from it for every lane, and weigh it. */
#ifndef GOSPA_METRIC_GRID_H
#define GOSPA_METRIC_GRID_H

#include "../core/lanes.h"
#include "program.h"

#define GOSPA_GROUP 4
#define GOSPA_WIDEST 16

/* The matrices in a line. The last three come again for a directed pair's second term. */
enum {
    GOSPA_COST,      /* cost - penalty */
    GOSPA_REFLECTED, /* 2 w+ - w */
    GOSPA_TRIAL,     /* w+ of a run's last step */
    GOSPA_W_ANCHOR,
    GOSPA_W_STEP,
    GOSPA_Z,
    GOSPA_Z_ANCHOR,
    GOSPA_Z_STEP,
    GOSPA_FIELDS,
    GOSPA_TERM_FIELDS = GOSPA_FIELDS - GOSPA_Z
};

/* The vectors along the margins, each with a number for every row and then for every column. */
enum {
    GOSPA_SIZE,
    GOSPA_DUAL, /* u, then v */
    GOSPA_DUAL_ANCHOR,
    GOSPA_DUAL_STEP,
    GOSPA_SUM,
    GOSPA_DEGREE, /* the absolute weights in a row of each term's matrices; two vectors */
    GOSPA_SPARE = GOSPA_DEGREE + 2,
    GOSPA_MARGINS
};

/* One of the operators r^t. */
typedef struct gospa_stencil {
    int *first_slot; /* for each group, and one past the last */
    int *slot_line;  /* four for each slot: where a line starts */
    void *slot_weight;
    int *first_move; /* for each block, and one past the last */
    int *move_window;
    int *move_pick; /* a vector for each move: which number of the window a lane takes */
    void *move_weight;
} gospa_stencil;

/* What a set of lanes can do. */
typedef struct gospa_lane_kind {
    int width;
    int picks; /* it can permute a window of this many vectors: 0, 1 or 2 */
    int is_double;
} gospa_lane_kind;

typedef struct gospa_grid {
    gospa_call *call;
    gospa_lane_kind kind;
    int terms, groups, blocks;
    int span;           /* the blocks, if a whole row stays in registers; otherwise 0 */
    size_t stride;      /* of a matrix within a line */
    size_t line;        /* the numbers in a line */
    size_t height;      /* where the columns start in a margin */
    size_t margin;      /* the numbers in a margin */
    int *place;         /* the line of each of the program's rows */
    int deepest;        /* the most products in one entry of r^t */
    long group_work;    /* vector operations in a pass over a group */
    long work_unpolled; /* since the host could last cancel */
    void *lines, *margins;
    gospa_stencil stencil[2];
} gospa_grid;

GOSPA_PRIVATE int gospa_grid_new(gospa_call *call, gospa_extent extent, gospa_grid *grid) {
    size_t rows = gospa_round_up((size_t)extent.rows, GOSPA_WIDEST);
    size_t columns = gospa_round_up((size_t)extent.columns, GOSPA_WIDEST);
    size_t longest = GOSPA_MAX(rows, columns), entries = (size_t)extent.entries;
    size_t fields = GOSPA_Z + GOSPA_TERM_FIELDS * (size_t)extent.terms;
    size_t dense = longest * (longest + GOSPA_WIDEST);
    size_t in_slots = GOSPA_MIN(GOSPA_GROUP * entries, dense);
    size_t in_moves = GOSPA_MIN(GOSPA_WIDEST * entries, dense);
    memset(grid, 0, sizeof *grid);
    grid->call = call;
    for (int term = 0; term < extent.terms; term++) {
        gospa_stencil *stencil = &grid->stencil[term];
        int *indices = GOSPA_SCRATCH(call, int, in_moves + in_slots + entries + 2 * longest + 2);
        double *weights = GOSPA_SCRATCH(call, double, in_moves + in_slots);
        if (!indices || !weights)
            return 0;
        stencil->move_pick = indices;
        stencil->slot_line = indices + in_moves;
        stencil->move_window = stencil->slot_line + in_slots;
        stencil->first_slot = stencil->move_window + entries;
        stencil->first_move = stencil->first_slot + longest + 1;
        stencil->move_weight = weights;
        stencil->slot_weight = weights + in_moves;
    }
    grid->place = GOSPA_SCRATCH(call, int, 2 * longest);
    grid->margins = GOSPA_SCRATCH(call, double, (rows + columns) * GOSPA_MARGINS);
    grid->lines = GOSPA_SCRATCH(call, double, gospa_product(rows, fields * columns + GOSPA_WIDEST));
    return grid->lines != NULL;
}

GOSPA_INLINE void gospa_grid_put(const gospa_grid *grid, void *array, size_t at, double value) {
    if (grid->kind.is_double)
        ((double *)array)[at] = value;
    else
        ((float *)array)[at] = (float)value;
}

GOSPA_INLINE double gospa_grid_get(const gospa_grid *grid, const void *array, size_t at) {
    return grid->kind.is_double ? ((const double *)array)[at] : ((const float *)array)[at];
}

/* Called for each group of a pass, so that the host can cancel within a step of a large pair. */
GOSPA_INLINE int gospa_grid_goes_on(gospa_grid *grid) {
    if ((grid->work_unpolled += grid->group_work) < 1L << 21)
        return 1;
    if (!gospa_advance(grid->call, 0))
        return 0;
    grid->work_unpolled = 0;
    return 1;
}

GOSPA_INLINE int gospa_row_length(const gospa_sparse *matrix, int row) {
    return matrix->start[row + 1] - matrix->start[row];
}

/* Rows of like degree share a group, and so waste few slots. Fills `place` and its inverse. */
GOSPA_PRIVATE void gospa_grid_sort_rows(gospa_grid *grid, const gospa_sparse *edges, int *row_at) {
    int next[9] = {0};
    for (int i = 0; i < edges->order; i++)
        next[8 - GOSPA_MIN(gospa_row_length(edges, i), 7)]++;
    for (int bin = 1; bin < 8; bin++)
        next[bin] += next[bin - 1];
    for (int i = 0; i < edges->order; i++) {
        grid->place[i] = next[7 - GOSPA_MIN(gospa_row_length(edges, i), 7)]++;
        row_at[grid->place[i]] = i;
    }
}

/* Returns the most slots in a group. */
GOSPA_PRIVATE int gospa_grid_fill_slots(const gospa_grid *grid, const gospa_stencil *stencil,
                                        const gospa_sparse *edges, const int *row_at,
                                        double scale) {
    int most = 0;
    stencil->first_slot[0] = 0;
    for (int group = 0; group < grid->groups; group++) {
        const int *rows = row_at + (size_t)group * GOSPA_GROUP;
        int present = GOSPA_MIN(GOSPA_GROUP, edges->order - group * GOSPA_GROUP), count = 0;
        size_t at = (size_t)stencil->first_slot[group] * GOSPA_GROUP;
        for (int k = 0; k < present; k++)
            count = GOSPA_MAX(count, gospa_row_length(edges, rows[k]));
        for (int slot = 0; slot < count; slot++)
            for (int k = 0; k < GOSPA_GROUP; k++, at++) {
                int used = k < present && slot < gospa_row_length(edges, rows[k]);
                int entry = used ? edges->start[rows[k]] + slot : 0;
                stencil->slot_line[at] = grid->place[edges->column[entry]] * (int)grid->line;
                gospa_grid_put(grid, stencil->slot_weight, at, edges->value[entry] * scale * used);
            }
        stencil->first_slot[group + 1] = stencil->first_slot[group] + count;
        most = GOSPA_MAX(most, count);
    }
    return most;
}

/* Makes the next move of a block from its lanes' untaken entries, next[lane] up to end[lane]. The
   window starts at the leftmost of them. Returns 0 if none is left. */
GOSPA_PRIVATE int gospa_grid_add_move(const gospa_grid *grid, const gospa_stencil *stencil,
                                      const gospa_sparse *edges, int *next, const int *end,
                                      int lanes, int move, double scale) {
    int width = grid->kind.width, shift = grid->kind.picks ? 0 : 1; /* lanes that cannot pick */
    int reach = shift ? 1 : width * GOSPA_MAX(grid->span, 1), window = INT_MAX;
    size_t first = (size_t)move * (size_t)width;
    for (int lane = 0; lane < lanes; lane++)
        if (next[lane] < end[lane])
            window = GOSPA_MIN(window, edges->column[next[lane]] - shift * lane);
    if (window == INT_MAX)
        return 0;
    stencil->move_window[move] = window = GOSPA_MIN(window, (int)grid->stride - reach);
    for (int lane = 0; lane < width; lane++) {
        int pick = lane < lanes && next[lane] < end[lane]
                       ? edges->column[next[lane]] - shift * lane - window
                       : reach;
        stencil->move_pick[first + (size_t)lane] = pick < reach ? pick : 0;
        gospa_grid_put(grid, stencil->move_weight, first + (size_t)lane,
                       pick < reach ? edges->value[next[lane]++] * scale : 0);
    }
    return 1;
}

/* Returns the most moves in a block. */
GOSPA_PRIVATE int gospa_grid_fill_moves(const gospa_grid *grid, const gospa_stencil *stencil,
                                        const gospa_sparse *edges, double scale) {
    int most = 0, moves = 0, next[GOSPA_WIDEST];
    stencil->first_move[0] = 0;
    for (int block = 0; block < grid->blocks; block++) {
        int first = block * grid->kind.width;
        int lanes = GOSPA_MIN(grid->kind.width, edges->order - first);
        const int *start = edges->start + first;
        for (int lane = 0; lane < lanes; lane++)
            next[lane] = start[lane];
        while (gospa_grid_add_move(grid, stencil, edges, next, start + 1, lanes, moves, scale))
            moves++;
        stencil->first_move[block + 1] = moves;
        most = GOSPA_MAX(most, moves - stencil->first_move[block]);
    }
    return most;
}

/* Puts the sizes and degrees of a graph's classes in the margins, from `first` on. */
GOSPA_PRIVATE void gospa_grid_fill_margins(const gospa_grid *grid, const gospa_shape *shape,
                                           const int *place, size_t first, double scale) {
    for (int k = 0; k < shape->classes; k++) {
        size_t at = first + (size_t)(place ? place[k] : k);
        gospa_grid_put(grid, grid->margins, GOSPA_SIZE * grid->margin + at, shape->size[k]);
        for (int term = 0; term < grid->terms; term++) {
            const gospa_sparse *edges = &shape->edges[place ? term : 1 - term];
            double degree = 0;
            for (int entry = edges->start[k]; entry < edges->start[k + 1]; entry++)
                degree += fabs(edges->value[entry]);
            gospa_grid_put(grid, grid->margins, (size_t)(GOSPA_DEGREE + term) * grid->margin + at,
                           degree * scale);
        }
    }
}

/* Roughly the time of a step, to choose which graph goes along the rows. */
GOSPA_PRIVATE int gospa_grid_price(gospa_lane_kind kind, int rows, int columns) {
    int blocks = (columns + kind.width - 1) / kind.width;
    return (rows + GOSPA_GROUP - 1) / GOSPA_GROUP * blocks * (blocks <= kind.picks ? 2 : 3);
}

/* Lays out everything but the matrices, with the weights multiplied by `scale`. */
GOSPA_PRIVATE void gospa_grid_set(gospa_grid *grid, const gospa_program *program,
                                  gospa_lane_kind kind, double scale) {
    const gospa_shape *x = program->x, *y = program->y;
    int *row_at = grid->place + program->rows, is_light;
    grid->kind = kind;
    grid->terms = program->terms;
    grid->groups = (program->rows + GOSPA_GROUP - 1) / GOSPA_GROUP;
    grid->blocks = (program->columns + kind.width - 1) / kind.width;
    is_light = x->edges[0].start[program->rows] <= 4096; /* a whole run needs no poll */
    grid->span = grid->terms == 1 && grid->blocks <= kind.picks && is_light ? grid->blocks : 0;
    grid->stride = (size_t)grid->blocks * (size_t)kind.width;
    grid->line = grid->stride * (size_t)(GOSPA_Z + GOSPA_TERM_FIELDS * grid->terms) + GOSPA_WIDEST;
    grid->height =
        gospa_round_up((size_t)program->rows, (size_t)GOSPA_MAX(kind.width, GOSPA_GROUP));
    grid->margin = grid->height + grid->stride;
    memset(grid->margins, 0,
           GOSPA_MARGINS * grid->margin * (kind.is_double ? sizeof(double) : sizeof(float)));
    gospa_grid_sort_rows(grid, &x->edges[0], row_at);
    gospa_grid_fill_margins(grid, x, grid->place, 0, scale);
    gospa_grid_fill_margins(grid, y, NULL, grid->height, scale);
    grid->deepest = 0;
    for (int term = 0; term < grid->terms; term++) {
        const gospa_stencil *stencil = &grid->stencil[term];
        grid->deepest += gospa_grid_fill_slots(grid, stencil, &x->edges[term], row_at, scale) +
                         gospa_grid_fill_moves(grid, stencil, &y->edges[1 - term], scale);
    }
    grid->group_work = (long)GOSPA_GROUP * grid->blocks * (grid->deepest + 8);
    grid->work_unpolled = 0;
}

#endif /* GOSPA_METRIC_GRID_H */
