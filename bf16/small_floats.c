#include "bf16/small_floats.h"

#include <math.h>

enum { FNUZ_NAN = 0x80, E8M0_NAN = 0xff, E8M0_BIAS = 127, E2M1_MASK = 0xf, E2M1_SIGN = 0x8 };

static bool is_fnuz(nn_small_float type)
{
    return type == NN_E4M3_FNUZ || type == NN_E5M2_FNUZ;
}

/* An FNUZ type has the codes of this format, at half their values. */
static nn_format format_of(nn_small_float type)
{
    switch (type) {
    case NN_E4M3: return NN_FORMAT_E4M3;
    case NN_E5M2: return NN_FORMAT_E5M2;
    case NN_E4M3_FNUZ: return (nn_format)(NN_FORMAT_E4M3 | NN_NO_NAN);
    case NN_E5M2_FNUZ: return (nn_format)(NN_FORMAT_E5M2 | NN_NO_INFINITY | NN_NO_NAN);
    default: return NN_FORMAT_E2M1_FINITE;
    }
}

double nn_small_float_value(uint8_t code, nn_small_float type)
{
    if (type == NN_E8M0)
        return code == E8M0_NAN ? (double)NAN : ldexp(1, code - E8M0_BIAS);
    if (is_fnuz(type))
        return code == FNUZ_NAN ? (double)NAN : nn_value_of_word(code, format_of(type)) / 2;
    return nn_value_of_word(type == NN_E2M1 ? code & E2M1_MASK : code, format_of(type));
}

static uint8_t power_code(double magnitude, nn_small_coding coding)
{
    if (isnan(magnitude))
        return E8M0_NAN;
    int exponent;
    double fraction = frexp(fmin(fmax(magnitude, 0x1p-200), 0x1p200), &exponent);
    bool goes_up = coding.power == NN_POWER_ABOVE
                       ? fraction > 0.5
                       : coding.power == NN_POWER_NEAREST && fraction >= 0.75;
    int code = exponent - 1 + goes_up + E8M0_BIAS;
    if (code >= 0 && code < E8M0_NAN)
        return (uint8_t)code;
    return coding.overflows ? E8M0_NAN : code < 0 ? 0 : E8M0_NAN - 1;
}

uint8_t nn_small_float_code(double value, nn_small_coding coding)
{
    if (coding.type == NN_E8M0)
        return power_code(fabs(value), coding);
    nn_format format = format_of(coding.type);
    double largest = nn_largest_finite(format);
    value *= is_fnuz(coding.type) ? 2 : 1;
    if (!coding.overflows && fabs(value) > largest)
        value = copysign(largest, value);
    /* E2M1 has no NaN. ONNX's test data has a zero of the other sign. */
    if (coding.type == NN_E2M1 && isnan(value))
        return signbit(value) ? 0 : E2M1_SIGN;

    double rounded = nn_round(value, format, NN_NEAREST_EVEN);
    if (!is_fnuz(coding.type))
        return (uint8_t)nn_word_of_value(rounded, format);
    nn_format roomy = (nn_format)NN_FORMAT(8, nn_fraction_bits(format));
    if (!(fabs(nn_round(value, roomy, NN_NEAREST_EVEN)) <= largest))
        return FNUZ_NAN;
    return rounded == 0 ? 0 : (uint8_t)nn_word_of_value(rounded, format);
}
