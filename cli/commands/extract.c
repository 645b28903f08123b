#include "cli/inputs.h"
#include "cli/model_output.h"
#include "formats/io/output.h"
#include "formats/io/sha256.h"
#include "formats/tensor/npy.h"
#include "interp/cut.h"
#include "report/json.h"
#include "report/text.h"

#include <string.h>

static const nn_flag flags[] = {
    {"output", "DIR", "the folder to write", 'o'},
    {"ops", "RANGE", "the layers to extract, such as 3,7-12"},
    {0},
};

typedef struct {
    nn_cli *cli;
    const nn_model *model;
    const nn_graph *graph;
    nn_plan_options planning;
    nn_cut cut;
    nn_runner *runner; /* of the original, with every tensor up to the cut's end */
    nn_model_file file;
    nn_output *folder;
} extraction;

static nn_status start_runner(nn_cli *cli, const nn_model *model, const nn_plan_options *planning,
                              nn_runner **runner)
{
    const nn_plan *plan;
    nn_run_options options = {0};
    NN_TRY(nn_cli_run_options(cli, &options));
    NN_TRY(nn_cli_plan(cli, cli->operands[0], model, planning, &plan));
    return nn_cli_runner(cli, plan, &options, runner);
}

/* Later layers are not run, so it does not matter whether they can be. */
static nn_status run_original(extraction *e)
{
    nn_cli *cli = e->cli;
    nn_inputs inputs;
    NN_TRY(nn_cli_inputs(cli, e->model, &e->planning, &inputs));
    NN_TRY(nn_require_inputs(e->graph, &inputs, cli->error));
    nn_plan_options planning = e->planning;
    planning.input_shapes = inputs.shapes;
    planning.keeps_all = planning.tolerant = true;
    NN_TRY(start_runner(cli, e->model, &planning, &e->runner));
    NN_TRY(nn_set_inputs(e->runner, &inputs, cli->error));
    size_t end = e->graph->layer_count;
    while (!e->cut.layers[end - 1])
        end--;
    if (nn_runner_run_layers(e->runner, 0, end, cli->error) != NN_OK)
        return nn_error_within(cli->error, "%s", cli->operands[0]);
    return NN_OK;
}

static nn_status note_shapes(extraction *e)
{
    nn_shape *shapes;
    NN_NEW(e->cli->arena, e->cli->error, shapes, e->graph->value_count);
    const nn_ids ports[] = {e->cut.inputs, e->cut.outputs};
    for (size_t side = 0; side < NN_LENGTH(ports); side++)
        for (size_t k = 0; k < ports[side].count; k++) {
            const nn_tensor *t = nn_runner_tensor(e->runner, ports[side].id[k]);
            NN_REQUIRE(e->cli, nn_type_in(t->type, NN_ANY_TYPE),
                       "the cut runs through a tensor that holds no numbers; widen --ops");
            shapes[ports[side].id[k]] = t->shape;
        }
    e->cut.shapes = shapes;
    return NN_OK;
}

static nn_status shown_tensor(extraction *e, int id, nn_tensor *shown)
{
    return nn_to_file_layout(&e->graph->values[id], nn_runner_tensor(e->runner, id), shown,
                             e->cli->arena, e->cli->error);
}

/* A tensor of the original's run, as the piece stores its `value`. */
static nn_status tensor_for_piece(extraction *e, int id, const nn_value *value, nn_tensor *stored)
{
    nn_tensor shown;
    NN_TRY(shown_tensor(e, id, &shown));
    NN_TRY(nn_from_file_layout(value, &shown, stored, e->cli->arena, e->cli->error));
    stored->quant = value->tensor.quant;
    return NN_OK;
}

/* The expected outputs come from the original, so the new model has to be shown to give them. */
static nn_status verify(extraction *e)
{
    nn_cli *cli = e->cli;
    const nn_model *piece;
    nn_runner *runner;
    NN_TRY(nn_cli_reload(cli, &e->file, &piece));
    NN_TRY(start_runner(cli, piece, &e->planning, &runner));
    const nn_graph *graph = &piece->graphs[0];
    for (size_t k = 0; k < graph->inputs.count; k++) {
        nn_tensor input;
        int id = graph->inputs.id[k];
        NN_TRY(tensor_for_piece(e, e->cut.inputs.id[k], &graph->values[id], &input));
        NN_TRY(nn_runner_set(runner, id, &input, cli->error));
    }
    if (nn_runner_run(runner, cli->error) != NN_OK)
        return nn_error_within(cli->error, "these ops do not run on their own");
    for (size_t k = 0; k < graph->outputs.count; k++) {
        nn_tensor wanted;
        int id = graph->outputs.id[k];
        const nn_tensor *got = nn_runner_tensor(runner, id);
        NN_TRY(tensor_for_piece(e, e->cut.outputs.id[k], &graph->values[id], &wanted));
        NN_REQUIRE(cli,
                   nn_bytes(got) == nn_bytes(&wanted) &&
                       (nn_bytes(got) == 0 || memcmp(got->data, wanted.data, nn_bytes(got)) == 0),
                   "on their own these ops give another result, since they read state that other "
                   "ops set; add those to --ops");
    }
    return NN_OK;
}

static nn_status write_tensor(extraction *e, const char *stem, size_t k, const nn_tensor *t)
{
    FILE *stream;
    char name[64];
    snprintf(name, sizeof name, "%s%zu.npy", stem, k);
    NN_TRY(nn_output_add(e->folder, name, &stream, e->cli->error));
    nn_npy_write(stream, t);
    snprintf(name, sizeof name, "%s%zu.bin", stem, k);
    NN_TRY(nn_output_add(e->folder, name, &stream, e->cli->error));
    nn_raw_write(stream, t);
    return NN_OK;
}

static nn_status write_ports(extraction *e, const char *stem, nn_ids ids, json_t *list)
{
    for (size_t k = 0; k < ids.count; k++) {
        nn_tensor shown;
        NN_TRY(shown_tensor(e, ids.id[k], &shown));
        NN_TRY(write_tensor(e, stem, k, &shown));
        json_t *port = nn_port_json(e->graph, ids.id[k], &shown, k);
        nn_json_set(port, "file", json_sprintf("%s%zu.npy", stem, k));
        nn_json_add(list, port);
    }
    return NN_OK;
}

static json_t *describe(const extraction *e, const char *model_name)
{
    json_t *report = nn_json_report(), *ops = json_array();
    for (size_t l = 0; l < e->graph->layer_count; l++)
        if (e->cut.layers[l])
            nn_json_add(ops, json_pack("{si so}", "op", e->graph->layers[l].index, "type",
                                       nn_json_text(e->graph->layers[l].source_op)));
    nn_json_set(report, "model", json_string(model_name));
    nn_json_set(report, "original_sha256",
                json_string(nn_sha256(e->model->bytes, e->model->size).text));
    nn_json_set(report, "profile", nn_json_text(e->planning.profile->name));
    nn_json_set(
        report, "precision",
        nn_json_text(nn_format_name(e->planning.precision ? e->planning.precision
                                                          : e->planning.profile->real.precision)));
    nn_json_set(report, "ops", ops);
    nn_json_set(report, "inputs", json_array());
    nn_json_set(report, "outputs", json_array());
    return report;
}

static nn_status write_folder(extraction *e, const char *model_name, json_t *report)
{
    nn_error *error = e->cli->error;
    const char *text;
    NN_TRY(nn_output_put(e->folder, model_name, e->file.bytes, e->file.size, error));
    NN_TRY(write_ports(e, "in", e->cut.inputs, json_object_get(report, "inputs")));
    NN_TRY(write_ports(e, "expected", e->cut.outputs, json_object_get(report, "outputs")));
    NN_TRY(nn_cli_json_text(e->cli, json_incref(report), &text));
    NN_TRY(nn_output_put(e->folder, "extract.json", text, strlen(text), error));
    return nn_output_commit(e->folder, error);
}

static void print_ports(extraction *e, const char *stem, nn_ids ids)
{
    nn_tensor shown;
    for (size_t k = 0; k < ids.count && shown_tensor(e, ids.id[k], &shown) == NN_OK; k++)
        printf("  %s%zu.npy, .bin: %s \"%s\"\n", stem, k, nn_tensor_label(&shown).text,
               nn_short_name(e->graph->values[ids.id[k]].name, 48).text);
}

static void print_summary(extraction *e, const char *path, const char *model_name)
{
    size_t layers = 0;
    for (size_t l = 0; l < e->graph->layer_count; l++)
        layers += e->cut.layers[l];
    nn_print_text(stdout, path);
    printf("\n  %s: %zu layer%s, %s\n", model_name, layers, layers == 1 ? "" : "s",
           nn_size_label(e->file.size).text);
    print_ports(e, "in", e->cut.inputs);
    print_ports(e, "expected", e->cut.outputs);
}

static nn_status make_piece(extraction *e)
{
    nn_cli *cli = e->cli;
    bool *chosen = NULL;
    NN_TRY(nn_flag_layers(cli, "ops", e->graph, &chosen));
    NN_REQUIRE(cli, chosen, "say which layers with --ops RANGE; `nnref info` lists them");
    NN_TRY(nn_cli_plan_options(cli, e->model, &e->planning));
    NN_REQUIRE(cli, e->planning.graph == 0, "only layers of the main graph can be extracted");
    if (nn_cut_to_extract(e->graph, chosen, cli->arena, &e->cut, cli->error) != NN_OK)
        return nn_error_within(cli->error, "%s", cli->operands[0]);
    NN_TRY(run_original(e));
    NN_TRY(note_shapes(e));
    nn_original original = nn_cli_original(cli, e->model, NULL);
    if (nn_write_cut(&original, &e->cut, cli->arena, &e->file, cli->error) != NN_OK)
        return nn_error_within(cli->error, "%s", cli->operands[0]);
    return verify(e);
}

static nn_status extract(nn_cli *cli)
{
    extraction e = {cli};
    const char *path;
    NN_TRY(nn_cli_output_path(cli, "DIR", &path));
    NN_TRY(nn_cli_load_model(cli, cli->operands[0], &e.model));
    e.graph = &e.model->graphs[0];
    NN_TRY(make_piece(&e));
    NN_TRY(nn_output_folder(path, &e.folder, cli->error));
    NN_TRY(nn_cli_defer(cli, nn_output_free, e.folder));

    char model_name[32];
    snprintf(model_name, sizeof model_name, "model%s", e.file.extension);
    json_t *report = describe(&e, model_name);
    nn_status status = write_folder(&e, model_name, report);
    if (status == NN_OK && nn_flag_given(cli, "json"))
        return nn_json_print(report, stdout, cli->error);
    json_decref(report);
    if (status == NN_OK)
        print_summary(&e, path, model_name);
    return status;
}

const nn_command nn_command_extract = {
    .name = "extract",
    .operands = "MODEL --ops RANGE -o DIR",
    .summary = "Write some layers as a model of their own, with inputs and expected outputs",
    .details = "The new model holds no weights but those of its layers, so it can go to a vendor.\n"
               "Its inputs are what the whole model gives those layers for -i or --random.",
    .min_operands = 1,
    .max_operands = 1,
    .flags = {flags, nn_input_flags, nn_file_flags, nn_arithmetic_flags, nn_execution_flags,
              nn_json_flags},
    .run = extract,
};
