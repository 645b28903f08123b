#include "kernels/recurrent/vector.h"

#include "quant/dynamic_range.h"

#include <math.h>

void nn_load_vector(nn_vector v, const nn_tensor *t, size_t first)
{
    for (size_t i = 0; i < v.size; i++)
        v.at[i] = t ? nn_real_at(t, first + i) : nn_exact(0);
}

void nn_store_vector(const nn_math *math, nn_vector v, nn_tensor *t, size_t first)
{
    for (size_t i = 0; t && i < v.size; i++)
        nn_store_real(math, t, first + i, v.at[i]);
}

static bool meets_rounded_vectors(const nn_params *params, const nn_tensor *weights)
{
    return params->recurrent.vector_rounding != NN_VECTORS_AS_GIVEN &&
           (weights->type == NN_I8 || weights->type == NN_U8);
}

nn_status nn_require_weights(nn_setup *s, const nn_tensor *weights, nn_shape shape,
                             const char *what)
{
    NN_REQUIRE(s, weights, "%s are missing", what);
    NN_REQUIRE(s, nn_same_shape(&weights->shape, &shape), "%s have shape %s, not %s", what,
               nn_shape_text(&weights->shape).text, nn_shape_text(&shape).text);
    if (meets_rounded_vectors(s->params, weights))
        NN_REQUIRE(s, weights->quant.channels == 0 || weights->quant.axis == 0,
                   "%s have their scales along axis %d, not 0", what, weights->quant.axis);
    return nn_require_type(s, weights, NN_NUMBERS, what);
}

static int64_t signed_byte_at(const nn_tensor *weights, size_t i)
{
    return nn_wrap(nn_int_at(weights, i), 8);
}

nn_real nn_weight_at(const nn_call *c, const nn_tensor *weights, size_t i)
{
    if (!meets_rounded_vectors(c->params, weights))
        return nn_real_at(weights, i);
    nn_real scale = nn_exact(nn_scale_of(weights, nn_channel_of(weights, i)));
    return nn_mul(c->math, scale, nn_exact((double)signed_byte_at(weights, i)));
}

/* The vector's range, with 0 and any error in it. */
static nn_bounds range_of(nn_vector v)
{
    nn_bounds range = {0, 0};
    for (size_t i = 0; i < v.size; i++) {
        range.low = fmin(range.low, v.at[i].value - v.at[i].error);
        range.high = fmax(range.high, v.at[i].value + v.at[i].error);
    }
    return range;
}

static void add_rounded_product(const nn_call *c, const nn_tensor *weights, nn_vector v,
                                int16_t *steps, nn_vector total)
{
    nn_bounds range = range_of(v);
    nn_dynamic_scale rounding = nn_dynamic_scale_for(
        range.low, range.high, c->params->recurrent.vector_rounding == NN_VECTORS_SYMMETRIC);
    for (size_t k = 0; k < v.size; k++)
        steps[k] = (int16_t)(nn_dynamic_round(&rounding, v.at[k].value) - rounding.zero_point);
    for (size_t row = 0; row < total.size; row++) {
        int64_t sum = 0;
        for (size_t k = 0; k < v.size; k++)
            sum += signed_byte_at(weights, row * v.size + k) * steps[k];
        nn_real scale = nn_exact(rounding.scale * nn_scale_of(weights, row));
        nn_real product = nn_mul(c->math, nn_exact((float)sum), scale);
        total.at[row] = nn_add(c->math, total.at[row], product);
    }
}

/* The true product, allowing each element of the vector half a step. */
static void add_shadow_of_rounded_product(const nn_call *c, const nn_tensor *weights, nn_vector v,
                                          nn_vector total)
{
    nn_bounds range = range_of(v);
    double peak = fmax(-range.low, range.high);
    for (size_t row = 0; row < total.size; row++) {
        nn_sum sum;
        nn_sum_start(&sum, c->math);
        for (size_t k = 0; k < v.size; k++) {
            nn_real x = v.at[k];
            x.error += nn_dynamic_error(fabs(x.value) + x.error, peak);
            nn_sum_mac(&sum, nn_weight_at(c, weights, row * v.size + k), x);
        }
        total.at[row] = nn_add(c->math, total.at[row], nn_sum_total(&sum));
    }
}

static void add_plain_product(const nn_math *math, const nn_tensor *weights, nn_vector v,
                              nn_vector total)
{
    nn_tensor column = {NN_SHADOW, NN_SHAPE(v.size), .data = v.at};
    for (size_t row = 0; row < total.size; row++) {
        nn_sum sum;
        nn_sum_start(&sum, math);
        nn_sum_dot(&sum, (nn_strip){&column, 0, 1}, (nn_strip){weights, row * v.size, 1}, v.size);
        total.at[row] = nn_add(math, total.at[row], nn_sum_total(&sum));
    }
}

void nn_add_product(const nn_call *c, const nn_tensor *weights, nn_vector v, int16_t *steps,
                    nn_vector total)
{
    if (!meets_rounded_vectors(c->params, weights))
        add_plain_product(c->math, weights, v, total);
    else if (c->math->mode == NN_MATH_SHADOW)
        add_shadow_of_rounded_product(c, weights, v, total);
    else
        add_rounded_product(c, weights, v, steps, total);
}

void nn_add_diagonal_product(const nn_call *c, const nn_tensor *weights, nn_vector v,
                             nn_vector total)
{
    for (size_t i = 0; i < total.size; i++) {
        nn_real product = nn_mul(c->math, nn_weight_at(c, weights, i), v.at[i]);
        total.at[i] = nn_add(c->math, total.at[i], product);
    }
}

nn_real nn_activate_gate(const nn_math *math, nn_real x, nn_activation activation)
{
    nn_real y = nn_activate(math, x, activation);
    /* Vector libraries approximate the logistic function with an absolute error. */
    return activation == NN_ACTIVATION_SIGMOID ? nn_widen(math, y, 4, 1) : y;
}

void nn_activate_vector(const nn_math *math, nn_vector v, nn_activation activation)
{
    for (size_t i = 0; i < v.size; i++)
        v.at[i] = nn_activate_gate(math, v.at[i], activation);
}
