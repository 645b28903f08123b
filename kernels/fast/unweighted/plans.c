#include "kernels/fast/unweighted/plans.h"

bool nn_stores_floats(const nn_setup *s, nn_activation activation, nn_float_store *store)
{
    const nn_real_rules *rules = &s->math->rules;
    nn_type type = s->out[0]->type;
    if (!nn_type_in(type, NN_MAPPED_FLOATS) || s->math->mode == NN_MATH_SHADOW ||
        rules->flush_subnormals || rules->adder != NN_ADDER_IEEE ||
        activation > NN_ACTIVATION_RELU6)
        return false;
    nn_bounds bounds = nn_activation_bounds(activation);
    bool to_nearest = rules->results == NN_NEAREST_EVEN;
    *store = (nn_float_store){(float)bounds.low, (float)bounds.high, NN_KEEP_FLOAT32,
                              to_nearest ? 0x7fff : 0, to_nearest};
    switch (type == NN_F16 ? NN_FORMAT_F16 : type == NN_BF16 ? NN_FORMAT_BF16 : rules->precision) {
    case NN_FORMAT_F32: return to_nearest;
    case NN_FORMAT_F16: store->narrowing = NN_TO_F16; return to_nearest;
    case NN_FORMAT_BF16:
        store->narrowing = NN_TO_BF16;
        return to_nearest || rules->results == NN_TOWARD_ZERO;
    default: return false;
    }
}

bool nn_maps_floats(const nn_setup *s, nn_activation activation, nn_float_store *store)
{
    return nn_type_in(s->in[0]->type, NN_MAPPED_FLOATS) && nn_is_float32(s->math) &&
           nn_stores_floats(s, activation, store);
}

bool nn_computes_floats(const nn_setup *s, nn_activation activation, nn_float_store *store)
{
    return s->in[0]->type == NN_F32 && s->out[0]->type == NN_F32 &&
           nn_maps_floats(s, activation, store);
}

bool nn_real_lane_range(const nn_setup *s, nn_activation activation, int64_t *low, int64_t *high)
{
    uint16_t stored[2];
    nn_tensor y = nn_byte_row(s->out[0], NULL);
    y.data = stored;
    nn_bounds bounds = nn_activation_bounds(activation);
    nn_store_real(s->math, &y, 0, nn_exact(bounds.low));
    nn_store_real(s->math, &y, 1, nn_exact(bounds.high));
    *low = nn_int_at(&y, 0);
    *high = nn_int_at(&y, 1);
    return activation <= NN_ACTIVATION_RELU6;
}

bool nn_stores_steps(const nn_setup *s, nn_activation activation, nn_map_constants *k)
{
    const nn_tensor *y = s->out[0];
    int64_t low, high, zero = y->quant.zero_point;
    k->ties_away = s->math->quantizing == NN_NEAREST_AWAY;
    if (s->lane != NN_REAL_LANE || s->math->mode != NN_MATH_FLOAT64 ||
        (!k->ties_away && s->math->quantizing != NN_NEAREST_EVEN) ||
        !nn_suits_kernel(y, NN_QUANTIZED) || !nn_real_lane_range(s, activation, &low, &high))
        return false;
    k->store = (nn_float_store){(float)(low - zero), (float)(high - zero)};
    k->y_zero = (uint32_t)zero;
    k->to_shorts = nn_types[y->type].size == 2;
    k->divisor = nn_scale_of(y, 0);
    return true;
}

nn_call nn_call_on(const nn_setup *s, const nn_tensor *const *in, nn_tensor *const *out)
{
    return (nn_call){s->op, s->params,   s->profile, s->math,           in,
                     out,   s->in_count, 1,          .state = s->state, .error = s->error};
}

nn_tensor nn_byte_row(const nn_tensor *t, uint8_t *data)
{
    nn_quant quant = {.scale = nn_scale_of(t, 0), .zero_point = nn_zero_point_of(t, 0)};
    return (nn_tensor){t->type, NN_SHAPE(256), quant, data};
}
