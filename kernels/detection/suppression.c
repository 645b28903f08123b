#include "kernels/detection/suppression.h"

#include <math.h>

double nn_just_above(double threshold)
{
    return nextafter(threshold, INFINITY);
}

nn_suppression nn_hard_suppression(size_t limit, double iou)
{
    return (nn_suppression){limit, iou, NN_DECAY_NONE, .least_score = -INFINITY};
}

size_t nn_box_limit(int limit)
{
    return limit < 0 ? SIZE_MAX : (size_t)limit;
}

size_t nn_fewer(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool is_better(const nn_scored_box *a, const nn_scored_box *b)
{
    if (a->score.value != b->score.value)
        return a->score.value > b->score.value;
    return a->label != b->label ? a->label < b->label : a->box < b->box;
}

static bool is_grouped_before(const nn_scored_box *a, const nn_scored_box *b)
{
    return a->label != b->label ? a->label < b->label : is_better(a, b);
}

static void swap(nn_scored_box *a, nn_scored_box *b)
{
    nn_scored_box held = *a;
    *a = *b;
    *b = held;
}

static nn_real decayed(const nn_math *math, const nn_suppression *rules, nn_real score, nn_real iou)
{
    if (rules->decay == NN_DECAY_GAUSSIAN) {
        nn_real exponent = nn_div(math, nn_mul(math, iou, iou), nn_exact(-rules->sigma));
        return iou.value == 0 ? score : nn_mul(math, score, nn_exp(math, exponent));
    }
    if (iou.value < rules->decaying_iou)
        return score;
    if (rules->decay == NN_DECAY_LINEAR)
        return nn_mul(math, score, nn_sub(math, nn_exact(1), iou));
    return nn_exact(0);
}

typedef bool (*ordering)(const nn_scored_box *, const nn_scored_box *);

static void sift_down(nn_scored_box *heap, size_t count, size_t parent, ordering is_before)
{
    for (size_t child = 2 * parent + 1; child < count; child = 2 * parent + 1) {
        if (child + 1 < count && is_before(&heap[child], &heap[child + 1]))
            child++;
        if (!is_before(&heap[parent], &heap[child]))
            return;
        swap(&heap[parent], &heap[child]);
        parent = child;
    }
}

static bool is_worse(const nn_scored_box *a, const nn_scored_box *b)
{
    return is_better(b, a);
}

/* Where no score changes, each candidate in turn need only be held against those already picked.
 * They come off a heap, and those picked gather behind it, last first. */
static size_t pick_in_order(const nn_math *math, const nn_suppression *rules,
                            const nn_corners *boxes, nn_scored_box *candidates, size_t count)
{
    size_t picked = 0;
    for (size_t parent = count / 2; parent-- > 0;)
        sift_down(candidates, count, parent, is_worse);
    for (size_t left = count; left > 0 && picked < rules->limit;) {
        nn_scored_box best = candidates[0];
        candidates[0] = candidates[--left];
        sift_down(candidates, left, 0, is_worse);
        bool stays = picked == 0 || best.score.value >= rules->least_score;
        for (size_t k = 1; stays && k <= picked; k++)
            stays = !(nn_iou(math, &boxes[best.box], &boxes[candidates[count - k].box]).value >=
                      rules->removing_iou);
        if (stays)
            candidates[count - ++picked] = best;
    }
    for (size_t k = 0; k < count / 2 && k < picked; k++)
        swap(&candidates[k], &candidates[count - 1 - k]);
    return picked;
}

size_t nn_suppress(const nn_math *math, const nn_suppression *rules, const nn_corners *boxes,
                   nn_scored_box *candidates, size_t count)
{
    if (rules->decay == NN_DECAY_NONE)
        return pick_in_order(math, rules, boxes, candidates, count);
    size_t picked = 0;
    for (; picked < count && picked < rules->limit; picked++) {
        size_t best = picked;
        for (size_t i = picked + 1; i < count; i++)
            if (is_better(&candidates[i], &candidates[best]))
                best = i;
        swap(&candidates[picked], &candidates[best]);

        size_t left = picked + 1;
        for (size_t i = left; i < count; i++) {
            nn_scored_box other = candidates[i];
            nn_real iou = nn_iou(math, &boxes[other.box], &boxes[candidates[picked].box]);
            other.score = decayed(math, rules, other.score, iou);
            if (!(iou.value >= rules->removing_iou) && other.score.value >= rules->least_score)
                candidates[left++] = other;
        }
        count = left;
    }
    return picked;
}

/* Heapsort, because qsort may allocate and a run must not. */
static void sort(nn_scored_box *candidates, size_t count, ordering is_before)
{
    for (size_t parent = count / 2; parent-- > 0;)
        sift_down(candidates, count, parent, is_before);
    while (count-- > 1) {
        swap(&candidates[0], &candidates[count]);
        sift_down(candidates, count, 0, is_before);
    }
}

size_t nn_keep_best(nn_scored_box *candidates, size_t count, size_t limit)
{
    sort(candidates, count, is_better);
    return nn_fewer(count, limit);
}

void nn_group_by_label(nn_scored_box *candidates, size_t count)
{
    sort(candidates, count, is_grouped_before);
}

enum { PICKED_SCORES, PICKED_BOXES, PICKED_LABELS };

nn_status nn_set_picked_outputs(nn_setup *s, size_t most)
{
    for (size_t k = 0; k < s->out_count; k++)
        NN_TRY(nn_set_output(s, k, k == PICKED_BOXES ? NN_SHAPE(most, 4) : NN_SHAPE(most)));
    return NN_OK;
}

void nn_store_picked(const nn_call *c, size_t first_row, int64_t image, const nn_corners *boxes,
                     const nn_scored_box *picked, size_t count)
{
    size_t images = c->out_count - 1;
    for (size_t i = 0; i < count; i++) {
        nn_store_real(c->math, c->out[PICKED_SCORES], first_row + i, picked[i].score);
        nn_store_corners(c->math, c->out[PICKED_BOXES], first_row + i, &boxes[picked[i].box]);
        if (images > PICKED_LABELS)
            nn_store_int(c->out[PICKED_LABELS], first_row + i, (int64_t)picked[i].label);
        nn_store_int(c->out[images], first_row + i, image);
    }
}

void nn_shrink_picked_outputs(const nn_call *c, size_t rows)
{
    for (size_t k = 0; k < c->out_count; k++)
        c->out[k]->shape.dim[0] = rows;
}
