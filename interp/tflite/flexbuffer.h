/* Reads from a FlexBuffer map, the form of a custom operator's options. It checks every
 * offset: a bad one sets a sticky flag, so callers test `damaged` once, after a group of reads. */
#ifndef NN_INTERP_TFLITE_FLEXBUFFER_H
#define NN_INTERP_TFLITE_FLEXBUFFER_H

#include "interp/tflite/flatbuffer.h"

typedef struct {
    nn_fb_vector bytes;
    size_t count;
    size_t values, value_width, keys, key_width; /* positions in `bytes`, and sizes */
    bool damaged;
} nn_flex_map;

/* The map at the root. Anything else there counts as damage. */
nn_flex_map nn_flex_root(nn_fb_vector bytes);

/* Whether the key has a value. That must be an integer, a float or a boolean. */
bool nn_flex_number(nn_flex_map *map, const char *key, double *number);

/* The key's string. It is empty if there is none. */
nn_fb_vector nn_flex_text(nn_flex_map *map, const char *key);

#endif
