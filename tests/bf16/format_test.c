/* Every 16-bit word and every rounding boundary, against the formats' definitions. */
#include "tests/harness.h"

#include <math.h>
#include <string.h>

typedef struct {
    nn_format format;
    int fraction_bits, bias;
    uint16_t infinity;
    double (*value)(uint16_t);
    uint16_t (*word)(double);
} half_format;

static const half_format halves[] = {
    {NN_FORMAT_F16, 10, 15, 0x7c00, nn_f16_value, nn_f16_word},
    {NN_FORMAT_BF16, 7, 127, 0x7f80, nn_bf16_value, nn_bf16_word},
};

/* For the infinity's word this gives the power of two at which rounding overflows. */
static double by_definition(const half_format *h, unsigned magnitude)
{
    int exponent = (int)(magnitude >> h->fraction_bits);
    double fraction = magnitude & ((1U << h->fraction_bits) - 1);
    if (exponent == 0)
        return ldexp(fraction, 1 - h->bias - h->fraction_bits);
    return ldexp(1 + ldexp(fraction, -h->fraction_bits), exponent - h->bias);
}

Test(format, every_word_decodes_and_comes_back)
{
    for (const half_format *h = halves; h < halves + 2; h++) {
        for (unsigned word = 0; word <= 0xffff; word++) {
            unsigned magnitude = word & 0x7fff;
            double value = h->value(word);
            double expected = magnitude > h->infinity    ? NAN
                              : magnitude == h->infinity ? INFINITY
                                                         : by_definition(h, magnitude);
            if (!is_within(fabs(value), expected, 0) || (signbit(value) != 0) != (word > 0x7fff) ||
                h->word(value) != word)
                cr_assert_fail("%s word %04x", nn_format_name(h->format), word);
        }
    }
}

static void expect_rounding(const half_format *h, double value, nn_rounding rounding, unsigned word)
{
    unsigned got = h->word(nn_round(value, h->format, rounding));
    if (got != word)
        cr_assert_fail("%s: %a in mode %d gives %04x, not %04x", nn_format_name(h->format), value,
                       rounding, got, word);
}

static void expect_between(const half_format *h, unsigned low, unsigned sign)
{
    unsigned high = low + 1;
    double direction = sign ? -1 : 1, tie = (by_definition(h, low) + by_definition(h, high)) / 2;
    const double values[] = {nextafter(by_definition(h, low), INFINITY), nextafter(tie, 0), tie,
                             nextafter(tie, INFINITY), nextafter(by_definition(h, high), 0)};
    for (size_t k = 0; k < NN_LENGTH(values); k++) {
        double value = direction * values[k];
        expect_rounding(h, value, NN_NEAREST_EVEN,
                        sign | (k > 2 || (k == 2 && low % 2) ? high : low));
        expect_rounding(h, value, NN_NEAREST_AWAY, sign | (k >= 2 ? high : low));
        expect_rounding(h, value, NN_TOWARD_ZERO, sign | low);
        expect_rounding(h, value, NN_DOWNWARD, sign | (sign ? high : low));
        expect_rounding(h, value, NN_TO_ODD, sign | low | 1);
    }
    for (nn_rounding rounding = NN_NEAREST_EVEN; rounding <= NN_TO_ODD; rounding++)
        expect_rounding(h, direction * by_definition(h, low), rounding, sign | low);
}

Test(format, every_boundary_rounds_as_its_mode_says)
{
    for (const half_format *h = halves; h < halves + 2; h++) {
        for (unsigned low = 0; low < h->infinity; low++) {
            expect_between(h, low, 0);
            expect_between(h, low, 0x8000);
        }
    }
}

Test(format, overflow_follows_the_mode)
{
    cr_expect(nn_round(1e9, NN_FORMAT_F16, NN_NEAREST_EVEN) == INFINITY);
    cr_expect(nn_round(1e9, NN_FORMAT_F16, NN_TOWARD_ZERO) == 65504);
    cr_expect(nn_round(-1e9, NN_FORMAT_F16, NN_DOWNWARD) == -INFINITY);
}

Test(format, float32_rounding_is_the_processors)
{
    uint64_t state = 1;
    for (int i = 0; i < 200000; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        double value = ldexp((double)(state >> 38), (int)(state >> 8 & 0xff) - 178);
        if (nn_round(value, NN_FORMAT_F32, NN_NEAREST_EVEN) != (double)(float)value)
            cr_assert_fail("%a", value);
    }
}

Test(format, a_sum_to_odd_truncates_correctly)
{
    cr_expect(nn_round(nn_add_to_odd(1, -0x1p-60), NN_FORMAT_BF16, NN_TOWARD_ZERO) == 1 - 0x1p-8);
    cr_expect(nn_round(nn_add_to_odd(1 + 0x1p-8, 0x1p-80), NN_FORMAT_BF16, NN_NEAREST_EVEN) ==
              1 + 0x1p-7);
}

static uint32_t narrowed_word(const char *profile, nn_format format, nn_rounding rounding,
                              uint32_t word)
{
    float value;
    memcpy(&value, &word, sizeof value);
    nn_narrow(&test_profile(profile)->real, format, rounding, &value, &value, 1);
    memcpy(&word, &value, sizeof word);
    return word;
}

Test(format, narrowing_float32_meets_every_bfloat16_boundary)
{
    const nn_real_rules *rules = &test_profile("litert")->real;
    for (uint32_t low = 0; low < 0x7f80; low++) {
        const uint32_t words[] = {low << 16, low << 16 | 0x7fff, low << 16 | 0x8000,
                                  low << 16 | 0x8001};
        const uint32_t nearest[] = {low, low, low + low % 2, low + 1};
        uint32_t even[4], cut[4];
        float values[4], results[4];
        memcpy(values, words, sizeof values);
        nn_narrow(rules, NN_FORMAT_BF16, NN_NEAREST_EVEN, values, results, 4);
        memcpy(even, results, sizeof even);
        nn_narrow(rules, NN_FORMAT_BF16, NN_TOWARD_ZERO, values, results, 4);
        memcpy(cut, results, sizeof cut);
        for (int k = 0; k < 4; k++)
            if (even[k] != nearest[k] << 16 || cut[k] != low << 16)
                cr_assert_fail("%08x", words[k]);
    }
}

Test(format, narrowing_never_turns_nan_into_infinity)
{
    cr_expect(narrowed_word("litert", NN_FORMAT_BF16, NN_TOWARD_ZERO, 0x7f800001) == 0x7fc00000);
    cr_expect(narrowed_word("litert", NN_FORMAT_F16, NN_NEAREST_EVEN, 0x7f800001) == 0x7fc00000);
}

Test(format, the_fpga_keeps_nan_patterns_as_they_are)
{
    cr_expect(narrowed_word("fpga-bf16", NN_FORMAT_BF16, NN_TOWARD_ZERO, 0x7fad1234) == 0x7fad0000);
}

/* Each word has the bits above float16's last place, and then a tie, its neighbours or zeros. */
Test(format, narrowing_many_floats_agrees_with_the_rounding_routine)
{
    static const uint32_t endings[] = {0, 1, 0xfff, 0x1000, 0x1001, 0x1fff};
    static const struct {
        nn_format format;
        nn_rounding rounding;
    } ways[] = {{NN_FORMAT_F16, NN_NEAREST_EVEN},
                {NN_FORMAT_BF16, NN_NEAREST_EVEN},
                {NN_FORMAT_BF16, NN_TOWARD_ZERO}};
    enum { RUN = 64 * NN_LENGTH(endings) };
    const nn_real_rules *rules = &test_profile("litert")->real;
    for (size_t way = 0; way < NN_LENGTH(ways); way++)
        for (uint32_t first = 0; first < 1U << 19; first += 64) {
            uint32_t words[RUN], results[RUN];
            float values[RUN];
            for (uint32_t k = 0; k < RUN; k++)
                words[k] = (first + k % 64) << 13 | endings[k / 64];
            memcpy(values, words, sizeof values);
            nn_narrow(rules, ways[way].format, ways[way].rounding, values, values, RUN);
            memcpy(results, values, sizeof results);
            for (size_t k = 0; k < RUN; k++) {
                double x = nn_round(nn_f32_value(words[k]), ways[way].format, ways[way].rounding);
                if (results[k] !=
                    (isnan(x) ? (words[k] & 0xffff0000U) | 0x400000U : nn_f32_word(x)))
                    cr_assert_fail("way %zu: %08x gives %08x", way, words[k], results[k]);
            }
        }
}

/* The figures of OCP's FP8 and Microscaling specifications. */
Test(format, ocp_formats_spend_the_highest_exponent_on_numbers)
{
    cr_expect(nn_largest_finite(NN_FORMAT_E4M3) == 448 &&
              nn_largest_finite(NN_FORMAT_E5M2) == 57344);
    cr_expect(nn_largest_finite(NN_FORMAT_E3M2_FINITE) == 28 &&
              nn_largest_finite(NN_FORMAT_E2M3_FINITE) == 7.5 &&
              nn_largest_finite(NN_FORMAT_E2M1_FINITE) == 6);
    cr_expect(nn_value_of_word(0x78, NN_FORMAT_E4M3) == 256);
    cr_expect(isinf(nn_value_of_word(0x78, NN_FORMAT_E4M3_IEEE)));
    cr_expect(nn_value_of_word(0x01, NN_FORMAT_E4M3) == 0x1p-9);
    cr_expect(isnan(nn_value_of_word(0xff, NN_FORMAT_E4M3)));
    for (uint32_t word = 0; word < 256; word++)
        cr_expect(nn_word_of_value(nn_value_of_word(word, NN_FORMAT_E4M3), NN_FORMAT_E4M3) == word);

    cr_expect(nn_round(464, NN_FORMAT_E4M3, NN_NEAREST_EVEN) == 448);
    cr_expect(isnan(nn_round(465, NN_FORMAT_E4M3, NN_NEAREST_EVEN)));
    cr_expect(isnan(nn_round(INFINITY, NN_FORMAT_E4M3, NN_NEAREST_EVEN)));
    cr_expect(nn_round(-100, NN_FORMAT_E2M1_FINITE, NN_NEAREST_EVEN) == -6);
}
