/* The coefficients and the limits of the intervals are those of Sun's fdlibm. Every float32
 * operation matters, and so does their order. */
#include "bf16/elementary32.h"

#include "bf16/elementary.h"

#include <math.h>

enum { TERMS = 9 };

/* Lowest power first; unused terms are 0. */
typedef struct {
    float above[TERMS], below[TERMS];
} rational;

static float polynomial(const float coefficient[TERMS], float x)
{
    float sum = 0;
    for (int n = TERMS - 1; n >= 0; n--)
        sum = coefficient[n] + x * sum;
    return sum;
}

static float rational_at(const rational *r, float x)
{
    return polynomial(r->above, x) / polynomial(r->below, x);
}

/* r - expm1(r + lost), for |r| <= log(2) / 2. `lost` counts only if `reduced`. */
static float expm1_shortfall(float r, float lost, int reduced)
{
    static const float coefficient[TERMS] = {1,
                                             -3.3333335072e-02F,
                                             1.5873016091e-03F,
                                             -7.9365076090e-05F,
                                             4.0082177293e-06F,
                                             -2.0109921195e-07F};
    float half_square = r * (r / 2), series = polynomial(coefficient, half_square);
    float t = 3 - series * (r / 2), curve = half_square * ((series - t) / (6 - r * t));
    return (reduced ? r * (curve - lost) - lost : r * curve) - half_square;
}

float nn_expm1_32(float x)
{
    if (!(fabsf(x) >= 0x1p-25F && x > -18.7F && x < 88))
        return (float)nn_expm1_64(x);
    int k = 0; /* x = k log(2) + r */
    if (fabsf(x) > 0x1.62e43p-2F)
        k = fabsf(x) < 0x1.0a2b24p0F ? (x < 0 ? -1 : 1)
                                     : (int)(1.4426950216F * x + copysignf(0.5F, x));
    float high = x - (float)k * 6.9313812256e-01F, low = (float)k * 9.0580006145e-06F;
    float r = high - low, shortfall = expm1_shortfall(r, (high - r) - low, k);

    if (k == 0)
        return r - shortfall;
    if (k == -1)
        return (r - shortfall) / 2 - 0.5F;
    if (k == 1)
        return r < -0.25F ? -2 * (shortfall - (r + 0.5F)) : 1 + 2 * (r - shortfall);
    if (k < 0 || k > 56)
        return ldexpf(1 - (shortfall - r), k) - 1;
    float one = ldexpf(1, -k);
    return ldexpf(k < 23 ? (1 - one) - (shortfall - r) : (r - (shortfall + one)) + 1, k);
}

float nn_tanh32(float x)
{
    float size = fabsf(x);
    if (!(size < 22))
        return (float)nn_tanh64(x);
    float grown = nn_expm1_32(size >= 1 ? 2 * size : -2 * size);
    return copysignf(size >= 1 ? 1 - 2 / (grown + 2) : grown / (grown + 2), x);
}

/* erfc x for 1.25 <= x < 28, as exp(-x^2 - 0.5625 + a rational function of 1 / x^2) / x. */
static float erfc32_tail(float x)
{
    static const rational nearer = {
        {-9.8649440333e-03F, -6.9385856390e-01F, -1.0558626175e+01F, -6.2375331879e+01F,
         -1.6239666748e+02F, -1.8460508728e+02F, -8.1287437439e+01F, -9.8143291473e+00F},
        {1, 1.9651271820e+01F, 1.3765776062e+02F, 4.3456588745e+02F, 6.4538726807e+02F,
         4.2900814819e+02F, 1.0863500214e+02F, 6.5702495575e+00F, -6.0424413532e-02F}};
    static const rational farther = {
        {-9.8649431020e-03F, -7.9928326607e-01F, -1.7757955551e+01F, -1.6063638306e+02F,
         -6.3756646729e+02F, -1.0250950928e+03F, -4.8351919556e+02F},
        {1, 3.0338060379e+01F, 3.2579251099e+02F, 1.5367296143e+03F, 3.1998581543e+03F,
         2.5530502930e+03F, 4.7452853394e+02F, -2.2440952301e+01F}};
    float correction = rational_at(x < 0x1.6db6dap1F ? &nearer : &farther, 1 / (x * x));
    int exponent;
    float head = truncf(frexpf(x, &exponent) * 2048); /* 11 bits, whose square is exact */
    head = ldexpf(head, exponent - 11);
    float coarse = (float)nn_exp64(-head * head - 0.5625F);
    return coarse * (float)nn_exp64((head - x) * (head + x) + correction) / x;
}

float nn_erfc32(float x)
{
    /* erf(x) / x - 1 as a function of x^2, and erf(1 + x) - erf_near_one. */
    static const rational around_zero = {{1.2837916613e-01F, -3.2504209876e-01F, -2.8481749818e-02F,
                                          -5.7702702470e-03F, -2.3763017452e-05F},
                                         {1, 3.9791721106e-01F, 6.5022252500e-02F,
                                          5.0813062117e-03F, 1.3249473704e-04F,
                                          -3.9602282413e-06F}};
    static const rational around_one = {{-2.3621185683e-03F, 4.1485610604e-01F, -3.7220788002e-01F,
                                         3.1834661961e-01F, -1.1089469492e-01F, 3.5478305072e-02F,
                                         -2.1663755178e-03F},
                                        {1, 1.0642088205e-01F, 5.4039794207e-01F, 7.1828655899e-02F,
                                         1.2617121637e-01F, 1.3637083583e-02F, 1.1984500103e-02F}};
    const float erf_near_one = 8.4506291151e-01F, size = fabsf(x);

    if (size < 0.84375F) {
        float excess = x * rational_at(&around_zero, x * x);
        return x < 0.25F ? 1 - (x + excess) : 0.5F - (excess + (x - 0.5F));
    }
    if (size < 1.25F) {
        float excess = rational_at(&around_one, size - 1);
        return x > 0 ? (1 - erf_near_one) - excess : 1 + (erf_near_one + excess);
    }
    if (!(size < 28))
        return (float)nn_erfc64(x);
    return x > 0 ? erfc32_tail(size) : 2 - erfc32_tail(size);
}
