/* The public API, as a thin layer over models, plans and runners. */
#include "nnref.h"

#include "base/os.h"
#include "interp/runner.h"

#include <stdlib.h>
#include <string.h>

_Static_assert((int)NNREF_TIMEOUT == (int)NN_TIMEOUT && (int)NNREF_BOOL == (int)NN_BOOL,
               "the public enums mirror the internal ones");

struct nnref_model {
    nn_mapping file;
    nn_model *model;
};

static nnref_status report(nn_status status, const nn_error *cause, nnref_error *error)
{
    if (error && status != NN_OK) {
        *error = (nnref_error){(nnref_status)status, cause->layer, cause->tensor};
        memcpy(error->message, cause->message, strlen(cause->message) + 1);
    }
    return (nnref_status)status;
}

const char *nnref_version(void)
{
    return NNREF_VERSION;
}

static nn_status open_model(const char *path, nnref_model *model, nn_error *error)
{
    if (!model)
        return nn_out_of_memory(error);
    NN_TRY(nn_map_file(path, &model->file, error));
    if (nn_model_load(model->file.bytes, model->file.size, NULL, &model->model, error) != NN_OK)
        return nn_error_within(error, "%s", path);
    return NN_OK;
}

nnref_status nnref_model_open(const char *path, nnref_model **model, nnref_error *error)
{
    nn_error cause;
    *model = calloc(1, sizeof **model);
    nn_status status = open_model(path, *model, &cause);
    if (status != NN_OK) {
        nnref_model_free(*model);
        *model = NULL;
    }
    return report(status, &cause, error);
}

void nnref_model_free(nnref_model *model)
{
    if (!model)
        return;
    nn_model_free(model->model);
    nn_unmap_file(&model->file);
    free(model);
}

size_t nnref_input_count(const nnref_model *model)
{
    return model->model->graphs[0].inputs.count;
}

size_t nnref_output_count(const nnref_model *model)
{
    return model->model->graphs[0].outputs.count;
}

nnref_status nnref_plan_create(const nnref_model *model, const char *profile, nnref_plan **plan,
                               nnref_error *error)
{
    nn_error cause;
    nn_profile found;
    nn_plan *made = NULL;
    nn_status status =
        profile && !nn_profile_find(profile, &found)
            ? nn_fail(&cause, NN_INVALID, "there is no profile \"%s\"", profile)
            : nn_plan_create(model->model, &(nn_plan_options){.profile = profile ? &found : NULL},
                             &made, &cause);
    *plan = (nnref_plan *)made;
    return report(status, &cause, error);
}

void nnref_plan_free(nnref_plan *plan)
{
    nn_plan_free((nn_plan *)plan);
}

nnref_status nnref_runner_create(const nnref_plan *plan, nnref_runner **runner, nnref_error *error)
{
    nn_error cause;
    nn_runner *made = NULL;
    nn_status status = nn_runner_create((const nn_plan *)plan, NULL, &made, &cause);
    *runner = (nnref_runner *)made;
    return report(status, &cause, error);
}

void nnref_runner_free(nnref_runner *runner)
{
    nn_runner_free((nn_runner *)runner);
}

static const nn_graph *graph_of(const nnref_runner *runner)
{
    return nn_plan_graph(nn_runner_plan((const nn_runner *)runner));
}

static nn_status describe(nnref_runner *runner, nn_ids ports, size_t index, nnref_tensor *tensor,
                          nn_error *error)
{
    NN_CHECK(error, index < ports.count, "number %zu is asked for, and the model has %zu", index,
             ports.count);
    const nn_tensor *t = nn_runner_tensor((nn_runner *)runner, ports.id[index]);
    *tensor = (nnref_tensor){.name = graph_of(runner)->values[ports.id[index]].name,
                             .type = t->type <= NN_BOOL ? (nnref_type)t->type : NNREF_OTHER_TYPE,
                             .rank = t->shape.rank,
                             .scale = t->quant.scale,
                             .zero_point = t->quant.zero_point,
                             .data = t->data,
                             .bytes = nn_bytes(t)};
    memcpy(tensor->dims, t->shape.dim, sizeof tensor->dims);
    return NN_OK;
}

nnref_status nnref_get_input(nnref_runner *runner, size_t index, nnref_tensor *tensor,
                             nnref_error *error)
{
    nn_error cause;
    return report(describe(runner, graph_of(runner)->inputs, index, tensor, &cause), &cause, error);
}

nnref_status nnref_get_output(nnref_runner *runner, size_t index, nnref_tensor *tensor,
                              nnref_error *error)
{
    nn_error cause;
    return report(describe(runner, graph_of(runner)->outputs, index, tensor, &cause), &cause,
                  error);
}

static nn_status set_input(nn_runner *runner, size_t index, const void *data, size_t bytes,
                           nn_error *error)
{
    nn_ids inputs = nn_plan_graph(nn_runner_plan(runner))->inputs;
    NN_CHECK(error, index < inputs.count, "input %zu is set, and the model has %zu", index,
             inputs.count);
    nn_tensor given = *nn_plan_tensor(nn_runner_plan(runner), inputs.id[index]);
    NN_CHECK(error, bytes == nn_bytes(&given), "input %zu takes %zu bytes, not %zu", index,
             nn_bytes(&given), bytes);
    given.data = (void *)data;
    return nn_runner_set(runner, inputs.id[index], &given, error);
}

nnref_status nnref_set_input(nnref_runner *runner, size_t index, const void *data, size_t bytes,
                             nnref_error *error)
{
    nn_error cause;
    return report(set_input((nn_runner *)runner, index, data, bytes, &cause), &cause, error);
}

nnref_status nnref_run(nnref_runner *runner, nnref_error *error)
{
    nn_error cause;
    return report(nn_runner_run((nn_runner *)runner, &cause), &cause, error);
}

void nnref_reset(nnref_runner *runner)
{
    nn_runner_reset((nn_runner *)runner);
}
