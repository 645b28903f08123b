#include "report/run.h"
#include "cli/inputs.h"
#include "formats/dump/writer.h"

static const nn_flag flags[] = {
    {"dump", "DIR", "write the inputs and every layer's outputs there, with a manifest"},
    {"labels", "FILE", "show the top classes by these names, one on each line"},
    {0},
};

static nn_status find_outputs(nn_cli *cli, const nn_runner *runner, nn_tensor **outputs)
{
    const nn_graph *graph = nn_plan_graph(nn_runner_plan(runner));
    NN_NEW(cli->arena, cli->error, *outputs, graph->outputs.count);
    for (size_t k = 0; k < graph->outputs.count; k++) {
        int id = graph->outputs.id[k];
        NN_TRY(nn_to_file_layout(&graph->values[id], nn_runner_tensor(runner, id), &(*outputs)[k],
                                 cli->arena, cli->error));
    }
    return NN_OK;
}

/* No layer writes an output that is a constant. */
static nn_status dump_constant_outputs(nn_cli *cli, nn_dump_writer *dump, const nn_runner *runner)
{
    const nn_plan *plan = nn_runner_plan(runner);
    const nn_graph *graph = nn_plan_graph(plan);
    for (size_t k = 0; k < graph->outputs.count; k++) {
        int id = graph->outputs.id[k];
        if (graph->values[id].role == NN_CONSTANT)
            NN_TRY(nn_dump_value(dump, (size_t)(graph - nn_plan_model(plan)->graphs),
                                 &graph->values[id], nn_runner_tensor(runner, id), cli->error));
    }
    return NN_OK;
}

static nn_status check_labels(nn_cli *cli, const nn_labels *labels, const nn_tensor *outputs,
                              size_t count)
{
    const char *path = nn_flag_text(cli, "labels");
    for (size_t k = 0; k < count; k++) {
        size_t classes = nn_class_count(&outputs[k]);
        if (!nn_labels_fit(labels, classes))
            continue;
        if (classes != labels->count)
            nn_cli_note(
                "%s: %zu labels for %zu classes, so the extra one is taken to be the first, "
                "the background",
                path, labels->count, classes);
        return NN_OK;
    }
    return nn_fail(cli->error, NN_INVALID,
                   "%s: it has %zu labels, and the model's first output has %zu classes", path,
                   labels->count, count > 0 ? nn_class_count(&outputs[0]) : 0);
}

static nn_status report(nn_cli *cli, const nn_plan *plan, const nn_tensor *outputs,
                        const nn_labels *labels)
{
    const nn_graph *graph = nn_plan_graph(plan);
    if (!nn_flag_given(cli, "json")) {
        for (size_t k = 0; k < graph->outputs.count; k++)
            nn_print_output(stdout, &graph->values[graph->outputs.id[k]], &outputs[k], labels);
        return NN_OK;
    }
    json_t *json = nn_json_report(), *list = json_array();
    for (size_t k = 0; k < graph->outputs.count; k++)
        nn_json_add(list,
                    nn_output_json(&graph->values[graph->outputs.id[k]], &outputs[k], labels));
    nn_json_set(json, "profile", nn_json_text(nn_plan_profile(plan)->name));
    nn_json_set(json, "outputs", list);
    return nn_json_print(json, stdout, cli->error);
}

static nn_status plan_for_inputs(nn_cli *cli, nn_inputs *inputs, const nn_plan **plan)
{
    const char *path = cli->operands[0];
    const nn_model *model;
    nn_plan_options planning;
    NN_TRY(nn_cli_load_model(cli, path, &model));
    NN_TRY(nn_cli_plan_options(cli, model, &planning));
    NN_TRY(nn_cli_inputs_and_plan(cli, path, model, &planning, inputs, plan));
    return nn_require_inputs(nn_plan_graph(*plan), inputs, cli->error);
}

static nn_status run(nn_cli *cli)
{
    nn_inputs inputs;
    const nn_plan *plan;
    NN_TRY(plan_for_inputs(cli, &inputs, &plan));
    nn_labels labels;
    bool has_labels = nn_flag_given(cli, "labels");
    if (has_labels)
        NN_TRY(nn_read_labels(nn_flag_text(cli, "labels"), &labels, cli->arena, cli->error));

    nn_run_options running;
    nn_output *folder = NULL;
    nn_dump_writer *dump = NULL;
    NN_TRY(nn_cli_run_options(cli, &running));
    if (nn_flag_given(cli, "dump")) {
        NN_TRY(nn_output_folder(nn_flag_text(cli, "dump"), &folder, cli->error));
        NN_TRY(nn_cli_defer(cli, nn_output_free, folder));
        NN_TRY(nn_dump_start(folder, NULL, plan, &dump, cli->error));
        running.observe = nn_dump_layer;
        running.context = dump;
    }

    nn_runner *runner;
    NN_TRY(nn_cli_runner(cli, plan, &running, &runner));
    NN_TRY(nn_set_inputs(runner, &inputs, cli->error));
    if (dump)
        NN_TRY(nn_dump_inputs(dump, runner, cli->error));
    if (nn_runner_run(runner, cli->error) != NN_OK)
        return nn_error_within(cli->error, "%s", cli->operands[0]);

    nn_tensor *outputs;
    NN_TRY(find_outputs(cli, runner, &outputs));
    if (has_labels)
        NN_TRY(check_labels(cli, &labels, outputs, nn_plan_graph(plan)->outputs.count));
    if (dump) {
        NN_TRY(dump_constant_outputs(cli, dump, runner));
        NN_TRY(nn_dump_finish(dump, cli->error));
        NN_TRY(nn_output_commit(folder, cli->error));
    }
    return report(cli, plan, outputs, has_labels ? &labels : NULL);
}

const nn_command nn_command_run = {
    .name = "run",
    .operands = "MODEL",
    .summary = "Run a model, show its outputs and dump its layers",
    .details = "Example: nnref run model.tflite -i cat.png --labels labels.txt --dump reference",
    .min_operands = 1,
    .max_operands = 1,
    .flags = {nn_input_flags, flags, nn_json_flags, nn_arithmetic_flags, nn_file_flags,
              nn_execution_flags},
    .run = run,
};
