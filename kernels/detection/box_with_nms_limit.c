/* BOX_WITH_NMS_LIMIT: scores [rows, classes], boxes [rows, 4 classes], each row's image number
 * -> scores [kept], boxes [kept, 4], classes [kept], image numbers [kept].
 *
 * An image's rows are adjacent. In each image, every class but 0, the background, is suppressed on
 * its own. The `max_boxes` best of all come out by class, and within it by their lowered scores. */
#include "kernels/detection/suppression.h"

#include <math.h>

enum { SCORES, BOXES, IMAGE_NUMBERS };

static nn_status prepare(nn_setup *s)
{
    const nn_detection_params *params = &s->params->detection;
    const nn_tensor *scores = s->in[SCORES];
    NN_REQUIRE(s, scores->shape.rank == 2 && scores->shape.dim[1] > 1,
               "the scores have shape %s, not [boxes,classes] with a class besides the background",
               nn_shape_text(&scores->shape).text);
    NN_REQUIRE(s, params->decay != NN_DECAY_GAUSSIAN || params->sigma > 0,
               "sigma is %g, and must be positive", params->sigma);
    size_t rows = scores->shape.dim[0], classes = scores->shape.dim[1];
    NN_TRY(nn_require_numbers(s, s->in[BOXES], NN_SHAPE(rows, 4 * classes), "the boxes"));
    NN_TRY(nn_require_image_numbers(s, s->in[IMAGE_NUMBERS], rows));

    size_t most = rows * (classes - 1);
    NN_TRY(nn_set_picked_outputs(s, most));
    NN_TRY(nn_reserve(s, rows * classes, sizeof(nn_corners)));
    return nn_reserve(s, most, sizeof(nn_scored_box));
}

static size_t pick_in_image(const nn_call *c, const nn_corners *boxes, size_t first_row,
                            size_t end_row, nn_scored_box *kept)
{
    const nn_detection_params *params = &c->params->detection;
    nn_suppression rules = {
        .limit = nn_box_limit(params->max_boxes),
        .removing_iou = INFINITY,
        .decay = params->decay,
        .decaying_iou = params->iou_threshold,
        .sigma = params->sigma,
        .least_score = params->decayed_score_threshold,
    };
    size_t classes = nn_last_dim(c->in[SCORES]), total = 0;
    for (size_t label = 1; label < classes; label++) {
        size_t count = 0;
        for (size_t row = first_row; row < end_row; row++) {
            size_t box = row * classes + label;
            nn_real score = nn_real_at(c->in[SCORES], box);
            if (score.value > params->score_threshold)
                kept[total + count++] = (nn_scored_box){score, box, label};
        }
        total += nn_suppress(c->math, &rules, boxes, kept + total, count);
    }
    total = nn_keep_best(kept, total, rules.limit);
    nn_group_by_label(kept, total);
    return total;
}

static nn_status run(const nn_call *c, size_t begin, size_t end)
{
    (void)begin, (void)end;
    size_t rows = nn_first_dim(c->in[SCORES]), written = 0;
    void *spare = c->scratch;
    nn_corners *boxes = nn_carve(&spare, nn_count(c->in[SCORES]), sizeof *boxes);
    nn_scored_box *kept = spare;
    for (size_t i = 0; i < nn_count(c->in[SCORES]); i++)
        NN_TRY(nn_read_corners(c, c->in[BOXES], i, &boxes[i]));

    for (size_t first = 0, next = 0; first < rows; first = next) {
        int64_t image = nn_int_at(c->in[IMAGE_NUMBERS], first);
        NN_REQUIRE(c, image >= 0, "box %zu is in image %lld", first, (long long)image);
        while (next < rows && nn_int_at(c->in[IMAGE_NUMBERS], next) == image)
            next++;
        size_t count = pick_in_image(c, boxes, first, next, kept);
        nn_store_picked(c, written, image, boxes, kept, count);
        written += count;
    }
    nn_shrink_picked_outputs(c, written);
    return NN_OK;
}

const nn_op nn_op_box_with_nms_limit = {
    .name = "BOX_WITH_NMS_LIMIT",
    .kind = NN_DECIDES,
    .inputs = {3, 3},
    .outputs = {4, 4},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .shrinks_outputs = true,
    .prepare = prepare,
    .run = run,
};
