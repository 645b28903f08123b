/* The fast kernel of QUANTIZE_LINEAR and DEQUANTIZE_LINEAR with one scale, which the run reads. */
#include "kernels/fast/unweighted/plans.h"

enum { INPUT, SCALE, ZERO_POINT };

typedef struct {
    const nn_loops *loops;
    nn_map map;
    size_t unit; /* in elements */
} scaling_plan;

static nn_status run_linear_scaling(const nn_call *c, size_t begin, size_t end)
{
    const scaling_plan *plan = c->fast_state;
    const nn_tensor *x = c->in[INPUT], *y = c->out[0];
    int64_t zero = c->in[ZERO_POINT] ? nn_int_at(c->in[ZERO_POINT], 0) : 0;
    nn_map map = plan->map;
    nn_map_constants *k = &map.constants;
    k->factor = *(const float *)c->in[SCALE]->data;
    if (map.kind == NN_MAP_FROM_STEPS) {
        k->a.zero += (float)zero;
    } else {
        k->store = (nn_float_store){(float)(nn_types[y->type].min - zero),
                                    (float)(nn_types[y->type].max - zero)};
        k->y_zero = (uint32_t)zero;
    }
    size_t x_size = nn_types[x->type].size, y_size = nn_types[y->type].size;
    size_t first = begin * plan->unit;
    nn_map_all(plan->loops, &map, (const char *)x->data + first * x_size, x_size,
               (char *)y->data + first * y_size, y_size,
               nn_smaller(end * plan->unit, nn_count(x)) - first);
    return NN_OK;
}

nn_status nn_plan_linear_scaling(const nn_setup *s, nn_fast_plan *offer)
{
    bool quantizes = s->op == &nn_op_quantize_linear;
    const nn_tensor *steps = quantizes ? s->out[0] : s->in[INPUT], *zero = s->in[ZERO_POINT];
    const nn_tensor *reals = quantizes ? s->in[INPUT] : s->out[0];
    size_t count = nn_count(steps);
    if (!nn_is_float32(s->math) || s->params->quantizer.coding.type || reals->type != NN_F32 ||
        s->in[SCALE]->type != NN_F32 || nn_count(s->in[SCALE]) != 1 || count == 0 ||
        !nn_type_in(steps->type, NN_QUANTIZED) || nn_is_quantized(steps) ||
        steps->quant.zero_point != 0 || (zero && zero->type != steps->type))
        return NN_OK;
    bool are_shorts = nn_types[steps->type].size == 2;
    /* Adding -0 changes nothing, not even the sign of a zero. */
    scaling_plan plan = {nn_loops_for(offer->isa),
                         {quantizes ? NN_MAP_QUANTIZE_EVEN : NN_MAP_FROM_STEPS,
                          {.a = nn_coding_of(steps),
                           .from_shorts = are_shorts,
                           .to_shorts = are_shorts,
                           .offset = -0.0F}},
                         nn_is_worth_splitting(s) ? NN_MAP_CHUNK : count};
    if (!quantizes && !nn_stores_floats(s, NN_ACTIVATION_NONE, &plan.map.constants.store))
        return NN_OK;
    offer->run = run_linear_scaling;
    offer->units = (count + plan.unit - 1) / plan.unit;
    return nn_keep_state(s, &plan, sizeof plan, offer);
}
