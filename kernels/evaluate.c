/* One operation from start to end, for callers that have no plan. */
#include "kernels/driver.h"

#include "kernels/packed.h"

#include <string.h>

nn_format nn_precision_of(const nn_method *method)
{
    return method->precision != NN_FORMAT_UNSET ? method->precision
                                                : method->profile->real.precision;
}

static nn_status narrow_packed(const nn_tensor *given, const nn_method *method,
                               const nn_tensor **narrowed, nn_arena *arena, nn_error *error)
{
    nn_tensor *copy = nn_arena_copy(arena, given, 1, sizeof *copy);
    nn_packed *packed = nn_arena_copy(arena, given->data, 1, sizeof *packed);
    if (!copy || !packed)
        return nn_out_of_memory(error);
    packed->format = nn_precision_of(method);
    packed->rounding = method->profile->real.weights;
    packed->flushes = method->profile->real.flush_subnormals;
    copy->data = packed;
    *narrowed = copy;
    return NN_OK;
}

nn_status nn_narrowed_copy(const nn_tensor *given, nn_input_role role, const nn_method *method,
                           const nn_tensor **narrowed, nn_arena *arena, nn_error *error)
{
    const nn_real_rules *rules = &method->profile->real;
    nn_format precision = nn_precision_of(method);
    *narrowed = given;
    if (!given || !nn_is_narrowable(given) || !given->data || role == NN_AS_GIVEN ||
        precision == NN_FORMAT_F32)
        return NN_OK;
    if (given->type == NN_PACKED)
        return narrow_packed(given, method, narrowed, arena, error);

    nn_tensor *copy = nn_arena_copy(arena, given, 1, sizeof *copy);
    if (!copy || !(copy->data = nn_arena_alloc_raw(arena, nn_bytes(given), 1)))
        return nn_out_of_memory(error);
    nn_narrow(rules, precision, role == NN_AS_WEIGHTS ? rules->weights : rules->inputs, given->data,
              copy->data, nn_count(given));
    *narrowed = copy;
    return NN_OK;
}

static nn_status allocate_outputs(const nn_operation *o, const nn_step *step,
                                  const nn_method *method, nn_arena *arena, nn_error *error)
{
    uint64_t bytes = nn_scratch_bytes(step, NULL), limit = method->memory_limit;
    for (size_t k = 0; k < o->out_count; k++) {
        if (!o->out[k])
            continue;
        bytes += nn_bytes(o->out[k]);
        NN_TRY(nn_check_memory(bytes, limit, error));
        if (step->rows.count == 0)
            NN_TRY(nn_tensor_alloc(o->out[k], arena, error));
        else if (!(o->out[k]->data = nn_arena_alloc_raw(arena, nn_bytes(o->out[k]), 1)))
            return nn_out_of_memory(error);
    }
    return NN_OK;
}

nn_status nn_check_memory(uint64_t bytes, uint64_t limit, nn_error *error)
{
    limit = limit > 0 ? limit : NN_DEFAULT_MEMORY_LIMIT;
    if (bytes <= limit && bytes <= SIZE_MAX / 2)
        return NN_OK;
    return nn_fail(error, NN_LIMIT, "activations of %.1f MiB are past the memory limit of %.1f MiB",
                   (double)bytes / 0x1p20, (double)limit / 0x1p20);
}

nn_status nn_gather_rows(const nn_tensor *whole, nn_wanted_rows wanted, nn_tensor *rows,
                         nn_arena *arena, nn_error *error)
{
    size_t length = nn_last_dim(whole), bytes = length * nn_types[whole->type].size;
    nn_tensor taken = {whole->type, NN_SHAPE(wanted.count, length), whole->quant};
    NN_TRY(nn_tensor_alloc(&taken, arena, error));
    for (size_t k = 0; k < wanted.count; k++) {
        NN_CHECK(error, wanted.rows[k] * length < nn_count(whole), "it has no row %zu",
                 wanted.rows[k]);
        memcpy((unsigned char *)taken.data + k * bytes,
               (const unsigned char *)whole->data + wanted.rows[k] * bytes, bytes);
    }
    *rows = taken;
    return NN_OK;
}

nn_status nn_evaluate(const nn_operation *operation, const nn_input_role *roles,
                      const nn_method *method, const nn_workers *workers, nn_step *step,
                      nn_arena *arena, nn_error *error)
{
    nn_operation o = *operation;
    const nn_tensor **inputs;
    NN_NEW(arena, error, inputs, o.in_count);
    for (size_t k = 0; k < o.in_count; k++) {
        NN_CHECK(error,
                 !o.in[k] || o.in[k]->data || o.op->reads_only_shapes || nn_bytes(o.in[k]) == 0,
                 "input %zu has no data", k);
        NN_TRY(nn_narrowed_copy(o.in[k], roles ? roles[k] : NN_AS_ACTIVATION, method, &inputs[k],
                                arena, error));
    }
    o.in = inputs;

    nn_step own_step;
    step = step ? step : &own_step;
    NN_TRY(nn_prepare(&o, method, step, arena, error));
    nn_arena temporary = {.allocator = arena->allocator};
    bool is_whole = method->rows.count == 0;
    nn_status status = allocate_outputs(&o, step, method, is_whole ? arena : &temporary, error);
    if (status == NN_OK) {
        void *scratch = nn_arena_alloc_raw(&temporary, nn_scratch_bytes(step, workers), 1);
        status = scratch ? nn_execute(&o, step, workers, scratch, error) : nn_out_of_memory(error);
    }
    if (status == NN_OK && !is_whole)
        status = nn_gather_rows(o.out[0], method->rows, o.out[0], arena, error);
    nn_arena_free(&temporary);
    return status;
}
