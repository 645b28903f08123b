/* Quantized layers whose results hang on the rounding rule, the multiplier and the accumulator. */
#include "validate/probe/experiments.h"

#include "validate/generate/random.h"

#include <math.h>

/* Where a result goes from one step to the next, under rules that round, that cut off, and that
 * round twice. */
typedef enum { AT_HALF, AT_WHOLE, BELOW_HALF, EDGE_COUNT } edge;

enum { LARGEST_RESULT = 100 };

static double random_edge(edge kind, double multiplier, uint64_t *random)
{
    int exponent;
    frexp(multiplier, &exponent);
    double whole = (double)nn_next_whole(random, LARGEST_RESULT / 4, LARGEST_RESULT);
    if (kind == BELOW_HALF)
        return whole + 0.5 - ldexp(0.5, exponent);
    return nn_next_sign(random) * (whole + (kind == AT_HALF ? 0.5 : 0));
}

/* Each sum is its channel's bias and -1, 0, 1 or 2, so that it fits any accumulator. */
static nn_status add_counting(const nn_specimen *s, size_t channels, nn_experiments *list,
                              nn_lone_layer **layer)
{
    bool is_depthwise = s->family == NN_FAMILY_DEPTHWISE_CONV;
    NN_TRY(nn_add_experiment(s, (nn_layer_size){2, 2, 8, channels, is_depthwise ? 3 : 1},
                             NN_SHOWS_ROUNDING, list, layer));
    nn_lone_layer *l = *layer;
    for (size_t i = 0; i < nn_count(&l->x); i++) {
        size_t position = i / nn_last_dim(&l->x);
        nn_set_centred(&l->x, i, (double)position - 1);
    }
    for (size_t c = 0; c < channels; c++)
        nn_set_centred(&l->w, nn_weight_place(l, c, nn_weight_count(l) / 2), 1);
    return NN_OK;
}

/* Multipliers that every width holds, and sums that fall on exact ties. 63 channels leave a tail
 * behind groups of any size. */
static nn_status add_ties(const nn_specimen *s, nn_experiments *list)
{
    static const double multipliers[] = {0.25, 0.5, 0.03125, 0.375};
    for (size_t k = 0; k < NN_LENGTH(multipliers); k++) {
        nn_lone_layer *l;
        NN_TRY(add_counting(s, 63, list, &l));
        l->x.quant.scale = l->y.quant.scale = 0.0625F;
        for (size_t c = 0; c < nn_last_dim(&l->y); c++) {
            double tie = random_edge(AT_HALF, multipliers[k], &list->random);
            nn_set_multiplier(l, c, multipliers[k]);
            nn_set_centred(&l->bias, c, (k == 0 ? -fabs(tie) : tie) / multipliers[k]);
        }
    }
    return NN_OK;
}

/* Seeks a scale and a sum whose product misses an edge by some 2^-35 of itself. The result then
 * tells whether the device's multiplier is above or below the true one, and each width of
 * multiplier has its own pattern of such answers. */
static double tune(nn_lone_layer *l, size_t channel, edge kind, uint64_t *random)
{
    enum { DRAWS = 1024 };
    double ratio = (double)l->x.quant.scale / l->y.quant.scale, least = INFINITY, best = 0;
    for (int draw = 0; draw < DRAWS; draw++) {
        double rough = 0.51 + 0.48 * nn_next_fraction(random);
        rough = ldexp(rough, -(int)nn_next_whole(random, 2, 6));
        double result = random_edge(kind, rough, random), sum = round(result / rough);
        double wanted = result / sum, miss = fabs((float)(wanted / ratio) * ratio / wanted - 1);
        if (miss < least) {
            least = miss;
            best = wanted;
            nn_set_centred(&l->bias, channel, sum);
        }
    }
    nn_set_multiplier(l, channel, best);
    return best;
}

/* An answer tells two widths apart with a chance of a half, and each edge gets at least sixteen. */
static nn_status add_near_ties(const nn_specimen *s, nn_experiments *list)
{
    enum { ANSWERS = 16 * EDGE_COUNT };
    for (size_t k = 0; k < (s->is_by_channel ? 3 : ANSWERS); k++) {
        nn_lone_layer *l;
        double multiplier = 0;
        NN_TRY(add_counting(s, s->is_by_channel ? 96 : 32, list, &l));
        l->x.quant.scale = (float)((1 + nn_next_fraction(&list->random)) / 32);
        l->y.quant.scale = (float)((1 + nn_next_fraction(&list->random)) / 16);
        for (size_t c = 0; c < nn_last_dim(&l->y); c++) {
            edge kind = (edge)((k + c) % EDGE_COUNT);
            if (c == 0 || s->is_by_channel)
                multiplier = tune(l, c, kind, &list->random);
            else
                nn_set_centred(&l->bias, c,
                               random_edge(kind, multiplier, &list->random) / multiplier);
        }
    }
    return NN_OK;
}

/* Seeks a scale for which two derivations round to neighbouring multipliers of the dialect's width,
 * and a sum whose result they put on either side of an edge. */
static void tune_apart(nn_lone_layer *l, size_t channel, nn_dialect one, nn_dialect other,
                       uint64_t *random)
{
    enum { DRAWS = 256 };
    edge kind = one.rule == NN_RULE_FLOOR || one.rule == NN_RULE_TRUNCATE ? AT_WHOLE
                : one.rule <= NN_RULE_DOUBLE_UP                           ? BELOW_HALF
                                                                          : AT_HALF;
    for (int draw = 0; draw < DRAWS; draw++) {
        double rough = ldexp(0.51 + 0.48 * nn_next_fraction(random), -4);
        double result = random_edge(kind, rough, random), sum = round(result / rough);
        double place = ldexp(1, -3 - one.multiplier_bits);
        nn_set_multiplier(l, channel, (floor(result / sum / place) + 0.5) * place);
        nn_set_centred(&l->bias, channel, sum);
        float x = l->x.quant.scale, w = nn_scale_of(&l->w, channel), y = l->y.quant.scale;
        if (nn_dialect_multiplier(&one, x, w, y).mantissa !=
            nn_dialect_multiplier(&other, x, w, y).mantissa)
            return;
    }
}

nn_status nn_design_derivations(const nn_specimen *s, const nn_profile *profile,
                                nn_experiments *list)
{
    enum { LAYERS = 9, FLOAT32_BITS = 25 };
    bool is_wide = nn_types[s->type].size > 1 && s->bias_type != NN_I64;
    nn_dialect one = *nn_dialect_of(profile, s->family, is_wide ? NN_I8 : s->type), other = one;
    if (!nn_has_weights(s->family) || nn_type_in(s->type, NN_FLOATS) || one.multiplier_bits == 0 ||
        one.multiplier_bits > FLOAT32_BITS)
        return NN_OK;
    for (int k = 0; k < LAYERS; k++) {
        nn_lone_layer *l;
        NN_TRY(add_counting(s, 32, list, &l));
        l->x.quant.scale = (float)((1 + nn_next_fraction(&list->random)) / 32);
        l->y.quant.scale = (float)((1 + nn_next_fraction(&list->random)) / 16);
        one.derivation = (nn_derivation)(k % 3);
        other.derivation = (nn_derivation)((k + 1) % 3);
        for (size_t c = 0; c < (s->is_by_channel ? nn_last_dim(&l->y) : 1); c++)
            tune_apart(l, c, one, other, &list->random);
    }
    return NN_OK;
}

/* Sums of up to `bits` bits and a sign, and an output that shows their top. The channels take
 * turns: terms of any sign, of one sign, and first of one sign and then of the other. */
static nn_status add_large_sums(const nn_specimen *s, int bits, nn_experiments *list)
{
    uint64_t *random = &list->random;
    nn_lone_layer *l;
    NN_TRY(nn_add_experiment(s, (nn_layer_size){3, 3, 32, 12, 3}, NN_SHOWS_SUMS, list, &l));
    size_t terms = nn_weight_count(l);
    double x = nn_centred_reach(&l->x), w = nn_centred_reach(&l->w), top = ldexp(1, bits);
    double share = fmin(1, sqrt(top / (x * w * (double)terms))), side = nn_next_sign(random);
    for (size_t i = 0; i < nn_count(&l->x); i++)
        nn_set_centred(&l->x, i, x * share * (0.5 + nn_next_fraction(random) / 2));
    l->x.quant.scale = l->y.quant.scale = 0.0625F;
    for (size_t c = 0; c < nn_last_dim(&l->y); c++) {
        for (size_t k = 0; k < terms; k++) {
            double sign = c % 3 == 0 ? nn_next_sign(random) : c % 3 == 1 || k < terms / 2 ? 1 : -1;
            nn_set_centred(&l->w, nn_weight_place(l, c, k),
                           (c % 2 ? side : -side) * sign * w * share *
                               (0.5 + nn_next_fraction(random) / 2));
        }
        nn_set_centred(&l->bias, c,
                       top * (1.4 * nn_next_fraction(random) - 0.7) * (c % 3 == 1 ? 0.6 : 1));
        nn_set_multiplier(l, c, nn_centred_reach(&l->y) * 0.9 / top);
    }
    return NN_OK;
}

static nn_status add_elementwise(const nn_specimen *s, nn_experiments *list)
{
    static const float ratios[][2] = {{0.5F, 0.25F}, {0.125F, 0.375F}};
    for (size_t k = 0; k < NN_LENGTH(ratios); k++) {
        nn_lone_layer *l;
        NN_TRY(nn_add_experiment(s, (nn_layer_size){3, 7, 0, 23}, NN_SHOWS_ROUNDING, list, &l));
        l->x.quant.scale = ratios[k][0];
        l->w.quant.scale = ratios[k][1];
        double reach = s->family == NN_FAMILY_MUL ? 24 : LARGEST_RESULT;
        for (size_t i = 0; i < nn_count(&l->x); i++) {
            nn_set_centred(&l->x, i, reach * (2 * nn_next_fraction(&list->random) - 1));
            nn_set_centred(&l->w, i, reach * (2 * nn_next_fraction(&list->random) - 1));
        }
    }
    /* Their multipliers cannot be tuned one by one, so it takes many values. */
    for (int k = 0; k < 4; k++)
        NN_TRY(nn_design_random(s, list));
    return NN_OK;
}

nn_status nn_design_integer(const nn_specimen *s, nn_experiments *list)
{
    if (!nn_has_weights(s->family))
        return add_elementwise(s, list);
    NN_TRY(add_ties(s, list));
    NN_TRY(add_near_ties(s, list));
    for (int bits = 13; bits <= (s->bias_type == NN_I64 ? 41 : 31); bits += 2)
        NN_TRY(add_large_sums(s, bits, list));
    return NN_OK;
}
