#include "jobs/extract.h"

#include "formats/io/sha256.h"
#include "formats/tensor/npy.h"
#include "interp/cut.h"
#include "jobs/new_model.h"

#include <string.h>

typedef struct {
    nn_job *job;
    nn_model_setup setup;
    const nn_graph *graph;
    nn_cut cut;
    nn_runner *runner; /* of the original, with every tensor up to the cut's end */
    nn_model_file file;
} extraction;

static nn_status start_runner(nn_job *job, const nn_model_setup *setup, nn_runner **runner)
{
    const nn_plan *plan;
    NN_TRY(nn_job_plan(job, setup, &plan));
    return nn_job_runner(job, plan, &setup->running, runner);
}

/* Later layers are not run, so it does not matter whether they can be. */
static nn_status run_original(extraction *e, const nn_input_request *request)
{
    nn_job *job = e->job;
    nn_inputs inputs;
    NN_TRY(nn_job_inputs(job, &e->setup, request, &inputs));
    NN_TRY(nn_require_inputs(e->graph, &inputs, job->error));
    nn_model_setup whole = e->setup;
    whole.planning.input_shapes = inputs.shapes;
    whole.planning.keeps_all = whole.planning.tolerant = true;
    NN_TRY(start_runner(job, &whole, &e->runner));
    NN_TRY(nn_set_inputs(e->runner, &inputs, job->error));
    size_t end = e->graph->layer_count;
    while (!e->cut.layers[end - 1])
        end--;
    if (nn_runner_run_layers(e->runner, 0, end, job->error) != NN_OK)
        return nn_error_within(job->error, "%s", e->setup.path);
    return NN_OK;
}

static nn_status note_shapes(extraction *e)
{
    nn_shape *shapes;
    NN_NEW(e->job->arena, e->job->error, shapes, e->graph->value_count);
    const nn_ids ports[] = {e->cut.inputs, e->cut.outputs};
    for (size_t side = 0; side < NN_LENGTH(ports); side++)
        for (size_t k = 0; k < ports[side].count; k++) {
            const nn_tensor *t = nn_runner_tensor(e->runner, ports[side].id[k]);
            NN_REQUIRE(e->job, nn_type_in(t->type, NN_ANY_TYPE),
                       "the cut runs through a tensor that holds no numbers; widen --ops");
            shapes[ports[side].id[k]] = t->shape;
        }
    e->cut.shapes = shapes;
    return NN_OK;
}

static nn_status shown_tensor(extraction *e, int id, nn_tensor *shown)
{
    return nn_to_file_layout(&e->graph->values[id], nn_runner_tensor(e->runner, id), shown,
                             e->job->arena, e->job->error);
}

/* A tensor of the original's run, as the piece stores its `value`. */
static nn_status tensor_for_piece(extraction *e, int id, const nn_value *value, nn_tensor *stored)
{
    nn_tensor shown;
    NN_TRY(shown_tensor(e, id, &shown));
    NN_TRY(nn_from_file_layout(value, &shown, stored, e->job->arena, e->job->error));
    stored->quant = value->tensor.quant;
    return NN_OK;
}

/* The expected outputs come from the original, so the new model has to be shown to give them. */
static nn_status verify(extraction *e, const nn_original *original)
{
    nn_job *job = e->job;
    nn_model_setup piece = e->setup;
    nn_runner *runner;
    NN_TRY(nn_reload(job, original, &e->file, &piece.model));
    NN_TRY(start_runner(job, &piece, &runner));
    const nn_graph *graph = &piece.model->graphs[0];
    for (size_t k = 0; k < graph->inputs.count; k++) {
        nn_tensor input;
        int id = graph->inputs.id[k];
        NN_TRY(tensor_for_piece(e, e->cut.inputs.id[k], &graph->values[id], &input));
        NN_TRY(nn_runner_set(runner, id, &input, job->error));
    }
    if (nn_runner_run(runner, job->error) != NN_OK)
        return nn_error_within(job->error, "these ops do not run on their own");
    for (size_t k = 0; k < graph->outputs.count; k++) {
        nn_tensor wanted;
        int id = graph->outputs.id[k];
        const nn_tensor *got = nn_runner_tensor(runner, id);
        NN_TRY(tensor_for_piece(e, e->cut.outputs.id[k], &graph->values[id], &wanted));
        NN_REQUIRE(job,
                   nn_bytes(got) == nn_bytes(&wanted) &&
                       (nn_bytes(got) == 0 || memcmp(got->data, wanted.data, nn_bytes(got)) == 0),
                   "on their own these ops give another result, since they read state that other "
                   "ops set; add those to --ops");
    }
    return NN_OK;
}

nn_status nn_put_numbered(nn_output *folder, const char *stem, size_t number,
                          const nn_tensor *tensor, nn_error *error)
{
    FILE *stream;
    char name[64];
    snprintf(name, sizeof name, "%s%zu.npy", stem, number);
    NN_TRY(nn_output_add(folder, name, &stream, error));
    nn_npy_write(stream, tensor);
    snprintf(name, sizeof name, "%s%zu.bin", stem, number);
    NN_TRY(nn_output_add(folder, name, &stream, error));
    nn_raw_write(stream, tensor);
    return NN_OK;
}

static nn_status write_ports(nn_job *job, const nn_extracted *piece, bool are_inputs,
                             nn_output *folder, nn_extract_outcome *outcome)
{
    const nn_graph *graph = &piece->original.model->graphs[0];
    const char *stem = are_inputs ? "in" : "expected";
    const nn_tensor *tensors = are_inputs ? piece->inputs : piece->expected;
    nn_ids ids = are_inputs ? piece->cut->inputs : piece->cut->outputs;
    nn_extracted_port **ports = are_inputs ? &outcome->inputs : &outcome->outputs;
    NN_NEW(job->arena, job->error, *ports, ids.count);
    for (size_t k = 0; k < ids.count; k++) {
        nn_tensor shown = tensors[k];
        shown.quant = graph->values[ids.id[k]].tensor.quant;
        json_t *port = nn_port_json(graph, ids.id[k], &shown, k);
        nn_json_add(json_object_get(outcome->description, are_inputs ? "inputs" : "outputs"), port);
        (*ports)[k] = (nn_extracted_port){graph->values[ids.id[k]].name, shown};
        if (!shown.data && nn_count(&shown) > 0)
            continue;
        nn_json_set(port, "file", json_sprintf("%s%u.npy", stem, (unsigned)k));
        NN_TRY(nn_put_numbered(folder, stem, k, &shown, job->error));
    }
    return NN_OK;
}

static json_t *describe(const nn_extracted *piece, const char *model_name)
{
    const nn_model *model = piece->original.model;
    const nn_plan_options *planning = &piece->original.planning;
    const nn_graph *graph = &model->graphs[0];
    json_t *report = nn_json_report(), *ops = json_array();
    for (size_t l = 0; l < graph->layer_count; l++)
        if (piece->cut->layers[l])
            nn_json_add(ops, json_pack("{si so}", "op", graph->layers[l].index, "type",
                                       nn_json_text(graph->layers[l].source_op)));
    nn_json_set(report, "model", json_string(model_name));
    nn_json_set(report, "original_sha256", json_string(nn_sha256(model->bytes, model->size).text));
    nn_json_set(report, "profile", nn_json_text(planning->profile->name));
    nn_json_set(
        report, "precision",
        nn_json_text(nn_format_name(planning->precision ? planning->precision
                                                        : planning->profile->real.precision)));
    nn_json_set(report, "ops", ops);
    nn_json_set(report, "inputs", json_array());
    nn_json_set(report, "outputs", json_array());
    return report;
}

nn_status nn_put_extracted(nn_job *job, const nn_extracted *piece, nn_output *folder,
                           nn_extract_outcome *outcome)
{
    FILE *stream;
    *outcome = (nn_extract_outcome){
        .model_name = nn_arena_format(job->arena, "model%s", piece->file.extension),
        .model_bytes = piece->file.size,
        .input_count = piece->cut->inputs.count,
        .output_count = piece->cut->outputs.count};
    if (!outcome->model_name)
        return nn_out_of_memory(job->error);
    for (size_t l = 0; l < piece->original.model->graphs[0].layer_count; l++)
        outcome->layer_count += piece->cut->layers[l];
    outcome->description = describe(piece, outcome->model_name);
    NN_TRY(nn_job_keeps_json(job, outcome->description));
    NN_TRY(nn_output_put(folder, outcome->model_name, piece->file.bytes, piece->file.size,
                         job->error));
    NN_TRY(write_ports(job, piece, true, folder, outcome));
    NN_TRY(write_ports(job, piece, false, folder, outcome));
    NN_TRY(nn_output_add(folder, "extract.json", &stream, job->error));
    return nn_json_print(json_incref(outcome->description), stream, job->error);
}

static nn_status shown_tensors(extraction *e, nn_ids ids, nn_tensor **shown)
{
    NN_NEW(e->job->arena, e->job->error, *shown, ids.count);
    for (size_t k = 0; k < ids.count; k++)
        NN_TRY(shown_tensor(e, ids.id[k], &(*shown)[k]));
    return NN_OK;
}

static nn_status make_piece(extraction *e, const nn_extract_request *request)
{
    nn_job *job = e->job;
    NN_REQUIRE(job, e->setup.planning.graph == 0, "only layers of the main graph can be extracted");
    if (nn_cut_to_extract(e->graph, request->layers, job->arena, &e->cut, job->error) != NN_OK)
        return nn_error_within(job->error, "%s", e->setup.path);
    NN_TRY(run_original(e, &request->inputs));
    NN_TRY(note_shapes(e));
    nn_original original = nn_original_at(job, e->setup.path, e->setup.model, NULL);
    if (nn_write_cut(&original, &e->cut, job->arena, &e->file, job->error) != NN_OK)
        return nn_error_within(job->error, "%s", e->setup.path);
    return verify(e, &original);
}

nn_status nn_extract_job(nn_job *job, const nn_extract_request *request,
                         nn_extract_outcome *outcome)
{
    extraction e = {job, request->setup, &request->setup.model->graphs[0]};
    NN_TRY(make_piece(&e, request));
    nn_extracted piece = {e.setup, &e.cut, e.file};
    nn_output *folder;
    NN_TRY(shown_tensors(&e, e.cut.inputs, &piece.inputs));
    NN_TRY(shown_tensors(&e, e.cut.outputs, &piece.expected));
    NN_TRY(nn_job_folder(job, request->folder, "extract", &folder));
    NN_TRY(nn_put_extracted(job, &piece, folder, outcome));
    return nn_output_commit(folder, job->error);
}
