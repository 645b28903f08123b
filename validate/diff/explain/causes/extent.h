/* Where along one axis a tensor is wrong, in the model's own words. */
#ifndef NN_VALIDATE_DIFF_EXPLAIN_CAUSES_EXTENT_H
#define NN_VALIDATE_DIFF_EXPLAIN_CAUSES_EXTENT_H

#include "validate/diff/evidence/call.h"

typedef struct {
    size_t length, inner; /* of the axis, and of what lies within each of its positions */
    bool *is_hit;
    size_t hit, first, last;
} nn_extent;

/* False if there is no memory. */
bool nn_find_extent(const nn_shape *shape, int axis, const bool *is_wrong, nn_arena *arena,
                    nn_extent *extent);

static inline bool nn_is_in_extent(const nn_extent *extent, size_t i)
{
    return extent->is_hit[i / extent->inner % extent->length];
}

/* "tokens 8 and later", "every 7th channel from 4", "rows 1, 2 and 9" or "12 of 64 columns". */
void nn_describe_extent(const nn_extent *extent, const char *noun, char *text, size_t size);
/* A noun for each axis of the layer's output, as nnref stores it. `call` may be NULL. */
void nn_name_axes(const nn_layer_call *call, size_t output, int rank, const char **names);

#endif
