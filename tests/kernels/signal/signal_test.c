#include "tests/harness.h"

#include <math.h>

Test(dft, a_real_signal_comes_back_from_half_its_spectrum)
{
    nn_tensor signal = F32(SHAPE(4, 1), 1, 2, 3, 4), half = F32(SHAPE(3, 2), 10, 0, -2, 2, -2, 0);
    nn_case c = {&nn_op_dft, .params.signal.onesided = true, .in = {signal}};
    expect_in_every_type(c, half);
    c.params.signal.inverse = true;
    c.in[0] = half;
    expect_in_every_type(c, signal);
}

Test(dft, every_length_agrees_with_the_definition)
{
    enum { GIVEN = 20 };
    nn_tensor x = filled(NN_F64, SHAPE(GIVEN, 1, 2), 0);
    double *parts = x.data;
    for (int n = 0; n < 2 * GIVEN; n++)
        parts[n] = n * n % 17 - 8;
    for (size_t length = 1; length <= 70; length++) {
        nn_tensor y = filled(NN_F64, SHAPE(length, 1, 2), 0);
        double *sums = y.data;
        for (size_t k = 0; k < length; k++)
            for (size_t n = 0; n < length && n < GIVEN; n++) {
                double angle = -2 * M_PI * (double)(k * n) / (double)length;
                sums[2 * k] += parts[2 * n] * cos(angle) - parts[2 * n + 1] * sin(angle);
                sums[2 * k + 1] += parts[2 * n] * sin(angle) + parts[2 * n + 1] * cos(angle);
            }
        nn_case c = {&nn_op_dft, .in = {x, I64(SCALAR, length)}};
        expect_near(c, "litert", 1e-11, y);
    }
}

Test(dft, refuses_what_is_no_signal)
{
    nn_case c = {&nn_op_dft, .in = {F32(SHAPE(1, 3), 1, 2, 3)}};
    expect_error(c, "no signal");
    c.in[0] = F32(SHAPE(1, 2), 1, 2);
    c.in[1] = I64(SCALAR, 0);
    expect_error(c, "the length is 0");
    c.params.axis = -1;
    expect_error(c, "the last axis");
}

Test(stft, frames_overlap_and_are_weighed)
{
    nn_case c = {&nn_op_stft, .params.signal.onesided = true,
                 .in = {F32(SHAPE(1, 3, 1), 1, 2, 4), I64(SCALAR, 1), F32(SHAPE(2), 1, 2)}};
    expect_in_every_type(c, F32(SHAPE(1, 2, 2, 2), 5, 0, -3, 0, 10, 0, -6, 0));
    c.in[2] = OMITTED;
    c.in[3] = I64(SCALAR, 4);
    expect_error(c, "does not fit");
}

Test(complex_abs, no_square_overflows)
{
    nn_case c = {&nn_op_complex_abs, .in = {F32(SHAPE(2, 2), 3, -4, 0, 0)}};
    expect_in_every_type(c, F32(SHAPE(2), 5, 0));
    c.in[0] = TENSOR(NN_F64, SHAPE(2), PLAIN, 0x3p1000, 0x4p1000);
    expect_output(c, "litert", TENSOR(NN_F64, SCALAR, PLAIN, 0x5p1000));
}

Test(cosine_window, a_periodic_one_lacks_its_end)
{
    nn_case c = {&nn_op_cosine_window, .params.signal.coefficients = {0.42, 0.5, 0.08},
                 .in = {I32(SCALAR, 5)}};
    expect_near(c, "litert", 1e-7, F32(SHAPE(5), 0, 0.34, 1, 0.34, 0));
    c.params.signal.periodic = true;
    c.in[0] = I64(SCALAR, 4);
    expect_near(c, "litert", 1e-7, F32(SHAPE(4), 0, 0.34, 1, 0.34));
}

Test(mel_weight_matrix, a_band_is_a_triangle)
{
    /* 1 + hertz / 700 runs 1, 2, 4 and would end at 8. A bin is 680 Hz, so the corners are 0, 1, 3.
     */
    nn_case c = {&nn_op_mel_weight_matrix,
                 .in = {I32(SCALAR, 1), I32(SCALAR, 8), I32(SCALAR, 9 * 680), F32(SCALAR, 0),
                        F32(SCALAR, 4896)}};
    expect_in_every_type(c, F32(SHAPE(5, 1), 0, 1, 0.5, 0, 0));
}
