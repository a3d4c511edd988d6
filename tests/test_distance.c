/* The relaxed distance of one pair: its properties, and the fast solver against the simplex. */
#include "host.h"
#include "random_graph.h"

static gospa_interval solve(const gospa_graph *x, const gospa_graph *y, const gospa_metric *metric,
                            gospa_vectors vectors) {
    gospa_context context;
    gospa_interval result;
    memset(&context, 0, sizeof context);
    memset(&result, 0, sizeof result);
    context.vectors = vectors;
    CHECK(gospa_distance(&context, x, y, metric, &result, NULL) == GOSPA_OK);
    return result;
}

static gospa_interval fast(const gospa_graph *x, const gospa_graph *y, const gospa_metric *metric) {
    return solve(x, y, metric, GOSPA_VECTORS_BEST);
}

static double exact(const gospa_graph *x, const gospa_graph *y, gospa_metric metric) {
    metric.solver = GOSPA_SOLVER_EXACT;
    return fast(x, y, &metric).distance;
}

static gospa_metric random_metric(uint64_t *seed) {
    static const double c[] = {0.5, 3, 3, 50}, p[] = {1, 1.5, 2, 3}, epsilon[] = {0, 0.4, 1.4, 3};
    gospa_metric metric = gospa_metric_defaults();
    metric.c = c[random_int(seed, 0, 3)];
    metric.p = p[random_int(seed, 0, 3)];
    metric.epsilon = epsilon[random_int(seed, 0, 3)];
    return metric;
}

static void check_holds(gospa_interval interval, double value, double tolerance) {
    CHECK(interval.lower <= value * (1 + 1e-9) && value * (1 - 1e-9) <= interval.upper);
    CHECK(interval.upper - interval.lower <= tolerance * interval.upper);
    CHECK_NEAR(interval.distance, (interval.lower + interval.upper) / 2, tolerance * value / 2);
}

/* A path that the machine lacks gives the next below it, so this runs each one that it has. */
static void check_every_path(const gospa_graph *x, const gospa_graph *y, gospa_metric metric) {
    double value = exact(x, y, metric);
    for (int path = GOSPA_VECTORS_PORTABLE; path <= GOSPA_VECTORS_AVX512; path++)
        check_holds(solve(x, y, &metric, (gospa_vectors)path), value, metric.tolerance);
}

static void every_path_holds_the_exact_value_from_no_nodes_up(void) {
    uint64_t seed = 1;
    for (int trial = 0; trial < 240; trial++) {
        int kind = trial % GRAPH_KINDS, most = 1 + trial / 20;
        gospa_graph x = random_graph(&seed, random_int(&seed, 0, most), 3, kind);
        gospa_graph y = random_graph(&seed, random_int(&seed, 1, most), 3, kind & ~(trial % 3));
        check_every_path(&x, &y, random_metric(&seed));
        free_graph(x);
        free_graph(y);
    }
}

/* Rows of one, two and three of the widest vectors, full and just over. */
static void every_path_holds_at_the_edges_of_a_vector(void) {
    static const int sizes[][2] = {{8, 8},  {9, 9},  {16, 15}, {17, 17},
                                   {4, 32}, {3, 33}, {8, 48},  {19, 31}};
    uint64_t seed = 2;
    for (int trial = 0; trial < 16; trial++) {
        int kind = WITH_ATTRIBUTES | WITH_WEIGHTS | (trial % 2 ? WITH_DIRECTIONS : 0);
        gospa_graph x = random_graph(&seed, sizes[trial / 2][0], 2, kind);
        gospa_graph y = random_graph(&seed, sizes[trial / 2][1], 2, kind);
        check_every_path(&x, &y, gospa_metric_defaults());
        free_graph(x);
        free_graph(y);
    }
}

/* On a smaller pair the simplex would finish the work of steps that do not converge. */
static void the_steps_alone_close_on_directed_graphs(void) {
    uint64_t seed = 11;
    gospa_graph x = random_graph(&seed, 129, 3, WITH_ATTRIBUTES | WITH_DIRECTIONS);
    gospa_graph y = random_graph(&seed, 129, 3, WITH_ATTRIBUTES | WITH_DIRECTIONS);
    gospa_metric metric = gospa_metric_defaults();
    gospa_interval interval;
    metric.tolerance = 0.02;
    interval = fast(&x, &y, &metric);
    CHECK(interval.upper - interval.lower <= metric.tolerance * interval.upper);
    metric.epsilon = 0;
    CHECK(interval.lower > exact(&x, &y, metric));
    free_graph(x);
    free_graph(y);
}

static void tolerances_beyond_single_precision_close(void) {
    uint64_t seed = 3;
    for (int trial = 0; trial < 24; trial++) {
        gospa_graph x = random_graph(&seed, 7, 3, trial), y = random_graph(&seed, 9, 3, trial);
        gospa_metric metric = gospa_metric_defaults();
        metric.tolerance = pow(10, -5 - trial % 4);
        check_holds(fast(&x, &y, &metric), exact(&x, &y, metric), metric.tolerance);
        free_graph(x);
        free_graph(y);
    }
}

static void order_of_graphs_and_of_nodes_changes_no_bit(void) {
    uint64_t seed = 4;
    for (int trial = 0; trial < 200; trial++) {
        gospa_graph x = random_graph(&seed, random_int(&seed, 1, 14), 2.5, trial);
        gospa_graph y = random_graph(&seed, random_int(&seed, 1, 14), 2.5, trial);
        gospa_graph shuffled = shuffled_graph(&seed, &x);
        gospa_metric metric = random_metric(&seed);
        double distance = fast(&x, &y, &metric).distance;
        CHECK(fast(&y, &x, &metric).distance == distance);
        CHECK(fast(&shuffled, &y, &metric).distance == distance);
        CHECK(fast(&shuffled, &x, &metric).upper == 0);
        free_graph(x);
        free_graph(y);
        free_graph(shuffled);
    }
}

static void the_triangle_inequality_holds(void) {
    uint64_t seed = 5;
    for (int trial = 0; trial < 150; trial++) {
        gospa_metric metric = random_metric(&seed);
        gospa_graph g[3];
        for (int k = 0; k < 3; k++)
            g[k] = random_graph(&seed, random_int(&seed, 1, 8), 2.5, trial);
        CHECK(fast(&g[0], &g[2], &metric).lower <=
              fast(&g[0], &g[1], &metric).upper + fast(&g[1], &g[2], &metric).upper);
        CHECK(exact(&g[0], &g[2], metric) <=
              exact(&g[0], &g[1], metric) + exact(&g[1], &g[2], metric) + 1e-7);
        for (int k = 0; k < 3; k++)
            free_graph(g[k]);
    }
}

static gospa_graph rings(int count, int size) {
    gospa_graph graph = blank_graph(count * size, 0);
    for (int i = 0; i < count * size; i++)
        set_edge(&graph, i, i / size * size + (i + 1) % size, 1);
    return graph;
}

static void graphs_that_refinement_cannot_tell_apart_are_0_apart(void) {
    gospa_graph six = rings(1, 6), threes = rings(2, 3), five = rings(1, 5);
    CHECK(fast(&six, &threes, NULL).upper == 0);
    check_holds(fast(&six, &five, NULL), sqrt(4.5), 1e-3); /* W = 1/6 leaves one node and no edge */
    free_graph(six);
    free_graph(threes);
    free_graph(five);
}

/* The same nodes with one edge more are epsilon apart, however large c is. */
static void a_small_cost_beside_a_large_penalty_closes(void) {
    uint64_t seed = 6;
    gospa_graph x = random_graph(&seed, 12, 3, WITH_ATTRIBUTES), y;
    gospa_metric metric = gospa_metric_defaults();
    set_edge(&x, 0, 1, 0);
    y = shuffled_graph(&seed, &x);
    set_edge(&x, 0, 1, 1);
    metric.c = 1e6;
    for (int power = 1; power <= 4; power++) {
        metric.epsilon = pow(10, -power) / 4;
        check_holds(fast(&x, &y, &metric), metric.epsilon, 1e-3);
    }
    free_graph(x);
    free_graph(y);
}

static void edge_lists_and_matrices_agree(void) {
    static const int edges[] = {0, 1, 2, 1, 1, 0, 2, 2, 0, 2};
    static const double weights[] = {2, 1, 2, 0.5, 0};
    static const double matrix[] = {0, 2, 0, 2, 0, 1, 0, 1, 0.5};
    gospa_graph listed, dense;
    memset(&listed, 0, sizeof listed);
    listed.node_count = 3;
    dense = listed;
    dense.adjacency = matrix;
    listed.edge_count = 5;
    listed.edges = edges;
    listed.weights = weights;
    CHECK(fast(&listed, &dense, NULL).upper == 0);
    listed.directed = 1;
    CHECK(fast(&listed, &dense, NULL).lower > 0);
}

static double table_distance(void *table, int x_label, int y_label) {
    return ((const double *)table)[x_label * 2 + y_label];
}

/* The table is not symmetric, so it shows which graph's label comes first. */
static void the_callers_costs_are_used_the_right_way_round(void) {
    static const int labels[] = {0, 1}, edge[] = {0, 1};
    double table[] = {1, 9, 0.25, 9};
    gospa_metric metric = gospa_metric_defaults();
    gospa_graph one, two;
    gospa_interval result;
    memset(&one, 0, sizeof one);
    one.node_count = 1;
    one.labels = labels;
    two = one;
    two.node_count = 2;
    two.edge_count = 1;
    two.edges = edge;
    metric.p = metric.epsilon = 1;
    metric.label_distance = table_distance;
    metric.user = table;
    check_holds(fast(&one, &two, &metric), 1 + 1.5 + 0.5, 1e-3);
    check_holds(fast(&two, &one, &metric), 0.25 + 1.5 + 0.5, 1e-3);
    check_holds(fast(&one, &one, &metric), 1, 1e-3);
    table[0] = -1;
    CHECK(gospa_distance(NULL, &one, &two, &metric, &result, NULL) == GOSPA_ERROR_ARGUMENT);
}

static void at_the_work_limit_the_interval_still_holds(void) {
    uint64_t seed = 7;
    gospa_graph x = random_graph(&seed, 16, 3, 0), y = random_graph(&seed, 16, 3, 0);
    gospa_metric metric = gospa_metric_defaults();
    double value = exact(&x, &y, metric);
    gospa_interval result;
    metric.effort = 1e-9;
    metric.tolerance = 1e-6;
    CHECK(gospa_distance(NULL, &x, &y, &metric, &result, NULL) == GOSPA_UNFINISHED);
    CHECK(result.lower < value && value < result.upper);
    free_graph(x);
    free_graph(y);
}

static void check_refused(const gospa_graph *y, const gospa_metric *metric, gospa_status status,
                          const char *cause) {
    gospa_graph x = rings(1, 3);
    gospa_interval result;
    gospa_error error;
    CHECK(gospa_distance(NULL, &x, y ? y : &x, metric, &result, &error) == status);
    if (!CHECK(error.status == status && strstr(error.message, cause)))
        printf("    wanted \"%s\" in \"%s\"\n", cause, error.message);
    free_graph(x);
}

#define CHECK_BAD_OPTION(field, value, cause)                                                      \
    metric = gospa_metric_defaults(), metric.field = (value),                                      \
    check_refused(NULL, &metric, GOSPA_ERROR_ARGUMENT, cause)

static void bad_options_are_refused_by_name(void) {
    gospa_metric metric;
    CHECK_BAD_OPTION(c, 0, "c must");
    CHECK_BAD_OPTION(c, NAN, "c must");
    CHECK_BAD_OPTION(p, 0.99, "p must");
    CHECK_BAD_OPTION(p, INFINITY, "p must");
    CHECK_BAD_OPTION(epsilon, -1, "epsilon");
    CHECK_BAD_OPTION(tolerance, 0, "tolerance");
    CHECK_BAD_OPTION(effort, 0, "effort");
    CHECK_BAD_OPTION(solver, (gospa_solver)3, "solver");
}

static void bad_graphs_are_refused_by_name(void) {
    int edges[] = {0, 1, 1, 0};
    double numbers[] = {0, 1, 2, 0};
    gospa_graph empty, graph;
    memset(&empty, 0, sizeof empty);
    empty.node_count = 2;
    graph = empty;
    graph.adjacency = numbers;
    check_refused(&graph, NULL, GOSPA_ERROR_ARGUMENT, "not symmetric at nodes 0 and 1");
    numbers[3] = NAN;
    check_refused(&graph, NULL, GOSPA_ERROR_ARGUMENT, "NaN");
    graph = empty;
    graph.edge_count = 2;
    check_refused(&graph, NULL, GOSPA_ERROR_ARGUMENT, "no edges");
    graph.edges = edges;
    graph.weights = numbers + 1;
    check_refused(&graph, NULL, GOSPA_ERROR_ARGUMENT, "two weights");
    graph.weights = numbers + 2;
    check_refused(&graph, NULL, GOSPA_ERROR_ARGUMENT, "a weight that is NaN");
    graph.weights = NULL;
    edges[3] = 2;
    check_refused(&graph, NULL, GOSPA_ERROR_ARGUMENT, "edge 1 names node 2");
    graph = empty;
    graph.attributes = numbers;
    graph.attribute_count = 1;
    check_refused(&graph, NULL, GOSPA_ERROR_ARGUMENT, "attributes on a node");
    graph.attribute_count = 2;
    check_refused(&graph, NULL, GOSPA_ERROR_ARGUMENT, "an attribute that is NaN");
    empty.node_count = GOSPA_MAX_NODES + 1;
    check_refused(&empty, NULL, GOSPA_ERROR_LIMIT, "the limit is 2048");
}

static gospa_status solve_pair(const gospa_context *context, void *pair) {
    const gospa_graph *graphs = (const gospa_graph *)pair;
    gospa_metric metric = gospa_metric_defaults();
    gospa_interval result;
    metric.tolerance = 1e-4;
    return gospa_distance(context, &graphs[0], &graphs[1], &metric, &result, NULL);
}

static void a_pair_can_be_interrupted_anywhere(void) {
    uint64_t seed = 8;
    gospa_graph pair[2];
    test_host host;
    gospa_context context = host_context(&host);
    for (int k = 0; k < 2; k++)
        pair[k] = random_graph(&seed, 14, 3, WITH_DIRECTIONS);
    check_every_interruption(solve_pair, pair);
    CHECK(solve_pair(&context, pair) == GOSPA_OK && host.reports > 1);
    context.memory_limit = 20000;
    CHECK(solve_pair(&context, pair) == GOSPA_ERROR_MEMORY && host.live == 0);
    free_graph(pair[0]);
    free_graph(pair[1]);
}

int main(void) {
    RUN(every_path_holds_the_exact_value_from_no_nodes_up);
    RUN(every_path_holds_at_the_edges_of_a_vector);
    RUN(the_steps_alone_close_on_directed_graphs);
    RUN(tolerances_beyond_single_precision_close);
    RUN(order_of_graphs_and_of_nodes_changes_no_bit);
    RUN(the_triangle_inequality_holds);
    RUN(graphs_that_refinement_cannot_tell_apart_are_0_apart);
    RUN(a_small_cost_beside_a_large_penalty_closes);
    RUN(edge_lists_and_matrices_agree);
    RUN(the_callers_costs_are_used_the_right_way_round);
    RUN(at_the_work_limit_the_interval_still_holds);
    RUN(bad_options_are_refused_by_name);
    RUN(bad_graphs_are_refused_by_name);
    RUN(a_pair_can_be_interrupted_anywhere);
    return check_exit_status();
}
