#include "kernels/elementwise/unary.h"

static float real_in_float32(const nn_unary_kernel *k, float x)
{
    static const nn_math float32 = {
        .mode = NN_MATH_FLOAT32,
        .rules = {.precision = NN_FORMAT_F32,
                  .product = NN_FORMAT_F32,
                  .accumulator = NN_FORMAT_F32},
    };
    return (float)k->real(&float32, k->params, nn_exact(x)).value;
}

static int64_t stored_result(const nn_unary_kernel *k, int64_t stored)
{
    int64_t y = k->map(k, stored - k->x_zero);
    return nn_clamp_int(y, k->low - k->y_zero, k->high - k->y_zero) + k->y_zero;
}

static nn_status plan_integers(nn_setup *s, const nn_unary *unary, nn_unary_kernel *k)
{
    const nn_tensor *x = s->in[0], *y = s->out[0];
    *k = (nn_unary_kernel){
        .sample = real_in_float32,
        .real = unary->real,
        .params = s->params,
        .type = y->type,
        .x_scale = nn_scale_of(x, 0),
        .y_scale = nn_scale_of(y, 0),
        .low = nn_types[y->type].min,
        .high = nn_types[y->type].max,
    };
    if (unary->plain && nn_is_plain(x) && nn_is_plain(y)) {
        k->map = unary->plain;
        return NN_OK;
    }
    if (s->lane != NN_INTEGER_LANE || !nn_suits_kernel(x, unary->quantized) ||
        !nn_suits_kernel(y, NN_QUANTIZED | NN_BIT(NN_I32)))
        return NN_OK;
    k->x_zero = x->quant.zero_point;
    k->y_zero = y->quant.zero_point;
    return unary->plan(s, k);
}

static nn_status tabulate_bytes(nn_setup *s, nn_unary_state *state)
{
    unsigned char *bytes;
    NN_NEW(s->arena, s->error, bytes, 256);
    int64_t lowest = nn_types[s->in[0]->type].min;
    for (int64_t x = lowest; x < lowest + 256; x++)
        bytes[(unsigned char)x] = (unsigned char)stored_result(&state->kernel, x);
    state->bytes = bytes;
    return NN_OK;
}

nn_status nn_unary_prepare(nn_setup *s)
{
    const nn_unary *unary = s->op->detail;
    const nn_tensor *x = s->in[0], *y = s->out[0];
    if (!unary->changes_type)
        NN_TRY(nn_require_same_type(s, x, y));
    NN_TRY(nn_set_output(s, 0, x->shape));
    s->units = nn_count(x);

    nn_unary_state *state;
    NN_NEW(s->arena, s->error, state, 1);
    s->state = state;
    nn_unary_kernel *k = &state->kernel;
    NN_TRY(plan_integers(s, unary, k));
    if (!k->map) {
        s->lane = NN_REAL_LANE;
        return NN_OK;
    }
    state->tail = *k;
    state->tail.main.rule = NN_RULE_DOUBLE;
    state->tail_start = s->units - (k->group > 0 ? s->units % k->group : 0);
    bool bytes = nn_type_in(x->type, NN_BYTES) && nn_type_in(y->type, NN_BYTES);
    return bytes ? tabulate_bytes(s, state) : NN_OK;
}

nn_status nn_unary_run(const nn_call *c, size_t begin, size_t end)
{
    const nn_unary *unary = c->op->detail;
    const nn_unary_state *state = c->state;
    const nn_tensor *x = c->in[0];
    nn_tensor *y = c->out[0];
    size_t i = begin;
    if (!state->kernel.map) {
        for (; i < end; i++)
            nn_store_real(c->math, y, i, unary->real(c->math, c->params, nn_real_at(x, i)));
    }
    if (state->bytes) {
        const unsigned char *from = x->data, *bytes = state->bytes;
        unsigned char *to = y->data;
        for (size_t stop = end < state->tail_start ? end : state->tail_start; i < stop; i++)
            to[i] = bytes[from[i]];
    }
    for (; i < end; i++) {
        const nn_unary_kernel *k = i < state->tail_start ? &state->kernel : &state->tail;
        nn_store_int(y, i, stored_result(k, nn_int_at(x, i)));
    }
    return NN_OK;
}

/* Outside the function's domain, a table holds the end of the output's range that 0 tends to. */
static double sample_for_table(const void *context, double x)
{
    const nn_unary_kernel *k = context;
    float y = k->sample(k, (float)x);
    if (isnan(y))
        y = k->sample(k, 0);
    return isinf(y) && x <= 0 ? (float)((y > 0 ? k->high : k->low) - k->y_zero) * k->y_scale : y;
}

static int64_t through_float32(const nn_unary_kernel *k, int64_t x)
{
    return nn_steps_away((float)sample_for_table(k, k->x_scale * (float)x) * (1 / k->y_scale));
}

/* XNNPACK adds the zero point before it rounds. */
static int64_t xnnpack_entry(const nn_unary_kernel *k, int64_t x)
{
    float value = k->sample(k, k->x_scale * (float)x);
    return nn_steps_even(value * (1 / k->y_scale) + (float)k->y_zero) - k->y_zero;
}

static int64_t through_segments(const nn_unary_kernel *k, int64_t x)
{
    return nn_table_at(k->table, x);
}

nn_status nn_unary_plan_table(nn_setup *s, nn_unary_kernel *k)
{
    if (nn_type_in(k->type, NN_BYTES)) {
        k->map = nn_is_xnnpack(nn_dialect_for(s), s->in[0]) ? xnnpack_entry : through_float32;
    } else if (k->x_zero == 0 && k->y_zero == 0) {
        nn_table *table;
        NN_NEW(s->arena, s->error, table, 1);
        nn_table_fill(table, &(nn_table_source){sample_for_table, k, k->x_scale, k->y_scale,
                                                .in_float32 = true});
        k->table = table;
        k->map = through_segments;
    }
    return NN_OK;
}

int64_t nn_unary_rescale(const nn_unary_kernel *k, int64_t x)
{
    return nn_scale(x, &k->main);
}

bool nn_xnnpack_short_multiplier(float ratio, nn_multiplier *multiplier)
{
    *multiplier = nn_multiplier_of(nn_round_even(256 * ratio) / 256, NN_RULE_SINGLE, 0);
    return fabsf(ratio) >= 0x1p-8F && fabsf(ratio) <= 128;
}
