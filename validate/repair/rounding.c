#include "validate/repair/rounding.h"

#include "interp/requantize.h"
#include "validate/compare/compare.h"
#include "validate/repair/ranges.h"
#include "validate/repair/weights.h"

/* An int32 bias stays within this, which leaves as much again for the sum. */
static const double most_bias = 0x1p30;

typedef struct {
    const nn_study *s;
    const nn_weights *w;
    nn_layer_choice choice;
    const nn_tensor *x;
    const float *in_factors, *out_factors;
    nn_type bias_type;
    float *values; /* the weights that are wanted */
    double *bias;
    nn_arena *arena, *scratch;
    nn_error *error;
} rounder;

nn_status nn_round_into(nn_tensor *t, const double *values, nn_arena *arena, nn_error *error)
{
    NN_TRY(nn_tensor_alloc(t, arena, error));
    for (size_t i = 0, count = nn_count(t); i < count; i++) {
        size_t c = nn_channel_of(t, i);
        if (nn_is_float(t))
            ((float *)t->data)[i] = (float)values[i];
        else
            nn_store_int(
                t, i, nn_to_int(nearbyint(values[i] / nn_scale_of(t, c)) + nn_zero_point_of(t, c)));
    }
    return NN_OK;
}

/* The least scale of a channel's weights at which its bias fits. */
static double least_scale(const rounder *r, size_t c)
{
    return r->bias && r->bias_type == NN_I32 && nn_is_quantized(r->x)
               ? fabs(r->bias[c]) / (r->x->quant.scale * most_bias)
               : 0;
}

static bool does_bias_fit(const rounder *r)
{
    for (size_t c = 0; c < r->w->channels; c++)
        if (least_scale(r, c) > 1.5 * nn_scale_of(r->w->old, c))
            return false;
    return true;
}

static float scale_for(const rounder *r, double peak, double least)
{
    double scale = fmax(peak / r->s->weight_limit, least);
    return (float)(r->s->has_powers_of_two && scale > 0 ? exp2(ceil(log2(scale))) : scale);
}

/* Weights with one scale keep a zero point if they had one. */
static nn_status choose_scales(const rounder *r, nn_tensor *t)
{
    const nn_weights *w = r->w;
    int32_t centre = t->type == NN_U8 ? 128 : 0;
    float *peaks, low = 0, high = 0;
    double least = 0;
    NN_NEW(r->arena, r->error, peaks, w->channels);
    for (size_t o = 0, at = 0; o < w->outer; o++)
        for (size_t c = 0; c < w->channels; c++)
            for (size_t end = at + w->inner; at < end; at++) {
                float value = r->values[at];
                peaks[c] = fabsf(value) > peaks[c] ? fabsf(value) : peaks[c];
                low = value < low ? value : low;
                high = value > high ? value : high;
            }
    for (size_t c = 0; c < w->channels; c++)
        least = fmax(least, least_scale(r, c));
    t->quant = (nn_quant){
        high > low ? scale_for(r, fmaxf(-low, high), least) : nn_scale_of(w->old, 0), centre};
    if (!r->choice.by_channel && w->old->quant.channels == 0) {
        nn_quant offset = nn_steps_for(r->s, t->type, (nn_bounds){low, high}, false).quant;
        if (w->old->quant.zero_point != centre && r->s->weight_limit == INT8_MAX &&
            offset.scale >= least)
            t->quant = offset;
        return NN_OK;
    }
    /* A channel of next to nothing would get a multiplier that some back ends refuse. */
    for (size_t c = 0; c < w->channels; c++)
        peaks[c] = scale_for(r, peaks[c], fmax(least_scale(r, c), t->quant.scale * 0x1p-12));
    t->quant = (nn_quant){peaks[0], centre, w->channels, w->axis, peaks};
    return NN_OK;
}

static nn_status round_weights(const rounder *r, nn_tensor *t)
{
    const nn_weights *w = r->w;
    *t = (nn_tensor){w->old->type, w->old_values->shape, .data = r->values};
    if (r->choice.width == NN_WIDTH_FLOAT) {
        t->type = NN_F32;
        return nn_tensor_copy(t, t, r->arena, r->error);
    }
    NN_TRY(choose_scales(r, t));
    NN_TRY(nn_tensor_alloc(t, r->arena, r->error));
    int zero = t->quant.zero_point, min = (int)nn_types[t->type].min,
        max = (int)nn_types[t->type].max;
    uint8_t *codes = t->data;
    for (size_t o = 0, at = 0; o < w->outer; o++)
        for (size_t c = 0; c < w->channels; c++) {
            float inverse = 1 / nn_scale_of(t, c);
            for (size_t end = at + w->inner; at < end; at++) {
                float steps = r->values[at] * inverse;
                int code = (int)(steps + copysignf(0.5F, steps)) + zero;
                codes[at] = (uint8_t)(code < min ? min : code > max ? max : code);
            }
        }
    return NN_OK;
}

/* Takes out what the weights' errors add to each channel on the mean input. */
static nn_status correct_bias(const rounder *r, const nn_tensor *weights)
{
    const nn_weights *w = r->w;
    const nn_seen *seen = &r->s->values[w->x].seen;
    double *means;
    nn_tensor rounded;
    NN_NEW(r->scratch, r->error, means, w->inputs);
    for (size_t k = 0; k < w->inputs; k++)
        means[k] = seen->sums[k] * (double)w->inputs / seen->count *
                   (r->in_factors ? r->in_factors[k] : 1);
    NN_TRY(nn_real_copy(weights, NN_F32, &rounded, r->scratch, r->error));
    for (size_t o = 0, at = 0; o < w->outer; o++)
        for (size_t c = 0; c < w->channels; c++)
            for (size_t i = 0; i < w->inner; i++, at++)
                r->bias[c] -= (((const float *)rounded.data)[at] - r->values[at]) *
                              means[nn_input_channel(w, o, c, i)];
    return NN_OK;
}

static nn_status round_bias(const rounder *r, const nn_tensor *weights, nn_tensor *t)
{
    size_t channels = r->w->channels;
    *t = (nn_tensor){r->bias_type, NN_SHAPE(channels)};
    if (nn_type_in(t->type, NN_QUANTIZED)) {
        nn_bounds range = {0, 0};
        for (size_t c = 0; c < channels; c++)
            range = (nn_bounds){fmin(range.low, r->bias[c]), fmax(range.high, r->bias[c])};
        t->quant = nn_steps_for(r->s, t->type, range, true).quant;
    } else if (!nn_is_float(t)) {
        float *scales;
        NN_NEW(r->arena, r->error, scales, channels);
        for (size_t c = 0; c < channels; c++)
            scales[c] = r->x->quant.scale * nn_scale_of(weights, c);
        t->quant = (nn_quant){scales[0], 0, weights->quant.channels, 0,
                              weights->quant.channels ? scales : NULL};
    }
    return nn_round_into(t, r->bias, r->arena, r->error);
}

static nn_type bias_type_for(const rounder *r, size_t layer)
{
    const nn_tensor *old = r->w->old_bias;
    if (!old || r->choice.width == NN_WIDTH_FLOAT || nn_is_float(old) ||
        (!nn_is_quantized(r->x) && !nn_type_in(old->type, NN_QUANTIZED)))
        return NN_F32;
    const nn_node *node = nn_working_node(r->s->graph, &r->s->graph->layers[layer]);
    bool widens = r->choice.width == NN_WIDTH_16_BITS && !r->s->is_onnx &&
                  !node->params.linear.declares_int32_bias;
    return widens ? NN_I64 : old->type;
}

static nn_status round_both(rounder *r, nn_new_weights *result)
{
    const nn_weights *w = r->w;
    if (w->bias) {
        NN_NEW(r->scratch, r->error, r->bias, w->channels);
        for (size_t c = 0; c < w->channels; c++)
            r->bias[c] = w->bias[c] * (r->out_factors ? r->out_factors[c] : 1);
    }
    bool has_new_input = !nn_same_steps(r->x, nn_old_steps(r->s, w->x));
    bool has_new_weights = r->choice.by_channel || r->in_factors || r->out_factors ||
                           r->choice.width == NN_WIDTH_FLOAT ||
                           (has_new_input && !does_bias_fit(r));
    if (has_new_weights || r->choice.corrects_bias)
        NN_TRY(nn_real_weights(w, r->in_factors, r->out_factors, &r->values, r->scratch, r->error));
    if (has_new_weights)
        NN_TRY(round_weights(r, &result->weights));
    if (!r->bias || !(has_new_weights || has_new_input || r->choice.corrects_bias))
        return NN_OK;
    if (r->choice.corrects_bias)
        NN_TRY(correct_bias(r, has_new_weights ? &result->weights : w->old_values));
    return round_bias(r, has_new_weights ? &result->weights : w->old, &result->bias);
}

nn_status nn_round_weights(const nn_study *s, const nn_recipe *recipe, size_t layer,
                           const nn_tensor *x, nn_new_weights *result, nn_arena *arena)
{
    const nn_weights *w = s->layers[layer].weights;
    nn_arena scratch = {arena->allocator};
    rounder r = {s,
                 w,
                 recipe->layers[layer],
                 x,
                 recipe->values[w->x].factors,
                 recipe->values[nn_result_of(s, layer)].factors,
                 .arena = arena,
                 .scratch = &scratch,
                 .error = s->error};
    /* A dynamic product's noise is that of its input, so in float it keeps its small weights. */
    if (w->scale_layer >= 0 && r.choice.width == NN_WIDTH_FLOAT)
        r.choice = (nn_layer_choice){.by_channel = true};
    r.bias_type = bias_type_for(&r, layer);
    *result = (nn_new_weights){0};
    nn_status status = round_both(&r, result);
    nn_arena_free(&scratch);
    return status;
}
