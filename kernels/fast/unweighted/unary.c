/* Fast kernels of the operations on one input. */
#include "kernels/elementwise/unary.h"
#include "kernels/fast/unweighted/plans.h"

static bool is_relu(const nn_op *op)
{
    return op == &nn_op_relu || op == &nn_op_relu1 || op == &nn_op_relu6 ||
           op == &nn_op_relu_0_to_1;
}

static bool find_function(const nn_setup *s, nn_map *map)
{
    static const struct {
        const nn_op *op;
        nn_map_kind kind;
        nn_curve curve;
    } functions[] = {
        {&nn_op_leaky_relu, NN_MAP_LEAK},
        {&nn_op_hard_swish, NN_MAP_HARD_SWISH},
        {&nn_op_abs, NN_MAP_ABS},
        {&nn_op_neg, NN_MAP_NEG},
        {&nn_op_square, NN_MAP_SQUARE},
        {&nn_op_sqrt, NN_MAP_SQRT},
        {&nn_op_rsqrt, NN_MAP_RSQRT},
        {&nn_op_floor, NN_MAP_FLOOR},
        {&nn_op_ceil, NN_MAP_CEIL},
        {&nn_op_round, NN_MAP_ROUND},
        {&nn_op_exp, NN_MAP_CURVE, NN_CURVE_EXP},
        {&nn_op_logistic, NN_MAP_CURVE, NN_CURVE_LOGISTIC},
        {&nn_op_tanh, NN_MAP_CURVE, NN_CURVE_TANH},
        {&nn_op_erf, NN_MAP_CURVE, NN_CURVE_ERF},
        {&nn_op_log, NN_MAP_CURVE, NN_CURVE_LOG},
        {&nn_op_softplus, NN_MAP_CURVE, NN_CURVE_SOFTPLUS},
        {&nn_op_sin, NN_MAP_CURVE, NN_CURVE_SIN},
        {&nn_op_cos, NN_MAP_CURVE, NN_CURVE_COS},
        {&nn_op_elu, NN_MAP_CURVE, NN_CURVE_ELU},
        {&nn_op_gelu, NN_MAP_GELU, NN_CURVE_ERFC},
    };
    size_t k = 0;
    while (k < NN_LENGTH(functions) && functions[k].op != s->op)
        k++;
    if (k == NN_LENGTH(functions))
        return false;
    bool by_tanh = s->op == &nn_op_gelu && s->params->elementwise.approximate;
    map->kind = by_tanh ? NN_MAP_TANH_GELU : functions[k].kind;
    map->constants.curve = by_tanh ? NN_CURVE_TANH : functions[k].curve;
    map->constants.alpha = s->params->alpha;
    return true;
}

static double limit_of_relu(const nn_setup *s, double x)
{
    return ((const nn_unary *)s->op->detail)->real(s->math, s->params, nn_exact(x)).value;
}

nn_status nn_plan_float_unary(const nn_setup *s, nn_fast_plan *offer)
{
    nn_map map = {NN_MAP_CLAMP};
    nn_float_store *store = &map.constants.store;
    if (s->op->prepare != nn_unary_prepare || !nn_maps_floats(s, NN_ACTIVATION_NONE, store))
        return NN_OK;
    if (is_relu(s->op)) {
        store->low = (float)limit_of_relu(s, -INFINITY);
        store->high = (float)limit_of_relu(s, INFINITY);
    } else if (!find_function(s, &map)) {
        return NN_OK;
    }
    return nn_accept_map(s, &map, offer);
}

nn_status nn_plan_real_unary(const nn_setup *s, nn_fast_plan *offer)
{
    const nn_tensor *x = s->in[0];
    nn_map map = {NN_MAP_COMBINE_STEPS};
    nn_map_constants *k = &map.constants;
    nn_activation clamp = s->op == &nn_op_relu    ? NN_ACTIVATION_RELU
                          : s->op == &nn_op_relu6 ? NN_ACTIVATION_RELU6
                                                  : NN_ACTIVATION_NONE;
    if ((s->op->prepare != nn_unary_prepare && s->op != &nn_op_quantize) ||
        !nn_suits_kernel(x, NN_QUANTIZED) || ((const nn_unary_state *)s->state)->kernel.map ||
        !nn_stores_steps(s, clamp, k))
        return NN_OK;
    if (s->op != &nn_op_quantize && clamp == NN_ACTIVATION_NONE) {
        if (!find_function(s, &map) || map.kind != NN_MAP_CURVE)
            return NN_OK;
        map.kind = NN_MAP_CURVE_OF_STEPS;
    }
    k->from_shorts = nn_types[x->type].size == 2;
    k->a = k->b = nn_coding_of(x);
    k->factor = nn_scale_of(x, 0);
    return nn_accept_map(s, &map, offer);
}

static nn_status tabulate_real_lane(const nn_setup *s, const uint8_t **table)
{
    uint8_t every_byte[256], *results;
    NN_NEW(s->arena, s->error, results, 256);
    for (size_t k = 0; k < 256; k++)
        every_byte[k] = (uint8_t)k;
    nn_tensor x = nn_byte_row(s->in[0], every_byte), y = nn_byte_row(s->out[0], results), *out = &y;
    const nn_tensor *in = &x;
    nn_call call = nn_call_on(s, &in, &out);
    *table = results;
    return nn_unary_run(&call, 0, 256);
}

nn_status nn_plan_byte_table(const nn_setup *s, nn_fast_plan *offer)
{
    if ((s->op->prepare != nn_unary_prepare && s->op != &nn_op_quantize) ||
        !nn_suits_kernel(s->in[0], NN_BYTES) || !nn_suits_kernel(s->out[0], NN_BYTES))
        return NN_OK;
    const nn_unary_state *state = s->state;
    nn_map map = {NN_MAP_LOOK_UP, {.table = state->bytes}};
    if (state->bytes)
        map.plain_tail = nn_count(s->in[0]) - state->tail_start;
    else
        NN_TRY(tabulate_real_lane(s, &map.constants.table));
    return nn_accept_map(s, &map, offer);
}

static void look_up_shorts(const nn_loops *loops, const nn_map *map, const void *a, const void *b,
                           void *y, size_t count, nn_doubts *doubts)
{
    const uint16_t *table = map->detail, *x = a;
    (void)loops, (void)b, (void)doubts;
    for (size_t i = 0; i < count; i++)
        ((uint16_t *)y)[i] = table[x[i]];
}

/* Where the table costs no more than a few runs of the plain kernel. */
nn_status nn_plan_short_table(const nn_setup *s, nn_fast_plan *offer)
{
    enum { ENTRIES = 1 << 16 };
    const unsigned shorts = NN_QUANTIZED & ~NN_BYTES;
    if (s->op->prepare != nn_unary_prepare || !nn_suits_kernel(s->in[0], shorts) ||
        !nn_suits_kernel(s->out[0], shorts) || nn_count(s->in[0]) < ENTRIES / 4)
        return NN_OK;
    nn_unary_state state = *(const nn_unary_state *)s->state;
    nn_map map = {.plain_tail = state.kernel.map ? nn_count(s->in[0]) - state.tail_start : 0,
                  .apply = look_up_shorts};
    uint16_t *table;
    NN_NEW(s->arena, s->error, table, ENTRIES);
    for (size_t k = 0; k < ENTRIES; k++)
        table[k] = (uint16_t)k;
    nn_tensor x = *s->in[0], y = *s->out[0], *out = &y;
    const nn_tensor *in = &x;
    x.shape = y.shape = NN_SHAPE(ENTRIES);
    map.detail = x.data = y.data = table;
    nn_call call = nn_call_on(s, &in, &out);
    state.tail_start = ENTRIES;
    call.state = &state;
    NN_TRY(nn_unary_run(&call, 0, ENTRIES));
    return nn_accept_map(s, &map, offer);
}

/* LiteRT's optimized conversions round otherwise after their last whole vector. */
static size_t after_whole_vectors(const nn_tensor *x)
{
    return nn_count(x) % 8;
}

nn_status nn_plan_quantize(const nn_setup *s, nn_fast_plan *offer)
{
    const nn_tensor *x = s->in[0], *y = s->out[0];
    bool to_even = s->math->quantizing == NN_NEAREST_EVEN;
    if (!nn_type_in(x->type, NN_MAPPED_FLOATS) || !nn_suits_kernel(y, NN_QUANTIZED) ||
        (!to_even && s->math->quantizing != NN_NEAREST_AWAY))
        return NN_OK;
    int32_t zero = y->quant.zero_point;
    nn_map map = {
        to_even ? NN_MAP_QUANTIZE_EVEN : NN_MAP_QUANTIZE_AWAY,
        {.store = {(float)(nn_types[y->type].min - zero), (float)(nn_types[y->type].max - zero)},
         .y_zero = (uint32_t)zero,
         .to_shorts = nn_types[y->type].size == 2,
         .factor = nn_scale_of(y, 0)}};
    const nn_dialect *dialect = nn_dialect_of(s->profile, NN_FAMILY_QUANTIZE, y->type);
    if (nn_is_optimized(dialect)) {
        map.kind = NN_MAP_QUANTIZE_RECIPROCAL;
        map.constants.factor = 1 / map.constants.factor;
        map.plain_tail = nn_is_xnnpack(dialect, y) ? 0 : after_whole_vectors(x);
    }
    return nn_accept_map(s, &map, offer);
}

nn_status nn_plan_float_cast(const nn_setup *s, nn_fast_plan *offer)
{
    const nn_tensor *x = s->in[0];
    nn_map map = {NN_MAP_CLAMP};
    nn_map_constants *k = &map.constants;
    if (!nn_stores_floats(s, NN_ACTIVATION_NONE, &k->store))
        return NN_OK;
    if (s->op == &nn_op_cast && nn_type_in(x->type, NN_QUANTIZED)) {
        map.kind = NN_MAP_FROM_STEPS;
        k->from_shorts = nn_types[x->type].size == 2;
        k->a = nn_coding_of(&(nn_tensor){x->type});
        k->factor = 1;
    } else if (s->op == &nn_op_cast && x->type == NN_I32 && k->store.narrowing == NN_KEEP_FLOAT32) {
        map.kind = NN_MAP_FROM_INT32;
    } else if (!nn_type_in(x->type, NN_MAPPED_FLOATS)) {
        return NN_OK;
    }
    return nn_accept_map(s, &map, offer);
}

nn_status nn_plan_dequantize(const nn_setup *s, nn_fast_plan *offer)
{
    const nn_tensor *x = s->in[0];
    nn_map map = {NN_MAP_FROM_STEPS};
    nn_map_constants *k = &map.constants;
    if (!nn_suits_kernel(x, NN_QUANTIZED))
        return nn_plan_float_cast(s, offer);
    if (!nn_stores_floats(s, NN_ACTIVATION_NONE, &k->store))
        return NN_OK;

    k->from_shorts = nn_types[x->type].size == 2;
    k->a = nn_coding_of(x);
    k->factor = nn_scale_of(x, 0);
    const nn_dialect *dialect = nn_dialect_for(s);
    if (nn_is_quantized(x) && nn_is_optimized(dialect) && !nn_is_xnnpack(dialect, x)) {
        k->a.zero = (float)k->a.flip;
        k->offset = -(float)x->quant.zero_point * k->factor;
        map.plain_tail = after_whole_vectors(x);
    } else if (k->store.narrowing != NN_KEEP_FLOAT32) {
        return NN_OK; /* the exact product is narrowed, and the loop would round it twice */
    }
    return nn_accept_map(s, &map, offer);
}
