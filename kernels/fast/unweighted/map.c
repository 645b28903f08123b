/* Runs a map over a tensor in chunks. A broadcast input is first spread out in scratch memory, so
 * that the loops see only contiguous operands. */
#include "kernels/elementwise/binary.h"
#include "kernels/fast/unweighted/plans.h"

enum { LONGEST_PERIOD = NN_MAP_CHUNK, SPREAD_BYTES = (NN_MAP_CHUNK + LONGEST_PERIOD) * 8 };

typedef struct {
    nn_map map;
    const nn_loops *loops;
    bool is_split;
    size_t inputs;
    struct {
        bool is_broadcast;
        size_t period; /* if not 0, the whole input repeats after this many outputs */
        size_t run;    /* if not 0, each element in turn serves this many outputs */
    } in[2];
} map_plan;

typedef struct {
    unsigned char spread[2][SPREAD_BYTES];
    float wide[3][NN_MAP_CHUNK]; /* the inputs and the output, where they are 16-bit floats */
    nn_doubts doubts;
} map_scratch;

/* Fills `total` bytes with repeats of the `period` bytes at `from`. */
static void repeat_bytes(unsigned char *to, const void *from, size_t period, size_t total)
{
    memcpy(to, from, period);
    for (size_t done = period; done < total; done *= 2)
        memcpy(to + done, to, done < total - done ? done : total - done);
}

static void spread_runs(const nn_loops *loops, const unsigned char *data, size_t size, size_t run,
                        size_t begin, size_t end, unsigned char *to)
{
    size_t head = nn_smaller(run - begin % run, end - begin), rest = end - begin - head;
    data += begin / run * size;
    loops->spread(data, size, 1, head, to);
    loops->spread(data + size, size, rest / run, run, to + head * size);
    if (rest % run > 0)
        loops->spread(data + (1 + rest / run) * size, size, 1, rest % run,
                      to + (end - begin - rest % run) * size);
}

/* Input k as the outputs from `begin` to `end` read it. */
static const unsigned char *map_operand(const nn_call *c, size_t k, size_t begin, size_t end)
{
    const map_plan *plan = c->fast_state;
    const unsigned char *data = c->in[k]->data;
    size_t size = nn_types[c->in[k]->type].size;
    if (!plan->in[k].is_broadcast)
        return data + begin * size;
    unsigned char *spread = ((map_scratch *)c->scratch)->spread[k];
    if (plan->in[k].period > 0)
        return spread + begin % plan->in[k].period * size;
    if (plan->in[k].run > 0) {
        spread_runs(plan->loops, data, size, plan->in[k].run, begin, end, spread);
        return spread;
    }

    const nn_binary_kernel *kernel = c->state;
    for (size_t i = begin; i < end;) {
        nn_stretch at = nn_stretch_from(&kernel->walk, i, end);
        size_t bytes = at.count * size;
        repeat_bytes(spread + (i - begin) * size, data + at.first[k] * size,
                     at.step[k] ? bytes : size, bytes);
        i += at.count;
    }
    return spread;
}

static void map_chunk(const nn_call *c, size_t begin, size_t end)
{
    const map_plan *plan = c->fast_state;
    const nn_tensor *x = c->in[0], *y = c->out[0];
    map_scratch *scratch = c->scratch;
    size_t x_size = nn_types[x->type].size, y_size = nn_types[y->type].size, count = end - begin;
    bool widens = nn_is_short_float(x), packs = nn_is_short_float(y);
    void *to = (char *)y->data + begin * y_size;
    const void *in[2] = {NULL, NULL};
    for (size_t k = 0; k < plan->inputs; k++) {
        in[k] = map_operand(c, k, begin, end);
        if (!widens)
            continue;
        nn_widen_floats(plan->loops, x->type, in[k], scratch->wide[k], count);
        in[k] = scratch->wide[k];
    }
    nn_apply_map(plan->loops, &plan->map, in[0], in[1] ? in[1] : in[0],
                 widens ? sizeof(float) : x_size, packs ? scratch->wide[2] : to,
                 packs ? sizeof(float) : y_size, count, &scratch->doubts);
    if (packs)
        nn_pack_floats(plan->loops, y->type, scratch->wide[2], to, count);
}

static nn_status run_map(const nn_call *c, size_t first_unit, size_t end_unit)
{
    const map_plan *plan = c->fast_state;
    map_scratch *scratch = c->scratch;
    size_t x_size = nn_types[c->in[0]->type].size;
    size_t count = nn_count(c->out[0]), mapped = count - plan->map.plain_tail;
    size_t begin = first_unit * NN_MAP_CHUNK;
    size_t end =
        plan->is_split && end_unit * NN_MAP_CHUNK < count ? end_unit * NN_MAP_CHUNK : count;
    for (size_t k = 0; k < 2; k++)
        if (plan->in[k].period > 0)
            repeat_bytes(scratch->spread[k], c->in[k]->data, plan->in[k].period * x_size,
                         (plan->in[k].period + nn_smaller(NN_MAP_CHUNK, count)) * x_size);

    for (mapped = mapped < end ? mapped : end; begin < mapped;) {
        size_t stop = mapped - begin > NN_MAP_CHUNK ? begin + NN_MAP_CHUNK : mapped;
        map_chunk(c, begin, stop);
        for (size_t k = 0; k < scratch->doubts.count; k++) {
            size_t i = begin + scratch->doubts.at[k];
            NN_TRY(c->op->run(c, i, i + 1));
        }
        begin = stop;
    }
    return begin < end ? c->op->run(c, begin, end) : NN_OK;
}

static size_t period_of(const nn_broadcaster *walk, size_t k)
{
    size_t period = 1;
    int d = 0;
    for (; d < walk->rank && walk->stride[k][d] != 0; d++)
        period *= walk->dim[d];
    for (; d < walk->rank; d++)
        if (walk->stride[k][d] != 0)
            return 0;
    return period <= LONGEST_PERIOD ? period : 0;
}

nn_status nn_accept_map(const nn_setup *s, const nn_map *map, nn_fast_plan *offer)
{
    map_plan *plan;
    size_t count = nn_count(s->out[0]);
    NN_NEW(s->arena, s->error, plan, 1);
    bool is_slow = map->kind >= NN_MAP_CURVE && map->kind <= NN_MAP_TANH_GELU;
    *plan = (map_plan){*map, nn_loops_for(offer->isa),
                       count > (is_slow ? 2 * NN_MAP_CHUNK : 0) &&
                           (is_slow || nn_is_worth_splitting(s))};
    plan->inputs =
        s->op == &nn_op_pow && nn_is_float(s->in[0]) ? 1 : s->in_count; /* its power is `alpha` */
    for (size_t k = 0; k < plan->inputs; k++) {
        plan->in[k].is_broadcast = nn_count(s->in[k]) != count;
        if (!plan->in[k].is_broadcast)
            continue;
        const nn_broadcaster *walk = &((const nn_binary_kernel *)s->state)->walk;
        plan->in[k].period = period_of(walk, k);
        if (walk->rank == 2 && walk->stride[k][0] == 0 && nn_types[s->in[k]->type].size <= 4)
            plan->in[k].run = walk->dim[0];
    }
    offer->run = run_map;
    offer->state = plan;
    offer->units = plan->is_split ? (count + NN_MAP_CHUNK - 1) / NN_MAP_CHUNK : 1;
    offer->scratch_bytes = sizeof(map_scratch);
    return NN_OK;
}
