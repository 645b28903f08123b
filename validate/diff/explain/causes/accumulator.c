/* Integer sums that do not fit their register. */
#include "validate/diff/explain/causes/candidate.h"

#include "kernels/registry.h"
#include "kernels/spatial/window.h"

static int64_t sum_at(const nn_estimate *e, size_t i)
{
    return nn_to_int(round((e->at[i].value - e->zero) / e->multipliers[i % e->channels]));
}

static int bits_of_sums(const nn_estimate *e)
{
    int64_t magnitudes = 0;
    int bits = 1;
    for (size_t i = 0; e && e->multipliers && i < e->count; i++)
        magnitudes |= sum_at(e, i) < 0 ? ~sum_at(e, i) : sum_at(e, i);
    for (; magnitudes != 0; magnitudes >>= 1)
        bits++;
    return bits;
}

/* The sound estimate, after the sums of `summed` have gone through a register of this width. */
static nn_estimate *through_register(nn_search *q, const nn_estimate *summed, int bits, bool wraps)
{
    nn_estimate *e = nn_draft_of(q, q->sound);
    int64_t max = (INT64_C(1) << (bits - 1)) - 1;
    for (size_t i = 0; e && i < e->count; i++) {
        int64_t sum = sum_at(summed, i);
        int64_t kept = wraps ? nn_wrap(sum, bits) : nn_clamp_int(sum, -max - 1, max);
        e->at[i].value += ((double)kept - (double)sum) * e->multipliers[i % e->channels];
    }
    return e;
}

static void propose_register(nn_search *q, bool wraps)
{
    if (!q->sound->multipliers)
        return;
    const char *verb = wraps ? "wraps" : "saturates";
    const nn_estimate *bare = nn_without_bias(q);
    int whole = bits_of_sums(q->sound), products = bits_of_sums(bare);
    for (int bits = 16; bits <= 32; bits++) {
        if (whole > bits)
            nn_test_estimate(q, through_register(q, q->sound, bits, wraps),
                             "%s its sums at %d bits", verb, bits);
        if (products > bits)
            nn_test_estimate(q, through_register(q, bare, bits, wraps),
                             "%s its sums at %d bits, before adding the bias", verb, bits);
    }
}

void nn_propose_accumulator_saturated(nn_search *q)
{
    propose_register(q, false);
}

void nn_propose_accumulator_wrapped(nn_search *q)
{
    propose_register(q, true);
}

/* A sum may leave the register's range and come back, so its end does not tell the width. The first
 * width that changes no result ends the search. */
void nn_propose_saturating_adder(nn_search *q)
{
    nn_tensor *sound, *narrow;
    if (!q->sound->multipliers || bits_of_sums(q->sound) < 16)
        return;
    nn_profile profile = *q->profile;
    nn_variant variant = q->operands;
    variant.profile = &profile;
    if (!nn_search_allows(q, nn_call_run(&q->call, &variant, q->arena, &sound)))
        return;
    profile.integer.saturates = true;
    bool has_taps = q->op == &nn_op_conv_2d && nn_span(&q->operands.in[1].shape, 1, 3) > 1;
    for (int order = 0; order < (has_taps ? 4 : 2); order++) {
        profile.order.bias_first = order & 1;
        profile.order.channels_outermost = order & 2;
        for (int bits = 16; bits < 32 && !nn_search_is_over(q); bits++) {
            profile.integer.accumulator_bits = bits;
            if (!nn_search_allows(q, nn_call_run(&q->call, &variant, q->arena, &narrow)) ||
                nn_same_bits(&narrow[q->output], &sound[q->output]))
                break;
            nn_test_variant(q, &variant, "saturates its sums at %d bits after every product%s%s",
                            bits, order & 1 ? ", starting from the bias" : "",
                            order & 2 ? ", going channel by channel" : "");
        }
    }
}

/* What x86's pmaddubsw loses of one run of channels: it adds each two products in int16. */
static int64_t lost_in_pairs(const nn_tensor *x, size_t first, const int8_t *weights, size_t stride,
                             size_t count)
{
    int64_t lost = 0, shift = x->type == NN_I8 ? 128 : 0;
    for (size_t k = 0; k + 1 < count; k += 2) {
        int64_t pair = (nn_int_at(x, first + k) + shift) * weights[k * stride] +
                       (nn_int_at(x, first + k + 1) + shift) * weights[(k + 1) * stride];
        lost += nn_clamp_int(pair, INT16_MIN, INT16_MAX) - pair;
    }
    return lost;
}

static int64_t lost_in_window(const nn_tensor *x, const nn_tensor *w, const nn_geometry *g,
                              nn_pixel out)
{
    nn_taps rows = nn_taps_at(&g->rows, out.row), columns = nn_taps_at(&g->columns, out.column);
    int64_t lost = 0;
    for (size_t r = 0; r < rows.count; r++)
        for (size_t c = 0; c < columns.count; c++) {
            nn_pixel cell = {out.batch, rows.cell + r * g->rows.dilation,
                             columns.cell + c * g->columns.dilation, 0};
            nn_pixel tap = {out.channel, rows.first + r, columns.first + c, 0};
            lost += lost_in_pairs(x, nn_pixel_index(&x->shape, cell),
                                  (const int8_t *)w->data + nn_pixel_index(&w->shape, tap), 1,
                                  w->shape.dim[3]);
        }
    return lost;
}

/* The operand in its 8 bits, from before any node that takes its zero point off. */
static const nn_tensor *byte_operand(const nn_search *q, size_t i)
{
    const nn_tensor *operand = &q->operands.in[i];
    if (nn_types[operand->type].size == 1 || i >= q->call.layer->in.count ||
        q->call.layer->in.id[i] == NN_OMITTED)
        return operand;
    const nn_tensor *given =
        q->call.inputs[i] ? q->call.inputs[i] : nn_call_planned(&q->call, q->call.layer->in.id[i]);
    return given->data && nn_same_shape(&given->shape, &operand->shape) ? given : operand;
}

void nn_propose_pair_saturation(nn_search *q)
{
    const nn_tensor *x = byte_operand(q, 0), *w = byte_operand(q, 1);
    const nn_linear_params *linear = &q->operands.params.linear;
    bool is_matrix = q->op == &nn_op_batch_matmul && w->shape.rank == 2 && !linear->transpose_x;
    bool is_dense = is_matrix || q->op == &nn_op_fully_connected,
         goes_down = is_matrix && !linear->transpose_w;
    bool gives_sums = q->sound->like.type == NN_I32 && !nn_is_quantized(&q->sound->like);
    nn_geometry g = {0};
    if (!(q->sound->multipliers || gives_sums) || w->type != NN_I8 || nn_types[x->type].size != 1 ||
        (!is_dense && (q->op != &nn_op_conv_2d || nn_last_dim(x) != nn_last_dim(w) ||
                       !nn_find_window(q, &g) || !q->writes_in_place)))
        return;
    nn_estimate *e = nn_draft_of(q, q->sound);
    size_t depth = is_matrix ? nn_last_dim(x) : nn_last_dim(w);
    for (size_t i = 0; e && i < e->count; i++) {
        size_t unit = i % e->channels, place = nn_whole_index(q, i);
        const int8_t *weights = (const int8_t *)w->data + (goes_down ? unit : unit * depth);
        int64_t lost = is_dense
                           ? lost_in_pairs(x, place / e->channels * depth, weights,
                                           goes_down ? e->channels : 1, depth)
                           : lost_in_window(x, w, &g, nn_pixel_at(&q->whole->like.shape, place));
        e->at[i].value += (double)lost * (gives_sums ? 1 : e->multipliers[unit]);
    }
    nn_test_estimate(q, e, "saturates each pair of products at 16 bits, as x86 does without VNNI");
}
