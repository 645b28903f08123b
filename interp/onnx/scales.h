/* Quantized graphs. A value carries its scale, so that an operator between DequantizeLinear and
 * QuantizeLinear nodes can be one layer on integers, as in a .tflite file. */
#ifndef NN_INTERP_ONNX_SCALES_H
#define NN_INTERP_ONNX_SCALES_H

#include "interp/onnx/reader.h"

/* The nodes around an operator that belong to its layer. Casts to and from 16-bit floats count as
 * quantizers too. */
typedef struct nn_onnx_group {
    const nn_onnx_node **dequantizers; /* for each input; NULL where there is none */
    const nn_onnx_node **quantizers;   /* likewise for each output */
    nn_bounds clamp;                   /* of a Relu or Clip before the only quantizer */
} nn_onnx_group;

/* Gives nodes their groups, and marks those that need no layer. The constants must have values. */
nn_status nn_onnx_find_groups(nn_onnx_reader *r, nn_onnx_graph *graph);

/* The tensors that a node's layer reads and writes in place of its own. NULL if omitted. */
nn_onnx_tensor *nn_onnx_layer_input(const nn_onnx_node *node, size_t k);
nn_onnx_tensor *nn_onnx_layer_output(const nn_onnx_node *node, size_t k);

/* The type and scale that a group's quantizer writes. */
nn_tensor nn_onnx_quantizer_result(nn_onnx_op *o, const nn_onnx_node *quantizer);

/* Before a row: turns the layer's inputs into what the row takes, and sets o->result. */
void nn_onnx_enter_group(nn_onnx_op *o);
/* After it: clamps and quantizes the results, as far as the row has not. */
void nn_onnx_leave_group(nn_onnx_op *o);

/* Whether a scale and a zero point, which may be omitted, are known now and can be a value's own.
 * Several scales lie along `axis`, which is not negative. */
bool nn_onnx_read_quant(nn_onnx_op *o, int scale, int zero_point, int axis, nn_quant *quant);
/* The same stored integers under another scale, or with all zeros under none. */
int nn_onnx_with_quant(nn_onnx_op *o, int id, nn_quant quant);
/* A dequantizer's input `id` with that node's scale, or NN_OMITTED if that is not fixed. */
int nn_onnx_scaled_by(nn_onnx_op *o, int id, const nn_onnx_node *dequantizer);
/* Float32 values for a quantized value, and any other as it is. */
int nn_onnx_dequantize(nn_onnx_op *o, int id);
/* The value in the type and scale of `steps`. */
int nn_onnx_requantize(nn_onnx_op *o, int id, nn_tensor steps);

static inline bool nn_onnx_is_quantized(const nn_onnx_op *o, int id)
{
    nn_value value = nn_onnx_value(o, id);
    return nn_is_quantized(&value.tensor);
}

/* Whether it has 8 or 16 bits and one scale. */
static inline bool nn_onnx_has_one_scale(const nn_tensor *t)
{
    return nn_is_quantized(t) && t->quant.channels == 0 && nn_type_in(t->type, NN_QUANTIZED);
}

static inline bool nn_onnx_same_steps(const nn_tensor *a, const nn_tensor *b)
{
    return a->type == b->type && nn_same_quant(&a->quant, &b->quant);
}

/* Lowerings that the QLinear operators share with their float forms. They read o->in. */
nn_status nn_onnx_lower_conv(nn_onnx_op *o);
nn_status nn_onnx_lower_matmul(nn_onnx_op *o);
nn_status nn_onnx_lower_matmul_to_float(nn_onnx_op *o); /* MatMulIntegerToFloat */
nn_status nn_onnx_lower_gemm(nn_onnx_op *o);
nn_status nn_onnx_lower_max_pool(nn_onnx_op *o);
nn_status nn_onnx_lower_average_pool(nn_onnx_op *o);
nn_status nn_onnx_lower_global_average_pool(nn_onnx_op *o);

#endif
