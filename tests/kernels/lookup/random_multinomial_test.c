#include "tests/harness.h"

#include <math.h>

/* Philox's published first block for key 0 and counter 0 is 6627e8d5 e169c58d bc57ac4c 9b00dbd8,
 * which makes the uniform numbers 0x0.7e8d5... and 0x0.7ac4c... */
static nn_case drawing(nn_tensor logits)
{
    return (nn_case){&nn_op_random_multinomial,
                     .in = {logits, INTS(2), INTS(0, 0), I64(SHAPE(1), 0)}};
}

Test(random_multinomial, equal_logits_give_the_leading_bits_of_philox)
{
    nn_case c = drawing(filled(NN_F32, SHAPE(1, 256), 1.5));
    expect_in_every_type(c, I32(SHAPE(1, 2), 0x7e, 0x7a), I64(SHAPE(1), 4 * 512));
}

Test(random_multinomial, weighs_classes_by_softmax)
{
    /* The first class has 1 / (1 + e^0.05) = 0.4875, between the draws of 0.4944 and 0.4796. */
    expect_output(drawing(F32(SHAPE(1, 4), 1000, NAN, -INFINITY, 1000.05)), "litert",
                  I32(SHAPE(1, 2), 3, 0));
}

Test(random_multinomial, refuses_what_cannot_be_drawn)
{
    nn_case c = drawing(F32(SHAPE(1, 2), -INFINITY, NAN));
    expect_error_with(c, "row 0 has no finite logit", INTS(0));
    c.in[1] = INTS(-1);
    expect_error_with(c, "-1 samples cannot be drawn", INTS(0));
}
