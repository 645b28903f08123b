/* A dumped tensor may be a rounded copy, while the next layer read the value before that rounding,
 * with or without the type's saturation. A fused activation always applies. */
#ifndef NN_VALIDATE_DIFF_EVIDENCE_FUSION_H
#define NN_VALIDATE_DIFF_EVIDENCE_FUSION_H

#include "validate/diff/evidence/estimate.h"

/* What a layer read without its rounding. */
typedef struct {
    int input;      /* or NN_ALL_INPUTS */
    bool saturates; /* it was still held to its type's range */
} nn_fusion;
enum { NN_ALL_INPUTS = -1, NN_MOST_FUSIONS = 6 };

/* The ways in which a layer could have read its inputs, the most fused first. */
size_t nn_list_fusions(const nn_replay *replay, const nn_layer *layer, nn_fusion *ways);
/* The call with those inputs unrounded. NN_UNSUPPORTED if they cannot be, or if `saturates` makes
 * no difference. */
nn_status nn_fuse_inputs(const nn_layer_call *call, nn_fusion how, nn_arena *arena,
                         nn_layer_call *fused);
/* Leaves an estimate clamped only by the layer's activation, not by its type. */
void nn_lift_saturation(const nn_layer_call *call, nn_estimate *estimate);

/* ---- unrounded.c ---- */

/* The back end's likeliest value behind a tensor, as a shadow. */
nn_status nn_unrounded_value(nn_replay *replay, int id, nn_arena *arena, nn_tensor *unrounded);
void nn_forget_unrounded(nn_replay *replay);

#endif
