/* NON_MAX_SUPPRESSION_V4: boxes [count, 4] by any two opposite corners, scores [count], and the
 * scalars limit, IoU threshold and score threshold -> indices [limit], how many of them are valid.
 *
 * NON_MAX_SUPPRESSION_V5 also takes a sigma. If that is positive, an overlap u below the threshold
 * lowers a score by exp(-u * u / (2 sigma)). Its outputs are indices, scores [limit], how many.
 *
 * NON_MAX_SUPPRESSION_BY_CLASS: boxes [images, count, 4], scores [images, classes, count], and any
 * of V4's scalars -> a row of image, class and box for each pick. The limit is for each class, and
 * an overlap must exceed the threshold. */
#include "kernels/detection/suppression.h"

#include <math.h>

enum { BOXES, SCORES, LIMIT, IOU_THRESHOLD, SCORE_THRESHOLD, SIGMA };

static bool is_soft(const nn_op *op)
{
    return op->inputs.max > SIGMA;
}

static nn_status prepare(nn_setup *s)
{
    static const char *const names[] = {"the limit", "the IoU threshold", "the score threshold",
                                        "sigma"};
    size_t count = nn_first_dim(s->in[BOXES]);
    NN_TRY(nn_require_numbers(s, s->in[BOXES], NN_SHAPE(count, 4), "the boxes"));
    NN_TRY(nn_require_numbers(s, s->in[SCORES], NN_SHAPE(count), "the scores"));
    for (size_t k = LIMIT; k < s->op->inputs.max; k++) {
        NN_REQUIRE(s, nn_count(s->in[k]) == 1, "%s is not a single value", names[k - LIMIT]);
        NN_TRY(nn_require_type(s, s->in[k], NN_NUMBERS, names[k - LIMIT]));
    }
    int64_t limit;
    size_t read;
    NN_TRY(nn_read_ints(s, s->in[LIMIT], &limit, 1, &read));
    NN_REQUIRE(s, limit >= 0 && limit <= INT32_MAX, "the limit is %lld boxes", (long long)limit);

    size_t last = s->op->outputs.max - 1;
    for (size_t k = 0; k <= last; k++)
        NN_TRY(nn_set_output(s, k, k < last ? NN_SHAPE((size_t)limit) : (nn_shape){0}));
    NN_TRY(nn_reserve(s, count, sizeof(nn_corners)));
    return nn_reserve(s, count, sizeof(nn_scored_box));
}

static nn_status read_rules(const nn_call *c, nn_suppression *rules)
{
    double iou = nn_real_at(c->in[IOU_THRESHOLD], 0).value;
    double sigma = is_soft(c->op) ? nn_real_at(c->in[SIGMA], 0).value : 0;
    NN_REQUIRE(c, sigma >= 0, "sigma is %g, and must not be negative", sigma);
    *rules = nn_hard_suppression(nn_count(c->out[0]), iou);
    rules->least_score = nn_just_above(nn_real_at(c->in[SCORE_THRESHOLD], 0).value);
    rules->decay = sigma > 0 ? NN_DECAY_GAUSSIAN : NN_DECAY_NONE;
    rules->sigma = 2 * sigma;
    return NN_OK;
}

static nn_corners ordered_corners_at(const nn_tensor *t, size_t index)
{
    nn_corners given = nn_corners_at(t, index), box;
    for (int axis = 0; axis < 2; axis++) {
        box.low[axis] = nn_min(given.low[axis], given.high[axis]);
        box.high[axis] = nn_max(given.low[axis], given.high[axis]);
    }
    return box;
}

static nn_status run(const nn_call *c, size_t begin, size_t end)
{
    (void)begin, (void)end;
    nn_suppression rules;
    NN_TRY(read_rules(c, &rules));
    size_t total = nn_count(c->in[SCORES]), count = 0;
    void *spare = c->scratch;
    nn_corners *boxes = nn_carve(&spare, total, sizeof *boxes);
    nn_scored_box *kept = spare;
    for (size_t i = 0; i < total; i++) {
        nn_real score = nn_real_at(c->in[SCORES], i);
        boxes[i] = ordered_corners_at(c->in[BOXES], i);
        if (score.value >= rules.least_score)
            kept[count++] = (nn_scored_box){score, i};
    }
    count = nn_suppress(c->math, &rules, boxes, kept, count);

    for (size_t i = 0; i < rules.limit; i++) {
        nn_store_int(c->out[0], i, i < count ? (int64_t)kept[i].box : 0);
        if (is_soft(c->op))
            nn_store_real(c->math, c->out[1], i, i < count ? kept[i].score : nn_exact(0));
    }
    nn_store_int(c->out[c->op->outputs.max - 1], 0, (int64_t)count);
    return NN_OK;
}

const nn_op nn_op_non_max_suppression_v4 = {
    .name = "NON_MAX_SUPPRESSION_V4",
    .kind = NN_DECIDES,
    .inputs = {5, 5},
    .outputs = {2, 2},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare,
    .run = run,
};

const nn_op nn_op_non_max_suppression_v5 = {
    .name = "NON_MAX_SUPPRESSION_V5",
    .kind = NN_DECIDES,
    .inputs = {6, 6},
    .outputs = {3, 3},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare,
    .run = run,
};

static nn_status prepare_by_class(nn_setup *s)
{
    const size_t *scores = s->in[SCORES]->shape.dim;
    NN_TRY(nn_require_rank(s, s->in[SCORES], 3, "the scores"));
    NN_TRY(nn_require_numbers(s, s->in[BOXES], NN_SHAPE(scores[0], scores[2], 4), "the boxes"));
    NN_TRY(nn_require_type(s, s->out[0], NN_INTEGERS, "the output"));
    for (size_t k = LIMIT; k <= SCORE_THRESHOLD; k++)
        NN_REQUIRE(s, !s->in[k] || nn_count(s->in[k]) == 1, "input %zu is not a single value", k);
    int64_t limit = 0;
    size_t read, boxes = nn_count(s->in[SCORES]) > 0 ? scores[2] : 0;
    if (s->in[LIMIT])
        NN_TRY(nn_read_ints(s, s->in[LIMIT], &limit, 1, &read));
    size_t each = (size_t)nn_clamp_int(limit, 0, (int64_t)boxes);
    NN_TRY(nn_set_output(s, 0, NN_SHAPE(scores[0] * scores[1] * each, 3)));
    NN_TRY(nn_reserve(s, boxes, sizeof(nn_corners)));
    return nn_reserve(s, boxes, sizeof(nn_scored_box));
}

static nn_corners centred_box_at(const nn_call *c, size_t index)
{
    nn_corners given = nn_corners_at(c->in[BOXES], index), box;
    for (int axis = 0; axis < 2; axis++) {
        nn_real half = nn_mul(c->math, given.high[axis], nn_exact(0.5));
        box.low[axis] = nn_sub(c->math, given.low[axis], half);
        box.high[axis] = nn_add(c->math, given.low[axis], half);
    }
    return box;
}

static nn_status run_by_class(const nn_call *c, size_t begin, size_t end)
{
    (void)begin, (void)end;
    const nn_tensor *iou = c->in[IOU_THRESHOLD], *least = c->in[SCORE_THRESHOLD];
    const size_t *dim = c->in[SCORES]->shape.dim;
    nn_tensor *y = c->out[0];
    size_t lists = nn_count(y) > 0 ? dim[0] * dim[1] : 0, written = 0;
    nn_suppression rules = nn_hard_suppression(lists ? y->shape.dim[0] / lists : 0,
                                               nn_just_above(iou ? nn_real_at(iou, 0).value : 0));
    rules.least_score = least ? nn_just_above(nn_real_at(least, 0).value) : -HUGE_VAL;
    void *spare = c->scratch;
    nn_corners *boxes = nn_carve(&spare, lists ? dim[2] : 0, sizeof *boxes);
    nn_scored_box *kept = spare;
    for (size_t list = 0; list < lists; list++) {
        size_t image = list / dim[1], count = 0;
        for (size_t i = 0; i < dim[2]; i++) {
            nn_real score = nn_real_at(c->in[SCORES], list * dim[2] + i);
            if (!(score.value >= rules.least_score))
                continue;
            boxes[i] = c->params->detection.centred
                           ? centred_box_at(c, image * dim[2] + i)
                           : ordered_corners_at(c->in[BOXES], image * dim[2] + i);
            kept[count++] = (nn_scored_box){score, i};
        }
        count = nn_suppress(c->math, &rules, boxes, kept, count);
        for (size_t i = 0; i < count; i++) {
            nn_store_int(y, written++, (int64_t)image);
            nn_store_int(y, written++, (int64_t)(list % dim[1]));
            nn_store_int(y, written++, (int64_t)kept[i].box);
        }
    }
    y->shape.dim[0] = written / 3;
    return NN_OK;
}

const nn_op nn_op_non_max_suppression_by_class = {
    .name = "NON_MAX_SUPPRESSION_BY_CLASS",
    .kind = NN_DECIDES,
    .inputs = {2, 5},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .shrinks_outputs = true,
    .prepare = prepare_by_class,
    .run = run_by_class,
};
