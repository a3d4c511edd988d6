/* The loop of a project: kept distances, new measurements, and what to measure next. */
#include "model_data.h"

enum {
    KEPT = 40
};

static samples *made;

static gospa_model *updated(const gospa_model *model, gospa_measurements data, gospa_refit refit) {
    gospa_model *result = NULL;
    CHECK(gospa_model_update(NULL, model, &data, refit, &result, NULL) == GOSPA_OK);
    return result;
}

static void a_held_update_is_a_fit_to_everything(void) {
    for (int k = 0; k < 6; k++) {
        gospa_measurements (*part)(const samples *, size_t, size_t) =
            k < 3 ? values_of : classes_of;
        gospa_fit_options options = quick_options((gospa_kernel)(k % 3));
        gospa_model *first = fitted(part(made, 0, 20), options), *whole;
        gospa_model *grown = updated(first, part(made, 20, 7), GOSPA_HOLD);
        options.like = first;
        whole = fitted(part(made, 0, 27), options);
        CHECK(predict_alike(grown, whole, made) && !predict_alike(grown, first, made));
        CHECK(gospa_model_describe(grown).term_weights[0] ==
              gospa_model_describe(first).term_weights[0]);
        CHECK(strcmp(gospa_model_molecule(grown, 3).id, made->ids[3]) == 0);
        CHECK(strcmp(gospa_model_molecule(grown, 26).id, made->ids[26]) == 0);
        gospa_model_free(first);
        gospa_model_free(grown);
        gospa_model_free(whole);
    }
}

static void a_refit_reaches_a_fresh_fit(void) {
    gospa_fit_options options = quick_options(GOSPA_KERNEL_HYBRID);
    gospa_model *first = fitted(values_of(made, 0, 15), options);
    gospa_model *held = updated(first, values_of(made, 15, 45), GOSPA_HOLD);
    gospa_model *refitted = updated(first, values_of(made, 15, 45), GOSPA_REFIT);
    gospa_model *fresh = fitted(values_of(made, 0, 60), options);
    double best = gospa_model_describe(fresh).log_likelihood;
    CHECK_NEAR(gospa_model_describe(refitted).log_likelihood, best, 0.5);
    CHECK(gospa_model_describe(held).log_likelihood < best - 3);
    gospa_model_free(first);
    gospa_model_free(held);
    gospa_model_free(refitted);
    gospa_model_free(fresh);
}

static void an_update_can_bring_a_class(void) {
    static const char *const names[] = {"a", "a"};
    gospa_model *first = fitted(classes_of(made, 0, 12), quick_options(GOSPA_KERNEL_COUNTS)),
                *grown;
    gospa_measurements data = values_of(made, 12, 2);
    gospa_model_summary summary;
    CHECK(gospa_model_update(NULL, first, &data, GOSPA_HOLD, &grown, NULL) == GOSPA_ERROR_ARGUMENT);
    CHECK(gospa_model_update(NULL, NULL, &data, GOSPA_HOLD, &grown, NULL) == GOSPA_ERROR_ARGUMENT);
    data.values = NULL;
    data.classes = names;
    grown = updated(first, data, GOSPA_REFIT);
    summary = gospa_model_describe(grown);
    CHECK(summary.class_count == gospa_model_describe(first).class_count + 1);
    for (size_t i = 0; i < 14; i++)
        CHECK(strcmp(summary.class_names[gospa_model_molecule(grown, i).class_index],
                     i < 12 ? made->classes[i] : "a") == 0);
    gospa_model_free(first);
    gospa_model_free(grown);
}

/* A memo of the grid's epsilons. */
typedef struct ledger {
    double distances[16][KEPT][KEPT]; /* plus 1 */
    int solved[16];
} ledger;

static double recall(void *user, double epsilon, size_t molecule, size_t training) {
    return ((ledger *)user)->distances[(int)(5 * epsilon + 0.5)][molecule][training] - 1;
}

static void record(void *user, double epsilon, size_t molecule, size_t training, double distance) {
    ledger *kept = (ledger *)user;
    int point = (int)(5 * epsilon + 0.5);
    kept->distances[point][molecule][training] = distance + 1;
    kept->solved[point]++;
}

static void a_pair_is_solved_once_for_each_epsilon(void) {
    static ledger kept;
    gospa_memo memo = {&kept, recall, record, {0}};
    gospa_fit_options options = gospa_fit_defaults();
    gospa_model *plain = fitted(values_of(made, 0, KEPT), options);
    options.memo = &memo;
    for (int round = 0; round < 2; round++) {
        gospa_model *model = fitted(values_of(made, 0, KEPT), options);
        int epsilons = 0;
        for (int point = 0; point < 16; point++) {
            CHECK(kept.solved[point] == 0 || kept.solved[point] == KEPT * (KEPT - 1) / 2);
            epsilons += kept.solved[point] > 0;
        }
        CHECK(epsilons >= 1 && epsilons <= 4 && predict_alike(model, plain, made));
        gospa_model_free(model);
    }
    gospa_model_free(plain);
}

static void the_grid_takes_the_likeliest_epsilon(void) {
    gospa_fit_options options = quick_options(GOSPA_KERNEL_GOSPA);
    gospa_model *grid;
    double chosen;
    options.epsilon_choice = GOSPA_EPSILON_GRID;
    grid = fitted(values_of(made, 0, 20), options);
    chosen = gospa_model_describe(grid).log_likelihood;
    options.epsilon_choice = GOSPA_EPSILON_FIXED;
    for (int point = 0; point < 16; point += 3) {
        gospa_model *model;
        options.metric.epsilon = point / 5.0;
        model = fitted(values_of(made, 0, 20), options);
        CHECK(gospa_model_describe(model).log_likelihood < chosen + 0.3);
        gospa_model_free(model);
    }
    gospa_model_free(grid);
}

/* The value counts double bonds, which the distance sees only through epsilon. */
static void the_search_leaves_an_epsilon_that_hides_the_signal(void) {
    gospa_molecule *molecules[32];
    double values[32] = {0};
    gospa_measurements data = {32, molecules, values, NULL, NULL, {0}};
    gospa_fit_options options = gospa_fit_defaults();
    gospa_model *model;
    for (int i = 0; i < 32; i++) {
        char smiles[32] = "O";
        for (int bit = 0; bit < 5; bit++) {
            strcat(smiles, i >> bit & 1 ? "C=C" : "CC");
            values[i] += i >> bit & 1;
        }
        molecules[i] = molecule_of(smiles);
    }
    options.kernel = GOSPA_KERNEL_GOSPA;
    options.metric.epsilon = 0;
    model = fitted(data, options);
    CHECK(gospa_model_describe(model).options.metric.epsilon > 0);
    CHECK(gospa_model_describe(model).left_out_error < 0.3);
    gospa_model_free(model);
    for (int i = 0; i < 32; i++)
        gospa_molecule_free(molecules[i]);
}

static void suggestions_follow_the_goal(void) {
    gospa_model *model = fitted(values_of(made, 0, 40), quick_options(GOSPA_KERNEL_COUNTS));
    double means[3] = {0}, deviations[3] = {0}, middle = gospa_model_describe(model).offset;
    for (int goal = 0; goal < 3; goal++) {
        gospa_suggestion batch[10];
        size_t found = 0;
        CHECK(!gospa_model_suggest(NULL, model, made->molecules, made->count, (gospa_goal)goal, 10,
                                   batch, &found, NULL));
        CHECK(found == 10);
        for (size_t k = 0; k < found; k++) {
            gospa_prediction alone = predicted(model, made->smiles[batch[k].index]);
            CHECK(batch[k].index >= 40 && (k == 0 || batch[k].score <= batch[k - 1].score));
            CHECK(batch[k].mean == alone.mean && batch[k].sd == alone.sd);
            means[goal] += made->values[batch[k].index] / 10;
            deviations[goal] += batch[k].sd;
        }
    }
    CHECK(means[GOSPA_MAXIMIZE] > middle + 2 && means[GOSPA_MINIMIZE] < middle - 2);
    CHECK(deviations[GOSPA_EXPLORE] > fmax(deviations[GOSPA_MAXIMIZE], deviations[GOSPA_MINIMIZE]));
    gospa_model_free(model);
}

/* The two long iodides are the least known, but measuring one tells of the other. */
static void a_batch_is_distinct_and_diverse(void) {
    gospa_model *model = fitted(values_of(made, 0, 30), quick_options(GOSPA_KERNEL_HYBRID));
    gospa_molecule *candidates[] = {
        molecule_of("ICCCCCCCCCCCCCCCCCCI"), molecule_of("ICCCCCCCCCCCCCCCCCCCI"),
        molecule_of("c1ccc2ncccc2c1"), molecule_of("n1cccc2ccccc12"), molecule_of(made->smiles[4])};
    gospa_suggestion batch[5];
    size_t found = 0;
    CHECK(!gospa_model_suggest(NULL, model, candidates, 5, GOSPA_EXPLORE, 5, batch, &found, NULL));
    CHECK(found == 3 && batch[0].index < 2 && batch[1].index == 2 && batch[2].index < 2);
    CHECK(batch[2].sd > batch[1].sd);
    CHECK(!gospa_model_suggest(NULL, model, candidates + 4, 1, GOSPA_MAXIMIZE, 5, batch, &found,
                               NULL));
    CHECK(found == 0);
    for (int i = 0; i < 5; i++)
        gospa_molecule_free(candidates[i]);
    gospa_model_free(model);
}

static void bad_requests_are_refused(void) {
    gospa_fit_options options = quick_options(GOSPA_KERNEL_COUNTS);
    gospa_model *model = fitted(values_of(made, 0, 5), options);
    gospa_model *classifier = fitted(classes_of(made, 0, 5), options);
    gospa_suggestion one;
    size_t found = 9;
    CHECK(gospa_model_suggest(NULL, classifier, made->molecules, 9, GOSPA_MAXIMIZE, 1, &one, &found,
                              NULL) == GOSPA_ERROR_ARGUMENT &&
          found == 0);
    CHECK(gospa_model_suggest(NULL, model, made->molecules, 9, (gospa_goal)3, 1, &one, &found,
                              NULL) == GOSPA_ERROR_ARGUMENT);
    CHECK(gospa_model_suggest(NULL, model, made->molecules, 9, GOSPA_MAXIMIZE, 1, NULL, &found,
                              NULL) == GOSPA_ERROR_ARGUMENT);
    CHECK(!gospa_model_suggest(NULL, model, NULL, 0, GOSPA_MAXIMIZE, 1, &one, &found, NULL));
    gospa_model_free(model);
    gospa_model_free(classifier);
}

static gospa_status update_and_suggest(const gospa_context *context, void *model) {
    gospa_measurements data = values_of(made, 3, 1);
    gospa_suggestion batch[2];
    gospa_model *grown;
    size_t found;
    gospa_status status =
        gospa_model_update(context, (gospa_model *)model, &data, GOSPA_REFIT, &grown, NULL);
    if (status == GOSPA_OK)
        status = gospa_model_suggest(context, grown, made->molecules + 3, 3, GOSPA_MAXIMIZE, 2,
                                     batch, &found, NULL);
    gospa_model_free(grown);
    return status;
}

static void interruptions_leave_the_model_as_it_was(void) {
    gospa_model *model = fitted(values_of(made, 0, 3), quick_options(GOSPA_KERNEL_HYBRID));
    gospa_prediction before = predicted(model, made->smiles[9]);
    check_every_interruption(update_and_suggest, model);
    CHECK(same_prediction(predicted(model, made->smiles[9]), before));
    gospa_model_free(model);
}

int main(void) {
    made = make_samples(400, 0.1);
    RUN(a_held_update_is_a_fit_to_everything);
    RUN(a_refit_reaches_a_fresh_fit);
    RUN(an_update_can_bring_a_class);
    RUN(a_pair_is_solved_once_for_each_epsilon);
    RUN(the_grid_takes_the_likeliest_epsilon);
    RUN(the_search_leaves_an_epsilon_that_hides_the_signal);
    RUN(suggestions_follow_the_goal);
    RUN(a_batch_is_distinct_and_diverse);
    RUN(bad_requests_are_refused);
    RUN(interruptions_leave_the_model_as_it_was);
    free_samples(made);
    return check_exit_status();
}
