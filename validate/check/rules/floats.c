/* Static rules on float layers and constants. */
#include "validate/check/rule.h"

#include <string.h>

static void mark_floats(const nn_checker *c, nn_ids ids, bool *flags)
{
    for (size_t k = 0; k < ids.count; k++)
        if (ids.id[k] != NN_OMITTED && nn_is_float(c->g->tensors[ids.id[k]]))
            flags[ids.id[k]] = true;
}

static bool any_marked(nn_ids ids, const bool *flags)
{
    for (size_t k = 0; k < ids.count; k++)
        if (ids.id[k] != NN_OMITTED && flags[ids.id[k]])
            return true;
    return false;
}

/* An ONNX layer takes in the DequantizeLinear before it and the QuantizeLinear after it. */
static bool is_group_edge(const nn_checker *c, int id)
{
    return c->model->source == NN_SOURCE_ONNX && id != NN_OMITTED &&
           nn_is_quantized(c->g->tensors[id]) && !c->g->constant[id];
}

static nn_status float_island(nn_checker *c)
{
    const nn_graph *graph = c->g->graph;
    bool *was_integer = c->g->marked, *will_be_integer;
    NN_NEW(&c->arena, c->error, will_be_integer, graph->value_count);
    for (size_t l = graph->layer_count; l-- > 0;) {
        const nn_layer_view *v = &c->g->views[l];
        if (nn_layer_is(v, "QUANTIZE") || is_group_edge(c, v->y_id) ||
            any_marked(v->layer->out, will_be_integer))
            mark_floats(c, v->layer->in, will_be_integer);
    }
    for (size_t l = 0; l < graph->layer_count; l++) {
        const nn_layer_view *v = &c->g->views[l];
        bool follows = any_marked(v->layer->in, was_integer);
        int first = v->layer->in.count > 0 ? v->layer->in.id[0] : NN_OMITTED;
        if (follows || is_group_edge(c, first) ||
            (nn_layer_is(v, "DEQUANTIZE") && !v->makes_constants && v->x && nn_is_integer(v->x)))
            mark_floats(c, v->layer->out, was_integer);
        if (nn_layer_is(v, "FAKE_QUANT"))
            NN_TRY(nn_find(c, v, NN_OMITTED, "a FAKE_QUANT is left from training"));
        else if (follows && !is_group_edge(c, v->x_id) &&
                 any_marked(v->layer->out, will_be_integer))
            NN_TRY(
                nn_find(c, v, NN_OMITTED, "it runs in float between a DEQUANTIZE and a QUANTIZE"));
    }
    return NN_OK;
}

const nn_check_rule nn_check_float_island = {
    "float-island",
    NN_SEVERITY_WARNING,
    .condition = "A float layer lies between a DEQUANTIZE of an activation and a QUANTIZE, or a "
                 "FAKE_QUANT remains.",
    .harm = "An integer NPU has to hand over to the CPU and back.",
    .fix = "Convert with integer operators only.",
    .graph = float_island,
};

static const nn_tensor *float_constant(const nn_checker *c, int id)
{
    const nn_value *value = &c->g->graph->values[id];
    return value->role == NN_CONSTANT && value->tensor.data && nn_is_float(&value->tensor)
               ? &value->tensor
               : NULL;
}

static nn_status nonfinite_constant(nn_checker *c, const nn_layer_view *v, int id)
{
    const nn_tensor *t = float_constant(c, id);
    size_t count = t ? nn_count(t) : 0, nans = 0, infinities = 0;
    for (size_t i = 0; i < count; i++) {
        double value = nn_real_at(t, i).value;
        nans += isnan(value) != 0;
        infinities += isinf(value) != 0;
    }
    if (nans > 0)
        return nn_find(c, v, id, "%zu of a constant's %zu values are NaN", nans, count);
    if (infinities > 0)
        return nn_find_as(c, NN_SEVERITY_WARNING, v, id,
                          "%zu of a constant's %zu values are infinite", infinities, count);
    return NN_OK;
}

const nn_check_rule nn_check_nonfinite_constant = {
    "nonfinite-constant",
    NN_SEVERITY_ERROR,
    .condition = "A float constant holds NaN. Infinity is a warning.",
    .harm = "It spreads through the graph, and ruins calibration.",
    .fix = "Repair the weights, and use finite masks.",
    .tensor = nonfinite_constant,
};

static bool vanishes(double value)
{
    return value != 0 && fabs(value) <= 0x1p-25;
}

static nn_status fp16_constant(nn_checker *c, const nn_layer_view *v, int id)
{
    if (id == v->y_id && v->node && nn_is_float(v->y) && vanishes(v->node->params.epsilon))
        return nn_find(c, v, NN_OMITTED, "the layer's epsilon, %g, is 0 in float16",
                       v->node->params.epsilon);
    const nn_tensor *t = float_constant(c, id);
    size_t count = t ? nn_count(t) : 0, large = 0;
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        double value = nn_real_at(t, i).value;
        if (!isfinite(value) || fabs(value) < NN_FLOAT16_OVERFLOW)
            continue;
        large++;
        largest = fabs(value) > fabs(largest) ? value : largest;
    }
    if (large > 0)
        return nn_find(c, v, id,
                       "%zu of a constant's %zu values, up to %g, are infinite in float16", large,
                       count, largest);
    if (count == 1 && vanishes(nn_real_at(t, 0).value))
        return nn_find(c, v, id, "the constant %g is 0 in float16", nn_real_at(t, 0).value);
    return NN_OK;
}

const nn_check_rule nn_check_fp16_constant = {
    "fp16-constant",
    NN_SEVERITY_WARNING,
    NN_FOR_FLOAT16,
    .condition = "A finite constant has a magnitude of 65,520 or more; or a scalar, such as an "
                 "epsilon, is not 0 and has one of 2^-25 or less.",
    .harm = "It becomes infinity, or 0 ahead of a division.",
    .fix = "Clamp masks, and raise the epsilon.",
    .tensor = fp16_constant,
};

static nn_status float_on_npu(nn_checker *c, const nn_layer_view *v)
{
    if (!nn_needs_placing(v) || !v->x || !nn_is_float(v->x) ||
        nn_layer_is(v, "QUANTIZE DEQUANTIZE"))
        return NN_OK;
    const char *format = c->target->floats ? nn_format_name(c->target->floats) : NULL;
    if (!nn_layer_computes(v)) {
        if (!format)
            nn_fall_back(c, v, "its data is float");
        return NN_OK;
    }
    const char *type = nn_types[v->x->type].name;
    const char *weights =
        v->node && strstr(v->node->op->name, "HYBRID") ? ", although the weights are integers" : "";
    if (format)
        return nn_find(c, v, NN_OMITTED, "the activations are %s%s; the target computes in %s",
                       type, weights, format);
    return nn_refuse(c, v, NN_OMITTED, "the activations are %s%s", type, weights);
}

const nn_check_rule nn_check_float_on_npu = {
    "float-on-npu",
    NN_SEVERITY_WARNING,
    NN_FOR_SOME_TARGETS,
    .condition = "An arithmetic layer has float activations, with or without 8-bit weights.",
    .harm = "It runs on the CPU or the GPU, or in float16.",
    .fix = "Quantize the activations too.",
    .layer = float_on_npu,
};
