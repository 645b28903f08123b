/* CONCATENATION_RESCALED (x...): a concatenation along `axis` whose inputs have scales of their
 * own, or that has an activation. It rounds, and so is not judged as a move.
 *
 * uint8 is LiteRT's kernel: y = zy + away(x * k - zx * k) in float32, with k = sx * (1 / sy).
 * int8 adds 128 and does the same, as NNAPI does. */
#include "kernels/move/join.h"

#include <math.h>

enum { CODES = 256 };

typedef struct {
    int axis;
    uint8_t (*tables)[CODES]; /* for each input of the integer lane, from byte to byte */
} layout;

static void fill_table(const nn_setup *s, const nn_tensor *x, uint8_t *table)
{
    const nn_tensor *y = s->out[0];
    int64_t least = nn_types[x->type].min, low, high;
    nn_activation_range(nn_dialect_for(s), s->params->activation, y, &low, &high);
    float inverse = 1 / nn_scale_of(y, 0);
    float k = nn_scale_of(x, 0) * inverse;
    float offset = (float)(least - x->quant.zero_point) * k;
    bool rescales = nn_join_rescales(x, y);

    for (int code = 0; code < CODES; code++) {
        float product = (float)code * k;
        float steps = product + offset;
        int64_t rescaled = nn_clamp_int(nn_to_int(roundf(steps)), INT32_MIN, INT32_MAX);
        int64_t value = rescales ? rescaled + y->quant.zero_point : code + least;
        table[(uint8_t)(code + least)] = (uint8_t)nn_clamp_int(value, low, high);
    }
}

static nn_status prepare(nn_setup *s)
{
    layout *l;
    NN_NEW(s->arena, s->error, l, 1);
    s->state = l;
    NN_TRY(nn_shape_concatenation(s, &l->axis));
    for (size_t k = 0; k < s->in_count; k++)
        NN_TRY(nn_require_same_type(s, s->in[k], s->out[0]));
    s->units = nn_count(s->out[0]) ? nn_span(&s->out[0]->shape, 0, l->axis) : 0;

    if (nn_types[s->out[0]->type].size > 1 || s->params->activation >= NN_ACTIVATION_TANH)
        s->lane = NN_REAL_LANE;
    if (s->lane == NN_REAL_LANE)
        return NN_OK;
    NN_NEW(s->arena, s->error, l->tables, s->in_count);
    for (size_t k = 0; k < s->in_count; k++)
        fill_table(s, s->in[k], l->tables[k]);
    return NN_OK;
}

static void look_up(const uint8_t *table, const uint8_t *from, uint8_t *to, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = table[from[i]];
}

static void convert(const nn_call *c, const nn_tensor *x, size_t from, size_t to, size_t count)
{
    /* The float32 formula cancels x * k against zx * k. */
    double zero = fabs((double)x->quant.zero_point) + (x->type == NN_I8 ? 128 : 0);
    bool cancels = c->math->mode == NN_MATH_SHADOW && nn_is_quantized(x);
    for (size_t i = 0; i < count; i++) {
        nn_real value = nn_real_at(x, from + i);
        value.error += cancels ? zero * fabs(nn_scale_of(x, 0)) * 0x1p-21 : 0;
        nn_store_real(c->math, c->out[0], to + i,
                      nn_activate(c->math, value, c->params->activation));
    }
}

static nn_status run(const nn_call *c, size_t begin, size_t end)
{
    const layout *l = c->state;
    const nn_tensor *y = c->out[0];
    size_t to = begin * nn_span(&y->shape, l->axis, y->shape.rank);
    for (size_t row = begin; row < end; row++)
        for (size_t k = 0; k < c->in_count; k++) {
            const nn_tensor *x = c->in[k];
            size_t count = nn_span(&x->shape, l->axis, x->shape.rank);
            if (l->tables && count > 0)
                look_up(l->tables[k], (const uint8_t *)x->data + row * count,
                        (uint8_t *)y->data + to, count);
            else
                convert(c, x, row * count, to, count);
            to += count;
        }
    return NN_OK;
}

const nn_op nn_op_concatenation_rescaled = {
    .name = "CONCATENATION_RESCALED",
    .inputs = {.min = 1, .max = NN_VARIADIC},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_CONCATENATION,
    .quantized_note = "LiteRT's uint8 kernel, for int8 on codes raised by 128 as in NNAPI; in 16 "
                      "bits the real result, rounded once",
    .prepare = prepare,
    .run = run,
    .int_run = run,
};
