/* Small .tflite models from a few lines of text. Each statement ends with a semicolon.
 *
 *     x int8 1,4 s=0.5 z=-3;                  a tensor: name, type, shape ("-" for a scalar)
 *     w int8 2,4 s=0.25,0.5 axis=0 = 1,-2;    a constant, whose stored values repeat to fill it
 *     t float32 1,8,8,3 open=1;               axis 1 is unknown
 *     FULLY_CONNECTED@4 x w - -> y;           an operator at version 4, with an omitted input
 *     SOFTMAX y -> p Softmax{beta:1};         options, with no spaces in them
 *     custom:ethos-u p -> q;
 *
 * Tensors are numbered in order. Inputs are those that nothing writes; outputs, that nothing reads.
 */
#ifndef NN_TESTS_SKETCH_H
#define NN_TESTS_SKETCH_H

#include "tests/support.h"

#include <jansson.h>

/* Returns the file's path. */
const char *sketch(const char *format, ...) NN_PRINTF(1, 2);

/* The JSON in `text`. It lasts until the test ends. */
json_t *parsed(const char *text);
/* A member by a path like "partition.cpu.0.op", which must exist. */
json_t *member(json_t *root, const char *path);
#define number_at(root, path) json_number_value(member(root, path))
#define text_at(root, path) json_string_value(member(root, path))

#endif
