/* Reading and writing elements. Nothing else in kernels/ switches on a storage type. */
#ifndef NN_KERNELS_ACCESS_H
#define NN_KERNELS_ACCESS_H

#include "kernels/real.h"

int64_t nn_int_at_slow(const nn_tensor *t, size_t i);
nn_real nn_real_at_slow(const nn_tensor *t, size_t i);

/* The stored integer. A boolean reads as 0 or 1; a float is truncated and saturated. */
static inline int64_t nn_int_at(const nn_tensor *t, size_t i)
{
    switch (t->type) {
    case NN_I8: return ((const int8_t *)t->data)[i];
    case NN_U8: return ((const uint8_t *)t->data)[i];
    case NN_I32: return ((const int32_t *)t->data)[i];
    default: return nn_int_at_slow(t, i);
    }
}

/* The stored integer less its zero point. */
static inline int64_t nn_centred_at(const nn_tensor *t, size_t i)
{
    return nn_int_at(t, i) - nn_zero_point_of(t, t->quant.zero_points ? nn_channel_of(t, i) : 0);
}

/* The real value of an element of any type. */
static inline nn_real nn_real_at(const nn_tensor *t, size_t i)
{
    if (t->type == NN_F32) {
        float value = ((const float *)t->data)[i];
        if (value == value)
            return (nn_real){value, 0};
    }
    return nn_real_at_slow(t, i);
}

/* Stores an integer as it is, saturating to the type. A boolean gets `value != 0`. */
void nn_store_int(nn_tensor *t, size_t i, int64_t value);

/* Rounds once to what the tensor holds: its float format, the layer's precision, or its steps. */
void nn_store_real(const nn_math *math, nn_tensor *t, size_t i, nn_real value);

/* Casts a float tensor's values in place, as nn_constant_to_fixed does. */
void nn_cast_to_fixed(nn_tensor *t, const nn_fixed_format *format, bool is_decimal);

/* Copies `count` elements: their bytes if the types agree, whatever the scales, else their values.
 */
void nn_move(const nn_math *math, nn_tensor *to, size_t to_index, const nn_tensor *from,
             size_t from_index, size_t count);

/* Writes real 0, which in a quantized tensor is the zero point. */
void nn_store_zeros(nn_tensor *t, size_t first, size_t count);

/* Rounds float32 values to a narrower format, keeping them float32. `to` may be `from`. */
void nn_narrow(const nn_real_rules *rules, nn_format format, nn_rounding rounding,
               const float *from, float *to, size_t count);

#endif
