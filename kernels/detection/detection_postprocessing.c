/* DETECTION_POSTPROCESSING, the end of an SSD: scores [images, anchors, classes], deltas [images,
 * anchors, 4 or more] as (dy, dx, dh, dw), anchors [anchors, 4] as (cy, cx, h, w)
 * -> scores [images, rows], boxes [images, rows, 4] as (y1, x1, y2, x2), labels [images, rows],
 * counts [images]. Unused rows are zero.
 *
 * A box has its centre at cy + h * dy / centre_scale and a height of h * exp(dh / size_scale).
 * Either each class is suppressed on its own and the best of all are kept, or the anchors are
 * suppressed by their best scores and each one kept gives a row for each of its best classes.
 *
 * TFLite's operator differs from NNAPI's: it keeps a score or an IoU that equals its threshold,
 * always has `classes_per_box` rows for a box, and counts boxes, not rows. */
#include "bf16/elementary.h"
#include "kernels/detection/suppression.h"

#include <math.h>

enum { SCORES, DELTAS, ANCHORS };
enum { KEPT_SCORES, KEPT_BOXES, KEPT_LABELS, COUNTS };

typedef struct {
    nn_math math;
    size_t anchors, columns, first_class, rows;
    size_t candidates; /* that scratch memory holds */
    double least_score;
    nn_suppression rules;
} ssd_plan;

typedef struct {
    const nn_call *call;
    const ssd_plan *plan;
    size_t image;
    nn_corners *boxes; /* with y first, as they are stored */
    nn_scored_box *kept;
} ssd_image;

static nn_status check_params(nn_setup *s, size_t columns)
{
    const nn_detection_params *params = &s->params->detection;
    for (int axis = 0; axis < 2; axis++)
        NN_REQUIRE(s, params->centre_scale[axis] > 0 && params->size_scale[axis] > 0,
                   "the scales of the deltas must be positive");
    NN_REQUIRE(s, params->max_boxes >= 0, "the limit of %d detections is negative",
               params->max_boxes);
    NN_REQUIRE(s, !params->each_class || params->boxes_per_class > 0,
               "%d detections per class are too few", params->boxes_per_class);
    NN_REQUIRE(s, params->classes_per_box > 0 || (params->each_class && !params->tflite_classes),
               "%d classes per detection are too few", params->classes_per_box);
    NN_REQUIRE(s, params->iou_threshold >= 0, "the IoU threshold %g is negative",
               params->iou_threshold);
    if (params->tflite_classes == 0) {
        NN_REQUIRE(s, columns > 1, "the scores have no class besides the background");
        return NN_OK;
    }
    NN_REQUIRE(s, params->tflite_classes > 0 && columns - (size_t)params->tflite_classes <= 1,
               "there are %zu scores for %d classes", columns, params->tflite_classes);
    return NN_OK;
}

static nn_status make_plan(nn_setup *s, ssd_plan *plan)
{
    const nn_detection_params *params = &s->params->detection;
    bool tflite = params->tflite_classes != 0;
    uint64_t per_box = params->each_class && !tflite ? 1 : (uint64_t)params->classes_per_box;
    size_t boxes = (size_t)params->max_boxes;
    if (boxes * per_box > INT32_MAX)
        return nn_fail(s->error, NN_LIMIT, "%zu detections of %d classes each are too many", boxes,
                       params->classes_per_box);

    /* Quantized inputs with float results are dequantized to float32, as in LiteRT. */
    bool dequantizes = s->math->mode == NN_MATH_FLOAT64 && s->out[KEPT_BOXES]->type == NN_F32;
    plan->math = dequantizes ? nn_math_for(s->profile, NN_FORMAT_UNSET, NN_F32, false) : *s->math;
    plan->first_class = tflite ? plan->columns - (size_t)params->tflite_classes : 1;
    plan->rows = (size_t)(boxes * per_box);
    plan->candidates =
        plan->anchors +
        (params->each_class ? nn_fewer(boxes, plan->anchors * plan->columns) : plan->columns);
    plan->least_score = tflite ? params->score_threshold : nn_just_above(params->score_threshold);
    plan->rules = nn_hard_suppression(
        params->each_class ? nn_fewer(boxes, (size_t)params->boxes_per_class) : boxes,
        tflite ? nn_just_above(params->iou_threshold) : params->iou_threshold);
    return NN_OK;
}

static nn_status prepare(nn_setup *s)
{
    NN_TRY(nn_require_rank(s, s->in[SCORES], 3, "the tensor of scores"));
    const size_t *dim = s->in[SCORES]->shape.dim;
    size_t images = dim[0], delta_size = nn_last_dim(s->in[DELTAS]);
    NN_TRY(nn_require_numbers(
        s, s->in[DELTAS], NN_SHAPE(images, dim[1], delta_size < 4 ? 4 : delta_size), "the deltas"));
    NN_TRY(nn_require_numbers(s, s->in[ANCHORS], NN_SHAPE(dim[1], 4), "the anchors"));
    NN_REQUIRE(s, dim[1] > 0, "there are no anchors");
    NN_TRY(check_params(s, dim[2]));

    ssd_plan *plan;
    NN_NEW(s->arena, s->error, plan, 1);
    plan->anchors = dim[1];
    plan->columns = dim[2];
    NN_TRY(make_plan(s, plan));
    s->state = plan;
    s->units = images;
    NN_TRY(nn_set_output(s, KEPT_SCORES, NN_SHAPE(images, plan->rows)));
    NN_TRY(nn_set_output(s, KEPT_BOXES, NN_SHAPE(images, plan->rows, 4)));
    NN_TRY(nn_set_output(s, KEPT_LABELS, NN_SHAPE(images, plan->rows)));
    NN_TRY(nn_set_output(s, COUNTS, NN_SHAPE(images)));
    NN_TRY(nn_reserve(s, plan->anchors, sizeof(nn_corners)));
    return nn_reserve(s, plan->candidates, sizeof(nn_scored_box));
}

static nn_real input_at(const ssd_image *m, size_t input, size_t i)
{
    nn_real x = nn_real_at(m->call->in[input], i);
    if (nn_is_float32(&m->plan->math))
        x.value = (float)x.value;
    return x;
}

/* LiteRT works out the centre and half the side in float64, and rounds each once. */
static nn_status decode_box(const ssd_image *m, size_t anchor)
{
    const nn_math *math = &m->plan->math;
    const nn_detection_params *params = &m->call->params->detection;
    size_t first = (m->image * m->plan->anchors + anchor) * nn_last_dim(m->call->in[DELTAS]);
    for (size_t k = 0; k < 2; k++) {
        int axis = k == 0 ? NN_Y : NN_X;
        nn_real shift = input_at(m, DELTAS, first + k), growth = input_at(m, DELTAS, first + 2 + k);
        double middle = input_at(m, ANCHORS, 4 * anchor + k).value;
        double side = input_at(m, ANCHORS, 4 * anchor + 2 + k).value;
        NN_REQUIRE(m->call, !(side < 0), "anchor %zu has a side of %g", anchor, side);

        double centre_scale = params->centre_scale[axis], size_scale = params->size_scale[axis];
        double half_side = 0.5 * nn_exp64(growth.value / size_scale) * side;
        nn_real reach = nn_function(math, growth, half_side, half_side / size_scale);
        nn_real centre = nn_function(math, shift, shift.value / centre_scale * side + middle,
                                     side / centre_scale);
        centre = nn_widen(math, centre, 3, fabs(middle));
        m->boxes[anchor].low[k] = nn_sub(math, centre, reach);
        m->boxes[anchor].high[k] = nn_add(math, centre, reach);
    }
    return NN_OK;
}

static nn_scored_box candidate_at(const ssd_image *m, size_t anchor, size_t column)
{
    size_t i = (m->image * m->plan->anchors + anchor) * m->plan->columns + column;
    nn_real score = input_at(m, SCORES, i);
    return (nn_scored_box){isnan(score.value) ? nn_exact(-INFINITY) : score, anchor, column};
}

static void store_row(const ssd_image *m, size_t row, const nn_scored_box *detection)
{
    const nn_call *c = m->call;
    size_t i = m->image * m->plan->rows + row;
    size_t label = detection->label -
                   (c->params->detection.labels_count_background ? 0 : m->plan->first_class);
    nn_store_real(c->math, c->out[KEPT_SCORES], i, detection->score);
    nn_store_corners(c->math, c->out[KEPT_BOXES], i, &m->boxes[detection->box]);
    nn_store_real(c->math, c->out[KEPT_LABELS], i, nn_exact((double)label));
}

static size_t detect_in_each_class(const ssd_image *m)
{
    const ssd_plan *plan = m->plan;
    size_t total = 0;
    for (size_t column = plan->first_class; column < plan->columns; column++) {
        size_t count = 0;
        for (size_t anchor = 0; anchor < plan->anchors; anchor++) {
            nn_scored_box candidate = candidate_at(m, anchor, column);
            if (candidate.score.value >= plan->least_score)
                m->kept[total + count++] = candidate;
        }
        total += nn_suppress(&plan->math, &plan->rules, m->boxes, m->kept + total, count);
        total = nn_keep_best(m->kept, total, (size_t)m->call->params->detection.max_boxes);
    }
    for (size_t row = 0; row < total; row++)
        store_row(m, row, &m->kept[row]);
    return total;
}

/* Bytes with one positive scale are in the order of their values. */
static size_t column_of_largest_byte(const ssd_image *m, size_t anchor)
{
    const nn_tensor *t = m->call->in[SCORES];
    const uint8_t *row =
        (const uint8_t *)t->data + (m->image * m->plan->anchors + anchor) * m->plan->columns;
    uint64_t flip = t->type == NN_I8 ? 128 : 0, best = 0;
    for (size_t column = m->plan->first_class, end = m->plan->columns; column < end; column++) {
        uint64_t key = (row[column] ^ flip) << 56 | column;
        best = key > best ? key : best;
    }
    return (size_t)(best << 8 >> 8);
}

static nn_real best_score(const ssd_image *m, size_t anchor)
{
    const nn_tensor *t = m->call->in[SCORES];
    if ((t->type == NN_I8 || t->type == NN_U8) && t->quant.channels == 0 && t->quant.scale > 0)
        return candidate_at(m, anchor, column_of_largest_byte(m, anchor)).score;
    nn_real best = nn_exact(-INFINITY);
    for (size_t column = m->plan->first_class; column < m->plan->columns; column++) {
        nn_real score = candidate_at(m, anchor, column).score;
        best = score.value > best.value ? score : best;
    }
    return best;
}

static size_t detect_among_anchors(const ssd_image *m)
{
    const ssd_plan *plan = m->plan;
    const nn_detection_params *params = &m->call->params->detection;
    size_t count = 0;
    for (size_t anchor = 0; anchor < plan->anchors; anchor++) {
        nn_real score = best_score(m, anchor);
        if (score.value >= plan->least_score)
            m->kept[count++] = (nn_scored_box){score, anchor};
    }
    count = nn_suppress(&plan->math, &plan->rules, m->boxes, m->kept, count);

    size_t classes = plan->columns - plan->first_class;
    size_t filled = nn_fewer(classes, (size_t)params->classes_per_box);
    size_t rows_per_box = params->tflite_classes ? (size_t)params->classes_per_box : filled;
    nn_scored_box *ranked = m->kept + plan->anchors;
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < classes; k++)
            ranked[k] = candidate_at(m, m->kept[i].box, plan->first_class + k);
        nn_keep_best(ranked, classes, filled);
        for (size_t k = 0; k < filled; k++)
            store_row(m, i * rows_per_box + k, &ranked[k]);
    }
    return params->tflite_classes ? count : count * filled;
}

static nn_status run(const nn_call *c, size_t begin, size_t end)
{
    const ssd_plan *plan = c->state;
    void *spare = c->scratch;
    ssd_image m = {c, plan, .boxes = nn_carve(&spare, plan->anchors, sizeof(nn_corners))};
    m.kept = spare;
    for (m.image = begin; m.image < end; m.image++) {
        for (size_t anchor = 0; anchor < plan->anchors; anchor++)
            NN_TRY(decode_box(&m, anchor));
        nn_store_zeros(c->out[KEPT_SCORES], m.image * plan->rows, plan->rows);
        nn_store_zeros(c->out[KEPT_BOXES], 4 * m.image * plan->rows, 4 * plan->rows);
        nn_store_zeros(c->out[KEPT_LABELS], m.image * plan->rows, plan->rows);
        size_t count =
            c->params->detection.each_class ? detect_in_each_class(&m) : detect_among_anchors(&m);
        nn_store_real(c->math, c->out[COUNTS], m.image, nn_exact((double)count));
    }
    return NN_OK;
}

const nn_op nn_op_detection_postprocessing = {
    .name = "DETECTION_POSTPROCESSING",
    .kind = NN_DECIDES,
    .inputs = {3, 3},
    .outputs = {4, 4},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .quantized_note =
        "with float32 outputs, LiteRT's kernel; otherwise the real result, rounded once",
    .prepare = prepare,
    .run = run,
};
