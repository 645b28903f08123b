#include "tests/harness.h"
#include "tests/seeded.h"

#include <math.h>

static int64_t scaled(int64_t a, double real, nn_rule rule, int bits)
{
    nn_multiplier m = nn_multiplier_of(real, rule, bits);
    return nn_scale(a, &m);
}

Test(multiplier, splits_a_real_into_mantissa_and_exponent)
{
    nn_multiplier m = nn_multiplier_of(0.1875, NN_RULE_DOUBLE, 0); /* 0.75 / 4 */
    cr_expect(m.mantissa == 3 << 29 && m.exponent == -2);
    m = nn_multiplier_of(1 - 0x1p-40, NN_RULE_DOUBLE, 0);
    cr_expect(m.mantissa == 1 << 30 && m.exponent == 1);
    cr_expect(nn_multiplier_of(0x1p-33, NN_RULE_DOUBLE, 0).mantissa == 0);
    cr_expect(nn_multiplier_of(1 - 0x1p-20, NN_RULE_SINGLE, 16).mantissa == 32767);
    cr_expect(scaled(100, NAN, NN_RULE_FLOAT32, 0) == 0);
}

Test(multiplier, each_rule_rounds_quarters_its_own_way)
{
    /* A quarter of each is 1.25, 1.5, 2.5, -1.25, -1.5 and -1.75. */
    const int64_t inputs[] = {5, 6, 10, -5, -6, -7};
    const int64_t expected[NN_RULE_COUNT][6] = {
        [NN_RULE_DOUBLE] = {2, 2, 3, -1, -2, -2},
        [NN_RULE_DOUBLE_UP] = {2, 2, 3, -1, -1, -1},
        [NN_RULE_SINGLE] = {1, 2, 3, -1, -1, -2},
        [NN_RULE_FLOAT32] = {1, 2, 2, -1, -2, -2},
        [NN_RULE_FLOAT64] = {1, 2, 3, -1, -2, -2},
        [NN_RULE_SINGLE_EVEN] = {1, 2, 2, -1, -2, -2},
        [NN_RULE_SINGLE_AWAY] = {1, 2, 3, -1, -2, -2},
        [NN_RULE_FLOOR] = {1, 1, 2, -2, -2, -2},
        [NN_RULE_TRUNCATE] = {1, 1, 2, -1, -1, -1},
    };
    for (nn_rule rule = 0; rule < NN_RULE_COUNT; rule++)
        for (size_t k = 0; k < NN_LENGTH(inputs); k++)
            cr_expect(scaled(inputs[k], 0.25, rule, 0) == expected[rule][k], "rule %d, input %zu",
                      rule, k);
}

Test(multiplier, a_short_mantissa_loses_digits)
{
    /* 1/3 becomes 21845 / 65536. */
    cr_expect(scaled(3000000, 1.0 / 3, NN_RULE_SINGLE, 32) == 1000000);
    cr_expect(scaled(3000000, 1.0 / 3, NN_RULE_SINGLE, 16) == 999985);
}

Test(multiplier, wide_accumulators_are_exact_or_saturate)
{
    int64_t a = (INT64_C(1) << 50) + (INT64_C(1) << 21);
    cr_expect(scaled(a, 0x3p-22, NN_RULE_SINGLE, 0) == (INT64_C(3) << 28) + 2);
    cr_expect(scaled(-a, 0x3p-22, NN_RULE_SINGLE, 0) == -(INT64_C(3) << 28) - 1);
    cr_expect(scaled(a + 1, 0.75, NN_RULE_FLOOR, 0) == a / 4 * 3);
    cr_expect(scaled(INT64_MIN, 1e30, NN_RULE_SINGLE, 0) < INT32_MIN);
    cr_expect(scaled(INT32_MAX, 1e30, NN_RULE_DOUBLE, 0) == INT32_MAX);
}

Test(multiplier, derivations_round_at_different_points)
{
    /* (1 + 2^-12)^2 = 1 + 2^-11 + 2^-24, and float32 drops the last term. */
    float s = 1 + 0x1p-12f;
    cr_expect(nn_derive(NN_DERIVE_FLOAT64, s, s, 3) == (1 + 0x1p-11 + 0x1p-24) / 3);
    cr_expect(nn_derive(NN_DERIVE_FLOAT32_PRODUCT, s, s, 5) == (1 + 0x1p-11) / 5);
    cr_expect(nn_derive(NN_DERIVE_FLOAT32, s, s, 5) == (float)((1 + 0x1p-11) / 5));
}

/* Two roundings, or a float32 product, may pass half a step a little; cutting loses a whole one. */
Test(multiplier, every_rule_is_monotonic_and_stays_near_the_real_product)
{
    for (int trial = 0; trial < 200000; trial++) {
        nn_rule rule = (nn_rule)(trial % NN_RULE_COUNT);
        double real = random_magnitude(-24, 4);
        int64_t a = (int64_t)random_magnitude(0, 26) * (random_bits() & 1 ? 1 : -1);
        nn_multiplier m = nn_multiplier_of(real, rule, 32);
        double product = (double)a * real;
        double steps = rule == NN_RULE_FLOOR || rule == NN_RULE_TRUNCATE     ? 1
                       : rule == NN_RULE_DOUBLE || rule == NN_RULE_DOUBLE_UP ? 0.75
                                                                             : 0.5;
        double bound = steps + fabs(product) * (rule == NN_RULE_FLOAT32 ? 0x1p-22 : 0x1p-31);
        int64_t scaled = nn_scale(a, &m);
        if (fabs((double)scaled - product) > bound || nn_scale(a + 1, &m) < scaled ||
            nn_scale(0, &m) != 0)
            cr_assert_fail("rule %d: %lld * %a gave %lld", rule, (long long)a, real,
                           (long long)scaled);
    }
}
