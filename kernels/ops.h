/* Every operation's record, by name. */
#ifndef NN_KERNELS_OPS_H
#define NN_KERNELS_OPS_H

#include "kernels/kernel.h"

#define NN_OP(name) extern const nn_op nn_op_##name;
#include "kernels/ops.inc"
#undef NN_OP

#endif
