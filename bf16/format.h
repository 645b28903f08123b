/* Binary floating-point formats, and the one routine that rounds to them. */
#ifndef NN_BF16_FORMAT_H
#define NN_BF16_FORMAT_H

#include <stdbool.h>
#include <stdint.h>

/* Any IEEE-style format is a value of this type: see NN_FORMAT. 0 stands for "not set". */
#define NN_FORMAT(exponent_bits, fraction_bits) ((exponent_bits) << 8 | (fraction_bits))
typedef enum {
    NN_FORMAT_UNSET = 0,
    NN_FORMAT_F16 = NN_FORMAT(5, 10),
    NN_FORMAT_BF16 = NN_FORMAT(8, 7),
    NN_FORMAT_F32 = NN_FORMAT(8, 23),
    NN_FORMAT_F64 = NN_FORMAT(11, 52), /* as a product's format, it makes a fused multiply-add */
} nn_format;

typedef enum {
    NN_NEAREST_EVEN,
    NN_NEAREST_AWAY,
    NN_TOWARD_ZERO,
    NN_DOWNWARD,
    NN_TO_ODD,
} nn_rounding;

static inline int nn_exponent_bits(nn_format format)
{
    return (int)format >> 8;
}

static inline int nn_fraction_bits(nn_format format)
{
    return (int)format & 0xff;
}

/* "f32", "f16", "bf16" or "f64"; NULL for any other format. */
const char *nn_format_name(nn_format format);

/* The largest relative error of one rounding. */
double nn_unit_roundoff(nn_format format, nn_rounding rounding);
double nn_smallest_normal(nn_format format);
double nn_largest_finite(nn_format format);

/* The value of `format` that `value` rounds to. NaN and infinities pass through. */
double nn_round(double value, nn_format format, nn_rounding rounding);

/* a + b rounded to odd in float64, so that a later nn_round sees the bits that were lost. */
double nn_add_to_odd(double a, double b);

/* Words to values and back. These keep a NaN's payload and its signalling bit, which a cast would
 * not. A value must already be of the word's format. */
double nn_f32_value(uint32_t word);
double nn_f16_value(uint16_t word);
double nn_bf16_value(uint16_t word);
uint32_t nn_f32_word(double value);
uint16_t nn_f16_word(double value);
uint16_t nn_bf16_word(double value);

#endif
