#include "kernels/fast/weighted/twins.h"

#include "kernels/fast/weighted/results.h"
#include "kernels/registry.h"

/* A depthwise convolution that these decline, such as one with a depth multiplier, is a grouped
 * one to the matrix products. */
const nn_fast nn_weighted_twins[] = {
    {"depthwise float32", &nn_op_depthwise_conv_2d, nn_plan_depthwise_floats},
    {"depthwise 8-bit", &nn_op_depthwise_conv_2d, nn_plan_depthwise_words},
    {"depthwise float64", &nn_op_depthwise_conv_2d, nn_plan_depthwise_doubles},
    {"matrix float32", NULL, nn_plan_gemm_floats},
    {"matrix 8-bit", NULL, nn_plan_gemm_words},
    {"matrix 16-bit", NULL, nn_plan_gemm_split},
    {"matrix float64", NULL, nn_plan_gemm_doubles},
    {0},
};

bool nn_start_weighted(const nn_setup *s, const nn_twin *twin, nn_call *c, nn_weighted *plan)
{
    const nn_linear_plan *linear = s->state;
    if (s->op->prepare != nn_prepare_linear || linear->leftovers > 0 || linear->volume.taps > 0)
        return false;
    const nn_tensor *bias = s->in[NN_LINEAR_BIAS];
    *plan = (nn_weighted){.kernels = nn_microkernels_for(twin->isa),
                          .goal = twin->goal,
                          .packs_late = !s->in[NN_LINEAR_WEIGHTS]->data || (bias && !bias->data)};
    *c = (nn_call){.op = s->op,
                   .params = s->params,
                   .profile = s->profile,
                   .math = s->math,
                   .in = s->in,
                   .out = s->out,
                   .state = s->state};
    return true;
}
