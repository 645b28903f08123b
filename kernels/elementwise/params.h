/* Parameters that only this folder's operations take. */
#ifndef NN_KERNELS_ELEMENTWISE_PARAMS_H
#define NN_KERNELS_ELEMENTWISE_PARAMS_H

#include "kernels/real.h"

/* The constants of GELU. */
#define NN_MINUS_ROOT_HALF (-0.70710678118654752440)
#define NN_ROOT_TWO_OVER_PI 0.79788456080286535588
#define NN_GELU_CUBIC 0.044715

typedef struct {
    bool shifts_int16; /* ADD, SUB: int16 scales that are all powers of two take plain shifts */
    bool floors;       /* DIV of plain integers rounds down, not toward zero */
    bool zero_divides; /* and a divisor of 0 gives 0, not an error */
    bool litert_comparison; /* quantized values compare as in LiteRT, not as float32 reals */
    bool condition_leads;   /* SELECT: a condition of rank 1 runs along the first axis */
    bool approximate;       /* GELU's tanh form */
    bool rounds_quotient;   /* QUANTIZE_LINEAR rounds x / scale to the type of the scale first */
    bool saturates;         /* CAST between integer types saturates instead of wrapping */
    int levels;             /* FAKE_QUANT */
} nn_elementwise_params;

#endif
