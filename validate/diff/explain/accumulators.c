/* Dumped accumulators do not round, so they must be equal to the last bit. */
#include "validate/diff/explain/explain.h"
#include "validate/diff/explain/pattern.h"

static nn_status compute_sums(const nn_layer_span *span, nn_arena *arena, nn_tensor *sums)
{
    nn_pass pass;
    nn_layer_call call;
    nn_tensor *outputs;
    if (span->gap)
        return nn_fail(span->replay->error, NN_UNSUPPORTED, "%s", span->gap);
    NN_TRY(nn_span_call(span, arena, &pass, &call));
    NN_NEW(arena, call.error, outputs, call.layer->out.count);
    call.method.goal = NN_ACCUMULATORS;
    NN_TRY(nn_run_layer(span->replay->runner, call.position, call.inputs, outputs, &call.method,
                        arena, call.error));
    *sums = outputs[0];
    return NN_OK;
}

static nn_status compare_sums(nn_layer_span *span, const nn_dumped *dumped, bool needs_bits,
                              nn_arena *arena, nn_faults *faults)
{
    nn_replay *replay = span->replay;
    const nn_layer *layer = nn_span_layer(span, span->count - 1);
    nn_tensor sums;
    NN_TRY(compute_sums(span, arena, &sums));
    NN_CHECK(replay->error, nn_count(&sums) == nn_count(&dumped->tensor), "there are %zu, not %zu",
             nn_count(&dumped->tensor), nn_count(&sums));
    if (dumped->unwritten_count == 0 && nn_same_bits(&sums, &dumped->tensor))
        return NN_OK;
    NN_CHECK(replay->error, span->hidden_roundings == 0 || needs_bits,
             "they differ from the profile's, but the layer's own input is not dumped");

    nn_fault f = {.layer = span->layers[span->count - 1],
                  .layers = span->layers,
                  .layer_count = span->count,
                  .cause = "unwritten",
                  .value = layer->out.id[0],
                  .in_accumulators = true,
                  .actual = dumped->tensor};
    NN_TRY(nn_tensor_copy(&sums, &f.expected, replay->arena, replay->error));
    if (dumped->unwritten_count > 0) {
        f.evidence = nn_unwritten_evidence(replay, layer->index, dumped);
    } else {
        nn_estimate estimate;
        nn_method method = nn_plan_method(replay->plan, f.layer);
        char pattern[400];
        NN_TRY(nn_estimate_from(&sums, &sums, &method, arena, replay->error, &estimate));
        nn_describe_errors(&estimate, &f.actual, NULL, 0, arena, pattern, sizeof pattern);
        f.cause = "unknown";
        f.evidence = nn_arena_format(
            replay->arena, "op %d goes wrong before its rescaling: in its accumulators, %s",
            layer->index, pattern[0] ? pattern : "some low bits differ");
    }
    return nn_add_fault(replay, &f, dumped, NN_FORMAT_UNSET, faults);
}

nn_status nn_check_accumulators(nn_replay *replay, size_t position, bool needs_bits,
                                nn_faults *faults)
{
    nn_layer_span span;
    nn_arena arena = {0};
    NN_TRY(nn_span_open(replay, position, replay->arena, &span));
    const nn_dumped *dumped = &replay->dump->accumulators[nn_span_last(&span)->out.id[0]];
    nn_status status = compare_sums(&span, dumped, needs_bits, &arena, faults);
    nn_arena_free(&arena);
    return status;
}
