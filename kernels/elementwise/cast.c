/* CAST (x; saturates), between any two types. It works on stored values, whatever their scales.
 * A float is truncated toward zero and saturates. Anything but 0 is true. */
#include "kernels/lanes.h"

static nn_status prepare_cast(nn_setup *s)
{
    NN_TRY(nn_require_type(s, s->out[0], NN_ANY_TYPE, "the output"));
    s->units = nn_count(s->in[0]);
    return nn_set_output(s, 0, s->in[0]->shape);
}

/* The shadow holds a quantized tensor's real values, not its stored ones. */
static bool shadows_steps(const nn_tensor *t)
{
    return t->type == NN_SHADOW && t->quant.scale != 0;
}

static nn_real stored_value(const nn_tensor *x, size_t i)
{
    if (nn_is_integer(x) && x->type != NN_U64)
        return nn_exact((double)nn_int_at(x, i));
    nn_real value = nn_real_at(x, i);
    if (!shadows_steps(x))
        return value;
    double scale = x->quant.scale;
    return (nn_real){value.value / scale + x->quant.zero_point, value.error / scale};
}

static int64_t cast_to_integer(const nn_call *c, size_t i)
{
    const nn_tensor *x = c->in[0];
    nn_type type = c->out[0]->type;
    if (nn_is_integer(x))
        return c->params->elementwise.saturates || type == NN_SHADOW
                   ? nn_int_at(x, i)
                   : nn_wrap_to(type, nn_int_at(x, i));
    double value = stored_value(x, i).value;
    return type == NN_BOOL ? value != 0 : nn_to_int(shadows_steps(x) ? round(value) : value);
}

static nn_status run_cast(const nn_call *c, size_t begin, size_t end)
{
    const nn_tensor *x = c->in[0];
    nn_tensor *y = c->out[0];
    if (x->type == y->type && nn_is_integer(x)) {
        nn_move(c->math, y, begin, x, begin, end - begin);
        return NN_OK;
    }
    for (size_t i = begin; i < end; i++) {
        if (nn_is_integer(y)) {
            nn_store_int(y, i, cast_to_integer(c, i));
        } else if (shadows_steps(y)) {
            double steps = (double)cast_to_integer(c, i) - y->quant.zero_point;
            nn_store_real(c->math, y, i, nn_exact(steps * y->quant.scale));
        } else {
            nn_store_real(c->math, y, i, stored_value(x, i));
        }
    }
    return NN_OK;
}

const nn_op nn_op_cast = {
    .name = "CAST",
    .types = NN_ANY_TYPE,
    .family = NN_FAMILY_OTHER,
    .quantized_note = "the stored value, whatever the scales",
    .prepare = prepare_cast,
    .run = run_cast,
};
