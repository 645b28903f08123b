/* FLOOR, CEIL and ROUND (x), whose ties go to even. */
#include "kernels/elementwise/unary.h"

#define ROUNDING(record, label, step)                                                              \
    static nn_real real_##record(const nn_math *math, const nn_params *params, nn_real x)          \
    {                                                                                              \
        (void)math, (void)params;                                                                  \
        return nn_stepwise(step, x);                                                               \
    }                                                                                              \
    const nn_op nn_op_##record = {                                                                 \
        .name = (label),                                                                           \
        .kind = NN_DECIDES,                                                                        \
        .types = NN_FLOATS | NN_QUANTIZED,                                                         \
        .family = NN_FAMILY_OTHER,                                                                 \
        NN_REAL_UNARY(real_##record),                                                              \
    }

ROUNDING(floor, "FLOOR", floor);
ROUNDING(ceil, "CEIL", ceil);
ROUNDING(round, "ROUND", nn_round_even);
