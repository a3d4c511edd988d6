/* FLG^2 between one embedding and the GOSPA_MLG_BLOCK anchors of a block, an anchor in each lane.

   S_X + S_Y = V D^-1 V' is factorised by columns, four rows at a time. With the roots of the two
   matrices' own pivots, FLG^2 is the product of root_X root_Y / D_j. A pivot is concave in the
   matrix, so no factor is above 1: nothing overflows, and no logarithm is needed. */
GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_mlg_compare_block)(const double *embedding,
                                                                      const double *block,
                                                                      int width, double *work,
                                                                      double *squares) {
    const size_t lanes = GOSPA_WIDTH, order = (size_t)width, roots = gospa_mlg_packed_size(width);
    double *inverse = work + roots * lanes, *multiplier = inverse + order * lanes;
    for (size_t lane = 0; lane < GOSPA_MLG_BLOCK; lane += lanes) {
        const double *anchor = block + lane;
        gospa_vec product = gospa_vset(embedding[roots + order]);
        for (size_t j = 0; j < order; j++) {
            const double *pivot_row = work + j * (j + 1) / 2 * lanes;
            gospa_vec reciprocal, both_roots;
            for (size_t k = 0; k < j * lanes; k += lanes)
                gospa_vstore(multiplier + k,
                             gospa_vmul(gospa_vload(pivot_row + k), gospa_vload(inverse + k)));
            for (size_t i = j; i < order; i += 4) {
                double *row[4];
                gospa_vec sum[4];
                GOSPA_UNROLL for (size_t r = 0; r < 4; r++) {
                    size_t index = GOSPA_MIN(i + r, order - 1); /* the last row may repeat */
                    size_t start = index * (index + 1) / 2;
                    row[r] = work + start * lanes;
                    sum[r] = gospa_vadd(gospa_vset(embedding[start + j]),
                                        gospa_vload(anchor + (start + j) * GOSPA_MLG_BLOCK));
                }
                for (size_t k = 0; k < j * lanes; k += lanes) {
                    gospa_vec factor = gospa_vload(multiplier + k);
                    GOSPA_UNROLL for (size_t r = 0; r < 4; r++) {
                        sum[r] = gospa_vfnma(gospa_vload(row[r] + k), factor, sum[r]);
                    }
                }
                GOSPA_UNROLL for (size_t r = 0; r < 4; r++) {
                    gospa_vstore(row[r] + j * lanes, sum[r]);
                }
            }
            reciprocal = gospa_vdiv(gospa_vset(1), gospa_vload(pivot_row + j * lanes));
            gospa_vstore(inverse + j * lanes, reciprocal);
            both_roots = gospa_vmul(gospa_vset(embedding[roots + j]),
                                    gospa_vload(anchor + (roots + j) * GOSPA_MLG_BLOCK));
            product = gospa_vmul(product, gospa_vmul(both_roots, reciprocal));
        }
        gospa_vstore(squares + lane, product);
    }
}

/* Turns two rows in their plane until they are orthogonal. Returns whether they were not already.
   `length` is a multiple of GOSPA_MLG_BLOCK. */
GOSPA_TARGET GOSPA_PRIVATE int GOSPA_KERNEL(gospa_mlg_rotate)(double *a, double *b, size_t length) {
    gospa_vec aa = gospa_vset(0), bb = aa, ab = aa, cosine, sine;
    double a_squared, b_squared, overlap, cotangent, tangent;
    for (size_t i = 0; i < length; i += GOSPA_WIDTH) {
        gospa_vec x = gospa_vload(a + i), y = gospa_vload(b + i);
        aa = gospa_vfma(x, x, aa);
        bb = gospa_vfma(y, y, bb);
        ab = gospa_vfma(x, y, ab);
    }
    a_squared = gospa_vsum(aa);
    b_squared = gospa_vsum(bb);
    overlap = gospa_vsum(ab);
    if (fabs(overlap) <= GOSPA_MLG_ORTHOGONAL * sqrt(a_squared * b_squared))
        return 0;
    cotangent = (b_squared - a_squared) / (2 * overlap); /* of twice the angle */
    tangent = (cotangent < 0 ? -1 : 1) / (fabs(cotangent) + sqrt(1 + cotangent * cotangent));
    cosine = gospa_vset(1 / sqrt(1 + tangent * tangent));
    sine = gospa_vmul(cosine, gospa_vset(tangent));
    for (size_t i = 0; i < length; i += GOSPA_WIDTH) {
        gospa_vec x = gospa_vload(a + i), y = gospa_vload(b + i);
        gospa_vstore(a + i, gospa_vfnma(sine, y, gospa_vmul(cosine, x)));
        gospa_vstore(b + i, gospa_vfma(sine, x, gospa_vmul(cosine, y)));
    }
    return 1;
}
