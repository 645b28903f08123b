/* An .onnx file as it is written: parsed, with its names resolved, and nothing lowered. */
#ifndef NN_INTERP_ONNX_FILE_H
#define NN_INTERP_ONNX_FILE_H

#include "interp/model.h"
#include "interp/onnx/schema.h"
#include "interp/onnx/tensor_proto.h"

typedef struct nn_onnx_graph nn_onnx_graph;
typedef struct nn_onnx_node nn_onnx_node;

/* A ValueInfoProto. */
typedef struct {
    int64_t code; /* the element type; 0 if none is given, and -1 if it is not a tensor */
    bool has_shape;
    nn_shape shape; /* with 1 for each open dimension */
    uint32_t open_dims;
    nn_pb_span message;
} nn_onnx_declaration;

typedef enum {
    NN_ONNX_OUTER, /* it belongs to an enclosing graph */
    NN_ONNX_INPUT,
    NN_ONNX_INITIALIZER, /* even if it is listed as an input too */
    NN_ONNX_COMPUTED,
} nn_onnx_origin;

/* A name in one graph. */
typedef struct {
    const char *name;
    int index; /* nn_value.index: inputs, initializers and then node outputs, in the file's order */
    nn_onnx_origin origin;
    nn_pb_span initializer;
    nn_onnx_declaration declared;
    nn_onnx_node *writer, *last_reader;
    size_t reads; /* by nodes and their subgraphs */
    bool is_output;

    /* For lowering. */
    int id;               /* its value, or NN_OMITTED */
    bool feeds_image;     /* it reaches a convolution or the like in the same shape */
    bool was_read;        /* by a layer that has been lowered */
    bool is_needed;       /* for the writer: what stays in the file reads it */
    size_t grouped_reads; /* by layers that take what it was dequantized from instead */
} nn_onnx_tensor;

typedef struct {
    size_t count;
    nn_onnx_tensor **at; /* NULL for an omitted operand */
} nn_onnx_tensors;

typedef struct {
    const char *name;
    int kind;     /* ONNX_KIND_... */
    size_t count; /* of the list that the kind has; a single value is a list of one */
    int64_t *ints;
    float *floats;
    const char **texts;
    nn_pb_span tensor;
    nn_onnx_graph *graph;
    bool was_read;
} nn_onnx_attribute;

struct nn_onnx_node {
    const char *name, *op_type, *domain; /* the default domain is "" */
    int index;                           /* its position in the graph, once calls are expanded */
    nn_onnx_tensors in, out;
    nn_onnx_tensors captures; /* what its subgraphs read of this graph, each once */
    nn_onnx_attribute *attributes;
    size_t attribute_count;
    nn_pb_span message;

    /* For lowering. */
    const struct nn_onnx_row *row;
    struct nn_onnx_group *group;
    bool is_absorbed; /* into another node's layer */
};

struct nn_onnx_graph {
    const char *name;
    nn_onnx_node *nodes;
    nn_onnx_node **sorted; /* each after those that it reads from */
    size_t node_count;
    nn_onnx_tensors tensors;         /* all of them, by index */
    nn_onnx_tensors inputs, outputs; /* the inputs without those that have an initializer */
    nn_pb_span message;
};

typedef struct {
    const char *domain;
    int version;
    nn_pb_span message;
} nn_onnx_opset;

typedef struct {
    nn_onnx_graph *graph;
    nn_onnx_opset *opsets;
    size_t opset_count;
} nn_onnx_file;

/* The result borrows the bytes. */
nn_status nn_onnx_parse(nn_pb_span bytes, nn_onnx_file *file, nn_arena *arena, nn_error *error);

/* The version that the file imports, or 0. */
int nn_onnx_opset_of(const nn_onnx_file *file, const char *domain);

/* NULL if there is none. */
nn_onnx_attribute *nn_onnx_find_attribute(const nn_onnx_node *node, const char *name);

/* For the parser: while a graph is parsed, each mention of a name is a tensor of its own. This
 * merges them, fills in what the tensors know of their nodes, and sorts the nodes. `mentions` has
 * the initializers and the value_info. */
nn_status nn_onnx_link_graph(nn_onnx_graph *graph, nn_onnx_tensors mentions, nn_arena *arena,
                             nn_error *error);

#endif
