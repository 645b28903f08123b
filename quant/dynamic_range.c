#include "quant/dynamic_range.h"

#include "quant/multiplier.h"

#include <math.h>

nn_dynamic_scale nn_dynamic_scale_for(double low, double high, bool symmetric)
{
    if (!(low < high))
        return (nn_dynamic_scale){1, 1, 0, INT8_MIN};
    if (symmetric) {
        float peak = (float)fmax(-low, high);
        return (nn_dynamic_scale){peak / INT8_MAX, INT8_MAX / peak, 0, -INT8_MAX};
    }
    double step = (high - low) / UINT8_MAX;
    double from_low = INT8_MIN - low / step, from_high = INT8_MAX - high / step;
    bool low_is_nearer = -INT8_MIN - low / step < INT8_MAX + high / step;
    int64_t zero = nn_to_int(round(low_is_nearer ? from_low : from_high));
    return (nn_dynamic_scale){(float)step, 1 / (float)step,
                              (int32_t)nn_clamp_int(zero, INT8_MIN, INT8_MAX), INT8_MIN};
}

int32_t nn_dynamic_round(const nn_dynamic_scale *scale, double value)
{
    float steps = (float)scale->zero_point + roundf((float)value * scale->inverse);
    return (int32_t)nn_clamp_int(nn_to_int(steps), scale->lowest, INT8_MAX);
}

/* Half a symmetric step covers the asymmetric ones, which are finer. Every scheme has an exact 0,
 * so no value moves by more than its own size. */
double nn_dynamic_error(double magnitude, double peak)
{
    return fmin(peak / INT8_MAX / 2, magnitude) * (1 + 0x1p-13);
}
