/* Bugs in how a layer reads its weights and its bias. */
#include "validate/diff/explain/causes/candidate.h"

enum { INPUT, WEIGHTS, BIAS };

static bool has_weights(const nn_search *q)
{
    nn_strip strip;
    size_t count;
    return nn_weights_of_channel(q->op, &q->operands.in[WEIGHTS], 0, &strip, &count);
}

static bool drop_bias(const nn_search *q, nn_variant *variant)
{
    *variant = q->operands;
    variant->in[BIAS].data = NULL;
    return has_weights(q) && q->operands.in[BIAS].data;
}

nn_estimate *nn_without_bias(nn_search *q)
{
    nn_variant variant;
    return drop_bias(q, &variant) ? nn_recompute(q, &variant) : NULL;
}

void nn_propose_bias_dropped(nn_search *q)
{
    nn_variant variant;
    if (drop_bias(q, &variant))
        nn_test_variant(q, &variant, "leaves out its bias");
}

/* Sparse or external weights that were never loaded. */
void nn_propose_weights_lost(nn_search *q)
{
    nn_variant variant = q->operands;
    nn_tensor *weights = &variant.in[WEIGHTS];
    if (!has_weights(q) || weights->type == NN_PACKED || !nn_search_alloc(q, weights))
        return;
    nn_store_zeros(weights, 0, nn_count(weights));
    if (variant.in[BIAS].data)
        nn_test_variant(q, &variant, "leaves every term out of its sums, and gives its bias alone");
}

void nn_propose_bias_scale(nn_search *q)
{
    const nn_tensor *weights = &q->operands.in[WEIGHTS];
    const nn_estimate *bare = nn_without_bias(q);
    nn_estimate *e = weights->quant.channels == q->sound->channels ? nn_draft_of(q, bare) : NULL;
    for (size_t i = 0; e && i < e->count; i++)
        e->at[i].value += (q->sound->at[i].value - bare->at[i].value) * nn_scale_of(weights, 0) /
                          nn_scale_of(weights, i % e->channels);
    nn_test_estimate(q, e, "reads every bias with the scale of channel 0");

    if (!bare)
        return;
    double gain = nn_fit_blend(q, bare, q->sound);
    nn_test_estimate(q, nn_draft_blend(q, bare, q->sound, gain), "multiplies its bias by %s",
                     nn_told_apart(gain, 1).first);
}

void nn_propose_one_weight_scale(nn_search *q)
{
    const nn_quant *quant = &q->operands.in[WEIGHTS].quant;
    if (!has_weights(q) || quant->channels < 2)
        return;
    float largest = 0;
    for (size_t c = 0; c < quant->channels; c++)
        largest = fmaxf(largest, quant->scales[c]);
    const struct {
        float scale;
        const char *name;
    } choices[] = {{quant->scales[0], "first"},
                   {largest, "largest"},
                   {quant->scales[quant->channels - 1], "last"}};
    for (size_t k = 0; k < NN_LENGTH(choices); k++) {
        nn_variant variant = q->operands;
        variant.in[WEIGHTS].quant =
            (nn_quant){.scale = choices[k].scale, .zero_point = quant->zero_point};
        nn_test_variant(q, &variant, "uses the %s of its %zu weight scales for every channel",
                        choices[k].name, quant->channels);
    }
}

void nn_propose_weights_transposed(nn_search *q)
{
    const nn_tensor *weights = &q->operands.in[WEIGHTS];
    bool is_filter = weights->shape.rank == 4;
    if (!has_weights(q) || (!is_filter && weights->shape.rank != 2))
        return;
    const int *order = is_filter ? (const int[]){0, 2, 1, 3} : (const int[]){1, 0};
    nn_variant variant = q->operands;
    if (nn_misread(q, weights, order, false, &variant.in[WEIGHTS]))
        nn_test_variant(q, &variant,
                        is_filter ? "swaps the height and width of its kernel"
                                  : "reads its weights transposed");
}
