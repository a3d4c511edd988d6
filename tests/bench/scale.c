/* The fast solver at scale: two threads, neighbour search, and graphs of hundreds of nodes. */
#include "clock.h"

#define GOSPA_STATIC
#define GOSPA_IMPLEMENTATION
#define GOSPA_THREADS
#include "../data/molecule_set.h"
#include "../random_graph.h"

#define ROUNDS 5

static void two_threads(const molecule_set *set, size_t count) {
    double *matrix = calloc(count * count, sizeof(double)), seconds[2] = {0, 0};
    for (int round = 0; round < 2 * ROUNDS; round++) {
        gospa_context context = {.threads = 1 + round % 2};
        seconds[round % 2] -= clock_seconds();
        CHECK(gospa_distance_matrix(&context, set->graphs, count, NULL, 0, NULL, matrix, NULL) ==
              GOSPA_OK);
        seconds[round % 2] += clock_seconds();
    }
    printf("all pairs of %zu: %.2f s on one thread, %.2f s on two, %.2f times (target 1.85)\n",
           count, seconds[0] / ROUNDS, seconds[1] / ROUNDS, seconds[0] / seconds[1]);
    free(matrix);
}

/* The queries are the set's last molecules, and the library is the rest. */
static void ten_nearest(const molecule_set *set, size_t queries) {
    size_t count = (size_t)set->count - queries, found;
    double *row = calloc(count, sizeof(double)), scan = 0, search = 0, slowest = 0;
    gospa_context context = {.threads = 1};
    gospa_neighbour nearest[10];
    gospa_library *library;
    CHECK(gospa_library_create(NULL, set->graphs, count, NULL, &library, NULL) == GOSPA_OK);
    for (const gospa_graph *query = set->graphs + count; query < set->graphs + set->count;
         query++) {
        double start = clock_seconds(), middle, took;
        size_t nearer = 0;
        CHECK(gospa_library_distances(&context, library, query, 1, row, NULL) == GOSPA_OK);
        middle = clock_seconds();
        CHECK(gospa_library_search(&context, library, query, 10, HUGE_VAL, nearest, &found, NULL) ==
              GOSPA_OK);
        took = clock_seconds() - middle;
        scan += middle - start;
        search += took;
        slowest = fmax(slowest, took);
        for (size_t k = 0; k < count; k++)
            nearer += row[k] < nearest[9].distance;
        CHECK(found == 10 && nearer < 10 && row[nearest[9].index] == nearest[9].distance);
    }
    printf("ten nearest of %zu: %.1f ms a query (target 50), %.1f ms at worst; a scan takes "
           "%.0f ms, %.1f times as long (target 10)\n",
           count, 1e3 * search / (double)queries, 1e3 * slowest, 1e3 * scan / (double)queries,
           scan / search);
    gospa_library_free(library);
    free(row);
}

typedef struct watch {
    double last, longest; /* silence between two chances to cancel */
} watch;

static int note_report(void *user, const char *stage, double fraction) {
    watch *seen = user;
    double now = clock_seconds();
    (void)stage, (void)fraction;
    seen->longest = fmax(seen->longest, now - seen->last);
    seen->last = now;
    return 0;
}

static void large_pair(int nodes) {
    uint64_t seed = 1;
    gospa_graph x = random_graph(&seed, nodes, 3, 0), y = random_graph(&seed, nodes, 3, 0);
    double start = clock_seconds(), seconds, cells;
    watch seen = {start, 0};
    gospa_context context = {.user = &seen, .progress = note_report};
    gospa_metric metric = gospa_metric_defaults();
    gospa_interval interval;
    gospa_solvers solvers;
    gospa_shape shapes[2];
    gospa_call call;
    gospa_begin(&call, &context, NULL);
    if (CHECK(gospa_prepare_pair(&call, &metric, &x, &y, shapes) &&
              gospa_solvers_new(&call, &metric, gospa_extent_of(shapes, 1, shapes + 1, 1), 0,
                                &solvers) &&
              gospa_solve_pair(&solvers, shapes, shapes + 1, HUGE_VAL, &interval) ==
                  GOSPA_PAIR_SOLVED)) {
        seconds = clock_seconds() - start;
        cells = (double)nodes * nodes;
        printf("%d nodes: %.2f s, %ld steps; for each pair of nodes %.2f ns a step and %.0f bytes; "
               "a cancel waits at most %.1f ms (target 100)\n",
               nodes, seconds, solvers.descent.steps,
               1e9 * seconds / (double)solvers.descent.steps / cells,
               (double)call.bytes_held / cells, 1e3 * seen.longest);
    }
    gospa_end(&call);
    free_graph(x);
    free_graph(y);
}

int main(void) {
    molecule_set set = read_molecule_set("lipophilicity");
    two_threads(&set, 150);
    ten_nearest(&set, 40);
    for (int nodes = 125; nodes <= 500; nodes *= 2)
        large_pair(nodes);
    free_molecule_set(&set);
    return check_exit_status();
}
