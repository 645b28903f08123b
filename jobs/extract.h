/* Writes some layers as a model of their own, with their inputs and expected outputs. */
#ifndef NN_JOBS_EXTRACT_H
#define NN_JOBS_EXTRACT_H

#include "interp/rewrite.h"
#include "jobs/job.h"

typedef struct {
    nn_model_setup setup;
    nn_input_request inputs; /* of the whole model */
    const bool *layers;      /* by position */
    const char *folder;
} nn_extract_request;

typedef struct {
    const char *name;
    nn_tensor tensor; /* in the layout of the model's file */
} nn_extracted_port;

typedef struct {
    json_t *description; /* what extract.json holds */
    const char *model_name;
    size_t model_bytes, layer_count, input_count, output_count;
    nn_extracted_port *inputs, *outputs;
} nn_extract_outcome;

nn_status nn_extract_job(nn_job *job, const nn_extract_request *request,
                         nn_extract_outcome *outcome);

/* A model that was cut out of another. Its tensors are in the layout of the file. */
typedef struct {
    nn_model_setup original;
    const nn_cut *cut;
    nn_model_file file;
    nn_tensor *inputs, *expected; /* one without data gets no file */
} nn_extracted;

/* The files of an `extract` folder. */
nn_status nn_put_extracted(nn_job *job, const nn_extracted *piece, nn_output *folder,
                           nn_extract_outcome *outcome);
/* STEM0.npy and STEM0.bin, for `number` 0. */
nn_status nn_put_numbered(nn_output *folder, const char *stem, size_t number,
                          const nn_tensor *tensor, nn_error *error);

#endif
