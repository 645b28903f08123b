/* One operation on the caller's buffers. */
#include "api/api.h"

typedef struct {
    const nnref_operation *given;
    nnref_tensor *tensors;
    size_t tensor_count;
    nnref_options options;
    nn_profile profile;
    nn_method method;
    nn_params params;
    nn_operation operation;
    nn_step step;
    nn_arena arena;
    nn_error *error;
} computation;

static nn_status take_operands(computation *c, const int *positions, size_t count, bool are_inputs,
                               nn_tensor ***list)
{
    NN_NEW(&c->arena, c->error, *list, count);
    for (size_t k = 0; k < count; k++) {
        if (positions[k] == NNREF_OMITTED)
            continue;
        NN_REQUIRE(c, positions[k] >= 0 && (size_t)positions[k] < c->tensor_count,
                   "it names tensor %d of %zu", positions[k], c->tensor_count);
        NN_NEW(&c->arena, c->error, (*list)[k], 1);
        if (nn_public_take_tensor(&c->tensors[positions[k]], are_inputs, (*list)[k], c->error) !=
            NN_OK)
            return nn_error_within(c->error, "tensor %d", positions[k]);
    }
    return NN_OK;
}

static nn_status prepare_computation(computation *c)
{
    const nnref_operation *given = c->given;
    nn_tensor **in, **out;
    c->method = (nn_method){&c->profile};
    NN_TRY(
        nn_public_arithmetic(&c->options, "litert", &c->profile, &c->method.precision, c->error));
    NN_TRY(nn_public_take_operation(given, &c->operation.op, &c->params, &c->arena, c->error));
    NN_TRY(take_operands(c, given->inputs, given->input_count, true, &in));
    NN_TRY(take_operands(c, given->outputs, given->output_count, false, &out));

    const nn_tensor **narrowed = (const nn_tensor **)in;
    for (size_t k = 0; k < given->input_count; k++) {
        nn_input_role role =
            k > 0 && c->operation.op->accumulator_at ? NN_AS_WEIGHTS : NN_AS_ACTIVATION;
        NN_TRY(nn_narrowed_copy(narrowed[k], role, &c->method, &narrowed[k], &c->arena, c->error));
    }
    c->operation = (nn_operation){c->operation.op,    &c->params,         narrowed, out,
                                  given->input_count, given->output_count};
    nn_status status = nn_prepare(&c->operation, &c->method, &c->step, &c->arena, c->error);
    NN_REQUIRE(c, status != NN_DEFERRED, "an input that sets a shape has no data");
    return status;
}

static nn_status run_computation(computation *c)
{
    const nn_operation *o = &c->operation;
    for (size_t k = 0; k < o->in_count; k++)
        NN_REQUIRE(c, !o->in[k] || o->in[k]->data || nn_bytes(o->in[k]) == 0,
                   "input %zu has no data", k);
    for (size_t k = 0; k < o->out_count; k++) {
        if (!o->out[k])
            continue;
        const nnref_tensor *buffer = &c->tensors[c->given->outputs[k]];
        size_t room = buffer->data ? buffer->bytes : 0;
        NN_REQUIRE(c, nn_bytes(o->out[k]) <= room,
                   "output %zu takes %zu bytes, and has room for %zu", k, nn_bytes(o->out[k]),
                   room);
        o->out[k]->data = buffer->data;
    }
    nn_workers workers = nn_public_workers(&c->options);
    void *scratch = nn_arena_alloc_raw(&c->arena, nn_scratch_bytes(&c->step, &workers), 1);
    return scratch ? nn_execute(o, &c->step, &workers, scratch, c->error)
                   : nn_out_of_memory(c->error);
}

static nnref_status carry_out(computation *c, bool runs, const nnref_options *options,
                              nnref_error *error)
{
    nn_error cause;
    c->error = &cause;
    nn_status status = nn_public_options(options, &c->options, &cause);
    c->arena.allocator = nn_public_allocator(&c->options);
    if (status == NN_OK)
        status = prepare_computation(c);
    if (status == NN_OK && runs)
        status = run_computation(c);
    for (size_t k = 0; status == NN_OK && k < c->operation.out_count; k++) {
        if (!c->operation.out[k])
            continue;
        nnref_tensor result = nn_public_show_tensor(c->operation.out[k], NULL);
        c->tensors[c->given->outputs[k]].shape = result.shape;
        c->tensors[c->given->outputs[k]].bytes = result.bytes;
    }
    nn_arena_free(&c->arena);
    c->error = NULL;
    return nn_public_result(status, &cause, error);
}

nnref_status nnref_supports(const nnref_operation *operation, nnref_tensor *tensors,
                            size_t tensor_count, const nnref_options *options, nnref_error *error)
{
    return carry_out(&(computation){operation, tensors, tensor_count}, false, options, error);
}

nnref_status nnref_compute(const nnref_operation *operation, nnref_tensor *tensors,
                           size_t tensor_count, const nnref_options *options, nnref_error *error)
{
    return carry_out(&(computation){operation, tensors, tensor_count}, true, options, error);
}
