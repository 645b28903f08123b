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
} nn_tflite_row;

/* Each ends with a row of zeros. */
extern const nn_tflite_row nn_tflite_control_rows[], nn_tflite_detection_rows[],
    nn_tflite_elementwise_rows[], nn_tflite_linear_rows[], nn_tflite_lookup_rows[],
    nn_tflite_move_rows[], nn_tflite_recurrent_rows[], nn_tflite_reduce_rows[],
    nn_tflite_spatial_rows[];

/* Input `k` of t->in: NN_OMITTED, or NULL, if there is none. The pointer holds until the next
 * value is added. */
int nn_tflite_input_id(const nn_tflite_op *t, size_t k);
const nn_value *nn_tflite_input(const nn_tflite_op *t, size_t k);

/* Sets `list`, which is &t->in or &t->out, to a copy of `ids`. */
nn_status nn_tflite_operands(nn_tflite_op *t, nn_ids *list, nn_ids ids);

/* Reads an ActivationFunctionType into t->params.activation. */
nn_status nn_tflite_activation(nn_tflite_op *t, int slot);

#endif
