/* ---- The exact kernel ----

The paper takes features from the eigenvectors of the node kernel K, but Sylvester's determinant
identity removes them. Let Z mark each node of a part with its class, G = Z' (L + eta I)^-1 Z, and
H = 2 gamma G^-1. With K between the classes of two parts,

    FLG = (|H_X| |H_X + 2 K_XX| |H_Y| |H_Y + 2 K_YY|)^(1/4) / |diag(H_X, H_Y) + K|^(1/2)

So a pair costs one Cholesky factorisation, and no eigenvalue has to be judged to be zero. */
#ifndef GOSPA_MLG_EXACT_H
#define GOSPA_MLG_EXACT_H

#include "jacobi.h"
#include "levels.h"

/* Graphs climb together, to share their classes, until they have this many nodes on a side. */
#define GOSPA_MLG_TILE_NODES 512

typedef struct gospa_mlg_summand {
    int count;
    int *classes;      /* of the level below */
    double *precision; /* H, packed */
    double log_norm;   /* log (|H| |H + 2 K|) / 4 */
} gospa_mlg_summand;

typedef struct gospa_mlg_exact_job {
    const gospa_mlg_climb *climb;
    gospa_mlg_summand *summands; /* by class */
    double *work;
    size_t work_size; /* for each worker */
} gospa_mlg_exact_job;

/* Rows `at` onward of a packed matrix: H + weight K on the diagonal block, K with `left` before. */
GOSPA_PRIVATE void gospa_mlg_fill_rows(const gospa_mlg_level *below, const gospa_mlg_summand *left,
                                       const gospa_mlg_summand *summand, double weight,
                                       double *matrix) {
    int at = left ? left->count : 0;
    const double *precision = summand->precision;
    matrix += gospa_mlg_packed_size(at);
    for (int i = 0; i < summand->count; i++) {
        const double *kernel = gospa_mlg_class_row(below, summand->classes[i]);
        for (int j = 0; j < at; j++)
            *matrix++ = kernel[left->classes[j]];
        for (int j = 0; j <= i; j++)
            *matrix++ = *precision++ + weight * kernel[summand->classes[j]];
    }
}

GOSPA_PRIVATE void gospa_mlg_prepare_summand(void *data, size_t index, int worker) {
    const gospa_mlg_exact_job *job = (const gospa_mlg_exact_job *)data;
    const gospa_mlg_climb *climb = job->climb;
    gospa_call *call = climb->call;
    gospa_mlg_part *part = &climb->surveyors[worker].part;
    gospa_mlg_summand *summand = &job->summands[index];
    size_t most = (size_t)climb->level.most_nodes, width;
    double *u = job->work + (size_t)worker * job->work_size, *laplacian = u + most * most;
    gospa_mlg_triangle matrix;
    gospa_mlg_take(climb, climb->level.example[index], part);
    for (int i = 0; i < part->count; i++)
        gospa_mlg_find_or_add(summand->classes, &summand->count,
                              gospa_mlg_class_below(climb, part, i));
    matrix = gospa_mlg_packed(laplacian + climb->level.most_entries, summand->count);
    width = (size_t)summand->count;
    for (int i = 0; i < part->count; i++)
        for (size_t a = 0; a < width; a++)
            u[(size_t)i * width + a] = summand->classes[a] == gospa_mlg_class_below(climb, part, i);
    if (!gospa_mlg_covariance(call, part, climb->options->eta, u, matrix.order, laplacian,
                              matrix.value) ||
        !gospa_mlg_factorise(call, &matrix))
        return;
    summand->log_norm =
        matrix.order * log(2 * climb->options->gamma) - gospa_mlg_log_determinant(&matrix);
    for (size_t i = 0; i < width * width; i++)
        u[i] = i % (width + 1) == 0 ? sqrt(2 * climb->options->gamma) : 0;
    gospa_mlg_inverse_form(call, &matrix, u, matrix.order, summand->precision);
    gospa_mlg_fill_rows(&climb->below, NULL, summand, 2, matrix.value);
    if (gospa_advance(call, 0) && gospa_mlg_factorise(call, &matrix))
        summand->log_norm = (summand->log_norm + gospa_mlg_log_determinant(&matrix)) / 4;
}

/* A class against those with a smaller key, an order that no other graph in the call can change. */
GOSPA_PRIVATE void gospa_mlg_exact_row(void *data, size_t index, int worker) {
    const gospa_mlg_exact_job *job = (const gospa_mlg_exact_job *)data;
    const gospa_mlg_climb *climb = job->climb;
    const gospa_mlg_level *level = &climb->level;
    const gospa_mlg_summand *x = &job->summands[index];
    double *work = job->work + (size_t)worker * job->work_size;
    double *row = gospa_mlg_class_row(level, (int)index);
    row[index] = 1;
    for (int other = 0; other < level->class_count; other++) {
        const gospa_mlg_summand *y = &job->summands[other];
        gospa_mlg_triangle joint = gospa_mlg_packed(work, x->count + y->count);
        double log_value;
        if (level->key[level->example[other]] >= level->key[level->example[index]])
            continue;
        gospa_mlg_fill_rows(&climb->below, NULL, x, 1, work);
        gospa_mlg_fill_rows(&climb->below, x, y, 1, work);
        if (!gospa_mlg_factorise(climb->call, &joint))
            return;
        log_value = x->log_norm + y->log_norm - gospa_mlg_log_determinant(&joint) / 2;
        row[other] = gospa_mlg_class_row(level, other)[index] = exp(GOSPA_MIN(log_value, 0));
    }
    gospa_advance(climb->call, 0);
}

GOSPA_PRIVATE gospa_mlg_summand *gospa_mlg_new_summands(gospa_call *call,
                                                        const gospa_mlg_level *level) {
    gospa_mlg_summand *summands = GOSPA_SCRATCH(call, gospa_mlg_summand, level->class_count);
    size_t nodes = 0, entries = 0;
    int *classes;
    double *precision;
    for (int c = 0; c < level->class_count; c++) {
        nodes += (size_t)level->size[level->example[c]];
        entries = GOSPA_MIN(entries, SIZE_MAX / 2) +
                  gospa_mlg_packed_size(level->size[level->example[c]]);
    }
    classes = GOSPA_SCRATCH(call, int, nodes);
    precision = GOSPA_SCRATCH(call, double, entries);
    if (!precision)
        return NULL;
    for (int c = 0; c < level->class_count; c++) {
        summands[c].classes = classes;
        summands[c].precision = precision;
        classes += level->size[level->example[c]];
        precision += gospa_mlg_packed_size(level->size[level->example[c]]);
    }
    return summands;
}

GOSPA_PRIVATE int gospa_mlg_exact_level(gospa_mlg_climb *climb) {
    gospa_call *call = climb->call;
    gospa_block *mark = call->scratch.newest;
    size_t classes = (size_t)climb->level.class_count;
    gospa_mlg_exact_job job;
    job.climb = climb;
    job.summands = gospa_mlg_new_summands(call, &climb->level);
    /* The joint triangle of two parts, which also holds one part's U, Laplacian and G. */
    job.work_size =
        gospa_round_up(gospa_mlg_packed_size(2 * climb->level.most_nodes), GOSPA_MLG_BLOCK);
    job.work = GOSPA_SCRATCH(call, double,
                             gospa_product(job.work_size, (size_t)gospa_workers(call, classes)));
    if (!job.work || !gospa_parallel(call, classes, gospa_mlg_prepare_summand, &job) ||
        !gospa_parallel(call, classes, gospa_mlg_exact_row, &job))
        return 0;
    gospa_rewind(call, &call->scratch, mark);
    return gospa_advance(call, 1);
}

GOSPA_PRIVATE double gospa_mlg_base_kernel(const gospa_mlg_climb *climb, int x, int y) {
    if (climb->kind > 0)
        return gospa_mlg_dot(gospa_mlg_attributes(climb, x), gospa_mlg_attributes(climb, y),
                             climb->kind);
    if (!climb->options->label_kernel)
        return x == y;
    return gospa_mlg_label_kernel(climb->call, climb->options, gospa_mlg_label(climb, x),
                                  gospa_mlg_label(climb, y));
}

/* The check of each 2 x 2 minor catches a distance that is given for a kernel. */
GOSPA_PRIVATE int gospa_mlg_exact_base(const gospa_mlg_climb *climb) {
    const gospa_mlg_level *level = &climb->level;
    for (int i = 0; i < level->class_count && gospa_mlg_next_row(climb->call, i); i++) {
        double *row = gospa_mlg_class_row(level, i);
        for (int j = i; j >= 0; j--) {
            double *other = gospa_mlg_class_row(level, j);
            row[j] = other[i] = gospa_mlg_base_kernel(climb, level->example[i], level->example[j]);
            if (row[i] < 0 || row[j] * row[j] > row[i] * other[j] * (1 + GOSPA_MLG_INDEFINITE))
                return gospa_mlg_indefinite(climb->call);
        }
    }
    return !gospa_failed(climb->call);
}

/* A run of graphs from one side of the matrix. */
typedef struct gospa_mlg_tile {
    const gospa_mlg_graph *graphs;
    size_t count; /* of the side */
    size_t first, end;
} gospa_mlg_tile;

GOSPA_PRIVATE int gospa_mlg_next_tile(gospa_mlg_tile *tile) {
    tile->first = tile->end;
    for (int nodes = 0; tile->end < tile->count && nodes < GOSPA_MLG_TILE_NODES; tile->end++)
        nodes += GOSPA_MAX(tile->graphs[tile->end].adjacency.order, 1);
    return tile->first < tile->end;
}

GOSPA_PRIVATE size_t gospa_mlg_count_tiles(gospa_mlg_tile tile) {
    size_t count = 0;
    while (gospa_mlg_next_tile(&tile))
        count++;
    return count;
}

GOSPA_PRIVATE int gospa_mlg_exact_tile(gospa_call *call, const gospa_mlg_tile *rows,
                                       const gospa_mlg_tile *columns, int kind,
                                       const gospa_mlg_options *options, double *values) {
    gospa_block *mark = call->scratch.newest;
    size_t height = rows->end - rows->first, width = columns->end - columns->first;
    gospa_mlg_graph *both = GOSPA_SCRATCH(call, gospa_mlg_graph, height + width);
    gospa_mlg_climb climb;
    int going;
    if (!both)
        return 0;
    memcpy(both, rows->graphs + rows->first, height * sizeof *both);
    memcpy(both + height, columns->graphs + columns->first, width * sizeof *both);
    going = gospa_mlg_begin_climb(call, both, height + width, kind, options, &climb);
    while (going && !gospa_mlg_at_top(&climb))
        going = gospa_mlg_step_up(&climb) && gospa_mlg_new_rows(&climb, climb.level.class_count) &&
                (climb.depth == 0 ? gospa_mlg_exact_base(&climb) : gospa_mlg_exact_level(&climb));
    for (size_t i = 0; going && i < height; i++)
        for (size_t j = 0; j < width; j++) {
            size_t row = rows->first + i, column = columns->first + j;
            const int *class_of = climb.level.class_of;
            double value = gospa_mlg_class_row(&climb.level, class_of[i])[class_of[height + j]];
            values[row * columns->count + column] = value;
            if (rows->graphs == columns->graphs)
                values[column * columns->count + row] = value;
        }
    gospa_rewind(call, &call->scratch, mark);
    return gospa_mlg_end_climb(&climb);
}

GOSPA_PRIVATE void gospa_mlg_exact_tiles(gospa_call *call, gospa_mlg_tile rows,
                                         gospa_mlg_tile columns, int kind,
                                         const gospa_mlg_options *options, double *values) {
    int symmetric = rows.graphs == columns.graphs;
    size_t down = gospa_mlg_count_tiles(rows), across = gospa_mlg_count_tiles(columns);
    size_t tiles = symmetric ? gospa_product(down, down + 1) / 2 : gospa_product(down, across);
    gospa_stage(call, "comparing graphs", gospa_product(tiles, (size_t)options->levels + 1));
    while (gospa_mlg_next_tile(&rows)) {
        columns.end = symmetric ? rows.first : 0;
        while (gospa_mlg_next_tile(&columns))
            if (!gospa_mlg_exact_tile(call, &rows, &columns, kind, options, values))
                return;
    }
}

GOSPA_API gospa_status gospa_mlg_exact_matrix(const gospa_context *context, const gospa_graph *rows,
                                              size_t row_count, const gospa_graph *columns,
                                              size_t column_count, const gospa_mlg_options *options,
                                              double *values, gospa_error *error) {
    gospa_call call;
    gospa_mlg_options checked;
    gospa_mlg_tile down = {NULL, row_count, 0, 0}, across = {NULL, column_count, 0, 0};
    int kind = GOSPA_MLG_UNDECIDED;
    gospa_begin(&call, context, error);
    if (!gospa_mlg_read_options(&call, options, &checked))
        return gospa_end(&call);
    down.graphs =
        gospa_mlg_read_graphs(&call, rows, row_count, GOSPA_MLG_MAX_EXACT_NODES, &checked, &kind);
    if (!columns || !down.graphs)
        across = down;
    else if ((across.graphs = gospa_mlg_read_graphs(&call, columns, column_count,
                                                    GOSPA_MLG_MAX_EXACT_NODES, &checked, &kind)) ==
                 NULL &&
             call.error.item)
        call.error.item += row_count;
    if (!across.graphs || down.count == 0 || across.count == 0)
        return gospa_end(&call);
    if (values)
        gospa_mlg_exact_tiles(&call, down, across, kind, &checked, values);
    else
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the array for the values is null");
    return gospa_end(&call);
}

GOSPA_API gospa_status gospa_mlg_exact(const gospa_context *context, const gospa_graph *x,
                                       const gospa_graph *y, const gospa_mlg_options *options,
                                       double *value, gospa_error *error) {
    /* To the matrix, a null y would mean x again. */
    return gospa_mlg_exact_matrix(context, y ? x : NULL, 1, y, 1, options, value, error);
}

#endif /* GOSPA_MLG_EXACT_H */
