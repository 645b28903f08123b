/* Integer accumulators of any width, which wrap or saturate. */
#include "kernels/sum.h"

static int64_t wrapping_add(int64_t a, int64_t b)
{
    return nn_wrap((int64_t)((uint64_t)a + (uint64_t)b), 64);
}

static int64_t fit_register(int64_t value, int bits, bool saturates)
{
    int64_t largest = INT64_MAX >> (64 - bits);
    return saturates ? nn_clamp_int(value, -largest - 1, largest) : nn_wrap(value, bits);
}

static int64_t accumulate(const nn_int_sum *sum, int64_t term)
{
    bool overflows = term > 0 ? sum->total > INT64_MAX - term : sum->total < INT64_MIN - term;
    int64_t total = wrapping_add(sum->total, term);
    if (sum->saturates && overflows)
        total = term > 0 ? INT64_MAX : INT64_MIN;
    return fit_register(total, sum->bits, sum->saturates);
}

nn_int_sum nn_int_sum_start(const nn_profile *profile, nn_type type, int64_t bias)
{
    const nn_integer_rules *rules = &profile->integer;
    nn_int_sum sum = {.bias = bias,
                      .bits = rules->accumulator_bits,
                      .product_bits = rules->product_bits,
                      .saturates = rules->saturates};
    if (sum.bits == 0)
        sum.bits = nn_types[type].size == 2 || nn_types[type].size == 8 ? 64 : 32;
    if (profile->order.bias_first) {
        sum.total = accumulate(&sum, bias);
        sum.bias = 0;
    }
    return sum;
}

void nn_int_sum_mac(nn_int_sum *sum, int64_t a, int64_t b)
{
    int64_t product = (int64_t)((uint64_t)a * (uint64_t)b);
    if (sum->product_bits > 0)
        product = fit_register(product, sum->product_bits, sum->saturates);
    sum->total = sum->saturates ? accumulate(sum, product) : wrapping_add(sum->total, product);
}

static int64_t zero_point_along(nn_strip strip)
{
    const nn_tensor *t = strip.tensor;
    return nn_zero_point_of(t, t->quant.zero_points ? nn_channel_of(t, strip.first) : 0);
}

/* Flipping the top bit turns int8 into uint8 plus 128, so one loop serves both. */
static uint64_t dot_of_bytes(nn_strip a, nn_strip b, size_t count)
{
    const uint8_t *x = (const uint8_t *)a.tensor->data + a.first;
    const uint8_t *y = (const uint8_t *)b.tensor->data + b.first;
    unsigned x_flip = a.tensor->type == NN_I8 ? 128 : 0, y_flip = b.tensor->type == NN_I8 ? 128 : 0;
    uint64_t x_zero = (uint64_t)(zero_point_along(a) + x_flip);
    uint64_t y_zero = (uint64_t)(zero_point_along(b) + y_flip);
    uint64_t total = 0;
    for (size_t k = 0; k < count; k++)
        total += ((x[k * a.stride] ^ x_flip) - x_zero) * ((y[k * b.stride] ^ y_flip) - y_zero);
    return total;
}

void nn_int_sum_dot(nn_int_sum *sum, nn_strip a, nn_strip b, size_t count)
{
    const unsigned bytes = NN_BIT(NN_I8) | NN_BIT(NN_U8);
    if (count == 0)
        return;
    if (!sum->saturates && sum->product_bits == 0 && nn_type_in(a.tensor->type, bytes) &&
        nn_type_in(b.tensor->type, bytes)) {
        sum->total = wrapping_add(sum->total, (int64_t)dot_of_bytes(a, b, count));
        return;
    }
    int64_t a_zero = zero_point_along(a), b_zero = zero_point_along(b);
    for (size_t k = 0; k < count; k++)
        nn_int_sum_mac(sum, wrapping_add(nn_int_at(a.tensor, a.first + k * a.stride), -a_zero),
                       wrapping_add(nn_int_at(b.tensor, b.first + k * b.stride), -b_zero));
}

int64_t nn_int_sum_total(const nn_int_sum *sum)
{
    return accumulate(sum, sum->bias);
}
