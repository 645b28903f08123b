/* A loaded model. It is immutable, and borrows the file's bytes.
 *
 * A layer is an operator of the user's file, or a group of them; reports speak of layers. Nodes are
 * what a layer lowers to. Loading checks only the structure, so that a model with a bad scale or an
 * unknown operator can still be described: making a plan checks the rest. */
#ifndef NN_INTERP_MODEL_H
#define NN_INTERP_MODEL_H

#include "kernels/kernel.h"

enum { NN_OMITTED = -1, NN_MAX_NESTING = 32 };

/* Positions in a graph's `values`. */
typedef struct {
    size_t count;
    int *id;
} nn_ids;

bool nn_ids_have(nn_ids ids, int id);

typedef enum {
    NN_ACTIVATION, /* a graph input or a node's output */
    NN_CONSTANT,
    NN_STATE, /* kept from run to run; it starts as its data, or as real 0 */
} nn_role;

/* How far a computed shape has to agree with the declared one. */
typedef enum {
    NN_SHAPE_IS_FREE,     /* nothing is declared, not even the rank */
    NN_SHAPE_IS_HINT,     /* it need not */
    NN_SHAPE_FIXES_COUNT, /* in its number of elements, while the inputs keep their shapes */
    NN_SHAPE_FIXES_DIMS,  /* in rank and in each dimension that is not open */
} nn_shape_claim;

/* A tensor of the graph. */
typedef struct {
    nn_tensor tensor; /* with its declared shape; constants have data */
    nn_role role;
    const char *name; /* any bytes but NUL; "" if it has none */
    int index;        /* in the user's file, or -1 for one that lowering added */
    nn_shape_claim claim;
    uint32_t open_dims;   /* a bit for each dimension that may change; it holds a default, or 1 */
    bool channels_last;   /* the file has it as NC..., and nnref stores it as N...C */
    bool is_complex;      /* nnref adds a last axis for the real and the imaginary part */
    bool keeps_precision; /* a float parameter, such as a threshold, that is never narrowed */
    bool is_scale, is_output_scale; /* ONNX gives a tensor's scale as an operand */
    int stored_bits;                /* 4 for weights that were unpacked from nibbles, else 0 */
    nn_small_float small_float;     /* if its bytes are the codes of floats */
    int next_state_of; /* the NN_STATE value that this one replaces after its node, or -1 */
    int layer;         /* position of the layer that writes it, or -1 */
} nn_value;

typedef struct {
    const nn_op *op;
    nn_params params;
    nn_ids in, out;
    int layer; /* position in `layers` */
} nn_node;

typedef struct {
    const char *name;      /* usually that of its first output */
    const char *source_op; /* as the file calls it */
    int index;             /* in the user's file */
    int version;           /* of the operator, or 0 */
    nn_ids in, out;        /* as the file lists them */
    size_t first_node, node_count;
    const char *refusal; /* why it cannot run, or NULL; then it has no nodes */
    nn_status refusal_status;
    bool precompiled;    /* vendor code that stands for layers which are no longer in the file */
    const void *options; /* a custom operator's bytes */
    size_t option_bytes;
} nn_layer;

/* Layers and nodes are in an order in which they can run. */
typedef struct {
    const char *name;
    nn_value *values;
    nn_node *nodes;
    nn_layer *layers;
    size_t value_count, node_count, layer_count;
    nn_ids inputs, outputs;
} nn_graph;

typedef struct {
    const char *name;
    int id;
} nn_port;

/* A named way into the model. */
typedef struct {
    const char *name;
    size_t graph;
    nn_port *inputs, *outputs;
    size_t input_count, output_count;
} nn_signature;

typedef enum { NN_SOURCE_BUILT, NN_SOURCE_TFLITE, NN_SOURCE_ONNX, NN_SOURCE_NNAPI } nn_source;

typedef struct {
    nn_arena arena;
    nn_source source;
    const unsigned char *bytes; /* the file, if there is one */
    size_t size;
    bool is_mapped; /* by nn_map_file, so a plan may evict the weights that it has copied */
    struct nn_data_file *data_files; /* that hold weights outside it */
    const char *default_profile;
    nn_graph *graphs; /* the main graph first */
    nn_signature *signatures;
    size_t graph_count, signature_count, variable_count;
} nn_model;

/* Tells the format by content. `allocator` may be NULL. */
nn_status nn_model_load(const void *bytes, size_t size, const nn_allocator *allocator,
                        nn_model **model, nn_error *error);
void nn_model_free(nn_model *model);

/* Positions from the file's numbers and names, or -1. */
int nn_find_layer(const nn_graph *graph, int index);
int nn_find_value(const nn_graph *graph, int index);
int nn_find_value_named(const nn_graph *graph, const char *name);

/* The node that does a layer's work, as opposed to rearranging its operands. NULL if it has none.
 */
const nn_node *nn_main_node(const nn_graph *graph, const nn_layer *layer);

/* The node's input of type NN_PACKED, or NULL. `node` may be NULL. */
const nn_tensor *nn_packed_weights(const nn_graph *graph, const nn_node *node);

/* Whether an operation on constants gives a constant. A back end rounds a weighted sum in its own
 * way all the same, so such a layer is run, dumped and judged like any other. */
static inline bool nn_may_fold(const nn_op *op)
{
    return !op->accumulator_at;
}

/* Puts "op 5 (CONV_2D): " in front of the message, and notes the layer in the error. */
nn_status nn_blame_layer(nn_error *error, const nn_layer *layer);

/* Between the layout that nnref stores a value in and the one its file has. Whatever shows a tensor
 * to the user, or takes one, goes through these. They copy only if the layouts differ. */
nn_status nn_to_file_layout(const nn_value *value, const nn_tensor *stored, nn_tensor *shown,
                            nn_arena *arena, nn_error *error);
nn_status nn_from_file_layout(const nn_value *value, const nn_tensor *shown, nn_tensor *stored,
                              nn_arena *arena, nn_error *error);

#endif
