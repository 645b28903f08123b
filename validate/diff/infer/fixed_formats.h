/* The search for fixed-point formats that give every bit of one span. */
#ifndef NN_VALIDATE_DIFF_INFER_FIXED_FORMATS_H
#define NN_VALIDATE_DIFF_INFER_FIXED_FORMATS_H

#include "validate/diff/evidence/fixed_point.h"

/* All layers of a span get the same. A format that is not set is exact. */
typedef struct {
    nn_fixed_format role[NN_FIXED_ROLES + 1]; /* the last is NN_FIXED_INPUTS */
    nn_fixed_table table;
    bool decimal_constants;
    nn_fixed_format softmax[NN_SOFTMAX_CASTS];
} nn_fixed_guess;

/* So that no value overflows unless a narrower format was shown. */
enum { NN_SPARE_INTEGER_BITS = 32 };

typedef enum {
    NN_FIXED_UNEXPLAINED, /* the guess is only the nearest */
    NN_FIXED_LOSES_NOTHING,
    NN_FIXED_EXPLAINED,
    NN_FIXED_BY_LUCK,    /* it may be: the span has too few values for so many guesses */
    NN_FIXED_TOO_COARSE, /* its formats lose as much as a plain bug does */
} nn_fixed_outcome;

typedef struct {
    nn_fixed_outcome outcome;
    nn_fixed_guess guess;
    double float_error; /* the largest distance from exact arithmetic, as a share of the peak */
} nn_fixed_fit;

/* `known` are the fits of other spans, which are tried first. Without `searches`, nothing is tried
 * but those and a single format throughout. */
nn_status nn_fit_fixed_formats(const nn_layer_span *span, const nn_fixed_fit *known,
                               size_t known_count, bool searches, nn_fixed_fit *fit);

/* Whether a guess that fits would not without its decimal constants. */
nn_status nn_needs_decimal_constants(const nn_layer_span *span, const nn_fixed_guess *guess,
                                     bool *needs);

nn_fixed_layer nn_layer_of_guess(const nn_fixed_guess *guess);

#endif
