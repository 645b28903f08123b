#include "kernels/packed.h"
#include "tests/harness.h"

Test(dequantize_blocks, unpacks_low_bits_first)
{
    nn_case c = {
        &nn_op_dequantize_blocks, .params.linear = {.bits = 4, .block = 2, .depth = 3},
        .in = {U8(SHAPE(2, 2, 1), PLAIN, 0xF0, 0x09, 0x87, 0x04), F32(SHAPE(4), 1, 2, 0.5, -1)}};
    expect_in_every_type(c, F32(SHAPE(2, 3), -8, 7, 2, -0.5, 0, 4));
    c.in[2] = U8(SHAPE(2), PLAIN, 0x21, 0x43);
    expect_in_every_type(c, F32(SHAPE(2, 3), -1, 14, 14, 2, 2.5, 0));
    c.in[2] = F32(SHAPE(4), 0.5, 9, 7, 5);
    expect_in_every_type(c, F32(SHAPE(2, 3), -0.5, 14.5, 0, 0, 0.5, 1));
    c.params.linear.depth = 5;
    expect_error(c, "the codes are [2,2,1]");
}

Test(allow_rounding, changes_only_the_bound)
{
    nn_tensor x = F32(SHAPE(3), 1, -8, 2);
    nn_case c = {&nn_op_allow_rounding, {.linear.block = 2}, {x}};
    expect_in_every_type(c, x);
    cr_assert_eq(shadow_at(c, "litert", 0).error, 0);
    nn_case own = {c.op, {.beta = 0.25F, .linear.block = 1}, {x}};
    cr_assert_float_eq(shadow_at(own, "litert", 1).error, 2, 1e-6);

    nn_profile profile = nn_profile_at(0);
    nn_method method = {&profile, .goal = NN_SHADOWS, .losses.int8_activations = true};
    nn_tensor y = {NN_F32};
    nn_arena arena = {0};
    nn_error error;
    nn_operation o = {c.op, &c.params, (const nn_tensor *[]){&x}, (nn_tensor *[]){&y}, 1, 1};
    assert_ok(&error, nn_evaluate(&o, NULL, &method, NULL, NULL, &arena, &error));
    cr_assert_float_eq(nn_real_at(&y, 0).error, 8.0 / 127 / 2, 2e-4);
    cr_assert_float_eq(nn_real_at(&y, 2).error, 2.0 / 127 / 2, 1e-4);

    method.losses = (nn_losses){.int8_blocks = true};
    y = (nn_tensor){NN_F32};
    assert_ok(&error, nn_evaluate(&o, NULL, &method, NULL, NULL, &arena, &error));
    cr_assert_float_eq(nn_real_at(&y, 0).value, 16 * 8.0 / 127, 1e-7);
    cr_assert_eq(nn_real_at(&y, 0).error, 0);
    nn_arena_free(&arena);
}

/* Rows of three 4-bit codes in blocks of two: -8, 7, 2 and -0.5, 0, 4. */
static nn_tensor packed_weights(nn_packed *p)
{
    static const uint8_t codes[] = {0xF0, 0x09, 0x87, 0x04};
    static const float scales[] = {1, 2, 0.5F, -1};
    nn_error error;
    *p = (nn_packed){.bits = 4, .depth = 3, .block = 2};
    assert_ok(&error, nn_describe_packing(
                          p, 2, &(nn_tensor){NN_U8, NN_SHAPE(4), .data = (void *)codes},
                          &(nn_tensor){NN_F32, NN_SHAPE(4), .data = (void *)scales}, NULL, &error));
    return (nn_tensor){NN_PACKED, NN_SHAPE(2, 3), .data = p};
}

Test(packed_weights, multiply_as_floats_do)
{
    nn_packed p;
    nn_case c = {&nn_op_fully_connected, .in = {F32(SHAPE(1, 3), 1, 2, 3), packed_weights(&p)}};
    expect_output(c, "litert", F32(SHAPE(1, 2), 12, 11.5));
    p.is_signed = true; /* 0, -1, -7 and 7, -8, 4 */
    expect_output(c, "litert", F32(SHAPE(1, 2), -44, -16.5));
}

Test(packed_weights, give_their_rows)
{
    nn_packed p;
    nn_case c = {&nn_op_embedding_lookup_hybrid, .in = {packed_weights(&p), I32(SHAPE(1), 1)}};
    expect_output(c, "litert", F32(SHAPE(1, 3), -0.5, 0, 4));
}

Test(packed_weights, are_refused_where_bytes_would_be_copied)
{
    nn_packed p;
    nn_case c = {&nn_op_add, .in = {F32(SHAPE(1), 1), packed_weights(&p)}};
    expect_error(c, "input 1 is quantized in blocks");
}

static nn_tensor product_under(const char *operands, const nn_tensor *x, const nn_tensor *w,
                               nn_arena *arena)
{
    nn_profile profile = nn_profile_at(0);
    nn_tensor y = {NN_F32};
    nn_error error;
    nn_operation o = {&nn_op_fully_connected,
                      &(nn_params){0},
                      (const nn_tensor *[]){x, w},
                      (nn_tensor *[]){&y},
                      2,
                      1};
    cr_assert(nn_parse_operands(operands, &profile.matrix.operands));
    assert_ok(&error, nn_evaluate(&o, NULL, &(nn_method){&profile}, NULL, NULL, arena, &error));
    return y;
}

Test(packed_weights, are_rounded_as_their_float_copy_is)
{
    enum { ROWS = 70, DEPTH = 64, BLOCK = 16 };
    static const char *const formats[] = {"tf32",       "bf16",         "f16",   "bfp16",
                                          "bfp16-full", "bfp16-raised", "mxint8"};
    uint8_t codes[ROWS * DEPTH];
    float scales[ROWS * DEPTH / BLOCK], inputs[DEPTH];
    uint32_t state = 1;
    for (size_t i = 0; i < NN_LENGTH(codes); i++) {
        state = state * 1664525U + 1013904223U;
        codes[i] = (uint8_t)(state >> 24);
        scales[i / BLOCK] = inputs[i % DEPTH] = (float)(state >> 8 & 0xffff) / 9000 - 3;
    }
    nn_packed p = {.bits = 8, .depth = DEPTH, .block = BLOCK};
    nn_tensor x = {NN_F32, NN_SHAPE(1, DEPTH), .data = inputs}, floats;
    nn_tensor packed = {NN_PACKED, NN_SHAPE(ROWS, DEPTH), .data = &p};
    nn_arena arena = {0};
    nn_error error;
    assert_ok(&error,
              nn_describe_packing(
                  &p, ROWS, &(nn_tensor){NN_U8, NN_SHAPE(sizeof codes), .data = codes},
                  &(nn_tensor){NN_F32, NN_SHAPE(NN_LENGTH(scales)), .data = scales}, NULL, &error));
    assert_ok(&error, nn_unpacked_copy(&packed, &floats, &arena, &error));
    for (size_t k = 0; k < NN_LENGTH(formats); k++) {
        nn_tensor y = product_under(formats[k], &x, &packed, &arena);
        expect_tensor(&y, product_under(formats[k], &x, &floats, &arena), 0);
    }
    nn_arena_free(&arena);
}
