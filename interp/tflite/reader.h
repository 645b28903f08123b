/* The .tflite front end. */
#ifndef NN_INTERP_TFLITE_READER_H
#define NN_INTERP_TFLITE_READER_H

#include "interp/builder.h"
#include "interp/tflite/flatbuffer.h"

bool nn_is_tflite(const void *bytes, size_t size);

/* Fills a started builder. A tensor's id is its index in the file. */
nn_status nn_read_tflite(nn_builder *b, const unsigned char *bytes, size_t size);

/* ---- Between the files of this folder ---- */

typedef struct {
    nn_fb_vector container, name;
} nn_tflite_variable;

typedef struct nn_tflite_reader {
    nn_builder *builder;
    nn_fb *file;
    nn_fb_vector buffers, codes, graphs;
    int nesting;                   /* of the decomposition being read */
    size_t tensor_count;           /* of the subgraph being read */
    nn_tflite_variable *variables; /* as many as the model's variable_count */
    uint64_t expanded_bytes;       /* of sparse weights */
    bool skips_channels;           /* the scales of the tensor being read are not wanted */
    nn_error *error;
} nn_tflite_reader;

/* Fails if a bad offset was met, or if shared tables have made the model far larger than its file.
 */
nn_status nn_tflite_check(const nn_tflite_reader *r);
nn_status nn_tflite_text(const nn_tflite_reader *r, nn_fb_vector string, const char **text);
nn_status nn_tflite_ids(const nn_tflite_reader *r, nn_fb_table table, int slot, nn_ids *ids);
nn_status nn_tflite_subgraph(const nn_tflite_reader *r, int32_t index, nn_fb_table *graph);

/* `position` is in its graph's `tensors`, and `index` what reports call it. */
nn_status nn_tflite_read_tensor(nn_tflite_reader *r, nn_fb_vector tensors, size_t position,
                                int index, bool is_input);
nn_status nn_tflite_read_operator(nn_tflite_reader *r, nn_fb_table table, int index);
/* Adds an operator's nodes to the open layer. `values` has the value for each tensor of its graph.
 */
nn_status nn_tflite_inline_operator(nn_tflite_reader *r, nn_fb_table table, int index,
                                    nn_ids values);
/* Sets the layer's source_op and version. */
nn_status nn_tflite_read_code(const nn_tflite_reader *r, nn_fb_table table, nn_layer *layer,
                              bool *is_custom);
/* Lets the builder's settings see and change what is read from these options. */
void nn_tflite_watch_options(nn_builder *b, nn_fb_table *table);
/* An operator's builtin options. Fails if they set a field that nnref does not know. */
nn_status nn_tflite_options(nn_fb_table op, const char *name, nn_fb_table *options,
                            nn_error *error);

/* Gives `dense` its data from the `count` stored elements of a sparse tensor. */
nn_status nn_tflite_densify(nn_tflite_reader *r, nn_fb_table sparsity, const void *stored,
                            size_t count, nn_tensor *dense);

#endif
