/* Dynamic range: float activations with integer weights. Each batch item, or each row of a matrix,
 * is rounded to int8 under a scale of its own. The integer sums are then scaled back to floats.
 * The shadow multiplies the unrounded inputs, each with the error that rounding could give it. */
#include "kernels/linear/linear.h"

#include <math.h>

static bool is_pointwise(const nn_linear_plan *plan)
{
    const nn_slide *axes[] = {&plan->geometry.rows, &plan->geometry.columns};
    for (size_t d = 0; d < NN_LENGTH(axes); d++)
        if (axes[d]->taps != 1 || axes[d]->stride != 1 || axes[d]->positions != axes[d]->cells)
            return false;
    return plan->groups == 1;
}

static void round_as_xnnpack(const nn_setup *s, nn_linear_plan *plan)
{
    if (s->op->family == NN_FAMILY_DEPTHWISE_CONV || nn_xnnpack_declines_gaps(s, plan))
        return;
    plan->input_rounding = NN_INPUT_XNNPACK;
    if (s->op->family == NN_FAMILY_CONV && is_pointwise(plan)) {
        plan->items = nn_span(&s->out[0]->shape, 0, 3);
        plan->item_size = plan->depth;
    }
}

nn_status nn_prepare_hybrid(nn_setup *s)
{
    const nn_tensor *x = s->in[NN_LINEAR_X], *w = s->in[NN_LINEAR_WEIGHTS];
    NN_TRY(nn_require_type(s, w, NN_QUANTIZED, "the weight tensor"));
    NN_TRY(nn_require_type(s, s->in[NN_LINEAR_BIAS], NN_FLOATS, "the bias"));
    NN_TRY(nn_require_type(s, s->out[0], NN_FLOATS, "the output"));
    nn_linear_plan *plan = NULL;
    NN_TRY(nn_plan_linear(s, &plan));

    bool shadow = s->math->mode == NN_MATH_SHADOW;
    nn_algorithm algorithm = nn_dialect_of(s->profile, s->op->family, NN_I8)->algorithm;
    if (!shadow && algorithm == NN_ALGORITHM_XNNPACK)
        round_as_xnnpack(s, plan);
    if (!shadow && (algorithm == NN_ALGORITHM_REAL || !nn_scales_follow_channels(w, plan)))
        plan->input_rounding = NN_INPUT_UNROUNDED;

    s->units = nn_count(s->out[0]) > 0 ? plan->items : 0;
    s->scratch_bytes = nn_count(x) * (shadow ? sizeof(nn_real) : sizeof(int8_t));
    return NN_OK;
}

nn_strip nn_hybrid_item(const nn_call *c, size_t item)
{
    const nn_linear_form *form = c->op->detail;
    const nn_linear_plan *plan = c->state;
    if (form->item)
        return form->item(c, item);
    return (nn_strip){c->in[NN_LINEAR_X], item * plan->item_size, 1};
}

/* The range of an item's values, widened to hold 0. */
static nn_bounds item_range(nn_strip item, size_t count)
{
    nn_bounds range = {0, 0};
    for (size_t k = 0; k < count; k++) {
        nn_real x = nn_real_at(item.tensor, item.first + k * item.stride);
        range.low = fmin(range.low, x.value - x.error);
        range.high = fmax(range.high, x.value + x.error);
    }
    return range;
}

static nn_dynamic_scale xnnpack_scale_for(float low, float high)
{
    float inverse = low < high ? UINT8_MAX / (high - low) : 1;
    float low_steps = low * inverse, high_steps = high * inverse;
    bool from_low = (INT8_MIN + low_steps) + (INT8_MAX + high_steps) > 0;
    float zero = nearbyintf(from_low ? INT8_MIN - low_steps : INT8_MAX - high_steps);
    return (nn_dynamic_scale){1 / inverse, inverse,
                              (int32_t)nn_clamp_int(nn_to_int(zero), INT8_MIN, INT8_MAX), INT8_MIN};
}

nn_dynamic_scale nn_hybrid_scale(const nn_linear_plan *plan, nn_bounds range)
{
    if (plan->input_rounding == NN_INPUT_XNNPACK)
        return xnnpack_scale_for((float)range.low, (float)range.high);
    return nn_dynamic_scale_for(range.low, range.high, plan->input_rounding == NN_INPUT_SYMMETRIC);
}

static int64_t xnnpack_round(const nn_dynamic_scale *scale, double value)
{
    return nn_to_int(nearbyintf((float)value * scale->inverse) + (float)scale->zero_point);
}

/* Fills the item's places in `rounded`, and gives that tensor the item's scale. */
static void round_item(nn_strip item, const nn_linear_plan *plan, nn_tensor *rounded)
{
    bool as_xnnpack = plan->input_rounding == NN_INPUT_XNNPACK;
    nn_dynamic_scale scale = nn_hybrid_scale(plan, item_range(item, plan->item_size));
    rounded->quant = (nn_quant){.scale = scale.scale, .zero_point = scale.zero_point};
    for (size_t k = 0; k < plan->item_size; k++) {
        size_t i = item.first + k * item.stride;
        double x = nn_real_at(item.tensor, i).value;
        nn_store_int(rounded, i,
                     as_xnnpack ? xnnpack_round(&scale, x) : nn_dynamic_round(&scale, x));
    }
}

static void blur_item(nn_strip item, const nn_linear_plan *plan, nn_tensor *blurred)
{
    nn_bounds range = item_range(item, plan->item_size);
    double peak = fmax(-range.low, range.high);
    nn_real *values = blurred->data;
    for (size_t k = 0; k < plan->item_size; k++) {
        size_t i = item.first + k * item.stride;
        values[i] = nn_real_at(item.tensor, i);
        values[i].error += nn_dynamic_error(fabs(values[i].value) + values[i].error, peak);
    }
}

static nn_real hybrid_at(const nn_call *c, const nn_tensor *rounded, size_t i)
{
    const nn_linear_form *form = c->op->detail;
    const nn_linear_plan *plan = c->state;
    const nn_tensor *w = c->in[NN_LINEAR_WEIGHTS], *bias = c->in[NN_LINEAR_BIAS];
    size_t channel = i % plan->channels;

    nn_int_sum sum = nn_int_sum_start(c->profile, nn_types[w->type].size == 1 ? NN_I8 : NN_I16, 0);
    form->products(c, i, &(nn_products){rounded, w, .integer = &sum});
    float total = (float)nn_int_sum_total(&sum);
    float sx = rounded->quant.scale, sw = nn_weight_scale(w, channel);

    nn_real y = nn_exact(plan->scales_in_turn ? total * sw * sx : total * (sw * sx));
    if (bias)
        y = nn_add(c->math, y, nn_real_at(bias, channel));
    return nn_activate(c->math, y, c->params->activation);
}

nn_status nn_run_hybrid(const nn_call *c, size_t begin, size_t end)
{
    const nn_linear_plan *plan = c->state;
    bool shadow = c->math->mode == NN_MATH_SHADOW;
    bool rounds = !shadow && plan->input_rounding != NN_INPUT_UNROUNDED;
    nn_tensor x = *c->in[NN_LINEAR_X];
    if (shadow || rounds)
        x = (nn_tensor){.type = shadow ? NN_SHADOW : NN_I8, .shape = x.shape, .data = c->scratch};

    for (size_t item = begin; item < end; item++) {
        if (shadow)
            blur_item(nn_hybrid_item(c, item), plan, &x);
        else if (rounds)
            round_item(nn_hybrid_item(c, item), plan, &x);
        size_t outputs = nn_count(c->out[0]) / plan->items;
        for (size_t i = item * outputs; i < (item + 1) * outputs; i++)
            nn_store_real(c->math, c->out[0], i,
                          rounds ? hybrid_at(c, &x, i) : nn_linear_real_of(c, &x, i));
    }
    return NN_OK;
}
