/* AXIS_ALIGNED_BBOX_TRANSFORM: deltas [boxes, 4 classes], boxes [boxes, 4], each box's image
 * number, image sizes [images, 2] -> [boxes, 4 classes]. Each box is moved by each of its deltas.
 */
#include "kernels/detection/corners.h"

enum { DELTAS, BOXES, IMAGE_NUMBERS, IMAGE_SIZES };

static nn_status prepare(nn_setup *s)
{
    const nn_tensor *deltas = s->in[DELTAS], *sizes = s->in[IMAGE_SIZES];
    NN_REQUIRE(s, deltas->shape.rank == 2 && deltas->shape.dim[1] % 4 == 0,
               "the deltas have shape %s, not [boxes,4*classes]",
               nn_shape_text(&deltas->shape).text);
    s->units = deltas->shape.dim[0];
    NN_TRY(nn_require_numbers(s, s->in[BOXES], NN_SHAPE(s->units, 4), "the boxes"));
    NN_TRY(nn_require_image_numbers(s, s->in[IMAGE_NUMBERS], s->units));
    NN_TRY(nn_require_numbers(s, sizes, NN_SHAPE(nn_first_dim(sizes), 2), "the image sizes"));
    return nn_set_output(s, 0, deltas->shape);
}

static nn_status run(const nn_call *c, size_t begin, size_t end)
{
    const nn_tensor *sizes = c->in[IMAGE_SIZES];
    size_t classes = nn_last_dim(c->in[DELTAS]) / 4;
    for (size_t row = begin; row < end; row++) {
        nn_corners box;
        size_t image;
        NN_TRY(nn_read_corners(c, c->in[BOXES], row, &box));
        NN_TRY(nn_read_image_number(c, c->in[IMAGE_NUMBERS], row, nn_first_dim(sizes), &image));
        for (size_t i = row * classes; i < (row + 1) * classes; i++) {
            nn_corners moved = nn_apply_deltas(c->math, &box, c->in[DELTAS], i, sizes, image);
            nn_store_corners(c->math, c->out[0], i, &moved);
        }
    }
    return NN_OK;
}

const nn_op nn_op_axis_aligned_bbox_transform = {
    .name = "AXIS_ALIGNED_BBOX_TRANSFORM",
    .inputs = {4, 4},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare,
    .run = run,
};
