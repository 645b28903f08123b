/* One thread's state and memory for running a plan. While shapes stay as planned, a run allocates
 * nothing. A node whose shapes change, or come from data, is prepared when it is reached. */
#ifndef NN_INTERP_RUNNER_H
#define NN_INTERP_RUNNER_H

#include "interp/plan.h"

typedef struct nn_runner nn_runner;

/* All zeros gives the defaults. */
typedef struct {
    nn_workers workers;
    uint64_t loop_limit;      /* turns of all loops in one run; 0 means a million */
    uint64_t loop_timeout_ns; /* for each WHILE; 0 means none */
    uint64_t timeout_ns;      /* for each run, checked between nodes; 0 means none */
    /* Asked between nodes. */
    bool (*is_cancelled)(void *context);
    /* Called after each layer of any graph, folded ones too. It may read the layer's operands with
     * nn_runner_tensor_in. A status other than NN_OK ends the run. */
    nn_status (*observe)(void *context, nn_runner *runner, size_t graph, size_t layer,
                         nn_error *error);
    void *context;
} nn_run_options;

/* The plan must outlive the runner. `options` may be NULL. */
nn_status nn_runner_create(const nn_plan *plan, const nn_run_options *options, nn_runner **runner,
                           nn_error *error);
void nn_runner_free(nn_runner *runner);
const nn_plan *nn_runner_plan(const nn_runner *runner);

/* Changes the options between runs. The number of threads cannot grow. */
void nn_runner_configure(nn_runner *runner, const nn_run_options *options);

/* Returns state tensors and variables to their first values. */
void nn_runner_reset(nn_runner *runner);

/* Copies a tensor of the value's type, and of any shape, into a value of the entry graph: an
 * input, a state, or the output of a layer that the caller runs in nnref's place. Float32 inputs
 * are narrowed to the plan's precision. */
nn_status nn_runner_set(nn_runner *runner, int id, const nn_tensor *tensor, nn_error *error);

/* Makes an activation of the entry graph live in the caller's memory, or with NULL in the runner's
 * again. A graph input then counts as set, with its planned shape. Returns false if it has to be
 * copied instead: it is a constant or a state, or an input that needs narrowing. */
bool nn_runner_bind(nn_runner *runner, int id, void *data, size_t room);

/* What nn_runner_create allocates, without the allocator's own overhead. */
size_t nn_runner_bytes(const nn_plan *plan, const nn_workers *workers);

nn_status nn_runner_run(nn_runner *runner, nn_error *error);
/* Runs the layers at positions `first` up to but excluding `end`. */
nn_status nn_runner_run_layers(nn_runner *runner, size_t first, size_t end, nn_error *error);

/* A value as it is now. Graph inputs and outputs last until the next run. Others last until their
 * last reader has run, unless the plan keeps all. */
const nn_tensor *nn_runner_tensor(const nn_runner *runner, int id);
const nn_tensor *nn_runner_tensor_in(const nn_runner *runner, size_t graph, int id);

/* Runs one layer of the entry graph on the caller's tensors, leaving the runner's state as it is.
 *
 * `inputs` follows layer->in. A NULL entry takes the plan's constant or the runner's state.
 * `outputs` follows layer->out, and gets data from `arena`. `method` may be NULL for the plan's.
 * With NN_ACCUMULATORS, the nodes after the accumulating one may only move data. */
nn_status nn_run_layer(nn_runner *runner, size_t layer, const nn_tensor *const *inputs,
                       nn_tensor *outputs, const nn_method *method, nn_arena *arena,
                       nn_error *error);

/* The same with one node edited, to try a hypothesis or to look at its operands. `edit` may change
 * `params`, point entries of `in` at other tensors, and change the scales of `out`. */
typedef struct {
    const nn_node *node;
    nn_status (*edit)(void *context, nn_params *params, const nn_tensor **in, nn_tensor **out,
                      nn_error *error);
    void *context;
    nn_step *step;       /* unless NULL, receives the node's prepared step */
    const nn_op *op;     /* unless NULL, runs in place of the node's */
    nn_wanted_rows rows; /* of a node that writes the layer's only output */
} nn_node_edit;
nn_status nn_run_edited_layer(nn_runner *runner, size_t layer, const nn_tensor *const *inputs,
                              nn_tensor *outputs, const nn_method *method, const nn_node_edit *edit,
                              nn_arena *arena, nn_error *error);

#endif
