/* Bugs in how stored codes become numbers: their zero point, their scale and their sign. */
#include "validate/diff/explain/causes/candidate.h"

static bool is_per_tensor(const nn_tensor *t)
{
    return t->data && nn_type_in(t->type, NN_QUANTIZED) && nn_is_quantized(t) &&
           t->quant.channels == 0;
}

static bool combines_two_inputs(const nn_op *op)
{
    return op->accumulator_at || op->family == NN_FAMILY_ADD || op->family == NN_FAMILY_MUL;
}

void nn_propose_requantize_skipped(nn_search *q)
{
    nn_variant variant = q->operands;
    bool differs = false;
    for (size_t i = 0; i < NN_EDITABLE_INPUTS && !combines_two_inputs(q->op); i++)
        if (is_per_tensor(&variant.in[i]) && variant.in[i].type == variant.out.type) {
            variant.in[i] = *nn_unconverted_input(q, i);
            differs = differs || !nn_same_quant(&variant.in[i].quant, &variant.out.quant);
            variant.in[i].quant = variant.out.quant;
        }
    if (differs && nn_is_quantized(&variant.out))
        nn_test_variant(
            q, &variant,
            "works on stored values as if its input had the output's scale and zero point");
}

/* The estimate with one more for an input's zero point. In it these layers are linear. */
static nn_estimate *raise_input_zero(nn_search *q, size_t input)
{
    nn_family family = q->op->family;
    bool is_linear =
        combines_two_inputs(q->op) ||
        (input == 0 && (family == NN_FAMILY_MEAN || family == NN_FAMILY_SUM ||
                        family == NN_FAMILY_REQUANTIZE || family == NN_FAMILY_DEQUANTIZE));
    nn_variant variant = q->operands;
    nn_tensor *x = &variant.in[input];
    if (!is_linear || !is_per_tensor(x))
        return NULL;
    int step = x->quant.zero_point < nn_types[x->type].max ? 1 : -1;
    x->quant.zero_point += step;
    nn_estimate *e = nn_recompute(q, &variant);
    for (size_t i = 0; e && step < 0 && i < e->count; i++)
        e->at[i].value = 2 * q->sound->at[i].value - e->at[i].value;
    return e;
}

static nn_estimate *raise_output_zero(nn_search *q)
{
    nn_estimate *e = nn_is_quantized(&q->sound->like) ? nn_keep(q, q->sound) : NULL;
    for (size_t i = 0; e && i < e->count; i++)
        e->at[i].value++;
    return e;
}

enum { OUTPUT_OPERAND = 2 };

static void test_zero_point(nn_search *q, size_t operand, const nn_estimate *raised, double shift)
{
    bool is_output = operand == OUTPUT_OPERAND;
    double zero = (is_output ? &q->sound->like : &q->operands.in[operand])->quant.zero_point;
    const char *whose = is_output               ? "output's"
                        : operand == 0          ? "input's"
                        : q->op->accumulator_at ? "weights'"
                                                : "second input's";
    nn_estimate *e = shift != 0 ? nn_draft_blend(q, q->sound, raised, shift) : NULL;
    nn_test_estimate(q, e, "takes its %s zero point as %.0f instead of %.0f", whose, zero + shift,
                     zero);
    if (!e || !is_output || q->operands.params.activation == NN_ACTIVATION_NONE)
        return;
    /* The activation's bounds may have moved with it. */
    nn_tensor moved = e->like;
    moved.quant.zero_point = (int32_t)(zero + shift);
    nn_bounds bounds = nn_stored_bounds(&moved, q->operands.params.activation);
    e->low = bounds.low;
    e->high = bounds.high;
    nn_test_estimate(q, e, "takes its %s zero point as %.0f instead of %.0f", whose, zero + shift,
                     zero);
}

static nn_estimate *raise_zero(nn_search *q, size_t operand)
{
    return operand == OUTPUT_OPERAND ? raise_output_zero(q) : raise_input_zero(q, operand);
}

void nn_propose_zero_point(nn_search *q)
{
    for (size_t operand = OUTPUT_OPERAND + 1; operand-- > 0 && !nn_search_is_over(q);) {
        const nn_estimate *raised = raise_zero(q, operand);
        const nn_tensor *t = operand == OUTPUT_OPERAND ? &q->sound->like : &q->operands.in[operand];
        const double shifts[] = {-(double)t->quant.zero_point, -1, 1, -2, 2};
        for (size_t k = 0; raised && k < NN_LENGTH(shifts); k++)
            test_zero_point(q, operand, raised, shifts[k]);
    }
}

void nn_propose_other_zero_point(nn_search *q)
{
    for (size_t operand = OUTPUT_OPERAND + 1; operand-- > 0 && !nn_search_is_over(q);) {
        const nn_estimate *raised = raise_zero(q, operand);
        double shift = round(nn_fit_blend(q, q->sound, raised));
        if (fabs(shift) > 2 && fabs(shift) <= 0x1p16)
            test_zero_point(q, operand, raised, shift);
        /* A RELU's bound moves with the zero point, and the values that it holds spoil the fit. */
        double least = operand == OUTPUT_OPERAND && raised && q->actual ? INFINITY : NAN;
        for (size_t i = 0; !isnan(least) && i < raised->count; i++)
            least = fmin(least, nn_stored_at(q->actual, i));
        if (q->operands.params.activation != NN_ACTIVATION_NONE && isfinite(least) &&
            least - q->sound->zero != shift)
            test_zero_point(q, operand, raised, least - q->sound->zero);
    }
}

/* The real values that the bytes stand for when read with the other signedness. */
static bool with_other_sign(nn_search *q, const nn_tensor *t, nn_tensor *misread)
{
    *misread = (nn_tensor){NN_SHADOW, t->shape};
    if (!t->data || (t->type != NN_I8 && t->type != NN_U8) || !nn_search_alloc(q, misread))
        return false;
    for (size_t i = 0, count = nn_count(t); i < count; i++) {
        int64_t code = nn_int_at(t, i);
        size_t c = nn_channel_of(t, i);
        code += code < 0 ? 256 : code > 127 ? -256 : 0;
        ((nn_real *)misread->data)[i].value =
            (double)(code - nn_zero_point_of(t, c)) * nn_scale_of(t, c);
    }
    return true;
}

void nn_propose_signedness(nn_search *q)
{
    nn_type type = q->sound->like.type;
    for (size_t input = 0; input < (combines_two_inputs(q->op) ? 2U : 1U); input++) {
        const nn_tensor *x = &q->operands.in[input];
        nn_variant variant = q->operands;
        if (with_other_sign(q, x, &variant.in[input]))
            nn_test_estimate(q, nn_recompute(q, &variant), "reads its %s %s as %s",
                             nn_types[x->type].name,
                             input == 1 && q->op->accumulator_at ? "weights" : "input",
                             x->type == NN_I8 ? "uint8" : "int8");
    }
    nn_estimate *e = type == NN_I8 || type == NN_U8 ? nn_draft_of(q, q->sound) : NULL;
    if (!e)
        return;
    /* The top bit flips. Which half a value is in follows the dump where rounding decides it. */
    double middle = type == NN_I8 ? -0.5 : 127.5;
    for (size_t i = 0; i < e->count; i++) {
        double value = nn_clamped_at(q->sound, i);
        bool is_low = fabs(value - middle) < 0.5 && q->actual ? nn_stored_at(q->actual, i) > middle
                                                              : value < middle;
        e->at[i].value = value + (is_low ? 128 : -128);
    }
    e->low = (double)nn_types[type].min;
    e->high = (double)nn_types[type].max;
    nn_test_estimate(q, e, "writes its %s output as %s, with the zero point moved by 128",
                     nn_types[type].name, type == NN_I8 ? "uint8" : "int8");
}
