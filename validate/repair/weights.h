/* A layer's weights and bias: finding them, and their real values. */
#ifndef NN_VALIDATE_REPAIR_WEIGHTS_H
#define NN_VALIDATE_REPAIR_WEIGHTS_H

#include "validate/repair/study.h"

/* Fills in the layer's `weights`, if it has any that can be replaced. */
nn_status nn_find_weights(nn_study *s, size_t position, const nn_target *target);

/* The float model's weights, or else the quantized ones' real values; times the factors of the
 * output channels and over those of the input channels, either of which may be NULL. */
nn_status nn_real_weights(const nn_weights *w, const float *in_factors, const float *out_factors,
                          float **values, nn_arena *arena, nn_error *error);

/* The input channel that the weight at (o, c, i) multiplies. */
static inline size_t nn_input_channel(const nn_weights *w, size_t o, size_t c, size_t i)
{
    if (w->axis > 0 && !w->is_depthwise)
        return o;
    return c / w->group_channels * w->depth + i % w->depth;
}

#endif
