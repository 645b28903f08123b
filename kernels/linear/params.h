/* Parameters that only this folder's operations take. */
#ifndef NN_KERNELS_LINEAR_PARAMS_H
#define NN_KERNELS_LINEAR_PARAMS_H

#include "kernels/real.h"

typedef struct {
    int groups, depth_multiplier;  /* both follow from the shapes; unless 0, they must agree */
    bool transpose_x, transpose_w; /* BATCH_MATMUL swaps that operand's last two axes */
    bool asymmetric_inputs;        /* how a dynamic-range matrix product quantizes its input */
    bool shape_is_nchw;            /* the order of TRANSPOSE_CONV_2D's output shape operand */
    bool declares_int32_bias; /* 16-bit activations sum as with an int32 bias, if there is none */
    int bits, block, depth;   /* DEQUANTIZE_BLOCKS and ROUND_BLOCKS */
    const char *equation;     /* EINSUM; it must outlive the operation */
} nn_linear_params;

#endif
