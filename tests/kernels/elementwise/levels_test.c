/* ATAN2, and the operations that sort values into levels. */
#include "tests/harness.h"

#include <math.h>

Test(atan2, agrees_with_the_c_library_in_each_quadrant_and_on_its_edges)
{
    nn_case c = {&nn_op_atan2, .in = {F32(SHAPE(3), 1, 1, -2), F32(SHAPE(3), 1, -1, 0)}};
    expect_in_every_type(c, F32(SHAPE(3), M_PI / 4, 3 * M_PI / 4, -M_PI / 2));
    static const double edges[] = {0, -0.0, 0.3, -7, 1e-30, INFINITY, -INFINITY, NAN};
    for (size_t k = 0; k < NN_LENGTH(edges) * NN_LENGTH(edges); k++) {
        double y = edges[k / NN_LENGTH(edges)], x = edges[k % NN_LENGTH(edges)];
        c.in[0] = filled(NN_F64, SCALAR, y);
        c.in[1] = filled(NN_F64, SCALAR, x);
        expect_near(c, "litert", 1e-15, filled(NN_F64, SCALAR, atan2(y, x)));
    }
}

Test(fake_quant, the_range_moves_until_zero_is_a_level)
{
    nn_case c = {&nn_op_fake_quant,
                 .params = {.alpha = -0.75f, .beta = 2.25f, .elementwise.levels = 4},
                 .in = {F32(SHAPE(4), -3, 0.25, 0.75, 9)}};
    expect_in_every_type(c, F32(SHAPE(4), -1, 0, 1, 2));
    cr_expect(shadow_at(c, "litert", 2).error < 1e-6);
    c.in[0] = F32(SHAPE(1), 0.5);
    cr_expect(shadow_at(c, "litert", 0).error >= 1);
    c.params.beta = -1;
    expect_error(c, "no 4 levels");
}

Test(bucketize, a_boundary_belongs_to_the_bucket_above)
{
    nn_case c = {&nn_op_bucketize, .keep = 1 << 1,
                 .in = {F32(SHAPE(3), 0, 2, 9), F32(SHAPE(3), 1, 2, 2.5)}};
    expect_in_every_type(c, I32(SHAPE(3), 0, 2, 3));
    c.in[1] = F32(SHAPE(2), 2, 1);
    expect_error_with(c, "do not rise", I32(SHAPE(1), 0));
}

Test(round_blocks, each_block_has_a_power_of_two_for_its_scale)
{
    nn_case c = {&nn_op_round_blocks, .params.linear = {.bits = 4, .block = 2},
                 .in = {F32(SHAPE(8), 7, 2.5, 7.5, 1, -7.5, 3, 0, 0)}};
    expect_in_every_type(c, F32(SHAPE(8), 7, 2, 8, 0, -8, 4, 0, 0));
    c.params.alpha = 1;
    expect_output(c, "litert", F32(SHAPE(8), 7, 2, 7, 1, -8, 3, 0, 0));
    cr_expect(shadow_at(c, "litert", 1).error == 0);
}

Test(allow_step, copies_and_lets_the_shadow_cover_a_step_and_the_clamp)
{
    nn_case c = {&nn_op_allow_step, .params = {.alpha = -1, .beta = 1},
                 .in = {F32(SHAPE(2), 0.5, -1)}};
    expect_in_every_type(c, c.in[0]);
    c.in[0] = (nn_tensor){NN_SHADOW, SHAPE(2), .data = (nn_real[]){{0.3, 0}, {3, 0}}};
    nn_tensor y = I8(SHAPE(2), QUANT(0.25, 0), 0, 0);
    nn_error error;
    assert_ok(&error, play_case(&c, &(nn_method){test_profile("litert"), .goal = NN_SHADOWS}, &y, 1,
                                &error));
    cr_expect(nn_real_at(&y, 0).value == 0.3 && nn_real_at(&y, 0).error == 0.25);
    cr_expect(nn_real_at(&y, 1).value == 1 && nn_real_at(&y, 1).error == 2.25);
}
