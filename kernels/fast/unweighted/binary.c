/* Fast kernels of the operations on two inputs.
 *
 * On bytes, each dialect's chain of roundings lands where a float32 estimate does, except within a
 * small margin of a tie. The plain kernel computes those few, so one loop serves every dialect. */
#include "kernels/elementwise/binary.h"
#include "kernels/fast/unweighted/plans.h"

static nn_status plan_power(const nn_setup *s, nn_fast_plan *offer)
{
    const nn_tensor *exponent = s->in[1];
    nn_map map = {NN_MAP_CURVE};
    nn_map_constants *k = &map.constants;
    if (!exponent->data || nn_count(exponent) != 1 ||
        !nn_maps_floats(s, s->params->activation, &k->store))
        return NN_OK;
    double power = nn_real_at(exponent, 0).value;
    k->alpha = (float)power;
    bool is_whole = power >= 1 && power <= NN_MOST_WHOLE_POWER && power == floor(power);
    k->curve = is_whole ? NN_CURVE_WHOLE_POWER : NN_CURVE_POWER;
    map.kind = power == 2 ? NN_MAP_SQUARE : NN_MAP_CURVE;
    return isfinite(power) && k->alpha == power ? nn_accept_map(s, &map, offer) : NN_OK;
}

nn_status nn_plan_float_binary(const nn_setup *s, nn_fast_plan *offer)
{
    static const struct {
        const nn_op *op;
        nn_map_kind kind;
    } kinds[] = {
        {&nn_op_add, NN_MAP_ADD},         {&nn_op_sub, NN_MAP_SUB},
        {&nn_op_mul, NN_MAP_MUL},         {&nn_op_div, NN_MAP_DIV},
        {&nn_op_prelu, NN_MAP_PRELU},     {&nn_op_maximum, NN_MAP_MAXIMUM},
        {&nn_op_minimum, NN_MAP_MINIMUM}, {&nn_op_squared_difference, NN_MAP_SQUARED_DIFFERENCE},
    };
    for (size_t k = 0; k < NN_LENGTH(kinds); k++) {
        if (s->op != kinds[k].op || s->in[1]->type != s->in[0]->type)
            continue;
        nn_map map = {kinds[k].kind};
        if (nn_maps_floats(s, s->params->activation, &map.constants.store))
            return nn_accept_map(s, &map, offer);
    }
    return s->op == &nn_op_pow ? plan_power(s, offer) : NN_OK;
}

nn_status nn_plan_float_comparison(const nn_setup *s, nn_fast_plan *offer)
{
    if (s->op->prepare != nn_binary_prepare || !nn_type_in(s->in[0]->type, NN_MAPPED_FLOATS) ||
        s->in[1]->type != s->in[0]->type || s->params->activation != NN_ACTIVATION_NONE)
        return NN_OK;
    unsigned outcomes = ((const nn_binary_kernel *)s->state)->outcomes;
    nn_map map = {NN_MAP_COMPARE,
                  {.if_below = (outcomes & NN_BELOW) != 0,
                   .if_same = (outcomes & NN_SAME) != 0,
                   .if_above = (outcomes & NN_ABOVE) != 0,
                   .if_unordered = (outcomes & NN_UNORDERED) != 0}};
    return outcomes ? nn_accept_map(s, &map, offer) : NN_OK;
}

nn_combination nn_combination_of(const nn_op *op)
{
    static const nn_op *const ops[] = {
        [NN_COMBINE_SUM] = &nn_op_add,         [NN_COMBINE_DIFFERENCE] = &nn_op_sub,
        [NN_COMBINE_PRODUCT] = &nn_op_mul,     [NN_COMBINE_LARGER] = &nn_op_maximum,
        [NN_COMBINE_SMALLER] = &nn_op_minimum, [NN_COMBINE_QUOTIENT] = &nn_op_div};
    size_t k = NN_LENGTH(ops) - 1;
    while (k > NN_COMBINE_FIRST && ops[k] != op)
        k--;
    return (nn_combination)k;
}

nn_status nn_plan_real_binary(const nn_setup *s, nn_fast_plan *offer)
{
    nn_map map = {NN_MAP_COMBINE_STEPS, {.combination = nn_combination_of(s->op)}};
    nn_map_constants *k = &map.constants;
    if (k->combination == NN_COMBINE_FIRST || ((const nn_binary_kernel *)s->state)->combine)
        return NN_OK;
    const nn_tensor *a = s->in[0], *b = s->in[1];
    if (!nn_suits_kernel(a, NN_QUANTIZED) || !nn_suits_kernel(b, NN_BIT(a->type)) ||
        !nn_stores_steps(s, s->params->activation, k))
        return NN_OK;
    k->from_shorts = nn_types[a->type].size == 2;
    k->a = nn_coding_of(a);
    k->b = nn_coding_of(b);
    k->factor = nn_scale_of(a, 0);
    k->other_factor = nn_scale_of(b, 0);
    return nn_accept_map(s, &map, offer);
}

/* The error of one float32 rounding, for a result within the 256 steps that the clamp leaves. */
#define STEPS_ROUNDING (257 * 0x1p-24)
#define WIDEST_MARGIN 0x1p-7

static bool rounds_to_nearest(const nn_multiplier *m)
{
    return m->rule != NN_RULE_FLOOR && m->rule != NN_RULE_TRUNCATE;
}

static double factor_of(const nn_multiplier *m)
{
    if (m->rule == NN_RULE_FLOAT32)
        return (float)m->real;
    return m->rule == NN_RULE_FLOAT64 ? m->real : ldexp(m->mantissa, m->exponent - m->bits + 1);
}

/* Rounding twice is rounding once with the tie moved by half a place of the first result. */
static nn_product_estimate estimate_of(const nn_multiplier *m)
{
    bool rounds_twice = m->rule == NN_RULE_DOUBLE || m->rule == NN_RULE_DOUBLE_UP;
    float bias = rounds_twice && m->exponent < 0 ? ldexpf(0.5F, m->exponent) : 0;
    return (nn_product_estimate){(float)factor_of(m), m->rule == NN_RULE_DOUBLE ? -bias : bias,
                                 bias};
}

static double farthest_from_zero(nn_int_coding coding)
{
    return fmax(coding.zero, 255 - coding.zero);
}

/* Sets the factors of a sum, and returns what `roundings` roundings of its terms can lose. */
static double estimate_sum(nn_map_constants *k, double a_factor, double b_factor, int roundings)
{
    k->factor = (float)a_factor;
    k->other_factor = (float)b_factor;
    double reach =
        fabs(a_factor) * farthest_from_zero(k->a) + fabs(b_factor) * farthest_from_zero(k->b);
    return roundings * 0x1.01p-24 * reach + STEPS_ROUNDING;
}

/* These two return the margin: how far an estimate can be from what the kernel rounds last. */

static double estimate_integer_lane(const nn_binary_kernel *kernel, nn_map *map)
{
    nn_map_constants *k = &map->constants;
    if (!rounds_to_nearest(&kernel->a) || !rounds_to_nearest(&kernel->y))
        return INFINITY;
    if (map->kind != NN_MAP_BYTE_SUM) {
        k->product = estimate_of(&kernel->y);
        if (map->kind == NN_MAP_BYTE_PRELU) {
            nn_product_estimate unleaked = estimate_of(&kernel->a);
            k->factor = unleaked.factor;
            k->offset = unleaked.if_positive;
        }
        return 4 * STEPS_ROUNDING;
    }

    double a = (double)kernel->a_factor, b = (double)kernel->b_factor;
    bool has_only_weights = kernel->y.bits == 0; /* as in XNNPACK */
    if (has_only_weights)
        return estimate_sum(k, ldexp(a, -kernel->shift), ldexp(b, -kernel->shift), 2);
    /* Each aligned input is less than 2 off, and a second rounding moves the tie by at most 1. */
    double last = factor_of(&kernel->y), widened = ldexp(last, kernel->shift);
    return 5 * last + estimate_sum(k, a * factor_of(&kernel->a) * widened,
                                   b * factor_of(&kernel->b) * widened,
                                   kernel->y.rule == NN_RULE_FLOAT32 ? 5 : 2);
}

static bool is_small_power_of_two(double x)
{
    int exponent;
    return frexp(x, &exponent) == 0.5 && exponent >= -6 && exponent <= 7;
}

static double estimate_real_lane(const nn_setup *s, nn_map *map)
{
    nn_map_constants *k = &map->constants;
    double a = (double)nn_scale_of(s->in[0], 0) / nn_scale_of(s->out[0], 0);
    double b = (double)nn_scale_of(s->in[1], 0) / nn_scale_of(s->out[0], 0);
    bool to_even = s->math->quantizing == NN_NEAREST_EVEN;
    if (!to_even && s->math->quantizing != NN_NEAREST_AWAY)
        return INFINITY;
    if (map->kind != NN_MAP_BYTE_SUM) {
        k->factor = (float)a;
        k->product.factor = (float)(a * nn_scale_of(s->in[1], 0));
        return 4 * STEPS_ROUNDING;
    }
    double margin = estimate_sum(k, a, s->op == &nn_op_sub ? -b : b, 2);
    bool is_exact = to_even && is_small_power_of_two(a) && is_small_power_of_two(b);
    return is_exact ? 0 : margin;
}

static bool estimates(const nn_setup *s, nn_map *map)
{
    const nn_binary_kernel *kernel = s->state;
    const nn_tensor *y = s->out[0];
    nn_map_constants *k = &map->constants;
    int64_t low = kernel->low, high = kernel->high;
    if (kernel->wraps ||
        (!kernel->combine && !nn_real_lane_range(s, s->params->activation, &low, &high)))
        return false;
    *k = (nn_map_constants){
        .store = {(float)(low - y->quant.zero_point), (float)(high - y->quant.zero_point)},
        .a = nn_coding_of(s->in[0]),
        .b = nn_coding_of(s->in[1]),
        .y_zero = (uint32_t)y->quant.zero_point};
    double margin =
        kernel->combine ? estimate_integer_lane(kernel, map) : estimate_real_lane(s, map);
    k->sure = (float)(0.5 - margin);
    return margin <= WIDEST_MARGIN && isfinite(k->factor) && isfinite(k->product.factor);
}

static void pair_with_every_byte(size_t first, uint8_t a[256], uint8_t b[256])
{
    memset(a, (int)first, 256);
    for (size_t second = 0; second < 256; second++)
        b[second] = (uint8_t)second;
}

/* Maps `first` with every second byte, and leaves the doubts unsettled. */
static void estimate_pairs(const nn_loops *loops, const nn_map *map, size_t first, uint8_t a[256],
                           uint8_t b[256], uint8_t *y, nn_doubts *doubts)
{
    pair_with_every_byte(first, a, b);
    nn_apply_map(loops, map, a, b, 1, y, 1, 256, doubts);
}

/* Scales in simple ratios make ties common. Then a table of every pair is faster. */
static bool prefers_table(const nn_setup *s, const nn_loops *loops, const nn_map *map)
{
    enum { SAMPLED_ROWS = 16, TOO_MANY_DOUBTS = 32 };
    if (nn_count(s->out[0]) < 16384 || ((const nn_binary_kernel *)s->state)->vector_count > 0)
        return false;
    uint8_t a[256], b[256], y[256];
    nn_doubts doubts;
    size_t total = 0;
    for (size_t row = 0; row < SAMPLED_ROWS; row++) {
        estimate_pairs(loops, map, 17 * row, a, b, y, &doubts);
        total += doubts.count;
    }
    return total >= TOO_MANY_DOUBTS;
}

/* Without loops, the plain kernel computes every pair. */
static nn_status tabulate_pairs(const nn_setup *s, const nn_loops *loops, nn_map *map)
{
    uint8_t a[256], b[256], *table;
    NN_NEW(s->arena, s->error, table, 256 * 256);
    nn_tensor first = nn_byte_row(s->in[0], a), second = nn_byte_row(s->in[1], b);
    nn_tensor y = nn_byte_row(s->out[0], table), *out = &y;
    const nn_tensor *in[] = {&first, &second};
    nn_binary_kernel kernel = *(const nn_binary_kernel *)s->state;
    kernel.walk = (nn_broadcaster){.rank = 1, .dim = {256}, .stride = {{1}, {1}}};
    nn_call call = nn_call_on(s, in, &out);
    call.state = &kernel;

    nn_doubts doubts;
    for (size_t row = 0; row < 256; row++) {
        y.data = table + 256 * row;
        if (!loops) {
            pair_with_every_byte(row, a, b);
            NN_TRY(nn_binary_run(&call, 0, 256));
            continue;
        }
        estimate_pairs(loops, map, row, a, b, y.data, &doubts);
        for (size_t k = 0; k < doubts.count; k++)
            NN_TRY(nn_binary_run(&call, doubts.at[k], doubts.at[k] + 1U));
    }
    *map = (nn_map){NN_MAP_LOOK_UP_PAIRS, {.table = table}};
    return NN_OK;
}

nn_status nn_plan_byte_binary(const nn_setup *s, nn_fast_plan *offer)
{
    nn_map map = {NN_MAP_BYTE_SUM};
    if (s->op == &nn_op_mul)
        map.kind = NN_MAP_BYTE_PRODUCT;
    else if (s->op == &nn_op_prelu)
        map.kind = NN_MAP_BYTE_PRELU;
    else if (s->op != &nn_op_add && s->op != &nn_op_sub)
        return NN_OK;
    if (!nn_suits_kernel(s->in[0], NN_BYTES) || !nn_suits_kernel(s->in[1], NN_BYTES) ||
        !nn_suits_kernel(s->out[0], NN_BYTES) || !estimates(s, &map))
        return NN_OK;
    const nn_loops *loops = nn_loops_for(offer->isa);
    if (prefers_table(s, loops, &map))
        NN_TRY(tabulate_pairs(s, loops, &map));
    return nn_accept_map(s, &map, offer);
}

/* Where the table costs no more than one run of the plain kernel. */
nn_status nn_plan_byte_pairs(const nn_setup *s, nn_fast_plan *offer)
{
    if (s->op->prepare != nn_binary_prepare || nn_count(s->out[0]) < (size_t)256 * 256)
        return NN_OK;
    const nn_binary_kernel *kernel = s->state;
    if (!nn_suits_kernel(s->in[0], NN_BYTES) || !nn_suits_kernel(s->in[1], NN_BYTES) ||
        !nn_suits_kernel(s->out[0], NN_BYTES | NN_BIT(NN_BOOL)) || kernel->wraps ||
        kernel->vector_count > 0)
        return NN_OK;
    nn_map map;
    NN_TRY(tabulate_pairs(s, NULL, &map));
    return nn_accept_map(s, &map, offer);
}
