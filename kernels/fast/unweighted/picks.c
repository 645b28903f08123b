/* Fast kernels of SELECT and GATHER, which copy one element at a time. */
#include "kernels/elementwise/broadcast.h"
#include "kernels/fast/unweighted/plans.h"
#include "kernels/move/gather.h"

/* A constant size turns memcpy into a load and a store. */
#define WITH_SIZE(size, function, ...)                                                             \
    switch (size) {                                                                                \
    case 1: function(__VA_ARGS__, 1); break;                                                       \
    case 2: function(__VA_ARGS__, 2); break;                                                       \
    case 4: function(__VA_ARGS__, 4); break;                                                       \
    case 8: function(__VA_ARGS__, 8); break;                                                       \
    default: function(__VA_ARGS__, size);                                                          \
    }

enum { CONDITION, IF_TRUE, IF_FALSE };

/* Without a branch, since conditions are often as good as random. */
NN_INLINE void select_stretch(const nn_call *c, nn_stretch at, size_t first, size_t size)
{
    const uint8_t *truths = (const uint8_t *)c->in[CONDITION]->data + at.first[CONDITION];
    const char *yes = (const char *)c->in[IF_TRUE]->data + at.first[IF_TRUE] * size;
    const char *no = (const char *)c->in[IF_FALSE]->data + at.first[IF_FALSE] * size;
    char *y = (char *)c->out[0]->data + first * size;
    for (size_t n = 0; n < at.count; n++) {
        uint64_t a = 0, b = 0, mask = 0 - (uint64_t)(truths[n * at.step[CONDITION]] != 0);
        memcpy(&a, yes + n * at.step[IF_TRUE] * size, size);
        memcpy(&b, no + n * at.step[IF_FALSE] * size, size);
        a = (a & mask) | (b & ~mask);
        memcpy(y + n * size, &a, size);
    }
}

static nn_status run_select(const nn_call *c, size_t begin, size_t end)
{
    size_t size = nn_smaller(nn_types[c->out[0]->type].size, sizeof(uint64_t));
    while (begin < end) {
        nn_stretch at = nn_stretch_from(c->state, begin, end);
        WITH_SIZE(size, select_stretch, c, at, begin)
        begin += at.count;
    }
    return NN_OK;
}

nn_status nn_plan_select(const nn_setup *s, nn_fast_plan *offer)
{
    const nn_tensor *y = s->out[0];
    for (size_t k = IF_TRUE; k <= IF_FALSE; k++)
        if (s->in[k]->type != y->type || !nn_same_quant(&s->in[k]->quant, &y->quant))
            return NN_OK;
    if (nn_type_in(y->type, NN_ANY_TYPE) && y->quant.channels == 0) {
        offer->run = run_select;
        offer->units = s->units;
    }
    return NN_OK;
}

NN_INLINE void gather_slab(char *y, const char *x, const size_t *places, size_t picks, size_t size)
{
    for (size_t n = 0; n < picks; n++)
        memcpy(y + n * size, x + places[n] * size, size);
}

/* Every slab has the same indices, which are checked once. A unit is a slab. */
static nn_status run_gather(const nn_call *c, size_t begin, size_t end)
{
    const nn_gather_layout *l = c->state;
    size_t *places = c->scratch, size = l->inner * nn_types[c->in[0]->type].size;
    int64_t length = (int64_t)c->in[0]->shape.dim[l->first_axis];
    for (size_t n = 0; n < l->picks; n++) {
        int64_t index = nn_int_at(c->in[1], n);
        index += index < 0 && c->params->move.negative_indices ? length : 0;
        if (index < 0 || index >= length)
            return nn_run_gather(c, n, n + 1);
        places[n] = (size_t)index;
    }
    for (size_t slab = begin; slab < end; slab++)
        WITH_SIZE(size, gather_slab, (char *)c->out[0]->data + slab * l->picks * size,
                  (const char *)c->in[0]->data + slab * (size_t)length * size, places, l->picks)
    return NN_OK;
}

nn_status nn_plan_gather_slabs(const nn_setup *s, nn_fast_plan *offer)
{
    const nn_gather_layout *l = s->state;
    if (s->in[0]->type == s->out[0]->type && l->outer > 1 && s->units == l->outer * l->picks &&
        s->units > 0) {
        offer->run = run_gather;
        offer->units = l->outer;
        offer->scratch_bytes = l->picks * sizeof(size_t);
    }
    return NN_OK;
}

#undef WITH_SIZE
