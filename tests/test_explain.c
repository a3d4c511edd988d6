/* The parts under the tie rule, the shares, and mappings. */
#include "hard_pairs.h"
#include "host.h"
#include "plain_metric.h"

/* Every explanation that a test uses is first checked against the definition. */
static gospa_explanation *explained(hard_pair pair, gospa_solver solver) {
    gospa_explanation *made;
    gospa_status status;
    pair.metric.solver = solver;
    status = (solver == GOSPA_SOLVER_FAST ? gospa_map : gospa_explain)(NULL, &pair.x, &pair.y,
                                                                       &pair.metric, &made, NULL);
    CHECK(status == GOSPA_OK || (status == GOSPA_UNFINISHED && pair.family == RAGGED_PAIRS));
    check_explanation(&pair.x, &pair.y, &pair.metric, made);
    return made;
}

static gospa_parts parts_of(hard_pair pair, gospa_solver solver) {
    gospa_explanation *made = explained(pair, solver);
    gospa_parts parts = made->parts;
    gospa_explanation_free(made);
    return parts;
}

/* C-C-O against N-C-C=C, listed from the other end: O becomes N, and the last C is false. */
static void a_small_pair_is_explained_in_the_callers_numbering(void) {
    static const int edges[] = {0, 1, 1, 2, 2, 3}, ethanol[] = {6, 6, 8}, amine[] = {6, 6, 6, 7};
    static const double orders[] = {2, 1, 1};
    hard_pair pair = {{0}, {0}, gospa_metric_defaults(), ORDINARY_PAIRS};
    gospa_parts expected = {9, 0, 4.5, 1.96, {0}};
    gospa_explanation *made;
    pair.x.node_count = pair.y.edge_count = 3;
    pair.x.edge_count = 2;
    pair.y.node_count = 4;
    pair.x.edges = pair.y.edges = edges;
    pair.x.labels = ethanol;
    pair.y.labels = amine;
    pair.y.weights = orders;
    made = explained(pair, GOSPA_SOLVER_INTEGER);
    check_parts(made->parts, expected, 1e-12);
    CHECK(made->x_to_y[0] == 1 && made->x_to_y[1] == 2 && made->x_to_y[2] == 3);
    CHECK_NEAR(made->x_shares[2], 4.5, 1e-12);
    CHECK_NEAR(made->y_shares[0], 4.5 + 0.98, 1e-12);
    if (CHECK(made->mismatch_count == 1)) {
        gospa_mismatch bond = made->mismatches[0];
        CHECK(bond.y_from == 0 && bond.y_to == 1 && bond.x_from == -1 && bond.x_to == 0);
        CHECK(bond.x_weight == 0 && bond.y_weight == 2);
    }
    gospa_explanation_free(made);
}

static double label_penalty(void *user, int a, int b) {
    return a == b ? 0 : *(const double *)user;
}

/* The least cost when c^p and epsilon^p are raised by these shares, and d stays as it is. */
static double raised_cost(hard_pair pair, double of_penalty, double of_edges) {
    double c = pair.metric.c;
    gospa_interval interval;
    pair.metric.solver = GOSPA_SOLVER_EXACT;
    pair.metric.user = &c;
    pair.metric.label_distance = pair.metric.label_distance ? label_gap : label_penalty;
    pair.metric.c *= pow(1 + of_penalty, 1 / pair.metric.p);
    pair.metric.epsilon *= pow(1 + of_edges, 1 / pair.metric.p);
    CHECK(gospa_distance(NULL, &pair.x, &pair.y, &pair.metric, &interval, NULL) == GOSPA_OK);
    return pow(interval.distance, pair.metric.p);
}

static int straight_pairs;

/* The cost is concave and piecewise linear in c^p and in epsilon^p. Its slopes to the right are the
   least unassigned part of any optimum, and then the least edge part. */
static void check_tie_rule(hard_pair pair) {
    gospa_parts parts = parts_of(pair, GOSPA_SOLVER_EXACT);
    double cost, raised;
    if (pair.family > COMPLETE_PAIRS)
        return;
    cost = raised_cost(pair, 0, 0);
    raised = raised_cost(pair, 1e-4, 0);
    if (raised_cost(pair, 0.5e-4, 0) > (cost + raised) / 2 + 1e-10)
        return; /* the step passed a bend */
    straight_pairs++;
    CHECK_NEAR(parts.missed_cost + parts.false_cost, (raised - cost) / 1e-4, 1e-5);
    CHECK_NEAR(parts.edge_cost, (raised_cost(pair, 1e-4, 1e-7) - raised) / 1e-7, 1e-2);
}

static void the_relaxed_parts_follow_the_tie_rule(void) {
    check_pairs(100, 1, 7, check_tie_rule);
    CHECK(straight_pairs > 290 * ROUNDS);
}

static void check_integer_parts(hard_pair pair) {
    gospa_parts best = brute_force(&pair.x, &pair.y, &pair.metric);
    gospa_parts parts = parts_of(pair, GOSPA_SOLVER_INTEGER);
    CHECK_NEAR(total_cost(parts), total_cost(best), 1e-11 * total_cost(best));
    if (pair.family != RAGGED_PAIRS) /* whose costs can differ by less than their rounding */
        check_parts(parts, best, 1e-11 * total_cost(best));
}

static void the_integer_parts_follow_the_tie_rule(void) {
    check_pairs(80, 0, 5, check_integer_parts);
}

static void check_order_is_nothing(hard_pair pair) {
    uint64_t seed = 5;
    hard_pair turned = pair;
    turned.x = shuffled_graph(&seed, &pair.y);
    turned.y = shuffled_graph(&seed, &pair.x);
    for (int solver = GOSPA_SOLVER_EXACT; solver <= GOSPA_SOLVER_INTEGER; solver++) {
        gospa_parts a = parts_of(pair, (gospa_solver)solver);
        gospa_parts b = parts_of(turned, (gospa_solver)solver);
        gospa_parts swapped = {b.node_cost, b.false_cost, b.missed_cost, b.edge_cost, {0}};
        check_parts(swapped, a, 1e-9 * total_cost(a));
    }
    free_pair(turned);
}

static void reordering_changes_no_part_and_swapping_swaps_missed_and_false(void) {
    check_pairs(20, 0, 9, check_order_is_nothing);
}

static double quick_excess, quick_pairs;

static void check_quick_mapping(hard_pair pair) {
    gospa_explanation *quick = explained(pair, GOSPA_SOLVER_FAST);
    double best = total_cost(parts_of(pair, GOSPA_SOLVER_INTEGER)), cost = total_cost(quick->parts);
    CHECK(cost >= best * (1 - 1e-11) && cost == total_cost(quick->mapping_parts));
    CHECK(pow(quick->interval.lower, pair.metric.p) <= best * (1 + 1e-13));
    if (pair.metric.epsilon == 0)
        CHECK_NEAR(cost, best, 1e-12 * best);
    if (pair.family <= COMPLETE_PAIRS && best > 0) {
        quick_excess += cost / best - 1;
        quick_pairs++;
    }
    gospa_explanation_free(quick);
}

static void the_quick_mapping_is_within_a_percent_on_average(void) {
    check_pairs(12, 0, 12, check_quick_mapping);
    CHECK(quick_pairs > 0 && quick_excess < 0.01 * quick_pairs);
}

static void the_quick_mapping_finds_a_large_graph_in_its_edited_copy(void) {
    hard_pair pair = sparse_pair(100, 0, 0, GOSPA_SOLVER_FAST);
    uint64_t seed = 6;
    free_graph(pair.y);
    pair.y = shuffled_graph(&seed, &pair.x);
    for (int edit = 0; edit < 5; edit++)
        set_edge(&pair.y, edit, 50 + edit, 1 - pair.y.adjacency[edit * 100 + 50 + edit]);
    CHECK(total_cost(parts_of(pair, GOSPA_SOLVER_FAST)) <= 5 * 1.96 + 1e-9);
    free_pair(pair);
}

static void an_unfinished_explanation_is_still_whole(void) {
    for (int solver = GOSPA_SOLVER_EXACT; solver <= GOSPA_SOLVER_INTEGER; solver++)
        for (int digits = 3; digits <= 6; digits++) {
            hard_pair pair = sparse_pair(24, 22, 0, (gospa_solver)solver);
            gospa_explanation *made;
            pair.metric.effort = pow(10, -digits);
            CHECK(gospa_explain(NULL, &pair.x, &pair.y, &pair.metric, &made, NULL) ==
                  GOSPA_UNFINISHED);
            check_explanation(&pair.x, &pair.y, &pair.metric, made);
            gospa_explanation_free(made);
            free_pair(pair);
        }
}

static void check_part_matrices(hard_pair pair) {
    gospa_graph graphs[2] = {pair.x, pair.y};
    for (int solver = GOSPA_SOLVER_EXACT; solver <= GOSPA_SOLVER_INTEGER; solver++) {
        gospa_parts parts = parts_of(pair, pair.metric.solver = (gospa_solver)solver);
        double expected[] = {parts.node_cost, parts.missed_cost + parts.false_cost,
                             parts.edge_cost};
        for (int part = GOSPA_PART_NODE; part <= GOSPA_PART_EDGE; part++) {
            double costs[4];
            CHECK(gospa_part_matrix(NULL, graphs, 2, NULL, 0, &pair.metric, (gospa_part)part, costs,
                                    NULL) <= GOSPA_UNFINISHED);
            CHECK(costs[0] == 0 && costs[3] == 0 && costs[1] == costs[2]);
            CHECK(costs[1] == expected[part]);
        }
    }
}

static void a_part_matrix_holds_the_explanations_parts(void) {
    check_pairs(8, 0, 7, check_part_matrices);
}

static void the_similarity_is_the_product_of_its_factors(void) {
    gospa_parts parts = {2, 1, 3, 6, {0}};
    gospa_similarity similarity;
    CHECK(gospa_parts_similarity(&parts, 4, &similarity, NULL) == GOSPA_OK);
    CHECK_NEAR(similarity.node, 0.606530659712633, 1e-14);
    CHECK_NEAR(similarity.unassigned, 0.367879441171442, 1e-14);
    CHECK_NEAR(similarity.edge, 0.223130160148430, 1e-14);
    CHECK_NEAR(similarity.whole, 0.049787068367864, 1e-14);
    CHECK(gospa_parts_similarity(&parts, 0, &similarity, NULL) == GOSPA_ERROR_ARGUMENT);
    CHECK(gospa_parts_similarity(NULL, 4, &similarity, NULL) == GOSPA_ERROR_ARGUMENT);
    parts.edge_cost = -1;
    CHECK(gospa_parts_similarity(&parts, 4, &similarity, NULL) == GOSPA_ERROR_ARGUMENT);
}

static void bad_arguments_are_refused(void) {
    hard_pair pair = sparse_pair(5, 4, WITH_WEIGHTS, GOSPA_SOLVER_EXACT);
    gospa_explanation *made;
    gospa_error error;
    double cost;
    CHECK(gospa_explain(NULL, &pair.x, &pair.y, NULL, NULL, NULL) == GOSPA_ERROR_ARGUMENT);
    CHECK(gospa_map(NULL, &pair.x, NULL, NULL, &made, &error) == GOSPA_ERROR_ARGUMENT);
    CHECK(!made && error.item == 2);
    CHECK(gospa_part_matrix(NULL, &pair.x, 1, NULL, 0, NULL, (gospa_part)3, &cost, NULL) ==
          GOSPA_ERROR_ARGUMENT);
    pair.metric.p = 1000;
    CHECK(gospa_explain(NULL, &pair.x, &pair.y, &pair.metric, &made, &error) ==
          GOSPA_ERROR_NUMERIC);
    CHECK(!made && strstr(error.message, "overflow"));
    CHECK(gospa_part_matrix(NULL, &pair.x, 1, &pair.y, 1, &pair.metric, GOSPA_PART_NODE, &cost,
                            NULL) == GOSPA_ERROR_NUMERIC);
    gospa_explanation_free(NULL);
    free_pair(pair);
}

static gospa_status explain_pair(const gospa_context *context, void *data) {
    const hard_pair *pair = data;
    gospa_explanation *made;
    gospa_status status = (pair->metric.solver == GOSPA_SOLVER_FAST ? gospa_map : gospa_explain)(
        context, &pair->x, &pair->y, &pair->metric, &made, NULL);
    CHECK(!made == (status != GOSPA_OK));
    gospa_explanation_free(made);
    return status;
}

static gospa_status find_part(const gospa_context *context, void *data) {
    const hard_pair *pair = data;
    double cost;
    return gospa_part_matrix(context, &pair->x, 1, &pair->y, 1, &pair->metric, GOSPA_PART_EDGE,
                             &cost, NULL);
}

static void explaining_can_be_interrupted_anywhere(void) {
    hard_pair wide = sparse_pair(2, 70, WITH_ATTRIBUTES, GOSPA_SOLVER_FAST);
    for (int solver = GOSPA_SOLVER_FAST; solver <= GOSPA_SOLVER_INTEGER; solver++) {
        hard_pair pair = sparse_pair(6, 7, WITH_DIRECTIONS, (gospa_solver)solver);
        check_every_interruption(explain_pair, &pair);
        check_every_interruption(find_part, &pair);
        free_pair(pair);
    }
    wide.metric.epsilon = 0;
    check_every_interruption(explain_pair, &wide);
    free_pair(wide);
}

/* Long rows report far more often, so only some of the reports are tried. */
static void mapping_large_graphs_can_be_cancelled(void) {
    hard_pair pair = sparse_pair(66, 66, 0, GOSPA_SOLVER_FAST);
    pair.metric.tolerance = 0.1;
    for (long at = 1; at < 1500; at += 23) {
        test_host host;
        gospa_context context = host_context(&host);
        host.cancel_at = at;
        CHECK(explain_pair(&context, &pair) == GOSPA_CANCELLED && host.live == 0);
    }
    free_pair(pair);
}

int main(void) {
    RUN(a_small_pair_is_explained_in_the_callers_numbering);
    RUN(the_relaxed_parts_follow_the_tie_rule);
    RUN(the_integer_parts_follow_the_tie_rule);
    RUN(reordering_changes_no_part_and_swapping_swaps_missed_and_false);
    RUN(the_quick_mapping_is_within_a_percent_on_average);
    RUN(the_quick_mapping_finds_a_large_graph_in_its_edited_copy);
    RUN(an_unfinished_explanation_is_still_whole);
    RUN(a_part_matrix_holds_the_explanations_parts);
    RUN(the_similarity_is_the_product_of_its_factors);
    RUN(bad_arguments_are_refused);
    RUN(explaining_can_be_interrupted_anywhere);
    RUN(mapping_large_graphs_can_be_cancelled);
    return check_exit_status();
}
