/* Sorts a quantized model's layers and tensors by what a repair may do to them. Operators are named
 * as in .tflite files, which covers their ONNX counterparts. */
#include "validate/repair/study.h"

#include "interp/write.h"
#include "validate/multiply_adds.h"
#include "validate/repair/weights.h"

#include <math.h>
#include <string.h>

#define WEIGHTED "CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED TRANSPOSE_CONV BATCH_MATMUL "
#define RESHAPES "RESHAPE SQUEEZE EXPAND_DIMS "
#define MOVES                                                                                      \
    RESHAPES "TRANSPOSE CONCATENATION PAD PADV2 MIRROR_PAD SLICE STRIDED_SLICE SPLIT SPLIT_V "     \
             "GATHER PACK UNPACK TILE BROADCAST_TO SPACE_TO_DEPTH DEPTH_TO_SPACE "                 \
             "SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND SELECT SELECT_V2 "
#define POOLS "AVERAGE_POOL_2D MAX_POOL_2D RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR "
#define FIXED_RANGES "SOFTMAX LOGISTIC TANH L2_NORMALIZATION LOG_SOFTMAX "
#define CONVERSIONS "QUANTIZE DEQUANTIZE "

/* A tied layer's constant is rounded again whenever the scale moves, so a table is left alone. */
enum { MOST_TIED_CONSTANTS = 1 << 16 };

static bool is(const nn_layer *layer, const char *names)
{
    return nn_names_operator(names, layer->source_op);
}

const nn_tensor *nn_coded_constant(const nn_study *s, size_t layer, size_t operand)
{
    const nn_weights *w = s->layers[layer].weights;
    int id = s->graph->layers[layer].in.id[operand];
    bool is_zero_point = operand > 0 && strstr(s->graph->layers[layer].source_op, "uantizeLinear");
    if (id == NN_OMITTED || is_zero_point || !nn_plan_is_constant(s->plans.quantized, id) ||
        (w && (operand == w->operand || (w->old_bias && operand == w->bias_operand))))
        return NULL;
    const nn_tensor *t = nn_plan_tensor(s->plans.quantized, id);
    return t->data && nn_type_in(t->type, NN_QUANTIZED) ? t : NULL;
}

/* Whether each integer operand has a scale that is known here, and can be replaced. */
static bool has_plain_operands(const nn_study *s, size_t position, bool is_tied)
{
    const nn_layer *layer = &s->graph->layers[position];
    for (size_t k = 0; k < layer->in.count; k++) {
        int id = layer->in.id[k];
        const nn_tensor *t = nn_coded_constant(s, position, k);
        if (t &&
            (!nn_is_quantized(t) || t->quant.channels > 0 || s->graph->values[id].stored_bits ||
             s->graph->values[id].channels_last || (is_tied && nn_count(t) > MOST_TIED_CONSTANTS)))
            return false;
        if (id != NN_OMITTED && s->graph->values[id].role == NN_STATE)
            return false;
    }
    return true;
}

static bool has_coded_result(const nn_study *s, const nn_layer *layer)
{
    bool found = false;
    for (size_t k = 0; k < layer->out.count; k++)
        found |= nn_is_coded(s, layer->out.id[k]);
    return found;
}

static nn_scale_rule rule_for(const nn_study *s, size_t position)
{
    const nn_layer *layer = &s->graph->layers[position];
    const nn_node *node = nn_working_node(s->graph, layer);
    if (!node || node->op->kind == NN_CONTROLS ||
        (s->is_onnx &&
         (strncmp(layer->source_op, "QLinear", 7) == 0 || strstr(layer->source_op, "Integer") ||
          strstr(layer->source_op, "Extended") ||
          nn_words_have("QGemm QAttention DynamicQuantizeLinear", layer->source_op))))
        return NN_SCALES_PINNED;
    /* A bias is in units of the input's scale, so that can change only with it. */
    if (is(layer, WEIGHTED) && !s->layers[position].weights &&
        (layer->in.count > 2 || !nn_varies(s->plans.quantized, layer->in.id[layer->in.count - 1])))
        return NN_SCALES_PINNED;
    if (!has_coded_result(s, layer) && (s->is_onnx || is(layer, "DEQUANTIZE")))
        return NN_SCALES_FOLLOWED;
    bool is_tied = is(layer, MOVES POOLS "MAXIMUM MINIMUM REDUCE_MAX REDUCE_MIN RELU RELU6");
    if (!has_plain_operands(s, position, is_tied))
        return NN_SCALES_PINNED;
    if (is_tied)
        return NN_SCALES_TIED;
    return s->is_onnx || is(layer, WEIGHTED FIXED_RANGES
                            "QUANTIZE ADD SUB MUL MEAN SUM PRELU LEAKY_RELU HARD_SWISH GELU "
                            "SQUARED_DIFFERENCE RSQRT ARG_MAX ARG_MIN")
               ? NN_SCALES_FREE
               : NN_SCALES_PINNED;
}

static nn_bounds bounds_of(const nn_plan *plan, const nn_node *node)
{
    nn_bounds bounds = nn_activation_bounds(node->params.activation);
    const char *op = node->op->name;
    int last = node->in.count == 2 ? node->in.id[1] : NN_OMITTED;
    const nn_tensor *limit =
        last != NN_OMITTED && nn_plan_is_constant(plan, last) ? nn_plan_tensor(plan, last) : NULL;
    if (limit && limit->data && nn_count(limit) == 1 && nn_words_have("MAXIMUM MINIMUM", op))
        *(strcmp(op, "MAXIMUM") == 0 ? &bounds.low : &bounds.high) = nn_real_at(limit, 0).value;
    if (nn_words_have("RELU RELU6 RELU_0_TO_1", op))
        bounds = (nn_bounds){0, strcmp(op, "RELU6") == 0  ? 6
                                : strcmp(op, "RELU") == 0 ? INFINITY
                                                          : 1};
    return strcmp(op, "RELU1") == 0 ? (nn_bounds){-1, 1} : bounds;
}

static nn_bounds narrowed_by(const nn_plan *plan, size_t position, nn_bounds bounds)
{
    const nn_graph *graph = nn_plan_graph(plan);
    const nn_layer *layer = &graph->layers[position];
    for (size_t n = 0; n < layer->node_count; n++) {
        nn_bounds own = bounds_of(plan, &graph->nodes[layer->first_node + n]);
        bounds = (nn_bounds){fmax(bounds.low, own.low), fmin(bounds.high, own.high)};
    }
    return bounds;
}

/* Quantizers drop a ReLU that the range enforces. Returns whether this layer's was dropped. */
static bool find_clamp(nn_study *s, size_t position)
{
    const nn_pair *pair = s->layers[position].pair;
    nn_bounds wanted = {-INFINITY, INFINITY},
              own = narrowed_by(s->plans.quantized, position, wanted);
    for (size_t k = 0; pair && k < pair->step_count; k++)
        wanted = narrowed_by(s->plans.floating, pair->steps[k], wanted);
    s->values[nn_result_of(s, position)].clamp = wanted;
    return wanted.low > own.low || wanted.high < own.high;
}

static void find_widths(nn_study *s, size_t position, bool has_dropped_clamp,
                        const nn_target *target)
{
    const nn_layer *layer = &s->graph->layers[position];
    nn_studied_layer *l = &s->layers[position];
    int y = nn_result_of(s, position);
    bool has_floats = !(target && target->ops);
    l->takes_float = has_floats && l->weights && l->weights->float_x >= 0 && l->weights->truth;
    if (l->rule == NN_SCALES_PINNED || !nn_is_coded(s, y) || !l->pair ||
        is(layer, "ARG_MAX ARG_MIN"))
        return;
    bool are_bytes = true, are_signed = true, is_port = false;
    for (size_t k = 0; k < layer->in.count + layer->out.count; k++) {
        int id = k < layer->in.count ? layer->in.id[k] : layer->out.id[k - layer->in.count];
        are_bytes &= !nn_is_coded(s, id) || nn_type_in(nn_old_steps(s, id)->type, NN_8_BITS);
        are_signed &= !nn_is_coded(s, id) || nn_old_steps(s, id)->type == NN_I8;
        is_port |= k >= layer->in.count && nn_ids_have(s->graph->outputs, id);
    }
    /* A .tflite file's 16 bits are symmetric, so they enforce no ReLU. An NPU's floats are not
     * float32, which is what a trial measures. */
    l->takes_16_bits = are_bytes && nn_can_widen(nn_plan_model(s->plans.quantized), layer) &&
                       (s->is_onnx ? !is_port : are_signed && !has_dropped_clamp);
    l->takes_float =
        !has_dropped_clamp && has_floats && (s->is_onnx ? !is_port : !is(layer, "QUANTIZE"));
}

static bool transposes(const nn_study *s, const nn_layer *layer)
{
    for (size_t n = 0; n < layer->node_count; n++) {
        const nn_node *node = &s->graph->nodes[layer->first_node + n];
        const nn_tensor *t =
            nn_plan_tensor(s->plans.quantized, node->in.count > 0 && node->in.id[0] != NN_OMITTED
                                                   ? node->in.id[0]
                                                   : nn_result_of(s, (size_t)node->layer));
        if (strcmp(node->op->name, "TRANSPOSE") == 0 && !t->data && nn_count(t) > nn_last_dim(t) &&
            nn_count(t) > nn_last_dim(nn_plan_tensor(s->plans.quantized, node->out.id[0])))
            return true;
    }
    return false;
}

/* Sums and choices of tensors with the same channels do, and so do products with a constant. */
static bool keeps_channels(const nn_study *s, size_t position)
{
    const nn_layer *layer = &s->graph->layers[position];
    const nn_plan *plan = s->plans.quantized;
    size_t channels = nn_last_dim(nn_plan_tensor(plan, nn_result_of(s, position))), varying = 0;
    if (s->layers[position].rule == NN_SCALES_PINNED || layer->out.count != 1 ||
        transposes(s, layer))
        return false;
    if (s->layers[position].weights)
        return channels == s->layers[position].weights->channels;
    for (size_t k = 0; k < layer->in.count; k++) {
        int id = layer->in.id[k];
        const nn_tensor *t = id == NN_OMITTED ? NULL : nn_plan_tensor(plan, id);
        bool varies = t && nn_holds_reals(t) && nn_varies(plan, id);
        varying += varies;
        if (varies && nn_last_dim(t) != channels)
            return false;
        if (t && !varies && nn_holds_reals(t) && is(layer, "ADD SUB CONCATENATION") &&
            (!s->layers[position].is_addition || !nn_coded_constant(s, position, k) ||
             nn_last_dim(t) != channels ||
             s->graph->values[nn_result_of(s, position)].channels_last))
            return false;
    }
    return is(layer,
              RESHAPES POOLS CONVERSIONS "ADD SUB CONCATENATION PAD MEAN RELU RELU6 LEAKY_RELU") ||
           (varying == 1 && is(layer, "MUL PRELU") &&
            strcmp(layer->source_op, "BatchNormalization") != 0);
}

static double multiply_adds_of(const nn_study *s, const nn_layer *layer)
{
    const nn_node *node = nn_working_node(s->graph, layer);
    const nn_plan *plan = s->plans.quantized;
    if (!node || node->in.count < 2 || node->in.id[0] == NN_OMITTED ||
        node->in.id[1] == NN_OMITTED || node->out.id[0] == NN_OMITTED)
        return 0;
    return nn_multiply_adds(node->op->name, nn_plan_tensor(plan, node->in.id[0]),
                            nn_plan_tensor(plan, node->in.id[1]),
                            nn_plan_tensor(plan, node->out.id[0]));
}

/* ONNX fixes no range, so there one that calibration has cut short of 1 may move. */
static bool has_fixed_range(const nn_study *s, const nn_layer *layer, int y)
{
    const nn_tensor *t = nn_old_steps(s, y);
    double high = ((double)nn_types[t->type].max - t->quant.zero_point) * t->quant.scale;
    return is(layer, FIXED_RANGES) && (!s->is_onnx || high > 0.98);
}

static void pin(nn_study *s, nn_ids ids)
{
    for (size_t k = 0; k < ids.count; k++)
        if (ids.id[k] != NN_OMITTED)
            s->values[ids.id[k]].is_pinned = true;
}

static nn_status study_layer(nn_study *s, size_t position, const nn_target *target)
{
    const nn_layer *layer = &s->graph->layers[position];
    nn_studied_layer *l = &s->layers[position];
    int y = nn_result_of(s, position);
    if (nn_varies(s->plans.quantized, y)) {
        NN_TRY(nn_find_weights(s, position, target));
        l->rule = rule_for(s, position);
        l->is_concatenation = is(layer, "CONCATENATION");
        l->is_addition = is(layer, "ADD SUB");
        l->keeps_channels = keeps_channels(s, position);
        l->multiply_adds = multiply_adds_of(s, layer);
        find_widths(s, position, find_clamp(s, position), target);
        s->values[y].has_fixed_range = has_fixed_range(s, layer, y);
        s->multiply_adds += l->multiply_adds;
        s->varying_layers++;
    } else if (is(layer, "SHAPE") && s->is_onnx && y != NN_OMITTED) {
        l->rule = NN_SCALES_FOLLOWED;
    }
    if (l->rule == NN_SCALES_PINNED)
        pin(s, layer->in);
    if (l->rule == NN_SCALES_PINNED || s->values[y].has_fixed_range)
        pin(s, layer->out);
    return NN_OK;
}

/* Goes back from each softmax through what may carry a mask to it. */
static void find_paths_to_softmax(nn_study *s)
{
    for (size_t l = s->graph->layer_count; l-- > 0;) {
        const nn_layer *layer = &s->graph->layers[l];
        int y = nn_result_of(s, l);
        bool is_softmax = is(layer, "SOFTMAX");
        if (y == NN_OMITTED ||
            !(is_softmax || (s->values[y].may_be_masked &&
                             is(layer, MOVES CONVERSIONS "CAST ADD SUB MUL DIV MAXIMUM"))))
            continue;
        bool is_last = is_softmax || (s->values[y].feeds_softmax &&
                                      is(layer, RESHAPES CONVERSIONS "CAST MAXIMUM"));
        for (size_t k = 0; k < layer->in.count; k++) {
            int id = layer->in.id[k];
            if (id == NN_OMITTED)
                continue;
            const nn_tensor *t = nn_old_steps(s, id);
            s->values[id].may_be_masked = true;
            s->values[id].feeds_softmax |= is_last;
            s->values[id].is_masked =
                nn_is_coded(s, id) &&
                ((double)nn_types[t->type].min - t->quant.zero_point) * t->quant.scale <
                    NN_MASK_EDGE;
        }
    }
}

static void find_scheme(nn_study *s, const nn_target *target)
{
    enum { SEVEN_BITS = 64 };
    size_t free_values = 0, off_centre = 0, others = 0;
    for (size_t id = 0; id < s->graph->value_count; id++) {
        const nn_tensor *t = nn_old_steps(s, (int)id);
        if (!s->values[id].is_coded || s->values[id].is_pinned)
            continue;
        free_values++;
        off_centre +=
            t->quant.zero_point != (nn_types[t->type].min + nn_types[t->type].max + 1) / 2;
        others += frexpf(t->quant.scale, &(int){0}) != 0.5F;
    }
    s->is_symmetric = free_values > 0 && off_centre == 0;
    s->has_powers_of_two = free_values > 0 && others == 0;

    /* Seven bits keep x86's pairs of products within int16. */
    s->weight_limit = SEVEN_BITS;
    if (target && nn_words_have(target->rules, "pair-saturation"))
        return;
    for (size_t l = 0; l < s->graph->layer_count; l++) {
        const nn_tensor *w = s->layers[l].weights ? s->layers[l].weights->old : NULL;
        for (size_t i = 0, count = w ? nn_count(w) : 0; i < count && s->weight_limit == SEVEN_BITS;
             i++)
            if (nn_int_at(w, i) > SEVEN_BITS || nn_int_at(w, i) < -SEVEN_BITS)
                s->weight_limit = INT8_MAX;
    }
}

static void take_pairs(nn_study *s, const nn_pairing *pairing, const nn_comparison *comparison)
{
    for (size_t k = 0; k < pairing->input_count; k++)
        s->values[pairing->inputs[k].quantized].floating = pairing->inputs[k].floating;
    for (size_t p = 0; p < pairing->pair_count; p++) {
        const nn_pair *pair = &pairing->pairs[p];
        if (pair->paired_by == NN_UNPAIRED)
            continue;
        const nn_layer_sums *sums = &comparison->layers[p].sums;
        nn_studied_layer *l = &s->layers[pair->layer];
        l->pair = pair;
        l->harm = comparison->ranked_count > 0 ? sums->harm : nn_noise_share(sums->own);
        l->own_noise = sums->count > 0 ? sums->own.noise / sums->count : 0;
        s->values[pair->output.quantized].floating = pair->output.floating;
    }
}

nn_status nn_start_study(nn_plan_pair plans, const nn_pairing *pairing,
                         const nn_comparison *comparison, const nn_target *target, nn_study *s,
                         nn_arena *arena, nn_error *error)
{
    nn_source source = nn_plan_model(plans.quantized)->source;
    *s = (nn_study){plans, nn_plan_graph(plans.quantized), .is_onnx = source == NN_SOURCE_ONNX,
                    .arena = arena, .error = error};
    if (!s->is_onnx && source != NN_SOURCE_TFLITE)
        return nn_fail(error, NN_UNSUPPORTED, "nnref can change only .tflite and .onnx files");
    NN_NEW(arena, error, s->layers, s->graph->layer_count);
    NN_NEW(arena, error, s->values, s->graph->value_count);
    NN_TRY(nn_index_layers(s->graph, &s->index, arena, error));
    for (int id = 0; (size_t)id < s->graph->value_count; id++) {
        const nn_tensor *t = nn_old_steps(s, id);
        s->values[id] = (nn_studied_value){-1, .clamp = {-INFINITY, INFINITY}};
        s->values[id].is_coded =
            s->graph->values[id].index >= 0 && nn_varies(plans.quantized, id) &&
            nn_type_in(t->type, NN_QUANTIZED) && t->quant.channels == 0 && t->quant.scale > 0;
    }
    take_pairs(s, pairing, comparison);
    pin(s, s->graph->inputs);
    pin(s, s->graph->outputs);
    for (size_t l = 0; l < s->graph->layer_count; l++)
        NN_TRY(study_layer(s, l, target));
    find_paths_to_softmax(s);
    find_scheme(s, target);
    return NN_OK;
}
