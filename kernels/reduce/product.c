/* REDUCE_PROD (x, axes?; keep_dims). LiteRT's integer kernel spreads the output's scale over the
 * factors, and rounds to a whole number after each. */
#include "bf16/elementary.h"
#include "kernels/reduce/reduction.h"

typedef struct {
    nn_reduction plan;
    bool plain;
    nn_multiplier share;
} product_kernel;

static nn_status prepare_product(nn_setup *s)
{
    const nn_tensor *x = s->in[0], *y = s->out[0];
    product_kernel *k;
    NN_NEW(s->arena, s->error, k, 1);
    NN_TRY(nn_plan_reduction(s, &k->plan));
    s->state = k;
    k->plain = nn_is_plain(x) && nn_is_plain(y);
    if (k->plain)
        return NN_OK;
    if (k->plan.count > 0 && nn_suits_kernel(x, NN_SIGNED_QUANTIZED) &&
        nn_suits_kernel(y, NN_SIGNED_QUANTIZED)) {
        double root = nn_pow64(nn_scale_of(y, 0), 1 / (double)k->plan.count);
        k->share = nn_multiplier_of(nn_scale_of(x, 0) / root, NN_RULE_SINGLE, 16);
    } else {
        s->lane = NN_REAL_LANE;
    }
    return NN_OK;
}

static nn_real real_product_at(const nn_call *c, size_t i)
{
    const product_kernel *k = c->state;
    nn_real product = nn_exact(1);
    for (nn_visit v = nn_visit_start(&k->plan, i); v.left > 0; nn_visit_next(&v))
        product = nn_mul(c->math, product, nn_real_at(c->in[0], v.at));
    return product;
}

static int64_t scaled_by_share(const product_kernel *k, int64_t value)
{
    return nn_clamp_int(nn_scale(value, &k->share), INT32_MIN, INT32_MAX);
}

static int64_t integer_product_at(const nn_call *c, size_t i)
{
    const product_kernel *k = c->state;
    const nn_tensor *x = c->in[0], *y = c->out[0];
    int64_t product = 1;
    for (nn_visit v = nn_visit_start(&k->plan, i); v.left > 0; nn_visit_next(&v)) {
        product = nn_wrapping_mul(product, k->plain ? nn_int_at(x, v.at) : nn_centred_at(x, v.at));
        if (!k->plain && v.left < k->plan.count)
            product = scaled_by_share(k, product);
    }
    return k->plain ? nn_wrap_to(y->type, product)
                    : scaled_by_share(k, product) + y->quant.zero_point;
}

const nn_op nn_op_reduce_prod = {
    .name = "REDUCE_PROD",
    .inputs = {1, 2},
    .types = NN_NUMBERS,
    .family = NN_FAMILY_OTHER,
    .quantized_note = "LiteRT's kernel in int8 and int16; otherwise the real result, rounded once",
    .prepare = prepare_product,
    .real_at = real_product_at,
    .int_at = integer_product_at,
};
