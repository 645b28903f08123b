/* The real lane's vectors and matrix products, which all recurrent operations share. */
#ifndef NN_KERNELS_RECURRENT_VECTOR_H
#define NN_KERNELS_RECURRENT_VECTOR_H

#include "kernels/scratch.h"

/* Values inside an operation, which no tensor's type has rounded yet. */
typedef struct {
    nn_real *at;
    size_t size;
} nn_vector;

static inline nn_vector nn_carve_vector(void **spare, size_t size)
{
    return (nn_vector){nn_carve(spare, size, sizeof(nn_real)), size};
}

/* Between a vector and the elements of `t` from `first` on. An omitted tensor reads as zeros, and
 * takes nothing. */
void nn_load_vector(nn_vector v, const nn_tensor *t, size_t first);
void nn_store_vector(const nn_math *math, nn_vector v, nn_tensor *t, size_t first);

/* Checks that weights have this shape, and a type that the vector rounding allows. */
nn_status nn_require_weights(nn_setup *s, const nn_tensor *weights, nn_shape shape,
                             const char *what);

/* A weight's real value. Old dynamic-range files label their int8 weights uint8. */
nn_real nn_weight_at(const nn_call *c, const nn_tensor *weights, size_t i);

/* total += weights . v, for weights of shape [total.size, v.size]. Under dynamic range it needs
 * room for v.size values in `steps`. */
void nn_add_product(const nn_call *c, const nn_tensor *weights, nn_vector v, int16_t *steps,
                    nn_vector total);

/* total += weights * v, element by element. */
void nn_add_diagonal_product(const nn_call *c, const nn_tensor *weights, nn_vector v,
                             nn_vector total);

void nn_activate_vector(const nn_math *math, nn_vector v, nn_activation activation);
nn_real nn_activate_gate(const nn_math *math, nn_real x, nn_activation activation);

#endif
