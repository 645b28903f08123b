#include "kernels/elementwise/binary.h"

static nn_status check_types(nn_setup *s, const nn_binary *binary)
{
    if (binary->mixes_types)
        NN_TRY(nn_require_type(s, s->in[1], NN_NUMBERS, "the second input"));
    else
        NN_TRY(nn_require_same_type(s, s->in[0], s->in[1]));
    if (binary->outcomes)
        return nn_require_type(s, s->out[0], NN_BIT(NN_BOOL), "the output");
    return nn_require_same_type(s, s->in[0], s->out[0]);
}

static void plan_plain(const nn_setup *s, const nn_binary *binary, nn_binary_kernel *k)
{
    nn_bounds bounds = nn_activation_bounds(s->params->activation);
    k->combine = binary->plain;
    k->wraps = true;
    k->divides = binary->divides && !s->params->elementwise.zero_divides;
    k->floors = s->params->elementwise.floors;
    k->low = nn_to_int(bounds.low);
    k->high = nn_to_int(bounds.high);
}

static void plan_quantized(const nn_setup *s, const nn_binary *binary, nn_binary_kernel *k)
{
    const nn_tensor *a = s->in[0], *b = s->in[1], *y = s->out[0];
    if (!nn_suits_kernel(a, binary->quantized) || !nn_suits_kernel(b, NN_QUANTIZED) ||
        !nn_suits_kernel(y, NN_QUANTIZED | NN_BIT(NN_BOOL)))
        return;
    k->a_zero = a->quant.zero_point;
    k->b_zero = b->quant.zero_point;
    k->y_zero = y->quant.zero_point;
    k->high = 1;
    if (!binary->outcomes)
        nn_activation_range(nn_dialect_for(s), s->params->activation, y, &k->low, &k->high);
    binary->plan(s, k);
}

nn_status nn_binary_prepare(nn_setup *s)
{
    const nn_binary *binary = s->op->detail;
    const nn_tensor *a = s->in[0], *b = s->in[1];
    nn_binary_kernel *k;
    NN_TRY(check_types(s, binary));
    NN_NEW(s->arena, s->error, k, 1);
    NN_TRY(nn_plan_broadcast(s, (const nn_shape *[]){&a->shape, &b->shape}, 2, &k->walk));
    s->state = k;
    k->outcomes = binary->outcomes;

    bool only_clamps = s->params->activation <= NN_ACTIVATION_RELU6;
    if (only_clamps && nn_is_plain(a) && nn_is_plain(b) && nn_is_plain(s->out[0]))
        plan_plain(s, binary, k);
    else if (only_clamps && s->lane == NN_INTEGER_LANE)
        plan_quantized(s, binary, k);
    if (!k->combine)
        s->lane = NN_REAL_LANE;
    return NN_OK;
}

static void combine_reals(const nn_call *c, size_t i, nn_stretch at)
{
    const nn_binary *binary = c->op->detail;
    nn_activation activation = c->params->activation;
    for (size_t n = 0; n < at.count; n++) {
        nn_real y = binary->real(c, nn_real_at(c->in[0], at.first[0] + n * at.step[0]),
                                 nn_real_at(c->in[1], at.first[1] + n * at.step[1]));
        if (activation != NN_ACTIVATION_NONE)
            y = nn_activate(c->math, y, activation);
        nn_store_real(c->math, c->out[0], i + n, y);
    }
}

static nn_status combine_integers(const nn_call *c, size_t i, nn_stretch at)
{
    const nn_binary_kernel *k = c->state;
    size_t position = i % k->walk.dim[0];
    for (size_t n = 0; n < at.count; n++) {
        int64_t a = nn_int_at(c->in[0], at.first[0] + n * at.step[0]) - k->a_zero;
        int64_t b = nn_int_at(c->in[1], at.first[1] + n * at.step[1]) - k->b_zero;
        NN_REQUIRE(c, !k->divides || b != 0, "element %zu is divided by zero", i + n);
        int64_t y = (position + n < k->vector_count ? k->vector_combine : k->combine)(k, a, b);
        if (k->wraps)
            y = nn_wrap_to(c->out[0]->type, y);
        y = nn_clamp_int(y, k->low - k->y_zero, k->high - k->y_zero);
        nn_store_int(c->out[0], i + n, y + k->y_zero);
    }
    return NN_OK;
}

nn_status nn_binary_run(const nn_call *c, size_t begin, size_t end)
{
    const nn_binary_kernel *k = c->state;
    while (begin < end) {
        nn_stretch at = nn_stretch_from(&k->walk, begin, end);
        if (k->combine)
            NN_TRY(combine_integers(c, begin, at));
        else
            combine_reals(c, begin, at);
        begin += at.count;
    }
    return NN_OK;
}
