/* The bare Gaussian process, as a caller sees it. */
#include "host.h"

#define MOST 700
#define QUERIES 300

/* Points in the unit square: the first `count` train, and the QUERIES after MOST are asked. */
static double points[MOST + QUERIES][2], targets[MOST + QUERIES];
static double training[2][MOST * MOST], cross[2][QUERIES * MOST], diagonals[2][QUERIES];
static double means[QUERIES], deviations[QUERIES], probabilities[QUERIES * 4];
static gospa_gp_term fit_terms[2], query_terms[2];
static uint64_t seed;

typedef double kernel(const double *a, const double *b);

static double distance(const double *a, const double *b) {
    return hypot(a[0] - b[0], a[1] - b[1]);
}

static double smooth(const double *a, const double *b) {
    return exp(-4 * pow(distance(a, b), 2));
}

static double huge_first_axis(const double *a, const double *b) {
    return 1e9 * exp(-4 * pow(a[0] - b[0], 2));
}

static double second_axis(const double *a, const double *b) {
    return exp(-4 * pow(a[1] - b[1], 2));
}

/* A power above 2 makes it so. */
static double indefinite(const double *a, const double *b) {
    return exp(-20 * pow(distance(a, b), 3));
}

static double normal(void) {
    return sqrt(-2 * log(1 - random_unit(&seed))) * cos(6.283185307179586 * random_unit(&seed));
}

static void draw(double noise) {
    seed = 11;
    for (size_t i = 0; i < MOST + QUERIES; i++) {
        points[i][0] = random_unit(&seed);
        points[i][1] = random_unit(&seed);
        targets[i] = 10 + sin(5 * points[i][0]) + noise * normal();
    }
}

static void set_term(int t, kernel *k, size_t count) {
    memset(&fit_terms[t], 0, sizeof fit_terms[t]);
    fit_terms[t].matrix = training[t];
    fit_terms[t].is_distance = k == distance;
    query_terms[t].matrix = cross[t];
    query_terms[t].diagonal = diagonals[t];
    for (size_t j = 0; j < count; j++) {
        for (size_t i = 0; i < count; i++)
            training[t][i * count + j] = k(points[i], points[j]);
        for (size_t q = 0; q < QUERIES; q++)
            cross[t][q * count + j] = k(points[MOST + q], points[j]);
    }
    for (size_t q = 0; q < QUERIES; q++)
        diagonals[t][q] = k(points[MOST + q], points[MOST + q]);
}

static gospa_gp *fit_and_ask(const gospa_context *context, size_t terms, size_t count,
                             int classes) {
    gospa_gp_options options = gospa_gp_defaults();
    gospa_gp *gp;
    options.class_count = classes;
    CHECK(gospa_gp_fit(context, fit_terms, terms, targets, count, &options, &gp, NULL) == GOSPA_OK);
    CHECK((classes
               ? gospa_gp_classify(context, gp, query_terms, terms, QUERIES, probabilities, NULL)
               : gospa_gp_predict(context, gp, query_terms, terms, QUERIES, means, deviations,
                                  NULL)) == GOSPA_OK);
    return gp;
}

/* Checks the root mean square of the errors, and that the deviations are honest about it. */
static void check_errors(double at_most) {
    double squares = 0, scaled = 0;
    for (size_t q = 0; q < QUERIES; q++) {
        squares += pow(means[q] - targets[MOST + q], 2) / QUERIES;
        scaled += pow((means[q] - targets[MOST + q]) / deviations[q], 2) / QUERIES;
    }
    CHECK_NEAR(sqrt(squares), 0, at_most);
    CHECK_NEAR(sqrt(scaled), 0.9, 0.3);
}

static void a_distance_gets_its_length_and_noise(void) {
    gospa_gp *gp;
    draw(0.2);
    set_term(0, distance, MOST);
    gp = fit_and_ask(NULL, 1, MOST, 0);
    CHECK_NEAR(gospa_gp_describe(gp).noise, 0.2, 0.04);
    CHECK(gospa_gp_describe(gp).lengths[0] > 0.5 && gospa_gp_describe(gp).count == MOST);
    check_errors(0.23);
    gospa_gp_free(gp);
    set_term(0, distance, 30);
    fit_terms[0].length = 0.25;
    gp = fit_and_ask(NULL, 1, 30, 0);
    CHECK_NEAR(gospa_gp_describe(gp).lengths[0], 0.25, 1e-15);
    gospa_gp_free(gp);
}

/* Targets 1 and 3 standardise to -1 and 1, an eigenvector of the covariance. */
static void two_items_match_the_formulas(void) {
    double matrix[] = {1, 0.5, 0.5, 1}, row[] = {0.8, 0.2}, values[] = {1, 3}, w, noise, odd, even;
    gospa_gp_term term = {matrix, 0, 0, NULL, {0}};
    gospa_gp *gp;
    CHECK(gospa_gp_fit(NULL, &term, 1, values, 2, NULL, &gp, NULL) == GOSPA_OK);
    term.matrix = row;
    CHECK(gospa_gp_predict(NULL, gp, &term, 1, 1, means, deviations, NULL) == GOSPA_OK);
    w = gospa_gp_describe(gp).weights[0];
    noise = pow(gospa_gp_describe(gp).noise, 2);
    odd = 0.5 * w + noise;
    even = 1.5 * w + noise;
    CHECK_NEAR(means[0], 2 - 0.6 * w / odd, 1e-13);
    CHECK_NEAR(pow(deviations[0], 2), w + noise - w * w * (0.18 / odd + 0.5 / even), 1e-13);
    CHECK_NEAR(gospa_gp_describe(gp).log_likelihood,
               -1 / odd - 0.5 * log(odd * even) - log(6.283185307179586), 1e-13);
    gospa_gp_free(gp);
}

static void the_useful_term_wins_in_any_units(void) {
    gospa_gp *gp;
    draw(0.1);
    set_term(0, huge_first_axis, 150);
    set_term(1, second_axis, 150);
    gp = fit_and_ask(NULL, 2, 150, 0);
    CHECK(1e9 * gospa_gp_describe(gp).weights[0] > 100 * gospa_gp_describe(gp).weights[1]);
    check_errors(0.115);
    gospa_gp_free(gp);
}

static void results_scale_with_the_targets(void) {
    double mean, deviation;
    draw(0.1);
    set_term(0, smooth, 40);
    gospa_gp_free(fit_and_ask(NULL, 1, 40, 0));
    mean = means[5];
    deviation = deviations[5];
    for (size_t i = 0; i < 40; i++)
        targets[i] *= 1000;
    gospa_gp_free(fit_and_ask(NULL, 1, 40, 0));
    CHECK_NEAR(means[5] / mean, 1000, 1e-6);
    CHECK_NEAR(deviations[5] / deviation, 1000, 1e-6);
}

static void data_without_noise_overcome_its_prior(void) {
    gospa_gp *gp;
    draw(0);
    set_term(0, smooth, 150);
    gp = fit_and_ask(NULL, 1, 150, 0);
    CHECK(gospa_gp_describe(gp).noise < 0.002);
    gospa_gp_free(gp);
}

static void a_few_equal_items_do_not_take_the_noise_away(void) {
    gospa_gp *gp;
    draw(0.15);
    for (size_t i = 0; i < 4; i++) {
        memcpy(points[i], points[i + 4], sizeof points[i]);
        targets[i] = targets[i + 4];
    }
    set_term(0, distance, 50);
    gp = fit_and_ask(NULL, 1, 50, 0);
    CHECK(gospa_gp_describe(gp).noise > 0.05);
    gospa_gp_free(gp);
}

static void an_indefinite_kernel_gives_no_false_certainty(void) {
    gospa_gp *gp;
    draw(0.05);
    set_term(0, indefinite, 150);
    gp = fit_and_ask(NULL, 1, 150, 0);
    for (size_t q = 0; q < QUERIES; q++) {
        CHECK(deviations[q] > gospa_gp_describe(gp).noise);
        CHECK(fabs(means[q] - targets[MOST + q]) < 4 * deviations[q]);
    }
    gospa_gp_free(gp);
}

/* Two items with one target are more alike than each is to itself. The likelihood then grows
   without end as their difference cancels the noise. */
static void a_likelihood_with_no_maximum_gives_sound_predictions(void) {
    draw(0.2);
    memcpy(points[1], points[0], sizeof points[0]);
    targets[1] = targets[0];
    set_term(0, smooth, 60);
    training[0][1] = training[0][60] = 1.1;
    for (size_t q = 0; q < QUERIES; q++)
        cross[0][q * 60] += 0.02;
    gospa_gp_free(fit_and_ask(NULL, 1, 60, 0));
    check_errors(0.26);
}

static void constant_targets_and_single_items_are_sound(void) {
    draw(0);
    for (size_t count = 1; count <= 21; count += 20) {
        for (int value = -7; value <= 0; value += 7) {
            for (size_t i = 0; i < count; i++)
                targets[i] = value * 0.1;
            set_term(0, distance, count);
            gospa_gp_free(fit_and_ask(NULL, 1, count, 0));
            CHECK(means[0] == targets[0] && deviations[0] > 0 && deviations[0] < 10);
        }
    }
}

/* That the class of query q is at least `least`. */
static double chance_from(int least, int used, size_t q) {
    double edge = least == 0 ? -9 : least >= used ? 9 : (double)least / used;
    return 0.5 * erfc((edge - points[MOST + q][0]) / 0.06 / sqrt(2));
}

/* Classes are strips of the square, blurred. Checks the accuracy, and that it is as claimed. */
static void check_classes(kernel *k, int classes, int used, double least_accuracy) {
    double accuracy = 0, claimed = 0;
    draw(0);
    for (size_t i = 0; i < MOST + QUERIES; i++)
        targets[i] = fmax(0, fmin(used - 1, floor(used * (points[i][0] + 0.06 * normal()))));
    set_term(0, k, 400);
    gospa_gp_free(fit_and_ask(NULL, 1, 400, classes));
    for (size_t q = 0; q < QUERIES; q++) {
        const double *row = probabilities + q * (size_t)classes;
        double sum = 0;
        int best = 0;
        for (int c = 0; c < classes; c++) {
            CHECK(row[c] > 0 && (c < used || row[c] < 0.05));
            sum += row[c];
            best = row[c] > row[best] ? c : best;
        }
        CHECK_NEAR(sum, 1, 1e-12);
        accuracy += (chance_from(best, used, q) - chance_from(best + 1, used, q)) / QUERIES;
        claimed += row[best] / QUERIES;
    }
    CHECK_NEAR(accuracy, 1, 1 - least_accuracy);
    CHECK_NEAR(claimed, accuracy, 0.04);
}

static void classes_get_honest_probabilities(void) {
    check_classes(smooth, 2, 2, 0.92);
    check_classes(distance, 3, 3, 0.85);
    check_classes(indefinite, 2, 2, 0.9);
    check_classes(smooth, 4, 3, 0.85);
    check_classes(smooth, 2, 1, 1 - 1e-9);
}

static void threads_change_no_bit(void) {
    gospa_context context = {0};
    double first[2];
    draw(0.2);
    set_term(0, distance, 620);
    context.threads = 1;
    gospa_gp_free(fit_and_ask(&context, 1, 620, 0));
    first[0] = means[9];
    first[1] = deviations[9];
    context.threads = 3;
    gospa_gp_free(fit_and_ask(&context, 1, 620, 0));
    CHECK(first[0] == means[9] && first[1] == deviations[9]);
}

static gospa_status ask(const gospa_context *context, const gospa_gp *gp, double *results) {
    if (gospa_gp_describe(gp).class_count)
        return gospa_gp_classify(context, gp, query_terms, 2, 2, results, NULL);
    return gospa_gp_predict(context, gp, query_terms, 2, 2, results, results + 2, NULL);
}

static unsigned char file[4096];
static size_t file_size;

static gospa_status fit_save_load_and_ask(const gospa_context *context, void *options) {
    double before[6] = {0}, after[6] = {0};
    gospa_gp *gp, *loaded = NULL;
    gospa_status status = gospa_gp_fit(context, fit_terms, 2, targets, 9, options, &gp, NULL);
    CHECK((status == GOSPA_OK) == (gp != NULL));
    if (status == GOSPA_OK) {
        file_size = gospa_gp_save(gp, file, sizeof file);
        status = gospa_gp_load(context, file, file_size, &loaded, NULL);
    }
    if (status == GOSPA_OK && (status = ask(context, gp, before)) == GOSPA_OK) {
        CHECK(ask(NULL, loaded, after) == GOSPA_OK);
        for (int i = 0; i < 6; i++)
            CHECK(before[i] == after[i]);
    }
    gospa_gp_free(gp);
    gospa_gp_free(loaded);
    return status;
}

static void small_problem(void) {
    draw(0);
    for (size_t i = 0; i < 9; i++)
        targets[i] = (double)(i % 3);
    set_term(0, distance, 9);
    set_term(1, huge_first_axis, 9);
}

static void saved_processes_agree_and_interruptions_leak_nothing(void) {
    gospa_gp_options options = gospa_gp_defaults();
    small_problem();
    check_every_interruption(fit_save_load_and_ask, &options);
    options.class_count = 3;
    check_every_interruption(fit_save_load_and_ask, &options);
}

/* The section is rewrapped, so the checksum does not stop the damage. */
static void damaged_sections_are_refused_or_sound(void) {
    gospa_section section = {"GAUS", 1, NULL, 0, {0}}, changed;
    unsigned char content[sizeof file], copy[sizeof file];
    gospa_gp *gp;
    small_problem();
    CHECK(fit_save_load_and_ask(NULL, NULL) == GOSPA_OK);
    CHECK(gospa_sections_find(file, file_size, &section, 1, NULL) == GOSPA_OK);
    for (size_t at = 0; at < section.size; at++) {
        gospa_status status;
        changed = section;
        changed.data = memcpy(content, section.data, section.size);
        content[at] ^= 0xc1;
        status = gospa_gp_load(NULL, copy, gospa_sections_save(&changed, 1, copy, sizeof copy), &gp,
                               NULL);
        CHECK(status == (gp ? GOSPA_OK : GOSPA_ERROR_FORMAT));
        if (gp && ask(NULL, gp, means) == GOSPA_OK)
            CHECK(isfinite(means[0]) && isfinite(means[2]));
        gospa_gp_free(gp);
        changed.size = at;
        CHECK(gospa_gp_load(NULL, copy, gospa_sections_save(&changed, 1, copy, sizeof copy), &gp,
                            NULL) == GOSPA_ERROR_FORMAT);
    }
    CHECK(gospa_gp_load(NULL, copy, gospa_gp_save(NULL, copy, sizeof copy), &gp, NULL) ==
          GOSPA_ERROR_FORMAT);
}

/* Sets a value, checks that the fit is refused for this cause, and puts the old value back. */
static void check_refused(double *value, double bad, int classes, size_t item, const char *cause) {
    gospa_gp_options options = gospa_gp_defaults();
    gospa_error error;
    gospa_gp *gp;
    double old = *value;
    options.class_count = classes;
    *value = bad;
    CHECK(gospa_gp_fit(NULL, fit_terms, 2, targets, 9, &options, &gp, &error) != GOSPA_OK && !gp);
    CHECK(error.item == item && strstr(error.message, cause));
    *value = old;
}

static void bad_input_is_named(void) {
    gospa_gp *gp;
    gospa_error error;
    small_problem();
    check_refused(targets + 3, NAN, 0, 4, "NaN");
    check_refused(targets + 3, 1e200, 0, 0, "spread");
    check_refused(targets + 3, 1.5, 3, 4, "whole number");
    check_refused(targets + 3, 3, 3, 4, "from 0 to 2");
    check_refused(targets, 0, 1, 0, "class_count");
    check_refused(targets, 0, GOSPA_MAX_CLASSES + 1, 0, "at most");
    check_refused(training[0] + 1, -1, 0, 1, "negative distance");
    check_refused(training[0] + 9, 5, 0, 2, "terms[0] is not symmetric");
    check_refused(training[1] + 9, HUGE_VAL, 0, 2, "terms[1] holds");
    check_refused(&fit_terms[0].length, -1, 0, 0, "length");
    CHECK(gospa_gp_fit(NULL, fit_terms, 2, targets, 0, NULL, &gp, NULL) == GOSPA_ERROR_ARGUMENT);
    CHECK(gospa_gp_fit(NULL, fit_terms, 2, targets, 9, NULL, NULL, NULL) == GOSPA_ERROR_ARGUMENT);
    gp = fit_and_ask(NULL, 2, 9, 0);
    CHECK(gospa_gp_classify(NULL, gp, query_terms, 2, 1, means, NULL) == GOSPA_ERROR_ARGUMENT);
    CHECK(gospa_gp_predict(NULL, gp, query_terms, 1, 1, means, NULL, NULL) == GOSPA_ERROR_ARGUMENT);
    query_terms[1].diagonal = NULL;
    CHECK(ask(NULL, gp, means) == GOSPA_ERROR_ARGUMENT);
    cross[1][20] = NAN;
    CHECK(gospa_gp_predict(NULL, gp, query_terms, 2, 2, means, NULL, NULL) == GOSPA_OK);
    CHECK(gospa_gp_predict(NULL, gp, query_terms, 2, 3, means, NULL, &error) && error.item == 3);
    gospa_gp_free(gp);
}

int main(void) {
    RUN(two_items_match_the_formulas);
    RUN(a_distance_gets_its_length_and_noise);
    RUN(the_useful_term_wins_in_any_units);
    RUN(results_scale_with_the_targets);
    RUN(data_without_noise_overcome_its_prior);
    RUN(a_few_equal_items_do_not_take_the_noise_away);
    RUN(an_indefinite_kernel_gives_no_false_certainty);
    RUN(a_likelihood_with_no_maximum_gives_sound_predictions);
    RUN(constant_targets_and_single_items_are_sound);
    RUN(classes_get_honest_probabilities);
    RUN(threads_change_no_bit);
    RUN(saved_processes_agree_and_interruptions_leak_nothing);
    RUN(damaged_sections_are_refused_or_sound);
    RUN(bad_input_is_named);
    return check_exit_status();
}
