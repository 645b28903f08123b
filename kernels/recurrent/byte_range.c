#include "kernels/recurrent/byte_range.h"

#include <math.h>

enum { LAST_LEVEL = 255 };

void nn_take_in(nn_byte_range *range, nn_real x)
{
    *range = (nn_byte_range){fmin(range->low, x.value), fmax(range->high, x.value),
                             fmax(range->error, x.error)};
}

static float step_of(const nn_byte_range *range)
{
    float step = (float)(range->high - range->low) / LAST_LEVEL;
    return step > 0 ? step : 1;
}

nn_real nn_rounded_in(const nn_byte_range *range, nn_real x)
{
    double step = step_of(range),
           zero = nn_round_to_whole((float)(-range->low / step), NN_NEAREST_EVEN);
    double level = nn_round_to_whole((float)(x.value / step), NN_NEAREST_EVEN);
    return isnan(level) ? x : nn_exact(fmin(fmax(level, -zero), LAST_LEVEL - zero) * step);
}

nn_real nn_bounded_in(const nn_byte_range *range, nn_real x, bool may_split)
{
    /* Four float32 roundings of a quotient below 256 can tip it from this near a tie. */
    const double slack = 0x1p-14;
    double step = (range->high - range->low + 2 * range->error) / LAST_LEVEL;
    double levels = fabs(x.value / step_of(range));
    if (!may_split && range->error == 0 && fabs(levels - floor(levels) - 0.5) > slack)
        return nn_rounded_in(range, x);
    return (nn_real){x.value, x.error + step * (0.5 + slack)};
}
