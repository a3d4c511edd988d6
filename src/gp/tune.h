/* ---- The parameters of greatest posterior, in few evaluations, since each costs N^3 ----

The method is L-BFGS whose first guess at the curvature is the average information at the current
point. A subset is tuned first, so that the whole set starts near its optimum. A point where the
covariance is not positive definite is stepped back from, like any that is worse. */
#ifndef GOSPA_GP_TUNE_H
#define GOSPA_GP_TUNE_H

#include "../core/random.h"
#include "sites.h"

#define GOSPA_MOST_EVALUATIONS 60
#define GOSPA_LONGEST_STEP 2.0
#define GOSPA_SECANTS ((size_t)2)
#define GOSPA_ENOUGH_GAIN 0.02 /* in log posterior; far below what the data can tell apart */
#define GOSPA_LEAST_SUBSET 200
#define GOSPA_MOST_TUNED_CLASSES 2000 /* items; a classifier's evaluation takes several factors */
#define GOSPA_MOST_NOISE 200.0        /* its logarithm */

typedef struct gospa_probe {
    double score; /* log likelihood + log prior */
    double *parameters, *gradient;
    gospa_matrix curvature; /* the lower triangle of about minus the Hessian */
} gospa_probe;

typedef struct gospa_tuner {
    gospa_evidence evidence;
    gospa_probe best, trial;
    gospa_matrix moves, falls; /* the last steps, and how the gradient fell in them */
    size_t step_count;
    gospa_matrix system;
    double *step, *spare;
} gospa_tuner;

GOSPA_PRIVATE gospa_probe gospa_new_probe(gospa_call *call, size_t parameters) {
    gospa_probe point;
    point.score = 0;
    point.parameters = GOSPA_SCRATCH(call, double, parameters);
    point.gradient = GOSPA_SCRATCH(call, double, parameters);
    point.curvature = gospa_new_matrix(call, &call->scratch, parameters, parameters);
    return point;
}

GOSPA_PRIVATE int gospa_begin_tuner(gospa_call *call, const gospa_problem *problem,
                                    gospa_tuner *tuner) {
    size_t parameters = (size_t)problem->parameter_count;
    if (!gospa_begin_evidence(call, problem, &tuner->evidence))
        return 0;
    gospa_start_sites(&tuner->evidence);
    tuner->evidence.matrix = gospa_new_matrix(call, &call->scratch, problem->count, problem->count);
    tuner->best = gospa_new_probe(call, parameters);
    tuner->trial = gospa_new_probe(call, parameters);
    tuner->moves = gospa_new_matrix(call, &call->scratch, GOSPA_SECANTS, parameters);
    tuner->falls = gospa_new_matrix(call, &call->scratch, GOSPA_SECANTS, parameters);
    tuner->step_count = 0;
    tuner->system = gospa_new_matrix(call, &call->scratch, parameters, parameters);
    tuner->step = GOSPA_SCRATCH(call, double, parameters);
    tuner->spare = GOSPA_SCRATCH(call, double, parameters);
    return tuner->spare != NULL;
}

GOSPA_PRIVATE void gospa_add_prior(const gospa_parameter *parameter, size_t p, gospa_probe *point) {
    double precision = parameter->spread > 0 ? 1 / (parameter->spread * parameter->spread) : 0;
    double off = point->parameters[p] - parameter->centre;
    /* For the log of a weight, minus the Hessian is the information less the gradient. */
    gospa_row(point->curvature, p)[p] += GOSPA_MAX(-point->gradient[p], 0) + precision + 1e-3;
    point->gradient[p] -= precision * off;
    point->score -= 0.5 * precision * off * off;
}

/* Fills in a point from its parameters. Returns 0 where the covariance is not positive definite,
   or if the call fails. */
GOSPA_PRIVATE int gospa_evaluate(gospa_evidence *evidence, gospa_probe *point) {
    size_t parameters = evidence->parameter_count;
    memcpy(evidence->parameters, point->parameters, parameters * sizeof(double));
    memset(point->gradient, 0, parameters * sizeof(double));
    memset(point->curvature.at, 0, parameters * point->curvature.stride * sizeof(double));
    point->score = 0;
    for (size_t c = 0; c < evidence->observed.rows; c++) {
        if (!gospa_settle_evidence(evidence, c, GOSPA_UNREST_TO_TUNE) ||
            !gospa_add_derivatives(evidence, point->gradient, point->curvature)) {
            gospa_start_sites(evidence);
            return 0;
        }
        point->score += evidence->log_likelihood;
    }
    for (size_t p = 0; p < parameters; p++)
        gospa_add_prior(&evidence->problem->parameters[p], p, point);
    return gospa_advance(evidence->algebra.call, 1) &&
           gospa_all_finite(point->gradient, parameters);
}

/* After the covariance proved indefinite. Returns whether more noise is worth a try. */
GOSPA_PRIVATE int gospa_raise_noise(gospa_call *call, double *log_noise) {
    *log_noise += 1;
    if (*log_noise > GOSPA_MOST_NOISE)
        return gospa_fail(call, GOSPA_ERROR_NUMERIC,
                          "the covariance does not factorise, whatever the noise");
    return gospa_advance(call, 0);
}

GOSPA_PRIVATE int gospa_find_start(gospa_tuner *tuner) {
    const gospa_problem *problem = tuner->evidence.problem;
    double *parameters = tuner->best.parameters, *log_noise = parameters;
    for (int p = 0; p < problem->parameter_count; p++) {
        const gospa_parameter *given = &problem->parameters[p];
        log_noise = parameters + p;
        parameters[p] = gospa_clamp(given->value, given->least, given->most);
    }
    while (!gospa_evaluate(&tuner->evidence, &tuner->best))
        if (!gospa_raise_noise(tuner->evidence.algebra.call, log_noise))
            return 0;
    return 1;
}

/* The BFGS update, which makes `system` times the move equal the fall. It is left out if the fall
   is far from what was expected, as it is after a long step. */
GOSPA_PRIVATE void gospa_apply_secant(gospa_tuner *tuner, const double *move, const double *fall) {
    gospa_matrix system = tuner->system;
    double *pushed = tuner->spare, expected = 0, seen = 0;
    for (size_t p = 0; p < system.rows; p++) {
        pushed[p] = 0;
        for (size_t q = 0; q < system.rows; q++)
            pushed[p] += gospa_row(system, GOSPA_MAX(p, q))[GOSPA_MIN(p, q)] * move[q];
        expected += move[p] * pushed[p];
        seen += move[p] * fall[p];
    }
    if (seen <= 0.02 * expected || seen >= 3 * expected)
        return;
    for (size_t p = 0; p < system.rows; p++)
        for (size_t q = 0; q <= p; q++)
            gospa_row(system, p)[q] += fall[p] * fall[q] / seen - pushed[p] * pushed[q] / expected;
}

/* Whether a parameter of the best point cannot move the way that its gradient points. */
GOSPA_PRIVATE int gospa_is_held(const gospa_tuner *tuner, size_t p) {
    const gospa_parameter *given = &tuner->evidence.problem->parameters[p];
    double value = tuner->best.parameters[p];
    return given->least == given->most ||
           (tuner->best.gradient[p] > 0 ? value >= given->most : value <= given->least);
}

/* Newton's step with `damping` added to the curvature. Returns its largest entry. */
GOSPA_PRIVATE double gospa_damped_step(gospa_tuner *tuner, double damping) {
    gospa_vectors vectors = tuner->evidence.algebra.vectors;
    gospa_matrix system = tuner->system;
    double longest = 0;
    gospa_copy_matrix(tuner->best.curvature, system.at, system.stride);
    for (size_t age = GOSPA_MIN(tuner->step_count, GOSPA_SECANTS); age > 0; age--) {
        size_t at = (tuner->step_count - age) % GOSPA_SECANTS;
        gospa_apply_secant(tuner, gospa_row(tuner->moves, at), gospa_row(tuner->falls, at));
    }
    for (size_t p = 0; p < system.rows; p++) {
        int held = gospa_is_held(tuner, p);
        for (size_t q = 0; held && q < system.rows; q++)
            gospa_row(system, p)[q] = gospa_row(system, q)[p] = p == q;
        gospa_row(system, p)[p] += damping;
        tuner->step[p] = held ? 0 : tuner->best.gradient[p];
    }
    if (!gospa_cholesky_by_rows(vectors, system))
        return DBL_MAX;
    gospa_solve_vector(vectors, system, tuner->step);
    for (size_t p = 0; p < system.rows; p++)
        longest = GOSPA_MAX(longest, fabs(tuner->step[p]));
    return longest;
}

/* Sets the trial's parameters, at most `*reach` from the best, and lowers that to how far they
   are. Returns about the gain that is expected. */
GOSPA_PRIVATE double gospa_propose(gospa_tuner *tuner, double *reach) {
    const gospa_problem *problem = tuner->evidence.problem;
    double longest = gospa_damped_step(tuner, 0), gain = 0;
    for (int round = 0; longest > *reach; round++) {
        if (round == 200)
            return 0;
        longest = gospa_damped_step(tuner, 1e-3 * pow(1.5, round));
    }
    *reach = longest;
    for (int p = 0; p < problem->parameter_count; p++) {
        const gospa_parameter *given = &problem->parameters[p];
        double from = tuner->best.parameters[p];
        tuner->trial.parameters[p] = gospa_clamp(
            from + tuner->step[p], GOSPA_MIN(from, given->least), GOSPA_MAX(from, given->most));
        gain += 0.5 * tuner->step[p] * tuner->best.gradient[p];
    }
    return gain;
}

GOSPA_PRIVATE void gospa_accept_trial(gospa_tuner *tuner) {
    gospa_probe old = tuner->best;
    size_t at = tuner->step_count++ % GOSPA_SECANTS;
    for (size_t p = 0; p < tuner->system.rows; p++) {
        gospa_row(tuner->moves, at)[p] = tuner->trial.parameters[p] - old.parameters[p];
        gospa_row(tuner->falls, at)[p] = old.gradient[p] - tuner->trial.gradient[p];
    }
    tuner->best = tuner->trial;
    tuner->trial = old;
}

GOSPA_PRIVATE int gospa_climb(gospa_call *call, const gospa_problem *problem, double *score) {
    gospa_block *mark = call->scratch.newest;
    gospa_tuner tuner;
    double reach = GOSPA_LONGEST_STEP;
    if (!gospa_begin_tuner(call, problem, &tuner) || !gospa_find_start(&tuner))
        return 0;
    for (int round = 1; round < GOSPA_MOST_EVALUATIONS && !gospa_failed(call); round++) {
        double length = reach;
        if (gospa_propose(&tuner, &length) < GOSPA_ENOUGH_GAIN)
            break;
        if (gospa_evaluate(&tuner.evidence, &tuner.trial) && tuner.trial.score > tuner.best.score) {
            gospa_accept_trial(&tuner);
            reach = gospa_clamp(2 * length, reach, GOSPA_LONGEST_STEP);
        } else {
            reach = length / 3;
        }
    }
    for (int p = 0; p < problem->parameter_count; p++)
        problem->parameters[p].value = tuner.best.parameters[p];
    *score = tuner.best.score;
    gospa_rewind(call, &call->scratch, mark);
    return !gospa_failed(call);
}

/* `wanted` of the numbers below `count`, at random, rising. */
GOSPA_PRIVATE void gospa_draw_rising(uint64_t seed, size_t count, size_t wanted, int *drawn) {
    for (size_t i = 0; wanted > 0; i++) {
        if (gospa_random_below(&seed, count - i) < wanted) {
            *drawn++ = (int)i;
            wanted--;
        }
    }
}

GOSPA_PRIVATE int gospa_climb_subset(gospa_call *call, const gospa_problem *problem, size_t count,
                                     double *score) {
    gospa_block *mark = call->scratch.newest;
    gospa_problem subset = *problem;
    double *targets = GOSPA_SCRATCH(call, double, count);
    int *rows = GOSPA_SCRATCH(call, int, count);
    if (!rows)
        return 0;
    gospa_draw_rising(count, problem->count, count, rows);
    for (size_t i = 0; i < count; i++) {
        targets[i] = problem->targets[rows[i]];
        rows[i] = problem->rows ? problem->rows[rows[i]] : rows[i];
    }
    subset.count = count;
    subset.targets = targets;
    subset.rows = rows;
    gospa_climb(call, &subset, score);
    gospa_rewind(call, &call->scratch, mark);
    return !gospa_failed(call);
}

/* Sets the values of the problem's parameters, and gives the log likelihood + log prior there. For
   a classifier of more than GOSPA_MOST_TUNED_CLASSES items, both come from a subset that size. */
GOSPA_PRIVATE int gospa_tune(gospa_call *call, gospa_problem *problem, double *score) {
    size_t count = problem->count, shrink = 1;
    if (problem->class_count)
        count = GOSPA_MIN(count, GOSPA_MOST_TUNED_CLASSES);
    while (!problem->warm && count / (3 * shrink) >= GOSPA_LEAST_SUBSET)
        shrink *= 3;
    if (!gospa_stage(call, "tuning the Gaussian process", GOSPA_MOST_EVALUATIONS / 2))
        return 0;
    for (; shrink > 0; shrink /= 3)
        if (!gospa_climb_subset(call, problem, count / shrink, score))
            return 0;
    return 1;
}

#endif /* GOSPA_GP_TUNE_H */
