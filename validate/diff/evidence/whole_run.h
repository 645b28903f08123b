/* Whole runs of the model: for the accumulated error, and for what a fault does to the outputs. */
#ifndef NN_VALIDATE_DIFF_EVIDENCE_WHOLE_RUN_H
#define NN_VALIDATE_DIFF_EVIDENCE_WHOLE_RUN_H

#include "validate/diff/evidence/distance.h"
#include "validate/diff/evidence/replay.h"

/* A layer in a whole run of the profile. */
typedef struct {
    nn_distance accumulated;
    bool idle_low, idle_high; /* its activation has this bound, and no value reached it */
} nn_layer_course;

/* The model's outputs with a fault, against those without it. */
typedef struct {
    nn_distance distance; /* in the output that moves most */
    int value;            /* that output */
    size_t changed, count;
    bool changes_class;
    size_t sound_class, faulty_class;
    double noise; /* over the signal, in power; of unrounded outputs, before a final softmax */
    nn_token_choice choice;
} nn_effect;

/* `courses` is by layer. `noise` is that of the dumped outputs, as in nn_effect, or NaN. It also
 * sets the `choice` of the replay's dump. */
nn_status nn_accumulate(nn_replay *replay, nn_layer_course *courses, double *noise);
/* `sound` follows the outputs of `layer`; those without data stay as dumped. */
nn_status nn_measure_effect(nn_replay *replay, size_t layer, const nn_tensor *sound,
                            nn_effect *effect);

#endif
