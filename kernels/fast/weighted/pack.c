/* Packing: from a line of weights for each output channel to a line of channels for each step. */
#include "kernels/fast/weighted/gemm.h"
#include "kernels/fast/weighted/tiles.h"

enum { TRANSPOSED_STRIP = 64 }; /* steps, whose packed form stays in the nearest cache */

size_t nn_weight_index(const nn_piece *piece, size_t term)
{
    const nn_matrix *m = piece->matrix;
    if (term < m->depth)
        return m->w.first + piece->first_column * m->w.column + term * m->w.depth;
    size_t tap = term / m->depth, across = m->window.columns.taps;
    return m->w.first + piece->first_column * m->w.column + tap / across * m->w.tap_row +
           tap % across * m->w.tap_column + term % m->depth * m->w.depth;
}

static bool terms_are_adjacent(const nn_matrix *m)
{
    size_t across = m->window.columns.taps;
    return (m->depth == 1 || m->w.depth == 1) && (across == 1 || m->w.tap_column == m->depth) &&
           (m->window.rows.taps == 1 || m->w.tap_row == across * m->depth);
}

/* `from` has a line of words for each column, and `to` one for each step. Strides are in bytes. */
typedef struct {
    unsigned char *to;
    const unsigned char *from;
    size_t to_stride, from_stride;
    uint32_t flip;
} word_transposition;

NN_INLINE void move_word(const word_transposition *t, size_t column, size_t step, size_t bytes)
{
    uint32_t word = 0;
    memcpy(&word, t->from + column * t->from_stride + step * bytes, bytes);
    word ^= t->flip;
    memcpy(t->to + step * t->to_stride + column * bytes, &word, bytes);
}

/* Four columns by four steps. */
NN_INLINE void move_square(const word_transposition *t, size_t column, size_t step)
{
#if defined(__clang__) || __GNUC__ >= 12
    typedef uint32_t quad __attribute__((vector_size(16)));
    quad lines[4], mixed[4];
    NN_EACH (k, 4) {
        const unsigned char *from = t->from + (column + k) * t->from_stride + step * NN_WORD_BYTES;
        NN_PREFETCH((uintptr_t)from + TRANSPOSED_STRIP * NN_WORD_BYTES);
        memcpy(&lines[k], from, sizeof(quad));
    }
    NN_EACH (k, 2) {
        mixed[2 * k] = __builtin_shufflevector(lines[k], lines[k + 2], 0, 4, 1, 5);
        mixed[2 * k + 1] = __builtin_shufflevector(lines[k], lines[k + 2], 2, 6, 3, 7);
    }
    NN_EACH (k, 4) {
        quad out = k % 2 ? __builtin_shufflevector(mixed[k / 2], mixed[k / 2 + 2], 2, 6, 3, 7)
                         : __builtin_shufflevector(mixed[k / 2], mixed[k / 2 + 2], 0, 4, 1, 5);
        out ^= t->flip;
        memcpy(t->to + (step + k) * t->to_stride + column * NN_WORD_BYTES, &out, sizeof out);
    }
#else
    for (size_t k = 0; k < 16; k++)
        move_word(t, column + k % 4, step + k / 4, NN_WORD_BYTES);
#endif
}

NN_INLINE void transpose_words(word_transposition t, size_t columns, size_t steps, size_t bytes)
{
    for (size_t first = 0; first < steps; first += TRANSPOSED_STRIP) {
        size_t end = nn_smaller(first + TRANSPOSED_STRIP, steps);
        for (size_t column = 0; column < columns; column += 4) {
            size_t step = first, last = nn_smaller(column + 4, columns);
            for (; bytes == NN_WORD_BYTES && last == column + 4 && step + 4 <= end; step += 4)
                move_square(&t, column, step);
            for (; step < end; step++)
                for (size_t k = column; k < last; k++)
                    move_word(&t, k, step, bytes);
        }
    }
}

void nn_pack_words(const nn_call *c, const nn_piece *piece, size_t width, size_t group, size_t size,
                   uint8_t flip, unsigned char *to)
{
    const nn_matrix *m = piece->matrix;
    const unsigned char *w = c->in[NN_LINEAR_WEIGHTS]->data;
    size_t terms = nn_terms_of(m), columns = piece->where.columns, word = group * size;
    size_t stride = m->w.column * size, whole = terms_are_adjacent(m) ? terms / group : 0;
    size_t filled = columns == width ? terms / group : 0;
    memset(to + filled * width * word, 0, ((terms + group - 1) / group - filled) * width * word);

    const unsigned char *first = whole > 0 ? w + nn_weight_index(piece, 0) * size : w;
    word_transposition t = {to, first, width * word, stride, flip * 0x01010101U};
    if (word == NN_WORD_BYTES)
        transpose_words(t, columns, whole, NN_WORD_BYTES);
    else
        transpose_words(t, columns, whole, 2);

    for (size_t term = whole * group; term < terms; term++) {
        const unsigned char *from = w + nn_weight_index(piece, term) * size;
        unsigned char *place = to + term / group * width * word + term % group;
        if (size == 1)
            for (size_t column = 0; column < columns; column++)
                place[column * word] = from[column * stride] ^ flip;
        else if (stride == size)
            memcpy(place, from, columns * size);
        else
            for (size_t column = 0; column < columns; column++)
                memcpy(place + column * word, from + column * stride, NN_WORD_BYTES);
    }
}
