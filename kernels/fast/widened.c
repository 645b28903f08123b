#include "kernels/fast/widened.h"

#include "kernels/fast/unweighted/plans.h"

enum { MOST_OPERANDS = 64, MOST_OUTPUTS = 8 };

/* Operands as the float32 kernel sees them. The shared memory starts with these. */
typedef struct {
    nn_tensor inputs[MOST_OPERANDS], outputs[MOST_OUTPUTS];
    const nn_tensor *in[MOST_OPERANDS];
    nn_tensor *out[MOST_OUTPUTS];
} wide_operands;

typedef struct {
    const nn_loops *loops;
    nn_math math;
    nn_fast_plan inner;
    nn_float_store store;
    float *constants[MOST_OPERANDS];
    size_t input_at[MOST_OPERANDS], output_at[MOST_OUTPUTS]; /* in the shared memory, or 0 */
    size_t inner_at;
} widened_plan;

static bool is_narrow(const nn_tensor *t)
{
    return t && nn_is_short_float(t);
}

static void stand_in_for(wide_operands *o, const nn_op *op, const nn_tensor *const *in,
                         nn_tensor *const *out)
{
    for (size_t k = 0; k == 0 || k < op->inputs.max; k++) {
        o->in[k] = is_narrow(in[k]) ? &o->inputs[k] : in[k];
        if (is_narrow(in[k]))
            o->inputs[k] = (nn_tensor){NN_F32, in[k]->shape};
    }
    for (size_t k = 0; k == 0 || k < op->outputs.max; k++) {
        o->out[k] = is_narrow(out[k]) ? &o->outputs[k] : out[k];
        if (is_narrow(out[k]))
            o->outputs[k] = (nn_tensor){NN_F32, out[k]->shape};
    }
}

static void widen_inputs(nn_call *c)
{
    const widened_plan *plan = c->fast_state;
    unsigned char *shared = c->shared;
    wide_operands *o = c->shared;
    stand_in_for(o, c->op, c->in, c->out);
    for (size_t k = 0; k < c->in_count; k++) {
        o->inputs[k].data =
            plan->input_at[k] ? (void *)(shared + plan->input_at[k]) : plan->constants[k];
        if (plan->input_at[k])
            nn_widen_floats(plan->loops, c->in[k]->type, c->in[k]->data, o->inputs[k].data,
                            nn_count(c->in[k]));
    }
    for (size_t k = 0; k < c->out_count; k++)
        o->outputs[k].data = shared + plan->output_at[k];
    c->in = o->in;
    c->out = o->out;
    c->math = &plan->math;
    c->fast_state = plan->inner.state;
    c->shared = shared + plan->inner_at;
    if (plan->inner.stages.before)
        plan->inner.stages.before(c);
}

static void narrow_outputs(const nn_call *c)
{
    const widened_plan *plan = c->fast_state;
    const wide_operands *o = c->shared;
    const nn_map rounding = {NN_MAP_CLAMP, {.store = plan->store}};
    float rounded[NN_MAP_CHUNK];
    for (size_t k = 0; k < c->out_count; k++) {
        size_t count = plan->output_at[k] ? nn_count(c->out[k]) : 0;
        for (size_t i = 0; i < count; i += NN_MAP_CHUNK) {
            const float *results = (const float *)o->outputs[k].data + i;
            size_t part = nn_smaller(NN_MAP_CHUNK, count - i);
            nn_map_floats(plan->loops, &rounding, results, results, rounded, part);
            nn_pack_floats(plan->loops, c->out[k]->type, rounded, (uint16_t *)c->out[k]->data + i,
                           part);
        }
    }
}

/* ATTENTION_WEIGHTS rounds to its output's type on the way, and so does QUANTIZE_LINEAR. */
static bool suits_widening(const nn_setup *s, widened_plan *plan)
{
    bool has_narrow = false;
    if (!nn_is_float32(s->math) || s->op->inputs.max > MOST_OPERANDS ||
        s->op->outputs.max > MOST_OUTPUTS || s->op == &nn_op_attention_weights ||
        s->op == &nn_op_quantize_linear || !nn_is_float(s->in[s->op->typed_input]))
        return false;
    for (size_t k = 0; k < s->in_count; k++)
        has_narrow |= is_narrow(s->in[k]);
    if (!is_narrow(s->out[0])) {
        for (size_t k = 1; k < s->out_count; k++)
            has_narrow &= !is_narrow(s->out[k]);
        return has_narrow;
    }
    for (size_t k = 1; k < s->out_count; k++)
        if (s->out[k] && s->out[k]->type != s->out[0]->type)
            return false;
    plan->math.rules.precision = NN_FORMAT_F32;
    plan->math.rules.results = NN_NEAREST_EVEN;
    return nn_stores_floats(s, NN_ACTIVATION_NONE, &plan->store);
}

static size_t reserve_floats(size_t *bytes, const nn_tensor *t)
{
    size_t at = *bytes;
    *bytes += nn_round_up(nn_count(t) * sizeof(float), NN_ALIGNMENT);
    return at;
}

/* It keeps the widened constants that the float32 kernel has made no copy of. */
static nn_status accept_widened(const nn_setup *s, widened_plan *plan, const wide_operands *o,
                                nn_fast_plan *offer)
{
    size_t bytes = nn_round_up(sizeof *o, NN_ALIGNMENT);
    for (size_t k = 0; k < s->in_count && bytes < SIZE_MAX / 4; k++) {
        if (!is_narrow(s->in[k]) || (plan->inner.copied_inputs >> k & 1))
            continue;
        if (!s->in[k]->data)
            plan->input_at[k] = reserve_floats(&bytes, s->in[k]);
        else if (!(plan->constants[k] = nn_arena_copy(s->arena, o->inputs[k].data,
                                                      nn_count(s->in[k]), sizeof(float))))
            return nn_out_of_memory(s->error);
    }
    for (size_t k = 0; k < s->out_count && bytes < SIZE_MAX / 4; k++)
        plan->output_at[k] = is_narrow(s->out[k]) ? reserve_floats(&bytes, s->out[k]) : 0;
    if (bytes >= SIZE_MAX / 4)
        return NN_OK;
    plan->inner_at = bytes;
    *offer = plan->inner;
    offer->stages =
        (nn_fast_stages){widen_inputs, narrow_outputs, bytes + plan->inner.stages.shared_bytes};
    return nn_keep_state(s, plan, sizeof *plan, offer);
}

static nn_status widen_constants(const nn_setup *s, const nn_loops *loops, wide_operands *o,
                                 nn_arena *arena)
{
    for (size_t k = 0; k < s->in_count; k++) {
        if (!is_narrow(s->in[k]) || !s->in[k]->data)
            continue;
        NN_TRY(nn_tensor_alloc(&o->inputs[k], arena, s->error));
        nn_widen_floats(loops, s->in[k]->type, s->in[k]->data, o->inputs[k].data,
                        nn_count(s->in[k]));
    }
    return NN_OK;
}

nn_status nn_plan_widened(const nn_setup *s,
                          nn_status (*plan_in_float32)(const nn_setup *, nn_fast_plan *),
                          nn_fast_plan *offer)
{
    widened_plan plan = {nn_loops_for(offer->isa), *s->math, *offer};
    if (!suits_widening(s, &plan))
        return NN_OK;
    wide_operands o;
    stand_in_for(&o, s->op, s->in, s->out);
    nn_setup wide = *s;
    wide.in = o.in;
    wide.out = o.out;
    wide.math = &plan.math;

    nn_arena temporary = {.allocator = s->arena->allocator};
    nn_status status = widen_constants(s, plan.loops, &o, &temporary);
    if (status == NN_OK)
        status = plan_in_float32(&wide, &plan.inner);
    if (status == NN_OK && plan.inner.run)
        status = accept_widened(s, &plan, &o, offer);
    nn_arena_free(&temporary);
    return status;
}
