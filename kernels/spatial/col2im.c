/* COL2IM (columns [N, C * taps, positions], image shape, block shape; window) gives [N, C, image]:
 * each cell is the sum of the blocks' entries that lie on it. */
#include "kernels/move/operands.h"
#include "kernels/spatial/volume.h"

enum { COLUMNS, IMAGE_SHAPE, BLOCK_SHAPE };

static nn_status prepare_col2im(nn_setup *s)
{
    const nn_shape *x = &s->in[COLUMNS]->shape;
    nn_shape image, block;
    nn_volume *v;
    NN_TRY(nn_require_rank(s, s->in[COLUMNS], 3, "the input"));
    NN_TRY(nn_require_same_type(s, s->in[COLUMNS], s->out[0]));
    NN_TRY(nn_read_shape(s, s->in[IMAGE_SHAPE], &image));
    NN_TRY(nn_read_shape(s, s->in[BLOCK_SHAPE], &block));
    NN_REQUIRE(s, image.rank == block.rank, "blocks of %s do not suit an image of %s",
               nn_shape_text(&block).text, nn_shape_text(&image).text);
    NN_NEW(s->arena, s->error, v, 1);
    NN_TRY(nn_volume_of(&s->params->window, image.rank, image.dim, block.dim, v, s->error));
    NN_REQUIRE(s, x->dim[1] % v->taps == 0 && x->dim[2] == v->positions,
               "the input is %s, but there are %zu blocks of %zu cells", nn_shape_text(x).text,
               v->positions, v->taps);
    s->state = v;

    nn_shape y = NN_SHAPE(x->dim[0], x->dim[1] / v->taps);
    for (int d = 0; d < image.rank; d++)
        y.dim[y.rank++] = image.dim[d];
    return nn_set_output(s, 0, y);
}

static nn_real col2im_at(const nn_call *c, size_t i)
{
    const nn_volume *v = c->state;
    nn_voxel cell = NN_VOXEL(v, cells, i);
    size_t first = i / v->cells * v->taps;
    nn_sum sum;
    nn_sum_start(&sum, c->math);
    for (size_t tap = 0, position; tap < v->taps; tap++)
        if (nn_position_covering(v, cell, NN_VOXEL(v, taps, tap), &position))
            nn_sum_add(&sum, nn_real_at(c->in[COLUMNS], (first + tap) * v->positions + position));
    return nn_sum_total(&sum);
}

const nn_op nn_op_col2im = {
    .name = "COL2IM",
    .inputs = {3, 3},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_col2im,
    .real_at = col2im_at,
};
