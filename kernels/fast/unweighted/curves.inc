/* Estimates of nn_curve's functions. Where an estimate would not keep its bound, it is NaN. */

/* Coefficients are listed from the highest power down. The even and the odd terms are summed side
 * by side, which halves the wait. */
HELPER DOUBLES V(polynomial)(DOUBLES x, const double *terms, size_t count)
{
    const DOUBLES zero = {0}, square = x * x;
    DOUBLES sums[2] = {zero + terms[0], zero + terms[1]};
    NN_UNROLLED
    for (size_t k = 2; k < 20; k++)
        if (k < count)
            sums[k % 2] = V(fused)(sums[k % 2], square, zero + terms[k]);
    return V(fused)(sums[count % 2], x, sums[(count - 1) % 2]);
}

#define POLYNOMIAL(x, terms) V(polynomial)(x, terms, sizeof(terms) / sizeof *(terms))

HELPER DOUBLES V(wide_magnitude)(DOUBLES x)
{
    return V(of_wide_bits)(V(wide_bits)(x) & INT64_MAX);
}

HELPER DOUBLES V(with_sign_of)(DOUBLES magnitude, DOUBLES x)
{
    return V(of_wide_bits)(V(wide_bits)(magnitude) | (V(wide_bits)(x) & INT64_MIN));
}

HELPER DOUBLES V(magnitude_up_to)(DOUBLES x, double limit)
{
    const DOUBLES most = (DOUBLES){0} + limit, magnitude = V(wide_magnitude)(x);
    return V(either_wide)(ABOVE(most, magnitude), magnitude, most);
}

/* e^x = power * (1 + the result), to a relative 2^-40 even in that result, for |x| < 700. The power
 * is one of two, and leaves an argument of at most ln(2) / 2 for the series. */
HELPER DOUBLES V(exp_less_one)(DOUBLES x, DOUBLES *power)
{
    static const double series[] = {1.0 / 3628800, 1.0 / 362880, 1.0 / 40320, 1.0 / 5040, 1.0 / 720,
                                    1.0 / 120,     1.0 / 24,     1.0 / 6,     0.5,        1};
    const DOUBLES zero = {0};
    const double biased = WIDE_ROUNDER + 1023;
    DOUBLES shifted = V(fused)(x, zero + 0x1.71547652b82fep0, zero + biased);
    DOUBLES r = V(fused)(shifted - biased, zero - 0x1.62e42fefa39efp-1, x);
    *power = V(of_wide_bits)((LONGS)((V(longs))V(wide_bits)(shifted) << 52));
    return r * POLYNOMIAL(r, series);
}

HELPER DOUBLES V(exp_within)(DOUBLES x)
{
    DOUBLES power, rest = V(exp_less_one)(x, &power);
    return V(fused)(rest, power, power);
}

/* Past 110, e^x is infinite or 0 in float32, and in the steps of any scale. */
HELPER DOUBLES V(estimate_exp)(DOUBLES x)
{
    return V(exp_within)(V(with_sign_of)(V(magnitude_up_to)(x, 110), x));
}

HELPER DOUBLES V(estimate_expm1)(DOUBLES x)
{
    DOUBLES power, rest = V(exp_less_one)(x, &power);
    return V(fused)(rest, power, power - 1.0);
}

HELPER DOUBLES V(estimate_tanh)(DOUBLES x)
{
    DOUBLES grown = V(estimate_expm1)(2.0 * V(magnitude_up_to)(x, 20));
    return V(with_sign_of)(grown / (grown + 2.0), x);
}

HELPER DOUBLES V(estimate_elu)(DOUBLES x, double alpha)
{
    DOUBLES below = alpha * V(estimate_expm1)(-V(magnitude_up_to)(x, 110));
    return V(either_wide)(ABOVE((DOUBLES){0}, x), below, x);
}

/* These two interpolate at Chebyshev's nodes, and were measured to be within 2^-40. */
HELPER DOUBLES V(estimate_erf)(DOUBLES x)
{
    static const double over_x[] = {
        1571.2300495803415,  -557.2125310849766, -1558.1064514062987, 480.1247758033382,
        1197.629355573272,   -83.76095571915147, -889.6563551345616,  -408.0032875241339,
        377.6905861500072,   692.2463728267104,  569.7585872926222,   327.3697830055404,
        148.41122492067808,  56.99648489206934,  19.6063988938337,    6.4545161857065665,
        2.1097279981691193,  0.8611318941434281, 0.33770499603873094};
    DOUBLES t = V(magnitude_up_to)(x, 5.25), u = 24.0 / (24.0 + t * t);
    return V(with_sign_of)(t * POLYNOMIAL(u - 0.732421875, over_x), x);
}

HELPER DOUBLES V(estimate_erfc)(DOUBLES x)
{
    static const double scaled[] = {
        -0.3426723905426959, -0.6224912573849606, -0.0056336115081278525, 1.938903195299847,
        4.938431675584106,   8.070775145416192,   10.229589915425166,     10.731522873404845,
        9.613454700043041,   7.480711077732826,   5.105452237011132,      3.0709214567463987,
        1.630026941530983,   0.7619708715190152,  0.3119424679666659};
    DOUBLES t = V(magnitude_up_to)(x, 10.5), u = 5.0 / (5.0 + t);
    DOUBLES tail = V(exp_within)(-t * t) * u * POLYNOMIAL(u - 0.6611328125, scaled);
    return V(either_wide)(ABOVE((DOUBLES){0}, x), 2.0 - tail, tail);
}

/* log((1 + s) / (1 - s)), to 2^-45 for |s| <= 1/3, and to its last places for |s| < 0.18. */
HELPER DOUBLES V(log_of_ratio)(DOUBLES s)
{
    static const double series[] = {2.0 / 25, 2.0 / 23, 2.0 / 21, 2.0 / 19, 2.0 / 17, 2.0 / 15, 2.0 / 13,
                                    2.0 / 11, 2.0 / 9,  2.0 / 7,  2.0 / 5,  2.0 / 3,  2};
    return s * POLYNOMIAL(s * s, series);
}

/* x is 2^e * m, with m from the root of a half to the root of two. */
HELPER DOUBLES V(estimate_log)(DOUBLES x)
{
    const DOUBLES zero = {0}, rounder = zero + WIDE_ROUNDER;
    const int64_t root_of_half = INT64_C(0x3fe6a09e667f3bcd), fraction = (INT64_C(1) << 52) - 1;
    LONGS offset = (V(wide_bits)(x) & INT64_MAX) - root_of_half;
    DOUBLES e = V(of_wide_bits)((offset >> 52) + V(wide_bits)(rounder)) - rounder;
    DOUBLES m = V(of_wide_bits)((offset & fraction) + root_of_half);
    DOUBLES y = V(fused)(e, zero + 0x1.62e42fefa39efp-1, V(log_of_ratio)((m - 1.0) / (m + 1.0)));
    return V(either_wide)(ABOVE(x, zero) & ABOVE(zero + HUGE_VAL, x), y, zero + NAN);
}

HELPER DOUBLES V(estimate_softplus)(DOUBLES x)
{
    const DOUBLES zero = {0}, tail = V(exp_within)(-V(magnitude_up_to)(x, 110));
    return V(either_wide)(ABOVE(x, zero), x, zero) + V(log_of_ratio)(tail / (2.0 + tail));
}

HELPER DOUBLES V(estimate_power)(DOUBLES x, double exponent)
{
    DOUBLES logarithm = V(estimate_log)(x);
    return V(estimate_exp)(exponent * logarithm) + 0.0 * logarithm;
}

HELPER DOUBLES V(whole_power)(DOUBLES x, int exponent)
{
    DOUBLES power = x;
    while (--exponent > 0)
        power *= x;
    return power;
}

/* sin(x + lead * pi), for a lead of 0 or 1/2. The first part of pi has 33 bits, so that its
 * multiples are exact. What the second part lacks is far below the least remainder allowed. */
HELPER DOUBLES V(estimate_sine)(DOUBLES x, double lead)
{
    static const double series[] = {1.0 / 355687428096000, -1.0 / 1307674368000, 1.0 / 6227020800,
                                    -1.0 / 39916800,       1.0 / 362880,         -1.0 / 5040,
                                    1.0 / 120,             -1.0 / 6,             1};
    const DOUBLES zero = {0}, size = V(wide_magnitude)(x);
    DOUBLES shifted = (x * 0x1.45f306dc9c883p-2 + lead) + WIDE_ROUNDER;
    DOUBLES turns = shifted - WIDE_ROUNDER - lead;
    DOUBLES r = x - turns * 0x1.921fb544p1 - turns * 0x1.0b4611a626331p-33;
    LONGS sign = (LONGS)((V(longs))V(wide_bits)(shifted) << 63);
    DOUBLES y = V(of_wide_bits)(V(wide_bits)(r * POLYNOMIAL(r * r, series)) ^ sign);
    LONGS is_sure = ABOVE(zero + 0x1p18, size) & ~ABOVE(size * 0x1p-40, V(wide_magnitude)(r));
    return V(either_wide)(is_sure, y, zero + NAN);
}

#define TRACE(curve, estimate)                                                                     \
    case curve:                                                                                    \
        for (DOUBLES *x = wide; x < wide + count; x++)                                             \
            *x = (estimate);                                                                       \
        break

/* A short loop of its own, because a processor overlaps too few turns of a long one. */
TARGET static void V(trace)(const nn_map_constants *k, DOUBLES *wide, size_t count)
{
    const double alpha = k->alpha;
    switch (k->curve) {
        TRACE(NN_CURVE_EXP, V(estimate_exp)(*x));
        TRACE(NN_CURVE_LOGISTIC, 1.0 / (1.0 + V(estimate_exp)(-*x)));
        TRACE(NN_CURVE_TANH, V(estimate_tanh)(*x));
        TRACE(NN_CURVE_ERF, V(estimate_erf)(*x));
        TRACE(NN_CURVE_ERFC, V(estimate_erfc)(*x));
        TRACE(NN_CURVE_LOG, V(estimate_log)(*x));
        TRACE(NN_CURVE_SOFTPLUS, V(estimate_softplus)(*x));
        TRACE(NN_CURVE_SIN, V(estimate_sine)(*x, 0));
        TRACE(NN_CURVE_COS, V(estimate_sine)(*x, 0.5));
        TRACE(NN_CURVE_ELU, V(estimate_elu)(*x, alpha));
        TRACE(NN_CURVE_POWER, V(estimate_power)(*x, alpha));
        TRACE(NN_CURVE_WHOLE_POWER, V(whole_power)(*x, (int)alpha));
    }
}

#undef POLYNOMIAL
#undef TRACE
