/* What a model says of its own limits: deviations, domain, outliers and replicates. */
#include "model_data.h"

static samples *made;

static gospa_model *fitted_to(const double *values, size_t count, gospa_fit_options options) {
    gospa_measurements data = values_of(made, 0, count);
    data.values = values;
    return fitted(data, options);
}

static void predictions_follow_the_units(void) {
    static const double factors[] = {1000, -1e-30, 1e60};
    gospa_model *plain = fitted_to(made->values, 30, gospa_fit_defaults());
    for (int k = 0; k < 3; k++) {
        double values[30], factor = factors[k];
        gospa_model *model;
        for (int i = 0; i < 30; i++)
            values[i] = factor * (made->values[i] + 100 * k);
        model = fitted_to(values, 30, gospa_fit_defaults());
        for (int i = 28; i < 34; i++) {
            gospa_prediction a = predicted(plain, made->smiles[i]);
            gospa_prediction b = predicted(model, made->smiles[i]);
            CHECK_NEAR(b.mean / factor, a.mean + 100 * k, 1e-7);
            CHECK_NEAR(b.sd / fabs(factor), a.sd, 1e-7);
        }
        gospa_model_free(model);
    }
    gospa_model_free(plain);
}

static void shuffled_values_give_the_mean(void) {
    enum {
        COUNT = 120
    };
    uint64_t state = 3;
    double values[COUNT], mean = 0, variance = 0, departure = 0, doubt = 0;
    gospa_fit_options options = quick_options(GOSPA_KERNEL_HYBRID);
    gospa_model *model;
    options.metric = gospa_fit_defaults().metric;
    memcpy(values, made->values, sizeof values);
    for (int i = 0; i < COUNT; i++) {
        int j = random_int(&state, i, COUNT - 1);
        double value = values[j];
        values[j] = values[i];
        values[i] = value;
        mean += value / COUNT;
    }
    for (int i = 0; i < COUNT; i++)
        variance += pow(values[i] - mean, 2) / COUNT;
    model = fitted_to(values, COUNT, options);
    for (int i = COUNT; i < COUNT + 30; i++) {
        gospa_prediction got = predicted(model, made->smiles[i]);
        departure += pow(got.mean - mean, 2) / 30;
        doubt += got.sd / 30;
        CHECK(got.sd > 0.85 * sqrt(variance));
    }
    CHECK_NEAR(doubt / sqrt(variance), 1.1, 0.15);
    CHECK_NEAR(sqrt(departure / variance), 0, 0.25);
    CHECK(gospa_model_describe(model).left_out_error > 0.95 * sqrt(variance));
    gospa_model_free(model);
}

static void ten_molecules_give_a_cautious_model(void) {
    double squares = 0, naive_squares = 0;
    int covered = 0;
    for (size_t first = 0; first < 100; first += 10) {
        gospa_model *model = fitted(values_of(made, first, 10), gospa_fit_defaults());
        gospa_model_summary summary = gospa_model_describe(model);
        for (size_t i = 100 + first; i < 120 + first; i++) {
            gospa_prediction got = predicted(model, made->smiles[i]);
            squares += pow(got.mean - made->values[i], 2);
            naive_squares += pow(summary.offset - made->values[i], 2);
            covered += got.lower95 <= made->values[i] && made->values[i] <= got.upper95;
            CHECK(got.sd >= summary.noise && summary.noise > 0);
        }
        gospa_model_free(model);
    }
    CHECK_NEAR(sqrt(squares / naive_squares), 0, 0.8);
    CHECK_NEAR(covered, 200, 16);
}

/* A few gross errors among exact values: the deviations must hold most and not claim the rest. */
static void the_calibration_holds_the_left_out_errors(void) {
    enum {
        COUNT = 100
    };
    double values[COUNT], squares = 0, errors = 0;
    int covered = 0;
    gospa_model *model;
    for (int i = 0; i < COUNT; i++)
        values[i] = made->values[i] + (i % 12 ? 0 : i % 24 ? 2 : -2);
    model = fitted_to(values, COUNT, quick_options(GOSPA_KERNEL_COUNTS));
    for (size_t i = 0; i < COUNT; i++) {
        gospa_prediction got = gospa_model_molecule(model, i).left_out;
        covered += got.lower95 <= values[i] && values[i] <= got.upper95;
        squares += pow((got.mean - values[i]) / got.sd, 2) / COUNT;
        errors += pow(got.mean - values[i], 2) / COUNT;
    }
    CHECK(covered >= 95 && squares <= 1 && gospa_model_describe(model).calibration > 1.1);
    CHECK_NEAR(gospa_model_describe(model).left_out_error, sqrt(errors), 1e-12);
    gospa_model_free(model);
}

/* Only the molecules with bromine are measured badly. */
static void deviations_are_wider_among_noisy_analogues(void) {
    enum {
        COUNT = 200
    };
    double values[COUNT], deviations[2] = {0, 0}, counts[2] = {0, 0};
    uint64_t state = 5;
    gospa_model *model;
    for (int i = 0; i < COUNT; i++)
        values[i] = made->values[i] + (strstr(made->smiles[i], "Br") ? 3 : 0) * random_unit(&state);
    model = fitted_to(values, COUNT, quick_options(GOSPA_KERNEL_COUNTS));
    for (size_t i = COUNT; i < made->count; i++) {
        int noisy = strstr(made->smiles[i], "Br") != NULL;
        deviations[noisy] += predicted(model, made->smiles[i]).sd;
        counts[noisy]++;
    }
    CHECK(deviations[1] / counts[1] > 1.2 * deviations[0] / counts[0]);
    gospa_model_free(model);
}

/* One molecule is measured once and then twice. Its values leave the mean of the set as it is. */
static void a_left_out_mean_is_that_of_a_fit_without_it(void) {
    gospa_molecule *molecules[22];
    double values[22], mean = 0;
    gospa_measurements data = {20, molecules, values, NULL, NULL, {0}};
    gospa_fit_options options = quick_options(GOSPA_KERNEL_HYBRID);
    gospa_model *rest;
    for (int i = 0; i < 22; i++) {
        molecules[i] = made->molecules[i < 20 ? i : 20];
        values[i] = made->values[i];
        mean += i < 20 ? values[i] / 20 : 0;
    }
    options.like = rest = fitted(data, options);
    for (data.count = 21; data.count <= 22; data.count++) {
        gospa_model *whole;
        values[20] = mean + (data.count == 22);
        values[21] = mean - 1;
        whole = fitted(data, options);
        CHECK_NEAR(gospa_model_molecule(whole, data.count - 1).left_out.mean,
                   predicted(rest, made->smiles[20]).mean, 1e-8);
        gospa_model_free(whole);
    }
    gospa_model_free(rest);
}

static void the_domain_ends_at_new_elements_and_far_molecules(void) {
    gospa_model *model = fitted(values_of(made, 0, 80), quick_options(GOSPA_KERNEL_HYBRID));
    double radius = gospa_model_describe(model).domain_radius;
    gospa_prediction iodide = predicted(model, "Cc1ccc(cc1)I");
    gospa_prediction steroid = predicted(model, "CC(C)CCCC(C)C1CCC2C1(C)CCC1C2CC=C2CC(O)CCC12C");
    int inside = 0;
    CHECK(!iodide.in_domain && iodide.nearest_distance <= radius);
    CHECK(!steroid.in_domain && steroid.nearest_distance > radius);
    CHECK(steroid.sd > 2 * predicted(model, made->smiles[80]).sd);
    for (int i = 80; i < 120; i++)
        inside += predicted(model, made->smiles[i]).in_domain;
    CHECK(inside >= 37);
    gospa_model_free(model);
}

static void the_only_holder_of_an_element_is_outside_the_others_domain(void) {
    static const char *const smiles[] = {"CCO", "CCCO", "CCCl", "CCCCO", "CCBr", "CCCBr"};
    gospa_molecule *molecules[6];
    gospa_measurements data = values_of(made, 0, 6);
    gospa_model *model;
    for (int i = 0; i < 6; i++)
        molecules[i] = molecule_of(smiles[i]);
    data.molecules = molecules;
    model = fitted(data, quick_options(GOSPA_KERNEL_HYBRID));
    for (size_t i = 0; i < 6; i++) {
        CHECK(gospa_model_molecule(model, i).left_out.in_domain == (i != 2));
        gospa_molecule_free(molecules[i]);
    }
    CHECK(predicted(model, "CCCCl").in_domain);
    gospa_model_free(model);
}

static void a_wrong_value_is_named(void) {
    double values[90];
    gospa_model *model;
    memcpy(values, made->values, sizeof values);
    values[41] += 4;
    model = fitted_to(values, 90, quick_options(GOSPA_KERNEL_COUNTS));
    for (size_t i = 0; i < 90; i++)
        CHECK(gospa_model_molecule(model, i).outlier == (i == 41));
    gospa_model_free(model);
}

static void replicates_that_disagree_are_named(void) {
    gospa_molecule *molecules[62];
    double values[62];
    gospa_measurements data = {0};
    gospa_model *model;
    for (int i = 0; i < 62; i++) {
        molecules[i] = made->molecules[i % 60];
        values[i] = made->values[i % 60] + (i == 60 ? 0.05 : i == 61 ? 2 : 0);
    }
    data.count = 62;
    data.molecules = molecules;
    data.values = values;
    model = fitted(data, quick_options(GOSPA_KERNEL_HYBRID));
    for (size_t i = 0; i < 62; i++) {
        gospa_training_molecule got = gospa_model_molecule(model, i);
        CHECK(got.first_identical == i % 60 && got.disagrees == (i % 60 == 1));
        CHECK(got.left_out.nearest % 60 != i % 60 && got.value == values[i] && !*got.id);
    }
    gospa_model_free(model);
}

static void a_table_entered_twice_is_no_surer(void) {
    gospa_measurements data = values_of(made, 0, 40);
    gospa_model *once = fitted(data, quick_options(GOSPA_KERNEL_HYBRID)), *twice = NULL;
    int covered = 0;
    CHECK(!gospa_model_update(NULL, once, &data, GOSPA_REFIT, &twice, NULL));
    CHECK_NEAR(gospa_model_describe(twice).left_out_error /
                   gospa_model_describe(once).left_out_error,
               1, 0.2);
    for (int i = 40; i < 100; i++) {
        gospa_prediction got = predicted(twice, made->smiles[i]);
        covered += got.lower95 <= made->values[i] && made->values[i] <= got.upper95;
    }
    CHECK(covered >= 54);
    gospa_model_free(once);
    gospa_model_free(twice);
}

static void identity_sees_through_spelling_and_no_further(void) {
    static const char *const smiles[] = {"C[C@H](N)C(=O)O", "OC(=O)[C@@H](N)[13CH3]", "NCCC(=O)O",
                                         "C1CCC2CCCCC2C1",  "C1CCCC1C1CCCC1",         "c1ccccc1",
                                         "C1=CC=CC=C1",     "CC(N)C(=O)[O-]"};
    static const size_t expected[] = {0, 0, 2, 3, 4, 5, 5, 7};
    gospa_molecule *molecules[8];
    size_t first[MOST_SAMPLES];
    for (int i = 0; i < 8; i++)
        molecules[i] = molecule_of(smiles[i]);
    CHECK(!gospa_find_identical(NULL, molecules, 8, first, NULL));
    CHECK(memcmp(first, expected, sizeof expected) == 0);
    CHECK(gospa_find_identical(NULL, molecules, 8, NULL, NULL) == GOSPA_ERROR_ARGUMENT);
    for (int i = 0; i < 8; i++)
        gospa_molecule_free(molecules[i]);
}

int main(void) {
    made = make_samples(300, 0.1);
    RUN(predictions_follow_the_units);
    RUN(shuffled_values_give_the_mean);
    RUN(ten_molecules_give_a_cautious_model);
    RUN(the_calibration_holds_the_left_out_errors);
    RUN(deviations_are_wider_among_noisy_analogues);
    RUN(a_left_out_mean_is_that_of_a_fit_without_it);
    RUN(the_domain_ends_at_new_elements_and_far_molecules);
    RUN(the_only_holder_of_an_element_is_outside_the_others_domain);
    RUN(a_wrong_value_is_named);
    RUN(replicates_that_disagree_are_named);
    RUN(a_table_entered_twice_is_no_surer);
    RUN(identity_sees_through_spelling_and_no_further);
    free_samples(made);
    return check_exit_status();
}
