/* The loops of tiles.h for vectors of LANES floats. It needs TARGET, ISA(name), VECTORS, TRANSPOSE,
 * FUSED(vector, number, sums), FUSED_FLOATS and WIDENED(floats), and undefines them. */

#if LANES > 1
typedef float ISA(floats) __attribute__((vector_size(4 * LANES)));
typedef int32_t ISA(ints) __attribute__((vector_size(4 * LANES)));
typedef uint32_t ISA(words) __attribute__((vector_size(4 * LANES)));
typedef double ISA(doubles) __attribute__((vector_size(4 * LANES)));
typedef uint64_t ISA(longs) __attribute__((vector_size(4 * LANES)));
#define TO_FLOATS(codes) __builtin_convertvector((ISA(ints))(codes), ISA(floats))
#define DOUBLE_LANES ((size_t)LANES / 2)
#else
typedef float ISA(floats);
typedef uint32_t ISA(words);
typedef double ISA(doubles);
typedef uint64_t ISA(longs);
#define TO_FLOATS(codes) ((float)(codes))
#define DOUBLE_LANES ((size_t)1)
#endif
#define WIDTH ((size_t)LANES * VECTORS)

DEFINE_LOAD(ISA(floats), ISA(load_floats))
DEFINE_LOAD(ISA(doubles), ISA(load_doubles))
DEFINE_LOAD(ISA(longs), ISA(load_longs))

TARGET NN_INLINE void ISA(unpack_bits)(nn_tile *t, const nn_tile_codes c, size_t bits)
{
    const size_t each = 32 / bits;
    for (size_t column = 0; column < WIDTH; column += LANES) {
        ISA(floats) zeros, scales;
        memcpy(&zeros, t->zeros + column, sizeof zeros);
        memcpy(&scales, t->scales + c.scale * WIDTH + column, sizeof scales);
        for (size_t first = 0; first < c.terms; first += each) {
            ISA(words) word;
            memcpy(&word, t->words + (c.word + first / each) * WIDTH + column, sizeof word);
            word ^= c.flip;
            NN_EACH (n, each) {
                ISA(floats) centred = TO_FLOATS(word >> (n * bits) & ((1U << bits) - 1)) - zeros;
                ISA(floats) weights = centred * scales;
                memcpy(t->floats + (first + n) * WIDTH + column, &weights, sizeof weights);
            }
        }
    }
}

TARGET static void ISA(unpack)(nn_tile *t, const nn_tile_codes *codes)
{
    switch (codes->bits) {
    case 2: ISA(unpack_bits)(t, *codes, 2); break;
    case 4: ISA(unpack_bits)(t, *codes, 4); break;
    default: ISA(unpack_bits)(t, *codes, 8); break;
    }
}

TARGET static void ISA(widen)(nn_tile *t, size_t terms)
{
    for (size_t first = 0; first < terms * WIDTH; first += WIDTH)
        NN_EACH (v, WIDTH / DOUBLE_LANES) {
            ISA(doubles) wide = WIDENED(t->floats + first + v * DOUBLE_LANES);
            memcpy(t->doubles + first + v * DOUBLE_LANES, &wide, sizeof wide);
        }
}

TARGET NN_INLINE void ISA(float_rows)(const nn_tile *t, const nn_tile_product *p, size_t row,
                                      size_t rows, bool fuses)
{
    const float *x = (const float *)p->x + row * NN_TILE_TERMS;
    float *kept = (float *)p->sums + row * WIDTH;
    ISA(floats) sums[MOST_FLOAT_ROWS][VECTORS], w[VECTORS];
    NN_EACH (r, rows)
        NN_EACH (v, VECTORS)
            sums[r][v] = ISA(load_floats)(kept + r * WIDTH + v * LANES);
    for (size_t term = 0, terms = p->terms; term < terms; term++) {
        NN_EACH (v, VECTORS)
            w[v] = ISA(load_floats)(t->floats + term * WIDTH + v * LANES);
        NN_EACH (r, rows)
            NN_EACH (v, VECTORS) {
                float factor = x[r * NN_TILE_TERMS + term];
                if (fuses)
                    sums[r][v] = FUSED_FLOATS(w[v], factor, sums[r][v]);
                else
                    sums[r][v] += w[v] * factor;
            }
    }
    NN_EACH (r, rows)
        NN_EACH (v, VECTORS) {
            ISA(floats) sum = sums[r][v];
            memcpy(kept + r * WIDTH + v * LANES, &sum, sizeof sum);
        }
}

TARGET NN_INLINE void ISA(all_float_rows)(const nn_tile *t, const nn_tile_product *p, bool fuses)
{
    size_t row = 0;
    for (; row + MOST_FLOAT_ROWS <= p->rows; row += MOST_FLOAT_ROWS)
        ISA(float_rows)(t, p, row, MOST_FLOAT_ROWS, fuses);
    for (; row + 2 <= p->rows; row += 2)
        ISA(float_rows)(t, p, row, 2, fuses);
    for (; row < p->rows; row++)
        ISA(float_rows)(t, p, row, 1, fuses);
}

TARGET static void ISA(add_floats)(const nn_tile *t, const nn_tile_product *p)
{
    if (p->fuses)
        ISA(all_float_rows)(t, p, true);
    else
        ISA(all_float_rows)(t, p, false);
}

/* Of `vectors` vectors of columns. */
TARGET NN_INLINE void ISA(double_rows)(const nn_tile *t, const nn_tile_product *p, size_t row,
                                       size_t rows, size_t column, size_t vectors, bool fuses)
{
    const double *x = (const double *)p->x + row * NN_TILE_TERMS;
    double *kept = (double *)p->sums + row * WIDTH + column;
    const uint64_t mask = p->takes_magnitudes ? INT64_MAX : UINT64_MAX;
    ISA(doubles) sums[MOST_ROWS][2 * VECTORS], w[2 * VECTORS];
    NN_EACH (r, rows)
        NN_EACH (v, vectors)
            sums[r][v] = ISA(load_doubles)(kept + r * WIDTH + v * DOUBLE_LANES);
    for (size_t term = 0, terms = p->terms; term < terms; term++) {
        NN_EACH (v, vectors) {
            ISA(longs) word = ISA(load_longs)(t->doubles + term * WIDTH + column + v * DOUBLE_LANES);
            word &= mask;
            w[v] = ISA(load_doubles)(&word);
        }
        NN_EACH (r, rows)
            NN_EACH (v, vectors) {
                double factor = x[r * NN_TILE_TERMS + term];
                if (fuses)
                    sums[r][v] = FUSED(w[v], factor, sums[r][v]);
                else
                    sums[r][v] += w[v] * factor;
            }
    }
    NN_EACH (r, rows)
        NN_EACH (v, vectors) {
            ISA(doubles) sum = sums[r][v];
            memcpy(kept + r * WIDTH + v * DOUBLE_LANES, &sum, sizeof sum);
        }
}

TARGET NN_INLINE void ISA(all_double_rows)(const nn_tile *t, const nn_tile_product *p,
                                           bool fuses)
{
    size_t whole = p->rows / MOST_ROWS * MOST_ROWS;
    for (size_t column = 0; column < WIDTH; column += VECTORS * DOUBLE_LANES)
        for (size_t row = 0; row < whole; row += MOST_ROWS)
            ISA(double_rows)(t, p, row, MOST_ROWS, column, VECTORS, fuses);
    for (size_t row = whole; row < p->rows; row++)
        ISA(double_rows)(t, p, row, 1, 0, WIDTH / DOUBLE_LANES, fuses);
}

TARGET static void ISA(add_doubles)(const nn_tile *t, const nn_tile_product *p)
{
    if (p->fuses)
        ISA(all_double_rows)(t, p, true);
    else
        ISA(all_double_rows)(t, p, false);
}

static const nn_tile_kernels ISA(kernels) = {WIDTH, TRANSPOSE, ISA(unpack), ISA(widen), ISA(add_floats),
                                             ISA(add_doubles)};

#undef TO_FLOATS
#undef DOUBLE_LANES
#undef WIDTH
#undef TARGET
#undef ISA
#undef LANES
#undef VECTORS
#undef TRANSPOSE
#undef FUSED
#undef FUSED_FLOATS
#undef WIDENED
