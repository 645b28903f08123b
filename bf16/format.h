/* Binary floating-point formats, and the one routine that rounds to them. */
#ifndef NN_BF16_FORMAT_H
#define NN_BF16_FORMAT_H

#include <stdbool.h>
#include <stdint.h>

/* Sums are worked out in float64 rounded to odd, which needs two bits to spare. */
enum { NN_MAX_EXPONENT_BITS = 10, NN_MAX_FRACTION_BITS = 50 };

/* OCP's formats spend the highest exponent on numbers. Past their range they give NaN, which is the
 * word of all ones, or without that too they saturate. */
enum { NN_NO_INFINITY = 1 << 12, NN_NO_NAN = 1 << 13 };

/* Any IEEE-style format is a value of this type: see NN_FORMAT. 0 stands for "not set". */
#define NN_FORMAT(exponent_bits, fraction_bits) ((exponent_bits) << 8 | (fraction_bits))
typedef enum {
    NN_FORMAT_UNSET = 0,
    NN_FORMAT_F16 = NN_FORMAT(5, 10),
    NN_FORMAT_BF16 = NN_FORMAT(8, 7),
    NN_FORMAT_F32 = NN_FORMAT(8, 23),
    NN_FORMAT_F64 = NN_FORMAT(11, 52), /* as a product's format, it makes a fused multiply-add */
    NN_FORMAT_TF32 = NN_FORMAT(8, 10),
    NN_FORMAT_E5M2 = NN_FORMAT(5, 2),
    NN_FORMAT_E4M3 = NN_FORMAT(4, 3) | NN_NO_INFINITY,
    NN_FORMAT_E4M3_IEEE = NN_FORMAT(4, 3),
    NN_FORMAT_E3M2_FINITE = NN_FORMAT(3, 2) | NN_NO_INFINITY | NN_NO_NAN,
    NN_FORMAT_E2M3_FINITE = NN_FORMAT(2, 3) | NN_NO_INFINITY | NN_NO_NAN,
    NN_FORMAT_E2M1_FINITE = NN_FORMAT(2, 1) | NN_NO_INFINITY | NN_NO_NAN,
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
    return (int)format >> 8 & 0xf;
}

static inline int nn_fraction_bits(nn_format format)
{
    return (int)format & 0xff;
}

static inline bool nn_has_infinity(nn_format format)
{
    return !((int)format & NN_NO_INFINITY);
}

static inline bool nn_fits_float32(nn_format format)
{
    return nn_exponent_bits(format) <= 8 && nn_fraction_bits(format) <= 23;
}

/* The exponent of the least normal number. */
static inline int nn_least_exponent(nn_format format)
{
    return 2 - (1 << (nn_exponent_bits(format) - 1));
}

/* "f32", "f16", "bf16" or "f64"; NULL for any other format. */
const char *nn_format_name(nn_format format);
/* The name of any format, such as "tf32" or "e8m15", and back: unset for a name that is none. */
typedef struct {
    char text[16];
} nn_format_label;
nn_format_label nn_label_of_format(nn_format format);
nn_format nn_parse_format(const char *name);

/* The largest relative error of one rounding. */
double nn_unit_roundoff(nn_format format, nn_rounding rounding);
double nn_smallest_normal(nn_format format);
double nn_largest_finite(nn_format format);

/* The value of `format` that `value` rounds to. NaN passes through, and so do infinities where the
 * format has them. */
double nn_round(double value, nn_format format, nn_rounding rounding);
double nn_round_to_whole(double value, nn_rounding rounding);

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
/* The same for any format up to float32. */
double nn_value_of_word(uint32_t word, nn_format format);
uint32_t nn_word_of_value(double value, nn_format format);

#endif
