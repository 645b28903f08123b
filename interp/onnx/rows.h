/* How ONNX's operators lower to nodes.
 *
 * Failures are sticky: a helper that fails notes why in the operation and returns something
 * harmless, such as NN_OMITTED, and later helpers do nothing. So a row need not test each call.
 * A row that fails, or that leaves an attribute unread or an output unwritten, makes a layer that
 * cannot run. */
#ifndef NN_INTERP_ONNX_ROWS_H
#define NN_INTERP_ONNX_ROWS_H

#include "interp/builder.h"
#include "interp/onnx/file.h"
#include "interp/settings.h"
#include "kernels/registry.h"

/* One operator of the file, and the nodes that it is becoming. */
typedef struct {
    struct nn_onnx_reader *reader;
    nn_builder *builder;
    const nn_onnx_node *node;
    int opset; /* of the node's domain */
    nn_error *error;
    nn_status status;

    /* These start as the row's operation, no parameters, the file's inputs, and the type of input
     * 0. Unless `op` is left NULL, a last node is made from them, and it writes all the outputs. */
    const nn_op *op;
    nn_params params;
    nn_ids in;
    nn_tensor result; /* its type and scale */

    nn_ids out; /* as many as the file lists, for nn_onnx_return */
    /* Whether the operands are stored channels-last, and the results will be. */
    bool channels_last;
    /* A Relu or Clip behind the operator. A row that applies it sets this to NONE. */
    nn_activation activation;
} nn_onnx_op;

/* Without these, a row gets its inputs in the file's layout, as floats if they were dequantized
 * and otherwise without scales. */
enum {
    /* It works element by element, with NumPy's broadcasting, so any layout will do. */
    NN_ONNX_ELEMENTWISE = 1 << 0,
    /* Its float inputs and its outputs have one rank, and it maps axes by nn_onnx_stored_axis. */
    NN_ONNX_MAPS_AXES = 1 << 1,
    /* It takes each input in the layout that it has, and sets `channels_last` for its outputs. */
    NN_ONNX_OWN_LAYOUT = 1 << 2,
    /* The same, and input 0 is best stored channels-last. */
    NN_ONNX_IMAGES = 1 << 3,

    /* It only copies or selects elements, so it may be given quantized tensors of one scale. */
    NN_ONNX_MOVES = 1 << 4,
    /* It may be given quantized tensors for all its float inputs, and then writes `result`. */
    NN_ONNX_QUANTIZED = 1 << 5,
    /* The same when input 0 is quantized. Other inputs may be floats, or have several scales. */
    NN_ONNX_MIXES = 1 << 6,
    /* It takes its integer inputs with whatever scales they have. */
    NN_ONNX_OWN_SCALES = 1 << 7,
};

typedef struct nn_onnx_row {
    const char *name; /* "Conv", or with a domain "com.microsoft:Gelu" */
    const nn_op *op;
    nn_status (*lower)(nn_onnx_op *); /* may be NULL */
    unsigned traits;
} nn_onnx_row;

/* Each table ends with a row of zeros, and the list of tables with NULL. */
extern const nn_onnx_row nn_onnx_branch_rows[], nn_onnx_loop_rows[], nn_onnx_fused_rows[],
    nn_onnx_layout_rows[], nn_onnx_linear_rows[], nn_onnx_qonnx_rows[], nn_onnx_quantized_rows[],
    nn_onnx_spatial_rows[];
extern const nn_onnx_row *const nn_onnx_general_tables[];

/* Notes a failure, unless there is one already, and returns the operation's status. */
nn_status nn_onnx_note(nn_onnx_op *o, nn_status status);
#define nn_onnx_fail(o, kind, ...)                                                                 \
    ((o)->status == NN_OK ? nn_onnx_note(o, nn_fail((o)->error, kind, __VA_ARGS__)) : (o)->status)
#define NN_ONNX_REQUIRE(o, condition, ...)                                                         \
    do {                                                                                           \
        if ((o)->status != NN_OK || !(condition))                                                  \
            return nn_onnx_fail(o, NN_INVALID, __VA_ARGS__);                                       \
    } while (0)

/* ---- Attributes ---- */

/* NULL if it is absent. One of another kind (ONNX_KIND_...) is a failure; kind 0 takes any. */
const nn_onnx_attribute *nn_onnx_attribute_of(nn_onnx_op *o, const char *name, int kind);
/* Whether it is there. This counts as reading it. */
bool nn_onnx_has(nn_onnx_op *o, const char *name);
/* One that is past the range of int is a failure. */
int nn_onnx_int(nn_onnx_op *o, const char *name, int otherwise);
/* Anything but 0 and 1 is a failure, since runtimes read it differently. */
bool nn_onnx_flag(nn_onnx_op *o, const char *name, bool otherwise);
float nn_onnx_float(nn_onnx_op *o, const char *name, float otherwise);
const char *nn_onnx_text(nn_onnx_op *o, const char *name, const char *otherwise);
/* Its position in "first|second|third". An absent one gives 0. */
int nn_onnx_choice(nn_onnx_op *o, const char *name, const char *choices);
/* Returns their number, and leaves the rest of `values` as it is. */
size_t nn_onnx_ints(nn_onnx_op *o, const char *name, int *values, size_t capacity);
/* An element type. One that nnref lacks is a failure. */
nn_type nn_onnx_type_attribute(nn_onnx_op *o, const char *name, nn_type otherwise);
/* A constant from an attribute that holds a tensor, a number or a list of them; or NN_OMITTED. */
int nn_onnx_attribute_value(nn_onnx_op *o, const char *name);
/* For what newer opsets take as input k: that attribute's constant, or else that input. */
int nn_onnx_attribute_or_input(nn_onnx_op *o, const char *name, size_t k);

/* ---- Operands ---- */

/* Input k, or NN_OMITTED. */
int nn_onnx_input(const nn_onnx_op *o, size_t k);
/* The same, but a missing one is a failure. */
int nn_onnx_required(nn_onnx_op *o, size_t k);
/* Replaces o->in by a copy of `ids`. */
void nn_onnx_set_inputs(nn_onnx_op *o, nn_ids ids);
/* Whether the file names output k. */
bool nn_onnx_wants(const nn_onnx_op *o, size_t k);
/* Makes any value output k, if the file names that, and sets o->op to NULL. */
nn_status nn_onnx_return(nn_onnx_op *o, size_t k, int id);

/* A copy of the value, or a blank one of type NN_OPAQUE for NN_OMITTED. */
nn_value nn_onnx_value(const nn_onnx_op *o, int id);
nn_type nn_onnx_type(const nn_onnx_op *o, int id);
/* -1 if it is not known before a run. */
int nn_onnx_rank(const nn_onnx_op *o, int id);
/* The same, but an unknown rank is a failure, and gives 0. */
int nn_onnx_known_rank(nn_onnx_op *o, int id);
/* Along a stored axis, which may be negative. -1 if it is not known. */
int64_t nn_onnx_dim(const nn_onnx_op *o, int id, int axis);
/* Whether the values are known now: constants, and small tensors that follow from them and from
 * fixed shapes. */
bool nn_onnx_known(const nn_onnx_op *o, int id, nn_tensor *tensor);
/* Turns an axis in [-rank, rank) into one in [0, rank). Any other is a failure. */
int nn_onnx_axis(nn_onnx_op *o, int axis, int rank);

/* ---- Making values and nodes ---- */

/* These copy the data. A scalar has rank 0, and a list is int64. */
int nn_onnx_constant(nn_onnx_op *o, nn_tensor tensor);
int nn_onnx_scalar(nn_onnx_op *o, nn_type type, double value);
int nn_onnx_list(nn_onnx_op *o, const int64_t *values, size_t count);
#define NN_ONNX_LIST(o, ...)                                                                       \
    nn_onnx_list(o, (int64_t[]){__VA_ARGS__}, NN_LENGTH(((int64_t[]){__VA_ARGS__})))
/* Keeps a float operand that is a parameter, such as a resize's scales, from being narrowed. */
int nn_onnx_parameter(nn_onnx_op *o, int id);

/* Adds a node, and returns its output, which has the type and scale of input 0.
 *
 * Where the inputs' shapes are fixed, the operation's own prepare gives the output's. Otherwise
 * only the rank is inferred (infer.c): by default the highest among the inputs. */
int nn_onnx_emit(nn_onnx_op *o, const nn_op *op, const nn_params *params, nn_ids in);
/* The same for an output of this type without a scale, or with the type and scale of `like`. */
int nn_onnx_emit_as(nn_onnx_op *o, nn_type type, const nn_op *op, const nn_params *params,
                    nn_ids in);
int nn_onnx_emit_like(nn_onnx_op *o, nn_tensor like, const nn_op *op, const nn_params *params,
                      nn_ids in);
/* For several outputs, each from nn_onnx_temporary. */
void nn_onnx_emit_all(nn_onnx_op *o, const nn_op *op, const nn_params *params, nn_ids in,
                      nn_ids out);
int nn_onnx_temporary(nn_onnx_op *o, nn_tensor like);
/* Corrects the inferred rank of a node's output whose shape is not fixed. -1 means unknown. */
int nn_onnx_set_rank(nn_onnx_op *o, int id, int rank);

/* NN_ONNX_EMIT(o, mul, x, y): without parameters. */
#define NN_ONNX_EMIT(o, name, ...) nn_onnx_emit(o, &nn_op_##name, NULL, NN_IDS(__VA_ARGS__))

/* The value itself if it has the type. */
int nn_onnx_cast(nn_onnx_op *o, int id, nn_type type);
/* The same to a type of `bits` bits that is held in a byte, unless that is 0. Integers wrap. */
int nn_onnx_cast_to_bits(nn_onnx_op *o, int id, nn_type type, int bits);
/* Notes that a node's output has that many bits, and returns it. */
int nn_onnx_set_bits(nn_onnx_op *o, int id, int bits);

/* ---- Layout ---- */

/* Axis d of the result is stored axis order[d] of the value. Scales follow their axis. */
int nn_onnx_permute(nn_onnx_op *o, int id, const int *order, int rank);
/* Inserts `count` axes of size 1 before that stored axis. */
int nn_onnx_insert_axes(nn_onnx_op *o, int id, int axis, int count);
/* Adds leading axes of size 1, up to that rank. */
int nn_onnx_raise_rank(nn_onnx_op *o, int id, int rank);
/* For NN_ONNX_OWN_LAYOUT: an input in the file's layout, or, given its rank, channels-last. */
int nn_onnx_channels_first(nn_onnx_op *o, int id);
int nn_onnx_channels_last(nn_onnx_op *o, int id, int rank);
/* Where the file's axis of input 0 is stored. Unless o->channels_last, the axis as it is. */
int nn_onnx_stored_axis(nn_onnx_op *o, int axis);

#endif
