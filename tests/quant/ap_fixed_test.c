#include "quant/ap_fixed.h"
#include "tests/support.h"

#include <math.h>

static nn_fixed_format type(const char *text)
{
    nn_fixed_format format;
    const char *problem = nn_parse_fixed(text, &format);
    cr_assert(!problem, "%s: %s", text, problem);
    return format;
}

static void expect_cast(const char *text, double value, double expected)
{
    nn_fixed_format format = type(text);
    cr_expect(nn_to_fixed(value, &format) == expected, "%g in %s is %g", value, text,
              nn_to_fixed(value, &format));
}

Test(ap_fixed, each_rounding_has_its_own_way_with_ties)
{
    const struct {
        const char *type;
        double of_positive, of_negative, of_larger;
    } modes[] = {{"ap_fixed<4,3>", 1, -1.5, 1.5},
                 {"ap_fixed<4,3,AP_TRN_ZERO>", 1, -1, 1.5},
                 {"ap_fixed<4,3,AP_RND>", 1.5, -1, 2},
                 {"ap_fixed<4,3,AP_RND_ZERO>", 1, -1, 1.5},
                 {"ap_fixed<4,3,AP_RND_MIN_INF>", 1, -1.5, 1.5},
                 {"ap_fixed<4,3,AP_RND_INF>", 1.5, -1.5, 2},
                 {"ap_fixed<4,3,AP_RND_CONV>", 1, -1, 2}};
    for (size_t i = 0; i < NN_LENGTH(modes); i++) {
        expect_cast(modes[i].type, 1.25, modes[i].of_positive);
        expect_cast(modes[i].type, -1.25, modes[i].of_negative);
        expect_cast(modes[i].type, 1.75, modes[i].of_larger);
    }
    cr_expect(nn_whole_steps(-0.5 + 0x1p-54, NN_STEPS_TIES_DOWN) == 0);
}

Test(ap_fixed, each_overflow_has_its_own_result)
{
    expect_cast("ap_int<4>", 19, 3);
    expect_cast("ap_int<4>", -9, 7);
    expect_cast("ap_uint<4>", -19, 13);
    expect_cast("ap_fixed<4,4,AP_RND,AP_SAT>", 7.6, 7);
    expect_cast("ap_fixed<4,4,AP_RND,AP_SAT>", -INFINITY, -8);
    expect_cast("ap_ufixed<4,4,AP_TRN,AP_SAT>", -0.1, 0);
    expect_cast("ap_fixed<4,4,AP_TRN,AP_SAT_ZERO>", 19, 0);
    expect_cast("ap_fixed<4,4,AP_TRN,AP_SAT_SYM>", -8, -7);
    expect_cast("ap_fixed<4,-2>", 0.13, -0.125);
    expect_cast("ap_fixed<4,6>", 23, 20);
}

Test(ap_fixed, a_decimal_constant_is_rounded_twice)
{
    nn_fixed_format format = type("ap_fixed<4,2>");
    cr_expect(nn_constant_to_fixed(0.247, &format, false) == 0);
    cr_expect(nn_constant_to_fixed(0.247, &format, true) == 0.25);
}

Test(ap_fixed, types_are_read_as_their_tools_write_them)
{
    const char *const cases[][2] = {
        {"fixed<16,6,TRN,WRAP,0>", "ap_fixed<16,6>"},
        {" ap_ufixed< 8, 0, AP_RND_CONV, AP_SAT > ", "ap_ufixed<8,0,AP_RND_CONV,AP_SAT>"},
        {"ac_fixed<12,4,false,AC_RND>", "ap_ufixed<12,4,AP_RND>"},
        {"ac_int<5, true>", "ap_fixed<5,5>"},
        {"Auto", "auto"}};
    for (size_t i = 0; i < NN_LENGTH(cases); i++) {
        nn_fixed_format format = type(cases[i][0]);
        cr_expect_str_eq(nn_label_of_fixed(&format).text, cases[i][1]);
    }
    const char *const wrong[] = {"",
                                 "float",
                                 "ap_fixed<0,0>",
                                 "ap_fixed<16>",
                                 "ap_fixed<16,6",
                                 "ap_fixed<16,6,AP_SAT>",
                                 "ap_fixed<16,6,AP_TRN,AP_WRAP_SM>",
                                 "ap_fixed<16,6,AP_TRN,AP_WRAP,2>",
                                 "ap_fixed<1,1,,,,,,>"};
    for (size_t i = 0; i < NN_LENGTH(wrong); i++)
        cr_expect(nn_parse_fixed(wrong[i], &(nn_fixed_format){0}), "%s", wrong[i]);
}
