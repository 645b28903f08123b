/* The loops along rows of floats. See loops.h. */

/* The last vector overlaps the one before it. */
TARGET static void V(find_peaks)(const float *x, size_t rows, size_t length, bool smallest, float *peaks)
{
    if (length < LANES) {
        nn_portable_loops.find_peaks(x, rows, length, smallest, peaks);
        return;
    }
    const float sign = smallest ? -1 : 1;
    for (size_t row = 0; row < rows; row++, x += length) {
        FLOATS largest = V(load)(x, length - LANES) * sign, marks = largest;
        for (size_t i = 0; i + LANES < length; i += LANES) {
            FLOATS values = V(load)(x, i) * sign;
            largest = V(larger)(largest, values);
            marks = V(if_nan)(values, values, marks);
        }
        float lanes[LANES];
        memcpy(lanes, &largest, sizeof lanes);
        NN_UNROLLED
        for (size_t half = LANES / 2; half > 0; half /= 2)
            for (size_t n = 0; n < half; n++)
                lanes[n] = lanes[n] > lanes[n + half] ? lanes[n] : lanes[n + half];
        peaks[row] = V(lanes_not_within)(marks, V(all)(INFINITY)) ? NAN : lanes[0] * sign;
    }
}

/* A sum in order waits for each addition, so several rows go side by side. */
#define ROWS_AT_ONCE 8

HELPER void V(sum_some_rows)(const float *a, const float *b, bool multiplies, bool fuses,
                             size_t rows, size_t length, float *to)
{
    float sums[ROWS_AT_ONCE] = {0};
    for (size_t i = 0; i < length; i++) {
        NN_UNROLLED
        for (size_t row = 0; row < ROWS_AT_ONCE; row++) {
            size_t at = row * length + i;
            if (row < rows)
                sums[row] = fuses ? V(fused_float)(a[at], b[at], sums[row])
                                  : sums[row] + (multiplies ? a[at] * b[at] : a[at]);
        }
    }
    NN_UNROLLED
    for (size_t row = 0; row < ROWS_AT_ONCE; row++)
        if (row < rows)
            to[row] = sums[row];
}

HELPER void V(sum_all_rows)(const float *a, const float *b, bool multiplies, bool fuses, size_t rows,
                            size_t length, float *sums)
{
    size_t row = 0, at = 0;
    for (; row + ROWS_AT_ONCE <= rows; row += ROWS_AT_ONCE, at = row * length)
        V(sum_some_rows)(a + at, b + at, multiplies, fuses, ROWS_AT_ONCE, length, sums + row);
    for (; row < rows; row++, at += length)
        V(sum_some_rows)(a + at, b + at, multiplies, fuses, 1, length, sums + row);
}

TARGET static void V(sum_rows)(const float *a, const float *b, bool fuses, size_t rows,
                               size_t length, float *sums)
{
    if (!b)
        V(sum_all_rows)(a, a, false, false, rows, length, sums);
    else if (fuses)
        V(sum_all_rows)(a, b, true, true, rows, length, sums);
    else
        V(sum_all_rows)(a, b, true, false, rows, length, sums);
}

TARGET static void V(spread)(const void *values, size_t size, size_t rows, size_t length, void *to)
{
    const size_t bytes = length * size;
    for (size_t row = 0; row < rows; row++) {
        uint32_t word;
        if (size == sizeof word)
            memcpy(&word, (const uint32_t *)values + row, sizeof word);
        else
            word = size == 1 ? ((const uint8_t *)values)[row] * 0x01010101U
                             : ((const uint16_t *)values)[row] * 0x00010001U;
        WORDS words = (WORDS){0} + word;
        for (size_t i = 0; i < bytes; i += sizeof words)
            memcpy((char *)to + row * bytes + i, &words, sizeof words);
    }
}

TARGET static nn_bounds V(find_range)(const float *x, size_t count)
{
    if (count < LANES)
        return nn_portable_loops.find_range(x, count);
    FLOATS low = {0}, high = {0};
    for (size_t next = 0; next < count; next += LANES) {
        FLOATS values = V(load)(x, next + LANES <= count ? next : count - LANES);
        low = V(smaller)(values, low);
        high = V(larger)(values, high);
    }
    float lows[LANES], highs[LANES];
    memcpy(lows, &low, sizeof lows);
    memcpy(highs, &high, sizeof highs);
    NN_UNROLLED
    for (size_t half = LANES / 2; half > 0; half /= 2)
        for (size_t n = 0; n < half; n++) {
            lows[n] = lows[n] < lows[n + half] ? lows[n] : lows[n + half];
            highs[n] = highs[n] > highs[n + half] ? highs[n] : highs[n + half];
        }
    return (nn_bounds){lows[0], highs[0]};
}

#define VECTORS_AT_ONCE 4

HELPER void V(multiply_columns)(const float *x, size_t terms, const float *matrix, size_t stride,
                                bool fuses, size_t vectors, float *y)
{
    FLOATS sums[VECTORS_AT_ONCE] = {0};
    for (size_t term = 0; term < terms; term++, matrix += stride) {
        NN_UNROLLED
        for (size_t v = 0; v < VECTORS_AT_ONCE; v++)
            if (v < vectors && fuses)
                sums[v] = V(fused_floats)(V(load)(matrix, v * LANES), V(all)(x[term]), sums[v]);
            else if (v < vectors)
                sums[v] += V(load)(matrix, v * LANES) * x[term];
    }
    memcpy(y, sums, vectors * sizeof *sums);
}

TARGET static void V(multiply_row)(const float *x, size_t terms, const float *matrix, size_t stride,
                                   bool fuses, size_t columns, float *y)
{
    const size_t together = (size_t)VECTORS_AT_ONCE * LANES;
    size_t column = 0;
    for (; column + together <= columns; column += together)
        V(multiply_columns)(x, terms, matrix + column, stride, fuses, VECTORS_AT_ONCE, y + column);
    for (; column < columns; column += LANES)
        V(multiply_columns)(x, terms, matrix + column, stride, fuses, 1, y + column);
}

#undef ROWS_AT_ONCE
#undef VECTORS_AT_ONCE
