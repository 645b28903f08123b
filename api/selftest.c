/* Notices compiler flags and floating-point modes that would change results. Each probe goes
 * through the library's own arithmetic, on values that the compiler cannot see. */
#include "api/api.h"

#include <math.h>

static double opaque(double value)
{
    volatile double hidden = value;
    return hidden;
}

/* a * b + c * d, as a float32 convolution sums it. */
static double dot_of_two(double a, double b, double c, double d)
{
    float x[] = {(float)opaque(a), (float)opaque(c)}, w[] = {(float)opaque(b), (float)opaque(d)};
    nn_tensor inputs = {NN_F32, NN_SHAPE(2), .data = x}, weights = {NN_F32, NN_SHAPE(2), .data = w};
    nn_profile profile = nn_profile_at(0);
    nn_math math = nn_math_for(&profile, NN_FORMAT_UNSET, NN_F32, false);
    nn_sum sum;
    nn_sum_start(&sum, &math);
    nn_sum_dot(&sum, (nn_strip){&inputs, 0, 1}, (nn_strip){&weights, 0, 1}, 2);
    return nn_sum_total(&sum).value;
}

static const char *first_deviation(void)
{
    const union {
        uint16_t word;
        unsigned char bytes[2];
    } order = {1};
    if (order.bytes[0] != 1)
        return "this processor is big-endian, and weights are mapped as little-endian";
    if (dot_of_two(1, 1, 0x3p-25, 1) != 1 + 0x1p-23 || dot_of_two(1, 1, 0x1p-25, 1) != 1)
        return "the thread does not round to nearest, or float32 sums keep extra bits";
    if (dot_of_two(-1, 1, 1 + 0x1p-12, 1 + 0x1p-12) != 0x1p-11)
        return "products are fused into sums; build with -ffp-contract=off";
    if (dot_of_two(0x1p-100, 0x1p-40, 0, 0) != 0x1p-140 ||
        dot_of_two(0x1p-140, 0x1p40, 0, 0) != 0x1p-100)
        return "the thread flushes subnormal numbers to zero; linking with -ffast-math can cause "
               "that";
    if (nn_add_to_odd(opaque(1), opaque(0x1p-60)) != 1 + 0x1p-52 || !isnan(opaque(NAN)))
        return "the compiler reorders sums or assumes away NaN; build without -ffast-math";
    return NULL;
}

nnref_status nnref_selftest(nnref_error *error)
{
    nn_error cause;
    const char *deviation = first_deviation();
    return nn_public_result(deviation ? nn_fail(&cause, NN_UNSUPPORTED, "%s", deviation) : NN_OK,
                            &cause, error);
}
