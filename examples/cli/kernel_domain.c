#include "kernel_domain.h"

#include "alloc.h"

#include <limits.h>
#include <math.h>

#define DOMAIN_SHARE 0.99 /* of training records lie in the domain of the others */

/* The nearest training record but `skipped`. A kernel's distance is that between its features. */
static void find_nearest(const Domain *domain, const Matrices *cross, size_t row, size_t skipped,
                         gospa_prediction *prediction) {
    double least = HUGE_VAL;
    for (size_t j = 0; j < cross->columns; j++) {
        double value = 0, self = 0;
        for (int t = 0; t < cross->count; t++) {
            value += cross->values[t][row * cross->columns + j];
            self += cross->selves[t][row];
        }
        value = cross->is_distance ? value : (self + domain->selves[j] - 2 * value) / cross->count;
        if (j != skipped && value < least) {
            least = value;
            prediction->nearest = j;
        }
    }
    prediction->nearest_distance =
        pow(fmax(least, 0), cross->is_distance ? 1 / domain->power : 0.5);
}

static int by_int(const void *a, const void *b) {
    int x = *(const int *)a, y = *(const int *)b;
    return (x > y) - (x < y);
}

static int by_double(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static void measure_radius(Domain *domain, const Matrices *grams) {
    double *distances = allocate(grams->rows, sizeof *distances);
    domain->selves = allocate(grams->rows, sizeof *domain->selves);
    for (int t = 0; t < grams->count; t++)
        for (size_t i = 0; i < grams->rows; i++)
            domain->selves[i] += grams->selves[t][i];
    for (size_t i = 0; i < grams->rows; i++) {
        gospa_prediction left_out;
        find_nearest(domain, grams, i, grams->rows > 1 ? i : SIZE_MAX, &left_out);
        distances[i] = left_out.nearest_distance;
    }
    qsort(distances, grams->rows, sizeof *distances, by_double);
    domain->radius = distances[(size_t)(DOMAIN_SHARE * (double)grams->rows)];
    free(distances);
}

static void collect_labels(Domain *domain, const Dataset *training) {
    size_t count = 0, capacity = 0;
    int *labels = grow(NULL, &capacity, 1, sizeof *labels);
    for (size_t i = 0; i < training->count; i++) {
        const gospa_graph *graph = &training->records[i].graph;
        labels = grow(labels, &capacity, count + (size_t)graph->node_count, sizeof *labels);
        for (int node = 0; graph->labels && node < graph->node_count; node++)
            labels[count++] = graph->labels[node];
    }
    qsort(labels, count, sizeof *labels, by_int);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || labels[i] != labels[domain->label_count - 1])
            labels[domain->label_count++] = labels[i];
    domain->labels = labels;
}

static int knows_labels(const Domain *domain, const gospa_graph *graph) {
    for (int node = 0; graph->labels && node < graph->node_count; node++)
        if (!bsearch(&graph->labels[node], domain->labels, domain->label_count, sizeof(int),
                     by_int))
            return 0;
    return 1;
}

Domain measure_domain(const Dataset *training, const Matrices *grams, double power) {
    Domain domain = {.power = power};
    measure_radius(&domain, grams);
    collect_labels(&domain, training);
    return domain;
}

void free_domain(Domain *domain) {
    free(domain->selves);
    free(domain->labels);
}

void place_in_domain(const Domain *domain, const Matrices *cross, size_t row,
                     const gospa_graph *graph, gospa_prediction *prediction) {
    find_nearest(domain, cross, row, SIZE_MAX, prediction);
    prediction->in_domain =
        prediction->nearest_distance <= domain->radius && knows_labels(domain, graph);
}

void pack_domain(Packer *packer, const Domain *domain, size_t count) {
    for (size_t i = 0; i < count; i++)
        pack_double(packer, domain->selves[i]);
    pack_double(packer, domain->radius);
    pack_bits(packer, domain->label_count);
    for (size_t i = 0; i < domain->label_count; i++)
        pack_int(packer, domain->labels[i]);
    pack_double(packer, domain->power);
}

Domain unpack_domain(Unpacker *unpacker, size_t count) {
    Domain domain = {.selves = allocate(count, sizeof(double))};
    for (size_t i = 0; i < count; i++)
        domain.selves[i] = unpack_double(unpacker);
    domain.radius = unpack_double(unpacker);
    domain.label_count = unpack_count(unpacker, 4);
    domain.labels = allocate(domain.label_count, sizeof *domain.labels);
    for (size_t i = 0; i < domain.label_count; i++)
        domain.labels[i] = unpack_int(unpacker, INT_MIN, INT_MAX);
    domain.power = unpack_double(unpacker);
    if (domain.power <= 0)
        fail_damaged(unpacker);
    return domain;
}
