/* An attribute with another value. The table says which operations have which; discrete ones are
 * enumerated, and continuous ones fitted. */
#include "base/choices.h"
#include "kernels/attention/causal_attention.h"
#include "kernels/registry.h"
#include "validate/diff/explain/causes/candidate.h"

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum { SWITCH, CHOICE, COUNT, AXIS, NUMBER } parameter_kind;

typedef struct {
    const char *name;
    parameter_kind kind;
    size_t offset, size;    /* in nn_params */
    const char *operations; /* that read it */
    const char *choices;
} parameter;

#define OFFSET(field) offsetof(nn_params, field)
#define AT(field) OFFSET(field), sizeof(((nn_params *)0)->field)
#define NORMS "LAYER_NORMALIZATION|RMS_NORMALIZATION|L2_NORMALIZATION|INSTANCE_NORMALIZATION"
#define ATTENTIONS "CAUSAL_ATTENTION|ATTENTION"
#define LRN "LOCAL_RESPONSE_NORMALIZATION"

static const parameter parameters[] = {
    {"axis", AXIS, AT(axis),
     "LAYER_NORMALIZATION|RMS_NORMALIZATION|L2_NORMALIZATION|CUMSUM|CHANNEL_SHUFFLE|GATHER_"
     "ELEMENTS|SCATTER_ELEMENTS|" LRN},
    {"interleaved", SWITCH, AT(attention.interleaved), "ROTARY_EMBEDDING"},
    {"rotary dimension", COUNT, AT(attention.rotated), "ROTARY_EMBEDDING"},
    {"number of heads", COUNT, AT(attention.heads), "ROTARY_EMBEDDING"},
    {"window", COUNT, AT(attention.window), ATTENTIONS},
    {"mask offset", COUNT, AT(attention.ahead), "CAUSAL_ATTENTION"},
    {"transpose of its first input", SWITCH, AT(linear.transpose_x), "BATCH_MATMUL"},
    {"transpose of its second input", SWITCH, AT(linear.transpose_w), "BATCH_MATMUL"},
    {"exclusive", SWITCH, AT(reduce.exclusive), "CUMSUM"},
    {"reverse", SWITCH, AT(reduce.reverse), "CUMSUM"},
    {"smallest", SWITCH, AT(reduce.smallest), "TOPK_V2"},
    {"reach before", COUNT, AT(reduce.before), LRN},
    {"reach after", COUNT, AT(reduce.after), LRN},
    {"border mode", CHOICE, AT(move.border), "MIRROR_PAD", "reflect|symmetric|edge|wrap"},
    {"groups", COUNT, AT(move.groups), "CHANNEL_SHUFFLE"},
    {"channel-first order (CRD)", SWITCH, AT(move.channels_outermost),
     "DEPTH_TO_SPACE|SPACE_TO_DEPTH"},
    {"upper", SWITCH, AT(move.upper), "TRILU"},
    {"reduction", CHOICE, AT(move.combiner), "SCATTER_ELEMENTS_REDUCING|SCATTER_ND_REDUCING",
     "add|mul|max|min"},
    {"rounding down", SWITCH, AT(elementwise.floors), "DIV"},
    {"interpolation", CHOICE, AT(spatial.resample.method), "RESAMPLE", "nearest|linear|cubic"},
    {"coordinate mode", CHOICE, AT(spatial.resample.grid), "RESAMPLE",
     "half_pixel|pytorch_half_pixel|half_pixel_symmetric|align_corners|asymmetric|tf_half_pixel_"
     "for_nn"},
    {"nearest mode", CHOICE, AT(spatial.resample.pick), "RESAMPLE",
     "round_prefer_floor|round_prefer_ceil|floor|ceil"},
    {"exclude_outside", SWITCH, AT(spatial.resample.excludes_outside), "RESAMPLE"},
    {"antialias", SWITCH, AT(spatial.resample.antialiases), "RESAMPLE"},

    {"epsilon", NUMBER, AT(epsilon), NORMS},
    {"alpha", NUMBER, AT(alpha), "LEAKY_RELU|ELU|" LRN},
    {"beta", NUMBER, AT(beta), "SOFTMAX|LOG_SOFTMAX|" LRN},
    {"bias", NUMBER, AT(reduce.bias), LRN},
    {"scale", NUMBER, AT(attention.scale), ATTENTIONS},
    {"soft cap", NUMBER, AT(attention.cap), ATTENTIONS},
    {"cubic coefficient", NUMBER, AT(spatial.resample.cubic_a), "RESAMPLE"},
};

/* On bare-metal Arm an enum has only the bytes that it needs, which are an int's first. */
static int int_of(const nn_params *params, const parameter *p)
{
    int value = 0;
    memcpy(&value, (const char *)params + p->offset,
           p->size < sizeof value ? p->size : sizeof value);
    return value;
}

static nn_variant with_value(const nn_search *q, const parameter *p, const void *value, size_t size)
{
    nn_variant variant = q->operands;
    memcpy((char *)&variant.params + p->offset, value, size);
    return variant;
}

static void test_count(nn_search *q, const parameter *p, int own, int other)
{
    nn_variant variant = with_value(q, p, &other, sizeof other);
    if (other != own)
        nn_test_variant(q, &variant, "takes its %s as %d instead of %d", p->name, other, own);
}

static void test_choices(nn_search *q, const parameter *p, int own)
{
    size_t own_length = 0, length;
    const char *own_name = nn_choice_at(p->choices, own, &own_length), *name;
    for (int other = 0; (name = nn_choice_at(p->choices, other, &length)); other++) {
        nn_variant variant = with_value(q, p, &other, p->size);
        if (other != own && own_name)
            nn_test_variant(q, &variant, "takes its %s as %.*s instead of %.*s", p->name,
                            (int)length, name, (int)own_length, own_name);
    }
}

static void test_discrete(nn_search *q, const parameter *p)
{
    int rank = q->operands.in[0].shape.rank;
    if (p->kind == SWITCH) {
        bool own;
        memcpy(&own, (const char *)&q->operands.params + p->offset, sizeof own);
        nn_variant variant = with_value(q, p, &(bool){!own}, sizeof own);
        nn_test_variant(q, &variant, "takes %s as %d instead of %d", p->name, !own, own);
        return;
    }
    int own = int_of(&q->operands.params, p);
    if (p->kind == CHOICE)
        test_choices(q, p, own);
    for (int axis = 0; p->kind == AXIS && axis < rank; axis++)
        test_count(q, p, own < 0 ? own + rank : own, axis);
    const int others[] = {0, own + 1, own - 1, own / 2, own < INT32_MAX / 2 ? 2 * own : own, 1};
    for (size_t k = 0; p->kind == COUNT && k < NN_LENGTH(others); k++)
        test_count(q, p, own, others[k]);
}

static bool reads(const nn_search *q, const parameter *p)
{
    return nn_choice_position(p->operations, q->op->name) >= 0;
}

static float number_of(const nn_search *q, const parameter *p)
{
    float value;
    const nn_tensor *x = &q->operands.in[0];
    int heads = q->operands.params.attention.heads;
    memcpy(&value, (const char *)&q->operands.params + p->offset, sizeof value);
    if (value == 0 && p->offset == OFFSET(attention.scale))
        return (float)(1 / sqrt((double)nn_last_dim(x) /
                                (x->shape.rank == 3 && heads > 0 ? heads : 1)));
    return value;
}

static void test_number(nn_search *q, const parameter *p, double own, float other)
{
    nn_variant variant = with_value(q, p, &other, sizeof other);
    nn_number_pair values = nn_told_apart(other, own);
    if (other == 0 && p->offset == OFFSET(attention.scale))
        return;
    if (other != own)
        nn_test_variant(q, &variant, "takes its %s as %s%s instead of %s", p->name, values.first,
                        other == 0 && p->offset == OFFSET(epsilon) ? ", or next to it," : "",
                        values.second);
}

/* Exporters call these anything. */
static const char *role_of_input(const nn_op *op, size_t i)
{
    if (op != &nn_op_causal_attention)
        return "optional input";
    return i == NN_ATTENTION_SINKS ? "head sinks" : "attention bias";
}

static void ignore_optional_inputs(nn_search *q)
{
    bool has_bias_cause = q->op->kind == NN_COMPUTES && q->op->family <= NN_FAMILY_FULLY_CONNECTED;
    size_t first = q->op->inputs.max > 0 && q->op->inputs.max != NN_VARIADIC ? q->op->inputs.min
                                                                             : NN_EDITABLE_INPUTS;
    for (size_t i = 1; i < NN_EDITABLE_INPUTS && !has_bias_cause; i++) {
        nn_variant variant = q->operands;
        variant.in[i].data = NULL;
        if (q->operands.in[i].data && (i >= first || q->op->inputs.optional >> i & 1))
            nn_test_variant(q, &variant, "ignores its %s \"%.80s\"", role_of_input(q->op, i),
                            nn_operand_name(q, i));
    }
}

static void ignore_positions(nn_search *q)
{
    enum { POSITIONS = 3 };
    const nn_tensor *given = &q->operands.in[POSITIONS];
    nn_variant variant = q->operands;
    if (q->op != &nn_op_rotary_embedding || !given->data ||
        !nn_search_alloc(q, &variant.in[POSITIONS]))
        return;
    for (size_t i = 0; given->shape.rank > 1 && i < nn_count(given); i++)
        nn_store_int(&variant.in[POSITIONS], i, (int64_t)(i % nn_last_dim(given)));
    nn_test_variant(q, &variant, "ignores the positions that it is given, and counts from 0");
}

void nn_propose_parameter(nn_search *q)
{
    for (const parameter *p = parameters; p < parameters + NN_LENGTH(parameters); p++) {
        if (!reads(q, p))
            continue;
        if (p->kind != NUMBER) {
            test_discrete(q, p);
            continue;
        }
        /* The values that an attribute has when it is not read. */
        test_number(q, p, number_of(q, p), 0);
        test_number(q, p, number_of(q, p), 1);
    }
    ignore_optional_inputs(q);
    ignore_positions(q);
}

/* The step from `value` that a line through it and `value + probe` asks for, or NaN. */
static double secant_step(nn_search *q, const parameter *p, float value, float probe)
{
    nn_arena scratch = {0}, *arena = q->arena;
    float moved = value + probe;
    nn_variant here = with_value(q, p, &value, sizeof value),
               there = with_value(q, p, &moved, sizeof moved);
    q->arena = &scratch;
    const nn_estimate *from = nn_recompute(q, &here);
    double gain = from ? nn_fit_blend(q, from, nn_recompute(q, &there)) : NAN;
    q->arena = arena;
    q->draft.at = NULL;
    nn_arena_free(&scratch);
    return gain * ((double)moved - value);
}

static double fit_number(nn_search *q, const parameter *p, float own)
{
    double value = own;
    for (int turn = 0; turn < (q->is_direct ? 10 : 2); turn++) {
        double step = secant_step(q, p, (float)value, (float)(value != 0 ? value / 64 : 1e-3));
        if (!isfinite(step))
            return turn > 0 ? value : NAN;
        /* None of these attributes changes its sign. */
        value = value * (value + step) < 0 ? value / 16 : value + step;
        if (fabs(step) <= 1e-7 * fabs(value))
            break;
    }
    return value;
}

void nn_propose_fitted_parameter(nn_search *q)
{
    for (const parameter *p = parameters; p < parameters + NN_LENGTH(parameters); p++) {
        if (p->kind != NUMBER || !reads(q, p) ||
            (number_of(q, p) == 0 && p->offset == OFFSET(attention.cap)))
            continue;
        float own = number_of(q, p);
        double fitted = fit_number(q, p, own), before = own;
        for (int digits = 1; digits <= 7 && isfinite(fitted); digits++) {
            char text[32];
            snprintf(text, sizeof text, "%.*g", digits, fitted);
            float rounded = strtof(text, NULL);
            if (rounded != before)
                test_number(q, p, own, rounded);
            before = rounded;
        }
    }
}
