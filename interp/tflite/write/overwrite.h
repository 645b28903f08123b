/* New weights and scales that take the place of the old ones. Without this a changed file would
 * hold both, as the writer keeps the old bytes. */
#ifndef NN_INTERP_TFLITE_WRITE_OVERWRITE_H
#define NN_INTERP_TFLITE_WRITE_OVERWRITE_H

#include "interp/tflite/write/draft.h"

typedef struct {
    size_t at; /* in the old file */
    const void *numbers;
    size_t count, size;
} nn_overwrite;

typedef struct {
    nn_overwrite *at;
    size_t count;
} nn_overwrites;

/* Takes from the graph's tensors those changes that fit bytes which nothing else uses. */
nn_status nn_plan_overwrites(nn_draft *d, nn_draft_graph *g, nn_overwrites *overwrites);
/* For the file that nn_draft_write has made. */
void nn_apply_overwrites(const nn_draft *d, nn_overwrites overwrites, const nn_model_file *file);

#endif
