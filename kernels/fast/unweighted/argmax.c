/* The fast kernel of ARGMAX and ARGMIN on short rows of bytes. Each value and its position
 * make one key, and the largest key wins. */
#include "kernels/fast/unweighted/plans.h"

enum { POSITION_BITS = 7, LAST_POSITION = (1 << POSITION_BITS) - 1 };
enum { LONGEST_ROW = LAST_POSITION + 1 }; /* beyond which the vectors of ranking.c are faster */
enum { KEY_BLOCK = 8 };                   /* a fixed length, which compilers vectorize */

/* The last block overlaps the one before it. */
NN_INLINE int16_t largest_key(const uint8_t *x, size_t length, size_t block, int16_t order)
{
    static const int16_t places[KEY_BLOCK] = {0, 1, 2, 3, 4, 5, 6, 7};
    int16_t best[KEY_BLOCK] = {0}, largest = 0;
    for (size_t next = 0; next < length; next += block) {
        size_t first = nn_smaller(next, length - block);
        for (size_t n = 0; n < block; n++) {
            int16_t key =
                (int16_t)(((x[first + n] << POSITION_BITS) + places[n] + (int16_t)first) ^ order);
            best[n] = (int16_t)(key > best[n] ? key : best[n]);
        }
    }
    for (size_t n = 0; n < block; n++)
        largest = (int16_t)(best[n] > largest ? best[n] : largest);
    return largest;
}

static nn_status run_byte_argmax(const nn_call *c, size_t begin, size_t end)
{
    size_t length = nn_last_dim(c->in[0]);
    int flip = nn_flip_of(c->in[0]) ^ (c->op == &nn_op_argmin ? 0xff : 0);
    int16_t order =
        (int16_t)(flip << POSITION_BITS | (c->params->reduce.ties_last ? 0 : LAST_POSITION));
    const nn_tensor y = *c->out[0];
    for (size_t row = begin; row < end; row++) {
        const uint8_t *x = (const uint8_t *)c->in[0]->data + row * length;
        int best = length >= KEY_BLOCK ? largest_key(x, length, KEY_BLOCK, order)
                                       : largest_key(x, length, 1, order);
        int place = (best ^ order) & LAST_POSITION;
        if (y.type == NN_I32)
            ((int32_t *)y.data)[row] = place;
        else if (y.type == NN_I64)
            ((int64_t *)y.data)[row] = place;
        else
            nn_store_int(c->out[0], row, place);
    }
    return NN_OK;
}

nn_status nn_plan_byte_argmax(const nn_setup *s, nn_fast_plan *offer)
{
    const nn_tensor *x = s->in[0];
    int64_t axis = s->in[1] ? nn_int_at(s->in[1], 0) : s->params->axis;
    if (nn_type_in(x->type, NN_BYTES) && x->quant.channels == 0 && !s->params->reduce.smallest &&
        (axis == -1 || axis == x->shape.rank - 1) && nn_last_dim(x) <= LONGEST_ROW) {
        offer->run = run_byte_argmax;
        offer->units = s->units;
    }
    return NN_OK;
}
