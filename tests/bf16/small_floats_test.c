#include "bf16/small_floats.h"

#include "tests/harness.h"

#include <math.h>

/* From the tables of ONNX's specification. */
static const struct {
    nn_small_float type;
    int last_code;
    double least, largest;
} limits[] = {
    {NN_E4M3, 0x7e, 0x1p-9, 448},
    {NN_E5M2, 0x7b, 0x1p-16, 57344},
    {NN_E4M3_FNUZ, 0x7f, 0x1p-10, 240},
    {NN_E5M2_FNUZ, 0x7f, 0x1p-17, 57344},
    {NN_E2M1, 0x7, 0.5, 6},
};

Test(small_floats, every_value_has_its_code_and_ties_go_to_the_even_one)
{
    for (size_t k = 0; k < NN_LENGTH(limits); k++) {
        nn_small_coding coding = {limits[k].type};
        cr_expect_eq(nn_small_float_value(1, coding.type), limits[k].least);
        cr_expect_eq(nn_small_float_value((uint8_t)limits[k].last_code, coding.type),
                     limits[k].largest);
        cr_expect_eq(nn_small_float_code(INFINITY, coding), limits[k].last_code);
        for (int code = 1; code <= limits[k].last_code; code++) {
            double value = nn_small_float_value((uint8_t)code, coding.type);
            double below = nn_small_float_value((uint8_t)(code - 1), coding.type);
            cr_expect_eq(nn_small_float_code(value, coding), code);
            cr_expect_eq(nn_small_float_value(nn_small_float_code(-value, coding), coding.type),
                         -value);
            cr_expect_eq(nn_small_float_code((value + below) / 2, coding), code - code % 2);
        }
    }
}

Test(small_floats, without_saturation_each_type_overflows_in_its_own_way)
{
    cr_expect_eq(nn_small_float_code(464, (nn_small_coding){NN_E4M3, true}), 0x7e);
    cr_expect_eq(nn_small_float_code(465, (nn_small_coding){NN_E4M3, true}), 0x7f);
    cr_expect_eq(nn_small_float_code(-1e9, (nn_small_coding){NN_E5M2, true}), 0xfc);
    cr_expect_eq(nn_small_float_code(247, (nn_small_coding){NN_E4M3_FNUZ, true}), 0x7f);
    cr_expect_eq(nn_small_float_code(248, (nn_small_coding){NN_E4M3_FNUZ, true}), 0x80);
    cr_expect_eq(nn_small_float_code(-1e-9, (nn_small_coding){NN_E5M2_FNUZ, true}), 0);
    cr_expect_eq(nn_small_float_code(INFINITY, (nn_small_coding){NN_E8M0, true}), 0xff);
}

Test(small_floats, a_power_of_two_is_rounded_as_asked)
{
    cr_expect_eq(nn_small_float_code(2.5, (nn_small_coding){NN_E8M0, .power = NN_POWER_ABOVE}),
                 129);
    cr_expect_eq(nn_small_float_code(3.5, (nn_small_coding){NN_E8M0, .power = NN_POWER_BELOW}),
                 128);
    cr_expect_eq(nn_small_float_code(3, (nn_small_coding){NN_E8M0, .power = NN_POWER_NEAREST}),
                 129);
    cr_expect_eq(nn_small_float_code(0, (nn_small_coding){NN_E8M0}), 0);
    cr_expect_eq(nn_small_float_value(125, NN_E8M0), 0.25);
}
