/* The measure of work that `check` and `bench` report. */
#ifndef NN_VALIDATE_MULTIPLY_ADDS_H
#define NN_VALIDATE_MULTIPLY_ADDS_H

#include "base/tensor.h"

/* Of a convolution or a matrix product, by its name in the registry; 0 for other operations. */
double nn_multiply_adds(const char *op, const nn_tensor *x, const nn_tensor *w, const nn_tensor *y);

#endif
