/* Fast kernels of the integer lane's elementwise operations, and of CAST to and from integers.
 * Elements become int64 a block at a time. The common arithmetic is done in vectors, and the rest
 * by the plain kernel's own function. */
#include "kernels/elementwise/binary.h"
#include "kernels/elementwise/unary.h"
#include "kernels/fast/unweighted/plans.h"

enum { BLOCK = 256 };

#define LOADED_TYPES (NN_ANY_TYPE & ~NN_FLOATS & ~NN_BIT(NN_U64))

typedef struct integer_plan integer_plan;

/* The result takes the place of `a`. */
typedef void (*block_step)(const nn_loops *, const integer_plan *, int64_t *a, int64_t *b,
                           size_t count);

struct integer_plan {
    size_t inputs;
    nn_long_load in[2];
    block_step step;
    nn_long_store store;
    nn_combination combination;
    nn_scaling a, b, y;
    const nn_binary_kernel *binary;
    const nn_unary_kernel *unary;
};

static void map_integers(const nn_loops *loops, const nn_map *map, const void *a, const void *b,
                         void *y, size_t count, nn_doubts *doubts)
{
    const integer_plan *plan = map->detail;
    const char *from[] = {a, b};
    _Alignas(NN_WIDEST_VECTOR) int64_t values[2][BLOCK];
    for (size_t first = 0; first < count; first += BLOCK) {
        size_t part = nn_smaller(BLOCK, count - first);
        for (size_t k = 0; k < plan->inputs && k < NN_LENGTH(from); k++)
            loops->load_longs(&plan->in[k], from[k] + first * nn_types[plan->in[k].type].size,
                              values[k], part);
        /* The plain kernel reports a divisor of 0. */
        for (size_t i = 0; plan->inputs > 1 && plan->binary->divides && i < part; i++)
            if (values[1][i] == 0)
                doubts->at[doubts->count++] = (uint16_t)(first + i);
        if (plan->step)
            plan->step(loops, plan, values[0], values[1], part);
        loops->store_longs(&plan->store, values[0],
                           (char *)y + first * nn_types[plan->store.type].size, part);
    }
}

static void combine(const nn_loops *loops, const integer_plan *plan, int64_t *a, int64_t *b,
                    size_t count)
{
    loops->combine_longs(plan->combination, a, b, count);
}

static void map_words(const nn_loops *loops, const nn_map *map, const void *a, const void *b,
                      void *y, size_t count, nn_doubts *doubts)
{
    const integer_plan *plan = map->detail;
    (void)doubts;
    loops->wrap_words(plan->in[0].type, plan->store.type, plan->combination, a, b, y, count);
}

static bool only_wraps(const integer_plan *plan)
{
    const unsigned words = NN_QUANTIZED | NN_BIT(NN_I32) | NN_BIT(NN_U32);
    const nn_long_load *in = plan->in;
    bool adds = plan->step == combine && plan->combination <= NN_COMBINE_DIFFERENCE &&
                in[1].type == in[0].type && in[1].zero == 0;
    return (adds || !plan->step) && in[0].zero == 0 && nn_type_in(in[0].type, words) &&
           nn_type_in(plan->store.type, words) && plan->store.low == INT64_MIN;
}

static nn_status accept_integers(const nn_setup *s, const integer_plan *plan, nn_map map,
                                 nn_fast_plan *offer)
{
    map.apply = map.apply ? map.apply : only_wraps(plan) ? map_words : map_integers;
    map.detail = nn_arena_copy(s->arena, plan, 1, sizeof *plan);
    return map.detail ? nn_accept_map(s, &map, offer) : nn_out_of_memory(s->error);
}

static nn_long_store wrapping_store(nn_type type)
{
    return (nn_long_store){type, 0, INT64_MIN, INT64_MAX};
}

/* ---- Two inputs ---- */

static void combine_and_scale(const nn_loops *loops, const integer_plan *plan, int64_t *a,
                              int64_t *b, size_t count)
{
    loops->combine_longs(plan->combination, a, b, count);
    loops->scale_longs(&plan->y, 0, a, count);
}

static void align_and_add(const nn_loops *loops, const integer_plan *plan, int64_t *a, int64_t *b,
                          size_t count)
{
    loops->scale_longs(&plan->a, 0, a, count);
    loops->scale_longs(&plan->b, 0, b, count);
    combine_and_scale(loops, plan, a, b, count);
}

static void combine_one_by_one(const nn_loops *loops, const integer_plan *plan, int64_t *a,
                               int64_t *b, size_t count)
{
    const nn_binary_kernel *k = plan->binary;
    (void)loops;
    for (size_t i = 0; i < count; i++)
        a[i] = k->combine(k, a[i], b[i]);
}

static nn_status choose_binary_step(const nn_setup *s, integer_plan *plan)
{
    const nn_binary_kernel *k = plan->binary;
    nn_combination how = plan->combination;
    bool adds = how == NN_COMBINE_SUM || how == NN_COMBINE_DIFFERENCE;
    plan->step = combine_one_by_one;
    if (how == NN_COMBINE_FIRST || how == NN_COMBINE_QUOTIENT)
        return NN_OK;
    if (k->combine == ((const nn_binary *)s->op->detail)->plain) {
        plan->step = combine;
    } else if (how == NN_COMBINE_PRODUCT) {
        plan->step = combine_and_scale;
        return nn_plan_scaling(s, &k->y, 1, k->a_zero || k->b_zero ? 0x1p32 : 0x1p30, &plan->y);
    } else if (adds && k->y.bits != 0) {
        /* The plain kernel's shift keeps both inputs within 2^30, and halves them at least. */
        plan->step = align_and_add;
        plan->in[0].shift = plan->in[1].shift = k->shift;
        NN_TRY(nn_plan_scaling(s, &k->a, 1, 0x1p30, &plan->a));
        NN_TRY(nn_plan_scaling(s, &k->b, 1, 0x1p30, &plan->b));
        return nn_plan_scaling(s, &k->y, 1, 0x1p31, &plan->y);
    }
    return NN_OK;
}

nn_status nn_plan_integer_binary(const nn_setup *s, nn_fast_plan *offer)
{
    if (s->op->prepare != nn_binary_prepare)
        return NN_OK;
    const nn_binary_kernel *k = s->state;
    nn_type a = s->in[0]->type, b = s->in[1]->type, y = s->out[0]->type;
    if (!k->combine || k->vector_count > 0 || k->low > k->high || !nn_type_in(a, LOADED_TYPES) ||
        !nn_type_in(b, LOADED_TYPES) || nn_types[a].size != nn_types[b].size ||
        (k->wraps && s->params->activation != NN_ACTIVATION_NONE))
        return NN_OK;
    integer_plan plan = {2,
                         {{a, k->a_zero}, {b, k->b_zero}},
                         .store = k->wraps ? wrapping_store(y)
                                           : nn_saturating_store(y, k->y_zero, k->low, k->high),
                         .combination = nn_combination_of(s->op),
                         .binary = k};
    NN_TRY(choose_binary_step(s, &plan));
    return accept_integers(s, &plan, (nn_map){0}, offer);
}

/* ---- One input ---- */

static void scale(const nn_loops *loops, const integer_plan *plan, int64_t *a, int64_t *b,
                  size_t count)
{
    (void)b;
    loops->scale_longs(&plan->y, 0, a, count);
}

static void map_one_by_one(const nn_loops *loops, const integer_plan *plan, int64_t *a, int64_t *b,
                           size_t count)
{
    const nn_unary_kernel *k = plan->unary;
    (void)loops, (void)b;
    for (size_t i = 0; i < count; i++)
        a[i] = k->map(k, a[i]);
}

nn_status nn_plan_integer_unary(const nn_setup *s, nn_fast_plan *offer)
{
    if (s->op->prepare != nn_unary_prepare && s->op != &nn_op_quantize)
        return NN_OK;
    const nn_unary_state *state = s->state;
    const nn_unary_kernel *k = &state->kernel;
    nn_type x = s->in[0]->type;
    if (!k->map || k->low > k->high || !nn_type_in(x, LOADED_TYPES))
        return NN_OK;
    integer_plan plan = {1,
                         {{x, k->x_zero}},
                         map_one_by_one,
                         nn_saturating_store(k->type, k->y_zero, k->low, k->high),
                         .unary = k};
    if (k->map == nn_unary_rescale && nn_types[k->type].size <= 2) {
        plan.step = scale;
        NN_TRY(nn_plan_scaling(s, &k->main, 1, nn_types[x].size <= 2 ? 0x1p16 : 0x1p32, &plan.y));
    }
    return accept_integers(s, &plan, (nn_map){.plain_tail = nn_count(s->in[0]) - state->tail_start},
                           offer);
}

/* ---- CAST ---- */

static void to_truths(const nn_loops *loops, const integer_plan *plan, int64_t *a, int64_t *b,
                      size_t count)
{
    (void)loops, (void)plan, (void)b;
    for (size_t i = 0; i < count; i++)
        a[i] = a[i] != 0;
}

static void cast_from_floats(const nn_loops *loops, const nn_map *map, const void *a, const void *b,
                             void *y, size_t count, nn_doubts *doubts)
{
    const nn_long_store *store = &((const integer_plan *)map->detail)->store;
    int64_t values[BLOCK];
    (void)b, (void)doubts;
    for (size_t first = 0; first < count; first += BLOCK) {
        const float *x = (const float *)a + first;
        size_t part = nn_smaller(BLOCK, count - first);
        for (size_t i = 0; i < part; i++)
            values[i] = store->type == NN_BOOL ? x[i] != 0 : nn_to_int(x[i]);
        loops->store_longs(store, values, (char *)y + first * nn_types[store->type].size, part);
    }
}

/* Past 2^24, narrowing would round a second time. */
static void cast_to_floats(const nn_loops *loops, const nn_map *map, const void *a, const void *b,
                           void *y, size_t count, nn_doubts *doubts)
{
    const nn_long_load *load = ((const integer_plan *)map->detail)->in;
    const nn_map rounding = {NN_MAP_CLAMP, map->constants};
    bool narrows = map->constants.store.narrowing != NN_KEEP_FLOAT32;
    int64_t values[BLOCK];
    float reals[BLOCK];
    (void)b;
    for (size_t first = 0; first < count; first += BLOCK) {
        size_t part = nn_smaller(BLOCK, count - first);
        loops->load_longs(load, (const char *)a + first * nn_types[load->type].size, values, part);
        for (size_t i = 0; i < part; i++) {
            reals[i] = (float)(double)values[i];
            if (narrows && fabsf(reals[i]) >= 0x1p24F)
                doubts->at[doubts->count++] = (uint16_t)(first + i);
        }
        nn_map_floats(loops, &rounding, reals, reals, (float *)y + first, part);
    }
}

nn_status nn_plan_integer_cast(const nn_setup *s, nn_fast_plan *offer)
{
    nn_type x = s->in[0]->type, y = s->out[0]->type;
    integer_plan plan = {
        1, {{x}}, y == NN_BOOL ? to_truths : NULL, nn_saturating_store(y, 0, INT64_MIN, INT64_MAX)};
    nn_map map = {0};
    if (nn_type_in(x, NN_MAPPED_FLOATS) && nn_type_in(y, LOADED_TYPES))
        map.apply = cast_from_floats;
    else if (!nn_type_in(x, LOADED_TYPES) || x == y)
        return NN_OK;
    else if (nn_stores_floats(s, NN_ACTIVATION_NONE, &map.constants.store))
        map.apply = cast_to_floats;
    else if (!nn_type_in(y, LOADED_TYPES))
        return NN_OK;
    else if (!s->params->elementwise.saturates)
        plan.store = wrapping_store(y);
    return accept_integers(s, &plan, map, offer);
}
