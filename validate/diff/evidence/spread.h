/* Evidence for a span whose inner tensors are not dumped. Bounds multiply from layer to layer, so
 * the span is instead run without rounding, and then as sound devices might run it. The dump should
 * be about as near to the unrounded result as those are. */
#ifndef NN_VALIDATE_DIFF_EVIDENCE_SPREAD_H
#define NN_VALIDATE_DIFF_EVIDENCE_SPREAD_H

#include "validate/diff/evidence/record.h"
#include "validate/diff/evidence/span.h"

/* How far an output is from the unrounded result. */
typedef struct {
    double max, rms;
    double *channel_rms;
} nn_deviation;

/* The results without rounding that a device may aim at, the likeliest first. */
typedef enum {
    NN_SATURATED,   /* each hidden tensor is held to its type's range */
    NN_WIDE,        /* and no weight is narrowed to 16 bits */
    NN_UNSATURATED, /* or held to any range */
    NN_FUSED_INPUT, /* and the span's input is unrounded too */
    NN_UNROUNDED_COUNT
} nn_unrounded_span;

typedef struct {
    const nn_layer_span *span;
    struct nn_span_target *targets; /* by nn_unrounded_span, computed when first wanted */
    nn_deviation sound;             /* the widest of the devices that were simulated */
    nn_arena arena;
} nn_spread;

/* For the span's `output`. Free its arena afterwards. */
nn_status nn_spread_start(const nn_layer_span *span, nn_spread *spread);
/* Simulates devices of these accuracies, one for each layer of the span. */
nn_status nn_spread_widen(nn_spread *spread, const nn_accuracy *by_layer);
/* NN_UNSUPPORTED if that target is the same as one before it. Each value's bound grows with the
 * spread that `wanted` allows. */
nn_status nn_spread_evidence(nn_spread *spread, nn_unrounded_span target, const nn_accuracy *wanted,
                             nn_evidence *evidence);

#endif
