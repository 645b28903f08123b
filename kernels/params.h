/* An operation's parameters, as a front end decoded them. All zeros is each field's default. */
#ifndef NN_KERNELS_PARAMS_H
#define NN_KERNELS_PARAMS_H

#include "kernels/real.h"

#include "kernels/attention/params.h"
#include "kernels/control/params.h"
#include "kernels/detection/params.h"
#include "kernels/elementwise/params.h"
#include "kernels/linear/params.h"
#include "kernels/lookup/params.h"
#include "kernels/move/params.h"
#include "kernels/recurrent/params.h"
#include "kernels/reduce/params.h"
#include "kernels/scaling/params.h"
#include "kernels/signal/params.h"
#include "kernels/spatial/params.h"

typedef struct {
    nn_activation activation;
    int axis; /* negative counts from the end */
    bool keep_dims;
    float alpha, beta, epsilon;
    nn_window window; /* convolutions and pools */
    nn_linear_params linear;
    nn_spatial_params spatial;
    nn_elementwise_params elementwise;
    nn_reduce_params reduce;
    nn_move_params move;
    nn_signal_params signal;
    nn_recurrent_params recurrent;
    nn_attention_params attention;
    nn_detection_params detection;
    nn_lookup_params lookup;
    nn_control_params control;
    nn_quantizer_params quantizer;
} nn_params;

#endif
