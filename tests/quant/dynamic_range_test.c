#include "quant/dynamic_range.h"

#include <criterion/criterion.h>

Test(dynamic_range, symmetric_steps_follow_the_peak)
{
    nn_dynamic_scale scale = nn_dynamic_scale_for(-254, 10, true);
    cr_expect(scale.scale == 2 && scale.zero_point == 0);
    cr_expect_eq(nn_dynamic_round(&scale, -254), -127);
    cr_expect_eq(nn_dynamic_round(&scale, -5), -3);
}

Test(dynamic_range, asymmetric_steps_span_the_range)
{
    nn_dynamic_scale scale = nn_dynamic_scale_for(-10, 500, false);
    cr_expect(scale.scale == 2 && scale.zero_point == -123);
    cr_expect_eq(nn_dynamic_round(&scale, -10), -128);
    cr_expect_eq(nn_dynamic_round(&scale, 500), 127);
}

Test(dynamic_range, zeros_stay_zeros)
{
    nn_dynamic_scale scale = nn_dynamic_scale_for(0, 0, false);
    cr_expect_eq(nn_dynamic_round(&scale, 0), 0);
    cr_expect(nn_dynamic_error(0, 100) == 0);
}
