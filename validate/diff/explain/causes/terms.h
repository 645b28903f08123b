/* The products that make up each output of a linear layer. The error of a layer with wrong weights
 * or missing terms is linear in them. */
#ifndef NN_VALIDATE_DIFF_EXPLAIN_CAUSES_TERMS_H
#define NN_VALIDATE_DIFF_EXPLAIN_CAUSES_TERMS_H

#include "validate/diff/explain/causes/candidate.h"

/* A convolution's terms go by tap row, tap column and input channel. */
typedef struct {
    const nn_search *q;
    nn_geometry geometry;
    bool has_window;
    size_t count, depth; /* of terms, and of those in each tap */
    double per_unit;     /* of the output's stored units */
} nn_terms;

/* False unless the suspect is a convolution or a matrix product, and its output is dumped. */
bool nn_open_terms(nn_search *q, nn_terms *terms);
/* Term k of output element i, in the output's stored units for a real weight of 1. */
double nn_term_input(const nn_terms *terms, size_t i, size_t k);
/* The real weight of that term, and its position in the second operand. */
double nn_term_weight(const nn_terms *terms, size_t i, size_t k);
size_t nn_term_weight_index(const nn_terms *terms, size_t i, size_t k);

#endif
