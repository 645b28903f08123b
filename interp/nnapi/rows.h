/* How NNAPI's operations lower to nodes: a table of rows for each folder of kernels.
 *
 * Before a row runs, the operands' counts and types have been checked, omitted inputs and the
 * values of scalars are known, and an int32 bias has its real scales. Shapes may still be unknown.
 * After it, a result that has lost all its axes is given the shape [1]. */
#ifndef NN_INTERP_NNAPI_ROWS_H
#define NN_INTERP_NNAPI_ROWS_H

#include "interp/builder.h"
#include "kernels/registry.h"

/* One operation of the model, and the node that it is becoming. */
typedef struct {
    nn_builder *builder;
    nn_ids operands;       /* every input in NNAPI's order; a scalar is a constant of rank 0 */
    bool explicit_padding; /* the operation has the form with left, right, top and bottom */
    nn_error *error;
    nn_status status; /* the first failure of a reader below; it overrides what `decode` returns */
    nn_error reader_error;

    /* These start as the row's operation, no parameters, the tensors among the operands (no
     * scalars; NN_OMITTED keeps its place) and all the outputs. `decode` changes what it needs to.
     * The node is added after any that `decode` adds itself, unless `op` is left NULL. */
    const nn_op *op;
    nn_params params;
    nn_ids in, out;
    /* A bit for each position of `in` and `out` that is NCHW. TRANSPOSE nodes are put around it. */
    unsigned nchw_in, nchw_out;
} nn_nnapi_op;

typedef struct {
    const char *name; /* without ANEURALNETWORKS_ */
    const nn_op *op;
    nn_status (*decode)(nn_nnapi_op *); /* may be NULL */
} nn_nnapi_row;

/* Each ends with a row of zeros. */
extern const nn_nnapi_row nn_nnapi_detection_rows[], nn_nnapi_elementwise_rows[],
    nn_nnapi_linear_rows[], nn_nnapi_lookup_rows[], nn_nnapi_move_rows[], nn_nnapi_recurrent_rows[],
    nn_nnapi_reduce_rows[], nn_nnapi_spatial_rows[];

/* ---- Readers. `k` is a position in `operands`. One that fails sets t->status and gives 0. ---- */

/* NN_OMITTED, or NULL, if the operand is omitted or the list ends before it. The pointer holds
 * until the next value is added. */
int nn_nnapi_id(const nn_nnapi_op *t, size_t k);
const nn_value *nn_nnapi_value(const nn_nnapi_op *t, size_t k);

int nn_nnapi_int(nn_nnapi_op *t, size_t k);
int nn_nnapi_int_or(nn_nnapi_op *t, size_t k, int absent); /* where the list may end before it */
bool nn_nnapi_bool(nn_nnapi_op *t, size_t k);              /* false if the list ends before it */
float nn_nnapi_float(nn_nnapi_op *t, size_t k);            /* FLOAT32 or FLOAT16 */

/* Read a FuseCode, or a recurrent operation's activation, into t->params.activation. */
void nn_nnapi_fuse(nn_nnapi_op *t, size_t k);
void nn_nnapi_cell_activation(nn_nnapi_op *t, size_t k);

/* Reads the padding, explicit or implicit, and the two strides into t->params.window, with
 * dilations of 1. Returns the position after the strides. */
size_t nn_nnapi_window(nn_nnapi_op *t, size_t k);
/* Reads the two dilations, unless the list ends before them. */
void nn_nnapi_dilation(nn_nnapi_op *t, size_t k);

/* Reads a layout flag. If it is there and true, input 0 and output 0 of the node are NCHW. */
bool nn_nnapi_layout(nn_nnapi_op *t, size_t k);

/* ---- The node's operands ---- */

/* Sets t->in from positions in `operands`, such as NN_IDS(1, 0). NN_OMITTED stays as it is. */
nn_status nn_nnapi_pick(nn_nnapi_op *t, nn_ids positions);
/* Sets `list`, which is &t->in or &t->out, to a copy of these value ids. */
nn_status nn_nnapi_operands(nn_nnapi_op *t, nn_ids *list, nn_ids ids);
/* Appends a value, or an int32 constant of shape [count], to t->in. */
nn_status nn_nnapi_append(nn_nnapi_op *t, int id);
nn_status nn_nnapi_append_ints(nn_nnapi_op *t, const int32_t *values, size_t count);

#endif
