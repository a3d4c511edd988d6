/* ---- The climb through the levels of a collection, with equal parts sorted into classes ----

At depth 0 the items are the bare nodes, at depths 1 to `levels` their neighbourhoods, and last the
whole graphs. The exact and the sampled kernel climb alike, and differ in what they keep of a class.
*/
#ifndef GOSPA_MLG_LEVELS_H
#define GOSPA_MLG_LEVELS_H

#include "../core/jobs.h"
#include "part.h"

#define GOSPA_MLG_SURVEY_BATCH 128 /* items in a task */

typedef struct gospa_mlg_level {
    gospa_arena arena;
    int item_count, class_count;
    uint64_t *key; /* by item */
    int *size;     /* by item: its nodes */
    int *class_of; /* by item */
    int *example;  /* by class: its first item */
    int most_nodes, most_entries;

    /* A row for each class: its features, or its exact kernel with every class. */
    double *rows;
    int width;
} gospa_mlg_level;

typedef struct gospa_mlg_surveyor {
    gospa_mlg_part part;
    int most_entries;
    char apart[GOSPA_ALIGNMENT]; /* so that two threads share no cache line */
} gospa_mlg_surveyor;

typedef struct gospa_mlg_climb {
    gospa_call *call;
    const gospa_mlg_options *options;
    int kind;

    const gospa_mlg_graph *graphs;
    int graph_count, node_count;
    int *first_node; /* by graph */
    int *graph_of;   /* by node */

    int depth;
    gospa_mlg_level level, below;
    int workers;
    gospa_mlg_surveyor *surveyors;
} gospa_mlg_climb;

GOSPA_INLINE int gospa_mlg_at_top(const gospa_mlg_climb *climb) {
    return climb->depth > climb->options->levels;
}

GOSPA_INLINE size_t gospa_mlg_batches(int count, int batch) {
    return (size_t)((count + batch - 1) / batch);
}

GOSPA_INLINE int gospa_mlg_label(const gospa_mlg_climb *climb, int node) {
    int graph = climb->graph_of[node];
    return climb->graphs[graph].labels[node - climb->first_node[graph]];
}

GOSPA_INLINE const double *gospa_mlg_attributes(const gospa_mlg_climb *climb, int node) {
    int graph = climb->graph_of[node];
    return climb->graphs[graph].attributes +
           (size_t)(node - climb->first_node[graph]) * (size_t)climb->kind;
}

/* The class, at the level below, of the node at a place in a part. */
GOSPA_INLINE int gospa_mlg_class_below(const gospa_mlg_climb *climb, const gospa_mlg_part *part,
                                       int place) {
    return climb->below.class_of[part->first_node + part->node[place]];
}

/* Makes a worker's part that of an item above depth 0, and returns its key. */
GOSPA_PRIVATE uint64_t gospa_mlg_take(const gospa_mlg_climb *climb, int item,
                                      gospa_mlg_part *part) {
    const gospa_mlg_options *options = climb->options;
    int whole = gospa_mlg_at_top(climb), graph = whole ? item : climb->graph_of[item];
    int radius = GOSPA_MIN(options->radius, GOSPA_MLG_MAX_NODES);
    part->graph = &climb->graphs[graph];
    part->first_node = climb->first_node[graph];
    part->keys = climb->below.key + part->first_node;
    part->weighted = options->hop_weighting && !whole;
    if (whole)
        return gospa_mlg_take_graph(part);
    return gospa_mlg_take_neighbourhood(part, item - part->first_node,
                                        options->doubling ? radius << (climb->depth - 1)
                                                          : radius * climb->depth);
}

GOSPA_PRIVATE uint64_t gospa_mlg_bare_key(const gospa_mlg_climb *climb, int node) {
    uint64_t key = 0;
    if (climb->kind <= 0)
        return gospa_hash(key, (uint32_t)gospa_mlg_label(climb, node));
    for (int a = 0; a < climb->kind; a++)
        key = gospa_hash(key, gospa_mlg_bits(gospa_mlg_attributes(climb, node)[a]));
    return key;
}

GOSPA_PRIVATE void gospa_mlg_survey_batch(void *data, size_t batch, int worker) {
    const gospa_mlg_climb *climb = (const gospa_mlg_climb *)data;
    const gospa_mlg_level *level = &climb->level;
    gospa_mlg_surveyor *surveyor = &climb->surveyors[worker];
    int first = (int)batch * GOSPA_MLG_SURVEY_BATCH;
    int end = GOSPA_MIN(first + GOSPA_MLG_SURVEY_BATCH, level->item_count);
    for (int item = first; item < end; item++) {
        level->key[item] = climb->depth == 0 ? gospa_mlg_bare_key(climb, item)
                                             : gospa_mlg_take(climb, item, &surveyor->part);
        level->size[item] = surveyor->part.count;
        surveyor->most_entries = GOSPA_MAX(surveyor->most_entries, surveyor->part.entries);
    }
    gospa_advance(climb->call, 0);
}

/* Numbers the distinct keys in order of their first items. */
GOSPA_PRIVATE int gospa_mlg_classify(gospa_call *call, gospa_mlg_level *level) {
    gospa_block *mark = call->scratch.newest;
    size_t capacity = 1;
    int *table; /* 1 + a class, or 0 */
    while (capacity < 2 * (size_t)level->item_count)
        capacity *= 2;
    table = GOSPA_SCRATCH(call, int, capacity);
    if (!table)
        return 0;
    for (int item = 0; item < level->item_count; item++) {
        size_t at = (size_t)level->key[item] & (capacity - 1);
        while (table[at] && level->key[level->example[table[at] - 1]] != level->key[item])
            at = (at + 1) & (capacity - 1);
        if (!table[at]) {
            level->example[level->class_count] = item;
            table[at] = ++level->class_count;
        }
        level->class_of[item] = table[at] - 1;
        level->most_nodes = GOSPA_MAX(level->most_nodes, level->size[item]);
    }
    gospa_rewind(call, &call->scratch, mark);
    return 1;
}

/* Goes up a level, and finds its classes. */
GOSPA_PRIVATE int gospa_mlg_step_up(gospa_mlg_climb *climb) {
    gospa_call *call = climb->call;
    gospa_mlg_level *level = &climb->level;
    gospa_rewind(call, &climb->below.arena, NULL);
    climb->below = *level;
    memset(level, 0, sizeof *level);
    climb->depth++;
    level->item_count = gospa_mlg_at_top(climb) ? climb->graph_count : climb->node_count;
    level->key = GOSPA_NEW(call, &level->arena, uint64_t, level->item_count);
    level->size = GOSPA_NEW(call, &level->arena, int, level->item_count);
    level->class_of = GOSPA_NEW(call, &level->arena, int, level->item_count);
    level->example = GOSPA_NEW(call, &level->arena, int, level->item_count);
    if (!level->example ||
        !gospa_parallel(call, gospa_mlg_batches(level->item_count, GOSPA_MLG_SURVEY_BATCH),
                        gospa_mlg_survey_batch, climb))
        return 0;
    for (int worker = 0; worker < climb->workers; worker++) {
        level->most_entries = GOSPA_MAX(level->most_entries, climb->surveyors[worker].most_entries);
        climb->surveyors[worker].most_entries = 0;
    }
    return gospa_mlg_classify(call, level);
}

GOSPA_PRIVATE int gospa_mlg_new_rows(gospa_mlg_climb *climb, int width) {
    gospa_mlg_level *level = &climb->level;
    level->width = width;
    level->rows = GOSPA_NEW(climb->call, &level->arena, double,
                            gospa_product((size_t)level->class_count, (size_t)width));
    return level->rows != NULL;
}

GOSPA_INLINE double *gospa_mlg_class_row(const gospa_mlg_level *level, int class_index) {
    return level->rows + (size_t)class_index * (size_t)level->width;
}

/* Stands below depth 0. Whatever the result, gospa_mlg_end_climb must follow. */
GOSPA_PRIVATE int gospa_mlg_begin_climb(gospa_call *call, const gospa_mlg_graph *graphs,
                                        size_t count, int kind, const gospa_mlg_options *options,
                                        gospa_mlg_climb *climb) {
    int most_nodes = 0;
    memset(climb, 0, sizeof *climb);
    climb->call = call;
    climb->options = options;
    climb->kind = kind;
    climb->graphs = graphs;
    climb->depth = -1;
    for (size_t i = 0; i < count; i++) {
        climb->graph_count++;
        climb->node_count += graphs[i].adjacency.order;
        most_nodes = GOSPA_MAX(most_nodes, graphs[i].adjacency.order);
        if (climb->graph_count + climb->node_count > INT_MAX / 4)
            return gospa_fail(call, GOSPA_ERROR_LIMIT, "the graphs have more than %d nodes in all",
                              INT_MAX / 4);
    }
    climb->workers = gospa_workers(call, (size_t)GOSPA_MAX(climb->graph_count, climb->node_count));
    climb->first_node = GOSPA_SCRATCH(call, int, count);
    climb->graph_of = GOSPA_SCRATCH(call, int, climb->node_count);
    climb->surveyors = GOSPA_SCRATCH(call, gospa_mlg_surveyor, climb->workers);
    if (!climb->surveyors)
        return 0;
    for (int graph = 0, node = 0; graph < climb->graph_count; graph++) {
        climb->first_node[graph] = node;
        for (int i = 0; i < graphs[graph].adjacency.order; i++)
            climb->graph_of[node++] = graph;
    }
    for (int worker = 0; worker < climb->workers; worker++)
        if (!gospa_mlg_new_part(call, most_nodes, &climb->surveyors[worker].part))
            return 0;
    return 1;
}

GOSPA_PRIVATE int gospa_mlg_end_climb(gospa_mlg_climb *climb) {
    gospa_rewind(climb->call, &climb->level.arena, NULL);
    gospa_rewind(climb->call, &climb->below.arena, NULL);
    return !gospa_failed(climb->call);
}

#endif /* GOSPA_MLG_LEVELS_H */
