/* Writes, loads and runs the models that a search for remedies asks about. */
#ifndef NN_JOBS_TEST_BENCH_H
#define NN_JOBS_TEST_BENCH_H

#include "interp/requantize.h"
#include "jobs/compare.h"
#include "validate/repair/search.h"

/* A model that is planned anew whenever the inputs change their shapes. */
typedef struct {
    const nn_model *model;
    nn_plan *plan;
    nn_runner *runner;
} nn_running_model;

/* An input, with what the float model makes of it. */
typedef struct {
    nn_inputs inputs;
    nn_answers answers;
} nn_exercise;

/* What `check` holds against a model. */
typedef struct {
    size_t errors, target_warnings, cpu_layers, npu_parts;
} nn_objections;

typedef struct {
    nn_job *job;
    const nn_compare_request *request;
    nn_pairing pairing;
    nn_study study;
    nn_scoring scoring;
    nn_running_model floating, changed;
    nn_plan *studied_floating, *studied_quantized;

    size_t *order;          /* of the inputs: the ranked ones, then the others at random */
    size_t fitted;          /* the first so many calibrate */
    double work;            /* of one run, in multiply-adds */
    nn_exercise *exercises; /* those that trials run */
    size_t exercise_count, trials, expected_trials;

    nn_arena written; /* holds the changed model's file */
    nn_requantized file;
    nn_model *loaded;
    double original_bytes;
    bool checks_models;
    nn_objections original_objections;
} nn_bench;

/* Pairs the models and studies them. It lasts as long as the job. */
nn_status nn_open_bench(nn_job *job, const nn_compare_request *request,
                        const nn_comparison *comparison, nn_bench **bench);
/* Whether any remedy has something to work on. */
bool nn_has_remedies(const nn_bench *bench);
/* Calibrates on the first `fitted` inputs of the order, and keeps `count` from `first` for trials.
 */
nn_status nn_equip_bench(nn_bench *bench, size_t fitted, size_t first, size_t count,
                         nn_test_bench *functions);

/* Reads the input at a place in the order, and runs the float model on it. One that cannot be read
 * or run, which the comparison has reported, gets no tensors. */
nn_status nn_take_exercise(nn_bench *bench, size_t place, nn_exercise *exercise, nn_arena *arena);
/* Makes `changed` the recipe's model, or with NULL the original. */
nn_status nn_load_recipe(nn_bench *bench, const nn_recipe *recipe);
nn_status nn_run_exercise(nn_bench *bench, const nn_exercise *exercise, nn_score *score,
                          nn_arena *scratch);

#endif
