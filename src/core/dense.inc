/* The kernels of dense.h. A tile of sums, GOSPA_TILE_ROWS by three vectors, stays in registers. */
#define GOSPA_TILE_ROWS ((size_t)(GOSPA_WIDTH == 8 ? 8 : 4))
#define GOSPA_STEP ((size_t)GOSPA_WIDTH)
#define GOSPA_PANEL (3 * GOSPA_STEP)

GOSPA_TARGET GOSPA_PRIVATE double GOSPA_KERNEL(gospa_dot)(const double *a, const double *b,
                                                          size_t count) {
    gospa_vec sums[4] = {gospa_vset(0), gospa_vset(0), gospa_vset(0), gospa_vset(0)};
    size_t i = 0;
    double sum;
    while (i + 4 * GOSPA_STEP <= count) {
        GOSPA_UNROLL for (int v = 0; v < 4; v++) {
            sums[v] = gospa_vfma(gospa_vload(a + i), gospa_vload(b + i), sums[v]);
            i += GOSPA_STEP;
        }
    }
    for (; i + GOSPA_STEP <= count; i += GOSPA_STEP)
        sums[0] = gospa_vfma(gospa_vload(a + i), gospa_vload(b + i), sums[0]);
    sum = gospa_vsum(gospa_vadd(gospa_vadd(sums[0], sums[1]), gospa_vadd(sums[2], sums[3])));
    for (; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_add_scaled)(double scale, const double *x,
                                                               double *y, size_t count) {
    size_t i = 0;
    for (; i + GOSPA_STEP <= count; i += GOSPA_STEP)
        gospa_vstore(y + i, gospa_vfma(gospa_vset(scale), gospa_vload(x + i), gospa_vload(y + i)));
    for (; i < count; i++)
        y[i] += scale * x[i];
}

/* exp(x) = 2^n exp(r), with n whole and |r| <= log(2)/2. Adding 2^52 + 1023 leaves the exponent of
   2^n in the low bits. Reading n back from those bits keeps -ffast-math from cancelling the sum. */
GOSPA_TARGET GOSPA_INLINE gospa_vec GOSPA_KERNEL(gospa_exp)(gospa_vec x) {
    const gospa_vec shift = gospa_vset(4503599627370496.0 + 1023);
    double whole[GOSPA_WIDTH], power[GOSPA_WIDTH];
    uint64_t low[GOSPA_WIDTH], high[GOSPA_WIDTH];
    gospa_vec n, r, sum = gospa_vset(gospa_exp_series[0]);
    x = gospa_vmin(gospa_vmax(x, gospa_vset(-GOSPA_EXP_RANGE)), gospa_vset(GOSPA_EXP_RANGE));
    gospa_vstore(whole, gospa_vfma(x, gospa_vset(1.4426950408889634), shift));
    memcpy(low, whole, sizeof low);
    for (int i = 0; i < GOSPA_WIDTH; i++) {
        high[i] = low[i] << 52;
        low[i] &= ~UINT64_C(0x800);
    }
    memcpy(whole, low, sizeof low);
    memcpy(power, high, sizeof high);
    n = gospa_vsub(gospa_vload(whole), shift);
    r = gospa_vfnma(n, gospa_vset(0.6931471803691238), x); /* log 2, in two parts */
    r = gospa_vfnma(n, gospa_vset(1.9082149292705877e-10), r);
    GOSPA_UNROLL for (size_t i = 1; i < GOSPA_COUNT_OF(gospa_exp_series); i++) {
        sum = gospa_vfma(sum, r, gospa_vset(gospa_exp_series[i]));
    }
    return gospa_vmul(sum, gospa_vload(power));
}

GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_exp_scaled)(const double *x, double scale,
                                                               double *out, size_t count) {
    const gospa_vec factor = gospa_vset(scale);
    size_t i = 0;
    for (; i + GOSPA_STEP <= count; i += GOSPA_STEP)
        gospa_vstore(out + i, GOSPA_KERNEL(gospa_exp)(gospa_vmul(gospa_vload(x + i), factor)));
    if (i < count) {
        double rest[GOSPA_WIDTH] = {0};
        memcpy(rest, x + i, (count - i) * sizeof *x);
        gospa_vstore(rest, GOSPA_KERNEL(gospa_exp)(gospa_vmul(gospa_vload(rest), factor)));
        memcpy(out + i, rest, (count - i) * sizeof *x);
    }
}

/* One tile of c += sign a b, where b is a packed panel. */
GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_tile)(double *c, size_t c_stride, double sign,
                                                         const double *a, size_t a_stride,
                                                         const double *b, size_t depth) {
    gospa_vec sums[GOSPA_TILE_ROWS][3];
    GOSPA_UNROLL for (size_t i = 0; i < GOSPA_TILE_ROWS; i++) {
        GOSPA_UNROLL for (size_t v = 0; v < 3; v++) {
            sums[i][v] = gospa_vset(0);
            GOSPA_PREFETCH(c + i * c_stride + v * GOSPA_STEP + GOSPA_STEP - 1);
        }
    }
    for (size_t k = 0; k < depth; k++, b += GOSPA_PANEL) {
        gospa_vec b_0 = gospa_vload(b), b_1 = gospa_vload(b + GOSPA_STEP);
        gospa_vec b_2 = gospa_vload(b + 2 * GOSPA_STEP);
        GOSPA_UNROLL for (size_t i = 0; i < GOSPA_TILE_ROWS; i++) {
            gospa_vec factor = gospa_vset(a[i * a_stride + k]);
            sums[i][0] = gospa_vfma(factor, b_0, sums[i][0]);
            sums[i][1] = gospa_vfma(factor, b_1, sums[i][1]);
            sums[i][2] = gospa_vfma(factor, b_2, sums[i][2]);
        }
    }
    GOSPA_UNROLL for (size_t i = 0; i < GOSPA_TILE_ROWS; i++) {
        GOSPA_UNROLL for (size_t v = 0; v < 3; v++) {
            double *at = c + i * c_stride + v * GOSPA_STEP;
            gospa_vstore(at, gospa_vfma(gospa_vset(sign), sums[i][v], gospa_vload(at)));
        }
    }
}

/* Forward substitution in a copy of a tile, whose solution goes to x. `triangle` is the packed
   diagonal part of a panel of L', with reciprocals on its diagonal. Lanes that lie before the
   current column are spent, so it does no harm that they change. */
GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_substitute)(gospa_matrix x, double *tile,
                                                               const double *triangle) {
    for (size_t j = 0; j < x.columns; j++, triangle += GOSPA_PANEL) {
        for (size_t i = 0; i < x.rows; i++) {
            double *row = tile + i * GOSPA_PANEL, solved = row[j] * triangle[j];
            x.at[i * x.stride + j] = solved;
            for (size_t v = j / GOSPA_STEP * GOSPA_STEP; v < GOSPA_PANEL; v += GOSPA_STEP)
                gospa_vstore(row + v, gospa_vfnma(gospa_vset(solved), gospa_vload(triangle + v),
                                                  gospa_vload(row + v)));
        }
    }
}

static const gospa_tiling GOSPA_KERNEL(gospa_tiling) = {
    GOSPA_TILE_ROWS, GOSPA_PANEL, GOSPA_KERNEL(gospa_tile), GOSPA_KERNEL(gospa_substitute)};

#undef GOSPA_TILE_ROWS
#undef GOSPA_STEP
#undef GOSPA_PANEL
#undef GOSPA_LANES
