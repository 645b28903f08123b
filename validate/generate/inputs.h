/* Inputs for one layer that reach what real ones seldom do. */
#ifndef NN_VALIDATE_GENERATE_INPUTS_H
#define NN_VALIDATE_GENERATE_INPUTS_H

#include "interp/runner.h"

typedef enum {
    NN_MANY_SIZES,
    NN_WHOLE_RANGE,
    NN_LARGE_SUMS, /* in four rounds, since a layer with one row has room for one sum */
    NN_TIES = NN_LARGE_SUMS + 4,
    NN_BORDERS,
    NN_LARGE_FLOATS,
    NN_TINY_FLOATS,
    NN_PATTERN_COUNT
} nn_pattern;

typedef struct {
    nn_runner *runner;
    const nn_tensor *ordinary; /* by value: one inference, for shapes, sizes and indices */
    bool has_float16;          /* so what would overflow that is no fair input */
    nn_arena *arena;
    nn_error *error;
} nn_generator;

/* "ties" */
const char *nn_pattern_name(nn_pattern pattern);
bool nn_pattern_applies(const nn_generator *g, size_t position, nn_pattern pattern);

/* Replaces the layer's inputs in `values`, and its outputs with what follows from them. Inputs may
 * have other shapes there than the ordinary ones. Indices stay, and so does all where the pattern
 * would give NaN or an infinity. */
nn_status nn_generate(const nn_generator *g, size_t position, nn_pattern pattern, uint64_t seed,
                      nn_tensor *values);

#endif
