/* Reads an .onnx file into a model. */
#ifndef NN_INTERP_ONNX_READER_H
#define NN_INTERP_ONNX_READER_H

#include "interp/onnx/rows.h"

bool nn_is_onnx(const unsigned char *bytes, size_t size);
nn_status nn_read_onnx(nn_builder *b, const unsigned char *bytes, size_t size,
                       nn_onnx_folder folder);

/* The rest is for the files of this folder. */

typedef struct nn_onnx_reader {
    nn_builder *builder;
    nn_onnx_file file;
    nn_onnx_folder folder;
    nn_profile profile; /* for working out shapes */
    nn_arena *scratch;  /* until the model is read */
    nn_error *error;
    const nn_onnx_row *(*find_row)(const nn_onnx_node *); /* NULL for an unknown operator */
} nn_onnx_reader;

/* Lowers a graph into the builder's open one. Its inputs and outer names must have their values. */
nn_status nn_onnx_lower_graph(nn_onnx_reader *r, nn_onnx_graph *graph);
/* Makes a node's layer. */
nn_status nn_onnx_lower_node(nn_onnx_reader *r, nn_onnx_node *node);

/* An activation with the tensor's name, and with the type and shape that the file declares. */
nn_value nn_onnx_declared_value(const nn_onnx_tensor *t, nn_type otherwise);
/* An unnamed constant from a TensorProto. */
nn_status nn_onnx_build_data(nn_onnx_reader *r, nn_pb_span message, int *id);
/* Gives a value the tensor's name and index. */
nn_status nn_onnx_name_value(nn_onnx_reader *r, nn_onnx_tensor *t, int id);

/* Finds what it can of the shapes, and of small values, of the node that was added last. */
nn_status nn_onnx_infer(nn_onnx_op *o);
bool nn_onnx_is_fixed(const nn_value *value);

/* Whether the value is an input or a constant of the file that nothing has read so far. */
bool nn_onnx_is_unread_source(const nn_onnx_op *o, int id);
/* A constant in place of another, whose name it keeps for reports. The data is borrowed. */
int nn_onnx_derive_constant(nn_onnx_op *o, int from, nn_tensor tensor);
/* Notes that a temporary is stored as `other` is, and returns it. */
int nn_onnx_in_layout_of(nn_onnx_op *o, int id, int other);

/* Brings o->in into the layouts that a row with these traits takes. */
void nn_onnx_arrange_inputs(nn_onnx_op *o, unsigned traits);

#endif
