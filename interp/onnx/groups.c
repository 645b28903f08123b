/* Finds the nodes that make one layer: dequantizers, an operator, a clamp and quantizers. */
#include "interp/onnx/scales.h"

#include <math.h>
#include <string.h>

static bool is_standard(const nn_onnx_node *node, const char *op_type)
{
    return !node->domain[0] && strcmp(node->op_type, op_type) == 0;
}

/* A constant operand, or NULL. */
static const nn_value *constant_at(const nn_onnx_op *o, const nn_onnx_node *node, size_t k)
{
    if (k >= node->in.count || !node->in.at[k] || node->in.at[k]->id == NN_OMITTED)
        return NULL;
    const nn_value *value = nn_built_value(o->builder, node->in.at[k]->id);
    return value->role == NN_CONSTANT && value->tensor.type != NN_OPAQUE ? value : NULL;
}

static bool holds_only(const nn_value *value, double number)
{
    return nn_count(&value->tensor) == 1 && nn_real_at(&value->tensor, 0).value == number;
}

static bool is_half_float(nn_type type)
{
    return type == NN_BF16 || type == NN_F16;
}

static bool has_one_result(const nn_onnx_node *node)
{
    return node->in.count > 0 && node->in.at[0] && node->out.count == 1 && node->out.at[0];
}

/* The type that a Cast node gives, or NN_OPAQUE. */
static nn_type cast_target(const nn_onnx_node *node)
{
    const nn_onnx_attribute *to = nn_onnx_find_attribute(node, "to");
    bool is_cast = is_standard(node, "Cast") && to && to->kind == ONNX_KIND_INT;
    return is_cast && has_one_result(node) && node->in.count == 1 ? nn_onnx_type_of(to->ints[0])
                                                                  : NN_OPAQUE;
}

/* Whether a quantizer's attributes leave it working in float32, on whole bytes, without blocks. */
static bool has_plain_attributes(const nn_onnx_node *node, bool is_input)
{
    for (size_t a = 0; a < node->attribute_count; a++) {
        const char *name = node->attributes[a].name;
        if (node->attributes[a].kind != ONNX_KIND_INT)
            return false;
        int64_t value = node->attributes[a].ints[0];
        bool is_plain = strcmp(name, "axis") == 0 || strcmp(name, "saturate") == 0;
        if (strcmp(name, is_input ? "output_dtype" : "precision") == 0)
            is_plain = value == 0 || value == ONNX_FLOAT;
        else if (strcmp(name, "output_dtype") == 0)
            is_plain = value == 0 || (nn_type_in(nn_onnx_type_of(value), NN_QUANTIZED) &&
                                      !nn_onnx_bits_of(value) && !nn_onnx_small_float_of(value));
        else if (strcmp(name, "block_size") == 0)
            is_plain = value == 0;
        if (!is_plain)
            return false;
    }
    return true;
}

/* Types are not known yet, so this goes back through the moves to what made the tensor. */
static bool holds_small_floats(const nn_onnx_op *o, const nn_onnx_tensor *t)
{
    enum { MOST_MOVES = 16 };
    for (int n = 0; n < MOST_MOVES && t && t->id == NN_OMITTED && t->writer; n++) {
        const nn_onnx_node *node = t->writer;
        const nn_onnx_attribute *type =
            nn_onnx_find_attribute(node, is_standard(node, "Cast") ? "to" : "output_dtype");
        if (type && type->kind == ONNX_KIND_INT && type->ints[0] != 0)
            return nn_onnx_small_float_of(type->ints[0]);
        size_t like = is_standard(node, "QuantizeLinear") ? 2 : is_standard(node, "CastLike");
        t = like < node->in.count ? node->in.at[like] : NULL;
    }
    return t && nn_onnx_value(o, t->id).small_float;
}

/* A quantizer or dequantizer whose scale a value can carry, or one that only casts. */
static bool has_fixed_steps(nn_onnx_op *o, const nn_onnx_node *node, bool is_input)
{
    const char *name = node->op_type + (strncmp(node->op_type, "Extended", 8) == 0 ? 8 : 0);
    if (!node->row || strcmp(name, is_input ? "DequantizeLinear" : "QuantizeLinear") != 0 ||
        !has_one_result(node) || node->in.count > 3 || !has_plain_attributes(node, is_input))
        return false;
    const nn_value *scale = constant_at(o, node, 1), *zero = constant_at(o, node, 2);
    if (!scale || (!zero && node->in.count > 2 && node->in.at[2]))
        return false;
    if (is_input && !zero && holds_small_floats(o, node->in.at[0]))
        return false;
    if (zero && is_half_float(zero->tensor.type))
        return holds_only(scale, 1) && holds_only(zero, 0);

    const nn_onnx_attribute *axis = nn_onnx_find_attribute(node, "axis");
    if (nn_count(&scale->tensor) > 1 && (!is_input || (axis && axis->ints[0] < 0)))
        return false;
    if (!is_input && zero && (zero->stored_bits || !nn_type_in(zero->tensor.type, NN_QUANTIZED)))
        return false;
    return nn_onnx_read_quant(o, node->in.at[1]->id, zero ? node->in.at[2]->id : NN_OMITTED, 0,
                              &(nn_quant){0});
}

static bool is_quantizer(nn_onnx_op *o, const nn_onnx_node *node)
{
    return node && (is_half_float(cast_target(node)) || has_fixed_steps(o, node, false));
}

static bool is_dequantizer(nn_onnx_op *o, const nn_onnx_node *node)
{
    if (!node || cast_target(node) != NN_F32)
        return node && has_fixed_steps(o, node, true);
    const nn_onnx_tensor *from = node->in.at[0];
    if (from->id != NN_OMITTED)
        return is_half_float(nn_onnx_type(o, from->id));
    return from->writer && is_half_float(cast_target(from->writer));
}

/* The node whose input 0 is the tensor's only use, or NULL. */
static nn_onnx_node *only_reader(const nn_onnx_tensor *t)
{
    if (!t || t->reads != 1 || t->is_output || !has_one_result(t->last_reader))
        return NULL;
    return t->last_reader->in.at[0] == t ? t->last_reader : NULL;
}

static bool read_bound(const nn_onnx_op *o, const nn_onnx_node *clip, size_t k, const char *name,
                       double *bound)
{
    const nn_onnx_attribute *attribute = nn_onnx_find_attribute(clip, name);
    const nn_value *operand = constant_at(o, clip, k);
    if (attribute && attribute->kind == ONNX_KIND_FLOAT)
        *bound = attribute->floats[0];
    else if (operand && nn_count(&operand->tensor) == 1)
        *bound = nn_real_at(&operand->tensor, 0).value;
    else
        return !attribute && (k >= clip->in.count || !clip->in.at[k]);
    return !isnan(*bound);
}

static bool is_clamp(const nn_onnx_op *o, const nn_onnx_node *node, nn_bounds *clamp)
{
    if (node && is_standard(node, "Relu") && node->attribute_count == 0) {
        clamp->low = 0;
        return true;
    }
    return node && is_standard(node, "Clip") && read_bound(o, node, 1, "min", &clamp->low) &&
           read_bound(o, node, 2, "max", &clamp->high);
}

static void absorb_quantizers(nn_onnx_op *o, const nn_onnx_node *node, nn_onnx_group *group)
{
    for (size_t k = 0; k < node->out.count; k++) {
        nn_onnx_node *next = only_reader(node->out.at[k]), *clip = NULL;
        nn_bounds clamp = group->clamp;
        if (node->out.count == 1 && is_clamp(o, next, &clamp)) {
            clip = next;
            next = only_reader(clip->out.at[0]);
        }
        if (!is_quantizer(o, next))
            continue;
        group->quantizers[k] = next;
        group->clamp = clamp;
        next->is_absorbed = true;
        if (clip)
            clip->is_absorbed = true;
    }
}

static bool may_lead_group(nn_onnx_op *o, const nn_onnx_node *node)
{
    for (size_t a = 0; a < node->attribute_count; a++)
        if (node->attributes[a].graph)
            return false;
    unsigned traits = node->row ? node->row->traits : 0;
    return !node->is_absorbed && !is_quantizer(o, node) && !is_dequantizer(o, node) &&
           (!(traits & NN_ONNX_OWN_SCALES) || is_standard(node, "Shape"));
}

static nn_status find_group(nn_onnx_op *o, nn_onnx_node *node)
{
    nn_onnx_group *group = NULL;
    nn_arena *arena = o->reader->scratch;
    for (size_t k = 0; k < node->in.count; k++) {
        nn_onnx_tensor *t = node->in.at[k];
        if (!t || !is_dequantizer(o, t->writer))
            continue;
        if (!group) {
            NN_NEW(arena, o->error, group, 1);
            NN_NEW(arena, o->error, group->dequantizers, node->in.count);
            NN_NEW(arena, o->error, group->quantizers, node->out.count);
            group->clamp = (nn_bounds){-INFINITY, INFINITY};
        }
        group->dequantizers[k] = t->writer;
        t->writer->is_absorbed = ++t->grouped_reads == t->reads && !t->is_output;
    }
    node->group = group;
    if (group)
        absorb_quantizers(o, node, group);
    return NN_OK;
}

nn_status nn_onnx_find_groups(nn_onnx_reader *r, nn_onnx_graph *graph)
{
    nn_onnx_op o = {.reader = r, .builder = r->builder, .error = r->error};
    for (size_t n = 0; n < graph->node_count; n++)
        if (may_lead_group(&o, graph->sorted[n]))
            NN_TRY(find_group(&o, graph->sorted[n]));
    return o.status;
}

nn_onnx_tensor *nn_onnx_layer_input(const nn_onnx_node *node, size_t k)
{
    const nn_onnx_node *dequantizer = node->group ? node->group->dequantizers[k] : NULL;
    return dequantizer ? dequantizer->in.at[0] : node->in.at[k];
}

nn_onnx_tensor *nn_onnx_layer_output(const nn_onnx_node *node, size_t k)
{
    const nn_onnx_node *quantizer = node->group ? node->group->quantizers[k] : NULL;
    return quantizer ? quantizer->out.at[0] : node->out.at[k];
}
