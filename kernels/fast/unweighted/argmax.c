/* The fast kernel of ARGMAX and ARGMIN on short rows of bytes. Each value and its position
 * make one key, and the largest key wins. */
#include "kernels/fast/unweighted/plans.h"

enum { POSITION_BITS = 24, LAST_POSITION = (1 << POSITION_BITS) - 1 };
enum { LONGEST_ROW = 128 }; /* beyond which the vectors of ranking.c are faster */

static nn_status run_byte_argmax(const nn_call *c, size_t begin, size_t end)
{
    uint32_t length = (uint32_t)nn_last_dim(c->in[0]);
    uint32_t flip = nn_flip_of(c->in[0]) ^ (c->op == &nn_op_argmin ? 0xffU : 0);
    uint32_t order = flip << POSITION_BITS | (c->params->reduce.ties_last ? 0 : LAST_POSITION);
    for (size_t row = begin; row < end; row++) {
        const uint8_t *x = (const uint8_t *)c->in[0]->data + row * length;
        uint32_t best = 0;
        for (uint32_t n = 0; n < length; n++) {
            uint32_t key = ((uint32_t)x[n] << POSITION_BITS | n) ^ order;
            best = key > best ? key : best;
        }
        nn_store_int(c->out[0], row, (best ^ order) & LAST_POSITION);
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
