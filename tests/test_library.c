/* Many pairs: matrices, prepared libraries and neighbour search. */
#include "host.h"
#include "random_graph.h"

#define COUNT 40

static gospa_graph graphs[COUNT];
static double matrix[COUNT][COUNT];

/* Every tenth graph repeats an earlier one, for ties; the first is empty. */
static void make_graphs(int kind) {
    uint64_t seed = 11;
    for (int k = 0; k < COUNT; k++)
        graphs[k] = k % 10 == 9 ? shuffled_graph(&seed, &graphs[3])
                                : random_graph(&seed, k ? random_int(&seed, 3, 9) : 0, 2.5, kind);
    CHECK(gospa_distance_matrix(NULL, graphs, COUNT, NULL, 0, NULL, *matrix, NULL) == GOSPA_OK);
}

static void free_graphs(void) {
    for (int k = 0; k < COUNT; k++)
        free_graph(graphs[k]);
}

static void a_pair_has_the_same_bits_alone_in_any_block_and_on_any_threads(void) {
    static double block[7][30];
    gospa_context context;
    memset(&context, 0, sizeof context);
    make_graphs(WITH_WEIGHTS);
    for (context.threads = 1; context.threads <= 3; context.threads++) {
        CHECK(gospa_distance_matrix(&context, graphs + 20, 7, graphs + 5, 30, NULL, *block, NULL) ==
              GOSPA_OK);
        for (int i = 0; i < 7; i++)
            for (int j = 0; j < 30; j++)
                CHECK(block[i][j] == matrix[20 + i][5 + j]);
    }
    for (int k = 0; k < COUNT; k++) {
        gospa_interval alone;
        CHECK(gospa_distance(NULL, &graphs[k], &graphs[12], NULL, &alone, NULL) == GOSPA_OK);
        CHECK(alone.distance == matrix[k][12] && matrix[k][k] == 0);
        CHECK_NEAR(matrix[k][0], 3 * sqrt(graphs[k].node_count / 2.0), 1e-12);
    }
    free_graphs();
}

static void no_pair_allocates(void) {
    static double row[COUNT];
    test_host few, many;
    gospa_context for_few = host_context(&few), for_many = host_context(&many);
    gospa_library *short_one, *long_one;
    make_graphs(0);
    CHECK(gospa_library_create(NULL, graphs, 5, NULL, &short_one, NULL) == GOSPA_OK);
    CHECK(gospa_library_create(NULL, graphs, COUNT, NULL, &long_one, NULL) == GOSPA_OK);
    CHECK(gospa_library_distances(&for_few, short_one, &graphs[7], 1, row, NULL) == GOSPA_OK);
    CHECK(gospa_library_distances(&for_many, long_one, &graphs[7], 1, row, NULL) == GOSPA_OK);
    CHECK(few.allocations == many.allocations);
    for (int k = 0; k < COUNT; k++)
        CHECK(row[k] == matrix[7][k]);
    gospa_library_free(short_one);
    gospa_library_free(long_one);
    free_graphs();
}

/* The neighbour after `last`, by a full scan; COUNT if there is none. */
static int next_by_scan(const double *row, int last, double within) {
    int best = COUNT;
    for (int k = 0; k < COUNT; k++) {
        int is_after = last < 0 || row[k] > row[last] || (row[k] == row[last] && k > last);
        if (is_after && row[k] <= within && (best == COUNT || row[k] < row[best]))
            best = k;
    }
    return best;
}

static void check_search(const gospa_library *library, int query, size_t most, double within) {
    gospa_neighbour neighbours[COUNT];
    gospa_context context;
    size_t found, rank = 0;
    memset(&context, 0, sizeof context);
    context.threads = 1 + query % 2;
    CHECK(gospa_library_search(&context, library, &graphs[query], most, within, neighbours, &found,
                               NULL) == GOSPA_OK);
    for (int k = -1; rank < most && (k = next_by_scan(matrix[query], k, within)) < COUNT; rank++)
        CHECK(rank < found && neighbours[rank].index == (size_t)k &&
              neighbours[rank].distance == matrix[query][k]);
    CHECK(found == rank);
}

static void a_search_finds_what_a_full_scan_does(void) {
    for (int kind = 0; kind < GRAPH_KINDS; kind += 3) {
        gospa_library *library;
        make_graphs(kind);
        CHECK(gospa_library_create(NULL, graphs, COUNT, NULL, &library, NULL) == GOSPA_OK);
        for (int query = 0; query < 20; query++) {
            check_search(library, query, (size_t)query % 7, HUGE_VAL);
            check_search(library, query, SIZE_MAX, matrix[query][25]);
            check_search(library, query, 3, 0);
        }
        gospa_library_free(library);
        free_graphs();
    }
}

static void a_bad_graph_is_named(void) {
    gospa_graph some[3];
    gospa_library *library;
    gospa_error error;
    double cells[3];
    memset(some, 0, sizeof some);
    some[2].node_count = -1;
    CHECK(gospa_library_create(NULL, some, 3, NULL, &library, &error) == GOSPA_ERROR_ARGUMENT);
    CHECK(!library && error.item == 3);
    CHECK(gospa_distance_matrix(NULL, some, 1, some + 1, 2, NULL, cells, &error) ==
          GOSPA_ERROR_ARGUMENT);
    CHECK(error.item == 3);
    CHECK(gospa_distance_matrix(NULL, NULL, 0, NULL, 0, NULL, NULL, NULL) == GOSPA_OK);
    CHECK(gospa_distance_matrix(NULL, some, 1, NULL, 0, NULL, NULL, NULL) == GOSPA_ERROR_ARGUMENT);
}

/* Edges that outweigh the nodes so far that the first-order solver does not try. */
static void pairs_that_stall_are_finished_by_the_simplex(void) {
    gospa_metric metric = gospa_metric_defaults();
    double fast[6][6], exact[6][6];
    make_graphs(0);
    metric.epsilon = 1e9;
    CHECK(gospa_distance_matrix(NULL, graphs, 6, NULL, 0, &metric, *fast, NULL) <=
          GOSPA_UNFINISHED);
    metric.solver = GOSPA_SOLVER_EXACT;
    CHECK(gospa_distance_matrix(NULL, graphs, 6, NULL, 0, &metric, *exact, NULL) <=
          GOSPA_UNFINISHED);
    for (int i = 0; i < 6; i++)
        for (int j = 0; j < 6; j++)
            CHECK_NEAR(fast[i][j], exact[j][i], 1e-3 * exact[j][i]);
    free_graphs();
}

static void a_matrix_at_the_work_limit_is_whole_and_says_so(void) {
    gospa_metric metric = gospa_metric_defaults();
    double rough[8][8];
    gospa_error error;
    make_graphs(0);
    metric.effort = 1e-9;
    metric.tolerance = 1e-7;
    CHECK(gospa_distance_matrix(NULL, graphs, 8, NULL, 0, &metric, *rough, &error) ==
          GOSPA_UNFINISHED);
    CHECK(strstr(error.message, "work limit"));
    for (int i = 0; i < 8; i++)
        for (int j = 0; j < 8; j++)
            CHECK_NEAR(rough[i][j], matrix[i][j], 0.3 * matrix[i][j]);
    free_graphs();
}

static gospa_status create_and_search(const gospa_context *context, void *unused) {
    gospa_library *library;
    gospa_neighbour nearest[2];
    double cells[9];
    size_t found;
    gospa_status status = gospa_library_create(context, graphs, 8, NULL, &library, NULL);
    (void)unused;
    if (status == GOSPA_OK)
        status = gospa_library_search(context, library, &graphs[8], 2, 99, nearest, &found, NULL);
    if (status == GOSPA_OK)
        status = gospa_library_distances(context, library, &graphs[8], 1, cells, NULL);
    if (status == GOSPA_OK)
        status = gospa_distance_matrix(context, graphs + 1, 3, NULL, 0, NULL, cells, NULL);
    gospa_library_free(library);
    return status;
}

static void a_search_can_be_interrupted_anywhere(void) {
    make_graphs(0);
    check_every_interruption(create_and_search, NULL);
    free_graphs();
}

int main(void) {
    RUN(a_pair_has_the_same_bits_alone_in_any_block_and_on_any_threads);
    RUN(no_pair_allocates);
    RUN(a_search_finds_what_a_full_scan_does);
    RUN(a_bad_graph_is_named);
    RUN(pairs_that_stall_are_finished_by_the_simplex);
    RUN(a_matrix_at_the_work_limit_is_whole_and_says_so);
    RUN(a_search_can_be_interrupted_anywhere);
    return check_exit_status();
}
