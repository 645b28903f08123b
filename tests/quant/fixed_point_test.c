/* The functions against libm, within their designs' accuracy. Their exact bits are pinned by the
 * kernels' LiteRT vectors. */
#include "quant/fixed_point.h"
#include "quant/table.h"

#include <criterion/criterion.h>
#include <math.h>

static void expect_within(double got, double wanted, double tolerance, int64_t argument)
{
    if (!(fabs(got - wanted) <= tolerance))
        cr_assert_fail("at %lld: %.10g, not %.10g", (long long)argument, got, wanted);
}

Test(fixed_point, bit_length)
{
    cr_expect(nn_bit_length(0) == 0 && nn_bit_length(1) == 1 && nn_bit_length(UINT64_MAX) == 64);
    for (int n = 1; n < 64; n++)
        cr_expect(nn_bit_length(UINT64_C(1) << n) == n + 1 &&
                  nn_bit_length((UINT64_C(1) << n) - 1) == n);
}

Test(fixed_point, exponentials_over_their_whole_range)
{
    for (int64_t a = 0; a <= INT32_MAX; a += 99991) {
        double x = ldexp((double)a, -27);
        expect_within(ldexp(nn_fixed_exp((int32_t)-a, 26), -31), exp(-2 * x), 3e-7, a);
        expect_within(ldexp(nn_fixed_exp((int32_t)-a, 24), -31), exp(-8 * x), 3e-7, a);
        expect_within(ldexp(nn_fixed_logistic((int32_t)-a), -31), 1 / (1 + exp(x)), 3e-7, a);
        expect_within(ldexp(nn_fixed_tanh((int32_t)a), -31), tanh(x), 3e-7, a);
    }
}

Test(fixed_point, reciprocals_roots_and_logarithms_up_to_40_bits)
{
    for (int64_t a = 1; a < INT64_C(1) << 40; a += a / 100 + 1) {
        double x = (double)a;
        expect_within(x * ldexp(nn_fixed_reciprocal(a), -30 - nn_bit_length((uint64_t)a)), 1, 1e-8,
                      a);
        nn_multiplier root = nn_fixed_inverse_sqrt(a);
        expect_within(sqrt(x) * ldexp(root.mantissa, root.exponent - 31), 1, 1e-5, a);
        if (a >= 1 << 19)
            expect_within(ldexp(nn_fixed_log(a), -26), log(ldexp(x, -19)), 1e-6, a);
    }
}

Test(table, sigmoids_over_their_whole_range)
{
    for (int64_t a = -150000; a <= 150000; a++) {
        double x = (double)a / 12288;
        expect_within((double)nn_table_logistic(a), fmin(32768 / (1 + exp(-x)), 32767), 1.1, a);
        expect_within((double)nn_table_tanh(a), 32768 * tanh(x), 2.1, a);
    }
}

static double parabola(const void *context, double x)
{
    return *(const double *)context * x * x;
}

/* The chord is 16 steps above the curve at a segment's middle. */
Test(table, knots_share_the_error_with_the_middles)
{
    nn_table table;
    nn_table_fill(&table, &(nn_table_source){parabola, &(double){0x1p-8}, 1, 1});
    for (int64_t x = -2048; x <= 2048; x += 64) {
        double sampled = (double)(x + 32768) * 65535 / 65536 - 32768; /* 512 segments span 65,535 */
        expect_within((double)nn_table_at(&table, x), sampled * sampled / 256 + (x % 128 ? 8 : -8),
                      1.5, x);
    }
    cr_expect(nn_table_at(&table, 100000) == INT16_MAX);
}
