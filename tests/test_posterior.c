/* The engine of the Gaussian process: derivatives, the optimum, and what follows from the factor.
 */
#define GOSPA_STATIC
#define GOSPA_IMPLEMENTATION
#include "host.h"

#define COUNT 44

static double positions[COUNT], targets[COUNT], power;
static gospa_parameter parameters[3];
static gospa_call call;
static gospa_arena arena;

/* Log weight, then log length. A power above 2 makes it indefinite. */
static double kernel(const double *logs, size_t i, size_t j) {
    return exp(logs[0] - pow(fabs(positions[i] - positions[j]), power) / exp(logs[1]));
}

static void covariance(const void *data, const double *logs, size_t row, double *values,
                       double *slopes, size_t stride) {
    (void)data;
    for (size_t j = 0; j <= row; j++) {
        values[j] = kernel(logs, row, j);
        if (slopes) {
            slopes[j] = values[j];
            slopes[stride + j] = values[j] * (logs[0] - log(values[j]));
        }
    }
}

static gospa_problem begin(int class_count, size_t count) {
    gospa_problem problem = {count, targets, class_count, covariance, NULL, NULL, parameters, 3, 0};
    uint64_t seed = 3;
    gospa_begin(&call, NULL, NULL);
    power = 1.5;
    for (size_t i = 0; i < COUNT; i++) {
        positions[i] = 3 * random_unit(&seed);
        targets[i] = sin(2 * positions[i]) + 0.5 * random_unit(&seed);
        if (class_count)
            targets[i] = floor((targets[i] + 1) / 2.5 * class_count);
    }
    parameters[0] = gospa_free_parameter(0.3, 2);
    parameters[1] = gospa_free_parameter(-0.2, 2);
    parameters[2] = gospa_likelihood_parameter(class_count);
    return problem;
}

static void end(void) {
    gospa_rewind(&call, &arena, NULL);
    CHECK(gospa_end(&call) == GOSPA_OK);
}

/* The score with one parameter moved, and with the sites settled all the way. */
static double score_at(gospa_tuner *tuner, size_t moved, double by) {
    for (size_t p = 0; p < 3; p++)
        tuner->evidence.parameters[p] = tuner->trial.parameters[p] =
            parameters[p].value + (p == moved ? by : 0);
    for (size_t round = 0; round < 3 * tuner->evidence.observed.rows; round++)
        CHECK(gospa_settle_evidence(&tuner->evidence, round / 3, 1e-9));
    CHECK(gospa_evaluate(&tuner->evidence, &tuner->trial));
    return tuner->trial.score;
}

static void gradients_match_finite_differences(void) {
    int rows[COUNT / 2];
    gospa_draw_rising(1, COUNT, COUNT / 2, rows);
    for (int variant = 0; variant < 4; variant++) {
        gospa_problem problem = begin(variant < 2 ? 0 : variant, variant == 1 ? COUNT / 2 : COUNT);
        gospa_tuner tuner;
        problem.rows = variant == 1 ? rows : NULL;
        CHECK(gospa_begin_tuner(&call, &problem, &tuner));
        for (size_t p = 0; p < 3; p++) {
            double slope;
            parameters[p].value += 0.4; /* off the prior's centre */
            slope = (score_at(&tuner, p, 1e-4) - score_at(&tuner, p, -1e-4)) / 2e-4;
            score_at(&tuner, p, 0);
            CHECK_NEAR(tuner.trial.gradient[p], slope, 1e-4);
        }
        end();
    }
}

static void tuning_ends_at_the_top_in_few_evaluations(void) {
    gospa_problem problem = begin(0, COUNT);
    gospa_tuner tuner;
    test_host host;
    double score = 0;
    call.context.progress = host_context(&host).progress;
    call.context.user = &host;
    CHECK(gospa_tune(&call, &problem, &score) && call.steps_done <= 8);
    CHECK(gospa_begin_tuner(&call, &problem, &tuner));
    CHECK_NEAR(score_at(&tuner, 0, 0), score, 1e-9);
    for (size_t p = 0; p < 3; p++)
        for (int step = -8; step <= 8; step++)
            CHECK(score_at(&tuner, p, 0.1 * step) < score + 0.05);
    parameters[2].least = parameters[2].value + 1;
    parameters[1].least = parameters[1].most = 2;
    CHECK(gospa_tune(&call, &problem, &score));
    CHECK(parameters[1].value == 2 && parameters[2].value >= parameters[2].least);
    end();
}

/* Conditions on the first `count` items and predicts the next `queries`, with their covariance. */
static void predict_next(size_t count, size_t queries, const gospa_posterior *posterior,
                         double *means, double *variances, double *joint) {
    double logs[2] = {parameters[0].value, parameters[1].value}, cross[COUNT * COUNT], self[COUNT];
    for (size_t q = 0; q < queries; q++) {
        self[q] = exp(logs[0]);
        for (size_t j = 0; j < count; j++)
            cross[q * count + j] = kernel(logs, count + q, j);
        for (size_t j = 0; j <= q; j++)
            joint[q * queries + j] = kernel(logs, count + q, count + j);
    }
    CHECK(gospa_posterior_predict(&call, posterior, cross, self, queries, means, variances));
    CHECK(gospa_posterior_joint(&call, posterior, cross, queries, joint));
}

static gospa_posterior standard_posterior(gospa_problem problem, size_t count) {
    gospa_posterior posterior;
    problem.count = count;
    CHECK(gospa_condition(&call, &arena, &problem, &posterior));
    return posterior;
}

/* Variances do not depend on the targets, but for their scale. */
static void leaving_out_and_the_joint_match_smaller_fits(void) {
    gospa_problem problem = begin(0, COUNT);
    gospa_posterior all, but_one, but_two;
    double means[2], variances[2], joint[4], mean, variance;
    targets[COUNT - 1] = 0;
    for (size_t i = 0; i + 1 < COUNT; i++)
        targets[COUNT - 1] += targets[i] / (COUNT - 1); /* so that the offset stays */
    all = standard_posterior(problem, COUNT);
    but_one = standard_posterior(problem, COUNT - 1);
    but_two = standard_posterior(problem, COUNT - 2);
    gospa_posterior_left_out(&all, COUNT - 1, &mean, &variance);
    variance /= all.scale * all.scale;
    predict_next(COUNT - 1, 1, &but_one, means, variances, joint);
    CHECK_NEAR(mean, means[0], 1e-12);
    CHECK_NEAR(variance, variances[0] / pow(but_one.scale, 2), 1e-12);
    predict_next(COUNT - 2, 2, &but_two, means, variances, joint);
    CHECK_NEAR(joint[0], variances[0], 1e-12);
    CHECK_NEAR(variance, (joint[3] - joint[1] * joint[2] / joint[0]) / pow(but_two.scale, 2),
               1e-12);
    end();
}

static void an_indefinite_covariance_is_mended(void) {
    gospa_problem problem = begin(0, COUNT);
    gospa_posterior few, all;
    double means[COUNT], variances[COUNT], joint[COUNT * COUNT];
    power = 4;
    few = standard_posterior(problem, 3);
    all = standard_posterior(problem, COUNT);
    CHECK(few.noise == exp(parameters[2].value) && all.noise > 2 * few.noise);
    predict_next(3, COUNT - 3, &few, means, variances, joint);
    CHECK_NEAR(joint[0], variances[0], 1e-12);
    CHECK(gospa_cholesky_by_rows(GOSPA_VECTORS_PORTABLE,
                                 gospa_matrix_at(joint, COUNT - 3, COUNT - 3)));
    CHECK(gospa_sound_variance(-0.3, 0.1) == gospa_sound_variance(0.3, 0.1));
    parameters[0].value = NAN;
    CHECK(!gospa_condition(&call, &arena, &problem, &all));
    gospa_rewind(&call, &arena, NULL);
    CHECK(gospa_end(&call) == GOSPA_ERROR_NUMERIC);
}

/* Two correlated normals are both positive with probability 1/4 + asin(correlation) / (2 pi). */
static void propagation_is_near_the_exact_likelihood(void) {
    gospa_problem problem = begin(2, 2);
    double logs[2] = {parameters[0].value, parameters[1].value}, probabilities[2];
    double own = exp(logs[0]) + exp(parameters[2].value) + GOSPA_CLASS_BIAS;
    double turn = asin((kernel(logs, 0, 1) + GOSPA_CLASS_BIAS) / own) / 6.283185307179586;
    CHECK_NEAR(standard_posterior(problem, 1).log_likelihood, log(0.5), 1e-12);
    for (int agree = 0; agree < 2; agree++) {
        double exact = agree ? 0.25 + turn : 0.25 - turn;
        gospa_posterior posterior;
        targets[0] = 1;
        targets[1] = agree;
        posterior = standard_posterior(problem, 2);
        CHECK_NEAR(posterior.log_likelihood, log(exact), 0.015);
        posterior.sharpness = 1;
        gospa_posterior_left_out_classes(&posterior, 0, probabilities);
        CHECK_NEAR(probabilities[1], 2 * exact, 0.03);
    }
    end();
}

/* Margins of Phi^-1(0.9) that are right three times in four: odds of 9 must become 3. */
static void sharpness_undoes_overconfidence(void) {
    static gospa_normal left_out[4000];
    static double classes[4000];
    for (size_t i = 0; i < 4000; i++) {
        left_out[i].mean = 2 * 1.2815515655446004;
        left_out[i].variance = 4;
        classes[i] = i % 4 != 0;
    }
    CHECK_NEAR(gospa_fit_sharpness(2, classes, left_out, 4000), 0.5, 0.003);
}

int main(void) {
    RUN(gradients_match_finite_differences);
    RUN(tuning_ends_at_the_top_in_few_evaluations);
    RUN(leaving_out_and_the_joint_match_smaller_fits);
    RUN(an_indefinite_covariance_is_mended);
    RUN(propagation_is_near_the_exact_likelihood);
    RUN(sharpness_undoes_overconfidence);
    return check_exit_status();
}
