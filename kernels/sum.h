/* Sums of products, in the profile's order and with its accumulator. */
#ifndef NN_KERNELS_SUM_H
#define NN_KERNELS_SUM_H

#include "kernels/access.h"

/* Elements first, first + stride, ... of a tensor. */
typedef struct {
    const nn_tensor *tensor;
    size_t first, stride;
} nn_strip;

/* The shadow's bound on a sum of K terms, the bias and skipped ones included, is
 * ((1 + unit)^(K + 1) - 1) * (sum of magnitudes), which holds for any order. */
typedef struct {
    const nn_math *math;
    double total;
    double magnitude, inherited_error;
    size_t terms;
    bool bias_is_due;
    nn_real bias;
    size_t filled;
    double lane[NN_MAX_LANES];

    /* On a matrix engine, a block's operands wait in `lane` and `partner`. */
    const nn_engine *engine;
    double partner[NN_MAX_BLOCK_TERMS];
    double earlier_parts;
    size_t part_terms;
} nn_sum;

void nn_sum_start(nn_sum *sum, const nn_math *math);
/* The same for an element of a matrix product, which the profile's engine may add in blocks or in
 * parts. Its terms come as products, not through nn_sum_add. */
void nn_sum_start_products(nn_sum *sum, const nn_math *math);
/* Call it before any term: the profile decides whether the bias goes in first or last. */
void nn_sum_bias(nn_sum *sum, nn_real bias);
void nn_sum_add(nn_sum *sum, nn_real term);
void nn_sum_mac(nn_sum *sum, nn_real a, nn_real b);
/* The same as `count` calls of nn_sum_mac, and faster. */
void nn_sum_dot(nn_sum *sum, nn_strip a, nn_strip b, size_t count);
/* Gives a shadow's sum that is not finite the same bits however it came about. A dot product with
 * packed weights ends so: a device that has turned to NaN must not cost their plain kernel's time.
 */
void nn_sum_settle(nn_sum *sum);
/* Terms that fall on padding add nothing, but take up their lanes. */
void nn_sum_skip(nn_sum *sum, size_t count);
nn_real nn_sum_total(nn_sum *sum);

static inline bool nn_engine_adds(const nn_math *math)
{
    const nn_engine *engine = &math->engine;
    return math->mode != NN_MATH_SHADOW && (engine->block.terms > 0 || engine->split.terms > 0);
}

/* The shadow's bound on a sum of `terms` terms whose magnitudes add up to `magnitude`. */
double nn_sum_bound(const nn_math *math, size_t terms, double magnitude);

typedef struct {
    int64_t total, bias;
    int bits, product_bits;
    bool saturates;
} nn_int_sum;

/* `type` is that of the activations, which sets the accumulator's default width. */
nn_int_sum nn_int_sum_start(const nn_profile *profile, nn_type type, int64_t bias);
void nn_int_sum_mac(nn_int_sum *sum, int64_t a, int64_t b);
/* Adds products of centred elements. Each strip must stay within one zero point. */
void nn_int_sum_dot(nn_int_sum *sum, nn_strip a, nn_strip b, size_t count);
int64_t nn_int_sum_total(const nn_int_sum *sum);

#endif
