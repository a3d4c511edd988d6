/* Every solver on the reference tables, and the simplex method on the largest molecules of ESOL. */
#include "../reference_pairs.h"
#include "molecule_set.h"

#define LARGEST 6

static void report(reference_errors errors) {
    printf("%d rows; worst errors: distance %.1e, parts %.1e, integer %.1e on %d rows\n",
           errors.rows, errors.distance, errors.parts, errors.integer, errors.integer_rows);
}

static void every_molecule_pair_matches(void) {
    reference_errors errors =
        check_molecule_pairs(open_public("reference/%s", "molecule-pairs.csv"));
    CHECK(errors.rows > 400 && errors.integer_rows > 100);
    report(errors);
}

static void every_graph_pair_matches(void) {
    reference_errors errors = check_graph_pairs(open_public("reference/%s", "graph-pairs.csv"));
    CHECK(errors.rows > 100 && errors.integer_rows > 100);
    report(errors);
}

static int larger_first(const void *a, const void *b) {
    const gospa_graph *x = a, *y = b;
    return x->node_count != y->node_count ? y->node_count - x->node_count
                                          : y->edge_count - x->edge_count;
}

static void the_largest_pairs_of_esol_are_explained(void) {
    molecule_set set = read_molecule_set("esol");
    gospa_metric metric = gospa_metric_defaults();
    qsort(set.graphs, (size_t)set.count, sizeof *set.graphs, larger_first);
    for (int i = 0; i < LARGEST; i++)
        for (int j = 0; j < i; j++) {
            const gospa_graph *x = &set.graphs[i], *y = &set.graphs[j];
            gospa_explanation *made;
            if (!CHECK(gospa_explain(NULL, x, y, &metric, &made, NULL) == GOSPA_OK))
                continue;
            CHECK(made->interval.upper - made->interval.lower < 1e-8);
            check_explanation(x, y, &metric, made);
            gospa_explanation_free(made);
        }
    free_molecule_set(&set);
}

/* On the portable path, the tie rule's simplex pivots on rounding noise in these. */
static void a_singular_basis_is_started_afresh(void) {
    static const int pairs[][2] = {{15, 3}, {24, 20}};
    molecule_set set = read_molecule_set("esol");
    gospa_context context = {.vectors = GOSPA_VECTORS_PORTABLE};
    qsort(set.graphs, (size_t)set.count, sizeof *set.graphs, larger_first);
    for (int k = 0; k < 2; k++) {
        gospa_explanation *made;
        CHECK(gospa_explain(&context, &set.graphs[pairs[k][0]], &set.graphs[pairs[k][1]], NULL,
                            &made, NULL) == GOSPA_OK);
        gospa_explanation_free(made);
    }
    free_molecule_set(&set);
}

int main(void) {
    RUN(every_molecule_pair_matches);
    RUN(every_graph_pair_matches);
    RUN(the_largest_pairs_of_esol_are_explained);
    RUN(a_singular_basis_is_started_afresh);
    return check_exit_status();
}
