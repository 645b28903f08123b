/* An Einstein summation's equation, such as "bij,bjk->bik". */
#ifndef NN_KERNELS_LINEAR_EQUATION_H
#define NN_KERNELS_LINEAR_EQUATION_H

#include "base/tensor.h"

/* The axes that an ellipsis stands for have the first labels, and letters the rest. */
enum { NN_EINSUM_OPERANDS = 8, NN_LABELS = NN_MAX_RANK + 52 };

typedef struct {
    int rank;
    int label[NN_MAX_RANK];
} nn_term;

typedef struct {
    nn_term in[NN_EINSUM_OPERANDS], out;
} nn_equation;

/* Without "->", the output has the ellipsis and then the letters that occur once, in their order.
 */
nn_status nn_parse_equation(const char *text, const int *ranks, size_t count, nn_equation *equation,
                            nn_error *error);

#endif
