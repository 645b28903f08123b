/* An operation that the host runs, on tensors in the layout of the model's file. */
#include "api/api.h"

#include <string.h>

static const nn_value *operand_value(const nn_host_op *host, size_t k)
{
    int id = k < host->in.count ? host->in.id[k] : host->out.id[k - host->in.count];
    return id == NN_OMITTED ? NULL : &host->graph->values[id];
}

/* `arena` is used only for tensors with data that are stored in another layout. */
static nn_status show_operands(const nn_host_op *host, const nn_tensor *const *in,
                               nn_tensor *const *out, nnref_tensor *operands, nn_arena *arena,
                               nn_error *error)
{
    for (size_t k = 0; k < host->in.count + host->out.count; k++) {
        const nn_tensor *stored = k < host->in.count ? in[k] : out[k - host->in.count];
        nn_tensor shown = {0};
        if (stored && stored->type == NN_SHADOW)
            return nn_fail(error, NN_UNSUPPORTED, "the host's operations have no error bounds");
        if (stored)
            NN_TRY(nn_to_file_layout(operand_value(host, k), stored, &shown, arena, error));
        operands[k] = nn_public_show_tensor(&shown, operand_value(host, k));
    }
    return NN_OK;
}

static nn_status prepare_on_host(nn_setup *s)
{
    const nn_host_op *host = s->op->detail;
    nnref_tensor *operands;
    NN_NEW(s->arena, s->error, operands, s->in_count + s->out_count);
    NN_TRY(show_operands(host, s->in, s->out, operands, s->arena, s->error));
    NN_TRY(host->prepare(host, operands, s->error));
    for (size_t k = 0; k < s->out_count; k++) {
        nn_tensor shown = {0}, stored;
        if (!s->out[k])
            continue;
        NN_TRY(nn_public_take_shape(&operands[s->in_count + k].shape, &shown.shape, s->error));
        NN_TRY(nn_from_file_layout(operand_value(host, s->in_count + k), &shown, &stored, s->arena,
                                   s->error));
        NN_TRY(nn_set_output(s, k, stored.shape));
    }
    s->scratch_bytes = (s->in_count + s->out_count) * sizeof *operands;
    s->state = nn_arena_copy(s->arena, &s->arena->allocator, 1, sizeof(nn_allocator));
    return s->state ? NN_OK : nn_out_of_memory(s->error);
}

static nn_status take_result(const nn_call *c, size_t k, const nnref_tensor *result,
                             nn_arena *arena)
{
    nn_tensor *out = c->out[k], shown = {out->type, .data = result->data}, stored;
    if (result->data != out->data) {
        NN_TRY(nn_public_take_shape(&result->shape, &shown.shape, c->error));
        NN_TRY(nn_from_file_layout(operand_value(c->op->detail, c->in_count + k), &shown, &stored,
                                   arena, c->error));
        memcpy(out->data, stored.data, nn_bytes(out));
    }
    const nn_real_rules *rules = &c->math->rules;
    if (out->type == NN_F32 && rules->precision != NN_FORMAT_F32)
        nn_narrow(rules, rules->precision, rules->results, out->data, out->data, nn_count(out));
    return NN_OK;
}

static nn_status run_on_host(const nn_call *c, size_t begin, size_t end)
{
    (void)begin;
    (void)end;
    const nn_host_op *host = c->op->detail;
    nnref_tensor *operands = c->scratch;
    nn_arena arena = {.allocator = *(const nn_allocator *)c->state};
    nn_status status = show_operands(host, c->in, c->out, operands, &arena, c->error);
    if (status == NN_OK)
        status = host->run(host, c, operands);
    for (size_t k = 0; k < c->out_count && status == NN_OK; k++)
        if (c->out[k])
            status = take_result(c, k, &operands[c->in_count + k], &arena);
    nn_arena_free(&arena);
    return status;
}

nn_op nn_public_host_op(const char *name, const nn_host_op *host)
{
    const nn_arity any = {0, NN_VARIADIC, UINT64_MAX};
    return (nn_op){.name = name,
                   .inputs = any,
                   .outputs = any,
                   .types = NN_ANY_TYPE,
                   .family = NN_FAMILY_OTHER,
                   .detail = host,
                   .prepare = prepare_on_host,
                   .run = run_on_host};
}
