/* A copy of a quantized model with other scales, types and constants. As in rewrite.h, the changes
 * are stated for the loaded graph. Its inputs and outputs stay as they are. */
#ifndef NN_INTERP_REQUANTIZE_H
#define NN_INTERP_REQUANTIZE_H

#include "interp/rewrite.h"

/* What a layer is to read. With data, it is a new constant, in the layout that the layer's node
 * takes. Without, the operand is converted to this type and scale on its way to the layer. */
typedef struct {
    size_t layer, operand;
    nn_tensor tensor;
} nn_new_operand;

/* In ONNX: the layer that ends a dynamically quantized product becomes a float MatMul of the value
 * `x` and these symmetric weights, and the layers that led to it go. */
typedef struct {
    size_t layer;
    int x;
    nn_tensor weights;
} nn_float_product;

typedef struct {
    size_t graph;
    const nn_tensor *stored;  /* by value: the type and scale in which its layer is to write it */
    nn_new_operand *operands; /* in the order of their layers */
    nn_float_product *products;
    size_t operand_count, product_count;
} nn_requantization;

typedef struct {
    nn_model_file file;
    int *numbers; /* by the original's layer: its number in the new file, or -1 */
} nn_requantized;

static inline bool nn_same_steps(const nn_tensor *a, const nn_tensor *b)
{
    return a->type == b->type && nn_same_quant(&a->quant, &b->quant);
}

#endif
