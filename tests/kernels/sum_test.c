#include "tests/harness.h"

/* With a bfloat16 accumulator, 256 + 1 is 256, and 256 + 2 is 258. */
static double bf16_sum(nn_sum_order order, double bias, const double *terms, size_t count)
{
    nn_profile *profile = test_profile("litert");
    profile->real.accumulator = NN_FORMAT_BF16;
    profile->order = order;
    nn_math math = nn_math_for(profile, NN_FORMAT_UNSET, NN_F32, false);
    nn_sum sum;
    nn_sum_start(&sum, &math);
    nn_sum_bias(&sum, nn_exact(bias));
    for (size_t k = 0; k < count; k++) {
        if (terms[k] == 0)
            nn_sum_skip(&sum, 1);
        else
            nn_sum_mac(&sum, nn_exact(terms[k]), nn_exact(1));
    }
    return nn_sum_total(&sum).value;
}

Test(sum, the_order_decides_what_is_lost)
{
    cr_expect(bf16_sum((nn_sum_order){0}, 0, VALUES(256, 1, 1, 1)) == 256);
    cr_expect(bf16_sum((nn_sum_order){.lanes = 4}, 0, VALUES(256, 1, 1, 1)) == 256);
    cr_expect(bf16_sum((nn_sum_order){.lanes = 4, .tree = true}, 0, VALUES(256, 1, 1, 1)) == 258);
    cr_expect(bf16_sum((nn_sum_order){.lanes = 2}, 0, VALUES(256, 1, 0, 1)) == 256);
    cr_expect(bf16_sum((nn_sum_order){.lanes = 2, .lane_accumulators = true}, 0,
                       VALUES(256, 1, 0, 1)) == 258);
}

Test(sum, padding_takes_up_lanes)
{
    cr_expect(bf16_sum((nn_sum_order){.lanes = 2}, 0, VALUES(256, 0, 1, 1)) == 258);
    cr_expect(bf16_sum((nn_sum_order){.lanes = 2}, 0, VALUES(256, 0, 0, 1, 1)) == 256);
}

Test(sum, the_bias_goes_first_or_last)
{
    cr_expect(bf16_sum((nn_sum_order){0}, 256, VALUES(1, 1)) == 258);
    cr_expect(bf16_sum((nn_sum_order){.bias_first = true}, 256, VALUES(1, 1)) == 256);
}

Test(sum, an_exact_product_is_a_fused_multiply_add)
{
    nn_profile *profile = test_profile("litert");
    nn_real x = nn_exact(1 + 0x1p-12);
    for (int fused = 0; fused < 2; fused++) {
        profile->real.product = fused ? NN_FORMAT_F64 : NN_FORMAT_F32;
        nn_math math = nn_math_for(profile, NN_FORMAT_UNSET, NN_F32, false);
        nn_sum sum;
        nn_sum_start(&sum, &math);
        nn_sum_add(&sum, nn_exact(-1));
        nn_sum_mac(&sum, x, x);
        cr_expect(nn_sum_total(&sum).value == 0x1p-11 + (fused ? 0x1p-24 : 0));
    }
}

Test(sum, subnormals_can_be_flushed)
{
    nn_profile *profile = test_profile("litert");
    nn_math kept = nn_math_for(profile, NN_FORMAT_UNSET, NN_F32, false);
    profile->real.flush_subnormals = true;
    nn_math flushed = nn_math_for(profile, NN_FORMAT_UNSET, NN_F32, false);
    cr_expect(nn_mul(&kept, nn_exact(0x1p-130), nn_exact(1024)).value == 0x1p-120);
    cr_expect(nn_mul(&flushed, nn_exact(0x1p-130), nn_exact(1024)).value == 0);
}

static int64_t narrow_sum(bool saturates)
{
    nn_profile *profile = test_profile("litert");
    profile->integer.accumulator_bits = 16;
    profile->integer.saturates = saturates;
    nn_tensor x = I8(SHAPE(4), PLAIN, 120, 120, 120, -10),
              w = I8(SHAPE(4), PLAIN, 100, 100, 100, 100);
    nn_int_sum sum = nn_int_sum_start(profile, NN_I8, 5);
    nn_int_sum_dot(&sum, (nn_strip){&x, 0, 1}, (nn_strip){&w, 0, 1}, 4);
    return nn_int_sum_total(&sum);
}

Test(sum, a_narrow_integer_accumulator_wraps_or_saturates_at_each_step)
{
    cr_expect(narrow_sum(false) == 35005 - 65536);
    cr_expect(narrow_sum(true) == 32767 - 1000 + 5);
}
