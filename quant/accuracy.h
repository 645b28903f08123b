/* How a device computes some layers where its bits are not known, and how far off it may be. */
#ifndef NN_QUANT_ACCURACY_H
#define NN_QUANT_ACCURACY_H

#include "quant/operands.h"

#include <stddef.h>

/* What a layer's values are: its output's type, or its input's if only that is quantized. */
typedef enum {
    NN_STORED_INT8, /* and uint8 */
    NN_STORED_INT16,
    NN_STORED_F16,
    NN_STORED_BF16,
    NN_STORED_F32, /* and any other */
    NN_STORAGE_COUNT
} nn_storage;

/* All zeros is exact arithmetic with one rounding. docs/profiles.md describes each field. */
typedef struct {
    const char *name;       /* rows of one name are one arithmetic */
    unsigned families;      /* a bit for each; with no `operations` either, 0 means all */
    const char *operations; /* further ones by name, as in "GELU|ERF"; may be NULL */
    unsigned types;         /* a bit for each nn_storage; 0 means all */
    bool two_activations;   /* only layers whose second operand is no constant */

    /* These change the result that is expected. */
    nn_format stores;      /* of the inputs, weights and results of a float32 layer */
    nn_format inputs;      /* of inputs and weights alone */
    nn_format activations; /* of inputs alone */
    nn_format constants;   /* of weights and biases alone */
    nn_operands operands;
    bool flushes;
    bool int8_blocks; /* where the model allows it, inputs are multiples of a block's peak / 127 */
    bool whole_multiplier; /* it quantizes by the whole part of 1 / scale */
    int input_block;       /* so many inputs share a scale, and meet stored weights as int8 */

    /* These widen the bound on each value, beyond its last rounding. */
    nn_format inside; /* of sums and intermediate values */
    int winograd;     /* the side of the largest tile */
    double steps;     /* of a quantized output */
    double of_multiplier, input_steps;
    double of_terms, of_range, absolute;
    double exponential, quotient; /* the relative error of each exp; of each division and root */
    bool int8_activations;        /* there, inputs are rounded to int8 in some other way */

    /* Limits on the errors together, beyond chance. 0 sets none. */
    double spread, channel_spread; /* root mean square, over what is typical of the bound */
    double bias, channel_bias;     /* the mean: in steps, or for floats over the typical error */
    double gain, channel_gain;     /* the slope against the result */

    bool is_undecided;  /* the device may or may not have it, so it makes no layer sound */
    const char *source; /* the derivation, the specification or the measurement */
} nn_accuracy;

/* Whether it only changes the result that is expected, and widens no bound. */
static inline bool nn_is_exact(const nn_accuracy *a)
{
    return !a->inside && a->winograd == 0 && a->steps == 0 && a->of_multiplier == 0 &&
           a->input_steps == 0 && a->of_terms == 0 && a->of_range == 0 && a->absolute == 0 &&
           a->exponential == 0 && a->quotient == 0 && !a->int8_activations;
}

typedef enum { NN_FUSES_LAYERS = 1, NN_FUSES_PAD = 2 } nn_fuses;

enum { NN_MAX_ACCURACY_ROWS = 64 };

/* The `accuracy` section of a profile. */
typedef struct {
    bool is_pinned; /* there is such a section, so nothing is inferred */
    const nn_accuracy *rows;
    size_t row_count;
    unsigned fuses; /* of nn_fuses */
} nn_device;

#endif
