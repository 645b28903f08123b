/* Parameters that only this folder's operations take. */
#ifndef NN_KERNELS_SCALING_PARAMS_H
#define NN_KERNELS_SCALING_PARAMS_H

#include "bf16/small_floats.h"
#include "quant/ap_fixed.h"

typedef struct {
    nn_small_coding coding; /* QUANTIZE_LINEAR and its inverse, if the bytes are floats */

    /* QONNX's quantizers */
    nn_step_rounding rounding;
    bool is_unsigned;
    bool is_narrow; /* the range lacks its lowest step, or if unsigned its highest */
} nn_quantizer_params;

#endif
