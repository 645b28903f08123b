#include "kernels/linear/linear.h"

nn_status nn_plan_linear(nn_setup *s, nn_linear_plan **plan)
{
    const nn_linear_form *form = s->op->detail;
    const nn_tensor *bias = s->in[NN_LINEAR_BIAS];
    NN_TRY(nn_require_type(s, s->in[NN_LINEAR_WEIGHTS], NN_NUMBERS | NN_BIT(NN_PACKED),
                           "the weight tensor"));
    NN_TRY(nn_require_type(s, bias, NN_NUMBERS, "the bias"));
    NN_TRY(nn_require_type(s, s->out[0], NN_NUMBERS, "the output"));

    NN_NEW(s->arena, s->error, *plan, 1);
    NN_TRY(form->plan(s, *plan));
    NN_REQUIRE(s, !bias || nn_count(bias) == (*plan)->channels,
               "%zu biases for %zu output channels", nn_count(bias), (*plan)->channels);
    s->state = *plan;
    return NN_OK;
}

bool nn_scales_follow_channels(const nn_tensor *w, const nn_linear_plan *plan)
{
    return w->quant.channels <= 1 ||
           (w->quant.axis == plan->channel_axis && w->quant.channels == plan->channels);
}

/* Whatever is left, such as a float bias or a fused tanh, is computed in real numbers. */
static bool suits_integer_kernel(const nn_setup *s, const nn_linear_plan *plan)
{
    const nn_tensor *x = s->in[NN_LINEAR_X], *w = s->in[NN_LINEAR_WEIGHTS];
    const nn_tensor *bias = s->in[NN_LINEAR_BIAS];
    return nn_is_integer(w) && nn_is_integer(s->out[0]) && (!bias || nn_is_integer(bias)) &&
           x->quant.channels == 0 && s->out[0]->quant.channels == 0 &&
           nn_scales_follow_channels(w, plan) && s->params->activation <= NN_ACTIVATION_RELU6;
}

nn_status nn_prepare_linear(nn_setup *s)
{
    nn_linear_plan *plan = NULL;
    NN_TRY(nn_plan_linear(s, &plan));
    if (s->lane == NN_INTEGER_LANE && !suits_integer_kernel(s, plan))
        s->lane = NN_REAL_LANE;
    return s->lane == NN_INTEGER_LANE ? nn_plan_linear_rescale(s, plan) : NN_OK;
}

size_t nn_linear_factors(const nn_setup *s, nn_factor *list)
{
    const nn_linear_plan *plan = s->state;
    const nn_tensor *x = s->in[NN_LINEAR_X];
    list[0] = (nn_factor){NN_LINEAR_X, plan->groups > 1 ? nn_last_dim(x) : plan->depth, 1};
    list[1] = (nn_factor){NN_LINEAR_WEIGHTS, plan->depth, 1};
    if (s->op->family == NN_FAMILY_BATCH_MATMUL) {
        list[0].stride = s->params->linear.transpose_x ? nn_last_dim(x) : 1;
        list[1].stride = s->params->linear.transpose_w ? 1 : plan->channels;
    }
    return 2;
}

nn_real nn_linear_real_bias(const nn_call *c, size_t channel)
{
    const nn_tensor *x = c->in[NN_LINEAR_X], *w = c->in[NN_LINEAR_WEIGHTS];
    const nn_tensor *bias = c->in[NN_LINEAR_BIAS];
    if (!nn_is_integer(bias) || x->quant.scale == 0 || !nn_is_quantized(w) ||
        !nn_scales_follow_channels(w, c->state))
        return nn_real_at(bias, channel);
    double unit = (double)x->quant.scale * nn_weight_scale(w, channel);
    return nn_exact((double)nn_int_at(bias, channel) * unit);
}

nn_real nn_linear_real_of(const nn_call *c, const nn_tensor *x, size_t i)
{
    const nn_linear_form *form = c->op->detail;
    const nn_linear_plan *plan = c->state;
    nn_sum sum;
    nn_sum_start_products(&sum, c->math);
    if (c->in[NN_LINEAR_BIAS])
        nn_sum_bias(&sum, nn_linear_real_bias(c, i % plan->channels));
    form->products(c, i, &(nn_products){x, c->in[NN_LINEAR_WEIGHTS], .real = &sum});
    return nn_activate(c->math, nn_sum_total(&sum), c->params->activation);
}

nn_real nn_linear_real_at(const nn_call *c, size_t i)
{
    return nn_linear_real_of(c, c->in[NN_LINEAR_X], i);
}

int64_t nn_linear_accumulator_at(const nn_call *c, size_t i)
{
    const nn_linear_form *form = c->op->detail;
    const nn_linear_plan *plan = c->state;
    const nn_tensor *bias = c->in[NN_LINEAR_BIAS];
    nn_int_sum sum = nn_int_sum_start(c->profile, plan->sum_type,
                                      bias ? nn_int_at(bias, i % plan->channels) : 0);
    form->products(c, i,
                   &(nn_products){c->in[NN_LINEAR_X], c->in[NN_LINEAR_WEIGHTS], .integer = &sum});
    return nn_int_sum_total(&sum);
}
