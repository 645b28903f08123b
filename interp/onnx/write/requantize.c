/* Carries out a requantization on a draft. Every edit gets initializers of its own, as quantizers
 * share scales among tensors; those that nothing reads any more are left out of the file. */
#include "interp/onnx/write/draft.h"
#include "interp/onnx/write/write.h"
#include "kernels/access.h"

#include <string.h>

#define CONTRIBUTED "com.microsoft"

enum { QDQ_DATA, QDQ_SCALE, QDQ_ZERO_POINT, QDQ_OPERANDS };
enum { FIRST_OPSET_WITH_AXIS = 13, FIRST_OPSET_WITH_16_BITS = 21 };

/* The operands and the domain of a QuantizeLinear or a DequantizeLinear. */
typedef struct {
    nn_onnx_tensor *scale, *zero_point;
    const char *domain;
    int axis; /* -1 for one scale */
} scaling;

/* What has become of a tensor of the file. */
typedef struct {
    const nn_tensor *steps; /* NULL if it is as it was */
    scaling scaling;
    const nn_tensor *converted_to;
    nn_onnx_tensor *converted, *stands_for;
} fate;

typedef struct {
    nn_onnx_draft d;
    const nn_graph *graph;
    fate *fates; /* by index */
    size_t tensor_count;
    int opset;
    bool uses_contributed;
    nn_error *error;
} editor;

static bool is_type(const nn_onnx_node *node, const char *op_type)
{
    return node && strcmp(node->op_type, op_type) == 0 && node->in.count > 0 && node->in.at[0] &&
           node->out.count == 1 && node->out.at[0];
}

/* ONNX Runtime's own two operators have what the file's opset may lack. */
static nn_status add_scaling(editor *e, const char *stem, const nn_tensor *t, scaling *s)
{
    const nn_quant *quant = &t->quant;
    bool is_wide = nn_types[t->type].size == 2;
    nn_shape shape = quant->channels > 0 ? NN_SHAPE(quant->channels) : (nn_shape){0};
    nn_tensor scales = {NN_F32, shape,
                        .data = (void *)(quant->channels > 0 ? quant->scales : &quant->scale)};
    nn_tensor zeros = {t->type, shape};
    NN_TRY(nn_tensor_alloc(&zeros, e->d.arena, e->error));
    for (size_t c = 0; c < nn_count(&zeros); c++)
        nn_store_int(&zeros, c, nn_zero_point_of(t, c));
    bool is_contributed = (is_wide && e->opset < FIRST_OPSET_WITH_16_BITS) ||
                          (quant->channels > 0 && e->opset < FIRST_OPSET_WITH_AXIS);
    e->uses_contributed |= is_contributed;
    *s = (scaling){.domain = is_contributed ? CONTRIBUTED : "",
                   .axis = quant->channels > 0 ? quant->axis : -1};
    NN_TRY(nn_onnx_add_initializer(&e->d, stem, "s", &scales, &s->scale));
    return nn_onnx_add_initializer(&e->d, stem, "z", &zeros, &s->zero_point);
}

static nn_status apply_scaling(editor *e, nn_onnx_node *node, nn_onnx_tensor *data,
                               const scaling *s)
{
    NN_NEW(e->d.arena, e->error, node->in.at, QDQ_OPERANDS);
    node->in.count = QDQ_OPERANDS;
    node->in.at[QDQ_DATA] = data;
    node->in.at[QDQ_SCALE] = s->scale;
    node->in.at[QDQ_ZERO_POINT] = s->zero_point;
    node->domain = s->domain;
    return nn_onnx_node_message(&e->d, node, s->axis >= 0 ? "axis" : NULL, s->axis);
}

/* Puts a copy of `node` before `next`. */
static nn_status add_node(editor *e, const nn_onnx_node *node, const char *suffix,
                          const nn_onnx_node *next, nn_onnx_tensor **result)
{
    const char *name;
    NN_TRY(nn_onnx_fresh_name(&e->d, node->in.at[0]->name, suffix, &name));
    NN_TRY(nn_onnx_add_tensor(&e->d, name, result));
    return nn_onnx_add_node(&e->d, node, *result, next);
}

/* A new quantizer or dequantizer before `next`, which replaces *data by its result. */
static nn_status add_step(editor *e, const char *op_type, const scaling *s,
                          const nn_onnx_node *next, nn_onnx_tensor **data)
{
    nn_onnx_node node = {.op_type = op_type, .index = -1};
    NN_TRY(apply_scaling(e, &node, *data, s));
    return add_node(e, &node, op_type[0] == 'Q' ? "q" : "dq", next, data);
}

static nn_onnx_tensor *source_of(const editor *e, nn_onnx_tensor *t)
{
    while (t && (size_t)t->index < e->tensor_count && e->fates[t->index].stands_for)
        t = e->fates[t->index].stands_for;
    return t;
}

/* It stays in the file only if a graph output or a subgraph needs its name. */
static nn_status make_identity(editor *e, nn_onnx_node *node)
{
    node->op_type = "Identity";
    node->domain = "";
    node->in.count = 1;
    e->fates[node->out.at[0]->index].stands_for = node->in.at[0];
    return nn_onnx_node_message(&e->d, node, NULL, 0);
}

static nn_status follow_fate(editor *e, nn_onnx_node *node, const fate *f)
{
    if (nn_is_float(f->steps))
        return make_identity(e, node);
    return apply_scaling(e, node, node->in.at[QDQ_DATA], &f->scaling);
}

static nn_status store_anew(editor *e, const nn_value *value, const nn_tensor *steps)
{
    nn_onnx_tensor *t = e->d.graph->tensors.at[value->index];
    fate *f = &e->fates[value->index];
    f->steps = steps;
    if (steps->type != value->tensor.type)
        t->declared.code = 0;
    if (!nn_is_float(steps))
        NN_TRY(add_scaling(e, t->name, steps, &f->scaling));
    if (is_type(t->writer, "QuantizeLinear"))
        return follow_fate(e, t->writer, f);
    /* A move of stored integers hands on the scale of its input, which has changed alike. */
    if (steps->type != value->tensor.type)
        return nn_fail(e->error, NN_UNSUPPORTED, "no QuantizeLinear writes \"%.100s\"", t->name);
    return NN_OK;
}

static nn_status store_all_anew(editor *e, const nn_tensor *stored)
{
    for (size_t id = 0; id < e->graph->value_count; id++)
        if (e->graph->values[id].index >= 0 &&
            !nn_same_steps(&stored[id], &e->graph->values[id].tensor))
            NN_TRY(store_anew(e, &e->graph->values[id], &stored[id]));
    for (nn_onnx_node *node = e->d.graph->nodes; node < e->d.graph->nodes + e->d.graph->node_count;
         node++)
        if (is_type(node, "DequantizeLinear") && e->fates[node->in.at[0]->index].steps)
            NN_TRY(follow_fate(e, node, &e->fates[node->in.at[0]->index]));
    return NN_OK;
}

static nn_status convert_operand(editor *e, nn_onnx_node *node, const nn_new_operand *wanted)
{
    nn_onnx_tensor **operand = &node->in.at[wanted->operand];
    fate *f = &e->fates[(*operand)->index];
    if (nn_is_float(&wanted->tensor))
        return NN_OK;
    if (!f->converted || !nn_same_steps(f->converted_to, &wanted->tensor)) {
        scaling s;
        f->converted = *operand;
        f->converted_to = &wanted->tensor;
        NN_TRY(add_scaling(e, (*operand)->name, &wanted->tensor, &s));
        NN_TRY(add_step(e, "QuantizeLinear", &s, node, &f->converted));
        NN_TRY(add_step(e, "DequantizeLinear", &s, node, &f->converted));
    }
    *operand = f->converted;
    return NN_OK;
}

/* Undoes what lowering does to a filter: nnref has its input channels last, and a depthwise one its
 * output channels. */
static nn_status in_file_layout(editor *e, const nn_new_operand *wanted, nn_tensor *t)
{
    static const int plain[] = {0, 3, 1, 2}, channels_last[] = {3, 0, 1, 2};
    const nn_layer *layer = &e->graph->layers[wanted->layer];
    bool is_transposed = strcmp(layer->source_op, "ConvTranspose") == 0;
    *t = wanted->tensor;
    if (wanted->operand != 1 || (!is_transposed && strcmp(layer->source_op, "Conv") != 0))
        return NN_OK;
    bool is_depthwise = strstr(nn_main_node(e->graph, layer)->op->name, "DEPTHWISE") != NULL;
    NN_TRY(nn_tensor_permute(&wanted->tensor, is_transposed || is_depthwise ? channels_last : plain,
                             t, e->d.arena, e->error));
    t->quant = wanted->tensor.quant;
    t->quant.axis = is_transposed;
    if (e->graph->values[layer->in.id[1]].tensor.shape.rank == 3)
        t->shape = NN_SHAPE(t->shape.dim[0], t->shape.dim[1], t->shape.dim[2] * t->shape.dim[3]);
    return NN_OK;
}

static nn_status replace_constant(editor *e, nn_onnx_node *node, const nn_new_operand *wanted)
{
    nn_onnx_tensor **operand = &node->in.at[wanted->operand];
    const char *stem = *operand ? (*operand)->name : node->name;
    nn_tensor t;
    scaling s;
    NN_TRY(in_file_layout(e, wanted, &t));
    NN_TRY(nn_onnx_add_initializer(&e->d, stem, "new", &t, operand));
    if (!nn_is_quantized(&t))
        return NN_OK;
    NN_TRY(add_scaling(e, stem, &t, &s));
    return add_step(e, "DequantizeLinear", &s, node, operand);
}

static nn_status set_operand(editor *e, const nn_new_operand *wanted)
{
    nn_onnx_node *node = &e->d.graph->nodes[e->graph->layers[wanted->layer].index];
    NN_REQUIRE(e, wanted->operand < node->in.count, "it has no input %zu", wanted->operand);
    return wanted->tensor.data ? replace_constant(e, node, wanted)
                               : convert_operand(e, node, wanted);
}

/* By Cast and Mul, which runtimes fold. ONNX Runtime would fuse a DequantizeLinear with the MatMul
 * into a kernel that rounds the input to 8 bits again. */
static nn_status add_float_weights(editor *e, nn_onnx_node *product, const nn_tensor *weights)
{
    nn_tensor codes = {NN_I8, weights->shape};
    nn_tensor scales = {NN_F32, NN_SHAPE(weights->quant.channels),
                        .data = (void *)weights->quant.scales};
    nn_onnx_tensor *in[2];
    nn_onnx_node cast = {.op_type = "Cast", .domain = "", .index = -1, .in = {1, in}};
    nn_onnx_node scaled = {.op_type = "Mul", .domain = "", .index = -1, .in = {2, in}};
    NN_TRY(nn_tensor_alloc(&codes, e->d.arena, e->error));
    for (size_t i = 0, count = nn_count(&codes); i < count; i++)
        ((int8_t *)codes.data)[i] = (int8_t)nn_centred_at(weights, i);
    NN_TRY(nn_onnx_add_initializer(&e->d, product->out.at[0]->name, "weights", &codes, &in[0]));
    NN_TRY(nn_onnx_add_initializer(&e->d, in[0]->name, "s", &scales, &in[1]));
    NN_TRY(nn_onnx_node_message(&e->d, &cast, "to", ONNX_FLOAT));
    NN_TRY(nn_onnx_node_message(&e->d, &scaled, NULL, 0));
    nn_onnx_tensor *floats;
    NN_TRY(add_node(e, &cast, "float", product, &floats));
    in[0] = floats;
    return add_node(e, &scaled, "scaled", product, &product->in.at[1]);
}

static nn_status make_float_product(editor *e, const nn_float_product *product)
{
    nn_onnx_node *node = &e->d.graph->nodes[e->graph->layers[product->layer].index];
    NN_REQUIRE(e, node->in.count == 2 && e->graph->values[product->x].index >= 0,
               "it is no product");
    node->op_type = "MatMul";
    node->in.at[0] = e->d.graph->tensors.at[e->graph->values[product->x].index];
    NN_TRY(nn_onnx_node_message(&e->d, node, NULL, 0));
    return add_float_weights(e, node, &product->weights);
}

static nn_status import_contributed(nn_onnx_draft *d)
{
    nn_onnx_opset *opsets, added = {CONTRIBUTED, 1};
    nn_pb_writer w = {d->arena};
    for (size_t i = 0; i < d->opset_count; i++)
        if (strcmp(d->opsets[i].domain, CONTRIBUTED) == 0)
            return NN_OK;
    nn_pb_put_text(&w, ONNX_OPSET_DOMAIN, added.domain);
    nn_pb_put_number(&w, ONNX_OPSET_VERSION, (uint64_t)added.version);
    NN_TRY(nn_pb_finish(&w, &added.message, d->error));
    NN_NEW(d->arena, d->error, opsets, d->opset_count + 1);
    for (size_t i = 0; i <= d->opset_count; i++)
        opsets[i] = i < d->opset_count ? d->opsets[i] : added;
    d->opsets = opsets;
    d->opset_count++;
    return NN_OK;
}

static nn_status number_layers(const editor *e, int **numbers)
{
    int *by_node, written = 0;
    NN_NEW(e->d.arena, e->error, by_node, e->d.graph->node_count);
    NN_NEW(e->d.arena, e->error, *numbers, e->graph->layer_count);
    for (size_t n = 0; n < e->d.node_count; n++) {
        const nn_onnx_node *node = e->d.nodes[n];
        if (node->index >= 0)
            by_node[node->index] = node->is_absorbed ? -1 : written;
        written += !node->is_absorbed;
    }
    for (size_t l = 0; l < e->graph->layer_count; l++)
        (*numbers)[l] = by_node[e->graph->layers[l].index];
    return NN_OK;
}

nn_status nn_onnx_write_requantized(const nn_original *original, const nn_requantization *changes,
                                    nn_arena *arena, nn_requantized *result, nn_error *error)
{
    editor e = {.graph = &original->model->graphs[0], .error = error};
    NN_TRY(nn_onnx_draft_open(&e.d, original, arena, error));
    e.d.drops_unused = true;
    e.tensor_count = e.d.graph->tensors.count;
    for (size_t i = 0; i < e.d.opset_count; i++)
        e.opset = e.d.opsets[i].domain[0] ? e.opset : e.d.opsets[i].version;
    NN_NEW(arena, error, e.fates, e.tensor_count);
    NN_TRY(store_all_anew(&e, changes->stored));
    for (size_t k = 0; k < changes->operand_count; k++)
        if (set_operand(&e, &changes->operands[k]) != NN_OK)
            return nn_blame_layer(error, &e.graph->layers[changes->operands[k].layer]);
    for (size_t k = 0; k < changes->product_count; k++)
        NN_TRY(make_float_product(&e, &changes->products[k]));
    for (size_t n = 0; n < e.d.node_count; n++)
        for (size_t k = 0; k < e.d.nodes[n]->in.count; k++)
            e.d.nodes[n]->in.at[k] = source_of(&e, e.d.nodes[n]->in.at[k]);
    if (e.uses_contributed)
        NN_TRY(import_contributed(&e.d));
    NN_TRY(nn_onnx_draft_write(&e.d, &result->file));
    return number_layers(&e, &result->numbers);
}
