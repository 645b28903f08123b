/* BITCAST (x; bits_as) reads the bytes of x as that type. A narrower type adds a last axis, and a
 * wider one takes it away. */
#include "kernels/move/operands.h"

#include <string.h>

static nn_status prepare_bitcast(nn_setup *s)
{
    const nn_tensor *x = s->in[0];
    nn_type type = s->params->move.bits_as;
    if (x->type == NN_SHADOW)
        return nn_fail(s->error, NN_UNSUPPORTED, "an unrounded value has no bits");
    NN_REQUIRE(s, nn_type_in(type, NN_ANY_TYPE), "the output's type is no number");
    NN_TRY(nn_require_type(s, s->out[0], NN_BIT(type), "the output"));
    size_t from = nn_types[x->type].size, to = nn_types[type].size;
    nn_shape y = x->shape;
    if (from > to)
        NN_TRY(nn_append_dim(s, &y, from / to));
    NN_REQUIRE(s, from >= to || nn_last_dim(x) == to / from,
               "the last axis of %s%s does not make one %s", nn_types[x->type].name,
               nn_shape_text(&y).text, nn_types[type].name);
    y.rank -= from < to;
    s->units = nn_span(&y, 0, y.rank);
    return nn_set_output(s, 0, y);
}

static nn_status run_bitcast(const nn_call *c, size_t begin, size_t end)
{
    nn_tensor *y = c->out[0];
    nn_type type = c->params->move.bits_as;
    size_t size = nn_types[type].size;
    const unsigned char *bytes = c->in[0]->data;
    if (y->type == type) {
        memcpy((unsigned char *)y->data + begin * size, bytes + begin * size, (end - begin) * size);
        return NN_OK;
    }
    /* The input need not be aligned for the wider type. */
    union {
        double wide;
        float single;
        int64_t whole;
    } word;
    nn_tensor one = {type, .quant = {y->quant.scale, y->quant.zero_point}, .data = &word};
    for (size_t i = begin; i < end; i++) {
        memcpy(&word, bytes + i * size, size);
        nn_store_real(c->math, y, i, nn_real_at(&one, 0));
    }
    return NN_OK;
}

const nn_op nn_op_bitcast = {
    .name = "BITCAST",
    .kind = NN_MOVES,
    .family = NN_FAMILY_OTHER,
    .types = NN_ANY_TYPE,
    .quantized_note = "the stored value, whatever the scales",
    .prepare = prepare_bitcast,
    .run = run_bitcast,
};
