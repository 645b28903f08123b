/* Pools on three axes, and COL2IM. The expected values are worked out. */
#include "tests/harness.h"

#define CUBE F32(SHAPE(1, 2, 1, 2, 2), 1, 8, 2, 7, 5, 6, 4, 3)
#define PLANE_PAIRS                                                                                \
    .params.window = {.planes = {.size = 2, .after = 1}, .rows.size = 1, .columns.size = 2}

Test(pool_3d, padding_counts_only_on_request)
{
    nn_case c = {&nn_op_average_pool_3d, PLANE_PAIRS, .in = {CUBE}};
    expect_in_every_type(c, F32(SHAPE(1, 2, 1, 1, 2), 3, 6, 4.5, 4.5));
    c.params.spatial.counts_padding = true;
    expect_in_every_type(c, F32(SHAPE(1, 2, 1, 1, 2), 3, 6, 2.25, 2.25));
    c.op = &nn_op_max_pool_3d;
    expect_in_every_type(c, F32(SHAPE(1, 2, 1, 1, 2), 5, 8, 5, 6));
}

Test(max_pool_indices, count_channels_first_in_either_order)
{
    nn_case c = {&nn_op_max_pool_indices, PLANE_PAIRS, .in = {CUBE}};
    expect_in_every_type(c, I64(SHAPE(1, 2, 1, 1, 2), 2, 4, 2, 6));
    c.params.spatial.column_major = true;
    expect_in_every_type(c, I64(SHAPE(1, 2, 1, 1, 2), 1, 4, 1, 5));
}

Test(col2im, overlapping_blocks_add_up)
{
    nn_case c = {&nn_op_col2im, .in = {F32(SHAPE(1, 2, 2), 1, 2, 3, 4), INTS(1, 3), INTS(1, 2)}};
    expect_in_every_type(c, F32(SHAPE(1, 1, 1, 3), 1, 5, 4));
    c.in[1] = INTS(1, 4);
    expect_error(c, "3 blocks of 2 cells");
}
