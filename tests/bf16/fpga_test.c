/* Words from a simulation of the design's Verilog. */
#include "bf16/fpga.h"

#include <criterion/criterion.h>

Test(fpga_words, a_difference_of_one_last_place_is_zero)
{
    cr_expect(nn_fpga_add(0x3f81, 0xbf80) == 0x0000);
}

Test(fpga_words, an_addend_eight_places_down_is_lost)
{
    cr_expect(nn_fpga_add(0x3f80, 0x3bff) == 0x3f80);
}

Test(fpga_words, exponents_wrap_at_both_ends)
{
    cr_expect(nn_fpga_multiply(0x0080, 0x0080) == 0x4180);
    cr_expect(nn_fpga_multiply(0x7f7f, 0x7f7f) == 0x3f7e);
}
