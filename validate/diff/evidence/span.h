/* A span is a layer with a dumped output, and the layers between it and the dumped tensors before
 * it. In a whole dump each span is one layer. */
#ifndef NN_VALIDATE_DIFF_EVIDENCE_SPAN_H
#define NN_VALIDATE_DIFF_EVIDENCE_SPAN_H

#include "validate/diff/evidence/call.h"

/* With more roundings than this between dumped tensors, their noise can bury a fault. */
enum { NN_LONGEST_SPAN = 4 };

typedef struct {
    nn_replay *replay;
    size_t *layers; /* in running order, so the dumped one is last */
    size_t count;
    size_t hidden_roundings; /* how many of the layers before the last can round */
    const char *gap;         /* why it cannot be run, or NULL */
    nn_format precision;     /* unset for the plan's */

    size_t output;            /* the last layer's output that is furthest off */
    uint32_t tested, matched; /* a bit for each profile */
} nn_layer_span;

/* The outputs of a span's layers in one way of running them: outputs[k] follows layers[k]->out. */
typedef struct {
    nn_tensor **outputs;
} nn_pass;

/* Finds the layers of the span that ends at `layer`. */
nn_status nn_span_open(nn_replay *replay, size_t layer, nn_arena *arena, nn_layer_span *span);
const nn_layer *nn_span_layer(const nn_layer_span *span, size_t k);
const nn_layer *nn_span_last(const nn_layer_span *span);
/* Output `output` of the last layer as dumped, or NULL. */
const nn_tensor *nn_span_actual(const nn_layer_span *span, size_t output);

nn_method nn_span_method(const nn_layer_span *span, size_t k, const nn_profile *profile);
nn_status nn_pass_start(const nn_layer_span *span, nn_arena *arena, nn_pass *pass);
/* Layer k with its inputs: the dump's, or else the pass's. */
nn_status nn_pass_call(const nn_layer_span *span, const nn_pass *pass, size_t k, nn_arena *arena,
                       nn_layer_call *call);
/* Runs layers `first` up to but excluding `end`. */
nn_status nn_pass_run(const nn_layer_span *span, nn_pass *pass, size_t first, size_t end,
                      const nn_profile *profile, nn_arena *arena);
/* Starts a pass and runs all of it. */
nn_status nn_span_run(const nn_layer_span *span, const nn_profile *profile, nn_arena *arena,
                      nn_pass *pass);
/* Starts a pass, runs all but the last layer under profile 0, and gives that one. */
nn_status nn_span_call(const nn_layer_span *span, nn_arena *arena, nn_pass *pass,
                       nn_layer_call *call);

#endif
