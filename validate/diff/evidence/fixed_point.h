/* What a span shows of fixed point: the grid of its values, and its result in given formats. */
#ifndef NN_VALIDATE_DIFF_EVIDENCE_FIXED_POINT_H
#define NN_VALIDATE_DIFF_EVIDENCE_FIXED_POINT_H

#include "validate/diff/evidence/span.h"

typedef struct {
    int fraction_bits; /* the fewest that hold every value */
    size_t nonzero;
    /* The last of those bits is in use throughout. Of a float's, only the smallest values use it.
     */
    bool is_fixed;
} nn_fixed_grid;

nn_fixed_grid nn_fixed_grid_of(const nn_tensor *tensor);

/* Zero has no sign here, and a value of over 24 bits may have gone to either float32 beside it. */
bool nn_is_same_fixed(double expected, double actual, int fraction_bits);
bool nn_are_same_fixed(const nn_tensor *expected, const nn_tensor *actual);

/* As roles: the format of the model's inputs, and that of a softmax's distances. */
enum { NN_FIXED_INPUTS = NN_FIXED_ROLES, NN_FIXED_DISTANCES };

/* The span's first output under these rules. `sample` may be NULL. */
nn_status nn_run_in_fixed_point(const nn_layer_span *span, const nn_fixed_rules *rules,
                                const nn_row_sample *sample, nn_arena *arena, nn_tensor *result);

typedef struct {
    size_t changed; /* values of the span's output; with 0, the rest is not set */
    int role;
    size_t layer; /* among the span's */
    nn_fixed_format format;
    nn_tensor unlimited; /* the output without any overflow */
} nn_fixed_overflow;

/* Whether the formats of profile 0 wrap or saturate in a way that reaches the span's output. */
nn_status nn_find_fixed_overflow(const nn_layer_span *span, nn_arena *arena,
                                 nn_fixed_overflow *found);

#endif
