/* Fewer bits than the layer should have: in its storage, its multiplier, its weights or its sums.
 */
#include "validate/diff/explain/causes/candidate.h"

void nn_propose_reduced_precision(nn_search *q)
{
    nn_variant variant = q->operands;
    variant.precision = q->actual ? nn_shown_format(q->actual) : NN_FORMAT_UNSET;
    if (variant.precision && variant.precision != q->sound->format)
        nn_test_variant(q, &variant, "computes in %s, which is not the declared precision",
                        nn_format_name(variant.precision));
}

/* Their order is not known, so only the size and the evenness of the errors tell. Far smaller ones,
 * or ones in a few values, would fit the bounds too. */
void nn_propose_narrow_sums(nn_search *q)
{
    static const nn_format formats[] = {NN_FORMAT_F16, NN_FORMAT_BF16};
    for (size_t k = 0;
         k < NN_LENGTH(formats) && q->is_direct && q->sound->format && nn_is_exact(q->accuracy);
         k++) {
        nn_accuracy narrow = *q->accuracy;
        narrow.inside = formats[k];
        narrow.channel_spread = 2;
        narrow.gain = 4 * nn_unit_roundoff(formats[k], NN_NEAREST_EVEN);
        narrow.bias = 0.25;
        /* A result that went through such a register has no more digits than that. */
        nn_format shown = q->actual->type == NN_F32 ? nn_shown_format(q->actual) : q->sound->format;
        if (shown && nn_fraction_bits(shown) <= nn_fraction_bits(formats[k]) && q->sound->terms > 0)
            nn_test_noise(q, &narrow, "kept its sums in %s", k == 0 ? "float16" : "bfloat16");
    }
}

static double with_bits(double value, int bits, bool cuts)
{
    int exponent;
    double scaled = ldexp(frexp(value, &exponent), bits);
    return ldexp(cuts ? trunc(scaled) : nearbyint(scaled), exponent - bits);
}

/* 15 bits and a sign are sound. A measured NPU's own gain is about that of 11, and so is
 * the change that a shorter one makes where its last bits are 0. */
void nn_propose_short_multiplier(nn_search *q)
{
    const double *multipliers = q->sound->multipliers;
    for (int bits = 3; multipliers && bits <= 14; bits++)
        for (int cuts = 0; cuts < 2; cuts++) {
            nn_estimate *e = nn_draft_of(q, q->sound);
            double most = 0;
            for (size_t c = 0; e && c < e->channels; c++) {
                double gain = multipliers[c] != 0
                                  ? with_bits(multipliers[c], bits, cuts) / multipliers[c]
                                  : 1;
                most = fmax(most, fabs(gain - 1));
                for (size_t i = c; i < e->count; i += e->channels)
                    e->at[i].value = e->zero + gain * (e->at[i].value - e->zero);
            }
            if (!q->has_own_gain || most > 0x1p-10)
                nn_test_estimate(q, e, "%s its multiplier to %d bits", cuts ? "cuts" : "rounds",
                                 bits);
        }
}

static size_t channel_of_weight(const nn_search *q, size_t i)
{
    size_t channels = q->whole->channels;
    bool is_last =
        q->op->family == NN_FAMILY_DEPTHWISE_CONV ||
        (q->op->family == NN_FAMILY_BATCH_MATMUL && !q->operands.params.linear.transpose_w);
    return is_last ? i % channels : i / (nn_count(&q->operands.in[1]) / channels);
}

static void test_float_weights(nn_search *q, nn_variant *variant)
{
    const nn_tensor *w = &q->operands.in[1];
    size_t channels = q->whole->channels, count = nn_count(w);
    double *peaks = nn_arena_alloc(q->arena, channels, sizeof *peaks), peak = 0;
    nn_real *values = variant->in[1].data;
    for (size_t i = 0; peaks && i < count; i++) {
        double *own = &peaks[channel_of_weight(q, i)];
        *own = fmax(*own, fabs(nn_operand_at(q, w, i)));
        peak = fmax(peak, *own);
    }
    for (int way = 0; peaks && way < 2; way++) {
        for (size_t i = 0; i < count; i++) {
            double step = (way == 0 ? peaks[channel_of_weight(q, i)] : peak) / 127;
            values[i] = nn_exact(step > 0 ? nearbyint(nn_operand_at(q, w, i) / step) * step : 0);
        }
        nn_test_estimate(q, nn_recompute(q, variant), "rounds its weights to 8 bits, with %s",
                         way == 0 ? "a scale for each channel" : "one scale");
    }
    static const nn_format formats[] = {NN_FORMAT_F16, NN_FORMAT_BF16, NN_FORMAT_E4M3,
                                        NN_FORMAT_E5M2};
    for (size_t k = 0; k < NN_LENGTH(formats); k++) {
        if (nn_fraction_bits(formats[k]) >= nn_fraction_bits(q->sound->format))
            continue;
        for (size_t i = 0; i < count; i++)
            values[i] = nn_exact(nn_round(nn_operand_at(q, w, i), formats[k], NN_NEAREST_EVEN));
        nn_test_estimate(q, nn_recompute(q, variant), "rounds its weights to %s",
                         nn_label_of_format(formats[k]).text);
    }
}

void nn_propose_short_weights(nn_search *q)
{
    const nn_tensor *w = &q->operands.in[1];
    nn_variant variant = q->operands;
    if (q->op->family > NN_FAMILY_BATCH_MATMUL || !nn_is_constant_operand(q, 1) || !q->is_direct ||
        nn_packed_weights(q->call.replay->graph, q->call.node) ||
        nn_count(w) % q->whole->channels != 0 ||
        nn_is_integer(w) == (q->sound->format != NN_FORMAT_UNSET))
        return;
    variant.in[1] = nn_is_integer(w) ? *w : (nn_tensor){NN_SHADOW, w->shape};
    if (!nn_search_alloc(q, &variant.in[1]))
        return;
    if (!nn_is_integer(w))
        test_float_weights(q, &variant);
    for (int lost = 1; nn_types[w->type].size == 1 && lost <= 4 && !nn_search_is_over(q); lost++) {
        for (size_t i = 0, count = nn_count(w); i < count; i++)
            ((uint8_t *)variant.in[1].data)[i] =
                (uint8_t)(((const uint8_t *)w->data)[i] >> lost << lost);
        nn_test_variant(q, &variant, "keeps only the top %d bits of its weights", 8 - lost);
    }
}

/* Operands in a format that the other layers do not show. */
void nn_propose_short_operands(nn_search *q)
{
    static const char *const names[] = {"tf32", "f16", "bf16", "bfp16", "e4m3", "e5m2"};
    nn_profile profile = *q->profile;
    nn_variant variant = q->operands;
    variant.profile = &profile;
    for (size_t k = 0; k < NN_LENGTH(names) && q->sound->format &&
                       q->op->family <= NN_FAMILY_BATCH_MATMUL && q->is_direct;
         k++)
        if (nn_parse_operands(names[k], &profile.matrix.operands))
            nn_test_estimate(q, nn_recompute(q, &variant), "rounds its operands to %s", names[k]);
}
