/* What a hunt knows so far. Layers and values go by their position in the original model. */
#ifndef NN_JOBS_HUNT_HUNTER_H
#define NN_JOBS_HUNT_HUNTER_H

#include "jobs/device/runs.h"
#include "validate/diff/diff.h"

typedef enum {
    NN_TRIAL_UNUSABLE, /* it could not be cut out, read or judged */
    NN_TRIAL_SOUND,    /* as far as the exposed model was */
    NN_TRIAL_DOUBTFUL,
    NN_TRIAL_WRONG,
    NN_TRIAL_BROKEN, /* the device refused it, crashed or hung */
} nn_trial_outcome;

/* One model on the device: the original, perhaps with more outputs, or some of its layers. */
typedef struct {
    nn_arena arena;
    nn_job job;       /* with that arena */
    const char *name; /* "the exposed model", "ops 2-3" */
    bool *layers;
    bool is_whole, exposes_all;
    const nn_tensor *values; /* that it is fed from */
    const char *pattern;     /* what they were generated for, or NULL */

    nn_cut cut;
    nn_device_order order;
    size_t *origins; /* of the layers of the order's model */
    nn_device_answer answer;
    nn_tensor *seen; /* the device's outputs */

    nn_trial_outcome outcome;
    const char *trouble; /* why it is unusable */
    nn_diff_result result;
    const nn_fault *fault; /* the one to pursue */
} nn_trial;

typedef struct {
    nn_job *job;
    nn_model_setup setup;
    nn_diff_options judging;
    nn_device_runs *runs;
    const nn_graph *graph;
    nn_runner *runner;
    bool *is_cuttable; /* it computes on the inputs, and not on weights alone */
    nn_tensor *values; /* of one inference: the device's where it has shown them, else nnref's */
    int takes;         /* how often a trial is run before it counts as sound */

    /* What the search has found. */
    nn_trial *plain, *exposed; /* `exposed` is NULL unless it has been judged */
    nn_profile device;         /* what that showed */
    nn_trial *smallest;        /* that fails, or NULL */
    nn_trial *control;         /* one that ran, if the plain model did not */
    nn_diff_result result;
} nn_hunter;

#endif
