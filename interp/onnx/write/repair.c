/* Carries out repairs of biases on a draft. The repaired bias gets new nodes
 * and initializers, since another layer may need the old ones as they are. */
#include "interp/onnx/write/draft.h"
#include "interp/onnx/write/write.h"

#include <string.h>

enum { QDQ_DATA, QDQ_SCALE, QDQ_ZERO_POINT, QDQ_OPERANDS };
enum { GROUP_BIAS = 2 };

static nn_status add_scales(nn_onnx_draft *d, const char *stem, const nn_quant *quant,
                            nn_onnx_tensor **tensor)
{
    nn_tensor scales = {NN_F32, .data = (void *)&quant->scale};
    if (quant->channels > 0)
        scales = (nn_tensor){NN_F32, NN_SHAPE(quant->channels), .data = (void *)quant->scales};
    return nn_onnx_add_initializer(d, stem, "scale", &scales, tensor);
}

static nn_status replace_group_bias(nn_onnx_draft *d, nn_onnx_node *node, const nn_tensor *bias)
{
    nn_onnx_tensor *old = node->in.count > GROUP_BIAS ? node->in.at[GROUP_BIAS] : NULL,
                   *in[QDQ_OPERANDS];
    NN_REQUIRE(d, old && old->writer && strcmp(old->writer->op_type, "DequantizeLinear") == 0,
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

static nn_status apply_repair(nn_onnx_draft *d, const nn_repair *repair, const nn_layer *layer)
{
    NN_REQUIRE(d, repair->kind == NN_REPAIR_CONSTANT && repair->tensor.data && repair->graph == 0,
               "nnref cannot make this repair in an .onnx file");
    return replace_group_bias(d, &d->graph->nodes[layer->index], &repair->tensor);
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
