/* MAXIMUM and MINIMUM (a, b). NaN wins. */
#include "kernels/elementwise/binary.h"

static nn_real real_larger(const nn_call *c, nn_real a, nn_real b)
{
    (void)c;
    return nn_max(a, b);
}

static nn_real real_smaller(const nn_call *c, nn_real a, nn_real b)
{
    (void)c;
    return nn_min(a, b);
}

static int64_t larger(const nn_binary_kernel *k, int64_t a, int64_t b)
{
    (void)k;
    return a > b ? a : b;
}

static int64_t smaller(const nn_binary_kernel *k, int64_t a, int64_t b)
{
    (void)k;
    return a < b ? a : b;
}

static void plan_extremum(const nn_setup *s, nn_binary_kernel *k)
{
    const nn_binary *binary = s->op->detail;
    float sy = nn_scale_of(s->out[0], 0);
    if (nn_scale_of(s->in[0], 0) == sy && nn_scale_of(s->in[1], 0) == sy)
        k->combine = binary->plain;
}

const nn_op nn_op_maximum = {
    .name = "MAXIMUM",
    .kind = NN_MOVES,
    .types = NN_NUMBERS,
    .family = NN_FAMILY_OTHER,
    .quantized_note = "the larger real value, rounded once if the scales differ",
    NN_BINARY(real_larger, larger, .quantized = NN_QUANTIZED, .plan = plan_extremum),
};

const nn_op nn_op_minimum = {
    .name = "MINIMUM",
    .kind = NN_MOVES,
    .types = NN_NUMBERS,
    .family = NN_FAMILY_OTHER,
    .quantized_note = "the smaller real value, rounded once if the scales differ",
    NN_BINARY(real_smaller, smaller, .quantized = NN_QUANTIZED, .plan = plan_extremum),
};
