#include "kernels/fast/weighted/dynamic_range.h"

#include "kernels/fast/unweighted/plans.h"

/* The shared memory. The bytes follow it. */
typedef struct {
    nn_tensor x;
    const nn_tensor *in[NN_LINEAR_BIAS + 1];
    size_t outputs_per_item;
    nn_dynamic_scale scales[];
} rounded_input;

void nn_round_to_bytes(const nn_loops *loops, nn_dynamic_scale scale, bool ties_away,
                       const float *x, int8_t *y, size_t count)
{
    const nn_map map = {
        NN_MAP_QUANTIZE_DYNAMIC,
        {.store = {(float)(scale.lowest - scale.zero_point), (float)(INT8_MAX - scale.zero_point)},
         .y_zero = (uint32_t)scale.zero_point,
         .ties_away = ties_away,
         .factor = scale.inverse,
         .offset = (float)-scale.zero_point}};
    nn_map_all(loops, &map, x, sizeof *x, y, 1, count);
}

bool nn_sums_wrap(const nn_profile *profile)
{
    nn_int_sum sum = nn_int_sum_start(profile, NN_I8, 0);
    return sum.bits == 32 && !sum.saturates && sum.product_bits == 0;
}

static void round_input(nn_call *c)
{
    const nn_weighted *plan = c->fast_state;
    const nn_linear_plan *linear = c->state;
    const nn_tensor *x = c->in[NN_LINEAR_X];
    rounded_input *r = c->shared;
    int8_t *bytes = (int8_t *)(r->scales + linear->items);
    *r = (rounded_input){{NN_I8, x->shape, .data = bytes},
                         {&r->x, c->in[NN_LINEAR_WEIGHTS], c->in[NN_LINEAR_BIAS]},
                         nn_count(c->out[0]) / linear->items};
    for (size_t item = 0; item < linear->items; item++) {
        size_t first = nn_hybrid_item(c, item).first;
        const float *values = (const float *)x->data + first;
        r->scales[item] =
            nn_hybrid_scale(linear, plan->loops->find_range(values, linear->item_size));
        nn_round_to_bytes(plan->loops, r->scales[item], linear->input_rounding != NN_INPUT_XNNPACK,
                          values, bytes + first, linear->item_size);
    }
    c->in = r->in;
}

bool nn_suits_dynamic_range(const nn_setup *s, nn_weighted *plan)
{
    const nn_linear_plan *linear = s->state;
    const nn_tensor *bias = s->in[NN_LINEAR_BIAS];
    return s->op->run == nn_run_hybrid && linear->input_rounding != NN_INPUT_UNROUNDED &&
           !(s->op->family == NN_FAMILY_BATCH_MATMUL && s->params->linear.transpose_x) &&
           s->in[NN_LINEAR_WEIGHTS]->data && nn_type_in(s->in[NN_LINEAR_WEIGHTS]->type, NN_BYTES) &&
           (!bias || bias->type == NN_F32) && nn_sums_wrap(s->profile) &&
           nn_computes_floats(s, s->params->activation, &plan->store);
}

nn_status nn_plan_dynamic_range(const nn_setup *s, nn_weighted *plan, nn_fast_plan *offer)
{
    const nn_linear_plan *linear = s->state;
    NN_NEW(s->arena, s->error, plan->weight_scales, linear->channels);
    for (size_t channel = 0; channel < linear->channels; channel++)
        plan->weight_scales[channel] = nn_weight_scale(s->in[NN_LINEAR_WEIGHTS], channel);
    offer->stages.before = round_input;
    offer->stages.shared_bytes = sizeof(rounded_input) + linear->items * sizeof(nn_dynamic_scale) +
                                 nn_count(s->in[NN_LINEAR_X]);
    return NN_OK;
}

const nn_dynamic_scale *nn_scale_behind(const nn_call *c, size_t i)
{
    const rounded_input *r = c->shared;
    return &r->scales[i / r->outputs_per_item];
}

void nn_finish_dynamic_range(const nn_call *c, const nn_panel_sums *sums, const float *factors)
{
    const nn_weighted *plan = c->fast_state;
    const nn_tensor *bias = c->in[NN_LINEAR_BIAS];
    plan->loops->scale_sums(
        &(nn_scaled_sums){.sums = sums->sums,
                          .scales = plan->weight_scales + sums->channel,
                          .biases = bias ? (const float *)bias->data + sums->channel : NULL,
                          .factors = factors,
                          .in_turn = ((const nn_linear_plan *)c->state)->scales_in_turn,
                          .store = plan->store,
                          .y = (float *)c->out[0]->data + sums->y_first,
                          .rows = sums->rows,
                          .columns = sums->columns,
                          .sums_stride = NN_WIDEST_PANEL,
                          .y_stride = sums->y_stride});
}
