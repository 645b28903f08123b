/* What every job shares. A job is what a command does, as a function: it takes plain options, and
 * neither parses flags nor prints. */
#ifndef NN_JOBS_JOB_H
#define NN_JOBS_JOB_H

#include "formats/io/output.h"
#include "jobs/inputs.h"

#include <jansson.h>

/* The results, and all that the functions below return, last until the arena is freed. */
typedef struct {
    nn_arena *arena;
    nn_error *error;
    const nn_listener *listener;
    nn_paths read; /* the files that it has read, which its outputs never replace */
} nn_job;

/* A model, and how it is to be planned and run. */
typedef struct {
    const char *path;
    const nn_model *model;
    nn_plan_options planning;
    nn_run_options running;
} nn_model_setup;

static inline const nn_graph *nn_entry_graph(const nn_model_setup *setup)
{
    return &setup->model->graphs[setup->planning.graph];
}

/* For a file that the caller reads itself. The path is borrowed, and may be NULL. */
nn_status nn_job_reads(nn_job *job, const char *path);

/* These are the calls of formats/, interp/ and inputs.h. Their errors name the file. */
nn_status nn_job_model(nn_job *job, const char *path, const nn_model **model);
nn_status nn_job_plan(nn_job *job, const nn_model_setup *setup, const nn_plan **plan);
nn_status nn_job_runner(nn_job *job, const nn_plan *plan, const nn_run_options *running,
                        nn_runner **runner);
nn_status nn_job_inputs(nn_job *job, const nn_model_setup *setup, const nn_input_request *request,
                        nn_inputs *inputs);
nn_status nn_job_inputs_and_plan(nn_job *job, const nn_model_setup *setup,
                                 const nn_input_request *request, nn_inputs *inputs,
                                 const nn_plan **plan);
/* None if `folder` is NULL. */
nn_status nn_job_samples(nn_job *job, const nn_graph *graph, const char *folder,
                         const char ***paths, size_t *count);

/* Takes over a JSON value, and releases it with the arena. */
nn_status nn_job_keeps_json(nn_job *job, json_t *json);

/* Outputs, which are removed unless they are committed. */
nn_status nn_job_folder(nn_job *job, const char *path, const char *kind, nn_output **folder);

typedef struct {
    nn_output *output;
    FILE *stream;
} nn_job_output;

/* Both members are NULL if `path` is. */
nn_status nn_job_file(nn_job *job, const char *path, const char *mark, nn_job_output *file);

#endif
