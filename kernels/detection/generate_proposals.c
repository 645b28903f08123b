/* GENERATE_PROPOSALS: scores [images, height, width, anchors], deltas [images, height, width,
 * 4 anchors], anchors [anchors, 4], image sizes [images, 2] -> scores [kept], boxes [kept, 4],
 * image numbers [kept].
 *
 * The anchors are shifted to each cell and moved by its deltas. Of an image's `max_candidates`
 * best, those that are large enough go through hard suppression. */
#include "kernels/detection/suppression.h"

enum { SCORES, DELTAS, ANCHORS, IMAGE_SIZES };

static size_t candidate_limit(const nn_detection_params *params)
{
    return params->max_candidates > 0 ? (size_t)params->max_candidates : SIZE_MAX;
}

static nn_status prepare(nn_setup *s)
{
    const nn_detection_params *params = &s->params->detection;
    NN_TRY(nn_require_rank(s, s->in[SCORES], 4, "the tensor of scores"));
    const size_t *dim = s->in[SCORES]->shape.dim;
    NN_TRY(nn_require_numbers(s, s->in[DELTAS], NN_SHAPE(dim[0], dim[1], dim[2], 4 * dim[3]),
                              "the deltas"));
    NN_TRY(nn_require_numbers(s, s->in[ANCHORS], NN_SHAPE(dim[3], 4), "the anchors"));
    NN_TRY(nn_require_numbers(s, s->in[IMAGE_SIZES], NN_SHAPE(dim[0], 2), "the image sizes"));

    size_t per_image = dim[1] * dim[2] * dim[3];
    size_t limit = nn_fewer(candidate_limit(params), nn_box_limit(params->max_boxes));
    size_t most = dim[0] * nn_fewer(per_image, limit);
    NN_TRY(nn_set_picked_outputs(s, most));
    NN_TRY(nn_reserve(s, per_image, sizeof(nn_corners)));
    return nn_reserve(s, per_image, sizeof(nn_scored_box));
}

static nn_corners proposal_at(const nn_call *c, size_t image, size_t index)
{
    const size_t *dim = c->in[SCORES]->shape.dim;
    size_t cell = index / dim[3], position[2] = {cell % dim[2], cell / dim[2]};
    nn_corners anchor = nn_corners_at(c->in[ANCHORS], index % dim[3]);
    for (int axis = 0; axis < 2; axis++) {
        nn_real shift = nn_mul(c->math, nn_exact((double)position[axis]),
                               nn_exact(c->params->detection.stride[axis]));
        anchor.low[axis] = nn_add(c->math, anchor.low[axis], shift);
        anchor.high[axis] = nn_add(c->math, anchor.high[axis], shift);
    }
    return nn_apply_deltas(c->math, &anchor, c->in[DELTAS],
                           image * dim[1] * dim[2] * dim[3] + index, c->in[IMAGE_SIZES], image);
}

static bool is_usable(const nn_call *c, const nn_corners *box, size_t image)
{
    for (int axis = 0; axis < 2; axis++) {
        double size = nn_real_at(c->in[IMAGE_SIZES], 2 * image + (axis == NN_X)).value;
        if (!(nn_box_extent(c->math, box, axis).value > c->params->detection.min_size &&
              nn_centre(c->math, box, axis).value < size))
            return false;
    }
    return true;
}

static size_t pick_in_image(const nn_call *c, size_t image, size_t per_image, nn_corners *boxes,
                            nn_scored_box *kept)
{
    const nn_detection_params *params = &c->params->detection;
    size_t count = 0, usable = 0;
    for (size_t i = 0; i < per_image; i++) {
        nn_real score = nn_real_at(c->in[SCORES], image * per_image + i);
        if (score.value == score.value)
            kept[count++] = (nn_scored_box){score, i};
    }
    count = nn_keep_best(kept, count, candidate_limit(params));
    for (size_t i = 0; i < count; i++) {
        boxes[kept[i].box] = proposal_at(c, image, kept[i].box);
        if (is_usable(c, &boxes[kept[i].box], image))
            kept[usable++] = kept[i];
    }
    nn_suppression rules =
        nn_hard_suppression(nn_box_limit(params->max_boxes), params->iou_threshold);
    return nn_suppress(c->math, &rules, boxes, kept, usable);
}

static nn_status run(const nn_call *c, size_t begin, size_t end)
{
    (void)begin, (void)end;
    const nn_shape *shape = &c->in[SCORES]->shape;
    size_t per_image = nn_span(shape, 1, 4), written = 0;
    void *spare = c->scratch;
    nn_corners *boxes = nn_carve(&spare, per_image, sizeof *boxes);
    nn_scored_box *kept = spare;
    for (size_t anchor = 0; anchor < nn_first_dim(c->in[ANCHORS]); anchor++)
        NN_TRY(nn_read_corners(c, c->in[ANCHORS], anchor, &(nn_corners){0}));

    for (size_t image = 0; image < shape->dim[0]; image++) {
        size_t count = pick_in_image(c, image, per_image, boxes, kept);
        nn_store_picked(c, written, (int64_t)image, boxes, kept, count);
        written += count;
    }
    nn_shrink_picked_outputs(c, written);
    return NN_OK;
}

const nn_op nn_op_generate_proposals = {
    .name = "GENERATE_PROPOSALS",
    .kind = NN_DECIDES,
    .inputs = {4, 4},
    .outputs = {3, 3},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .shrinks_outputs = true,
    .prepare = prepare,
    .run = run,
};
