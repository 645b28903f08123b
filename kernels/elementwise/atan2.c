/* ATAN2 (y, x): the angle of the point (x, y), from -pi to pi. */
#include "bf16/elementary.h"
#include "kernels/elementwise/binary.h"

#define PI 3.14159265358979323846

static double angle_of(double y, double x)
{
    double slope = isinf(x) && isinf(y) ? 1 : y == 0 && !isnan(x) ? 0 : fabs(y / x);
    double acute = nn_atan64(slope);
    return copysign(signbit(x) && x != 0 ? PI - acute : y == 0 && signbit(x) ? PI : acute, y);
}

static nn_real real_atan2(const nn_call *c, nn_real y, nn_real x)
{
    nn_real angle = nn_function(c->math, nn_exact(0), angle_of(y.value, x.value), 0);
    double moved = x.error + y.error, least_radius = fmax(fabs(x.value), fabs(y.value)) - moved;
    if (moved > 0) {
        bool crosses_cut = x.value < x.error && fabs(y.value) <= y.error;
        angle.error += least_radius > 0 && !crosses_cut ? moved / least_radius : 2 * PI;
    }
    return angle;
}

const nn_op nn_op_atan2 = {
    .name = "ATAN2",
    .inputs = {2, 2},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .detail = &(const nn_binary){real_atan2},
    .prepare = nn_binary_prepare,
    .run = nn_binary_run,
};
