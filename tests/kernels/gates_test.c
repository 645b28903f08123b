/* The vector loops for an integer LSTM's gates, on every input. */
#include "kernels/fast/unweighted/loops.h"
#include "quant/fixed_point16.h"

#include <criterion/criterion.h>

static void expect_plain_values(const nn_loops *loops, bool is_tanh, int bits)
{
    static int16_t values[1 << 16];
    for (int32_t a = INT16_MIN; a <= INT16_MAX; a++)
        values[a - INT16_MIN] = (int16_t)a;
    loops->open_gates(values, 1 << 16, is_tanh, bits);
    int wrong = 0;
    for (int32_t a = INT16_MIN; a <= INT16_MAX; a++)
        wrong += values[a - INT16_MIN] !=
                 (is_tanh ? nn_tanh16((int16_t)a, bits) : nn_logistic16((int16_t)a));
    cr_expect_eq(wrong, 0, "%d differ, with %d fraction bits", wrong, bits);
}

Test(gates, the_loops_give_the_plain_values)
{
    for (nn_isa isa = NN_ISA_PORTABLE; isa < NN_ISA_COUNT; isa++) {
        if (!nn_isa_runs_here(isa))
            continue;
        expect_plain_values(nn_loops_for(isa), false, NN_GATE_FRACTION_BITS);
        for (int bits = NN_FEWEST_TANH_FRACTION_BITS; bits <= NN_MOST_TANH_FRACTION_BITS; bits++)
            expect_plain_values(nn_loops_for(isa), true, bits);
    }
}
