/* The two sides of a matrix product, as the profile's matrix engine takes them. The driver hands an
 * operation rounded copies, so its kernels, plain and fast, and its shadow know nothing of this. */
#ifndef NN_KERNELS_FACTORS_H
#define NN_KERNELS_FACTORS_H

#include "kernels/kernel.h"

typedef struct nn_factor_plan nn_factor_plan;

/* An operation's inputs, some of them replaced. */
typedef struct {
    const nn_tensor *in[NN_MAX_PRODUCT_INPUTS];
    nn_tensor copies[NN_MAX_FACTORS];
} nn_rounded_inputs;

/* After the operation's prepare: gives `math` its engine, and rounds the weights that have data.
 * `s->in` then points into `inputs`. `plan` is NULL if there is nothing to round. */
nn_status nn_plan_factors(nn_setup *s, nn_math *math, nn_rounded_inputs *inputs,
                          const nn_factor_plan **plan);

/* The memory that nn_round_factors needs: a multiple of NN_ALIGNMENT, and 0 for NULL. */
size_t nn_factor_bytes(const nn_factor_plan *plan);

/* Rounds the other factors into `memory`. `c->in` then points into `inputs`. */
void nn_round_factors(const nn_factor_plan *plan, nn_call *c, nn_rounded_inputs *inputs,
                      void *memory);

/* Rounds in place values that an operation made itself, and is about to multiply. */
void nn_round_reals(const nn_math *math, const nn_operands *operands, nn_real *values,
                    size_t count);

#endif
