/* Carries out a requantization on a draft. Tensors keep their numbers. */
#include "interp/tflite/write/overwrite.h"
#include "interp/tflite/write/write.h"

#include <string.h>

enum { BUILTIN_DEQUANTIZE = 6, BUILTIN_QUANTIZE = 114 };

/* The first version of each operator that takes 16-bit activations, or a scale for each channel of
 * weights that meet float activations. From op_version.cc of TensorFlow Lite. */
static const struct {
    const char *name;
    int builtin, wide, hybrid_by_channel;
} versions[] = {
    {"ADD", 0, 3},
    {"AVERAGE_POOL_2D", 1, 3},
    {"CONCATENATION", 2, 3},
    {"CONV_2D", 3, 4, 5},
    {"DEPTHWISE_CONV_2D", 4, 5, 6},
    {"DEQUANTIZE", BUILTIN_DEQUANTIZE, 3},
    {"FULLY_CONNECTED", 9, 7, 12},
    {"LOGISTIC", 14, 3},
    {"MAX_POOL_2D", 17, 3},
    {"MUL", 18, 4},
    {"RELU", 19, 3},
    {"RESHAPE", 22, 1},
    {"RESIZE_BILINEAR", 23, 4},
    {"SOFTMAX", 25, 3},
    {"TANH", 28, 3},
    {"PAD", 34, 3},
    {"TRANSPOSE", 39, 5},
    {"MEAN", 40, 3},
    {"SUB", 41, 5},
    {"RESIZE_NEAREST_NEIGHBOR", 97, 4},
    {"LEAKY_RELU", 98, 2},
    {"QUANTIZE", BUILTIN_QUANTIZE, 2},
    {"BATCH_MATMUL", 126, 3},
};

static int row_of(const char *name)
{
    for (size_t k = 0; k < NN_LENGTH(versions); k++)
        if (strcmp(versions[k].name, name) == 0)
            return (int)k;
    return -1;
}

bool nn_tflite_takes_16_bits(const char *name)
{
    return row_of(name) >= 0;
}

/* Where a value of the original is. */
typedef struct {
    int tensor;
    const nn_tensor *converted_to;
    int converted;
    size_t readers;
} holder;

typedef struct {
    nn_draft d;
    nn_draft_graph *g;
    const nn_graph *graph;
    const nn_requantization *changes;
    size_t next_operand;
    holder *holders; /* by value */
    nn_draft_op *ops;
    size_t op_count;
    nn_error *error;
} editor;

/* Like the value's tensor, but with these steps, and their data if they have any. */
static nn_status add_tensor(editor *e, int id, const nn_tensor *steps, int *index)
{
    const nn_value *value = &e->graph->values[id];
    nn_draft_tensor tensor = {e->g->tensors[value->index].source, .quant = &steps->quant,
                              .contents = steps};
    *index = (int)e->g->tensor_count;
    tensor.name =
        nn_arena_format(e->d.arena, "%s/%s_%d", value->name, nn_types[steps->type].name, *index);
    if (!tensor.name)
        return nn_out_of_memory(e->error);
    NN_APPEND(e->d.arena, e->error, e->g->tensors, e->g->tensor_count, tensor);
    return NN_OK;
}

static nn_status add_conversion(editor *e, int from, nn_type from_type, int to, nn_type to_type)
{
    int *ids;
    NN_NEW(e->d.arena, e->error, ids, 2);
    ids[0] = from;
    ids[1] = to;
    nn_draft_op op = {.in = {1, &ids[0]},
                      .out = {1, &ids[1]},
                      .is_changed = true,
                      .builtin = BUILTIN_QUANTIZE,
                      .version = from_type == NN_I16 || to_type == NN_I16 ? 2 : 1};
    if (to_type == NN_F32) {
        op.builtin = BUILTIN_DEQUANTIZE;
        op.version = from_type == NN_I16 ? 3 : from_type == NN_I8 ? 2 : 1;
    }
    NN_APPEND(e->d.arena, e->error, e->ops, e->op_count, op);
    return NN_OK;
}

static nn_status convert(editor *e, int id, const nn_tensor *steps, int *operand)
{
    holder *h = &e->holders[id];
    if (nn_ids_have(e->graph->outputs, id) && nn_same_steps(steps, &e->graph->values[id].tensor)) {
        *operand = e->graph->values[id].index;
        return NN_OK;
    }
    if (!h->converted_to || !nn_same_steps(h->converted_to, steps)) {
        h->converted_to = steps;
        NN_TRY(add_tensor(e, id, steps, &h->converted));
        NN_TRY(
            add_conversion(e, h->tensor, e->changes->stored[id].type, h->converted, steps->type));
    }
    *operand = h->converted;
    return NN_OK;
}

static nn_status replace_constant(editor *e, int id, const nn_tensor *constant, int *operand)
{
    /* Another layer may need it as it is, or write it. */
    if (e->holders[id].readers > 1 || e->graph->values[id].role != NN_CONSTANT)
        return add_tensor(e, id, constant, operand);
    e->g->tensors[*operand].quant = &constant->quant;
    e->g->tensors[*operand].contents = constant;
    return NN_OK;
}

static void raise_version(nn_draft_op *op, const nn_layer *layer, bool is_wide,
                          bool is_hybrid_by_channel)
{
    int row = row_of(layer->source_op);
    int version = row < 0                ? 0
                  : is_wide              ? versions[row].wide
                  : is_hybrid_by_channel ? versions[row].hybrid_by_channel
                                         : 0;
    if (version > layer->version && version > op->version) {
        op->builtin = versions[row].builtin;
        op->version = version;
    }
}

static nn_status set_inputs(editor *e, size_t position, nn_draft_op *op)
{
    const nn_layer *layer = &e->graph->layers[position];
    const nn_requantization *c = e->changes;
    for (size_t k = 0; k < layer->in.count && k < op->in.count; k++)
        if (layer->in.id[k] != NN_OMITTED)
            op->in.id[k] = e->holders[layer->in.id[k]].tensor;
    for (; e->next_operand < c->operand_count && c->operands[e->next_operand].layer == position;
         e->next_operand++) {
        const nn_new_operand *wanted = &c->operands[e->next_operand];
        int id = layer->in.id[wanted->operand], *operand = &op->in.id[wanted->operand];
        NN_TRY(wanted->tensor.data ? replace_constant(e, id, &wanted->tensor, operand)
                                   : convert(e, id, &wanted->tensor, operand));
        raise_version(op, layer, false,
                      wanted->tensor.quant.channels > 0 &&
                          nn_is_float(&c->stored[layer->in.id[0]]) &&
                          nn_is_float(&c->stored[layer->out.id[0]]));
    }
    return NN_OK;
}

static bool is_changed(const editor *e, int id)
{
    return id != NN_OMITTED &&
           !nn_same_steps(&e->changes->stored[id], &e->graph->values[id].tensor);
}

static bool is_widened(const editor *e, nn_ids ids)
{
    return ids.count > 0 && is_changed(e, ids.id[0]) &&
           e->changes->stored[ids.id[0]].type == NN_I16 &&
           e->graph->values[ids.id[0]].tensor.type != NN_I16;
}

/* An output of the graph keeps its type and scale, so a changed layer writes another tensor. */
static nn_status set_outputs(editor *e, const nn_layer *layer, nn_draft_op *op)
{
    for (size_t k = 0; k < layer->out.count; k++) {
        int id = layer->out.id[k];
        if (!is_changed(e, id))
            continue;
        const nn_tensor *steps = &e->changes->stored[id];
        nn_draft_tensor *own = &e->g->tensors[e->graph->values[id].index];
        if (nn_ids_have(e->graph->outputs, id)) {
            NN_TRY(add_tensor(e, id, steps, &e->holders[id].tensor));
        } else {
            own->quant = &steps->quant;
            own->contents = steps;
        }
        op->out.id[k] = e->holders[id].tensor;
    }
    return NN_OK;
}

static bool is_needless(const editor *e, const nn_layer *layer)
{
    return strcmp(layer->source_op, "DEQUANTIZE") == 0 && layer->in.count == 1 &&
           layer->out.count == 1 && is_changed(e, layer->in.id[0]) &&
           nn_is_float(&e->changes->stored[layer->in.id[0]]);
}

static nn_status put_layer(editor *e, size_t position, int *number)
{
    const nn_layer *layer = &e->graph->layers[position];
    nn_draft_op op = e->g->ops[layer->index];
    size_t first_operand = e->next_operand;
    *number = -1;
    if (is_needless(e, layer))
        return NN_OK;
    NN_TRY(set_inputs(e, position, &op));
    NN_TRY(set_outputs(e, layer, &op));
    bool converts = strstr(layer->source_op, "QUANTIZE") && e->next_operand == first_operand;
    raise_version(&op, layer, is_widened(e, layer->out) || (converts && is_widened(e, layer->in)),
                  false);
    op.is_changed = op.version != 0;
    nn_fb_vector in = nn_fb_list(op.source, TFL_OP_INPUTS, 4),
                 out = nn_fb_list(op.source, TFL_OP_OUTPUTS, 4);
    for (size_t k = 0; k < op.in.count; k++)
        op.is_changed |= op.in.id[k] != nn_fb_int_at(in, k);
    for (size_t k = 0; k < op.out.count; k++)
        op.is_changed |= op.out.id[k] != nn_fb_int_at(out, k);
    *number = (int)e->op_count;
    NN_APPEND(e->d.arena, e->error, e->ops, e->op_count, op);
    for (size_t k = 0; k < layer->out.count; k++) {
        int id = layer->out.id[k];
        if (is_changed(e, id) && nn_ids_have(e->graph->outputs, id))
            NN_TRY(add_conversion(e, e->holders[id].tensor, e->changes->stored[id].type,
                                  e->graph->values[id].index, e->graph->values[id].tensor.type));
    }
    return NN_OK;
}

/* Where a DEQUANTIZE's input becomes float, its writer writes the result instead. */
static nn_status find_holders(editor *e)
{
    NN_NEW(e->d.arena, e->error, e->holders, e->graph->value_count);
    for (size_t id = 0; id < e->graph->value_count; id++)
        e->holders[id] = (holder){e->graph->values[id].index,
                                  .readers = nn_ids_have(e->graph->outputs, (int)id)};
    for (const nn_layer *layer = e->graph->layers; layer < e->graph->layers + e->graph->layer_count;
         layer++) {
        for (size_t k = 0; k < layer->in.count; k++)
            if (layer->in.id[k] != NN_OMITTED)
                e->holders[layer->in.id[k]].readers++;
        if (!is_needless(e, layer))
            continue;
        int id = layer->in.id[0];
        if (e->holders[id].tensor != e->graph->values[id].index ||
            nn_ids_have(e->graph->outputs, id))
            return nn_fail(e->error, NN_UNSUPPORTED, "a float result would have two names");
        e->holders[id].tensor = e->graph->values[layer->out.id[0]].index;
    }
    return NN_OK;
}

nn_status nn_tflite_write_requantized(const nn_model *model, const nn_requantization *changes,
                                      nn_arena *arena, nn_requantized *result, nn_error *error)
{
    editor e = {.graph = &model->graphs[changes->graph], .changes = changes, .error = error};
    nn_overwrites overwrites;
    NN_TRY(nn_draft_open(&e.d, model, arena, error));
    e.g = &e.d.graphs[changes->graph];
    NN_NEW(arena, error, result->numbers, e.graph->layer_count);
    NN_TRY(find_holders(&e));
    for (size_t l = 0; l < e.graph->layer_count; l++)
        if (put_layer(&e, l, &result->numbers[l]) != NN_OK)
            return nn_blame_layer(error, &e.graph->layers[l]);
    e.g->ops = e.ops;
    e.g->op_count = e.op_count;
    e.g->is_changed = true;
    NN_TRY(nn_plan_overwrites(&e.d, e.g, &overwrites));
    NN_TRY(nn_draft_write(&e.d, &result->file));
    nn_apply_overwrites(&e.d, overwrites, &result->file);
    return NN_OK;
}
