/* ADD_N (x0, x1, ...): the sum of tensors of one shape, in their order. */
#include "kernels/lanes.h"

static nn_status prepare_add_n(nn_setup *s)
{
    bool plain = nn_is_plain(s->out[0]);
    for (size_t k = 0; k < s->in_count; k++) {
        NN_TRY(nn_require_same_type(s, s->in[k], s->out[0]));
        NN_TRY(nn_require_shape(s, s->in[k], s->in[0]->shape, "an addend"));
        plain = plain && nn_is_plain(s->in[k]);
    }
    if (!plain)
        s->lane = NN_REAL_LANE;
    return nn_set_output(s, 0, s->in[0]->shape);
}

static nn_real real_total_at(const nn_call *c, size_t i)
{
    nn_sum sum;
    nn_sum_start(&sum, c->math);
    for (size_t k = 0; k < c->in_count; k++)
        nn_sum_add(&sum, nn_real_at(c->in[k], i));
    return nn_sum_total(&sum);
}

static int64_t plain_total_at(const nn_call *c, size_t i)
{
    int64_t sum = 0;
    for (size_t k = 0; k < c->in_count; k++)
        sum = nn_wrapping_add(sum, nn_int_at(c->in[k], i));
    return nn_wrap_to(c->out[0]->type, sum);
}

const nn_op nn_op_add_n = {
    .name = "ADD_N",
    .inputs = {1, NN_VARIADIC},
    .types = NN_NUMBERS,
    .family = NN_FAMILY_OTHER,
    .quantized_note = "the real result, rounded once",
    .prepare = prepare_add_n,
    .real_at = real_total_at,
    .int_at = plain_total_at,
};
