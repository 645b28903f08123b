/* A model's inputs as a vendor's tools want them, with the list that names them. */
#ifndef NN_FORMATS_DUMP_SDK_INPUTS_H
#define NN_FORMATS_DUMP_SDK_INPUTS_H

#include "formats/io/output.h"
#include "formats/model/pictures.h"
#include "formats/tensor/padding.h"
#include "formats/tensor/tensor_file.h"

#define NN_SDK_NAMES "qnn|qnn-native|snpe|mediatek|litert|nnapi|ethos-u|rknn|ryzen-ai"

typedef struct {
    nn_output *output;
    const nn_model *model;
    const nn_graph *graph;
    int sdk;          /* a position in NN_SDK_NAMES */
    nn_layout layout; /* by default, the SDK's */
    nn_dtype dtype;   /* likewise */
    nn_buffer_padding padding;
    nn_picture_axes *axes;
    const char **lines; /* one for each inference so far */
    size_t count;
} nn_sdk_writer;

/* Adds one inference: a tensor for each of the graph's inputs, in the stored layout. */
nn_status nn_add_sdk_inputs(nn_sdk_writer *writer, const nn_tensor *inputs, nn_arena *scratch,
                            nn_error *error);
/* Writes the list. `usage` says how to hand it to the SDK. */
nn_status nn_finish_sdk_inputs(nn_sdk_writer *writer, const char **usage, nn_error *error);

#endif
