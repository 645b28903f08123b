/* The C library's long double functions are the independent source. */
#include "bf16/elementary.h"
#include "bf16/elementary32.h"

#include <criterion/criterion.h>
#include <float.h>
#include <math.h>
#include <stdint.h>

enum { SAMPLES = 20000 };
static const double allowed_places = LDBL_MANT_DIG > DBL_MANT_DIG ? 5 : 8;

static const struct {
    const char *name;
    double (*own)(double);
    long double (*libm)(long double);
} functions[] = {
    {"exp", nn_exp64, expl},       {"expm1", nn_expm1_64, expm1l}, {"log", nn_log64, logl},
    {"log1p", nn_log1p64, log1pl}, {"tanh", nn_tanh64, tanhl},     {"sin", nn_sin64, sinl},
    {"cos", nn_cos64, cosl},       {"erf", nn_erf64, erfl},        {"erfc", nn_erfc64, erfcl},
};

/* The last is the float64 that lies closest to a multiple of pi / 2. */
static const double special[] = {
    0,      DBL_TRUE_MIN, DBL_MIN, 0.5,        1,       2,        3,   2.5,
    709.78, 745.1,        1e22,    0x1p53 - 1, DBL_MAX, INFINITY, NAN, 0x1.6ac5b262ca1ffp849};
enum { SPECIALS = 2 * sizeof special / sizeof *special };

static double special_at(int i)
{
    return i % 2 ? -special[i / 2] : special[i / 2];
}

/* In [-1, 1). */
static double uniform(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (double)(*state >> 11) * 0x1p-52 - 1;
}

static double places_off(double got, long double truth)
{
    double rounded = (double)truth;
    if (isnan(rounded) || isnan(got))
        return isnan(rounded) && isnan(got) ? 0 : INFINITY;
    if (!signbit(got) != !signbit(rounded))
        return INFINITY;
    if (got == rounded)
        return 0;
    if (isinf(rounded))
        return INFINITY;
    return (double)(fabsl(got - truth) / (fabs(rounded) - nextafter(fabs(rounded), -1)));
}

static void expect_close_at(double x)
{
    for (size_t f = 0; f < sizeof functions / sizeof *functions; f++) {
        double off = places_off(functions[f].own(x), functions[f].libm(x));
        if (off > allowed_places)
            cr_assert_fail("%s(%a) is %g last places off", functions[f].name, x, off);
    }
}

static void expect_power_close(double base, double exponent)
{
    double off = places_off(nn_pow64(base, exponent), powl(base, exponent));
    if (off > allowed_places)
        cr_assert_fail("pow(%a, %a) is %g last places off", base, exponent, off);
}

Test(elementary, special_values_follow_libm)
{
    for (int i = 0; i < SPECIALS; i++) {
        expect_close_at(special_at(i));
        for (int j = 0; j < SPECIALS; j++)
            expect_power_close(special_at(i), special_at(j));
    }
}

Test(elementary, every_magnitude_is_within_a_few_last_places)
{
    uint64_t state = 1;
    for (int i = 0; i < SAMPLES; i++) {
        expect_close_at(2 * uniform(&state));
        expect_close_at(30 * uniform(&state));
        expect_close_at(750 * uniform(&state));
        expect_close_at(ldexp(uniform(&state), i % 2090 - 1066));
    }
}

Test(elementary, powers_stay_accurate_up_to_overflow)
{
    uint64_t state = 2;
    for (int i = 0; i < SAMPLES; i++) {
        double base = i % 2 ? 1 + uniform(&state) / 2 : exp(700 * uniform(&state));
        expect_power_close(base, 720 * uniform(&state) / log(base));
        expect_power_close(-base, i % 41 - 20);
    }
}

/* What glibc 2.36 returns, at arguments where that is not the nearest float32. */
Test(elementary32, has_the_bits_of_fdlibm)
{
    cr_expect(nn_expm1_32(-2.984F) == -0.949409962F);
    cr_expect(nn_expm1_32(-0.581F) == -0.440661252F);
    cr_expect(nn_expm1_32(-0.267F) == -0.234326929F);
    cr_expect(nn_expm1_32(0.600F) == 0.822118878F);
    cr_expect(nn_expm1_32(3.003F) == 19.1458855F);
    cr_expect(nn_tanh32(-0.399F) == -0.379093021F);
    cr_expect(nn_tanh32(0.805F) == 0.666822731F);
    cr_expect(nn_tanh32(1.311F) == 0.864528179F);
    cr_expect(nn_erfc32(-1.000F) == 1.84270072F);
    cr_expect(nn_erfc32(-0.500F) == 1.52049994F);
    cr_expect(nn_erfc32(0.513F) == 0.468150496F);
    cr_expect(nn_erfc32(1.041F) == 0.140967876F);
    cr_expect(nn_erfc32(2.002F) == 0.00463656429F);
    cr_expect(nn_erfc32(4.001F) == 1.52907926e-08F);
}

Test(elementary32, stays_within_a_few_last_places)
{
    for (int i = -9000; i <= 9000; i++) {
        float x = (float)i / 1000;
        double worst =
            fmax(fabs(nn_expm1_32(9 * x) - expm1(9 * x)) / fmax(fabs(expm1(9 * x)), 1e-30),
                 fmax(fabs(nn_tanh32(x) - tanh(x)), fabs(nn_erfc32(x) / erfc(x) - 1)));
        if (!(worst < 4 * FLT_EPSILON))
            cr_assert_fail("off by %g at %g", worst, (double)x);
    }
}
