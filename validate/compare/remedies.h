/* Remedies that were tried on a quantized model, and what they did. Every gain here was measured by
 * running the changed file. docs/compare.md describes the remedies. */
#ifndef NN_VALIDATE_COMPARE_REMEDIES_H
#define NN_VALIDATE_COMPARE_REMEDIES_H

#include <stddef.h>

typedef enum {
    NN_REMEDY_CLAMP_MASK,
    NN_REMEDY_BY_CHANNEL,
    NN_REMEDY_EQUALIZE,
    NN_REMEDY_CONCAT_APART,
    NN_REMEDY_RANGE_EXTREMES,
    NN_REMEDY_RANGE_LEAST_ERROR,
    NN_REMEDY_RANGE_PERCENTILE,
    NN_REMEDY_CORRECT_BIAS,
    NN_REMEDY_16_BITS,
    NN_REMEDY_FLOAT,
    NN_REMEDY_COUNT
} nn_remedy;
#define NN_REMEDY_NAMES                                                                            \
    "clamp-mask|by-channel|equalize|concat-apart|range-extremes|range-least-error|"                \
    "range-percentile|correct-bias|16-bits|float"

enum { NN_EVERY_LAYER = -1 };

typedef struct {
    double bytes;              /* of the file */
    double multiply_adds;      /* in all; no remedy changes them */
    double wide_multiply_adds; /* of those, what remedies moved to 16 bits or float */
    double wide_layers;
} nn_cost;

typedef struct {
    nn_remedy remedy;
    int op;      /* that it was tried at, or NN_EVERY_LAYER */
    double gain; /* in dB, at the outputs */
    nn_cost cost;
} nn_tried_remedy;

/* Each remedy alone, on the model as it is. */
typedef struct {
    nn_tried_remedy *tried;
    size_t count;
    size_t fitted_inputs, measured_inputs;
    nn_cost cost;          /* of the model as it is */
    const char *not_tried; /* the reason, or NULL */
} nn_advice;

typedef struct {
    double before, after;
} nn_before_after;

typedef struct {
    nn_remedy remedy;
    int *ops; /* as numbered in the original */
    size_t op_count;
    double gain;  /* on top of the changes before it */
    nn_cost cost; /* with them */
} nn_change;

/* A repair. All its figures are from inputs that it was not fitted to. */
typedef struct {
    const char *path, *not_written; /* one is NULL; the second is the reason */
    const char *target;             /* may be NULL */
    size_t fitted_inputs, measured_inputs, trials;
    nn_cost cost; /* of the original */
    nn_change *changes;
    size_t change_count;
    nn_before_after snr, *outputs, *layers; /* the lists follow the comparison's */
    nn_before_after parts; /* of concatenated outputs, each against its own signal; or NaN */
    double margin;         /* of the gain in `snr`: twice its standard error over the inputs */
    size_t labelled, float_right;
    nn_before_after right;
} nn_fix;

#endif
