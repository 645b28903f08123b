/* Parameters that only this folder's operations take. */
#ifndef NN_KERNELS_DETECTION_PARAMS_H
#define NN_KERNELS_DETECTION_PARAMS_H

#include "kernels/real.h"

/* What becomes of a box's score when a better box overlaps it, by an IoU of u. */
typedef enum {
    NN_DECAY_TO_ZERO,  /* times 0, from the IoU threshold on */
    NN_DECAY_LINEAR,   /* times 1 - u, from the IoU threshold on */
    NN_DECAY_GAUSSIAN, /* times exp(-u * u / sigma) */
    NN_DECAY_NONE,
} nn_decay;

/* Pairs are (x, y). */
typedef struct {
    float score_threshold, iou_threshold;
    int max_boxes;   /* for each image; negative means no limit, where outputs can shrink */
    float stride[2]; /* image pixels for each cell of a feature map */

    /* BOX_WITH_NMS_LIMIT */
    nn_decay decay;
    float sigma, decayed_score_threshold;

    /* GENERATE_PROPOSALS */
    int max_candidates; /* before suppression; no limit unless positive */
    float min_size;

    /* ROI_ALIGN and ROI_POOLING */
    int bins[2];
    int samples[2]; /* in each bin; 0 means one for each cell */
    /* ROI_ALIGN as in Detectron, unless 0: it multiplies the boxes, in place of the strides. */
    float box_scale;
    bool half_pixel;    /* with it, the boxes then move back by half a cell, and may be empty */
    bool takes_largest; /* of the weighted cells, in place of the samples' mean */

    bool centred; /* NON_MAX_SUPPRESSION_BY_CLASS: a box is its centre and its sides */

    /* DETECTION_POSTPROCESSING */
    float centre_scale[2], size_scale[2]; /* deltas are divided by them */
    bool each_class;                      /* suppress within each class, not among the anchors */
    int classes_per_box, boxes_per_class;
    bool labels_count_background;
    int tflite_classes; /* if not 0, the classes besides any background, and TFLite's rules apply */
} nn_detection_params;

#endif
