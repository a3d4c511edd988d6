/* The loops of terms.h. */

/* out = scale x */
GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_widen)(double scale, const float *x, double *out,
                                                          size_t count) {
    size_t i = 0;
    for (; i + 16 <= count; i += 16) /* a fixed length, which compilers vectorise at -O2 */
        for (size_t k = 0; k < 16; k++)
            out[i + k] = scale * x[i + k];
    for (; i < count; i++)
        out[i] = scale * x[i];
}

/* y *= x */
GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_scale_each)(const double *x, double *y,
                                                               size_t count) {
    size_t i = 0;
    for (; i + GOSPA_WIDTH <= count; i += GOSPA_WIDTH)
        gospa_vstore(y + i, gospa_vmul(gospa_vload(x + i), gospa_vload(y + i)));
    for (; i < count; i++)
        y[i] *= x[i];
}

#undef GOSPA_LANES
