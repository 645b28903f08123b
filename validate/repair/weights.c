#include "validate/repair/weights.h"

#include "validate/compare/compare.h"

#include <string.h>

static const nn_tensor *constant_at(const nn_plan *plan, nn_ids ids, size_t k)
{
    if (k >= ids.count || ids.id[k] == NN_OMITTED || !nn_plan_is_constant(plan, ids.id[k]))
        return NULL;
    const nn_tensor *t = nn_plan_tensor(plan, ids.id[k]);
    return t->data && nn_type_in(t->type, NN_NUMBERS) && nn_count(t) > 0 ? t : NULL;
}

/* An ONNX layer whose result is float dequantizes its operands by nodes of its own. */
static const nn_tensor *before_dequantizing(const nn_study *s, const nn_layer *layer, int id)
{
    const nn_plan *plan = s->plans.quantized;
    for (size_t n = layer->node_count; n-- > 0 && nn_is_float(nn_plan_tensor(plan, id));) {
        const nn_node *node = &s->graph->nodes[layer->first_node + n];
        if (nn_ids_have(node->out, id) && node->in.count > 0 && node->in.id[0] != NN_OMITTED)
            id = node->in.id[0];
    }
    return nn_plan_tensor(plan, id);
}

static size_t position_in(nn_ids ids, int id)
{
    size_t k = 0;
    while (k < ids.count && ids.id[k] != id)
        k++;
    return k;
}

static bool lay_out(const nn_study *s, const nn_node *node, nn_weights *w)
{
    const nn_shape *shape = &w->old_values->shape;
    const char *op = node->op->name;
    bool is_product = strstr(op, "FULLY_CONNECTED") || strstr(op, "BATCH_MATMUL");
    if ((!is_product && !strstr(op, "CONV_2D")) || shape->rank != (is_product ? 2 : 4) ||
        node->params.linear.transpose_x)
        return false;
    w->is_depthwise = strstr(op, "DEPTHWISE") != NULL;
    w->is_transposed = strstr(op, "TRANSPOSE") != NULL;
    w->axis = w->is_depthwise ? 3 : strstr(op, "BATCH_MATMUL") && !node->params.linear.transpose_w;
    w->outer = nn_span(shape, 0, w->axis);
    w->channels = shape->dim[w->axis];
    w->inner = nn_span(shape, w->axis + 1, shape->rank);
    w->depth = w->is_depthwise ? 1 : w->axis > 0 ? w->outer : shape->dim[shape->rank - 1];
    w->inputs =
        is_product ? w->depth : nn_last_dim(nn_plan_tensor(s->plans.quantized, node->in.id[0]));
    size_t groups = w->inputs / w->depth;
    if (groups == 0 || w->inputs % w->depth != 0 || w->channels % groups != 0 ||
        (w->is_transposed && groups > 1))
        return false;
    w->group_channels = w->channels / groups;
    return true;
}

static const nn_layer *only_reader(const nn_study *s, const nn_layer *layer, const char *op)
{
    if (!layer || layer->out.count != 1)
        return NULL;
    nn_layer_list readers = nn_readers_of(&s->index, layer->out.id[0]);
    const nn_layer *reader = readers.count == 1 ? &s->graph->layers[readers.at[0]] : NULL;
    return reader && strcmp(reader->source_op, op) == 0 ? reader : NULL;
}

/* ONNX Runtime's dynamic quantizer writes Cast(MatMulInteger) x (input's scale x weights' scale).
 * Returns the layer that gives the float result, or NULL. */
static const nn_layer *find_dynamic_scale(const nn_study *s, const nn_layer *layer, nn_weights *w)
{
    const nn_layer *cast = only_reader(s, layer, "Cast"), *last = only_reader(s, cast, "Mul");
    if (!last || last->in.count != 2 || layer->in.count != 4)
        return NULL;
    w->scale_layer = s->graph->values[last->in.id[last->in.id[0] == cast->out.id[0]]].layer;
    const nn_layer *scaling = w->scale_layer < 0 ? NULL : &s->graph->layers[w->scale_layer];
    if (only_reader(s, scaling, "Mul") != last || strcmp(scaling->source_op, "Mul") != 0)
        return NULL;
    w->scale_operand = constant_at(s->plans.quantized, scaling->in, 0) == NULL;
    const nn_tensor *scale = constant_at(s->plans.quantized, scaling->in, w->scale_operand);
    return scale && scale->type == NN_F32 && nn_count(scale) == 1 && w->old->quant.channels == 0
               ? last
               : NULL;
}

static nn_status give_dynamic_scale(nn_study *s, nn_weights *w)
{
    nn_ids in = s->graph->layers[w->scale_layer].in;
    nn_tensor *scaled;
    NN_NEW(s->arena, s->error, scaled, 1);
    *scaled = *w->old;
    scaled->quant.scale =
        (float)nn_real_at(constant_at(s->plans.quantized, in, w->scale_operand), 0).value;
    w->old = w->old_values = scaled;
    return NN_OK;
}

/* A quantizer that folded a batch norm, or equalized, has made other weights of them. Rounding
 * moves a weight by a step at most, and clipping only a few by more. */
static nn_status are_rounded_from(const nn_study *s, const nn_weights *w, const nn_tensor *truth,
                                  nn_arena *scratch, bool *result)
{
    nn_tensor values;
    *result = false;
    if (!truth || truth->type != NN_F32 || !nn_alike_shapes(&truth->shape, &w->old_values->shape))
        return NN_OK;
    NN_TRY(nn_real_copy(w->old_values, NN_F32, &values, scratch, s->error));
    const float *a = truth->data, *b = values.data;
    size_t far = 0;
    for (size_t o = 0, at = 0; o < w->outer; o++)
        for (size_t c = 0; c < w->channels; c++) {
            float step = nn_scale_of(w->old, c);
            for (size_t end = at + w->inner; at < end; at++)
                far += isfinite(a[at]) ? fabsf(a[at] - b[at]) > step : nn_count(truth);
        }
    *result = far <= nn_count(truth) / 50;
    return NN_OK;
}

static nn_status find_truth(nn_study *s, const nn_pair *pair, const nn_node *node, nn_weights *w)
{
    const nn_plan *plan = s->plans.floating;
    const nn_graph *floating = nn_plan_graph(plan);
    const nn_node *partner = pair && pair->float_layer >= 0
                                 ? nn_working_node(floating, &floating->layers[pair->float_layer])
                                 : NULL;
    const nn_tensor *truth = partner ? constant_at(plan, partner->in, 1) : NULL;
    nn_arena scratch = {s->arena->allocator};
    bool is_source;
    nn_status status = are_rounded_from(s, w, truth, &scratch, &is_source);
    nn_arena_free(&scratch);
    NN_TRY(status);
    w->truth = truth && is_source ? truth->data : NULL;
    if (!w->old_bias)
        return NN_OK;

    /* The float bias serves unless an Add after the float layer was folded into this one. */
    const nn_tensor *own = constant_at(s->plans.quantized, node->in, 2);
    const nn_tensor *bias = w->truth ? constant_at(plan, partner->in, 2) : NULL;
    for (size_t k = 0; bias && k < pair->step_count; k++)
        if (nn_names_operator("ADD SUB MUL", floating->layers[pair->steps[k]].source_op))
            bias = NULL;
    bias = bias && nn_count(bias) == w->channels ? bias : own;
    NN_NEW(s->arena, s->error, w->bias, w->channels);
    for (size_t c = 0; c < w->channels; c++)
        w->bias[c] = nn_real_at(bias, c).value;
    return NN_OK;
}

static bool find_operands(const nn_study *s, const nn_layer *layer, const nn_node *node,
                          nn_weights *w)
{
    const nn_plan *plan = s->plans.quantized;
    w->operand = s->is_onnx ? 1 : position_in(layer->in, node->in.id[1]);
    w->x = s->is_onnx ? layer->in.id[0] : node->in.id[0];
    w->old = before_dequantizing(s, layer, node->in.id[1]);
    if (w->operand >= layer->in.count || !nn_type_in(w->old->type, NN_8_BITS) ||
        !nn_is_quantized(w->old) || s->graph->values[layer->in.id[w->operand]].stored_bits ||
        (w->old->quant.channels != 0 &&
         (w->old->quant.channels != w->channels ||
          (w->old == w->old_values && w->old->quant.axis != w->axis))))
        return false;
    if (node->in.count < 3 || node->in.id[2] == NN_OMITTED)
        return layer->in.count < 3 || !s->is_onnx || strcmp(layer->source_op, "MatMulInteger") == 0;
    w->bias_operand = s->is_onnx ? 2 : position_in(layer->in, node->in.id[2]);
    w->old_bias = constant_at(plan, layer->in, w->bias_operand);
    const nn_tensor *own = constant_at(plan, node->in, 2);
    return w->old_bias && own && nn_count(own) == w->channels &&
           (nn_is_float(own) || nn_is_quantized(own));
}

static bool takes_channel_scales(const nn_study *s, const nn_node *node, const nn_weights *w,
                                 const nn_target *target)
{
    const char *op = node->op->name;
    if (target && (nn_words_have(target->rules, "scale-not-pow2") ||
                   (nn_words_have(target->rules, "fc-per-channel") && !strstr(op, "CONV_2D"))))
        return false;
    return w->channels > 1 &&
           (s->is_onnx || (w->old->type == NN_I8 && !strstr(op, "BATCH_MATMUL")));
}

nn_status nn_find_weights(nn_study *s, size_t position, const nn_target *target)
{
    const nn_layer *layer = &s->graph->layers[position], *last = layer;
    const nn_node *node = nn_working_node(s->graph, layer);
    nn_weights w = {.scale_layer = -1, .float_x = -1};
    if (!node || (s->is_onnx &&
                  !nn_words_have("Conv ConvTranspose Gemm MatMul MatMulInteger", layer->source_op)))
        return NN_OK;
    w.old_values = constant_at(s->plans.quantized, node->in, 1);
    if (!w.old_values || !lay_out(s, node, &w) || !find_operands(s, layer, node, &w))
        return NN_OK;
    if (strcmp(layer->source_op, "MatMulInteger") == 0) {
        last = find_dynamic_scale(s, layer, &w);
        if (!last)
            return NN_OK;
        NN_TRY(give_dynamic_scale(s, &w));
        w.result_layer = (size_t)(last - s->graph->layers);
        int writer = s->graph->values[w.x].layer;
        if (writer >= 0 && strcmp(s->graph->layers[writer].source_op, "DynamicQuantizeLinear") == 0)
            w.float_x = s->graph->layers[writer].in.id[0];
    }
    w.takes_channel_scales = takes_channel_scales(s, node, &w, target);
    NN_TRY(find_truth(s, s->layers[last - s->graph->layers].pair, node, &w));
    NN_NEW(s->arena, s->error, s->layers[position].weights, 1);
    *s->layers[position].weights = w;
    return NN_OK;
}

nn_status nn_real_weights(const nn_weights *w, const float *in_factors, const float *out_factors,
                          float **values, nn_arena *arena, nn_error *error)
{
    nn_tensor own = {.data = (void *)w->truth};
    if (!w->truth)
        NN_TRY(nn_real_copy(w->old_values, NN_F32, &own, arena, error));
    *values = own.data;
    if (!in_factors && !out_factors)
        return NN_OK;
    const float *from = own.data;
    NN_NEW(arena, error, *values, nn_count(w->old_values));
    for (size_t o = 0, at = 0; o < w->outer; o++)
        for (size_t c = 0; c < w->channels; c++)
            for (size_t i = 0; i < w->inner; i++, at++)
                (*values)[at] = from[at] * (out_factors ? out_factors[c] : 1) /
                                (in_factors ? in_factors[nn_input_channel(w, o, c, i)] : 1);
    return NN_OK;
}
