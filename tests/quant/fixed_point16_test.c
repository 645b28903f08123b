#include "quant/fixed_point16.h"

#include <criterion/criterion.h>
#include <math.h>

Test(fixed_point16, logistic_is_close_and_symmetric_everywhere)
{
    for (int a = INT16_MIN; a <= INT16_MAX; a++) {
        int y = nn_logistic16((int16_t)a);
        cr_assert(fabs(y - 32768 / (1 + exp(-a / 4096.0))) <= 7, "at %d: %d", a, y);
        cr_assert(a <= 0 || y + nn_logistic16((int16_t)-a) == INT16_MAX, "at %d", a);
    }
    cr_expect_eq(nn_logistic16(0), 16384);
}

Test(fixed_point16, tanh_is_close_and_odd_in_every_format)
{
    for (int bits = NN_FEWEST_TANH_FRACTION_BITS; bits <= NN_MOST_TANH_FRACTION_BITS; bits++) {
        for (int a = INT16_MIN; a <= INT16_MAX; a++) {
            int y = nn_tanh16((int16_t)a, bits);
            cr_assert(fabs(y - 32768 * tanh(ldexp(a, -bits))) <= 13, "at %d / 2^%d: %d", a, bits,
                      y);
            cr_assert(a < 0 || y == -nn_tanh16((int16_t)-a, bits), "at %d / 2^%d", a, bits);
        }
    }
}
