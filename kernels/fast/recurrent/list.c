#include "kernels/fast/recurrent/plans.h"
#include "kernels/ops.h"

const nn_fast nn_recurrent_kernels[] = {
    {"float cells", NULL, nn_plan_float_cells},
    {"stacked cells", NULL, nn_plan_stacked_cells},
    {"8-bit cells", NULL, nn_plan_integer_cells},
    {"float filters", &nn_op_svdf, nn_plan_float_filters},
    {"8-bit filters", &nn_op_svdf, nn_plan_integer_filters},
    {0},
};
