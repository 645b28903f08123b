/* The loops over floats and doubles. See tiles.h. It needs the types
 * `floats`, `doubles` and `ints`, and load_part, store_part, add_multiple, fused, add_wide_multiple,
 * settle, through_f16 and keep_bits. */

/* Only a panel's last vector can be partly filled. */
TARGET NN_INLINE ISA(floats)
    ISA(load_column)(const nn_panel *p, const void *from, size_t v, size_t vectors)
{
    const float *first = (const float *)from + v * LANES;
    ISA(floats) whole;
    if (v + 1 == vectors)
        return ISA(load_part)(first, p->columns - v * LANES);
    memcpy(&whole, first, sizeof whole);
    return whole;
}

TARGET NN_INLINE void ISA(store_column)(const nn_panel *p, float *to, size_t v, size_t vectors,
                                        ISA(floats) values)
{
    if (v + 1 == vectors)
        ISA(store_part)(to + v * LANES, values, p->columns - v * LANES);
    else
        memcpy(to + v * LANES, &values, sizeof values);
}

TARGET NN_INLINE ISA(floats) ISA(through_bf16)(ISA(floats) values, uint32_t up)
{
    ISA(ints) words;
    memcpy(&words, &values, sizeof words);
    words = (words + 0x7fff * up + (words >> 16 & up)) & 0xffff0000U;
    memcpy(&values, &words, sizeof values);
    return values;
}

TARGET NN_INLINE void ISA(finish_floats)(const nn_panel *p, ISA(floats) sums[][VECTORS], size_t row,
                                         size_t rows, size_t vectors)
{
    /* No bias is left as -0, so that a sum of -0 counts as +0, as in nn_sum_total. */
    ISA(floats) bias[VECTORS];
    NN_EACH (v, vectors) {
        bias[v] = (ISA(floats)){0};
        if (p->bias)
            bias[v] += ISA(load_column)(p, p->bias, v, vectors);
    }
    NN_EACH (r, rows)
        NN_EACH (v, vectors)
            sums[r][v] = ISA(settle)(sums[r][v] + bias[v], p->low, p->high);
    if (p->precision == NN_FORMAT_BF16) {
        NN_EACH (r, rows)
            NN_EACH (v, vectors)
                sums[r][v] = ISA(through_bf16)(sums[r][v], !p->truncates);
    } else if (p->precision == NN_FORMAT_F16) {
        NN_EACH (r, rows)
            NN_EACH (v, vectors)
                sums[r][v] = ISA(through_f16)(sums[r][v]);
    }
    float *y = (float *)p->y + row * p->y_stride;
    NN_EACH (r, rows) {
        y += r > 0 ? p->y_stride : 0;
        NN_HIDE(y);
        NN_EACH (v, vectors)
            ISA(store_column)(p, y, v, vectors, sums[r][v]);
    }
}

TARGET NN_INLINE void ISA(add_steps)(const nn_panel *p, ISA(floats) sums[][VECTORS], size_t row,
                                     size_t rows, size_t vectors, bool fuses, bool broadcasts)
{
    ISA(floats) w[VECTORS];
    const float *weights = p->weights;
    uintptr_t ahead = nn_ahead_of(p, row);
    for (size_t step = 0; step < p->steps; step++, weights += vectors * LANES) {
        NN_PREFETCH(ahead + step * NN_AHEAD_PER_STEP);
        NN_EACH (v, vectors)
            memcpy(&w[v], weights + v * LANES, sizeof w[v]);
        NN_EACH (r, rows) {
            const float *x = (const float *)(const void *)nn_row_of(p, row + r) + step;
            NN_EACH (v, vectors) {
                if (fuses)
                    sums[r][v] = ISA(fused)(sums[r][v], w[v], *x - (ISA(floats)){0});
                else if (broadcasts)
                    sums[r][v] += w[v] * *x;
                else
                    sums[r][v] = ISA(add_multiple)(sums[r][v], w[v], x);
            }
            NN_IN_PAIRS(r);
        }
    }
}

TARGET NN_INLINE void ISA(add_terms)(const nn_panel *p, ISA(floats) sums[][VECTORS], size_t row,
                                     size_t rows, size_t vectors, bool fuses)
{
#ifdef BROADCASTS_FREELY
    if (!fuses && BROADCASTS_FREELY) {
        ISA(add_steps)(p, sums, row, rows, vectors, false, true);
        return;
    }
#endif
    ISA(add_steps)(p, sums, row, rows, vectors, fuses, false);
}

TARGET NN_INLINE void ISA(add_taps)(const nn_panel *p, ISA(floats) sums[][VECTORS], size_t row,
                                    size_t rows, size_t vectors, bool fuses)
{
    ISA(floats) w[VECTORS];
    for (const nn_tap *tap = p->taps; tap < p->taps + p->steps; tap++) {
        NN_EACH (v, vectors)
            w[v] = ISA(load_column)(p, (const char *)p->weights + tap->weights, v, vectors);
        const unsigned char *x = nn_row_of(p, row) + tap->x;
        NN_EACH (r, rows) {
            x += r > 0 ? p->x_stride : 0;
            NN_HIDE(x);
            NN_EACH (v, vectors) {
                ISA(floats) inputs = ISA(load_column)(p, x, v, vectors);
                if (fuses)
                    sums[r][v] = ISA(fused)(sums[r][v], w[v], inputs);
                else
                    sums[r][v] += w[v] * inputs;
            }
        }
    }
}

#define FLOAT_TILE(name, add)                                                                      \
    TARGET NN_INLINE void ISA(name)(const nn_panel *p, size_t row, size_t rows, size_t vectors)    \
    {                                                                                              \
        ISA(floats) sums[NN_TILE_ROWS][VECTORS];                                                   \
        NN_EACH (r, rows)                                                                          \
            NN_EACH (v, vectors)                                                                   \
                sums[r][v] = (ISA(floats)){0};                                                     \
        if (p->fuses)                                                                              \
            ISA(add)(p, sums, row, rows, vectors, true);                                           \
        else                                                                                       \
            ISA(add)(p, sums, row, rows, vectors, false);                                          \
        ISA(finish_floats)(p, sums, row, rows, vectors);                                           \
    }
FLOAT_TILE(float_tile, add_terms)
FLOAT_TILE(depthwise_float_tile, add_taps)
#undef FLOAT_TILE

TARGET NN_INLINE void ISA(double_tile)(const nn_panel *p, size_t row, size_t rows, size_t vectors)
{
    ISA(doubles) sums[NN_TILE_ROWS][VECTORS], w[VECTORS];
    NN_EACH (r, rows)
        NN_EACH (v, vectors)
            sums[r][v] = (ISA(doubles)){0};
    const double *weights = p->weights;
    int64_t kept = p->takes_magnitudes ? INT64_MAX : -1;
    for (size_t step = 0; step < p->steps; step++, weights += vectors * DOUBLE_LANES) {
        NN_EACH (v, vectors)
            w[v] = ISA(keep_bits)(weights + v * DOUBLE_LANES, kept);
        NN_EACH (r, rows) {
            const double *x = (const double *)(const void *)nn_row_of(p, row + r) + step;
            NN_EACH (v, vectors)
                sums[r][v] = ISA(add_wide_multiple)(sums[r][v], w[v], x);
        }
    }
    NN_EACH (r, rows)
        NN_EACH (v, vectors) {
            ISA(doubles) sum = sums[r][v];
            memcpy((double *)p->y + (row + r) * p->y_stride + v * DOUBLE_LANES, &sum, sizeof sum);
        }
}

NN_DEFINE_TILED(multiply_panel, float_tile, LANES)
NN_DEFINE_TILED(depthwise_panel, depthwise_float_tile, LANES)
NN_DEFINE_TILED(multiply_doubles, double_tile, DOUBLE_LANES)

/* A full panel has code of its own, in which no vector is partly filled. */
TARGET static void ISA(multiply_floats)(const nn_panel *given)
{
    const nn_panel p = *given;
    if (p.columns == (size_t)VECTORS * LANES)
        ISA(multiply_panel_rows)(&p, VECTORS);
    else
        ISA(multiply_panel)(given);
}

TARGET static void ISA(depthwise_floats)(const nn_panel *given)
{
    nn_panel p = *given;
    size_t left = p.columns;
    for (p.columns = (size_t)VECTORS * LANES; left >= p.columns; left -= p.columns) {
        ISA(depthwise_panel_rows)(&p, VECTORS);
        p.x = (const float *)p.x + p.columns;
        p.weights = (const float *)p.weights + p.columns;
        p.bias = p.bias ? (const float *)p.bias + p.columns : NULL;
        p.y = (float *)p.y + p.columns;
    }
    if (left > 0) {
        nn_panel rest = p;
        rest.columns = left;
        ISA(depthwise_panel)(&rest);
    }
}

TARGET static void ISA(copy_floats)(const nn_runs *given)
{
    const nn_runs runs = *given;
    size_t whole = (runs.length - 1) / LANES * LANES, rest = runs.length - whole;
    for (size_t n = 0; n < runs.count; n++) {
        const float *from = (const float *)runs.from + n * runs.from_stride;
        float *to = (float *)runs.to + n * runs.to_stride;
        for (size_t i = 0; i < whole; i += LANES)
            ISA(store_part)(to + i, ISA(load_part)(from + i, LANES), LANES);
        ISA(store_part)(to + whole, ISA(load_part)(from + whole, rest), rest);
    }
}

static void ISA(use_reals)(nn_microkernels *kernels)
{
    kernels->lanes = LANES;
    kernels->double_lanes = DOUBLE_LANES;
    kernels->vectors = VECTORS;
    kernels->multiply_floats = ISA(multiply_floats);
    kernels->depthwise_floats = ISA(depthwise_floats);
    kernels->multiply_doubles = ISA(multiply_doubles);
    kernels->copy_floats = ISA(copy_floats);
}
