/* Floats of 8 bits or fewer, as ONNX stores them. A tensor holds their codes, one to a byte. */
#ifndef NN_BF16_SMALL_FLOATS_H
#define NN_BF16_SMALL_FLOATS_H

#include "bf16/format.h"

typedef enum {
    NN_NO_SMALL_FLOAT,
    NN_E4M3,
    NN_E5M2,
    NN_E4M3_FNUZ, /* these two have a bias that is one higher, and NaN in the place of -0 */
    NN_E5M2_FNUZ,
    NN_E2M1,
    NN_E8M0, /* powers of two, without a sign */
} nn_small_float;

typedef struct {
    nn_small_float type;
    bool overflows; /* past the range it gives infinity or NaN, where the type has one */
    enum { NN_POWER_ABOVE, NN_POWER_BELOW, NN_POWER_NEAREST } power; /* how E8M0 rounds */
} nn_small_coding;

double nn_small_float_value(uint8_t code, nn_small_float type);
/* Rounds to nearest even, but for E8M0. */
uint8_t nn_small_float_code(double value, nn_small_coding coding);

#endif
