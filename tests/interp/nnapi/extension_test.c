/* The int8 and uint8 forms that Android lacks. Cases are written in reals, on a grid of 0.25. */
#include "tests/interp/nnapi/calls.h"

#define PAIR(a, b) F32(SHAPE(2), a, b)
#define CELL(value) F32(SHAPE(1, 1), value)
#define STEPS(a, b) F32(SHAPE(1, 2, 1), a, b)
#define BIAS(value) TENSOR(NN_I32, SHAPE(1), QUANT(0.0625F, 0), (value)*16)
#define NONE DECLARED(NN_F32, 0)

static tensor_list in_codes(tensor_list reals, nn_type type)
{
    nn_tensor *codes = nn_arena_copy(test_arena(), reals.at, reals.count, sizeof *codes);
    for (size_t k = 0; k < reals.count; k++) {
        const nn_tensor *real = &reals.at[k];
        if (real->type != NN_F32 || real->shape.rank == 0)
            continue;
        codes[k].type = type;
        codes[k].quant = QUANT(0.25F, type == NN_I8 ? -3 : 125);
        if (real->data)
            codes[k].data = filled(type, real->shape, 0).data;
        for (size_t i = 0; real->data && i < nn_count(real); i++)
            nn_store_int(&codes[k], i,
                         (int)(nn_real_at(real, i).value * 4) + codes[k].quant.zero_point);
    }
    return (tensor_list){codes, reals.count};
}

#define expect_in_8_bits(name, in, out) expect_quantized(ANEURALNETWORKS_##name, in, out)
static void expect_quantized(int code, tensor_list in, tensor_list out)
{
    expect_operation_code(code, NULL, in_codes(in, NN_I8), in_codes(out, NN_I8));
    expect_operation_code(code, NULL, in_codes(in, NN_U8), in_codes(out, NN_U8));
}

Test(nnapi_extension, element_wise)
{
    expect_in_8_bits(ABS, TENSORS(PAIR(-0.25, 2)), TENSORS(PAIR(0.25, 2)));
    expect_in_8_bits(NEG, TENSORS(PAIR(-0.25, 2)), TENSORS(PAIR(0.25, -2)));
    expect_in_8_bits(FLOOR, TENSORS(PAIR(-0.25, 1.75)), TENSORS(PAIR(-1, 1)));
    expect_in_8_bits(EXP, TENSORS(PAIR(0, 1)), TENSORS(PAIR(1, 2.75)));
    expect_in_8_bits(LOG, TENSORS(PAIR(1, 4)), TENSORS(PAIR(0, 1.5)));
    expect_in_8_bits(SIN, TENSORS(PAIR(0, 1.5)), TENSORS(PAIR(0, 1)));
    expect_in_8_bits(SQRT, TENSORS(PAIR(4, 10.75)), TENSORS(PAIR(2, 3.25)));
    expect_in_8_bits(POW, TENSORS(PAIR(2, 3), PAIR(3, 2)), TENSORS(PAIR(8, 9)));
    expect_in_8_bits(DIV, TENSORS(PAIR(6, -3), PAIR(2, 4), INT(0)), TENSORS(PAIR(3, -0.75)));
    expect_in_8_bits(ELU, TENSORS(PAIR(-8, 2), FLOAT(3)), TENSORS(PAIR(-3, 2)));
}

Test(nnapi_extension, reductions_and_normalizations)
{
    nn_tensor one = INT(1), valid = INT(ANEURALNETWORKS_PADDING_VALID);
    expect_in_8_bits(REDUCE_SUM, TENSORS(PAIR(1, 2.5), INTS(0), FLAG(0)),
                     TENSORS(F32(SHAPE(1), 3.5)));
    expect_in_8_bits(REDUCE_PROD, TENSORS(PAIR(2, 1.5), INTS(0), FLAG(0)),
                     TENSORS(F32(SHAPE(1), 3)));
    expect_in_8_bits(LOG_SOFTMAX, TENSORS(PAIR(1, 1), FLOAT(1), INT(0)),
                     TENSORS(PAIR(-0.75, -0.75)));
    expect_in_8_bits(L2_POOL_2D,
                     TENSORS(F32(SHAPE(1, 1, 2, 1), 1, 7), valid, one, one, INT(2), one, INT(0)),
                     TENSORS(F32(SHAPE(1, 1, 1, 1), 5)));
    expect_in_8_bits(LOCAL_RESPONSE_NORMALIZATION,
                     TENSORS(PAIR(3, 4), one, FLOAT(0), FLOAT(0.01), FLOAT(0.5)),
                     TENSORS(PAIR(6, 8)));
    expect_in_8_bits(INSTANCE_NORMALIZATION,
                     TENSORS(F32(SHAPE(1, 1, 2, 1), 1, 3), FLOAT(2), FLOAT(1), FLOAT(0), FLAG(0)),
                     TENSORS(F32(SHAPE(1, 1, 2, 1), -1, 3)));
}

Test(nnapi_extension, look_ups_and_sampling)
{
    expect_in_8_bits(HASHTABLE_LOOKUP, TENSORS(INTS(5), INTS(3, 5), F32(SHAPE(2, 1), 1, 2)),
                     TENSORS(CELL(2), U8(SHAPE(1), QUANT(1, 0), 1)));
    expect_in_8_bits(RANDOM_MULTINOMIAL, TENSORS(F32(SHAPE(1, 2), -30, 30), INT(3), INTS(1, 2)),
                     TENSORS(I32(SHAPE(1, 3), 1, 1, 1)));
    expect_operation(FILL, NULL, TENSORS(INTS(2), INT(-7)),
                     TENSORS(I8(SHAPE(2), QUANT(0.5F, 3), -7, -7)));
}

Test(nnapi_extension, detection)
{
    nn_tensor one = INT(1), unit = FLOAT(1);
    expect_in_8_bits(
        DETECTION_POSTPROCESSING,
        TENSORS(F32(SHAPE(1, 1, 2), 0, 0.75), F32(SHAPE(1, 1, 4), 0.5, 0, 0, 0),
                F32(SHAPE(1, 4), 2, 2, 2, 2), unit, unit, unit, unit, FLAG(1), one, one, one,
                FLOAT(0.5), FLOAT(0.5), FLAG(1)),
        TENSORS(CELL(0.75), F32(SHAPE(1, 1, 4), 2, 1, 4, 3), I32(SHAPE(1, 1), 1), INTS(1)));
}

/* h = 1.5 x + h + 0.25, from h = 1 */
#define RNN_CELL CELL(1.5), CELL(1), BIAS(0.25), CELL(1)

Test(nnapi_extension, simple_recurrences)
{
    expect_in_8_bits(RNN, TENSORS(CELL(2), RNN_CELL, INT(0)), TENSORS(CELL(4.25), CELL(4.25)));
    expect_in_8_bits(UNIDIRECTIONAL_SEQUENCE_RNN, TENSORS(STEPS(2, 0), RNN_CELL, INT(0), INT(0)),
                     TENSORS(STEPS(4.25, 4.5)));
    expect_in_8_bits(
        BIDIRECTIONAL_SEQUENCE_RNN,
        TENSORS(STEPS(2, 0), RNN_CELL, RNN_CELL, NONE, NONE, NONE, INT(0), FLAG(0), FLAG(0)),
        TENSORS(STEPS(4.25, 4.5), STEPS(4.5, 1.25)));
    expect_in_8_bits(SVDF,
                     TENSORS(CELL(2), CELL(1.5), F32(SHAPE(1, 2), 1, 2), BIAS(0.25),
                             F32(SHAPE(1, 2), 1, 0), INT(1), INT(0)),
                     TENSORS(F32(SHAPE(1, 2), 3, 0), CELL(7.25)));
}

/* Every gate is half open and there is no activation: c = c / 2 + x, and h = c / 2. */
#define FOUR(tensor) tensor, tensor, tensor, tensor
#define LSTM_CELL                                                                                  \
    CELL(0), CELL(0), CELL(2), CELL(0), FOUR(CELL(0)), NONE, NONE, NONE, FOUR(BIAS(0)), NONE,      \
        DECLARED(NN_I32, 0)
#define LSTM_STATE CELL(0), CELL(2)
#define LSTM_SETTINGS INT(0), FLOAT(0), FLOAT(0)

Test(nnapi_extension, lstms)
{
    expect_in_8_bits(LSTM, TENSORS(CELL(2), LSTM_CELL, LSTM_STATE, LSTM_SETTINGS),
                     TENSORS(DECLARED(NN_F32, 1, 4), CELL(1.5), CELL(3), CELL(1.5)));
    expect_in_8_bits(
        UNIDIRECTIONAL_SEQUENCE_LSTM,
        TENSORS(STEPS(3, 0), LSTM_CELL, LSTM_STATE, LSTM_SETTINGS, FLAG(0), FOUR(NONE)),
        TENSORS(STEPS(2, 1)));
    expect_in_8_bits(BIDIRECTIONAL_SEQUENCE_LSTM,
                     TENSORS(STEPS(3, 0), LSTM_CELL, LSTM_CELL, LSTM_STATE, LSTM_STATE, NONE,
                             FOUR(NONE), FOUR(NONE), LSTM_SETTINGS, FLAG(0), FLAG(0), FOUR(NONE),
                             FOUR(NONE)),
                     TENSORS(STEPS(2, 1), STEPS(1.75, 0.5)));
}

/* With no weights c halves from 1, and h = tanh(0.5) / 2 = 29.58 / 128. */
Test(nnapi_extension, quantized_16bit_lstm_in_int8)
{
    nn_quant unit = QUANT(1.0F / 128, 0), cell = QUANT(1.0F / 2048, 0);
    nn_tensor x = I8(SHAPE(1, 1), unit, 5), weight = I8(SHAPE(1, 1), QUANT(0.5F, -3), -3);
    nn_tensor bias = TENSOR(NN_I32, SHAPE(1), QUANT(0.5F / 128, 0), 0);
    expect_operation(
        QUANTIZED_16BIT_LSTM, NULL,
        TENSORS(x, FOUR(weight), FOUR(weight), FOUR(bias), I16(SHAPE(1, 1), cell, 2048), x),
        TENSORS(I16(SHAPE(1, 1), cell, 1024), I8(SHAPE(1, 1), unit, 30)));
}
