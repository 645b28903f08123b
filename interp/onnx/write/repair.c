/* Carries out repairs of weight scales and biases on a draft. The repaired operand gets new nodes
 * and initializers, since another layer may need the old ones as they are. */
#include "interp/onnx/write/draft.h"
#include "interp/onnx/write/write.h"

#include <string.h>

enum { QDQ_DATA, QDQ_SCALE, QDQ_ZERO_POINT, QDQ_OPERANDS };
enum { GROUP_WEIGHTS = 1, GROUP_BIAS = 2, QLINEAR_WEIGHT_SCALE = 4 };

static nn_onnx_tensor *operand_of(const nn_onnx_node *node, size_t k)
{
    return k < node->in.count ? node->in.at[k] : NULL;
}

static bool is_written_by(const nn_onnx_tensor *t, const char *op_type)
{
    return t && t->writer && strcmp(t->writer->op_type, op_type) == 0 &&
           t->writer->in.count > QDQ_SCALE;
}

static nn_status add_scales(nn_onnx_draft *d, const char *stem, const nn_quant *quant,
                            nn_onnx_tensor **tensor)
{
    nn_tensor scales = {NN_F32, .data = (void *)&quant->scale};
    if (quant->channels > 0)
        scales = (nn_tensor){NN_F32, NN_SHAPE(quant->channels), .data = (void *)quant->scales};
    return nn_onnx_add_initializer(d, stem, "scale", &scales, tensor);
}

/* Makes `operand` the result of a copy of its writer, with another scale. */
static nn_status copy_with_scale(nn_onnx_draft *d, const nn_onnx_node *reader,
                                 nn_onnx_tensor **operand, nn_onnx_tensor *scale)
{
    const nn_onnx_node *writer = (*operand)->writer;
    const char *name;
    NN_TRY(nn_onnx_fresh_name(d, (*operand)->name, "repaired", &name));
    NN_TRY(nn_onnx_add_tensor(d, name, operand));
    NN_TRY(nn_onnx_add_node(d, writer, *operand, reader));
    (*operand)->writer->in.at[QDQ_SCALE] = scale;
    return NN_OK;
}

static nn_status rescale_weights(nn_onnx_draft *d, nn_onnx_node *node, const nn_quant *quant)
{
    nn_onnx_tensor *weights = operand_of(node, GROUP_WEIGHTS), *scale;
    if (node->op_type[0] == 'Q' && operand_of(node, QLINEAR_WEIGHT_SCALE))
        return add_scales(d, node->in.at[QLINEAR_WEIGHT_SCALE]->name, quant,
                          &node->in.at[QLINEAR_WEIGHT_SCALE]);
    NN_REQUIRE(d, is_written_by(weights, "DequantizeLinear"),
               "the weights to repair do not come straight from a DequantizeLinear");
    NN_TRY(add_scales(d, weights->name, quant, &scale));
    NN_TRY(copy_with_scale(d, node, &node->in.at[GROUP_WEIGHTS], scale));
    nn_onnx_node *dequantizer = node->in.at[GROUP_WEIGHTS]->writer;
    if (!is_written_by(dequantizer->in.at[QDQ_DATA], "QuantizeLinear"))
        return NN_OK;
    return copy_with_scale(d, dequantizer, &dequantizer->in.at[QDQ_DATA], scale);
}

static nn_status replace_group_bias(nn_onnx_draft *d, nn_onnx_node *node, const nn_tensor *bias)
{
    nn_onnx_tensor *old = operand_of(node, GROUP_BIAS), *in[QDQ_OPERANDS];
    NN_REQUIRE(d, is_written_by(old, "DequantizeLinear"),
               "the bias to repair does not come straight from a DequantizeLinear");
    bool per_channel = bias->quant.channels > 0;
    nn_tensor zeros = {bias->type, per_channel ? NN_SHAPE(bias->quant.channels) : (nn_shape){0}};
    const char *name;
    NN_TRY(nn_tensor_alloc(&zeros, d->arena, d->error));
    NN_TRY(nn_onnx_fresh_name(d, old->name, "repaired", &name));
    NN_TRY(nn_onnx_add_initializer(d, name, "quantized", bias, &in[QDQ_DATA]));
    NN_TRY(add_scales(d, name, &bias->quant, &in[QDQ_SCALE]));
    NN_TRY(nn_onnx_add_initializer(d, name, "zero_point", &zeros, &in[QDQ_ZERO_POINT]));

    nn_onnx_node dequantizer = {
        .op_type = old->writer->op_type, .domain = old->writer->domain, .in = {QDQ_OPERANDS, in}};
    NN_TRY(nn_onnx_node_message(d, &dequantizer, per_channel ? "axis" : NULL, bias->quant.axis));
    NN_TRY(nn_onnx_add_tensor(d, name, &node->in.at[GROUP_BIAS]));
    return nn_onnx_add_node(d, &dequantizer, node->in.at[GROUP_BIAS], node);
}

/* The bias of a QLinear operator has no scale of its own. */
static nn_status replace_bias(nn_onnx_draft *d, nn_onnx_node *node, const nn_tensor *bias)
{
    if (node->op_type[0] != 'Q')
        return replace_group_bias(d, node, bias);
    size_t k = strcmp(node->op_type, "QGemm") == 0 ? 6 : 8;
    NN_REQUIRE(d, operand_of(node, k), "the bias to repair is not in the file");
    return nn_onnx_add_initializer(d, node->in.at[k]->name, "repaired", bias, &node->in.at[k]);
}

static nn_status apply_repair(nn_onnx_draft *d, const nn_repair *repair, const nn_layer *layer)
{
    NN_REQUIRE(d, repair->kind == NN_REPAIR_CONSTANT && repair->graph == 0,
               "nnref cannot make this repair in an .onnx file");
    nn_onnx_node *node = &d->graph->nodes[layer->index];
    return repair->tensor.data ? replace_bias(d, node, &repair->tensor)
                               : rescale_weights(d, node, &repair->tensor.quant);
}

nn_status nn_onnx_write_repaired(const nn_original *original, const nn_repair *repairs,
                                 size_t count, nn_arena *arena, nn_model_file *file,
                                 nn_error *error)
{
    nn_onnx_draft d;
    NN_TRY(nn_onnx_draft_open(&d, original, arena, error));
    d.drops_unused = true;
    for (const nn_repair *repair = repairs; repair < repairs + count; repair++) {
        const nn_layer *layer = &original->model->graphs[repair->graph].layers[repair->layer];
        if (apply_repair(&d, repair, layer) != NN_OK)
            return nn_blame_layer(error, layer);
    }
    return nn_onnx_draft_write(&d, file);
}
