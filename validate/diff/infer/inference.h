/* What is known of a dump's spans and its device. */
#ifndef NN_VALIDATE_DIFF_INFER_INFERENCE_H
#define NN_VALIDATE_DIFF_INFER_INFERENCE_H

#include "validate/diff/evidence/evidence.h"
#include "validate/diff/infer/arithmetics.h"

/* The test that a sound layer passed, from the strongest to the weakest. */
typedef enum {
    NN_BY_NOTHING,
    NN_BY_PROFILE,
    NN_BY_BOUNDS,
    NN_BY_TIES,
    NN_BY_OPERANDS,
    NN_BY_WINOGRAD,
    NN_BY_APPROXIMATION,
    NN_BY_SPREAD,
    NN_BY_FUSION, /* from here on, only an NPU's arithmetic passes */
    NN_BY_COARSE,
    NN_BY_NARROW_SUMS,
} nn_basis;

/* A bit for each row of the device's arithmetics. An arithmetic has that of its first row. */
typedef uint64_t nn_row_set;

/* A span, and what the device makes of it. */
typedef struct {
    nn_layer_span span;
    nn_first_look look;

    /* For the judge: the tightest of the device's ways that it fits, or else one that it fails. */
    nn_accuracy accuracy;
    nn_evidence evidence;
    nn_basis basis;
    bool fits;
    const char *note; /* a limit of its pass, or NULL */

    /* For the search for a cause. */
    nn_accuracy exact;  /* the device without any wider bound */
    nn_accuracy widest; /* with those that it has shown */
    nn_accuracy open;   /* with one more that nothing rules out; no name if there is none */
    bool is_suspect;    /* it fits, but so could a bug */

    nn_row_set needs;   /* to fit */
    nn_row_set refutes; /* they would have changed it */
    bool is_fused, has_tried_fusions;
    unsigned nearer_fusions; /* a bit for each way of nn_list_fusions that brings it nearer */
    double fused_error;      /* the least that those leave in a sample, at its worst value */
    bool may_inherit;        /* its errors may be those of a faulty layer before it */
} nn_inferred_span;

/* The arithmetics that a layer may have, as far as any span had to ask. */
typedef struct {
    nn_row_set open;  /* nothing rules them out */
    nn_row_set shown; /* and a layer needs them */
} nn_layer_ways;

typedef struct {
    nn_replay *replay;
    nn_inferred_span *spans; /* in running order */
    size_t span_count;
    nn_inferred_span **by_layer; /* the span that ends at each layer, or NULL */
    bool *is_not_computed;       /* by layer */

    const nn_arithmetic *rows; /* the built-in ones, or those that the profile pins */
    size_t row_count;
    nn_layer_ways *ways; /* by layer */
    nn_device device;    /* the result */
    bool is_mostly_reproduced;
    nn_row_set undecided; /* a span that is in doubt would fit with these */
} nn_inference;

static inline nn_row_set nn_row_bit(size_t row)
{
    return (nn_row_set)1 << row;
}

/* The main node of the span's dumped layer, or NULL. */
const nn_node *nn_dumped_node(const nn_inferred_span *s);
/* The row after the last of the arithmetic that starts at `first`. */
size_t nn_rows_end(const nn_inference *inference, size_t first);
/* That arithmetic's row for layer k of a span, or NULL. */
const nn_accuracy *nn_row_for(const nn_inference *inference, size_t first,
                              const nn_layer_span *span, size_t k);
/* Takes the evidence as the span's if it fits. */
bool nn_take_if_fitting(nn_inferred_span *s, const nn_evidence *evidence,
                        const nn_accuracy *accuracy, nn_basis basis);

#endif
