/* ---- A graph prepared for the solvers, once, whatever the metric ----

Some optimal W is constant on each pair of colour classes, since averaging W over the classes keeps
it feasible and raises no cost. So the relaxed distance needs only the graph of the classes. That
graph does not depend on the order of the nodes, and so neither does any bit of a distance. */
#ifndef GOSPA_METRIC_SHAPE_H
#define GOSPA_METRIC_SHAPE_H

#include "api.h"
#include "refine.h"

/* Shapes may be copied by assignment, and then share their arrays. */
typedef struct gospa_shape {
    int nodes;
    int classes;
    int directed;
    int attribute_count;
    int *class_of;      /* for each node */
    int *label;         /* for each class; 0 where the graph has none */
    double *size;       /* the nodes in each class */
    double *attributes; /* for each class */
    /* edges[0] at (I, K) is the summed weight from any one node of class I to class K, and edges[1]
       that to it from class K. They are the same unless the graph is directed. */
    gospa_sparse edges[2];
    double reach; /* the largest absolute row sum of either */
} gospa_shape;

/* Appends to `queue` the classes that can be reached from queue[head], breadth first. */
GOSPA_PRIVATE int gospa_visit_classes(const gospa_refinement *refinement, const int *member,
                                      int *queue, int head, int *place) {
    int tail = head + 1;
    place[queue[head]] = head;
    for (; head < tail; head++)
        for (int side = 0; side < refinement->sides; side++) {
            const gospa_sparse *sums = &refinement->sums[side];
            int node = member[queue[head]];
            for (int at = sums->start[node]; at < sums->start[node + 1]; at++)
                if (place[sums->column[at]] < 0) {
                    place[sums->column[at]] = tail;
                    queue[tail++] = sums->column[at];
                }
        }
    return tail;
}

/* Renumbers the classes breadth first from a far end of each component, so that neighbours get
   close numbers and one vector load finds many of them. */
GOSPA_PRIVATE void gospa_band_classes(gospa_refinement *refinement) {
    int *member = refinement->next_class, *queue = refinement->entries, *place = refinement->spare;
    int nodes = refinement->graph->node_count, placed = 0;
    for (int node = 0; node < nodes; node++) {
        member[refinement->class_of[node]] = node;
        place[node] = -1;
    }
    for (int first = 0; first < refinement->classes; first++)
        while (place[first] < 0) {
            int end;
            queue[placed] = first;
            end = gospa_visit_classes(refinement, member, queue, placed, place);
            for (int k = placed; k < end; k++)
                place[queue[k]] = -1;
            queue[placed] = queue[end - 1];
            placed = gospa_visit_classes(refinement, member, queue, placed, place);
        }
    for (int node = 0; node < nodes; node++)
        refinement->class_of[node] = place[refinement->class_of[node]];
}

GOSPA_PRIVATE int gospa_link_classes(gospa_call *call, gospa_arena *arena,
                                     const gospa_refinement *refinement, const int *member,
                                     gospa_shape *shape) {
    for (int side = 0; side < refinement->sides; side++) {
        const gospa_sparse *edges = &refinement->edges[side];
        gospa_sparse *links = &shape->edges[side];
        size_t entries = 0;
        for (int k = 0; k < shape->classes; k++)
            entries += (size_t)(edges->start[member[k] + 1] - edges->start[member[k]]);
        if (!gospa_sparse_new(call, arena, shape->classes, entries, links))
            return 0;
        for (int k = 0; k < shape->classes; k++) {
            double reach = 0;
            gospa_sum_by_class(refinement, side, member[k], links, k);
            for (int at = links->start[k]; at < links->start[k + 1]; at++)
                reach += fabs(links->value[at]);
            if (!gospa_is_finite(reach) || reach > 1e100)
                return gospa_fail(call, GOSPA_ERROR_LIMIT, "a node's weights sum beyond 1e100");
            shape->reach = GOSPA_MAX(shape->reach, reach);
            if (k % 128 == 127 && !gospa_advance(call, 0))
                return 0;
        }
    }
    if (!shape->directed)
        shape->edges[1] = shape->edges[0];
    return 1;
}

GOSPA_PRIVATE int gospa_shape_from_classes(gospa_call *call, gospa_arena *arena,
                                           const gospa_refinement *refinement, gospa_shape *shape) {
    const gospa_graph *graph = refinement->graph;
    size_t classes = (size_t)refinement->classes, count = (size_t)graph->attribute_count;
    int *member = refinement->next_class;
    memset(shape, 0, sizeof *shape);
    shape->nodes = graph->node_count;
    shape->classes = refinement->classes;
    shape->directed = refinement->sides == 2;
    shape->attribute_count = graph->attribute_count;
    shape->label = GOSPA_NEW(call, arena, int, classes + (size_t)shape->nodes);
    shape->size = GOSPA_NEW(call, arena, double, gospa_product(classes, count + 1));
    if (!shape->label || !shape->size)
        return 0;
    shape->class_of = shape->label + classes;
    shape->attributes = shape->size + classes;
    for (int node = 0; node < shape->nodes; node++) {
        int k = shape->class_of[node] = refinement->class_of[node];
        member[k] = node;
        shape->size[k]++;
        shape->label[k] = graph->labels ? graph->labels[node] : 0;
        if (count > 0)
            memcpy(shape->attributes + (size_t)k * count, graph->attributes + (size_t)node * count,
                   count * sizeof(double));
    }
    return gospa_link_classes(call, arena, refinement, member, shape);
}

/* Checks a graph and prepares it in the arena. Unless `merge` is set each node keeps a class of its
   own, as integer mappings need. */
GOSPA_PRIVATE int gospa_shape_new(gospa_call *call, gospa_arena *arena, const gospa_graph *graph,
                                  int merge, gospa_shape *shape) {
    gospa_arena temporary = {NULL, NULL, NULL};
    gospa_refinement refinement;
    int made = gospa_refinement_new(call, &temporary, graph, GOSPA_MAX_NODES, &refinement) &&
               gospa_refine(call, &refinement);
    if (made && !merge) {
        refinement.classes = graph->node_count;
        for (int k = 0; k < graph->node_count; k++)
            refinement.class_of[refinement.order[k]] = k;
        for (int side = 0; side < refinement.sides; side++)
            for (int node = 0; node < graph->node_count; node++)
                gospa_sum_by_class(&refinement, side, node, &refinement.sums[side], node);
    }
    if (made) {
        gospa_band_classes(&refinement);
        made = gospa_shape_from_classes(call, arena, &refinement, shape);
    }
    gospa_rewind(call, &temporary, NULL);
    return made;
}

GOSPA_INLINE int gospa_merges_classes(const gospa_metric *metric) {
    return metric->solver != GOSPA_SOLVER_INTEGER;
}

/* The shapes of an array of graphs, in the arena, for this metric's solver; or null. */
GOSPA_PRIVATE gospa_shape *gospa_prepare_shapes(gospa_call *call, gospa_arena *arena,
                                                const gospa_metric *metric,
                                                const gospa_graph *graphs, size_t count) {
    gospa_shape *shapes;
    if (!graphs && count > 0)
        gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the graphs are null");
    shapes = GOSPA_NEW(call, arena, gospa_shape, count);
    for (size_t k = 0; shapes && graphs && k < count; k++)
        if (!gospa_shape_new(call, arena, &graphs[k], gospa_merges_classes(metric), &shapes[k]) ||
            (k % 256 == 255 && !gospa_advance(call, 0))) {
            gospa_blame(call, k);
            return NULL;
        }
    return shapes;
}

/* Two shapes in scratch memory. A fault in x is that of item 1, and one in y that of item 2. */
GOSPA_PRIVATE int gospa_prepare_pair(gospa_call *call, const gospa_metric *metric,
                                     const gospa_graph *x, const gospa_graph *y,
                                     gospa_shape *shapes) {
    for (size_t k = 0; k < 2; k++)
        if (!gospa_shape_new(call, &call->scratch, k ? y : x, gospa_merges_classes(metric),
                             &shapes[k]))
            return gospa_blame(call, k);
    return 1;
}

/* A total order on shapes. Those that tie are at relaxed distance 0 if d(a, a) is 0. */
GOSPA_PRIVATE int gospa_compare_shapes(const gospa_shape *x, const gospa_shape *y) {
    int order = 0;
    size_t numbers = (size_t)x->classes * (size_t)(x->attribute_count + 1);
    if (x->classes != y->classes)
        return GOSPA_COMPARE(x->classes, y->classes);
    if (x->attribute_count != y->attribute_count)
        return GOSPA_COMPARE(x->attribute_count, y->attribute_count);
    for (size_t k = 0; !order && k < numbers; k++) /* the attributes follow the sizes */
        order = GOSPA_COMPARE(x->size[k], y->size[k]);
    for (int k = 0; !order && k < x->classes; k++) {
        order = GOSPA_COMPARE(x->label[k], y->label[k]);
        for (int side = 0; !order && side < 2; side++)
            order = gospa_compare_rows(&x->edges[side], k, &y->edges[side], k);
    }
    return order;
}

#endif /* GOSPA_METRIC_SHAPE_H */
