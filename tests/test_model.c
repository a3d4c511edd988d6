/* Fitting and predicting, through the public API. */
#include "model_data.h"

enum {
    TRAINED = 160,
    HELD_OUT = 40
};

static samples *made;

static double held_out_rmse(const gospa_model *model, int *covered) {
    gospa_prediction predictions[HELD_OUT];
    double squares = 0, noise = gospa_model_describe(model).noise;
    CHECK(!gospa_model_predict(NULL, model, made->molecules + TRAINED, HELD_OUT, NULL, predictions,
                               NULL));
    *covered = 0;
    for (int i = 0; i < HELD_OUT; i++) {
        double value = made->values[TRAINED + i];
        squares += pow(predictions[i].mean - value, 2);
        *covered += predictions[i].lower95 <= value && value <= predictions[i].upper95;
        CHECK(predictions[i].sd >= noise && noise > 0);
        CHECK_NEAR(predictions[i].upper95 - predictions[i].lower95, 3.92 * predictions[i].sd, 1e-3);
    }
    return sqrt(squares / HELD_OUT);
}

static void every_kernel_learns(void) {
    static const double most[] = {0.3, 0.8, 0.3}; /* the values have a deviation of 1.4 */
    static const char *const first_term[] = {"gospa", "gospa", "groups"};
    for (int kernel = 0; kernel < 3; kernel++) {
        gospa_model *model =
            fitted(values_of(made, 0, TRAINED), quick_options((gospa_kernel)kernel));
        gospa_model_summary summary = gospa_model_describe(model);
        int covered;
        CHECK_NEAR(held_out_rmse(model, &covered), 0.1, most[kernel] - 0.1);
        CHECK(covered >= 35);
        CHECK_NEAR(summary.left_out_error, 0.1, most[kernel] - 0.1);
        CHECK(summary.count == TRAINED && summary.class_count == 0 && summary.calibration >= 1);
        CHECK(strcmp(summary.term_names[0], first_term[kernel]) == 0);
        CHECK((summary.term_count == 1) == (kernel == GOSPA_KERNEL_GOSPA));
        gospa_model_free(model);
    }
}

static double distance_between(const gospa_molecule *a, const gospa_molecule *b,
                               const gospa_metric *metric) {
    gospa_graph x = gospa_molecule_graph(a), y = gospa_molecule_graph(b);
    gospa_interval interval;
    CHECK(gospa_distance(NULL, &x, &y, metric, &interval, NULL) == GOSPA_OK);
    return interval.distance;
}

/* With two molecules the process has a closed form: the targets standardise to -1 and 1. */
static void the_papers_model_is_its_formula(void) {
    gospa_fit_options options = quick_options(GOSPA_KERNEL_GOSPA);
    gospa_model *model;
    gospa_model_summary summary;
    double k[3], scale = (made->values[1] - made->values[0]) / 2, own, solved;
    options.length = 50;
    options.power = 1.5;
    model = fitted(values_of(made, 0, 2), options);
    summary = gospa_model_describe(model);
    for (int i = 0; i < 3; i++) {
        double distance =
            distance_between(made->molecules[i], made->molecules[(i + 1) % 3], &options.metric);
        k[i] = summary.term_weights[0] * exp(-pow(distance, 1.5) / 50);
    }
    own = summary.term_weights[0] + pow(summary.noise / scale, 2);
    solved = 1 / (own - k[0]);
    CHECK(summary.options.length == 50);
    CHECK_NEAR(summary.offset, made->values[0] + scale, 1e-12);
    CHECK_NEAR(predicted(model, made->smiles[2]).mean,
               summary.offset + scale * solved * (k[1] - k[2]), 1e-6);
    CHECK_NEAR(summary.log_likelihood,
               -solved - log(own * own - k[0] * k[0]) / 2 - log(2 * 3.14159265358979), 1e-6);
    gospa_model_free(model);
}

static void the_nearest_is_that_of_a_scan(void) {
    gospa_fit_options options = quick_options(GOSPA_KERNEL_HYBRID);
    gospa_model *model = fitted(values_of(made, 0, 20), options);
    gospa_model *counts = fitted(values_of(made, 0, 20), quick_options(GOSPA_KERNEL_COUNTS));
    for (size_t i = 16; i < 24; i++) {
        gospa_prediction got =
            i < 20 ? gospa_model_molecule(model, i).left_out : predicted(model, made->smiles[i]);
        gospa_prediction by_counts =
            i < 20 ? gospa_model_molecule(counts, i).left_out : predicted(counts, made->smiles[i]);
        double least = HUGE_VAL, distances[20];
        for (size_t j = 0; j < 20; j++) {
            distances[j] =
                distance_between(made->molecules[i], made->molecules[j], &options.metric);
            least = j == i ? least : fmin(least, distances[j]);
        }
        CHECK_NEAR(got.nearest_distance, least, 1e-5);
        CHECK_NEAR(distances[got.nearest], least, 1e-5);
        CHECK_NEAR(by_counts.nearest_distance, distances[by_counts.nearest], 1e-5);
    }
    CHECK(predicted(model, made->smiles[7]).nearest == 7);
    CHECK(predicted(counts, made->smiles[7]).nearest == 7);
    gospa_model_free(model);
    gospa_model_free(counts);
}

static void contributions_add_up(void) {
    gospa_model *model = fitted(values_of(made, 0, 12), quick_options(GOSPA_KERNEL_HYBRID));
    gospa_model_summary summary = gospa_model_describe(model);
    enum {
        COUNT = 300
    }; /* more than one block */
    static double by_term[COUNT * 8], by_molecule[COUNT * 12];
    static gospa_prediction predictions[COUNT];
    gospa_predict_options options = {0};
    options.by_term = by_term;
    options.by_molecule = by_molecule;
    CHECK(!gospa_model_predict(NULL, model, made->molecules, COUNT, &options, predictions, NULL));
    for (int i = 0; i < COUNT; i++) {
        double of_terms = summary.offset, of_molecules = summary.offset;
        for (int t = 0; t < summary.term_count; t++)
            of_terms += by_term[i * summary.term_count + t];
        for (int j = 0; j < 12; j++)
            of_molecules += by_molecule[i * 12 + j];
        CHECK_NEAR(of_terms, predictions[i].mean, 1e-9);
        CHECK_NEAR(of_molecules, predictions[i].mean, 1e-9);
    }
    CHECK(same_prediction(predictions[COUNT - 1], predicted(model, made->smiles[COUNT - 1])));
    gospa_model_free(model);
}

static void the_covariance_is_joint(void) {
    gospa_model *model = fitted(values_of(made, 0, 30), quick_options(GOSPA_KERNEL_HYBRID));
    gospa_molecule *queries[] = {molecule_of("CCCCCCCCCCCCI"), molecule_of("CCCCCCCCCCCCCI"),
                                 molecule_of("NC(=O)c1ccccn1")};
    gospa_prediction predictions[3];
    gospa_predict_options options = {0};
    double c[3][3];
    options.covariance = c[0];
    CHECK(!gospa_model_predict(NULL, model, queries, 3, &options, predictions, NULL));
    for (int i = 0; i < 3; i++) {
        CHECK_NEAR(c[i][i], pow(predictions[i].sd, 2), 1e-9);
        CHECK(c[i][(i + 1) % 3] == c[(i + 1) % 3][i]);
        gospa_molecule_free(queries[i]);
    }
    CHECK_NEAR(c[0][1] / sqrt(c[0][0] * c[1][1]), 0.9, 0.1);
    CHECK_NEAR(c[0][2] / sqrt(c[0][0] * c[2][2]), 0, 0.5);
    gospa_model_free(model);
}

static void classes_are_learnt_by_name(void) {
    gospa_model *model = fitted(classes_of(made, 0, TRAINED), quick_options(GOSPA_KERNEL_HYBRID));
    gospa_model_summary summary = gospa_model_describe(model);
    gospa_prediction predictions[HELD_OUT];
    gospa_predict_options options = {0};
    double probabilities[HELD_OUT][3];
    int right = 0;
    options.probabilities = probabilities[0];
    CHECK(summary.class_count == 3 && strcmp(summary.class_names[0], "high") == 0 &&
          strcmp(summary.class_names[2], "middle") == 0 && summary.left_out_error < 0.35);
    CHECK(!gospa_model_predict(NULL, model, made->molecules + TRAINED, HELD_OUT, &options,
                               predictions, NULL));
    for (int i = 0; i < HELD_OUT; i++) {
        int best = predictions[i].class_index;
        right += strcmp(summary.class_names[best], made->classes[TRAINED + i]) == 0;
        CHECK_NEAR(probabilities[i][0] + probabilities[i][1] + probabilities[i][2], 1, 1e-9);
        CHECK(predictions[i].probability == probabilities[i][best] &&
              predictions[i].probability > 1 / 3.0);
    }
    CHECK(right >= 28);
    CHECK(
        !strcmp(summary.class_names[gospa_model_molecule(model, 5).class_index], made->classes[5]));
    gospa_model_free(model);
}

static void the_form_applies_to_every_molecule(void) {
    gospa_fit_options options = quick_options(GOSPA_KERNEL_COUNTS);
    gospa_model *plain = fitted(values_of(made, 0, 15), options), *formed;
    gospa_prediction salt, bare = predicted(plain, "NCc1ccccc1");
    options.form = GOSPA_LARGEST_FRAGMENT | GOSPA_HYDROGEN_NODES;
    formed = fitted(values_of(made, 0, 15), options);
    salt = predicted(formed, "Cl.NCc1ccccc1");
    CHECK(salt.mean == bare.mean && salt.nearest_distance != bare.nearest_distance);
    CHECK(predicted(plain, "Cl.NCc1ccccc1").mean != bare.mean);
    CHECK(same_prediction(predicted(plain, "c1cccc(c1)C([H])N"), bare));
    gospa_model_free(plain);
    gospa_model_free(formed);
}

static void check_refused(gospa_measurements data, gospa_fit_options options, gospa_status status,
                          const char *cause, size_t item) {
    gospa_model *model = (gospa_model *)(void *)made;
    gospa_error error;
    CHECK(gospa_model_fit(NULL, &data, &options, &model, &error) == status && !model);
    if (!CHECK(strstr(error.message, cause) && error.item == item))
        printf("    %s\n", error.message);
}

static void bad_measurements_are_refused(void) {
    const gospa_fit_options options = gospa_fit_defaults();
    gospa_molecule *molecules[] = {made->molecules[0], NULL};
    const char *names[GOSPA_MAX_CLASSES + 1] = {"a", "a"};
    gospa_measurements data = values_of(made, 0, 2);
    double values[] = {1, 1};
    check_refused(values_of(made, 0, 0), options, GOSPA_ERROR_ARGUMENT, "no measurements", 0);
    check_refused(values_of(made, 0, 1), options, GOSPA_ERROR_ARGUMENT, "two molecules", 0);
    data.values = values;
    check_refused(data, options, GOSPA_ERROR_ARGUMENT, "same value", 0);
    values[1] = NAN;
    check_refused(data, options, GOSPA_ERROR_ARGUMENT, "NaN", 2);
    values[1] = 1e200;
    check_refused(data, options, GOSPA_ERROR_LIMIT, "units", 2);
    values[0] = 0, values[1] = 1e-200;
    check_refused(data, options, GOSPA_ERROR_LIMIT, "units", 0);
    data.classes = names;
    check_refused(data, options, GOSPA_ERROR_ARGUMENT, "either", 0);
    data.values = NULL;
    check_refused(data, options, GOSPA_ERROR_ARGUMENT, "same class", 0);
    data.count = 3;
    check_refused(data, options, GOSPA_ERROR_ARGUMENT, "class is null", 3);
    data.count = GOSPA_MAX_CLASSES + 1;
    data.classes = made->ids;
    check_refused(data, options, GOSPA_ERROR_LIMIT, "classes", GOSPA_MAX_CLASSES + 1);
    data.count = 2;
    data.molecules = molecules;
    check_refused(data, options, GOSPA_ERROR_ARGUMENT, "molecule is null", 2);
    CHECK(gospa_model_fit(NULL, &data, NULL, NULL, NULL) == GOSPA_ERROR_ARGUMENT);
}

static void bad_options_are_refused(void) {
    static const char *const causes[] = {"c ",     "p ",   "power",     "power",
                                         "length", "form", "landmarks", "kernel"};
    for (int k = 0; k < 8; k++) {
        gospa_fit_options options = gospa_fit_defaults();
        options.metric.c = k == 0 ? 0 : 3;
        options.metric.p = k == 1 ? 0.5 : 2;
        options.power = k == 2 ? 0 : k == 3 ? 2.5 : 0.5;
        options.length = k == 4 ? NAN : 0;
        options.form = k == 5 ? 4 : 0;
        options.landmarks = k == 6 ? -2 : 0;
        options.kernel = (gospa_kernel)(k == 7 ? 3 : 0);
        check_refused(values_of(made, 0, 5), options, GOSPA_ERROR_ARGUMENT, causes[k], 0);
    }
}

static void bad_queries_are_refused(void) {
    gospa_model *model = fitted(values_of(made, 0, 5), gospa_fit_defaults());
    gospa_model *classifier = fitted(classes_of(made, 0, 5), gospa_fit_defaults());
    static char chain[GOSPA_MAX_NODES + 2];
    gospa_molecule *queries[] = {made->molecules[0], NULL};
    gospa_prediction got[2];
    gospa_predict_options options = {0};
    gospa_error error;
    double room[16];
    queries[1] = molecule_of((const char *)memset(chain, 'C', GOSPA_MAX_NODES + 1));
    CHECK(gospa_model_predict(NULL, model, queries, 2, NULL, got, &error) == GOSPA_ERROR_LIMIT &&
          error.item == 2);
    CHECK(gospa_model_predict(NULL, NULL, queries, 1, NULL, got, NULL) == GOSPA_ERROR_ARGUMENT);
    CHECK(gospa_model_predict(NULL, model, NULL, 1, NULL, got, NULL) == GOSPA_ERROR_ARGUMENT);
    CHECK(gospa_model_predict(NULL, model, NULL, 0, NULL, NULL, NULL) == GOSPA_OK);
    options.probabilities = options.covariance = room;
    CHECK(gospa_model_predict(NULL, model, queries, 1, &options, got, NULL) != GOSPA_OK);
    CHECK(gospa_model_predict(NULL, classifier, queries, 1, &options, got, NULL) != GOSPA_OK);
    CHECK(!gospa_model_molecule(model, 5).id && gospa_model_describe(NULL).count == 0);
    CHECK(isfinite(predicted(model, "[H][H]").mean) && predicted(model, "[H][H]").sd > 0);
    gospa_molecule_free(queries[1]);
    gospa_model_free(model);
    gospa_model_free(classifier);
}

static gospa_status fit_and_predict(const gospa_context *context, void *data) {
    gospa_kernel kernel = *(const gospa_kernel *)data;
    gospa_measurements measured =
        kernel == GOSPA_KERNEL_GOSPA ? classes_of(made, 0, 3) : values_of(made, 0, 3);
    gospa_fit_options options = quick_options(kernel);
    gospa_predict_options arrays = {0};
    gospa_prediction predictions[2];
    double covariance[4], by_term[16];
    gospa_model *model;
    gospa_status status;
    if (kernel == GOSPA_KERNEL_HYBRID) {
        options.epsilon_choice = GOSPA_EPSILON_SEARCH;
        arrays.covariance = covariance;
        arrays.by_term = by_term;
    }
    status = gospa_model_fit(context, &measured, &options, &model, NULL);
    if (status == GOSPA_OK)
        status =
            gospa_model_predict(context, model, made->molecules + 3, 2, &arrays, predictions, NULL);
    gospa_model_free(model);
    return status;
}

static void interruptions_leave_nothing(void) {
    gospa_kernel kernels[] = {GOSPA_KERNEL_HYBRID, GOSPA_KERNEL_GOSPA, GOSPA_KERNEL_COUNTS};
    for (int k = 0; k < 3; k++)
        check_every_interruption(fit_and_predict, &kernels[k]);
}

int main(void) {
    made = make_samples(300, 0.1);
    RUN(every_kernel_learns);
    RUN(the_papers_model_is_its_formula);
    RUN(the_nearest_is_that_of_a_scan);
    RUN(contributions_add_up);
    RUN(the_covariance_is_joint);
    RUN(classes_are_learnt_by_name);
    RUN(the_form_applies_to_every_molecule);
    RUN(bad_measurements_are_refused);
    RUN(bad_options_are_refused);
    RUN(bad_queries_are_refused);
    RUN(interruptions_leave_nothing);
    free_samples(made);
    return check_exit_status();
}
