/* The window loops. See loops.h. */

/* Defines a loop from the function that computes one vector of channels of one pixel. */
#define WINDOWS(name, vector, lanes, x_size, y_size)                                               \
    TARGET static void V(name)(const nn_windows *given)                                            \
    {                                                                                              \
        const nn_windows w = *given;                                                               \
        for (size_t pixel = 0; pixel < w.pixels; pixel++)                                          \
            for (size_t channel = 0; channel < w.depth; channel += (lanes))                        \
                V(vector)(&w, w.x + pixel * w.x_step + channel * (x_size),                         \
                          w.y + pixel * w.y_step + channel * (y_size));                            \
    }

#define BLENDS(name, vector, size)                                                                 \
    TARGET static void V(name)(const nn_windows *given)                                            \
    {                                                                                              \
        nn_windows w = *given;                                                                     \
        for (size_t pixel = 0; pixel < w.pixels; pixel++) {                                        \
            const nn_blended_columns columns = given->blended[pixel];                              \
            w.column_step = columns.step;                                                          \
            w.blended = &columns;                                                                  \
            for (size_t channel = 0; channel < w.depth; channel += LANES)                          \
                V(vector)(&w, w.x + columns.first + channel * (size),                              \
                          w.y + pixel * w.y_step + channel * (size));                              \
        }                                                                                          \
    }

#define EACH_CELL(w)                                                                               \
    for (size_t row = 0; row < (w)->rows; row++)                                                   \
        for (size_t column = 0; column < (w)->columns; column++)

HELPER const unsigned char *V(cell)(const nn_windows *w, const unsigned char *x, size_t row,
                                    size_t column)
{
    return x + row * w->row_step + column * w->column_step;
}

/* NaN is tracked apart, which keeps it out of the chain of comparisons. */
HELPER void V(max_of_floats)(const nn_windows *w, const unsigned char *x, unsigned char *y)
{
    FLOATS largest = V(all)(-INFINITY), nan = V(all)(0);
    EACH_CELL(w)
    {
        FLOATS value = V(load)(V(cell)(w, x, row, column), 0);
        largest = V(larger)(value, largest);
        nan = V(if_nan)(value, value, nan);
    }
    V(store_result)(&w->store, y, 0, V(if_nan)(nan, nan, largest));
}

HELPER void V(mean_of_floats)(const nn_windows *w, const unsigned char *x, unsigned char *y)
{
    FLOATS sum = V(all)(0);
    EACH_CELL(w)
    {
        sum += V(load)(V(cell)(w, x, row, column), 0);
    }
    V(store_result)(&w->store, y, 0, sum / w->divisor);
}

HELPER void V(max_of_bytes)(const nn_windows *w, const unsigned char *x, unsigned char *y)
{
    const BYTES zero = {0};
    BYTES largest = (BYTES)(zero + (uint8_t)w->low), value;
    EACH_CELL(w)
    {
        memcpy(&value, V(cell)(w, x, row, column), sizeof value);
        largest = V(larger_bytes)(largest, (BYTES)(value ^ (uint8_t)w->flip));
    }
    largest = (BYTES)(V(smaller_bytes)(largest, (BYTES)(zero + (uint8_t)w->high)) ^ (uint8_t)w->flip);
    memcpy(y, &largest, sizeof largest);
}

/* Floats from 2^23 on are in the order of the integers in their last bits. */
HELPER void V(max_of_shorts)(const nn_windows *w, const unsigned char *x, unsigned char *y)
{
    const uint32_t base = 0x4b000000U;
    FLOATS largest = V(of_bits)((WORDS){0} + (base | w->low));
    EACH_CELL(w)
    {
        WORDS value = V(load_steps)(V(cell)(w, x, row, column), 0, true) ^ (base | w->flip);
        largest = V(larger)(largest, V(of_bits)(value));
    }
    largest = V(smaller)(largest, V(of_bits)((WORDS){0} + (base | w->high)));
    V(store_shorts)((void *)y, V(bits)(largest) ^ w->flip);
}

HELPER void V(sum_of_steps)(const nn_windows *w, const unsigned char *x, unsigned char *y,
                            bool are_shorts)
{
    WORDS sum = {0};
    EACH_CELL(w)
    {
        sum += V(load_steps)(V(cell)(w, x, row, column), 0, are_shorts) ^ w->flip;
    }
    memcpy(y, &sum, sizeof sum);
}

HELPER void V(sum_of_bytes)(const nn_windows *w, const unsigned char *x, unsigned char *y)
{
    V(sum_of_steps)(w, x, y, false);
}

HELPER void V(sum_of_shorts)(const nn_windows *w, const unsigned char *x, unsigned char *y)
{
    V(sum_of_steps)(w, x, y, true);
}

/* The four corners go down the columns, or by area along the rows. */
HELPER FLOATS V(blend)(const nn_windows *w, const unsigned char *x, bool of_bytes, bool by_area)
{
    FLOATS sum = V(all)(0);
    NN_UNROLLED
    for (size_t k = 0; k < 4; k++) {
        size_t row = by_area ? k / 2 : k % 2, column = by_area ? k % 2 : k / 2;
        const unsigned char *cell = V(cell)(w, x, row, column);
        FLOATS value = of_bytes ? V(load_centred)(cell, 0, (nn_int_coding){w->flip, (float)w->flip})
                                : V(load)(cell, 0);
        float across = w->blended->weights[column];
        if (!of_bytes && w->fuses)
            sum = V(fused_floats)(value * w->row_weights[row], V(all)(across), sum);
        else
            sum += by_area ? value * (w->row_weights[row] * across)
                           : value * w->row_weights[row] * across;
    }
    return sum;
}

HELPER void V(blend_of_floats)(const nn_windows *w, const unsigned char *x, unsigned char *y)
{
    V(store_result)(&w->store, y, 0, V(blend)(w, x, false, false) + 0.0F); /* never -0 */
}

HELPER void V(store_blend)(const nn_windows *w, unsigned char *y, FLOATS sum)
{
    V(store_bytes)(y, V(truncate)(V(clamp)(sum + 0.5F, w->store.low, w->store.high)));
}

HELPER void V(float32_blend)(const nn_windows *w, const unsigned char *x, unsigned char *y)
{
    V(store_blend)(w, y, V(blend)(w, x, true, false));
}

HELPER void V(area_blend)(const nn_windows *w, const unsigned char *x, unsigned char *y)
{
    V(store_blend)(w, y, V(blend)(w, x, true, true));
}

/* The weights add up to 2^22, so the sum is below 2^30. */
HELPER void V(integer_blend)(const nn_windows *w, const unsigned char *x, unsigned char *y)
{
    WORDS sum = {0};
    NN_UNROLLED
    for (size_t k = 0; k < 4; k++) {
        float weight = w->row_weights[k / 2] * w->blended->weights[k % 2] * 0x1p22F;
        sum += (V(load_bytes)(V(cell)(w, x, k / 2, k % 2)) ^ w->flip) *
               (uint32_t)(int32_t)weight;
    }
    sum += (1U << 21) - ((sum - w->ties_down_below) >> 31);
    V(store_bytes)(y, sum >> 22 ^ w->flip);
}

WINDOWS(max_floats, max_of_floats, LANES, 4, 4)
WINDOWS(mean_floats, mean_of_floats, LANES, 4, 4)
WINDOWS(max_bytes, max_of_bytes, sizeof(BYTES), 1, 1)
WINDOWS(max_shorts, max_of_shorts, LANES, 2, 2)
WINDOWS(sum_shorts, sum_of_shorts, LANES, 2, 4)
WINDOWS(sum_bytes, sum_of_bytes, LANES, 1, 4)
BLENDS(blend_floats, blend_of_floats, 4)
BLENDS(blend_bytes_in_float32, float32_blend, 1)
BLENDS(blend_bytes_by_area, area_blend, 1)
BLENDS(blend_bytes_in_integers, integer_blend, 1)

#undef WINDOWS
#undef BLENDS
#undef EACH_CELL
