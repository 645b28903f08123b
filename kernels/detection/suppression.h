/* Non-maximum suppression, hard and soft, which every operation that picks boxes shares. */
#ifndef NN_KERNELS_DETECTION_SUPPRESSION_H
#define NN_KERNELS_DETECTION_SUPPRESSION_H

#include "kernels/detection/corners.h"

/* The better of two has the higher score, then the lower label, then the lower box number.
 * A score is never NaN. */
typedef struct {
    nn_real score;
    size_t box, label;
} nn_scored_box;

/* Each threshold includes its own value. nn_just_above makes one that does not. */
typedef struct {
    size_t limit;
    double removing_iou;
    nn_decay decay;
    double decaying_iou, sigma;
    double least_score; /* after any decay */
} nn_suppression;

double nn_just_above(double threshold);

/* Removes boxes from this IoU on, and changes no score. */
nn_suppression nn_hard_suppression(size_t limit, double iou);

/* A negative limit is none. */
size_t nn_box_limit(int limit);
size_t nn_fewer(size_t a, size_t b);

/* Picks the best candidate, lets it suppress the others, and repeats. Those picked end up at the
 * front in that order, with their lowered scores. Returns their number. */
size_t nn_suppress(const nn_math *math, const nn_suppression *rules, const nn_corners *boxes,
                   nn_scored_box *candidates, size_t count);

/* Sorts the best first, and returns how many are within the limit. */
size_t nn_keep_best(nn_scored_box *candidates, size_t count, size_t limit);
/* Sorts by label, and each label's best first. */
void nn_group_by_label(nn_scored_box *candidates, size_t count);

/* For operations whose outputs are scores, boxes, perhaps labels, and image numbers, with a row for
 * each box that was picked. prepare gives the most rows, and a run shrinks them to those written.
 */
nn_status nn_set_picked_outputs(nn_setup *s, size_t most);
void nn_store_picked(const nn_call *c, size_t first_row, int64_t image, const nn_corners *boxes,
                     const nn_scored_box *picked, size_t count);
void nn_shrink_picked_outputs(const nn_call *c, size_t rows);

#endif
