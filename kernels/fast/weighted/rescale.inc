/* The loops from sums to bytes. See tiles.h. It follows words.inc, and needs the type `fixed`, and
 * load_fixed, scale_fixed, scale_float32 and store_bytes. */

/* Adding just under a half and truncating rounds every double to the nearest, ties away. */
TARGET NN_INLINE ISA(ints) ISA(scale_float64)(const int32_t *sums, const double *factors)
{
    int32_t scaled[LANES];
    for (size_t lane = 0; lane < LANES; lane++) {
        double product = sums[lane] * factors[lane];
        scaled[lane] = (int32_t)(product + copysign(0x1.fffffffffffffp-2, product));
    }
    return ISA(load_ints)(scaled, 0);
}

TARGET NN_INLINE void ISA(rescale_rows)(const nn_vector_rescaler *given, const nn_panel_sums *panel,
                                        uint8_t *y, nn_rescale_form form, size_t vectors)
{
    const nn_vector_rescaler q = *given;
    const nn_panel_sums p = *panel;
    ISA(fixed) fixed[VECTORS];
    if (form == NN_BY_FIXED_POINT)
        NN_EACH (v, vectors)
            fixed[v] = ISA(load_fixed)(&q, p.channel + v * LANES);
    for (size_t row = 0; row < p.rows; row++) {
        const int32_t *sums = p.sums + row * NN_WIDEST_PANEL;
        ISA(ints) scaled[VECTORS];
        NN_EACH (v, vectors) {
            size_t channel = p.channel + v * LANES;
            if (form == NN_BY_FIXED_POINT)
                scaled[v] = ISA(scale_fixed)(sums + v * LANES, &fixed[v]);
            else if (form == NN_BY_FLOAT32)
                scaled[v] = ISA(scale_float32)(sums + v * LANES, q.floats + channel);
            else
                scaled[v] = ISA(scale_float64)(sums + v * LANES, q.doubles + channel);
        }
        ISA(store_bytes)(y + p.y_first + row * p.y_stride, scaled, vectors, p.columns, &q);
    }
}

TARGET static void ISA(by_fixed_point)(const nn_vector_rescaler *q, const nn_panel_sums *p,
                                       uint8_t *y)
{
    NN_WITH_VECTORS(p->columns, LANES, ISA(rescale_rows), q, p, y, NN_BY_FIXED_POINT);
}

TARGET static void ISA(by_float32)(const nn_vector_rescaler *q, const nn_panel_sums *p, uint8_t *y)
{
    NN_WITH_VECTORS(p->columns, LANES, ISA(rescale_rows), q, p, y, NN_BY_FLOAT32);
}

TARGET static void ISA(by_float64)(const nn_vector_rescaler *q, const nn_panel_sums *p, uint8_t *y)
{
    NN_WITH_VECTORS(p->columns, LANES, ISA(rescale_rows), q, p, y, NN_BY_FLOAT64);
}

static void ISA(use_rescale)(nn_microkernels *kernels)
{
    kernels->rescale[NN_BY_FIXED_POINT] = ISA(by_fixed_point);
    kernels->rescale[NN_BY_FLOAT32] = ISA(by_float32);
    kernels->rescale[NN_BY_FLOAT64] = ISA(by_float64);
}
