/* The Laplacian kernels on the public graph sets, against 50-digit values. */
#define GOSPA_MLG_IMPLEMENTATION
#include "gospa_mlg.h"

#include "../check.h"
#include "tu_set.h"

#define REFERENCE_ROWS 120

static void mutag_matches_the_reference(void) {
    TuSet set = read_tu_set("MUTAG");
    FILE *file = open_shared("reference/mlg-mutag.csv");
    gospa_mlg_options options = gospa_mlg_defaults();
    double expected, worst_exact = 0, worst_sampled = 0;
    int i, j, rows = 0;
    char line[200];
    options.samples = options.dimensions = INT_MAX;
    while (fgets(line, sizeof line, file)) {
        double value = 0, gram[4] = {0};
        gospa_mlg *mlg;
        if (sscanf(line, "%d,%d,%lf,%lf,%d,%d,%lf", &i, &j, &options.eta, &options.gamma,
                   &options.levels, &options.radius, &expected) != 7)
            continue;
        gospa_graph pair[2] = {set.graphs[i - 1], set.graphs[j - 1]};
        CHECK(gospa_mlg_exact(NULL, &pair[0], &pair[1], &options, &value, NULL) == GOSPA_OK);
        CHECK(gospa_mlg_fit(NULL, pair, 2, &options, &mlg, NULL) == GOSPA_OK);
        CHECK(gospa_mlg_gram(NULL, mlg, gram, NULL) == GOSPA_OK);
        CHECK_NEAR(value / expected, 1, 1e-6);
        CHECK_NEAR(gram[1] / expected, 1, 1e-6);
        worst_exact = fmax(worst_exact, fabs(value / expected - 1));
        worst_sampled = fmax(worst_sampled, fabs(gram[1] / expected - 1));
        gospa_mlg_free(mlg);
        rows++;
    }
    printf("worst relative error: %.1e exact, %.1e with every node sampled\n", worst_exact,
           worst_sampled);
    CHECK(rows == REFERENCE_ROWS);
    fclose(file);
    free_tu_set(&set);
}

static void the_largest_protein_is_sound(void) {
    TuSet set = read_tu_set("PROTEINS");
    gospa_mlg_options flg = gospa_mlg_defaults();
    double exact = 0, gram[4] = {0}, row[2] = {0};
    gospa_graph pair[2] = {set.graphs[0], set.graphs[0]};
    gospa_mlg *mlg;
    for (size_t i = 0; i < set.count; i++)
        if (set.graphs[i].node_count > pair[1].node_count)
            pair[1] = set.graphs[i];
    CHECK(pair[1].node_count == 620);
    CHECK(gospa_mlg_exact(NULL, &pair[0], &pair[1], NULL, &exact, NULL) == GOSPA_OK);
    CHECK(exact > 0 && exact < 1);

    CHECK(gospa_mlg_fit(NULL, pair, 2, NULL, &mlg, NULL) == GOSPA_OK);
    CHECK(gospa_mlg_gram(NULL, mlg, gram, NULL) == GOSPA_OK && gram[1] > 0 && gram[1] < 1);
    CHECK(gospa_mlg_rows(NULL, mlg, &pair[1], 1, row, NULL) == GOSPA_OK && row[0] == gram[2]);
    CHECK_NEAR(row[1], 1, 1e-10);
    gospa_mlg_free(mlg);

    flg.levels = 0;
    CHECK(gospa_mlg_exact(NULL, &pair[0], &pair[1], &flg, &exact, NULL) == GOSPA_OK);
    CHECK(gospa_mlg_fit(NULL, pair, 1, &flg, &mlg, NULL) == GOSPA_OK);
    CHECK(gospa_mlg_rows(NULL, mlg, &pair[1], 1, row, NULL) == GOSPA_OK);
    CHECK_NEAR(row[0] / exact, 1, 1e-9);
    gospa_mlg_free(mlg);
    free_tu_set(&set);
}

int main(void) {
    RUN(mutag_matches_the_reference);
    RUN(the_largest_protein_is_sound);
    return check_exit_status();
}
