#include "kernels/fast/recurrent/floats.h"

#include "kernels/recurrent/vector.h"

bool nn_start_float_plan(const nn_setup *s, nn_isa isa, nn_float_plan *plan)
{
    plan->loops = nn_loops_for(isa);
    for (size_t k = 0; k < s->in_count; k++)
        if (s->in[k] && !s->in[k]->data && s->in[k]->type != NN_F32 && s->in[k]->type != NN_I32)
            return false;
    for (size_t k = 0; k < s->out_count; k++)
        if (s->out[k] && s->out[k]->type != NN_F32)
            return false;
    return s->math->order.lanes <= 1 && !s->math->order.bias_first &&
           nn_computes_floats(s, NN_ACTIVATION_NONE, &plan->store);
}

bool nn_takes_bytes(const nn_setup *s, const nn_tensor *weights)
{
    enum { MOST_TERMS = INT32_MAX / UINT8_MAX / -INT8_MIN };
    return s->params->recurrent.vector_rounding != NN_VECTORS_AS_GIVEN &&
           nn_type_in(weights->type, NN_BYTES) && nn_last_dim(weights) <= MOST_TERMS;
}

bool nn_is_float_constant(const nn_setup *s, const nn_tensor *t)
{
    return !t || (t->data && (t->type == NN_F32 || nn_takes_bytes(s, t)));
}

nn_status nn_copy_floats(const nn_setup *s, const nn_tensor *t, float **values)
{
    const nn_call c = nn_call_on(s, s->in, s->out);
    *values = NULL;
    if (!t)
        return NN_OK;
    NN_NEW(s->arena, s->error, *values, nn_count(t));
    for (size_t i = 0, count = nn_count(t); i < count; i++)
        (*values)[i] = (float)nn_weight_at(&c, t, i).value;
    return NN_OK;
}

void nn_load_floats(float *to, const nn_tensor *t, size_t first, size_t count)
{
    if (t)
        memcpy(to, (const float *)t->data + first, count * sizeof *to);
    else
        memset(to, 0, count * sizeof *to);
}

void nn_store_floats(const nn_float_plan *plan, const float *from, nn_tensor *t, size_t first,
                     size_t count)
{
    if (t)
        nn_map_floats(plan->loops, &(nn_map){NN_MAP_CLAMP, {.store = plan->store}}, from, from,
                      (float *)t->data + first, count);
}

void nn_activate_floats(const nn_float_plan *plan, nn_activation activation, const float *x,
                        float *y, size_t count)
{
    static const nn_map tanh_map = {NN_MAP_CURVE, {NN_AS_THEY_ARE, .curve = NN_CURVE_TANH}};
    static const nn_map logistic = {NN_MAP_CURVE, {NN_AS_THEY_ARE, .curve = NN_CURVE_LOGISTIC}};
    if (activation > NN_ACTIVATION_RELU6) {
        nn_map_floats(plan->loops, activation == NN_ACTIVATION_TANH ? &tanh_map : &logistic, x, x,
                      y, count);
        return;
    }
    nn_bounds bounds = nn_activation_bounds(activation);
    const nn_map clamp = {NN_MAP_CLAMP, {.store = {(float)bounds.low, (float)bounds.high}}};
    nn_map_floats(plan->loops, &clamp, x, x, y, count);
}
