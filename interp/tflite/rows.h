/* How TFLite's operators lower to nodes: a table of rows for each folder of kernels. */
#ifndef NN_INTERP_TFLITE_ROWS_H
#define NN_INTERP_TFLITE_ROWS_H

#include "interp/builder.h"
#include "interp/tflite/flatbuffer.h"
#include "kernels/registry.h"

/* One operator of the file, and the node that it is becoming. */
typedef struct {
    nn_builder *builder;
    struct nn_tflite_reader *reader;
    nn_fb_table options;  /* the builtin options, of whichever of the two unions is set */
    nn_fb_vector custom;  /* the custom options' bytes */
    nn_ids intermediates; /* tensors that only carry scales */
    int version;
    nn_error *error;
    nn_status status; /* of the helpers that return a value; after a failure they do nothing */

    /* These start as the row's operation, no parameters and the file's operands. `decode` changes
     * what it needs to; a list that it puts here must outlive the call (nn_tflite_operands). The
     * node is added after any that `decode` adds itself, unless `op` is left NULL. */
    const nn_op *op;
    nn_params params;
    nn_ids in, out;
} nn_tflite_op;

/* If `decode` fails for any reason but memory, the layer becomes one that cannot run. */
typedef struct {
    const char *name; /* in the BuiltinOperator enum, or a custom code */
    const nn_op *op;
    nn_status (*decode)(nn_tflite_op *); /* may be NULL */
    bool takes_complex;                  /* as they are; otherwise see nn_tflite_apply_to_any */
} nn_tflite_row;

/* Each ends with a row of zeros. */
extern const nn_tflite_row nn_tflite_complex_rows[], nn_tflite_composite_rows[],
    nn_tflite_control_rows[], nn_tflite_detection_rows[], nn_tflite_elementwise_rows[],
    nn_tflite_index_rows[], nn_tflite_linear_rows[], nn_tflite_lookup_rows[], nn_tflite_move_rows[],
    nn_tflite_recurrent_rows[], nn_tflite_reduce_rows[], nn_tflite_spatial_rows[],
    nn_tflite_stablehlo_rows[];

/* Adds the row's nodes to the open layer. */
nn_status nn_tflite_apply_row(nn_tflite_op *t, const nn_tflite_row *row);
/* The same where operands may be complex: a row that moves or adds is applied to each part. */
nn_status nn_tflite_apply_to_any(nn_tflite_op *t, const nn_tflite_row *row);

/* So many, with none omitted. */
nn_status nn_tflite_require_operands(nn_tflite_op *t, size_t inputs, size_t outputs);

/* Input `k` of t->in: NN_OMITTED, or NULL, if there is none. The pointer holds until the next
 * value is added. */
int nn_tflite_input_id(const nn_tflite_op *t, size_t k);
const nn_value *nn_tflite_input(const nn_tflite_op *t, size_t k);

/* Sets `list`, which is &t->in or &t->out, to a copy of `ids`. */
nn_status nn_tflite_operands(nn_tflite_op *t, nn_ids *list, nn_ids ids);

/* Reads an ActivationFunctionType into t->params.activation. */
nn_status nn_tflite_activation(nn_tflite_op *t, int slot);

/* Gives an output the type of indices that an option names, if it names one. */
void nn_tflite_index_type(nn_tflite_op *t, int slot, size_t output);

/* Reads an option's list of int64, and returns its length. */
size_t nn_tflite_longs(nn_tflite_op *t, int slot, int64_t *values, size_t capacity);

/* ---- Values and nodes before the last. Each returns the value, or NN_OMITTED. ---- */

/* A value's type and scale, for the arguments `like` below. */
nn_tensor nn_tflite_like(const nn_tflite_op *t, int id);

int nn_tflite_temporary(nn_tflite_op *t, nn_tensor like);
int nn_tflite_constant(nn_tflite_op *t, nn_tensor tensor);
int nn_tflite_scalar(nn_tflite_op *t, nn_tensor like, int value);
int nn_tflite_list(nn_tflite_op *t, const int64_t *values, size_t count);
#define NN_TFLITE_LIST(t, ...)                                                                     \
    nn_tflite_list(t, (int64_t[]){__VA_ARGS__}, NN_LENGTH(((int64_t[]){__VA_ARGS__})))

int nn_tflite_emit(nn_tflite_op *t, nn_tensor like, const nn_op *op, const nn_params *params,
                   nn_ids in);
/* Without parameters, and with an output like the first input. */
int nn_tflite_emit_plain(nn_tflite_op *t, const nn_op *op, nn_ids in);
#define NN_TFLITE_EMIT(t, name, ...) nn_tflite_emit_plain(t, &nn_op_##name, NN_IDS(__VA_ARGS__))
#define NN_TFLITE_SHAPE(t, id)                                                                     \
    nn_tflite_emit(t, (nn_tensor){NN_I64}, &nn_op_shape, NULL, NN_IDS(id))

/* Gives a FULLY_CONNECTED the operands that this option prescribes. */
nn_status nn_tflite_apply_quant_spec(nn_tflite_op *t, nn_fb_vector bytes);

#endif
