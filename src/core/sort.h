/* ---- A stable sort, the same on every platform, which qsort is not ---- */
#ifndef GOSPA_CORE_SORT_H
#define GOSPA_CORE_SORT_H

#include "base.h"

/* Negative if item a goes before item b, positive if after, 0 to keep their order. */
typedef int gospa_order(const void *data, int a, int b);

/* Merge-sorts `count` items, usually indices into `data`. `spare` has room for count / 2. */
GOSPA_PRIVATE void gospa_sort(int *items, size_t count, int *spare, gospa_order *order,
                              const void *data) {
    size_t half = count / 2, left = 0, right = half, out = 0;
    if (count < 2)
        return;
    gospa_sort(items, half, spare, order, data);
    gospa_sort(items + half, count - half, spare, order, data);
    if (order(data, items[half - 1], items[half]) <= 0)
        return;
    memcpy(spare, items, half * sizeof *items);
    while (left < half) {
        int from_right = right < count && order(data, items[right], spare[left]) < 0;
        items[out++] = from_right ? items[right++] : spare[left++];
    }
}

/* Sets items to 0 ... count - 1, then sorts them. */
GOSPA_PRIVATE void gospa_sort_indices(int *items, size_t count, int *spare, gospa_order *order,
                                      const void *data) {
    for (size_t i = 0; i < count; i++)
        items[i] = (int)i;
    gospa_sort(items, count, spare, order, data);
}

/* Rising order of the doubles in `data`. */
GOSPA_PRIVATE int gospa_by_value(const void *data, int a, int b) {
    const double *values = (const double *)data;
    return GOSPA_COMPARE(values[a], values[b]);
}

#endif /* GOSPA_CORE_SORT_H */
