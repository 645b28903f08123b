/* BITWISE_AND, BITWISE_OR, BITWISE_XOR, LEFT_SHIFT and RIGHT_SHIFT (a, b), on integers without a
 * scale. A shift by the width or more, or by a negative count, shifts every bit out. */
#include "kernels/elementwise/binary.h"

static nn_status prepare_bitwise(nn_setup *s)
{
    NN_REQUIRE(s, nn_is_plain(s->in[0]) && nn_is_plain(s->in[1]) && nn_is_plain(s->out[0]),
               "it takes only integers without a scale");
    NN_REQUIRE(s, s->params->activation == NN_ACTIVATION_NONE, "it takes no activation");
    return nn_binary_prepare(s);
}

static uint64_t shifted_right(int64_t a, int64_t b)
{
    uint64_t sign = a < 0 ? UINT64_MAX : 0;
    return b < 0 || b > 63 ? sign : (((uint64_t)a ^ sign) >> b) ^ sign;
}

#define BITWISE(record, label, bits)                                                               \
    static int64_t plain_##record(const nn_binary_kernel *k, int64_t a, int64_t b)                 \
    {                                                                                              \
        (void)k;                                                                                   \
        return nn_signed(bits);                                                                    \
    }                                                                                              \
    const nn_op nn_op_##record = {                                                                 \
        .name = (label),                                                                           \
        .kind = NN_MOVES,                                                                          \
        .inputs = {2, 2},                                                                          \
        .types = NN_QUANTIZED | NN_INTEGERS,                                                       \
        .family = NN_FAMILY_OTHER,                                                                 \
        .quantized_note = "takes only integers without a scale",                                   \
        .detail = &(const nn_binary){.plain = plain_##record},                                     \
        .prepare = prepare_bitwise,                                                                \
        .int_run = nn_binary_run,                                                                  \
    }

BITWISE(bitwise_and, "BITWISE_AND", (uint64_t)a &(uint64_t)b);
BITWISE(bitwise_or, "BITWISE_OR", (uint64_t)a | (uint64_t)b);
BITWISE(bitwise_xor, "BITWISE_XOR", (uint64_t)a ^ (uint64_t)b);
BITWISE(left_shift, "LEFT_SHIFT", b<0 || b> 63 ? 0 : (uint64_t)a << b);
BITWISE(right_shift, "RIGHT_SHIFT", shifted_right(a, b));
