/* Has the user's runner run models on the device, and keeps its answers so that work can go on
 * after an interruption. docs/hunt.md describes the protocol. */
#ifndef NN_JOBS_DEVICE_RUNS_H
#define NN_JOBS_DEVICE_RUNS_H

#include "interp/rewrite.h"
#include "jobs/job.h"
#include "system/files.h"
#include "validate/dump.h"

typedef struct {
    const char *const *words;
    size_t count;
    double timeout; /* in seconds */
} nn_runner_command;

typedef struct {
    nn_job *job;
    nn_runner_command command;
    const char *folder;
    struct nn_known_run *known;
    size_t known_count;
    size_t made, reused; /* runs: by this job, and by an earlier one */
    nn_lock lock;
} nn_device_runs;

typedef struct {
    nn_model_file file;
    const char *path; /* NULL, or where the file lies already */
    /* The file's model, or the one that it was exposed from, and which of its values come out. */
    const nn_model *model;
    nn_ids outputs;
    const nn_tensor *inputs; /* in the stored layout */
    nn_plan_options planning;
    int take; /* runs that differ only in this are made and kept apart */
} nn_device_order;

typedef enum { NN_RAN, NN_REFUSED, NN_CRASHED, NN_HUNG, NN_UNREADABLE } nn_run_end;

typedef struct {
    nn_run_end end;
    const char *account; /* unless it ran: "exits with status 3: the end of its output" */
    const char *printed; /* more of that end */
    nn_dump dump;        /* if it ran: the inputs and the outputs */
} nn_device_answer;

/* The answers are kept in a hidden folder within `folder`. A second job there is refused. */
nn_status nn_open_runs(nn_job *job, nn_runner_command command, const char *folder,
                       nn_device_runs **runs);

/* The answer lives in the arena of `job`, which need not be the one that opened the runs. */
nn_status nn_run_on_device(nn_device_runs *runs, nn_job *job, const nn_device_order *order,
                           nn_device_answer *answer);
/* The same, but the runner is asked unless this very job has asked it. */
nn_status nn_run_afresh(nn_device_runs *runs, nn_job *job, const nn_device_order *order,
                        nn_device_answer *answer);

bool nn_same_answer(const nn_device_order *order, const nn_device_answer *a,
                    const nn_device_answer *b);

/* For when a failure may be the runner's own, and for when the device may have changed. */
void nn_forget_failed_runs(nn_device_runs *runs);
void nn_forget_runs(nn_device_runs *runs);

#endif
