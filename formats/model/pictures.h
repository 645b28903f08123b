/* Which of a model's tensors are pictures, and where the model's file has their channels. That is
 * not how nnref stores them: an ONNX input that goes through a Pad or a Slice first is stored as it
 * is, and is NCHW all the same. */
#ifndef NN_FORMATS_MODEL_PICTURES_H
#define NN_FORMATS_MODEL_PICTURES_H

#include "formats/tensor/array.h"
#include "interp/model.h"

typedef struct {
    enum {
        NN_NO_PICTURE,        /* nothing moves its axes */
        NN_PICTURE_BY_RANK,   /* a picture if it has four axes, as all are outside ONNX */
        NN_PICTURE,           /* SDKs hold it in their own layout */
        NN_PICTURE_ON_DEMAND, /* an input that only --layout moves */
    } kind;
    bool channels_first, lacks_batch;
} nn_picture_axes;

/* By position in the graph's values. */
nn_status nn_find_pictures(const nn_model *model, const nn_graph *graph, nn_picture_axes **axes,
                           nn_arena *arena, nn_error *error);

/* Whether an SDK that prefers the other layout moves its channels. */
bool nn_sdks_move(nn_picture_axes axes, int rank);
/* Whether --layout does, in a file that nnref writes. */
bool nn_layout_applies(nn_picture_axes axes, int rank);

/* Tells a reader where the tensor has its channels. */
void nn_expect_axes(nn_picture_axes axes, nn_read_options *options);
/* From the layout of the model's file to `layout`, which must apply. */
nn_status nn_move_channels(nn_picture_axes axes, nn_layout layout, nn_tensor *tensor,
                           nn_arena *arena, nn_error *error);

#endif
