/* ---- Primal-dual steps, for each set of lanes ----

One step of the primal-dual hybrid gradient method takes (w, y), y = (z, u, v), to

    w+ = max(0, w - tau (cost - P + r'(z) + u_I + v_J))           R = 2 w+ - w
    z+ = clip(z + sigma r(R), -lambda, lambda)
    u+ = max(0, u + sigma (row sums of R - 1))                    v+ likewise

and the next point is keep * (2 (w+, y+) - (w, y)) + (1 - keep) * anchor: a reflection, drawn a
little towards the start of the run, as in Halpern's iteration. A run ends on (w+, y+) itself, which
gives the bounds and anchors the next. Everything is in units where P and the two reaches' sum
are 1. */
#ifndef GOSPA_METRIC_STEPS_H
#define GOSPA_METRIC_STEPS_H

#include "grid.h"
#include "shuffles.h"

/* What the first steps are made of; see gospa_set_steps. */
typedef struct gospa_pace {
    double row_step, column_step; /* of u and of v */
    double sums_in_primal;        /* what the row and column sums add to 1 / tau */
    double least_in_primal;
    double least_degree;
    double first_mass;
} gospa_pace;

typedef struct gospa_run {
    long steps;
    double lambda;
    double keep, slack; /* slack = 1 / (1 - keep) */
    double tilt;        /* multiplies every sigma and divides every tau, from this run on */

    double primal_travel, dual_travel; /* squared */
    gospa_bounds bounds;               /* less the cost of w = 0, and before rounding errors */
} gospa_run;

typedef struct gospa_stepper {
    gospa_lane_kind kind;
    void (*start)(gospa_grid *grid, const gospa_program *program, const gospa_pace *pace);
    void (*run)(gospa_grid *grid, gospa_run *run);
} gospa_stepper;

#define GOSPA_LANE_COUNT ((size_t)GOSPA_WIDTH)
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `index` is declared */
#define GOSPA_EACH(index, count) GOSPA_UNROLL for (size_t index = 0; index < (count); index++)

/* Each name in the template stands for its instance. */
#define gospa_grid_tile GOSPA_KERNEL(gospa_grid_tile)
#define gospa_grid_view GOSPA_KERNEL(gospa_grid_view)
#define gospa_view_of GOSPA_KERNEL(gospa_view_of)
#define gospa_view_cell GOSPA_KERNEL(gospa_view_cell)
#define gospa_by_row GOSPA_KERNEL(gospa_by_row)
#define gospa_by_block GOSPA_KERNEL(gospa_by_block)
#define gospa_add_residual GOSPA_KERNEL(gospa_add_residual)
#define gospa_tile_residual GOSPA_KERNEL(gospa_tile_residual)
#define gospa_tile_gradient GOSPA_KERNEL(gospa_tile_gradient)
#define gospa_add_travel GOSPA_KERNEL(gospa_add_travel)
#define gospa_step_primal GOSPA_KERNEL(gospa_step_primal)
#define gospa_move_dual GOSPA_KERNEL(gospa_move_dual)
#define gospa_step_dual GOSPA_KERNEL(gospa_step_dual)
#define gospa_anchor_run GOSPA_KERNEL(gospa_anchor_run)
#define gospa_bound_below GOSPA_KERNEL(gospa_bound_below)
#define gospa_sum_rows GOSPA_KERNEL(gospa_sum_rows)
#define gospa_sum_columns GOSPA_KERNEL(gospa_sum_columns)
#define gospa_round_trial GOSPA_KERNEL(gospa_round_trial)
#define gospa_bound_above GOSPA_KERNEL(gospa_bound_above)
#define gospa_run_with_span GOSPA_KERNEL(gospa_run_with_span)
#define gospa_take_run GOSPA_KERNEL(gospa_take_run)
#define gospa_load_costs GOSPA_KERNEL(gospa_load_costs)
#define gospa_set_steps GOSPA_KERNEL(gospa_set_steps)
#define gospa_first_point GOSPA_KERNEL(gospa_first_point)

#define GOSPA_LANES portable_f32
#include "steps.inc"
#undef GOSPA_LANES

#ifdef GOSPA_HAS_NARROW
#define GOSPA_LANES narrow_f32
#include "steps.inc"
#undef GOSPA_LANES
#endif

#ifdef GOSPA_HAS_WIDE
#define GOSPA_LANES wide_f32
#include "steps.inc"
#undef GOSPA_LANES
#endif

#define GOSPA_LANES portable_f64
#include "steps.inc"
#undef GOSPA_LANES

#endif /* GOSPA_METRIC_STEPS_H */
