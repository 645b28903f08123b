/* Dumped accumulators do not round, so they must be equal to the last bit. */
#include "validate/diff/inquiry.h"

static nn_status compute_sums(const nn_trial *trial, nn_arena *arena, nn_tensor *sums)
{
    nn_pass pass;
    nn_site site;
    nn_tensor *outputs;
    if (trial->note)
        return nn_fail(trial->judge->error, NN_UNSUPPORTED, "%s", trial->note);
    NN_TRY(nn_pass_start(trial, arena, &pass));
    NN_TRY(nn_pass_run(trial, &pass, 0, trial->count - 1, &trial->judge->profiles[0], arena));
    NN_TRY(nn_pass_site(trial, &pass, trial->count - 1, arena, &site));
    NN_NEW(arena, site.error, outputs, site.layer->out.count);
    site.method.goal = NN_ACCUMULATORS;
    NN_TRY(nn_run_layer(site.runner, site.position, site.inputs, outputs, &site.method, arena,
                        site.error));
    *sums = outputs[0];
    return NN_OK;
}

static nn_status compare_sums(nn_trial *trial, const nn_dumped *dumped, nn_arena *arena)
{
    nn_judge *judge = trial->judge;
    const nn_layer *layer = nn_trial_layer(trial, trial->count - 1);
    nn_tensor sums;
    NN_TRY(compute_sums(trial, arena, &sums));
    NN_CHECK(judge->error, nn_count(&sums) == nn_count(&dumped->tensor), "there are %zu, not %zu",
             nn_count(&dumped->tensor), nn_count(&sums));
    if (dumped->unwritten_count == 0 && nn_same_bits(&sums, &dumped->tensor))
        return NN_OK;
    NN_CHECK(judge->error, nn_hidden_roundings(trial) == 0 || judge->options->exact,
             "they differ from the profile's, but the layer's own input is not dumped");

    nn_fault f = {.dump = (size_t)(trial->dump - judge->result->dumps),
                  .layer = trial->layers[trial->count - 1],
                  .layers = trial->layers,
                  .layer_count = trial->count,
                  .cause = "unwritten",
                  .value = layer->out.id[0],
                  .in_accumulators = true,
                  .actual = dumped->tensor};
    NN_TRY(nn_tensor_copy(&sums, &f.expected, judge->arena, judge->error));
    if (dumped->unwritten_count > 0) {
        f.evidence = nn_unwritten_evidence(judge, layer->index, dumped);
    } else {
        nn_estimate estimate;
        nn_method method = nn_plan_method(judge->plan, f.layer);
        char pattern[400];
        NN_TRY(nn_estimate_from(&sums, &sums, &method, arena, judge->error, &estimate));
        nn_describe_errors(&estimate, &f.actual, arena, pattern, sizeof pattern);
        f.cause = "unknown";
        f.evidence = nn_arena_format(
            judge->arena, "op %d goes wrong before its rescaling: in its accumulators, %s",
            layer->index, pattern);
    }
    return nn_add_fault(judge, &f, dumped, NN_FORMAT_UNSET);
}

nn_status nn_judge_accumulators(nn_judge *judge, const nn_dump *dump, size_t position)
{
    const nn_layer *layer = &judge->graph->layers[position];
    if (!dump->accumulators || layer->out.count == 0 || layer->out.id[0] == NN_OMITTED ||
        !dump->accumulators[layer->out.id[0]].tensor.data)
        return NN_OK;
    nn_trial trial;
    nn_arena arena = {0};
    NN_TRY(nn_trial_open(judge, dump, position, judge->arena, &trial));
    nn_status status = compare_sums(&trial, &dump->accumulators[layer->out.id[0]], &arena);
    nn_arena_free(&arena);
    judge->judged_sums += status == NN_OK;
    if (status == NN_OK || nn_is_fatal(status))
        return status;
    judge->has_gaps = true;
    return nn_remark(&judge->result->notes, judge->arena, judge->error,
                     "the accumulators of op %d could not be judged: %s", layer->index,
                     judge->error->message);
}
