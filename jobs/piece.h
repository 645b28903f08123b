/* Some layers of a model as a model of their own, with inputs, for a device to run. */
#ifndef NN_JOBS_PIECE_H
#define NN_JOBS_PIECE_H

#include "interp/cut.h"
#include "interp/write.h"
#include "jobs/job.h"

typedef struct {
    const bool *layers;
    /* By the original's values: the data of the piece's inputs, and the shapes of its outputs. */
    const nn_tensor *values;
    bool exposes_all; /* otherwise only what none of the layers reads comes out */
} nn_piece_request;

typedef struct {
    nn_cut cut;
    nn_model_file file;
    nn_model_setup setup;
    nn_tensor *stored_inputs;
    size_t *origins; /* for each of its layers, the position in the original */
} nn_piece;

nn_status nn_make_piece(nn_job *job, const nn_model_setup *original,
                        const nn_piece_request *request, nn_piece *piece);

/* A tensor that one model stores as `from`, as another stores it as `to`. */
nn_status nn_restate(nn_job *job, const nn_value *from, const nn_tensor *tensor, const nn_value *to,
                     nn_tensor *restated);

/* One inference, by value, in which a layer that nnref cannot run gives random values. `inputs`
 * follow the graph's. `is_cuttable` tells the layers that compute on more than weights and shapes.
 */
nn_status nn_trace_values(nn_job *job, nn_runner *runner, const nn_tensor *inputs,
                          nn_tensor **values, bool **is_cuttable);

/* Refuses a model that no device could be given cuts of. */
nn_status nn_require_cuttable(nn_job *job, const nn_model_setup *setup);

#endif
