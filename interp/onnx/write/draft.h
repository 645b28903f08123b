/* An .onnx file that is being changed: the parsed main graph, whose nodes, names and ports may be
 * edited. Whatever the draft does not model is copied from the original's bytes. */
#ifndef NN_INTERP_ONNX_WRITE_DRAFT_H
#define NN_INTERP_ONNX_WRITE_DRAFT_H

#include "interp/onnx/file.h"
#include "interp/onnx/protobuf_writer.h"
#include "interp/rewrite.h"

typedef struct {
    const nn_original *original;
    nn_onnx_graph *graph; /* its `tensors` grow; `is_needed` says which of them stay */
    nn_onnx_node **nodes; /* in an order in which they can run */
    size_t node_count;
    bool standalone; /* nothing of the original stays but what the outputs need */
    bool drops_unused;
    nn_arena *arena;
    nn_error *error;
    const nn_onnx_opset *opsets; /* with those of the local functions, which are expanded */
    size_t opset_count;
} nn_onnx_draft;

nn_status nn_onnx_draft_open(nn_onnx_draft *d, const nn_original *original, nn_arena *arena,
                             nn_error *error);

/* `stem` and `suffix` joined, and numbered if a tensor or a node has that name. */
nn_status nn_onnx_fresh_name(nn_onnx_draft *d, const char *stem, const char *suffix,
                             const char **name);
/* A tensor of that name, which nothing writes yet. */
nn_status nn_onnx_add_tensor(nn_onnx_draft *d, const char *name, nn_onnx_tensor **tensor);
nn_status nn_onnx_add_initializer(nn_onnx_draft *d, const char *stem, const char *suffix,
                                  const nn_tensor *data, nn_onnx_tensor **tensor);

/* Puts a copy of `pattern` before `next`, or last if that is NULL. It writes `output`, is named
 * after it, and has its own list of inputs. */
nn_status nn_onnx_add_node(nn_onnx_draft *d, const nn_onnx_node *pattern, nn_onnx_tensor *output,
                           const nn_onnx_node *next);
/* The `message` for a new node: its type, its domain and one integer attribute. */
nn_status nn_onnx_node_message(nn_onnx_draft *d, nn_onnx_node *node, const char *attribute,
                               int64_t value);

/* Sets a tensor's declaration from the fields of `declared` other than its message. */
nn_status nn_onnx_declare(nn_onnx_draft *d, nn_onnx_tensor *t, nn_onnx_declaration declared);

/* The fields of a TensorProto. */
nn_status nn_onnx_put_tensor(nn_pb_writer *w, const nn_onnx_data *data, nn_error *error);

nn_status nn_onnx_draft_write(nn_onnx_draft *d, nn_model_file *file);

#endif
