/* The operations whose Android cases cannot be judged in bfloat16, because rounding an input may
 * change a decision. These inputs are chosen so that it does. */
#include "tests/interp/nnapi/calls.h"

#define BF16_DEVICE "nnref-bf16"

Test(nnapi_bf16, floor_sees_the_rounded_input)
{
    nn_tensor x = F32(SHAPE(3), 2.999, -1.001, 2.9);
    expect_operation(FLOOR, NULL, TENSORS(x), TENSORS(F32(SHAPE(3), 2, -2, 2)));
    expect_operation(FLOOR, BF16_DEVICE, TENSORS(x), TENSORS(F32(SHAPE(3), 3, -1, 2)));
}

Test(nnapi_bf16, quantize_sees_the_rounded_input)
{
    nn_tensor x = F32(SHAPE(2), 257, 259); /* both are ties between bfloat16's even numbers */
    expect_operation(QUANTIZE, NULL, TENSORS(x), TENSORS(U8(SHAPE(2), QUANT(2, 0), 129, 130)));
    expect_operation(QUANTIZE, BF16_DEVICE, TENSORS(x),
                     TENSORS(U8(SHAPE(2), QUANT(2, 0), 128, 130)));
}

Test(nnapi_bf16, topk_breaks_a_new_tie_toward_the_higher_index)
{
    tensor_list in = TENSORS(F32(SHAPE(3), 1.001, 1, 0.5), INT(1));
    expect_operation(TOPK_V2, NULL, in, TENSORS(F32(SHAPE(1), 1.001), INTS(0)));
    expect_operation(TOPK_V2, BF16_DEVICE, in, TENSORS(F32(SHAPE(1), 1), INTS(1)));
}

static int ones_among_256_samples(const char *device)
{
    nn_tensor logits = F32(SHAPE(1, 2), 8192 + 30, 8192), seeds = INTS(1, 2);
    nn_tensor samples = filled(NN_I32, SHAPE(1, 256), 9);
    ANeuralNetworksModel *model = model_of(ANEURALNETWORKS_RANDOM_MULTINOMIAL,
                                           TENSORS(logits, INT(256), seeds), TENSORS(samples));
    assert_done(ANeuralNetworksExecution_compute(
        prepared(compiled(model, device), TENSORS(logits, seeds), TENSORS(samples))));
    int ones = 0;
    for (size_t i = 0; i < nn_count(&samples); i++)
        ones += (int)nn_int_at(&samples, i);
    return ones;
}

Test(nnapi_bf16, multinomial_draws_evenly_from_logits_that_round_together)
{
    int ones = ones_among_256_samples(BF16_DEVICE);
    cr_expect(ones > 128 - 32 && ones < 128 + 32, "%d is four deviations from 128", ones);
    cr_expect_eq(ones_among_256_samples(NULL), 0);
}

/* The seed and the row spell the bytes 0, 1, 2, ... FarmHash's fingerprint of those is positive for
 * 24 and 200 of them, and negative for 5, 12 and 48. Narrowing the seed would change its bytes. */
Test(nnapi_bf16, lsh_projection_hashes_the_whole_seed_and_int8_rows)
{
    const size_t lengths[] = {5, 12, 24, 48, 200};
    unsigned char *bytes = nn_arena_alloc(test_arena(), 200, 1);
    for (size_t i = 0; i < 200; i++)
        bytes[i] = (unsigned char)i;
    nn_tensor seed = {NN_F32, SHAPE(1, 1), .data = bytes};
    for (size_t i = 0; i < NN_LENGTH(lengths); i++) {
        nn_tensor row = {NN_I8, SHAPE(1, lengths[i] - 4), QUANT(1, 0), bytes + 4};
        expect_operation(LSH_PROJECTION, BF16_DEVICE,
                         TENSORS(seed, row, DECLARED(NN_F32, 0), INT(3)),
                         TENSORS(INTS(lengths[i] == 24 || lengths[i] == 200)));
    }
}

Test(nnapi_bf16, nms_drops_a_score_that_rounds_onto_the_threshold)
{
    nn_tensor half = FLOAT(0.5);
    nn_tensor boxes = F32(SHAPE(2, 8), 0, 0, 0, 0, 1, 1, 2, 2, 0, 0, 0, 0, 5, 5, 10.01, 10);
    expect_operation(
        BOX_WITH_NMS_LIMIT, BF16_DEVICE,
        TENSORS(F32(SHAPE(2, 2), 0, 0.5001, 0, 0.751), boxes, INTS(0, 0), half, INT(-1), INT(0),
                half, half, FLOAT(0)),
        TENSORS(F32(SHAPE(1), 0.75), F32(SHAPE(1, 4), 5, 5, 10, 10), INTS(1), INTS(0)));
}

Test(nnapi_bf16, postprocessing_drops_a_score_that_rounds_onto_the_threshold)
{
    nn_tensor two = INT(2), unit = FLOAT(1), half = FLOAT(0.5);
    expect_operation(DETECTION_POSTPROCESSING, BF16_DEVICE,
                     TENSORS(F32(SHAPE(1, 2, 2), 0, 0.5001, 0, 0.751),
                             filled(NN_F32, SHAPE(1, 2, 4), 0),
                             F32(SHAPE(2, 4), 9, 9, 2, 2, 2.001, 2, 2, 2), unit, unit, unit, unit,
                             FLAG(1), two, two, two, half, half, FLAG(0)),
                     TENSORS(F32(SHAPE(1, 2), 0.75, 0), F32(SHAPE(1, 2, 4), 1, 1, 3, 3, 0, 0, 0, 0),
                             I32(SHAPE(1, 2), 0, 0), INTS(1)));
}

Test(nnapi_bf16, proposals_drop_a_box_that_rounds_onto_the_least_size)
{
    nn_tensor unit = FLOAT(1), all = INT(-1);
    expect_operation(
        GENERATE_PROPOSALS, BF16_DEVICE,
        TENSORS(F32(SHAPE(1, 1, 1, 2), 0.9, 0.751), filled(NN_F32, SHAPE(1, 1, 1, 8), 0),
                F32(SHAPE(2, 4), 6, 6, 7.01, 8, 1, 1, 5.001, 5), F32(SHAPE(1, 2), 8, 8), unit, unit,
                all, all, FLOAT(0.5), unit, FLAG(0)),
        TENSORS(F32(SHAPE(1), 0.75), F32(SHAPE(1, 4), 1, 1, 5, 5), INTS(0)));
}
