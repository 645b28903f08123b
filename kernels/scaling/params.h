/* Parameters of QONNX's quantizers. */
#ifndef NN_KERNELS_SCALING_PARAMS_H
#define NN_KERNELS_SCALING_PARAMS_H

#include "quant/ap_fixed.h"

typedef struct {
    nn_step_rounding rounding;
    bool is_unsigned;
    bool is_narrow; /* the range lacks its lowest step, or if unsigned its highest */
} nn_quantizer_params;

#endif
