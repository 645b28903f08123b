/* A folder for a test bench: weights, rescaling constants, and one inference's tensors and
 * accumulators. Its manifest.json makes it a dump as well. */
#ifndef NN_FORMATS_DUMP_EXPORT_H
#define NN_FORMATS_DUMP_EXPORT_H

#include "formats/tensor/tensor_writer.h"
#include "interp/runner.h"

typedef struct {
    nn_write_options writing; /* a dtype is a float one, and dequantizes activations */
    nn_layout layout;         /* of activations of rank 4; by default, the model file's */
    const char *weight_order; /* see weight_order.h; NULL keeps each operation's own */
    const bool *layers;       /* by position; NULL for all */
} nn_export_options;

/* `runner` has run a plan that keeps all tensors. Without one, only the constants are written.
 * The caller releases `manifest`, which is what the folder's file holds. */
nn_status nn_export(nn_output *output, const nn_plan *plan, nn_runner *runner,
                    const nn_export_options *options, json_t **manifest, nn_error *error);

#endif
