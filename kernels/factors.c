#include "kernels/factors.h"

#include "kernels/packed.h"

#include <math.h>

struct nn_factor_plan {
    size_t count, bytes;
    nn_factor factors[NN_MAX_FACTORS];
    void *early[NN_MAX_FACTORS]; /* the values, if they were rounded at prepare */
    bool stays_packed[NN_MAX_FACTORS];
};

/* The least and the greatest exponent that a block can share, given the bounds of its values. */
typedef struct {
    int usual, least, greatest;
} shared_range;

static shared_range range_of_block(const nn_operands *operands, nn_strip block, size_t count)
{
    double positive[3] = {0}, negative[3] = {0}; /* less the bound, as it is, and with the bound */
    for (size_t k = 0; k < count; k++) {
        nn_real x = nn_real_at(block.tensor, block.first + k * block.stride);
        const double reach[3] = {-x.error, 0, x.error};
        for (size_t n = 0; n < 3 && isfinite(x.value); n++) {
            positive[n] = fmax(positive[n], reach[n] + x.value);
            negative[n] = fmax(negative[n], reach[n] - x.value);
        }
    }
    return (shared_range){nn_shared_exponent(operands, positive[1], negative[1]),
                          nn_shared_exponent(operands, positive[0], negative[0]),
                          nn_shared_exponent(operands, positive[2], negative[2])};
}

static double engine_value(const nn_math *math, const nn_operands *operands, double x, int shared)
{
    double y = nn_round_operand(operands, x, shared);
    bool vanishes = math->rules.flush_subnormals && operands->block == 0 &&
                    fabs(y) < nn_smallest_normal(operands->format);
    return vanishes ? copysign(0, y) : y;
}

/* Rounding keeps order, so the ends of a bound give the ends of the rounded one. */
static nn_real engine_real(const nn_math *math, const nn_operands *operands, nn_real x,
                           shared_range range)
{
    nn_real y = nn_exact(engine_value(math, operands, x.value, range.usual));
    if ((x.error == 0 && range.least == range.greatest) || !isfinite(y.value))
        return y;
    for (int shared = range.least; shared <= range.greatest; shared++)
        for (int side = -1; side <= 1; side += 2) {
            double end = engine_value(math, operands, x.value + side * x.error, shared);
            y.error = isnan(end) ? HUGE_VAL : fmax(y.error, fabs(end - y.value));
        }
    return y;
}

static void round_block(const nn_math *math, const nn_operands *operands, nn_strip block,
                        size_t count, nn_tensor *to)
{
    shared_range range =
        operands->block > 0 ? range_of_block(operands, block, count) : (shared_range){0};
    for (size_t k = 0, i = block.first; k < count; k++, i += block.stride) {
        nn_real y = engine_real(math, operands, nn_real_at(block.tensor, i), range);
        if (to->type == NN_SHADOW)
            ((nn_real *)to->data)[i] = y;
        else
            ((float *)to->data)[i] = (float)y.value;
    }
}

static void round_tensor(const nn_math *math, const nn_operands *operands, nn_factor factor,
                         const nn_tensor *from, nn_tensor *to)
{
    size_t count = nn_count(from), block = (size_t)operands->block;
    if (block == 0 && from->type == NN_F32 && !operands->saturates) {
        nn_narrow(&math->rules, operands->format, operands->rounding, from->data, to->data, count);
        return;
    }
    if (block == 0) {
        round_block(math, operands, (nn_strip){from, 0, 1}, count, to);
        return;
    }
    for (size_t plane = 0; plane < count; plane += factor.length * factor.stride)
        for (size_t line = plane; line < plane + factor.stride; line++)
            for (size_t k = 0; k < factor.length; k += block)
                round_block(math, operands,
                            (nn_strip){from, line + k * factor.stride, factor.stride},
                            block < factor.length - k ? block : factor.length - k, to);
}

void nn_round_reals(const nn_math *math, const nn_operands *operands, nn_real *values, size_t count)
{
    nn_tensor row = {NN_SHADOW, NN_SHAPE(count), .data = values};
    if (nn_rounds_operands(operands))
        round_tensor(math, operands, (nn_factor){0, count, 1}, &row, &row);
}

/* float32 holds every format of operands, which a 16-bit type does not. */
static nn_tensor *stand_in(nn_rounded_inputs *inputs, size_t n, size_t input, void *data)
{
    const nn_tensor *given = inputs->in[input];
    inputs->copies[n] =
        (nn_tensor){given->type == NN_SHADOW ? NN_SHADOW : NN_F32, given->shape, .data = data};
    inputs->in[input] = &inputs->copies[n];
    return &inputs->copies[n];
}

static size_t room_for(const nn_tensor *copy)
{
    return (nn_bytes(copy) + NN_ALIGNMENT - 1) / NN_ALIGNMENT * NN_ALIGNMENT;
}

static void list_inputs(nn_rounded_inputs *inputs, const nn_tensor *const *in, size_t count)
{
    for (size_t k = 0; k < NN_MAX_PRODUCT_INPUTS; k++)
        inputs->in[k] = k < count ? in[k] : NULL;
}

static bool goes_through_engine(const nn_setup *s, const nn_factor_plan *plan)
{
    const unsigned taken = (NN_FLOATS & ~NN_BIT(NN_F64)) | NN_BIT(NN_SHADOW) | NN_BIT(NN_PACKED);
    for (size_t n = 0; n < plan->count; n++)
        if (!nn_type_in(s->in[plan->factors[n].input]->type, taken))
            return false;
    return plan->count > 0 && !s->math->is_fixed &&
           !(s->profile->matrix.except & NN_BIT(s->op->family));
}

static nn_format stored_format(const nn_math *math, nn_type type)
{
    return type == NN_F16    ? NN_FORMAT_F16
           : type == NN_BF16 ? NN_FORMAT_BF16
                             : math->rules.precision;
}

/* Packed weights are rounded as they are read, where that can be done. */
static nn_packed *rounded_in_place(const nn_math *math, const nn_tensor *weights, nn_arena *arena)
{
    const nn_operands *operands = &math->engine.operands;
    if (weights->type != NN_PACKED)
        return NULL;
    nn_packed packed = *(const nn_packed *)weights->data;
    if (nn_suits_bfp16(&packed, operands)) {
        packed.is_bfp16 = true;
        packed.range = operands->range;
    } else if (operands->block == 0 && !operands->saturates && !packed.format) {
        packed.format = operands->format;
        packed.rounding = operands->rounding;
        packed.flushes = math->rules.flush_subnormals;
    } else {
        return NULL;
    }
    return nn_arena_copy(arena, &packed, 1, sizeof packed);
}

nn_status nn_plan_factors(nn_setup *s, nn_math *math, nn_rounded_inputs *inputs,
                          const nn_factor_plan **plan)
{
    nn_factor_plan made = {0};
    *plan = NULL;
    made.count = s->op->factors ? s->op->factors(s, made.factors) : 0;
    if (!goes_through_engine(s, &made))
        return NN_OK;
    nn_format stored = stored_format(math, s->in[made.factors[0].input]->type);
    NN_TRY(nn_engine_for(s->profile, stored, &math->engine, s->error));
    if (!nn_rounds_operands(&math->engine.operands))
        return NN_OK;

    list_inputs(inputs, s->in, s->in_count);
    for (size_t n = 0; n < made.count; n++) {
        size_t k = made.factors[n].input;
        nn_tensor *copy = stand_in(inputs, n, k, NULL);
        if (k == s->op->typed_input || !s->in[k]->data) {
            made.bytes += room_for(copy);
            if (nn_count(copy) > SIZE_MAX / 256 || made.bytes > SIZE_MAX / 4)
                return nn_fail(s->error, NN_LIMIT, "its working memory is past any limit");
            continue;
        }
        if ((copy->data = made.early[n] = rounded_in_place(math, s->in[k], s->arena))) {
            copy->type = NN_PACKED;
            made.stays_packed[n] = true;
            continue;
        }
        NN_TRY(nn_tensor_alloc(copy, s->arena, s->error));
        round_tensor(math, &math->engine.operands, made.factors[n], s->in[k], copy);
        made.early[n] = copy->data;
    }
    s->in = inputs->in;
    *plan = nn_arena_copy(s->arena, &made, 1, sizeof made);
    return *plan ? NN_OK : nn_out_of_memory(s->error);
}

size_t nn_factor_bytes(const nn_factor_plan *plan)
{
    return plan ? plan->bytes : 0;
}

void nn_round_factors(const nn_factor_plan *plan, nn_call *c, nn_rounded_inputs *inputs,
                      void *memory)
{
    unsigned char *next = memory;
    list_inputs(inputs, c->in, c->in_count);
    for (size_t n = 0; n < plan->count; n++) {
        size_t k = plan->factors[n].input;
        nn_tensor *copy = stand_in(inputs, n, k, plan->early[n] ? plan->early[n] : next);
        copy->type = plan->stays_packed[n] ? NN_PACKED : copy->type;
        if (plan->early[n] || nn_count(copy) == 0)
            continue;
        round_tensor(c->math, &c->math->engine.operands, plan->factors[n], c->in[k], copy);
        next += room_for(copy);
    }
    c->in = inputs->in;
}
