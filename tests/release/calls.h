/* Every function, field and constant of release 1.0.0, in use. */
#ifndef RELEASE_CALLS_H
#define RELEASE_CALLS_H

#include "compounds.h"

#define ETHANOL 1
#define PROPANOL 2
#define PROPYLAMINE 13

static void check_counted_from(int first, const int *values, size_t bytes) {
    for (size_t k = 0; k < bytes / sizeof(int); k++)
        CHECK(values[k] == first + (int)k);
}

#define COUNTED_FROM(first, ...)                                                                   \
    check_counted_from(first, (const int[]){__VA_ARGS__}, sizeof((const int[]){__VA_ARGS__}))

static void constants_keep_their_values(void) {
    COUNTED_FROM(0, GOSPA_OK, GOSPA_UNFINISHED, GOSPA_CANCELLED, GOSPA_ERROR_ARGUMENT,
                 GOSPA_ERROR_MEMORY, GOSPA_ERROR_LIMIT, GOSPA_ERROR_FORMAT, GOSPA_ERROR_CHEMISTRY,
                 GOSPA_ERROR_UNSUPPORTED, GOSPA_ERROR_NUMERIC);
    COUNTED_FROM(0, GOSPA_VECTORS_BEST, GOSPA_VECTORS_PORTABLE, GOSPA_VECTORS_NEON,
                 GOSPA_VECTORS_AVX2, GOSPA_VECTORS_AVX512);
    COUNTED_FROM(0, GOSPA_SOLVER_FAST, GOSPA_SOLVER_EXACT, GOSPA_SOLVER_INTEGER);
    COUNTED_FROM(0, GOSPA_PART_NODE, GOSPA_PART_UNASSIGNED, GOSPA_PART_EDGE);
    COUNTED_FROM(1, GOSPA_BOND_SINGLE, GOSPA_BOND_DOUBLE, GOSPA_BOND_TRIPLE, GOSPA_BOND_AROMATIC);
    COUNTED_FROM(0, GOSPA_KERNEL_HYBRID, GOSPA_KERNEL_GOSPA, GOSPA_KERNEL_COUNTS);
    COUNTED_FROM(0, GOSPA_EPSILON_SEARCH, GOSPA_EPSILON_FIXED, GOSPA_EPSILON_GRID);
    COUNTED_FROM(0, GOSPA_REFIT, GOSPA_HOLD);
    COUNTED_FROM(0, GOSPA_MAXIMIZE, GOSPA_MINIMIZE, GOSPA_EXPLORE);
    CHECK(GOSPA_BOND_DATIVE == 9 && GOSPA_BOND_QUADRUPLE == 14 && GOSPA_LANDMARKS_AUTOMATIC == -1);
    CHECK(GOSPA_VERSION_MAJOR * 10000 + GOSPA_VERSION_MINOR * 100 + GOSPA_VERSION_PATCH >= 10000);
    CHECK(GOSPA_MAX_NODES >= 2048 && GOSPA_MAX_ATOMS >= 10000 && GOSPA_MAX_BONDS >= 20000);
    CHECK(GOSPA_MAX_TERMS >= 64 && GOSPA_MAX_CLASSES >= 64 && GOSPA_MAX_BATCH >= 1000);
    CHECK(GOSPA_MAX_MOLECULES >= 2000000 && GOSPA_MAX_FULL_MODEL >= 20000);
    CHECK(GOSPA_LANDMARKS_ABOVE <= GOSPA_MAX_FULL_MODEL);
    CHECK(GOSPA_MLG_MAX_NODES >= 16384 && GOSPA_MLG_MAX_EXACT_NODES >= 2048);
    CHECK(GOSPA_MLG_MAX_LEVELS >= 16 && GOSPA_MLG_MAX_SAMPLES >= 2048);
    CHECK(GOSPA_MLG_MAX_FEATURES >= 512);
}

static void molecules_are_read(void) {
    static const char sd[] = "salt\n\n\n  3  1  0  0  0  0  0  0  0  0999 V2000\n"
                             "    0.0000    0.0000    0.0000 Na  0  3\n"
                             "    0.0000    0.0000    0.0000 C   0  0\n"
                             "    0.0000    0.0000    0.0000 O   0  5\n"
                             "  2  3  1  0\nM  END\n> <use>\nbase\n\n$$$$\n";
    gospa_atom atoms[2] = {{.element = 6}, {.element = 8, .charge = -1, .exact_hydrogens = 1}};
    gospa_bond bond = {.from = 0, .to = 1, .type = GOSPA_BOND_SINGLE};
    gospa_molecule *salt, *pair[2];
    gospa_sd_field field;
    gospa_counts counts;
    gospa_error error;
    size_t first[2], size = gospa_sd_record_size(sd, sizeof sd - 1, 1);
    gospa_text title = gospa_sd_title(sd, size);
    CHECK(title.start == sd && title.size == 4 && gospa_sd_fields(sd, size, &field, 1) == 1);
    CHECK(field.name.size == 3 && field.value.size == 4);
    OK(gospa_molecule_from_molfile(NULL, sd, size, &salt, &error));
    OK(gospa_molecule_copy(NULL, salt, GOSPA_LARGEST_FRAGMENT, &pair[0], &error));
    OK(gospa_molecule_from_atoms(NULL, atoms, 2, &bond, 1, &pair[1], &error));
    OK(gospa_find_identical(NULL, pair, 2, first, &error));
    CHECK(first[1] == 0 && gospa_molecule_atom(pair[0], 0).number == 1);
    counts = gospa_molecule_counts(pair[0]);
    CHECK(counts.atoms == 2 && counts.bonds == 1 && counts.hydrogens == 3 && counts.charge == -1);
    gospa_molecule_free(pair[0]);
    gospa_molecule_free(pair[1]);
    OK(gospa_molecule_copy(NULL, salt, GOSPA_HYDROGEN_NODES, &pair[0], &error));
    CHECK(gospa_molecule_graph(pair[0]).node_count == 6);
    gospa_molecule_free(pair[0]);
    gospa_molecule_free(salt);

    atoms[0] = gospa_molecule_atom(molecules[8], 0);
    bond = gospa_molecule_bond(molecules[8], 0);
    CHECK(atoms[0].aromatic && atoms[0].ring_size == 6 && atoms[0].hydrogens == 1);
    CHECK(bond.type == GOSPA_BOND_AROMATIC && bond.kekule != bond.type && bond.ring_size == 6);
    CHECK(gospa_molecule_counts(molecules[8]).aromatic_bonds == 6);
    CHECK(!strcmp(gospa_element_symbol(17), "Cl"));
    CHECK(gospa_molecule_from_smiles(NULL, "CC?", &salt, &error) == GOSPA_ERROR_FORMAT);
    CHECK(error.status == GOSPA_ERROR_FORMAT && error.column == 3 && error.message[0]);
    CHECK(error.item == 0 && error.line == 0);
}

static void distances_are_measured(void) {
    static const double link[] = {0, 1, 0, 0}, places[] = {0, 10}, moved[] = {0, 11};
    gospa_graph x = {.node_count = 2, .directed = 1, .adjacency = link, .attributes = places};
    gospa_graph y = {.node_count = 2, .attributes = moved, .attribute_count = 1};
    gospa_context context = {.user = NULL,
                             .allocate = NULL,
                             .release = NULL,
                             .memory_limit = 1 << 24,
                             .progress = NULL,
                             .parallel_for = NULL,
                             .threads = 1,
                             .vectors = GOSPA_VECTORS_BEST};
    gospa_metric metric = gospa_metric_defaults();
    gospa_interval interval;
    gospa_library *library;
    gospa_neighbour nearest;
    double row[KNOWN], cell;
    size_t found;
    CHECK(metric.c == 3 && metric.p == 2 && (float)metric.epsilon == (float)1.4);
    CHECK((float)metric.tolerance == (float)1e-3 && metric.effort == 1);
    CHECK(metric.solver == GOSPA_SOLVER_FAST && !metric.label_distance && !metric.user);
    x.attribute_count = 1;
    OK(gospa_distance(&context, &x, &y, &metric, &interval, NULL));
    CHECK(interval.lower <= sqrt(1.98) && sqrt(1.98) <= interval.upper); /* 1 + epsilon^2 / 2 */
    CHECK_NEAR(interval.distance, sqrt(1.98), 1e-3);
    CHECK(graphs[0].edge_count == 1 && graphs[0].edges[0] + graphs[0].edges[1] == 1);
    CHECK(graphs[0].weights[0] == 1 && graphs[0].labels[1] == 8);

    OK(gospa_library_create(NULL, graphs, KNOWN, NULL, &library, NULL));
    OK(gospa_library_distances(NULL, library, &graphs[PROPANOL], 1, row, NULL));
    OK(gospa_library_search(NULL, library, &graphs[PROPANOL], 1, 1, &nearest, &found, NULL));
    OK(gospa_distance_matrix(NULL, &graphs[PROPANOL], 1, &graphs[PROPYLAMINE], 1, NULL, &cell,
                             NULL));
    CHECK(found == 1 && nearest.index == PROPANOL && nearest.distance == 0);
    CHECK_NEAR(cell, 3, 3e-3);
    CHECK_NEAR(row[PROPYLAMINE], 3, 3e-3);
    gospa_library_free(library);
}

/* Ethanol against ethanal: the same atoms, and one bond whose order differs by 1. */
static void a_pair_is_explained(void) {
    static const int edges[] = {0, 1, 1, 2}, labels[] = {6, 6, 8};
    static const double orders[] = {1, 2};
    gospa_graph y = {3, 0, 2, edges, orders, NULL, labels, NULL, 0, {0}};
    gospa_metric metric = gospa_metric_defaults();
    gospa_explanation *why;
    gospa_similarity similarity;
    gospa_mismatch bond;
    double cost;
    metric.solver = GOSPA_SOLVER_INTEGER;
    if (!OK(gospa_explain(NULL, &graphs[ETHANOL], &y, &metric, &why, NULL)))
        return;
    CHECK(why->x_count == 3 && why->y_count == 3 && why->x_to_y[2] == 2 && why->y_to_x[0] == 0);
    CHECK_NEAR(why->interval.distance, 1.4, 1e-9);
    CHECK_NEAR(why->mapping_distance, 1.4, 1e-9);
    CHECK_NEAR(why->parts.edge_cost, 1.96, 1e-9);
    CHECK_NEAR(why->mapping_parts.node_cost + why->parts.missed_cost + why->parts.false_cost, 0, 0);
    CHECK_NEAR(why->x_shares[2] + why->y_shares[2], 0.98, 1e-9);
    CHECK(why->w[0] == 1 && why->relaxed.lower <= 1.4 && why->mismatch_count == 1);
    bond = why->mismatches[0];
    CHECK(bond.x_from + bond.x_to == 3 && bond.y_from + bond.y_to == 3);
    CHECK(bond.x_weight == 1 && bond.y_weight == 2 && fabs(bond.cost - 1.96) < 1e-9);
    OK(gospa_parts_similarity(&why->parts, 1.96, &similarity, NULL));
    CHECK(similarity.node == 1 && similarity.unassigned == 1);
    CHECK_NEAR(similarity.whole * similarity.edge, exp(-2), 1e-9);
    gospa_explanation_free(why);
    if (OK(gospa_map(NULL, &graphs[ETHANOL], &y, NULL, &why, NULL)))
        CHECK_NEAR(why->mapping_distance, 1.4, 1e-9);
    gospa_explanation_free(why);
    OK(gospa_part_matrix(NULL, &graphs[PROPANOL], 1, &graphs[PROPYLAMINE], 1, NULL, GOSPA_PART_NODE,
                         &cost, NULL));
    CHECK_NEAR(cost, 9, 1e-6);
}

static double recall_nothing(void *user, double epsilon, size_t molecule, size_t training) {
    (void)user, (void)epsilon, (void)molecule, (void)training;
    return -1;
}

static void count_record(void *user, double epsilon, size_t molecule, size_t training,
                         double distance) {
    *(int *)user += epsilon >= 0 && molecule < KNOWN && training < KNOWN && distance >= 0;
}

static void check_summary(const gospa_model *model) {
    gospa_model_summary summary = gospa_model_describe(model);
    gospa_training_molecule first = gospa_model_molecule(model, 0);
    CHECK(summary.count == KNOWN && summary.class_count == 0 && summary.term_count > 1);
    CHECK(summary.term_names[0][0] && summary.term_weights[0] >= 0);
    CHECK(summary.noise > 0 && summary.calibration > 0 && summary.domain_radius > 0);
    CHECK(summary.left_out_error < 40 && isfinite(summary.log_likelihood));
    CHECK(summary.options.length > 0 && summary.options.landmarks == 0);
    CHECK_NEAR(summary.offset, 95.5, 1e-9);
    CHECK(!strcmp(first.id, "CO") && first.value == 65 && first.left_out.sd > 0);
    CHECK(!first.outlier && !first.disagrees && first.first_identical == 0);
}

/* A later release may fit better, so these hold a fresh model only to good sense. */
static void a_model_is_fitted_updated_and_asked(void) {
    int recorded = 0;
    double covariance, by_term[GOSPA_MAX_TERMS], by_molecule[KNOWN], probabilities[3];
    gospa_memo memo = {.user = &recorded, .recall = recall_nothing, .record = count_record};
    gospa_predict_options more = {.covariance = &covariance, .by_term = by_term};
    gospa_fit_options options = gospa_fit_defaults();
    gospa_measurements data = measurements(0);
    gospa_model *model, *updated;
    gospa_prediction butanol;
    gospa_suggestion next[NEW];
    size_t found;
    CHECK(options.kernel == GOSPA_KERNEL_HYBRID && options.power == 1 && options.length == 0);
    CHECK(options.form == 0 && options.seed == 0 && !options.like && options.metric.c == 3);
    options.epsilon_choice = GOSPA_EPSILON_FIXED;
    options.memo = more.memo = &memo;
    more.by_molecule = by_molecule;
    if (!OK(gospa_model_fit(NULL, &data, &options, &model, NULL)))
        return;
    check_summary(model);
    OK(gospa_model_predict(NULL, model, &molecules[KNOWN], 1, &more, &butanol, NULL));
    CHECK(butanol.lower95 < 118 && 118 < butanol.upper95 && fabs(butanol.mean - 118) < 15);
    CHECK_NEAR(sqrt(covariance), butanol.sd, 1e-9);
    CHECK(butanol.nearest < KNOWN && butanol.nearest_distance < 3 && recorded > 0);
    OK(gospa_model_suggest(NULL, model, &molecules[KNOWN - 1], NEW, GOSPA_EXPLORE, NEW, next,
                           &found, NULL));
    CHECK(found == 2 && next[0].index > 0 && next[0].score >= next[1].score);
    CHECK(next[0].sd > 0 && next[0].mean > 0);
    OK(gospa_model_update(NULL, model, &data, GOSPA_REFIT, &updated, NULL));
    gospa_model_free(updated);
    gospa_model_free(model);

    data = measurements(1);
    memset(&more, 0, sizeof more);
    more.probabilities = probabilities;
    if (!OK(gospa_model_fit(NULL, &data, NULL, &model, NULL)))
        return;
    OK(gospa_model_predict(NULL, model, &molecules[KNOWN], 1, &more, &butanol, NULL));
    CHECK(butanol.probability == probabilities[butanol.class_index]);
    CHECK(!strcmp(gospa_model_describe(model).class_names[2], classes[3]));
    CHECK(gospa_model_molecule(model, 3).class_index == 2);
    gospa_model_free(model);
}

static void kernels_and_processes_are_fitted(void) {
    static double gram[KNOWN * KNOWN], exact[KNOWN * KNOWN];
    gospa_mlg_options options = gospa_mlg_defaults();
    gospa_gp_options gp_options = gospa_gp_defaults();
    gospa_gp_term term = {.matrix = gram, .is_distance = 0, .length = 0, .diagonal = NULL};
    gospa_section section = {.tag = "mine", .version = 2, .data = "abc", .size = 3};
    gospa_gp_summary summary;
    gospa_mlg *mlg;
    gospa_gp *gp;
    unsigned char file[64];
    size_t size = gospa_sections_save(&section, 1, file, sizeof file);
    double value;
    CHECK(options.levels == 2 && options.radius == 1 && options.eta == options.gamma);
    CHECK(options.samples == 100 && options.dimensions == 20 && options.seed == 0);
    CHECK(!options.hop_weighting && !options.doubling && !options.label_kernel && !options.user);
    options.levels = 0;
    OK(gospa_mlg_fit(NULL, graphs, KNOWN, &options, &mlg, NULL));
    OK(gospa_mlg_gram(NULL, mlg, gram, NULL));
    OK(gospa_mlg_exact_matrix(NULL, graphs, KNOWN, NULL, 0, &options, exact, NULL));
    OK(gospa_mlg_exact(NULL, &graphs[0], &graphs[1], &options, &value, NULL));
    CHECK(gospa_mlg_count(mlg) == KNOWN && fabs(gram[1] - value) + fabs(exact[1] - value) < 1e-9);
    gospa_mlg_free(mlg);

    CHECK(gp_options.class_count == 0 && gp_options.least_noise > 0);
    if (OK(gospa_gp_fit(NULL, &term, 1, boils_at, KNOWN, &gp_options, &gp, NULL))) {
        summary = gospa_gp_describe(gp);
        CHECK(summary.count == KNOWN && summary.term_count == 1 && summary.weights[0] > 0);
        CHECK(summary.lengths[0] == 0 && summary.noise > 0 && isfinite(summary.log_likelihood));
    }
    gospa_gp_free(gp);
    OK(gospa_sections_find(file, size, &section, 1, NULL));
    CHECK(size == 39 && section.data == file + 32);
}

#endif
