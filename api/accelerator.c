/* Partitioned execution. Each partition becomes one layer of a derived model, so the planner and
 * the runner need to know nothing of it. */
#include "api/api.h"
#include "interp/partition.h"
#include "validate/diff/diff.h"

#include <stdio.h>

typedef struct {
    nn_host_op host;
    const nnref_plan *plan;
    const nn_stage *stage;
    nnref_partition shown; /* without its operands */
} accelerated;

static nn_status prepare_partition(const nn_host_op *host, nnref_tensor *operands, nn_error *error)
{
    (void)error;
    for (size_t k = 0; k < host->out.count; k++)
        operands[host->in.count + k].shape =
            ((const accelerated *)host)->plan->tensors[host->out.id[k]].shape;
    return NN_OK;
}

/* The partition's operands, as a dump in which every other tensor is missing. */
static nn_status dump_operands(const accelerated *a, const nn_call *c, const nnref_tensor *results,
                               nn_dump *dump, nn_arena *arena)
{
    const nn_graph *graph = a->host.graph;
    *dump = (nn_dump){.name = "the accelerator"};
    NN_NEW(arena, c->error, dump->tensors, graph->value_count);
    for (size_t k = 0; k < c->in_count; k++)
        dump->tensors[a->host.in.id[k]].tensor = *c->in[k];
    for (size_t k = 0; k < c->out_count; k++) {
        int id = a->host.out.id[k];
        nn_tensor shown;
        NN_TRY(nn_public_take_tensor(&results[k], true, &shown, c->error));
        NN_TRY(nn_from_file_layout(&graph->values[id], &shown, &dump->tensors[id].tensor, arena,
                                   c->error));
    }
    return NN_OK;
}

static nn_status judge_partition(const accelerated *a, const nn_call *c,
                                 const nnref_partition *partition, nn_arena *arena)
{
    const nnref_plan *plan = a->plan;
    nn_dump dump;
    bool *chosen;
    NN_TRY(dump_operands(a, c, partition->outputs, &dump, arena));
    NN_NEW(arena, c->error, chosen, a->host.graph->layer_count);
    for (size_t k = 0; k < a->stage->layer_count; k++)
        chosen[a->stage->positions[k]] = true;

    nn_diff_result result;
    nn_diff_options options = {.planning = plan->planning, .chosen = chosen};
    NN_TRY(nn_diff(nn_plan_model(plan->whole), &dump, 1, &options, &result, arena, c->error));
    nnref_judgement judgement = {result.verdict == NN_VERDICT_PASS   ? NNREF_PASS
                                 : result.verdict == NN_VERDICT_FAIL ? NNREF_FAIL
                                                                     : NNREF_INCOMPLETE};
    if (result.worst_fault) {
        judgement.layer = &plan->layers[result.worst_fault->layer];
        judgement.cause = result.worst_fault->cause;
        judgement.evidence = result.worst_fault->evidence;
    }
    nnref_status status = plan->options.judged(plan->options.context, partition, &judgement);
    nnref_error reason = {0};
    if (judgement.evidence)
        snprintf(reason.message, sizeof reason.message, "%s", judgement.evidence);
    return nn_public_callback_result(status, &reason, "`judged`", c->error);
}

static nn_status run_partition(const nn_host_op *host, const nn_call *c,
                               const nnref_tensor *operands)
{
    const accelerated *a = (const accelerated *)host;
    const nnref_options *options = &a->plan->options;
    nnref_partition partition = a->shown;
    partition.inputs = operands;
    partition.outputs = operands + host->in.count;
    nnref_error theirs = {0};
    NN_TRY(nn_public_callback_result(options->accelerate(options->context, &partition, &theirs),
                                     &theirs, "the accelerator", c->error));
    if (!options->judged)
        return NN_OK;
    nn_arena arena = {.allocator = a->plan->arena.allocator};
    nn_status status = judge_partition(a, c, &partition, &arena);
    nn_arena_free(&arena);
    return status;
}

static nn_status new_partition_op(nnref_plan *plan, const nn_stage *stage, size_t number, nn_op *op,
                                  nn_error *error)
{
    accelerated *a;
    const nnref_layer **layers;
    NN_NEW(&plan->arena, error, a, 1);
    NN_NEW(&plan->arena, error, layers, stage->layer_count);
    for (size_t k = 0; k < stage->layer_count; k++)
        layers[k] = &plan->layers[stage->positions[k]];
    *a = (accelerated){
        {nn_plan_graph(plan->whole), stage->in, stage->out, prepare_partition, run_partition},
        plan,
        stage,
        {number, layers, stage->layer_count, .input_count = stage->in.count,
         .output_count = stage->out.count}};
    *op = nn_public_host_op("ACCELERATOR", &a->host);
    return NN_OK;
}

static nn_status derive_model(nnref_plan *plan, const nn_stage *stages, size_t count,
                              nn_model **derived, nn_error *error)
{
    const nn_model *model = nn_plan_model(plan->whole);
    nn_op *ops;
    NN_NEW(&plan->arena, error, ops, count);
    for (size_t i = 0, number = 0; i < count; i++)
        if (stages[i].is_taken)
            NN_TRY(new_partition_op(plan, &stages[i], number++, &ops[i], error));

    nn_graph *graphs =
        nn_arena_copy(&plan->arena, model->graphs, model->graph_count, sizeof *graphs);
    *derived = nn_arena_copy(&plan->arena, model, 1, sizeof *model);
    if (!graphs || !*derived)
        return nn_out_of_memory(error);
    (*derived)->arena = (nn_arena){0};
    (*derived)->graphs = graphs;
    return nn_collapse_stages(plan->whole, stages, count, ops, &graphs[plan->planning.graph],
                              &plan->arena, error);
}

nn_status nn_public_partition(nnref_plan *plan, nn_error *error)
{
    const nnref_options *options = &plan->options;
    size_t layers = nn_plan_graph(plan->whole)->layer_count, count;
    bool *taken;
    NN_NEW(&plan->arena, error, taken, layers);
    for (size_t i = 0; i < layers; i++)
        taken[i] = nn_can_delegate(plan->whole, i) &&
                   options->takes(options->context, plan, &plan->layers[i]);

    nn_stage *stages;
    nn_model *derived;
    NN_TRY(nn_partition(plan->whole, taken, options->partition_limit, &stages, &count, &plan->arena,
                        error));
    NN_TRY(derive_model(plan, stages, count, &derived, error));
    return nn_plan_create(derived, &plan->planning, &plan->running, error);
}
