#include "kernels/driver.h"

#include "kernels/fast/choice.h"

enum { MOST_FIXED_OPERANDS = 96, FEWEST_OUTPUTS_TO_SPLIT = 256 };

/* An operand list that can be indexed up to the operation's maximum. */
typedef struct {
    const nn_tensor *in[MOST_FIXED_OPERANDS];
    nn_tensor *out[MOST_FIXED_OPERANDS];
} operand_room;

static nn_operation padded(const nn_operation *given, operand_room *room)
{
    nn_operation o = *given;
    if (o.in_count < o.op->inputs.max && o.op->inputs.max <= MOST_FIXED_OPERANDS) {
        for (size_t k = 0; k < o.op->inputs.max; k++)
            room->in[k] = k < o.in_count ? o.in[k] : NULL;
        o.in = room->in;
    }
    if (o.out_count < o.op->outputs.max && o.op->outputs.max <= MOST_FIXED_OPERANDS) {
        for (size_t k = 0; k < o.op->outputs.max; k++)
            room->out[k] = k < o.out_count ? o.out[k] : NULL;
        o.out = room->out;
    }
    return o;
}

static nn_status check_operands(nn_arity arity, const nn_tensor *const *list, size_t count,
                                unsigned packed, const char *what, nn_error *error)
{
    if (arity.max == 0)
        arity.min = arity.max = 1;
    NN_CHECK(error, count >= arity.min, "it has %zu %ss, and needs %zu", count, what, arity.min);
    NN_CHECK(error, count <= arity.max, "it has %zu %ss, and takes at most %zu", count, what,
             arity.max);
    for (size_t k = 0; k < count; k++) {
        bool is_optional =
            (k < 64 && (arity.optional >> k & 1)) || (k >= arity.min && arity.max != NN_VARIADIC);
        NN_CHECK(error, list[k] || is_optional, "%s %zu is missing", what, k);
        if (list[k] && (list[k]->type == NN_OPAQUE || list[k]->type == NN_RESOURCE))
            return nn_fail(error, NN_UNSUPPORTED,
                           "%s %zu has a type that is no number, or that nnref lacks", what, k);
        if (list[k] && list[k]->type == NN_PACKED && !(packed >> (k < 31 ? k : 31) & 1))
            return nn_fail(error, NN_UNSUPPORTED, "%s %zu is quantized in blocks", what, k);
    }
    return NN_OK;
}

static nn_status check_channels(const nn_tensor *const *list, size_t count, const char *what,
                                nn_error *error)
{
    for (size_t k = 0; k < count; k++) {
        const nn_tensor *t = list[k];
        NN_CHECK(error, !t || nn_quant_fits(t), "%s %zu of shape %s has %zu scales along axis %d",
                 what, k, nn_shape_text(&t->shape).text, t->quant.channels, t->quant.axis);
    }
    return NN_OK;
}

/* Returns whether any output became a shadow. */
static bool turn_to_shadows(const nn_operation *o)
{
    bool any = false;
    for (size_t k = 0; k < o->out_count; k++) {
        nn_tensor *t = o->out[k];
        if (t && (nn_is_float(t) || nn_is_quantized(t)))
            t->type = NN_SHADOW;
        any = any || (t && t->type == NN_SHADOW);
    }
    return any;
}

static nn_lane choose_lane(const nn_op *op, const nn_tensor *typed, const nn_method *method,
                           bool has_shadows)
{
    if (!(op->int_at || op->accumulator_at || op->int_run))
        return NN_REAL_LANE;
    if (!op->real_at && !op->run)
        return NN_INTEGER_LANE;
    if (!nn_is_integer(typed) || has_shadows)
        return NN_REAL_LANE;
    const nn_dialect *dialect = nn_dialect_of(method->profile, op->family, typed->type);
    bool prefers_reals =
        (dialect->algorithm == NN_ALGORITHM_REAL || method->profile->integer.inside) &&
        nn_is_quantized(typed) && method->goal != NN_ACCUMULATORS;
    return prefers_reals ? NN_REAL_LANE : NN_INTEGER_LANE;
}

static nn_status store_reals(const nn_call *c, size_t begin, size_t end)
{
    for (size_t i = begin; i < end; i++)
        nn_store_real(c->math, c->out[0], i, c->op->real_at(c, i));
    return NN_OK;
}

static nn_status store_ints(const nn_call *c, size_t begin, size_t end)
{
    for (size_t i = begin; i < end; i++)
        nn_store_int(c->out[0], i, c->op->int_at(c, i));
    return NN_OK;
}

static nn_status store_rescaled(const nn_call *c, size_t begin, size_t end)
{
    for (size_t i = begin; i < end; i++)
        nn_store_int(c->out[0], i,
                     nn_rescale(c->rescale, i % c->rescale->channels, c->op->accumulator_at(c, i)));
    return NN_OK;
}

static nn_status store_accumulators(const nn_call *c, size_t begin, size_t end)
{
    for (size_t i = begin; i < end; i++)
        nn_store_int(c->out[0], i, c->op->accumulator_at(c, i));
    return NN_OK;
}

static nn_status choose_loop(const nn_setup *s, nn_step *step)
{
    const nn_op *op = s->op;
    bool is_real = s->lane == NN_REAL_LANE;
    if (step->goal == NN_ACCUMULATORS && (is_real || !op->accumulator_at))
        return nn_fail(s->error, NN_UNSUPPORTED, "it has no integer accumulators");

    step->run = !is_real ? op->int_run : s->run ? s->run : op->run;
    step->units = s->units;
    if (step->run && step->goal != NN_ACCUMULATORS) {
        step->rows.count = 0;
        return NN_OK;
    }

    step->units = nn_count(s->out[0]);
    if (is_real) {
        step->run = store_reals;
    } else if (step->goal == NN_ACCUMULATORS) {
        step->run = store_accumulators;
        s->out[0]->type = NN_I64;
        s->out[0]->quant = (nn_quant){0};
    } else if (op->accumulator_at) {
        step->run = s->rescale ? store_rescaled : store_accumulators;
    } else {
        step->run = store_ints;
    }
    return NN_OK;
}

/* A fast kernel computes every row, and on packed weights in a hundredth of the time. */
static bool is_faster_whole(const nn_setup *s, size_t wanted_rows)
{
    return s->in_count > 1 && s->in[1] && s->in[1]->type == NN_PACKED &&
           nn_count(s->out[0]) / 100 <= wanted_rows * nn_last_dim(s->out[0]);
}

nn_status nn_prepare(const nn_operation *operation, const nn_method *method, nn_step *step,
                     nn_arena *arena, nn_error *error)
{
    const nn_op *op = operation->op;
    operand_room room;
    nn_operation o = padded(operation, &room);
    const nn_tensor *const *outputs = (const nn_tensor *const *)o.out;
    if (!op->prepare)
        return nn_fail(error, NN_UNSUPPORTED, "%s can only run inside a graph", op->name);
    NN_TRY(check_operands(op->inputs, o.in, o.in_count, op->packed_inputs, "input", error));
    NN_TRY(check_operands(op->outputs, outputs, o.out_count, 0, "output", error));
    NN_TRY(check_channels(o.in, o.in_count, "input", error));

    const nn_tensor *typed = op->typed_input < o.in_count ? o.in[op->typed_input] : NULL;
    NN_CHECK(error, typed, "input %zu is missing", op->typed_input);
    bool is_shadow = method->goal == NN_SHADOWS;
    if (!nn_type_in(typed->type, op->types | (is_shadow ? NN_BIT(NN_SHADOW) : 0)))
        return nn_fail(error, NN_UNSUPPORTED, "%s does not take %s", op->name,
                       nn_types[typed->type].name);

    *step = (nn_step){.profile = method->profile, .goal = method->goal};
    step->math =
        nn_family_math(method->profile, op->family, method->precision, typed->type, is_shadow);
    if (is_shadow)
        nn_allow_losses(&step->math, method->losses);
    bool has_floats_inside =
        method->profile->integer.inside && method->goal == NN_RESULTS && nn_is_quantized(typed);
    if (has_floats_inside)
        nn_compute_in(&step->math, method->profile->integer.inside);
    step->rows = method->rows;
    if (method->makes_weights)
        step->math.rules.results = step->math.rules.weights;
    else if (method->fixed && method->goal == NN_RESULTS && nn_is_float(typed))
        nn_use_fixed_point(&step->math, method->fixed, op->family, method->is_midway);
    nn_setup s = {.op = op,
                  .params = o.params,
                  .profile = method->profile,
                  .math = &step->math,
                  .in = o.in,
                  .out = o.out,
                  .in_count = o.in_count,
                  .out_count = o.out_count,
                  .arena = arena,
                  .error = error,
                  .units = 1};
    s.lane = choose_lane(op, typed, method, is_shadow && turn_to_shadows(&o));
    NN_TRY(op->prepare(&s));
    NN_TRY(check_channels(outputs, o.out_count, "output", error));
    if (s.scratch_bytes > SIZE_MAX / 4)
        return nn_fail(error, NN_LIMIT, "its working memory is past any limit");

    nn_rounded_inputs rounded;
    NN_TRY(nn_plan_factors(&s, &step->math, &rounded, &step->factors));
    step->lane = s.lane;
    step->state = s.state;
    step->rescale = s.rescale;
    step->scratch_bytes = s.scratch_bytes;
    NN_TRY(choose_loop(&s, step));
    if (step->math.is_fixed || s.run || has_floats_inside ||
        (step->rows.count > 0 && !is_faster_whole(&s, step->rows.count)))
        return NN_OK;
    NN_TRY(nn_choose_fast_kernel(&s, method->isa, step));
    step->rows.count = step->fast ? 0 : step->rows.count;
    return NN_OK;
}

/* With several tasks, each has an error record followed by its scratch memory. */
typedef struct {
    const nn_step *step;
    nn_call call;
    size_t tasks;
    unsigned char *memory;
} shared_work;

static size_t aligned_size(size_t bytes)
{
    return (bytes + NN_ALIGNMENT - 1) / NN_ALIGNMENT * NN_ALIGNMENT;
}

static size_t bytes_per_task(const nn_step *step)
{
    return aligned_size(sizeof(nn_error)) + aligned_size(step->scratch_bytes);
}

static size_t task_count(const nn_step *step, const nn_workers *workers)
{
    if (!workers || !workers->parallel_for || workers->threads < 2 || step->units < 2)
        return 1;
    return step->units < workers->threads ? step->units : workers->threads;
}

size_t nn_scratch_bytes(const nn_step *step, const nn_workers *workers)
{
    size_t tasks = task_count(step, workers);
    size_t shared = nn_factor_bytes(step->factors) + aligned_size(step->stages.shared_bytes);
    if (tasks == 1)
        return shared + step->scratch_bytes;
    return bytes_per_task(step) > (SIZE_MAX - shared) / tasks
               ? SIZE_MAX
               : shared + tasks * bytes_per_task(step);
}

static nn_error *error_of_task(const shared_work *work, size_t task)
{
    return (nn_error *)(void *)(work->memory + task * bytes_per_task(work->step));
}

static void run_task(void *argument, size_t task)
{
    const shared_work *work = argument;
    size_t share = work->step->units / work->tasks, extra = work->step->units % work->tasks;
    size_t begin = task * share + (task < extra ? task : extra);
    nn_call call = work->call;
    call.error = error_of_task(work, task);
    call.scratch = (unsigned char *)call.error + aligned_size(sizeof(nn_error));
    call.error->status = work->step->run(&call, begin, begin + share + (task < extra ? 1 : 0));
}

static nn_status run_work(shared_work *work, const nn_workers *workers, size_t results)
{
    const nn_wanted_rows *wanted = &work->step->rows;
    for (size_t k = 0; k < wanted->count; k++) {
        size_t length = nn_last_dim(work->call.out[0]), first = wanted->rows[k] * length;
        NN_REQUIRE(&work->call, first < work->step->units, "it has no row %zu", wanted->rows[k]);
        NN_TRY(work->step->run(&work->call, first, first + length));
    }
    if (wanted->count > 0)
        return NN_OK;
    if (work->tasks == 1 || results < FEWEST_OUTPUTS_TO_SPLIT)
        return work->step->run(&work->call, 0, work->step->units);

    workers->parallel_for(workers->context, run_task, work, work->tasks);
    for (size_t task = 0; task < work->tasks; task++) {
        if (error_of_task(work, task)->status != NN_OK) {
            *work->call.error = *error_of_task(work, task);
            return work->call.error->status;
        }
    }
    return NN_OK;
}

static nn_status run_stages(shared_work *work, const nn_workers *workers, size_t results)
{
    const nn_fast_stages *stages = &work->step->stages;
    if (!stages->before)
        return run_work(work, workers, results);
    work->call.shared = work->memory;
    work->call.scratch = work->memory += aligned_size(stages->shared_bytes);
    const nn_call own = work->call;
    stages->before(&work->call);
    NN_TRY(run_work(work, workers, results));
    if (stages->after)
        stages->after(&own);
    return NN_OK;
}

static bool has_uint64_from(const nn_tensor *t, uint64_t limit)
{
    for (size_t i = 0, count = t && t->data && t->type == NN_U64 ? nn_count(t) : 0; i < count; i++)
        if (((const uint64_t *)t->data)[i] >= limit)
            return true;
    return false;
}

nn_status nn_execute(const nn_operation *operation, const nn_step *step, const nn_workers *workers,
                     void *scratch, nn_error *error)
{
    operand_room room;
    nn_operation o = padded(operation, &room);
    size_t results = 0;
    for (size_t k = 0; k < o.out_count; k++)
        results += o.out[k] ? nn_count(o.out[k]) : 0;
    if (step->units == 0 || (results == 0 && !o.op->shrinks_outputs))
        return NN_OK;

    /* The integer lane is int64, so it lacks the upper half of uint64. Copies do not mind. */
    bool computes = o.op->kind != NN_MOVES || step->lane == NN_INTEGER_LANE;
    for (size_t k = 0; computes && k < o.in_count; k++)
        if (has_uint64_from(o.in[k], UINT64_C(1) << 63))
            return nn_fail(error, NN_UNSUPPORTED, "input %zu holds a uint64 of 2^63 or more", k);

    shared_work work = {.step = step, .tasks = task_count(step, workers), .memory = scratch};
    work.call = (nn_call){.op = o.op,
                          .params = o.params,
                          .profile = step->profile,
                          .math = &step->math,
                          .in = o.in,
                          .out = o.out,
                          .in_count = o.in_count,
                          .out_count = o.out_count,
                          .state = step->state,
                          .fast_state = step->fast_state,
                          .rescale = step->rescale,
                          .scratch = scratch,
                          .error = error};
    nn_rounded_inputs rounded;
    if (step->factors) {
        nn_round_factors(step->factors, &work.call, &rounded, scratch);
        work.call.scratch = work.memory += nn_factor_bytes(step->factors);
    }
    NN_TRY(run_stages(&work, workers, results));
    for (size_t k = 0; step->math.is_fixed && !computes && k < o.out_count; k++)
        if (o.out[k])
            nn_cast_to_fixed(o.out[k], &step->math.fixed_result, false);
    for (size_t k = 0; computes && k < o.out_count; k++)
        if (has_uint64_from(o.out[k], INT64_MAX))
            return nn_fail(error, NN_UNSUPPORTED, "output %zu is a uint64 of 2^63 - 1 or more", k);
    return NN_OK;
}
