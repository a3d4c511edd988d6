/* ---- A prepared library, and the search for neighbours in it ----

A search tries the library in rising order of a cheap lower bound, and stops when that passes the
worst neighbour so far. Each solve stops likewise, since every dual point is a bound too. */
#ifndef GOSPA_METRIC_LIBRARY_H
#define GOSPA_METRIC_LIBRARY_H

#include "matrix.h"

struct gospa_library {
    gospa_arena arena;
    gospa_metric metric;
    gospa_shape *shapes;
    size_t count;
};

GOSPA_API void gospa_library_free(gospa_library *library) {
    if (library)
        gospa_free_blocks(library->arena, NULL);
}

GOSPA_API gospa_status gospa_library_create(const gospa_context *context, const gospa_graph *graphs,
                                            size_t count, const gospa_metric *metric,
                                            gospa_library **library, gospa_error *error) {
    gospa_call call;
    gospa_library *made;
    gospa_begin(&call, context, error);
    if (!library) {
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the place for the library is null");
        return gospa_end(&call);
    }
    if (count > INT_MAX)
        gospa_fail(&call, GOSPA_ERROR_LIMIT, "a library holds at most %d graphs", INT_MAX);
    made = (gospa_library *)gospa_new_object(&call, sizeof *made);
    if (made && gospa_read_metric(&call, metric, &made->metric) &&
        gospa_stage(&call, "preparing graphs", 1)) {
        made->shapes = gospa_prepare_shapes(&call, &made->arena, &made->metric, graphs, count);
        made->count = count;
    }
    *library = gospa_failed(&call) ? NULL : made;
    if (!*library)
        gospa_library_free(made);
    return gospa_end(&call);
}

GOSPA_API gospa_status gospa_library_distances(const gospa_context *context,
                                               const gospa_library *library,
                                               const gospa_graph *queries, size_t query_count,
                                               double *distances, gospa_error *error) {
    gospa_call call;
    gospa_shape *rows;
    gospa_begin(&call, context, error);
    if (!library) {
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the library is null");
        return gospa_end(&call);
    }
    rows = gospa_prepare_shapes(&call, &call.scratch, &library->metric, queries, query_count);
    if (rows) {
        gospa_table table =
            gospa_table_of(rows, query_count, library->shapes, library->count, distances);
        gospa_fill_all(&call, &library->metric, &table);
    }
    return gospa_end(&call);
}

/* The best neighbours so far, as a heap with the worst on top. */
typedef struct gospa_shortlist {
    gospa_neighbour *heap;
    size_t count, most;
    double within; /* no graph further than this can join */
} gospa_shortlist;

GOSPA_INLINE int gospa_is_nearer(const gospa_neighbour *a, const gospa_neighbour *b) {
    return a->distance != b->distance ? a->distance < b->distance : a->index < b->index;
}

/* Puts a neighbour in place of the top of a heap. */
GOSPA_PRIVATE void gospa_replace_worst(gospa_neighbour *heap, size_t count, gospa_neighbour one) {
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && gospa_is_nearer(&heap[child], &heap[child + 1]);
        if (!gospa_is_nearer(&one, &heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = one;
}

GOSPA_PRIVATE void gospa_shortlist_offer(gospa_shortlist *list, size_t index, double distance) {
    gospa_neighbour one = {index, distance, {0, 0}}, *heap = list->heap;
    if (distance > list->within)
        return;
    if (list->count < list->most) {
        size_t at = list->count++;
        for (; at > 0 && gospa_is_nearer(&heap[(at - 1) / 2], &one); at = (at - 1) / 2)
            heap[at] = heap[(at - 1) / 2];
        heap[at] = one;
    } else if (gospa_is_nearer(&one, &heap[0])) {
        gospa_replace_worst(heap, list->count, one);
    }
    if (list->count == list->most)
        list->within = heap[0].distance;
}

GOSPA_PRIVATE void gospa_shortlist_sort(const gospa_shortlist *list) {
    for (size_t count = list->count; count > 1; count--) {
        gospa_neighbour worst = list->heap[0];
        gospa_replace_worst(list->heap, count - 1, list->heap[count - 1]);
        list->heap[count - 1] = worst;
    }
}

/* The distance without edges, for plain labels; otherwise that of the difference in size. */
GOSPA_PRIVATE double gospa_least_distance(const gospa_metric *metric, const gospa_shape *x,
                                          const gospa_shape *y) {
    double free_of_cost = x->attribute_count == 0 && !metric->label_distance
                              ? gospa_shared_labels(x, y)
                              : GOSPA_MIN(x->nodes, y->nodes);
    return metric->c * gospa_root((x->nodes + y->nodes) / 2.0 - free_of_cost, metric->p);
}

GOSPA_PRIVATE int gospa_search_shapes(gospa_call *call, const gospa_library *library,
                                      const gospa_shape *query, gospa_shortlist *list) {
    const gospa_metric *metric = &library->metric;
    size_t count = library->count, next = 0;
    int workers = gospa_workers(call, count);
    size_t batch = workers == 1 ? 1 : (size_t)workers * 4 * GOSPA_CELLS_AT_ONCE;
    double *least = GOSPA_SCRATCH(call, double, count), *cells = GOSPA_SCRATCH(call, double, batch);
    int *order = GOSPA_SCRATCH(call, int, count + count / 2);
    gospa_shape *candidates = GOSPA_SCRATCH(call, gospa_shape, batch);
    gospa_table table = gospa_table_of(query, 1, library->shapes, count, cells);
    if (!least || !cells || !order || !candidates || !gospa_table_equip(call, metric, &table))
        return 0;
    for (size_t k = 0; k < count; k++) {
        least[k] = gospa_least_distance(metric, query, &library->shapes[k]);
        if (k % 1024 == 1023 && !gospa_advance(call, 0))
            return 0;
    }
    gospa_sort_indices(order, count, order + count, gospa_by_value, least);
    table.columns = candidates;
    do {
        size_t first = next;
        /* A full scan reports midpoints, which can be below the true distance. */
        table.cutoff = list->within / (1 - GOSPA_MAX(metric->tolerance, 1e-6));
        for (; next < count && next < first + batch && least[order[next]] <= table.cutoff; next++) {
            candidates[next - first] = library->shapes[order[next]];
            cells[next - first] = GOSPA_UNKNOWN;
        }
        table.column_count = next - first;
        if (!gospa_table_fill(call, &table))
            return 0;
        for (size_t k = first; k < next; k++)
            gospa_shortlist_offer(list, (size_t)order[k], cells[k - first]);
    } while (table.column_count > 0);
    gospa_shortlist_sort(list);
    gospa_report_unfinished(call, &table);
    return 1;
}

GOSPA_API gospa_status gospa_library_search(const gospa_context *context,
                                            const gospa_library *library, const gospa_graph *query,
                                            size_t most, double within, gospa_neighbour *neighbours,
                                            size_t *found, gospa_error *error) {
    gospa_shortlist list = {neighbours, 0, most, GOSPA_MIN(within, DBL_MAX)};
    gospa_call call;
    gospa_shape *shape;
    gospa_begin(&call, context, error);
    if (found)
        *found = 0;
    if (!library || !found || (!neighbours && most > 0))
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the library, the neighbours or the count is null");
    else if (!(within >= 0))
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the distance to search within must be at least 0");
    else if (gospa_stage(&call, "searching", library->count) &&
             (shape = gospa_prepare_shapes(&call, &call.scratch, &library->metric, query, 1)) !=
                 NULL &&
             most > 0 && gospa_search_shapes(&call, library, shape, &list))
        *found = list.count;
    return gospa_end(&call);
}

#endif /* GOSPA_METRIC_LIBRARY_H */
