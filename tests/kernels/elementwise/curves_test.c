/* Expected values are from Python's math module. */
#include "tests/harness.h"

#include <math.h>

static void expect_curve(const nn_op *op, nn_tensor x, nn_tensor y)
{
    expect_in_every_type(((nn_case){op, .in = {x}, .out_step = 0.0625F}), y);
}

Test(curves, each_in_every_type)
{
    expect_curve(&nn_op_tan, F32(SHAPE(4), -0.75, 0, 0.25, 0.5),
                 F32(SHAPE(4), -0.9315965, 0, 0.2553419, 0.5463025));
    expect_curve(&nn_op_asin, F32(SHAPE(4), -1, 0, 0.25, 0.75),
                 F32(SHAPE(4), -1.570796, 0, 0.2526803, 0.8480621));
    expect_curve(&nn_op_acos, F32(SHAPE(4), -1, 0, 0.25, 1),
                 F32(SHAPE(4), 3.141593, 1.570796, 1.318116, 0));
    expect_curve(&nn_op_atan, F32(SHAPE(4), -2.5, -0.25, 0, 1.5),
                 F32(SHAPE(4), -1.19029, -0.2449787, 0, 0.9827937));
    expect_curve(&nn_op_sinh, F32(SHAPE(4), -2.5, -0.25, 0, 1.5),
                 F32(SHAPE(4), -6.050204, -0.2526123, 0, 2.129279));
    expect_curve(&nn_op_cosh, F32(SHAPE(4), -2.5, -0.25, 0, 1.5),
                 F32(SHAPE(4), 6.132289, 1.031413, 1, 2.35241));
    expect_curve(&nn_op_asinh, F32(SHAPE(4), -2.5, -0.25, 0, 1.5),
                 F32(SHAPE(4), -1.647231, -0.2474665, 0, 1.194763));
    expect_curve(&nn_op_acosh, F32(SHAPE(4), 1, 1.25, 2, 7),
                 F32(SHAPE(4), 0, 0.6931472, 1.316958, 2.633916));
    expect_curve(&nn_op_atanh, F32(SHAPE(4), -0.75, 0, 0.25, 0.5),
                 F32(SHAPE(4), -0.9729551, 0, 0.2554128, 0.5493061));
    expect_curve(&nn_op_erf, F32(SHAPE(4), -2.5, -0.25, 0, 1.5),
                 F32(SHAPE(4), -0.999593, -0.2763264, 0, 0.9661051));
    expect_curve(&nn_op_softplus, F32(SHAPE(4), -2.5, -0.25, 0, 1.5),
                 F32(SHAPE(4), 0.07888973, 0.5759394, 0.6931472, 1.701413));
}

Test(curves, agree_with_libm_in_float64_over_their_range)
{
    const struct {
        const nn_op *op;
        double (*function)(double);
    } pairs[] = {{&nn_op_tan, tan},     {&nn_op_asin, asin},   {&nn_op_acos, acos},
                 {&nn_op_atan, atan},   {&nn_op_sinh, sinh},   {&nn_op_cosh, cosh},
                 {&nn_op_asinh, asinh}, {&nn_op_acosh, acosh}, {&nn_op_atanh, atanh},
                 {&nn_op_erf, erf}};
    const double sizes[] = {1e-300, 1e-9, 0.39, 0.41, 0.999999, 1, 1.000001, 3, 705, 1e9, 1e300};
    for (size_t p = 0; p < NN_LENGTH(pairs); p++)
        for (size_t k = 0; k < 2 * NN_LENGTH(sizes); k++) {
            double x = k % 2 ? sizes[k / 2] : -sizes[k / 2], y = pairs[p].function(x);
            nn_case c = {pairs[p].op, .in = {filled(NN_F64, SCALAR, x)}};
            expect_near(c, "litert", isfinite(y) ? 2e-15 * fabs(y) : 0, filled(NN_F64, SCALAR, y));
        }
}

Test(curves, the_bound_is_finite_where_the_slope_is_not)
{
    cr_assert(shadow_at((nn_case){&nn_op_asin, .in = {F32(SCALAR, 1)}}, "litert", 0).error < 1e-3);
}

Test(curves, sign)
{
    nn_case c = {&nn_op_sign, .in = {F32(SHAPE(3), 0, 1, 7)}};
    expect_in_every_type(c, F32(SHAPE(3), 0, 1, 1));
    c.in[0] = F32(SHAPE(2), -0.001, NAN);
    expect_output(c, "litert", F32(SHAPE(2), -1, NAN));
}

Test(curves, log1p_and_expm1_are_accurate_beside_zero)
{
    nn_case c = {&nn_op_log1p, .in = {F32(SHAPE(3), -0.5, 0, 3)}};
    expect_in_every_type(c, F32(SHAPE(3), -0.693147, 0, 1.386294));
    c.op = &nn_op_expm1;
    expect_in_every_type(c, F32(SHAPE(3), -0.393469, 0, 19.085537));
    c.in[0] = F32(SHAPE(1), 0x1p-60);
    for (int k = 0; k < 2; k++, c.op = &nn_op_log1p) {
        expect_output(c, "litert", c.in[0]);
        cr_expect(shadow_at(c, "litert", 0).error < 0x1p-78);
    }
}
