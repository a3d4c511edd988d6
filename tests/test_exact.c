/* The exact and the integer distance. */
#include "hard_pairs.h"
#include "host.h"
#include "reference_pairs.h"

static gospa_interval solved(hard_pair pair, gospa_solver solver) {
    gospa_interval interval = {0};
    pair.metric.solver = solver;
    CHECK(gospa_distance(NULL, &pair.x, &pair.y, &pair.metric, &interval, NULL) == GOSPA_OK);
    return interval;
}

static double brute_distance(hard_pair pair) {
    return pow(total_cost(brute_force(&pair.x, &pair.y, &pair.metric)), 1 / pair.metric.p);
}

/* A triangle with a tail, against itself moved by delta: with an edge more, without the tail's
   node, and with that node far away. */
static void the_worked_examples_hold(void) {
    static const int edges[] = {0, 1, 1, 2, 2, 0, 2, 3, 3, 0};
    static const double places[] = {0, 20, 40, 60};
    static const double moved[] = {0.25, 20.25, 40.25, 60.25}, gone[] = {0.25, 20.25, 40.25, 900};
    const double delta = 0.25, c = 10, epsilon = 0.5;
    const double expected[] = {4 * delta + epsilon, 3 * delta + c / 2 + epsilon / 2,
                               3 * delta + c + epsilon};
    hard_pair pair = {{0}, {0}, gospa_metric_defaults(), ORDINARY_PAIRS};
    pair.metric.c = c;
    pair.metric.p = 1;
    pair.metric.epsilon = epsilon;
    pair.x.node_count = pair.x.edge_count = 4;
    pair.x.edges = edges;
    pair.x.attributes = places;
    pair.x.attribute_count = 1;
    for (int example = 0; example < 3; example++) {
        pair.y = pair.x;
        pair.y.node_count = example == 1 ? 3 : 4;
        pair.y.edge_count = example == 0 ? 5 : pair.y.node_count;
        pair.y.attributes = example == 2 ? gone : moved;
        check_interval_holds(solved(pair, GOSPA_SOLVER_FAST), expected[example]);
        CHECK_NEAR(solved(pair, GOSPA_SOLVER_EXACT).distance, expected[example], 1e-11);
        CHECK_NEAR(solved(pair, GOSPA_SOLVER_INTEGER).distance, expected[example], 1e-11);
    }
}

static void the_reference_tables_match(void) {
    CHECK(check_graph_pairs(fopen("tests/samples/reference/graph-pairs.csv", "rb")).rows == 120);
    CHECK(check_molecule_pairs(fopen("tests/samples/reference/awkward-pairs.csv", "rb")).rows ==
          22);
}

static void check_against_brute_force(hard_pair pair) {
    gospa_interval whole = solved(pair, GOSPA_SOLVER_INTEGER);
    gospa_interval relaxed = solved(pair, GOSPA_SOLVER_EXACT);
    double best = brute_distance(pair), rounding = 1e-14 * best;
    CHECK(whole.lower <= best + rounding && best - rounding <= whole.upper);
    CHECK(whole.upper - whole.lower <= 1e-8 * best);
    CHECK_NEAR(whole.distance, best, 1e-12 * best);
    CHECK(relaxed.lower <= best + rounding);
    if (pair.metric.epsilon == 0)
        CHECK_NEAR(relaxed.distance, best, 1e-12 * best);
}

static void brute_force_confirms_the_integer_distance(void) {
    check_pairs(150, 0, 4, check_against_brute_force);
    check_pairs(15, 5, 6, check_against_brute_force);
}

/* The bounds come from a feasible W and feasible duals, so a narrow interval is a proof. */
static void check_simplex_closes(hard_pair pair) {
    gospa_context context = {0};
    gospa_interval fast, first = {0};
    pair.metric.effort = 0.02;
    CHECK(gospa_distance(NULL, &pair.x, &pair.y, &pair.metric, &fast, NULL) <= GOSPA_UNFINISHED);
    pair.metric.effort = 1;
    pair.metric.solver = GOSPA_SOLVER_EXACT;
    for (int vectors = GOSPA_VECTORS_PORTABLE; vectors <= GOSPA_VECTORS_AVX512; vectors++) {
        gospa_interval exact;
        gospa_status status;
        context.vectors = (gospa_vectors)vectors;
        status = gospa_distance(&context, &pair.x, &pair.y, &pair.metric, &exact, NULL);
        first = vectors == GOSPA_VECTORS_PORTABLE ? exact : first;
        CHECK(status == GOSPA_OK || (status == GOSPA_UNFINISHED && pair.family == RAGGED_PAIRS));
        CHECK(exact.lower <= fmin(fast.upper, first.upper));
        CHECK(exact.upper >= fmax(fast.lower, first.lower));
        if (pair.family <= COMPLETE_PAIRS)
            CHECK(pow(exact.upper, pair.metric.p) - pow(exact.lower, pair.metric.p) < 1e-9);
    }
}

static void ties_complete_graphs_and_extreme_costs_close_on_every_path(void) {
    check_pairs(25, 1, 7, check_simplex_closes);
    check_pairs(3, 8, 13, check_simplex_closes);
}

/* A ring of six against two triangles: colour refinement sees no difference. */
static void the_integer_distance_separates_what_the_relaxed_one_cannot(void) {
    hard_pair pair = {blank_graph(6, 0), blank_graph(6, 0), gospa_metric_defaults(), TIED_PAIRS};
    for (int i = 0; i < 6; i++) {
        set_edge(&pair.x, i, (i + 1) % 6, 1);
        set_edge(&pair.y, i, i / 3 * 3 + (i + 1) % 3, 1);
    }
    CHECK(solved(pair, GOSPA_SOLVER_EXACT).upper == 0);
    CHECK_NEAR(solved(pair, GOSPA_SOLVER_INTEGER).distance, 2 * 1.4, 1e-12);
    free_pair(pair);
}

static void the_integer_distance_is_0_for_a_graph_in_another_order(void) {
    uint64_t seed = 3;
    for (int round = 0; round < 20; round++) {
        hard_pair pair = {blank_graph(8 + round, 0), {0}, gospa_metric_defaults(), TIED_PAIRS};
        for (int i = 0; i < 8 + round; i++) { /* regular, so that no order can be told from it */
            set_edge(&pair.x, i, (i + 1) % (8 + round), 1);
            set_edge(&pair.x, i, (i + 3) % (8 + round), 1);
        }
        pair.y = shuffled_graph(&seed, &pair.x);
        CHECK(solved(pair, GOSPA_SOLVER_INTEGER).upper == 0);
        free_pair(pair);
    }
}

static void check_library(const gospa_graph *graphs, gospa_metric metric) {
    double matrix[8][8];
    gospa_neighbour nearest[3];
    gospa_library *library;
    size_t found = 0, nearer = 0;
    CHECK(gospa_distance_matrix(NULL, graphs, 8, NULL, 0, &metric, matrix[0], NULL) == GOSPA_OK);
    for (int at = 0; at < 64; at += 3) {
        hard_pair pair = {graphs[at / 8], graphs[at % 8], metric, ORDINARY_PAIRS};
        CHECK(matrix[at / 8][at % 8] == solved(pair, metric.solver).distance);
    }
    CHECK(gospa_library_create(NULL, graphs + 1, 7, &metric, &library, NULL) == GOSPA_OK);
    CHECK(gospa_library_search(NULL, library, graphs, 3, HUGE_VAL, nearest, &found, NULL) == 0);
    for (size_t k = 0; k < found; k++)
        CHECK(nearest[k].distance == matrix[0][nearest[k].index + 1]);
    for (int k = 1; found == 3 && k < 8; k++)
        nearer += matrix[0][k] < nearest[2].distance;
    CHECK(found == 3 && nearer <= 2);
    gospa_library_free(library);
}

static void matrices_and_searches_give_each_pairs_own_distance(void) {
    gospa_metric metric = gospa_metric_defaults();
    uint64_t seed = 4;
    for (int kind = 0; kind < GRAPH_KINDS; kind++) {
        gospa_graph graphs[8];
        for (int k = 0; k < 8; k++)
            graphs[k] = random_graph(&seed, random_int(&seed, 4, 8), 2.5, kind);
        metric.solver = GOSPA_SOLVER_EXACT;
        check_library(graphs, metric);
        metric.solver = GOSPA_SOLVER_INTEGER;
        check_library(graphs, metric);
        for (int k = 0; k < 8; k++)
            free_graph(graphs[k]);
    }
}

static void at_the_work_limit_both_bounds_hold(void) {
    for (int solver = GOSPA_SOLVER_EXACT; solver <= GOSPA_SOLVER_INTEGER; solver++) {
        hard_pair pair = sparse_pair(14, 13, WITH_WEIGHTS, (gospa_solver)solver), bare = pair;
        double value = solved(pair, pair.metric.solver).distance;
        gospa_interval cut;
        gospa_error error;
        pair.metric.effort = 1e-5;
        CHECK(gospa_distance(NULL, &pair.x, &pair.y, &pair.metric, &cut, &error) ==
              GOSPA_UNFINISHED);
        CHECK(strstr(error.message, "work limit") && cut.upper - cut.lower > 1e-6);
        CHECK(cut.lower <= value && value <= cut.upper);
        bare.metric.epsilon = 0;
        CHECK(cut.lower >= solved(bare, GOSPA_SOLVER_EXACT).lower);
        free_pair(pair);
    }
}

static void check_refused(hard_pair pair, size_t memory, gospa_status status, const char *words) {
    gospa_context context = {0};
    gospa_interval interval;
    gospa_explanation *made;
    gospa_error error;
    context.memory_limit = memory;
    CHECK(gospa_distance(&context, &pair.x, &pair.y, &pair.metric, &interval, &error) == status);
    CHECK(strstr(error.message, words));
    CHECK(gospa_explain(&context, &pair.x, &pair.y, &pair.metric, &made, &error) == status);
    CHECK(strstr(error.message, words) && !made);
    free_pair(pair);
}

static void each_limit_is_named(void) {
    hard_pair dense = sparse_pair(50, 50, 0, GOSPA_SOLVER_INTEGER);
    for (int at = 0; at < 50 * 50; at++) {
        set_edge(&dense.x, at / 50, at % 50, 1);
        set_edge(&dense.y, at / 50, at % 50, 2);
    }
    check_refused(dense, 0, GOSPA_ERROR_LIMIT, "limit on the product is 1000000");
    check_refused(sparse_pair(257, 3, 0, GOSPA_SOLVER_INTEGER), 0, GOSPA_ERROR_LIMIT,
                  "limit is 256");
    check_refused(sparse_pair(129, 128, WITH_ATTRIBUTES, GOSPA_SOLVER_EXACT), 0, GOSPA_ERROR_LIMIT,
                  "limit on the product is 16384");
    check_refused(sparse_pair(40, 40, 0, GOSPA_SOLVER_EXACT), 1000000, GOSPA_ERROR_MEMORY,
                  "limit is 1000000");
    check_refused(sparse_pair(200, 200, 0, GOSPA_SOLVER_INTEGER), 1000000, GOSPA_ERROR_MEMORY,
                  "limit is 1000000");
}

static gospa_status find_distance(const gospa_context *context, void *data) {
    const hard_pair *pair = data;
    gospa_interval interval;
    return gospa_distance(context, &pair->x, &pair->y, &pair->metric, &interval, NULL);
}

static void small_pairs_can_be_interrupted_anywhere(void) {
    for (int solver = GOSPA_SOLVER_EXACT; solver <= GOSPA_SOLVER_INTEGER; solver++) {
        hard_pair pair = sparse_pair(9, 8, WITH_WEIGHTS, (gospa_solver)solver);
        check_every_interruption(find_distance, &pair);
        free_pair(pair);
    }
}

/* The warm start makes fewer than 100 reports, so the last is from the solver itself. */
static void long_solves_report_and_can_be_cancelled(void) {
    for (int solver = GOSPA_SOLVER_EXACT; solver <= GOSPA_SOLVER_INTEGER; solver++) {
        hard_pair pair = sparse_pair(44, 44, WITH_DIRECTIONS, (gospa_solver)solver);
        test_host host;
        gospa_context context = host_context(&host);
        host.cancel_at = 100;
        CHECK(find_distance(&context, &pair) == GOSPA_CANCELLED);
        CHECK(host.reports == host.cancel_at && host.live == 0);
        free_pair(pair);
    }
}

int main(void) {
    RUN(the_worked_examples_hold);
    RUN(the_reference_tables_match);
    RUN(brute_force_confirms_the_integer_distance);
    RUN(ties_complete_graphs_and_extreme_costs_close_on_every_path);
    RUN(the_integer_distance_separates_what_the_relaxed_one_cannot);
    RUN(the_integer_distance_is_0_for_a_graph_in_another_order);
    RUN(matrices_and_searches_give_each_pairs_own_distance);
    RUN(at_the_work_limit_both_bounds_hold);
    RUN(each_limit_is_named);
    RUN(small_pairs_can_be_interrupted_anywhere);
    RUN(long_solves_report_and_can_be_cancelled);
    return check_exit_status();
}
