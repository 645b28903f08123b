/* The loops over words, whose sums wrap at 32 bits. See tiles.h. It needs GROUP, the types `ints`
 * (of uint32) and `words`, and load_weights, load_words, repeat_word and add_products. With
 * RESCALES_IN_TILE it needs rescale_tile too. */

TARGET NN_INLINE ISA(ints) ISA(load_ints)(const void *from, size_t v)
{
    ISA(ints) values;
    memcpy(&values, (const uint32_t *)from + v * LANES, sizeof values);
    return values;
}

TARGET NN_INLINE void ISA(start_ints)(const nn_panel *p, ISA(ints) sums[][VECTORS], size_t rows, size_t vectors)
{
    NN_EACH (v, vectors) {
        ISA(ints) bias = p->bias ? ISA(load_ints)(p->bias, v) : (ISA(ints)){0};
        NN_EACH (r, rows)
            sums[r][v] = bias;
    }
}

TARGET NN_INLINE void ISA(add_outer_product)(const nn_panel *p, ISA(ints) sums[][VECTORS], size_t row, size_t rows, size_t vectors)
{
    NN_EACH (r, rows)
        NN_EACH (v, vectors)
            sums[r][v] += ISA(load_ints)(p->column_terms, v) * p->row_terms[row + r];
}

TARGET NN_INLINE void ISA(store_ints)(const nn_panel *p, ISA(ints) sums[][VECTORS], size_t row,
                                      size_t rows, size_t vectors)
{
    #ifdef RESCALES_IN_TILE
    if (p->rescaler) {
        ISA(rescale_tile)(p, sums, row, rows, vectors);
        return;
    }
#endif
    uint32_t *y = (uint32_t *)p->y + row * NN_WIDEST_PANEL;
    NN_EACH (r, rows)
        NN_EACH (v, vectors) {
            ISA(ints) sum = sums[r][v];
            memcpy(y + r * NN_WIDEST_PANEL + v * LANES, &sum, sizeof sum);
        }
}

TARGET NN_INLINE void ISA(word_tile)(const nn_panel *p, size_t row, size_t rows, size_t vectors)
{
    ISA(ints) sums[NN_TILE_ROWS][VECTORS];
    ISA(words) w[VECTORS];
    ISA(start_ints)(p, sums, rows, vectors);
    if (p->row_terms)
 ISA(add_outer_product)(p, sums, row, rows, vectors);
    const int8_t *weights = p->weights;
    uintptr_t ahead = nn_ahead_of(p, row);
    for (size_t step = 0; step < p->steps; step++, weights += vectors * LANES * GROUP) {
        NN_PREFETCH(ahead + step * NN_AHEAD_PER_STEP);
        NN_EACH (v, vectors)
            w[v] = ISA(load_weights)(weights + v * LANES * GROUP);
        NN_EACH (r, rows) {
            ISA(words) x = ISA(repeat_word)(nn_row_of(p, row + r) + step * NN_WORD_BYTES);
            NN_EACH (v, vectors)
                sums[r][v] = ISA(add_products)(sums[r][v], x, w[v]);
            NN_IN_PAIRS(r);
        }
    }
    ISA(store_ints)(p, sums, row, rows, vectors);
}

TARGET NN_INLINE void ISA(depthwise_word_tile)(const nn_panel *p, size_t row, size_t rows,
                                               size_t vectors)
{
    ISA(ints) sums[NN_TILE_ROWS][VECTORS];
    ISA(words) w[VECTORS];
    ISA(start_ints)(p, sums, rows, vectors);
    for (const nn_tap *tap = p->taps; tap < p->taps + p->steps; tap++) {
        NN_EACH (v, vectors)
            w[v] = ISA(load_weights)((const int8_t *)p->weights + tap->weights + v * LANES * GROUP);
        const unsigned char *x = nn_row_of(p, row) + tap->x;
        NN_EACH (r, rows) {
            x += r > 0 ? p->x_stride : 0;
            NN_HIDE(x);
            NN_EACH (v, vectors) {
                ISA(words) inputs = ISA(load_words)(x + v * LANES * NN_WORD_BYTES);
                sums[r][v] = ISA(add_products)(sums[r][v], inputs, w[v]);
            }
        }
    }
    ISA(store_ints)(p, sums, row, rows, vectors);
}

NN_DEFINE_TILED(multiply_words, word_tile, LANES)
NN_DEFINE_TILED(depthwise_words, depthwise_word_tile, LANES)

static void ISA(use_words)(nn_microkernels *kernels)
{
    kernels->group = GROUP;
    kernels->multiply_words = ISA(multiply_words);
    kernels->depthwise_words = ISA(depthwise_words);
}
