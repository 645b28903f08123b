/* Repairs of weight scales and biases. Each keeps the real values that the file states. */
#include "validate/check/rule.h"

/* A bias of zeros at the scale of x times `weights`, which is NULL for a float one. */
static nn_status new_bias(nn_checker *c, const nn_layer_view *v, const nn_tensor *weights,
                          nn_type type, nn_tensor *bias)
{
    *bias = (nn_tensor){type, v->bias ? v->bias->shape : NN_SHAPE(v->channels)};
    NN_TRY(nn_tensor_alloc(bias, &c->arena, c->error));
    if (!weights)
        return NN_OK;
    float *scales;
    NN_NEW(&c->arena, c->error, scales, v->channels);
    for (size_t k = 0; k < v->channels; k++)
        scales[k] = (float)(v->x->quant.scale * nn_stated_scale(weights, k));
    bias->quant.scale = scales[0];
    if (weights->quant.channels > 0)
        bias->quant = (nn_quant){scales[0], 0, v->channels, bias->shape.rank - 1, scales};
    return NN_OK;
}

/* False if a value has no code at its new scale. */
static bool requantize(const nn_layer_view *v, nn_tensor *bias)
{
    for (size_t k = 0; k < v->channels; k++) {
        double from = nn_stated_scale(v->bias, k), to = nn_stated_scale(bias, k);
        double code = (double)nn_int_at(v->bias, k) - nn_zero_point_of(v->bias, k);
        if (!nn_is_sound_scale(to))
            return false;
        /* Without a scale, the codes mean what the kernels take them to mean. */
        if (nn_is_sound_scale(from))
            code = round(code * from / to);
        else if (!nn_is_sound_scale(nn_stated_scale(v->weights, k)))
            code = 0;
        if (!(fabs(code) < (double)nn_types[bias->type].max))
            return false;
        nn_store_int(bias, k, (int64_t)code);
    }
    return true;
}

static bool is_in_file(const nn_checker *c, int id)
{
    return c->g->graph->values[id].role == NN_CONSTANT;
}

static bool has_sound_scales(const nn_layer_view *v)
{
    for (size_t k = 0; k < v->channels; k++)
        if (!nn_is_sound_scale(nn_stated_scale(v->weights, k)))
            return false;
    return true;
}

/* Gives the weights' empty channels a scale. False if a channel with a bad scale is not empty. */
static bool rescale_empty_channels(const nn_layer_view *v, float *scales)
{
    /* With this multiplier, a bias is exact to a 256th of an output step. */
    double scale =
        v->is_scaled && nn_has_one_scale(v->y) ? v->y->quant.scale / 256.0 / v->x->quant.scale : 1;
    for (size_t k = 0; k < v->channels; k++) {
        scales[k] = (float)nn_stated_scale(v->weights, k);
        if (nn_is_sound_scale(scales[k]))
            continue;
        scales[k] = scale < 1e30 ? (float)scale : 1;
        if (v->channel[k].low != 0 || v->channel[k].high != 0 || !nn_is_sound_scale(scales[k]))
            return false;
    }
    return true;
}

static const nn_repair *repair_of_weights(const nn_checker *c, const nn_layer_view *v)
{
    for (size_t r = 0; r < c->report.repair_count; r++) {
        const nn_repair *repair = &c->report.repairs[r];
        if (repair->graph == c->g->index && repair->layer == v->position &&
            repair->value == v->weights_id)
            return repair;
    }
    return NULL;
}

/* The weights as they are after any repair so far. */
static const nn_tensor *repaired_weights(const nn_checker *c, const nn_layer_view *v)
{
    const nn_repair *repair = repair_of_weights(c, v);
    if (repair)
        return &repair->tensor;
    return has_sound_scales(v) ? v->weights : NULL;
}

/* `bias` is left without data if the repair cannot be made. */
static nn_status rescaled_bias(nn_checker *c, const nn_layer_view *v, const nn_tensor *weights,
                               nn_tensor *bias)
{
    *bias = (nn_tensor){0};
    if (!weights || !nn_has_plain_bias(v) || !is_in_file(c, v->bias_id))
        return NN_OK;
    NN_TRY(new_bias(c, v, weights, v->bias->type, bias));
    if (!requantize(v, bias))
        bias->data = NULL;
    return NN_OK;
}

nn_status nn_repair_bias_scale(nn_checker *c, const nn_layer_view *v)
{
    nn_tensor bias;
    if (!v->is_scaled)
        return NN_OK;
    NN_TRY(rescaled_bias(c, v, repaired_weights(c, v), &bias));
    return bias.data ? nn_add_repair(c, v, NN_REPAIR_CONSTANT, v->bias_id, bias) : NN_OK;
}

nn_status nn_repair_zero_scale(nn_checker *c, const nn_layer_view *v)
{
    if (!v->channel || !is_in_file(c, v->weights_id) || repair_of_weights(c, v) ||
        (v->weights->quant.channels > 0 && v->weights->quant.axis != v->channel_axis))
        return NN_OK;
    if (has_sound_scales(v))
        return v->bias && c->g->marked[v->bias_id] ? nn_repair_bias_scale(c, v) : NN_OK;

    float *scales;
    NN_NEW(&c->arena, c->error, scales, v->channels);
    if (!rescale_empty_channels(v, scales))
        return NN_OK;
    nn_tensor weights = *v->weights, bias = {0};
    weights.data = NULL;
    weights.quant.scale = scales[0];
    weights.quant.scales = weights.quant.channels > 0 ? scales : NULL;
    if (v->bias && !nn_is_float(v->bias)) {
        NN_TRY(rescaled_bias(c, v, &weights, &bias));
        if (!bias.data)
            return NN_OK;
        NN_TRY(nn_add_repair(c, v, NN_REPAIR_CONSTANT, v->bias_id, bias));
    }
    return nn_add_repair(c, v, NN_REPAIR_CONSTANT, v->weights_id, weights);
}

nn_status nn_repair_missing_bias(nn_checker *c, const nn_layer_view *v)
{
    const nn_tensor *weights = v->is_scaled ? repaired_weights(c, v) : NULL;
    if (!v->x || (!nn_is_float(v->x) && !weights))
        return NN_OK;
    nn_type wide = nn_types[v->x->type].size == 2 ? NN_I64 : NN_I32;
    nn_tensor bias;
    NN_TRY(new_bias(c, v, weights, nn_is_float(v->x) ? v->x->type : wide, &bias));
    return nn_add_repair(c, v, NN_REPAIR_ADD_BIAS, NN_OMITTED, bias);
}
