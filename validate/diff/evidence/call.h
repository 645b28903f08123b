/* One layer with its inputs, to be run as it is or with other operands. */
#ifndef NN_VALIDATE_DIFF_EVIDENCE_CALL_H
#define NN_VALIDATE_DIFF_EVIDENCE_CALL_H

#include "validate/diff/evidence/replay.h"

enum { NN_EDITABLE_INPUTS = 16, NN_MOST_SAMPLED_ROWS = 64 };

/* Some rows along an output's last axis, ascending. With none, it stands for the whole output. */
typedef struct {
    size_t count;
    size_t rows[NN_MOST_SAMPLED_ROWS];
} nn_row_sample;

typedef struct {
    nn_replay *replay;
    size_t position;
    const nn_layer *layer;
    const nn_node *node; /* its main one */
    const nn_tensor **inputs;
    nn_method method;
    const nn_row_sample *sample; /* NULL, or the only rows that are wanted */
    nn_error *error;
} nn_layer_call;

/* The main node's parameters and first operands, to look at or to run in the node's place. */
typedef struct {
    nn_params params;
    nn_tensor in[NN_EDITABLE_INPUTS]; /* those without data are omitted */
    nn_tensor out;                    /* no shape and no data */
    const nn_op *op;                  /* NULL for the node's */
    const nn_profile *profile;        /* NULL for the call's */
    nn_format precision;              /* unset for the call's */
    /* While in[1] has this data, it stands for the node's packed weights, which run much faster. */
    const void *unpacked;
    /* While in[0] has this data, it stands for the node's input as the device has rounded it. */
    const void *unrounded;
} nn_variant;

/* A quantized weighted layer before its rescaling. */
typedef struct {
    const nn_op *op;
    nn_variant operands;
    nn_tensor sums; /* int64 */
    double *multipliers;
    size_t channels;
} nn_sums;

/* What the back end's own inputs may differ by from the dumped ones. */
typedef struct {
    double steps, share;
} nn_input_doubt;

/* A variant may be NULL. Outputs follow the layer's, and have only the sample's rows. */
nn_status nn_call_operands(const nn_layer_call *call, nn_arena *arena, nn_variant *operands);
nn_status nn_call_run(const nn_layer_call *call, const nn_variant *variant, nn_arena *arena,
                      nn_tensor **outputs);
/* NN_UNSUPPORTED unless the layer is quantized and weighted. */
nn_status nn_call_sums(const nn_layer_call *call, const nn_variant *variant, nn_arena *arena,
                       nn_sums *sums);
/* The fused activation is left out where `seen->params` still has it. */
nn_status nn_call_shadows(const nn_layer_call *call, const nn_variant *variant,
                          nn_input_doubt doubt, nn_arena *arena, nn_variant *seen,
                          nn_tensor **shadows);

nn_method nn_call_method(const nn_layer_call *call, const nn_variant *variant, nn_goal goal);
/* The planned type and scale of a value. */
const nn_tensor *nn_call_planned(const nn_layer_call *call, int id);
nn_storage nn_storage_of(const nn_replay *replay, size_t position, nn_format precision);
bool nn_has_printed_operand(const nn_layer_call *call);

/* About `values` values: the rows of the `wanted` elements, and others spread evenly. */
nn_row_sample nn_sample_rows(const nn_tensor *output, size_t values, const size_t *wanted,
                             size_t wanted_count);
/* `sample` may be NULL. */
nn_status nn_take_rows(const nn_tensor *whole, const nn_row_sample *sample, nn_arena *arena,
                       nn_error *error, nn_tensor *rows);

#endif
