/* Models on landmarks, held against full models with the same hyperparameters. */
#include "model_data.h"

enum {
    QUERIES = 40,
    FIRST_QUERY = MOST_SAMPLES - QUERIES
};

static samples *made;

static gospa_fit_options on_landmarks(gospa_kernel kernel, int landmarks) {
    gospa_fit_options options = quick_options(kernel);
    options.landmarks = landmarks;
    return options;
}

typedef struct scores {
    double rmse, coverage, accuracy;
} scores;

static scores scored(const gospa_model *model) {
    gospa_prediction got[QUERIES];
    gospa_model_summary summary = gospa_model_describe(model);
    scores sum = {0, 0, 0};
    CHECK(
        !gospa_model_predict(NULL, model, made->molecules + FIRST_QUERY, QUERIES, NULL, got, NULL));
    for (int i = 0; i < QUERIES; i++) {
        double value = made->values[FIRST_QUERY + i];
        sum.rmse += pow(got[i].mean - value, 2) / QUERIES;
        sum.coverage += (got[i].lower95 <= value && value <= got[i].upper95) / (double)QUERIES;
        if (summary.class_count)
            sum.accuracy +=
                !strcmp(summary.class_names[got[i].class_index], made->classes[FIRST_QUERY + i]) /
                (double)QUERIES;
        else
            CHECK(got[i].sd >= summary.noise);
    }
    sum.rmse = sqrt(sum.rmse);
    return sum;
}

static void few_landmarks_predict_nearly_as_well(void) {
    for (int k = 0; k < 3; k++) {
        gospa_measurements data = values_of(made, 0, 150);
        gospa_model *full = fitted(data, on_landmarks((gospa_kernel)k, 0));
        gospa_model *sparse = fitted(data, on_landmarks((gospa_kernel)k, 30));
        scores got = scored(sparse);
        CHECK(gospa_model_describe(sparse).options.landmarks == 30);
        CHECK_NEAR(got.rmse / scored(full).rmse, 1, k == GOSPA_KERNEL_GOSPA ? 0.5 : 0.1);
        CHECK(got.coverage >= 0.875);
        gospa_model_free(full);
        gospa_model_free(sparse);
    }
}

/* With every molecule an anchor, nothing of the terms on counts is approximated. */
static void the_terms_on_counts_keep_their_rank(void) {
    gospa_measurements data = values_of(made, 0, 60);
    gospa_model *full = fitted(data, on_landmarks(GOSPA_KERNEL_COUNTS, 0));
    gospa_model *sparse = fitted(data, on_landmarks(GOSPA_KERNEL_COUNTS, 2));
    CHECK_NEAR(gospa_model_describe(sparse).log_likelihood,
               gospa_model_describe(full).log_likelihood, 0.02);
    for (size_t i = 55; i < 65; i++) {
        gospa_prediction a = predicted(full, made->smiles[i]),
                         b = predicted(sparse, made->smiles[i]);
        CHECK_NEAR(b.mean, a.mean, 0.02 * a.sd);
        CHECK_NEAR(b.sd, a.sd, 0.05 * a.sd);
        CHECK_NEAR(gospa_model_molecule(sparse, i - 5).left_out.mean,
                   gospa_model_molecule(full, i - 5).left_out.mean, 0.1 * a.sd);
    }
    gospa_model_free(full);
    gospa_model_free(sparse);
}

static void classes_are_told_apart(void) {
    gospa_model *model = fitted(classes_of(made, 0, 120), on_landmarks(GOSPA_KERNEL_HYBRID, 16));
    gospa_model *full = fitted(classes_of(made, 0, 120), on_landmarks(GOSPA_KERNEL_HYBRID, 0));
    gospa_predict_options options = {0};
    gospa_prediction got;
    double probabilities[3];
    options.probabilities = probabilities;
    CHECK_NEAR(scored(model).accuracy, scored(full).accuracy, 0.08);
    CHECK(!gospa_model_predict(NULL, model, made->molecules + 200, 1, &options, &got, NULL));
    CHECK_NEAR(probabilities[0] + probabilities[1] + probabilities[2], 1, 1e-12);
    CHECK(probabilities[got.class_index] == got.probability);
    gospa_model_free(model);
    gospa_model_free(full);
}

static double count_recall(void *user, double epsilon, size_t molecule, size_t training) {
    (void)epsilon, (void)molecule, (void)training;
    ++*(size_t *)user;
    return -1;
}

static void only_distances_to_landmarks_are_asked_for(void) {
    gospa_fit_options options = on_landmarks(GOSPA_KERNEL_HYBRID, 10);
    size_t asked = 0;
    gospa_memo memo = {&asked, count_recall, NULL, {0}};
    options.memo = &memo;
    gospa_model_free(fitted(values_of(made, 0, 60), options));
    CHECK(asked == 10 * 9 / 2 + 50 * 10);
}

static void contributions_sum_to_the_mean(void) {
    enum {
        COUNT = 60,
        ASKED = 3
    };
    for (int k = 0; k < 3; k++) {
        gospa_model *model = fitted(values_of(made, 0, COUNT), on_landmarks((gospa_kernel)k, 8));
        gospa_model_summary summary = gospa_model_describe(model);
        double by_term[ASKED * 8], by_molecule[ASKED * COUNT], joint[ASKED * ASKED];
        gospa_predict_options options = {NULL, joint, by_term, by_molecule, NULL, {0}};
        gospa_molecule *asked[ASKED] = {made->molecules[70], made->molecules[71],
                                        made->molecules[70]};
        gospa_prediction got[ASKED];
        CHECK(!gospa_model_predict(NULL, model, asked, ASKED, &options, got, NULL));
        for (int i = 0; i < ASKED; i++) {
            double terms = summary.offset, molecules = summary.offset;
            for (int t = 0; t < summary.term_count; t++)
                terms += by_term[i * summary.term_count + t];
            for (int j = 0; j < COUNT; j++)
                molecules += by_molecule[i * COUNT + j];
            CHECK_NEAR(terms, got[i].mean, 1e-3);
            CHECK_NEAR(molecules, got[i].mean, 1e-3);
            CHECK_NEAR(sqrt(joint[i * ASKED + i]), got[i].sd, 1e-9);
        }
        CHECK(joint[2] == joint[6] && joint[2] > joint[1] && joint[2] < joint[0]);
        gospa_model_free(model);
    }
}

static void a_training_molecule_is_its_own_nearest(void) {
    gospa_model *model = fitted(values_of(made, 0, 50), on_landmarks(GOSPA_KERNEL_HYBRID, 5));
    for (size_t i = 0; i < 50; i += 7) {
        gospa_prediction got = predicted(model, made->smiles[i]);
        CHECK(got.nearest == i && got.nearest_distance == 0 && got.in_domain);
        CHECK(gospa_model_molecule(model, i).left_out.nearest != i);
    }
    CHECK(!predicted(model, "[Xe]").in_domain);
    gospa_model_free(model);
}

static void a_table_entered_twice_is_no_surer(void) {
    gospa_measurements data = values_of(made, 0, 50);
    gospa_model *once = fitted(data, on_landmarks(GOSPA_KERNEL_HYBRID, 12)), *twice = NULL;
    CHECK(!gospa_model_update(NULL, once, &data, GOSPA_HOLD, &twice, NULL));
    CHECK_NEAR(gospa_model_describe(twice).left_out_error /
                   gospa_model_describe(once).left_out_error,
               1, 0.2);
    CHECK(scored(twice).coverage >= 0.85);
    gospa_model_free(once);
    gospa_model_free(twice);
}

static void a_loaded_model_predicts_and_grows_alike(void) {
    for (int k = 0; k < 6; k++) {
        gospa_measurements (*part)(const samples *, size_t, size_t) =
            k < 3 ? values_of : classes_of;
        gospa_measurements more = part(made, 24, 4);
        gospa_model *models[2], *grown[2];
        unsigned char *bytes;
        size_t size;
        models[0] = fitted(part(made, 0, 24), on_landmarks((gospa_kernel)(k % 3), 6));
        bytes = saved(models[0], &size);
        CHECK(!gospa_model_load(NULL, bytes, size, &models[1], NULL));
        CHECK(predict_alike(models[0], models[1], made));
        for (int side = 0; side < 2; side++)
            CHECK(!gospa_model_update(NULL, models[side], &more, GOSPA_REFIT, &grown[side], NULL));
        CHECK(gospa_model_describe(grown[1]).count == 28 &&
              predict_alike(grown[0], grown[1], made));
        for (int side = 0; side < 2; side++) {
            gospa_model_free(models[side]);
            gospa_model_free(grown[side]);
        }
        free(bytes);
    }
}

static gospa_status use_landmarks(const gospa_context *context, void *data) {
    gospa_measurements known = values_of(made, 0, 6);
    gospa_fit_options options = on_landmarks(*(gospa_kernel *)data, 3);
    gospa_model *model, *loaded = NULL;
    gospa_suggestion best[2];
    size_t size, found;
    gospa_status status = gospa_model_fit(context, &known, &options, &model, NULL);
    if (status == GOSPA_OK) {
        unsigned char *bytes = saved(model, &size);
        status = gospa_model_load(context, bytes, size, &loaded, NULL);
        free(bytes);
    }
    if (status == GOSPA_OK)
        status = gospa_model_suggest(context, loaded, made->molecules + 6, 3, GOSPA_MAXIMIZE, 2,
                                     best, &found, NULL);
    gospa_model_free(model);
    gospa_model_free(loaded);
    return status;
}

static void interruptions_leave_nothing(void) {
    gospa_kernel kernel = GOSPA_KERNEL_HYBRID;
    check_every_interruption(use_landmarks, &kernel);
}

int main(void) {
    made = make_samples(MOST_SAMPLES, 0.1);
    RUN(few_landmarks_predict_nearly_as_well);
    RUN(the_terms_on_counts_keep_their_rank);
    RUN(classes_are_told_apart);
    RUN(only_distances_to_landmarks_are_asked_for);
    RUN(contributions_sum_to_the_mean);
    RUN(a_training_molecule_is_its_own_nearest);
    RUN(a_table_entered_twice_is_no_surer);
    RUN(a_loaded_model_predicts_and_grows_alike);
    RUN(interruptions_leave_nothing);
    free_samples(made);
    return check_exit_status();
}
