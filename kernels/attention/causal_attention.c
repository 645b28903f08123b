/* A decoder's attention, with a cache of [batch, heads, room, size]. `lengths` gives each
 * sequence's length with the new steps, which are its last. A sequence that is shorter than those
 * starts at the first, and the rest is padding.
 *
 * APPEND_TO_CACHE (new [batch, steps, heads * size], lengths, room, past?; heads) gives the past,
 * the new steps and zeros. It has at least the room of the past.
 *
 * CAUSAL_ATTENTION (queries [batch, steps, heads * size], lengths, keys, values, bias?, sinks?;
 * heads, scale, cap, window, sees_later) = softmax(capped(scale * query . keys) + bias) . values,
 * over the keys up to the query's own. Groups of neighbouring heads share a head of the caches. The
 * bias broadcasts to [batch, heads, steps, at least the longest length]. A head's sink is the score
 * of one more key, whose value is 0. */
#include "kernels/attention/causal_attention.h"

#include "kernels/attention/weights.h"
#include "kernels/factors.h"
#include "kernels/move/operands.h"
#include "kernels/scratch.h"

#include <inttypes.h>

enum { INPUT, LENGTHS, ROOM, PAST, KEYS = NN_ATTENTION_KEYS, VALUES, BIAS, SINKS };

/* Checks the operands that both operations have, and gives [batch, steps, heads, size]. */
static nn_status split_heads(nn_setup *s, nn_shape *x)
{
    int heads = s->params->attention.heads;
    *x = s->in[INPUT]->shape;
    NN_REQUIRE(s, x->rank == 3 && heads > 0 && x->dim[2] > 0 && x->dim[2] % (size_t)heads == 0,
               "%s is not [batch, steps, %d heads]", nn_shape_text(x).text, heads);
    NN_TRY(nn_require_same_type(s, s->in[INPUT], s->out[0]));
    NN_TRY(nn_require_type(s, s->in[LENGTHS], NN_INTEGERS, "the lengths"));
    NN_REQUIRE(s, nn_count(s->in[LENGTHS]) == x->dim[0], "%zu lengths for a batch of %zu",
               nn_count(s->in[LENGTHS]), x->dim[0]);
    *x = NN_SHAPE(x->dim[0], x->dim[1], (size_t)heads, x->dim[2] / (size_t)heads);
    return NN_OK;
}

static nn_status read_length(const nn_call *c, size_t item, size_t room, size_t *length,
                             size_t *past)
{
    int64_t given = nn_int_at(c->in[LENGTHS], item);
    size_t steps = c->in[INPUT]->shape.dim[1];
    NN_REQUIRE(c, given > 0 && (uint64_t)given <= room,
               "a sequence has length %" PRId64 ", and there is room for %zu", given, room);
    *length = (size_t)given;
    *past = *length > steps ? *length - steps : 0;
    return NN_OK;
}

static nn_status prepare_append(nn_setup *s)
{
    const nn_tensor *past = s->in[PAST];
    nn_shape x, room;
    NN_TRY(split_heads(s, &x));
    NN_TRY(nn_read_shape(s, s->in[ROOM], &room));
    NN_REQUIRE(s, room.rank == 1 && room.dim[0] >= x.dim[1],
               "the total length %s does not hold %zu new steps", nn_shape_text(&room).text,
               x.dim[1]);
    size_t held = past && past->shape.rank == 4 ? past->shape.dim[2] : 0;
    nn_shape y = NN_SHAPE(x.dim[0], x.dim[2], held, x.dim[3]);
    NN_TRY(nn_require_shape(s, past, y, "the past"));
    if (past)
        NN_TRY(nn_require_same_type(s, past, s->out[0]));
    y.dim[2] = held > room.dim[0] ? held : room.dim[0];
    s->units = y.dim[0] * y.dim[1];
    return nn_set_output(s, 0, y);
}

static nn_status run_append(const nn_call *c, size_t begin, size_t end)
{
    nn_tensor *y = c->out[0];
    size_t heads = y->shape.dim[1], room = y->shape.dim[2], size = y->shape.dim[3];
    size_t steps = c->in[INPUT]->shape.dim[1], held = c->in[PAST] ? c->in[PAST]->shape.dim[2] : 0;
    for (size_t h = begin; h < end; h++) {
        size_t item = h / heads, length, past;
        NN_TRY(read_length(c, item, room, &length, &past));
        NN_REQUIRE(c, past <= held, "a sequence has %zu past steps, and the cache %zu", past, held);
        if (past > 0)
            nn_move(c->math, y, h * room * size, c->in[PAST], h * held * size, past * size);
        for (size_t step = 0; step < steps; step++)
            nn_move(c->math, y, (h * room + past + step) * size, c->in[INPUT],
                    ((item * steps + step) * heads + h % heads) * size, size);
        nn_store_zeros(y, (h * room + past + steps) * size, (room - past - steps) * size);
    }
    return NN_OK;
}

const nn_op nn_op_append_to_cache = {
    .name = "APPEND_TO_CACHE",
    .inputs = {3, 4},
    .prepare = prepare_append,
    .run = run_append,
    NN_MOVES_CODES,
};

static nn_status check_bias(nn_setup *s, const nn_shape *x)
{
    const nn_shape *bias = &s->in[BIAS]->shape;
    NN_REQUIRE(s,
               bias->rank == 4 && (bias->dim[0] == 1 || bias->dim[0] == x->dim[0]) &&
                   (bias->dim[1] == 1 || bias->dim[1] == x->dim[2]) && bias->dim[2] == x->dim[1],
               "the bias %s is not [batch, heads, steps, length]", nn_shape_text(bias).text);
    return NN_OK;
}

static nn_status prepare_attention(nn_setup *s)
{
    const nn_shape *keys = &s->in[KEYS]->shape;
    nn_shape x;
    NN_TRY(split_heads(s, &x));
    NN_REQUIRE(s,
               keys->rank == 4 && keys->dim[0] == x.dim[0] && keys->dim[1] > 0 &&
                   x.dim[2] % keys->dim[1] == 0 && keys->dim[3] == x.dim[3],
               "keys %s do not serve queries %s", nn_shape_text(keys).text, nn_shape_text(&x).text);
    NN_TRY(nn_require_shape(s, s->in[VALUES], *keys, "the values"));
    if (s->in[BIAS])
        NN_TRY(check_bias(s, &x));
    NN_TRY(nn_require_shape(s, s->in[SINKS], NN_SHAPE(x.dim[2]), "the sinks"));
    s->units = nn_span(&x, 0, 3);
    NN_TRY(nn_reserve(s, s->units > 0 ? keys->dim[2] : 0, sizeof(nn_real)));
    return nn_set_output(s, 0, s->in[INPUT]->shape);
}

static size_t attention_factors(const nn_setup *s, nn_factor *list)
{
    size_t room = s->in[KEYS]->shape.dim[2], size = s->in[KEYS]->shape.dim[3];
    list[0] = (nn_factor){INPUT, size, 1};
    list[1] = (nn_factor){KEYS, size, 1};
    list[2] = (nn_factor){VALUES, room, size};
    return 3;
}

nn_status nn_find_query(const nn_call *c, size_t index, nn_query *q)
{
    const nn_attention_params *p = &c->params->attention;
    const size_t *cache = c->in[KEYS]->shape.dim;
    size_t heads = (size_t)p->heads, steps = c->in[INPUT]->shape.dim[1], length, past;
    size_t head = index % heads, step = index / heads % steps, item = index / heads / steps;
    NN_TRY(read_length(c, item, cache[2], &length, &past));
    size_t end = p->sees_later ? length
                               : (size_t)nn_clamp_int((int64_t)(past + step + 1) + p->ahead,
                                                      length > 0, (int64_t)length);
    size_t first = p->window > 0 && end > (size_t)p->window ? end - (size_t)p->window : 0;
    size_t shared = item * cache[1] + head / (heads / cache[1]);
    *q = (nn_query){index * cache[3], cache[3], (shared * cache[2] + first) * cache[3], 0,
                    end - first,      head};
    if (c->in[BIAS]) {
        const size_t *bias = c->in[BIAS]->shape.dim;
        NN_REQUIRE(c, length <= bias[3], "the bias covers %zu of %zu keys", bias[3], length);
        q->first_bias =
            ((item % bias[0] * bias[1] + head % bias[1]) * steps + step) * bias[3] + first;
    }
    return NN_OK;
}

void nn_weigh_products(const nn_call *c, const nn_query *q, nn_real *products)
{
    const nn_attention_params *p = &c->params->attention;
    const nn_math *math = c->math;
    nn_real scale = p->scale != 0
                        ? nn_exact(p->scale)
                        : nn_div(math, nn_exact(1), nn_sqrt(math, nn_exact((double)q->size)));
    for (size_t key = 0; key < q->keys; key++) {
        nn_real score = nn_mul(math, products[key], scale), cap = nn_exact(p->cap);
        if (p->cap > 0)
            score = nn_mul(math, nn_tanh(math, nn_div(math, score, cap)), cap);
        products[key] =
            c->in[BIAS] ? nn_add(math, score, nn_real_at(c->in[BIAS], q->first_bias + key)) : score;
    }
    nn_real sink = c->in[SINKS] ? nn_real_at(c->in[SINKS], q->head) : nn_exact(0);
    nn_weigh_keys(math, NN_F32, products, q->keys, c->in[SINKS] ? &sink : NULL);
    nn_round_reals(math, &math->engine.operands, products, q->keys);
}

void nn_attend(const nn_call *c, const nn_query *q, nn_real *weights)
{
    nn_sum sum;
    for (size_t key = 0; key < q->keys; key++) {
        nn_sum_start_products(&sum, c->math);
        nn_sum_dot(&sum, (nn_strip){c->in[INPUT], q->at, 1},
                   (nn_strip){c->in[KEYS], q->first_key + key * q->size, 1}, q->size);
        weights[key] = nn_sum_total(&sum);
    }
    nn_weigh_products(c, q, weights);
    for (size_t n = 0; n < q->size; n++) {
        nn_sum_start_products(&sum, c->math);
        for (size_t key = 0; key < q->keys; key++)
            nn_sum_mac(&sum, weights[key],
                       nn_real_at(c->in[VALUES], q->first_key + key * q->size + n));
        nn_store_real(c->math, c->out[0], q->at + n, nn_sum_total(&sum));
    }
}

static nn_status run_attention(const nn_call *c, size_t begin, size_t end)
{
    for (size_t index = begin; index < end; index++) {
        nn_query q;
        NN_TRY(nn_find_query(c, index, &q));
        nn_attend(c, &q, c->scratch);
    }
    return NN_OK;
}

const nn_op nn_op_causal_attention = {
    .name = "CAUSAL_ATTENTION",
    .inputs = {4, 6},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_ATTENTION,
    .prepare = prepare_attention,
    .factors = attention_factors,
    .run = run_attention,
};
