/* The passes over a grid, for one set of lanes. A tile is a group's four rows in one block of
   columns, or in both if the span is 2. The span is a constant wherever a pass is inlined. */

typedef struct gospa_grid_tile {
    gospa_vec at[2][GOSPA_GROUP];
} gospa_grid_tile;

/* A grid's sizes in local variables, where stores cannot alias them and a span makes them known. */
typedef struct gospa_grid_view {
    gospa_real *lines, *margins;
    size_t terms, groups, blocks, stride, line, height, margin;
    size_t span, tile_blocks;
} gospa_grid_view;

GOSPA_TARGET GOSPA_INLINE gospa_grid_view gospa_view_of(const gospa_grid *grid, size_t span) {
    gospa_grid_view view;
    view.lines = (gospa_real *)grid->lines;
    view.margins = (gospa_real *)grid->margins;
    view.terms = span ? 1 : (size_t)grid->terms;
    view.groups = (size_t)grid->groups;
    view.blocks = span ? span : (size_t)grid->blocks;
    view.stride = view.blocks * GOSPA_LANE_COUNT;
    view.line = view.stride * (GOSPA_Z + GOSPA_TERM_FIELDS * view.terms) + GOSPA_WIDEST;
    view.height = grid->height;
    view.margin = grid->margin;
    view.span = span;
    view.tile_blocks = span == 2 ? 2 : 1;
    return view;
}

/* Where a matrix has row `row` of block `block`. */
GOSPA_TARGET GOSPA_INLINE gospa_real *gospa_view_cell(const gospa_grid_view *view, size_t field,
                                                      size_t row, size_t block) {
    return view->lines + row * view->line + field * view->stride + block * GOSPA_LANE_COUNT;
}

GOSPA_TARGET GOSPA_INLINE gospa_real *gospa_by_row(const gospa_grid_view *view, size_t margin,
                                                   size_t row) {
    return view->margins + margin * view->margin + row;
}

GOSPA_TARGET GOSPA_INLINE gospa_real *gospa_by_block(const gospa_grid_view *view, size_t margin,
                                                     size_t block) {
    return gospa_by_row(view, margin, view->height + block * GOSPA_LANE_COUNT);
}

/* tile += r^t of a matrix, at the tile that starts at row `top` and block `block`. */
GOSPA_TARGET GOSPA_INLINE void gospa_add_residual(const gospa_grid_view *view,
                                                  const gospa_stencil *stencil, size_t field,
                                                  size_t top, size_t block, gospa_grid_tile *tile) {
    const gospa_real *column = gospa_view_cell(view, field, 0, block);
    const gospa_real *own = gospa_view_cell(view, field, top, 0);
    const gospa_real *slot_weight = (const gospa_real *)stencil->slot_weight;
    const gospa_real *move_weight = (const gospa_real *)stencil->move_weight;
    const int *first_slot = stencil->first_slot + top / GOSPA_GROUP;
    size_t end = (size_t)first_slot[1] * GOSPA_GROUP;
    gospa_grid_tile rows;
    for (size_t at = (size_t)first_slot[0] * GOSPA_GROUP; at < end; at += GOSPA_GROUP)
        GOSPA_EACH(k, GOSPA_GROUP) {
            const gospa_real *other = column + stencil->slot_line[at + k];
            gospa_vec weight = gospa_vset(slot_weight[at + k]);
            GOSPA_EACH(b, view->tile_blocks) {
                gospa_vec from = gospa_vload(other + b * GOSPA_LANE_COUNT);
                tile->at[b][k] = gospa_vfma(weight, from, tile->at[b][k]);
            }
        }
    GOSPA_EACH(k, GOSPA_GROUP) {
        rows.at[0][k] = gospa_vload(own + k * view->line);
        rows.at[1][k] =
            gospa_vload(own + k * view->line + (view->span == 2 ? GOSPA_LANE_COUNT : 0));
    }
    GOSPA_EACH(b, view->tile_blocks) {
        end = (size_t)stencil->first_move[block + b + 1];
        for (size_t move = (size_t)stencil->first_move[block + b]; move < end; move++) {
            const gospa_real *window = own + stencil->move_window[move];
            gospa_picks picks = gospa_vpicks(stencil->move_pick + move * GOSPA_LANE_COUNT);
            gospa_vec weight = gospa_vload(move_weight + move * GOSPA_LANE_COUNT);
            GOSPA_EACH(k, GOSPA_GROUP) {
                gospa_vec from = view->span ? rows.at[0][k] : gospa_vload(window + k * view->line);
                from = view->span == 2 ? gospa_vpick2(from, rows.at[1][k], picks)
                                       : gospa_vpick(from, picks);
                tile->at[b][k] = gospa_vfnma(weight, from, tile->at[b][k]);
            }
        }
    }
}

GOSPA_TARGET GOSPA_INLINE gospa_grid_tile gospa_tile_residual(const gospa_grid_view *view,
                                                              const gospa_stencil *stencil,
                                                              size_t field, size_t top,
                                                              size_t block) {
    gospa_grid_tile tile;
    GOSPA_EACH(k, GOSPA_GROUP) {
        tile.at[0][k] = tile.at[1][k] = gospa_vset(0);
    }
    gospa_add_residual(view, stencil, field, top, block, &tile);
    return tile;
}

/* cost - penalty + the sum over t of r^(1 - t)(z^t). */
GOSPA_TARGET GOSPA_INLINE gospa_grid_tile gospa_tile_gradient(const gospa_grid_view *view,
                                                              const gospa_grid *grid, size_t top,
                                                              size_t block) {
    gospa_grid_tile tile;
    GOSPA_EACH(k, GOSPA_GROUP) {
        tile.at[0][k] = gospa_vload(gospa_view_cell(view, GOSPA_COST, top + k, block));
        tile.at[1][k] =
            gospa_vload(gospa_view_cell(view, GOSPA_COST, top + k, block + view->tile_blocks - 1));
    }
    for (size_t term = 0; term < view->terms; term++)
        gospa_add_residual(view, &grid->stencil[view->terms - 1 - term],
                           GOSPA_Z + term * GOSPA_TERM_FIELDS, top, block, &tile);
    return tile;
}

/* sum + weight * (to - anchor / pull)^2 / step: how far a run went, in the norm of its steps. */
GOSPA_TARGET GOSPA_INLINE gospa_vec gospa_add_travel(gospa_vec sum, gospa_vec weight, gospa_vec to,
                                                     gospa_vec anchor, gospa_vec step,
                                                     const gospa_run *run) {
    gospa_vec way = gospa_vfnma(anchor, gospa_vset((gospa_real)run->slack), to);
    return gospa_vfma(gospa_vdiv(gospa_vmul(weight, way), step), way, sum);
}

/* With w = keep * reflected + anchor and w+ = max(0, w - step/2 (gradient + u + v)), sets
   reflected = 2 w+ - w, and its sums by rows and by columns. */
GOSPA_TARGET GOSPA_INLINE void gospa_step_primal(const gospa_grid_view *view, gospa_grid *grid,
                                                 gospa_run *run, int last) {
    gospa_vec keep = gospa_vset((gospa_real)run->keep), zero = gospa_vset(0), travel = zero;
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        const gospa_real *u = gospa_by_row(view, GOSPA_DUAL, top);
        const gospa_real *row_size = gospa_by_row(view, GOSPA_SIZE, top);
        gospa_vec row_sum[GOSPA_GROUP] = {zero, zero, zero, zero};
        for (size_t block = 0; block < view->blocks; block += view->tile_blocks) {
            gospa_grid_tile tile = gospa_tile_gradient(view, grid, top, block);
            GOSPA_EACH(b, view->tile_blocks) {
                gospa_vec v = gospa_vload(gospa_by_block(view, GOSPA_DUAL, block + b));
                gospa_vec size = gospa_vload(gospa_by_block(view, GOSPA_SIZE, block + b));
                gospa_real *column_sum = gospa_by_block(view, GOSPA_SUM, block + b);
                gospa_vec sum = zero;
                GOSPA_EACH(k, GOSPA_GROUP) {
                    gospa_real *cell = gospa_view_cell(view, 0, top + k, block + b);
                    gospa_vec anchor = gospa_vload(cell + GOSPA_W_ANCHOR * view->stride);
                    gospa_vec step = gospa_vload(cell + GOSPA_W_STEP * view->stride);
                    gospa_vec slope = gospa_vadd(tile.at[b][k], gospa_vadd(v, gospa_vset(u[k])));
                    gospa_vec w = gospa_vfma(
                        keep, gospa_vload(cell + GOSPA_REFLECTED * view->stride), anchor);
                    gospa_vec r = gospa_vmax(gospa_vfnma(step, slope, w), gospa_vsub(zero, w));
                    gospa_vstore(cell + GOSPA_REFLECTED * view->stride, r);
                    row_sum[k] = gospa_vfma(size, r, row_sum[k]);
                    sum = gospa_vfma(gospa_vset(row_size[k]), r, sum);
                    if (last) {
                        w = gospa_vmax(gospa_vmul(gospa_vadd(r, w), gospa_vset(0.5f)), zero);
                        gospa_vstore(cell + GOSPA_TRIAL * view->stride, w);
                        travel = gospa_add_travel(travel, gospa_vmul(size, gospa_vset(row_size[k])),
                                                  w, anchor, step, run);
                    }
                }
                gospa_vstore(column_sum, top ? gospa_vadd(sum, gospa_vload(column_sum)) : sum);
            }
        }
        gospa_vsum4(row_sum, gospa_by_row(view, GOSPA_SUM, top));
        if (!view->span && !gospa_grid_goes_on(grid))
            return;
    }
    if (last)
        run->primal_travel = 2 * (double)gospa_vsum(travel);
}

/* Moves the dual variables at `at`, whose anchors and steps follow `apart` numbers apart:
   y+ = clip(y + step * slope), then y = keep (2 y+ - y) + anchor or, on the last step, y = y+. */
GOSPA_TARGET GOSPA_INLINE void gospa_move_dual(gospa_real *at, size_t apart, gospa_vec slope,
                                               gospa_vec least, gospa_vec most, gospa_vec keep,
                                               const gospa_run *last, gospa_vec weight,
                                               gospa_vec *travel) {
    gospa_vec y = gospa_vload(at), anchor = gospa_vload(at + apart);
    gospa_vec step = gospa_vload(at + 2 * apart);
    gospa_vec next = gospa_vmax(gospa_vmin(gospa_vfma(step, slope, y), most), least);
    if (last)
        *travel = gospa_add_travel(*travel, weight, next, anchor, step, last);
    else
        next = gospa_vfma(gospa_vadd(keep, keep), next, gospa_vfnma(keep, y, anchor));
    gospa_vstore(at, next);
}

GOSPA_TARGET GOSPA_INLINE void gospa_step_dual(const gospa_grid_view *view, gospa_grid *grid,
                                               gospa_run *run, int last) {
    gospa_vec keep = gospa_vset((gospa_real)run->keep), zero = gospa_vset(0), travel = zero;
    gospa_vec most = gospa_vset((gospa_real)run->lambda), least = gospa_vsub(zero, most);
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        for (size_t term = 0; term < view->terms; term++)
            for (size_t block = 0; block < view->blocks; block += view->tile_blocks) {
                size_t field = GOSPA_Z + term * GOSPA_TERM_FIELDS;
                gospa_grid_tile tile =
                    gospa_tile_residual(view, &grid->stencil[term], GOSPA_REFLECTED, top, block);
                GOSPA_EACH(b, view->tile_blocks) {
                    gospa_vec size = gospa_vload(gospa_by_block(view, GOSPA_SIZE, block + b));
                    GOSPA_EACH(k, GOSPA_GROUP) {
                        gospa_vec row_size = gospa_vset(*gospa_by_row(view, GOSPA_SIZE, top + k));
                        gospa_move_dual(gospa_view_cell(view, field, top + k, block + b),
                                        view->stride, tile.at[b][k], least, most, keep,
                                        last ? run : NULL, gospa_vmul(size, row_size), &travel);
                    }
                }
            }
        if (!view->span && !gospa_grid_goes_on(grid))
            return;
    }
    for (size_t at = 0; at < view->margin; at += GOSPA_LANE_COUNT) {
        gospa_vec excess =
            gospa_vsub(gospa_vload(gospa_by_row(view, GOSPA_SUM, at)), gospa_vset(1));
        gospa_move_dual(gospa_by_row(view, GOSPA_DUAL, at), view->margin, excess, zero,
                        gospa_vset(1e30f), keep, last ? run : NULL,
                        gospa_vload(gospa_by_row(view, GOSPA_SIZE, at)), &travel);
    }
    if (last)
        run->dual_travel = (double)gospa_vsum(travel);
}

/* Anchors a run at the last one's result, and tilts the steps towards the dual side. */
GOSPA_TARGET GOSPA_INLINE void gospa_anchor_run(const gospa_grid_view *view, const gospa_run *run) {
    gospa_vec pull = gospa_vset((gospa_real)(1 - run->keep));
    gospa_vec tilt = gospa_vset((gospa_real)run->tilt);
    gospa_vec untilt = gospa_vset((gospa_real)(1 / run->tilt));
    for (size_t row = 0; row < view->groups * GOSPA_GROUP; row++)
        for (size_t block = 0; block < view->blocks; block++) {
            gospa_vec w = gospa_vload(gospa_view_cell(view, GOSPA_TRIAL, row, block));
            gospa_real *step = gospa_view_cell(view, GOSPA_W_STEP, row, block);
            gospa_vstore(gospa_view_cell(view, GOSPA_REFLECTED, row, block), w);
            gospa_vstore(gospa_view_cell(view, GOSPA_W_ANCHOR, row, block), gospa_vmul(pull, w));
            gospa_vstore(step, gospa_vmul(untilt, gospa_vload(step)));
            for (size_t term = 0; term < view->terms; term++) {
                gospa_real *z =
                    gospa_view_cell(view, GOSPA_Z + term * GOSPA_TERM_FIELDS, row, block);
                step = z + 2 * view->stride;
                gospa_vstore(z + view->stride, gospa_vmul(pull, gospa_vload(z)));
                gospa_vstore(step, gospa_vmul(tilt, gospa_vload(step)));
            }
        }
    for (size_t at = 0; at < view->margin; at += GOSPA_LANE_COUNT) {
        gospa_real *dual = gospa_by_row(view, GOSPA_DUAL, at), *step = dual + 2 * view->margin;
        gospa_vstore(dual + view->margin, gospa_vmul(pull, gospa_vload(dual)));
        gospa_vstore(step, gospa_vmul(tilt, gospa_vload(step)));
    }
}

/* Keeps z and v, takes the best u for them and the best v for that u: a feasible dual point.
   Returns minus the sum of its multipliers. */
GOSPA_TARGET GOSPA_INLINE double gospa_bound_below(const gospa_grid_view *view, gospa_grid *grid) {
    gospa_vec zero = gospa_vset(0), total = zero;
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        gospa_vec u[GOSPA_GROUP] = {zero, zero, zero, zero};
        for (size_t block = 0; block < view->blocks; block += view->tile_blocks) {
            gospa_grid_tile tile = gospa_tile_gradient(view, grid, top, block);
            GOSPA_EACH(b, view->tile_blocks) {
                gospa_vec v = gospa_vload(gospa_by_block(view, GOSPA_DUAL, block + b));
                GOSPA_EACH(k, GOSPA_GROUP) {
                    gospa_vec gain = gospa_vsub(zero, tile.at[b][k]);
                    gospa_vstore(gospa_view_cell(view, GOSPA_REFLECTED, top + k, block + b), gain);
                    u[k] = gospa_vmax(u[k], gospa_vsub(gain, v));
                }
            }
        }
        gospa_vmax4(u, gospa_by_row(view, GOSPA_SPARE, top));
        if (!view->span && !gospa_grid_goes_on(grid))
            return 0;
    }
    for (size_t block = 0; block < view->blocks; block++) {
        gospa_vec v[GOSPA_GROUP] = {zero, zero, zero, zero};
        for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP)
            GOSPA_EACH(k, GOSPA_GROUP) {
                gospa_vec gain =
                    gospa_vload(gospa_view_cell(view, GOSPA_REFLECTED, top + k, block));
                gospa_vec u = gospa_vset(*gospa_by_row(view, GOSPA_SPARE, top + k));
                v[k] = gospa_vmax(v[k], gospa_vsub(gain, u));
            }
        gospa_vstore(gospa_by_block(view, GOSPA_SPARE, block),
                     gospa_vmax(gospa_vmax(v[0], v[1]), gospa_vmax(v[2], v[3])));
    }
    for (size_t at = 0; at < view->margin; at += GOSPA_LANE_COUNT)
        total = gospa_vfnma(gospa_vload(gospa_by_row(view, GOSPA_SIZE, at)),
                            gospa_vload(gospa_by_row(view, GOSPA_SPARE, at)), total);
    return (double)gospa_vsum(total);
}

/* Sums a matrix along its rows, into the margin GOSPA_SUM. */
GOSPA_TARGET GOSPA_INLINE void gospa_sum_rows(const gospa_grid_view *view, size_t field) {
    gospa_vec zero = gospa_vset(0);
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        gospa_vec sum[GOSPA_GROUP] = {zero, zero, zero, zero};
        for (size_t block = 0; block < view->blocks; block++)
            GOSPA_EACH(k, GOSPA_GROUP) {
                sum[k] =
                    gospa_vfma(gospa_vload(gospa_by_block(view, GOSPA_SIZE, block)),
                               gospa_vload(gospa_view_cell(view, field, top + k, block)), sum[k]);
            }
        gospa_vsum4(sum, gospa_by_row(view, GOSPA_SUM, top));
    }
}

/* A block's sums down its columns, with the rows weighted by a margin. */
GOSPA_TARGET GOSPA_INLINE gospa_vec gospa_sum_columns(const gospa_grid_view *view, size_t field,
                                                      size_t block, size_t weights) {
    gospa_vec zero = gospa_vset(0), sum[GOSPA_GROUP] = {zero, zero, zero, zero};
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP)
        GOSPA_EACH(k, GOSPA_GROUP) {
            sum[k] = gospa_vfma(gospa_vset(*gospa_by_row(view, weights, top + k)),
                                gospa_vload(gospa_view_cell(view, field, top + k, block)), sum[k]);
        }
    return gospa_vadd(gospa_vadd(sum[0], sum[1]), gospa_vadd(sum[2], sum[3]));
}

/* Makes a feasible copy of the trial point. Rows are scaled down to a sum of 1, and up to it where
   their multiplier says that they should be full; then columns are scaled down. */
GOSPA_TARGET GOSPA_INLINE void gospa_round_trial(const gospa_grid_view *view) {
    gospa_vec one = gospa_vset(1);
    gospa_sum_rows(view, GOSPA_TRIAL);
    for (size_t at = 0; at < view->height; at += GOSPA_LANE_COUNT) {
        gospa_real *sum = gospa_by_row(view, GOSPA_SUM, at);
        gospa_vec u = gospa_vload(gospa_by_row(view, GOSPA_DUAL, at));
        gospa_vec least = gospa_vmax(gospa_vfnma(u, gospa_vset(1e6f), one), gospa_vset(1e-3f));
        gospa_vec factor = gospa_vdiv(one, gospa_vmax(gospa_vload(sum), least));
        gospa_vstore(sum, factor);
        gospa_vstore(gospa_by_row(view, GOSPA_SPARE, at),
                     gospa_vmul(factor, gospa_vload(gospa_by_row(view, GOSPA_SIZE, at))));
    }
    for (size_t block = 0; block < view->blocks; block++) {
        gospa_vec sum = gospa_sum_columns(view, GOSPA_TRIAL, block, GOSPA_SPARE);
        gospa_vec factor = gospa_vdiv(one, gospa_vmax(sum, one));
        for (size_t row = 0; row < view->groups * GOSPA_GROUP; row++) {
            gospa_vec both = gospa_vmul(factor, gospa_vset(*gospa_by_row(view, GOSPA_SUM, row)));
            gospa_vstore(
                gospa_view_cell(view, GOSPA_REFLECTED, row, block),
                gospa_vmul(both, gospa_vload(gospa_view_cell(view, GOSPA_TRIAL, row, block))));
        }
    }
}

/* The cost of the feasible copy, less that of w = 0. */
GOSPA_TARGET GOSPA_INLINE double gospa_bound_above(const gospa_grid_view *view, gospa_grid *grid,
                                                   const gospa_run *run) {
    gospa_vec zero = gospa_vset(0), lambda = gospa_vset((gospa_real)run->lambda), total = zero;
    gospa_round_trial(view);
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        gospa_vec in_group = zero;
        for (size_t term = 0; term < view->terms; term++)
            for (size_t block = 0; block < view->blocks; block += view->tile_blocks) {
                gospa_grid_tile tile =
                    gospa_tile_residual(view, &grid->stencil[term], GOSPA_REFLECTED, top, block);
                GOSPA_EACH(b, view->tile_blocks) {
                    gospa_vec sum = zero;
                    GOSPA_EACH(k, GOSPA_GROUP) {
                        const gospa_real *cell = gospa_view_cell(view, 0, top + k, block + b);
                        gospa_vec r = tile.at[b][k];
                        gospa_vec cost = gospa_vmul(lambda, gospa_vmax(r, gospa_vsub(zero, r)));
                        if (term == 0)
                            cost = gospa_vfma(gospa_vload(cell + GOSPA_COST * view->stride),
                                              gospa_vload(cell + GOSPA_REFLECTED * view->stride),
                                              cost);
                        sum = gospa_vfma(gospa_vset(*gospa_by_row(view, GOSPA_SIZE, top + k)), cost,
                                         sum);
                    }
                    in_group = gospa_vfma(gospa_vload(gospa_by_block(view, GOSPA_SIZE, block + b)),
                                          sum, in_group);
                }
            }
        total = gospa_vadd(total, in_group);
        if (!view->span && !gospa_grid_goes_on(grid))
            return 0;
    }
    return (double)gospa_vsum(total);
}

GOSPA_TARGET GOSPA_INLINE void gospa_run_with_span(gospa_grid *grid, gospa_run *run, size_t span) {
    const gospa_grid_view sizes = gospa_view_of(grid, span), *view = &sizes;
    gospa_anchor_run(view, run);
    for (long step = 1; step < run->steps; step++) {
        gospa_step_primal(view, grid, run, 0);
        gospa_step_dual(view, grid, run, 0);
        if (!span && gospa_failed(grid->call))
            return;
    }
    gospa_step_primal(view, grid, run, 1);
    gospa_step_dual(view, grid, run, 1);
    run->bounds.lower = gospa_bound_below(view, grid);
    run->bounds.upper = gospa_bound_above(view, grid, run);
}

GOSPA_TARGET GOSPA_PRIVATE void gospa_take_run(gospa_grid *grid, gospa_run *run) {
    if (GOSPA_PICKS == 2 && grid->span == 2)
        gospa_run_with_span(grid, run, 2);
    else if (GOSPA_PICKS >= 1 && grid->span == 1)
        gospa_run_with_span(grid, run, 1);
    else
        gospa_run_with_span(grid, run, 0);
}

/* The costs in units of the penalty, with a cost in the padding that keeps w at 0 there; and in the
   trial matrix the gain of each assignment. */
GOSPA_TARGET GOSPA_INLINE void gospa_load_costs(const gospa_grid_view *view, const gospa_grid *grid,
                                                const gospa_program *program) {
    size_t columns = (size_t)program->columns;
    double unit = 1 / program->penalty;
    for (size_t row = 0; row < view->groups * GOSPA_GROUP; row++)
        for (size_t block = row < (size_t)program->rows ? view->blocks - 1 : 0;
             block < view->blocks; block++)
            gospa_vstore(gospa_view_cell(view, GOSPA_COST, row, block), gospa_vset(1e6f));
    for (int i = 0; i < program->rows; i++) {
        const double *from = program->cost + (size_t)i * columns;
        gospa_real *to = gospa_view_cell(view, GOSPA_COST, (size_t)grid->place[i], 0);
        size_t j = 0;
        for (; j + 4 <= columns; j += 4)
            GOSPA_EACH(k, 4) {
                to[j + k] = (gospa_real)(from[j + k] * unit - 1);
            }
        for (; j < columns; j++)
            to[j] = (gospa_real)(from[j] * unit - 1);
    }
    for (size_t row = 0; row < view->groups * GOSPA_GROUP; row++)
        for (size_t block = 0; block < view->blocks; block++) {
            gospa_vec zero = gospa_vset(0),
                      cost = gospa_vload(gospa_view_cell(view, GOSPA_COST, row, block));
            gospa_vstore(gospa_view_cell(view, GOSPA_TRIAL, row, block),
                         gospa_vmax(gospa_vsub(zero, cost), zero));
        }
}

/* The steps of one cell: each variable's is the inverse of the absolute weights that touch it. */
GOSPA_TARGET GOSPA_INLINE void gospa_set_steps(const gospa_grid_view *view, const gospa_pace *pace,
                                               size_t row, size_t block) {
    gospa_vec touching = gospa_vset((gospa_real)pace->sums_in_primal);
    for (size_t term = 0; term < view->terms; term++) {
        gospa_real *z = gospa_view_cell(view, GOSPA_Z + term * GOSPA_TERM_FIELDS, row, block);
        gospa_vec degree =
            gospa_vadd(gospa_vset(*gospa_by_row(view, GOSPA_DEGREE + term, row)),
                       gospa_vload(gospa_by_block(view, GOSPA_DEGREE + term, block)));
        degree = gospa_vmax(degree, gospa_vset((gospa_real)pace->least_degree));
        touching = gospa_vadd(touching, degree);
        gospa_vstore(z, gospa_vset(0));
        gospa_vstore(z + 2 * view->stride, gospa_vdiv(gospa_vset(1), degree));
    }
    touching = gospa_vmax(touching, gospa_vset((gospa_real)pace->least_in_primal));
    gospa_vstore(gospa_view_cell(view, GOSPA_W_STEP, row, block),
                 gospa_vdiv(gospa_vset(2), touching));
}

/* The first point. For labels it is the optimum without edges: w is even within a label, and the
   side on which a label is scarcer holds its multiplier. Other costs get the same by their gains.
 */
GOSPA_TARGET GOSPA_PRIVATE void gospa_first_point(gospa_grid *grid, const gospa_program *program,
                                                  const gospa_pace *pace) {
    const gospa_grid_view sizes = gospa_view_of(grid, 0), *view = &sizes;
    gospa_vec zero = gospa_vset(0), one = gospa_vset(1), half = gospa_vset(0.5f);
    gospa_load_costs(view, grid, program);
    gospa_sum_rows(view, GOSPA_TRIAL);
    for (size_t block = 0; block < view->blocks; block++)
        gospa_vstore(gospa_by_block(view, GOSPA_SUM, block),
                     gospa_sum_columns(view, GOSPA_TRIAL, block, GOSPA_SIZE));
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        gospa_vec u[GOSPA_GROUP] = {zero, zero, zero, zero};
        for (size_t block = 0; block < view->blocks; block++) {
            gospa_vec rivals = gospa_vload(gospa_by_block(view, GOSPA_SUM, block));
            gospa_vec v = gospa_vload(gospa_by_block(view, GOSPA_DUAL, block));
            GOSPA_EACH(k, GOSPA_GROUP) {
                gospa_real *trial = gospa_view_cell(view, GOSPA_TRIAL, top + k, block);
                gospa_vec gain = gospa_vload(trial);
                gospa_vec offers = gospa_vset(*gospa_by_row(view, GOSPA_SUM, top + k));
                gospa_vec scarce = gospa_vadd(gospa_vsub(offers, rivals), half);
                gospa_vec share = gospa_vmul(gain, gospa_vmin(gospa_vmax(scarce, zero), one));
                gospa_vec crowd = gospa_vmax(gospa_vmax(offers, rivals), one);
                u[k] = gospa_vmax(u[k], share);
                v = gospa_vmax(v, gospa_vsub(gain, share));
                gospa_vstore(
                    trial,
                    gospa_vdiv(gospa_vmul(gain, gospa_vset((gospa_real)pace->first_mass)), crowd));
                gospa_set_steps(view, pace, top + k, block);
            }
            gospa_vstore(gospa_by_block(view, GOSPA_DUAL, block), v);
        }
        gospa_vmax4(u, gospa_by_row(view, GOSPA_DUAL, top));
    }
    for (size_t at = 0; at < view->margin; at += GOSPA_LANE_COUNT)
        gospa_vstore(
            gospa_by_row(view, GOSPA_DUAL_STEP, at),
            gospa_vset((gospa_real)(at < view->height ? pace->row_step : pace->column_step)));
}

static const gospa_stepper GOSPA_KERNEL(gospa_stepper) = {
    {GOSPA_WIDTH, GOSPA_PICKS, sizeof(gospa_real) == sizeof(double)},
    gospa_first_point,
    gospa_take_run};
