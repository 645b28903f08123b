#include "jobs/test_bench.h"

#include "interp/load.h"
#include "interp/write.h"
#include "validate/check/check.h"
#include "validate/compare/compare.h"
#include "validate/compare/pairing.h"
#include "validate/repair/ranges.h"
#include "validate/repair/realize.h"

#include <stdlib.h>

static void stop(nn_running_model *e)
{
    nn_runner_free(e->runner);
    nn_plan_free(e->plan);
    *e = (nn_running_model){e->model};
}

static void unload(nn_bench *b)
{
    stop(&b->changed);
    if (b->loaded)
        nn_model_free(b->loaded);
    b->loaded = NULL;
    nn_arena_free(&b->written);
}

static void close_bench(void *object)
{
    nn_bench *b = object;
    unload(b);
    stop(&b->floating);
    nn_plan_free(b->studied_floating);
    nn_plan_free(b->studied_quantized);
}

static nn_status plan_for(const nn_bench *b, const nn_model_setup *setup, const nn_model *model,
                          const nn_shape *shapes, nn_plan **plan)
{
    nn_plan_options options = setup->planning;
    options.input_shapes = shapes;
    options.keeps_all = true;
    options.layer_precisions = NULL; /* they go by position, which a remedy may change */
    return nn_plan_create(model, &options, plan, b->job->error);
}

static nn_status ready(const nn_bench *b, nn_running_model *e, const nn_model_setup *setup,
                       const nn_shape *shapes)
{
    const nn_graph *graph = &e->model->graphs[setup->planning.graph];
    bool is_ready = e->runner != NULL;
    for (size_t k = 0; is_ready && k < graph->inputs.count; k++) {
        int id = graph->inputs.id[k];
        is_ready = nn_same_shape(&nn_plan_tensor(e->plan, id)->shape,
                                 shapes ? &shapes[k] : &graph->values[id].tensor.shape);
    }
    if (!is_ready) {
        stop(e);
        NN_TRY(plan_for(b, setup, e->model, shapes, &e->plan));
        NN_TRY(
            nn_runner_create(e->plan, &b->request->quantized.running, &e->runner, b->job->error));
    }
    nn_runner_reset(e->runner);
    return NN_OK;
}

static nn_status read_sample(const nn_bench *b, size_t sample, nn_inputs *inputs, nn_arena *arena)
{
    const nn_compare_request *r = b->request;
    return nn_read_sample(r->quantized.model, r->quantized.planning.graph, &r->reading,
                          r->samples[sample], NULL, arena, inputs, b->job->error);
}

static nn_status run_float_model(nn_bench *b, const nn_inputs *inputs, nn_arena *arena)
{
    nn_error *error = b->job->error;
    nn_shape *shapes;
    NN_TRY(nn_float_shapes(b->request, inputs, &shapes, arena, error));
    NN_TRY(ready(b, &b->floating, &b->request->floating, shapes));
    for (size_t k = 0; k < b->pairing.input_count; k++) {
        nn_value_pair ids = b->pairing.inputs[k];
        const nn_tensor *planned = nn_plan_tensor(b->floating.plan, ids.floating);
        nn_tensor reals, t;
        NN_TRY(nn_real_copy(&inputs->tensors[k], planned->type, &reals, arena, error));
        NN_TRY(nn_in_layout_of(&b->scoring.original->values[ids.quantized],
                               &b->scoring.floating->values[ids.floating], &reals, &t, arena,
                               error));
        t.shape = nn_count(&t) == nn_count(planned) ? planned->shape : t.shape;
        NN_TRY(nn_runner_set(b->floating.runner, ids.floating, &t, error));
    }
    return nn_runner_run(b->floating.runner, error);
}

nn_status nn_take_exercise(nn_bench *b, size_t place, nn_exercise *exercise, nn_arena *arena)
{
    size_t sample = b->order[place];
    nn_status status = read_sample(b, sample, &exercise->inputs, arena);
    if (status == NN_OK)
        status = run_float_model(b, &exercise->inputs, arena);
    if (status != NN_OK) {
        *exercise = (nn_exercise){0};
        return status == NN_NO_MEMORY ? status : NN_OK;
    }
    exercise->answers.label = b->request->classes ? b->request->classes[sample] : -1;
    return nn_take_answers(&b->pairing, b->floating.runner, &exercise->answers, arena,
                           b->job->error);
}

nn_status nn_load_recipe(nn_bench *b, const nn_recipe *recipe)
{
    const nn_model_setup *q = &b->request->quantized;
    nn_requantization changes;
    unload(b);
    b->changed.model = q->model;
    if (!recipe)
        return NN_OK;
    NN_TRY(nn_realize(&b->study, recipe, &changes, &b->written));
    NN_TRY(nn_write_requantized(&(nn_original){q->model, q->path}, &changes, &b->written, &b->file,
                                b->job->error));
    NN_TRY(nn_model_load_at(q->path, b->file.file.bytes, b->file.file.size, NULL, &b->loaded,
                            b->job->error));
    b->changed.model = b->loaded;
    return NN_OK;
}

/* A changed ONNX file may have nnref store an input in the other layout. */
nn_status nn_run_exercise(nn_bench *b, const nn_exercise *exercise, nn_score *score,
                          nn_arena *scratch)
{
    const nn_graph *graph = &b->changed.model->graphs[b->request->quantized.planning.graph],
                   *original = b->scoring.original;
    nn_error *error = b->job->error;
    nn_tensor *inputs;
    nn_shape *shapes;
    NN_NEW(scratch, error, inputs, graph->inputs.count);
    NN_NEW(scratch, error, shapes, graph->inputs.count);
    for (size_t k = 0; k < graph->inputs.count; k++) {
        NN_TRY(nn_in_layout_of(&original->values[original->inputs.id[k]],
                               &graph->values[graph->inputs.id[k]], &exercise->inputs.tensors[k],
                               &inputs[k], scratch, error));
        shapes[k] = inputs[k].shape;
    }
    NN_TRY(ready(b, &b->changed, &b->request->quantized, exercise->inputs.shapes ? shapes : NULL));
    for (size_t k = 0; k < graph->inputs.count; k++)
        NN_TRY(nn_runner_set(b->changed.runner, graph->inputs.id[k], &inputs[k], error));
    NN_TRY(nn_runner_run(b->changed.runner, error));
    return nn_add_to_score(&b->scoring, &exercise->answers, b->changed.runner, score, b->job->arena,
                           scratch, error);
}

static nn_status run_trial(void *context, const nn_recipe *recipe, nn_trial *trial)
{
    nn_bench *b = context;
    b->expected_trials += b->trials + 1 >= b->expected_trials;
    nn_note_progress(b->job->listener, "trials", b->trials++, b->expected_trials);
    *trial = (nn_trial){.cost = nn_cost_of(&b->study, recipe)};
    nn_status status = nn_load_recipe(b, recipe);
    for (size_t i = 0; status == NN_OK && i < b->exercise_count; i++) {
        nn_arena scratch = {0};
        status = nn_run_exercise(b, &b->exercises[i], &trial->score, &scratch);
        nn_arena_free(&scratch);
    }
    trial->has_run = status == NN_OK;
    trial->cost.bytes = (double)b->file.file.size;
    /* The first trial changes nothing, but its file has taken in any external data. */
    if (b->trials == 1) {
        double bytes = (double)b->request->quantized.model->size;
        trial->cost.bytes = b->original_bytes =
            trial->cost.bytes > 1.1 * bytes + 4096 ? trial->cost.bytes : bytes;
    }
    return status == NN_NO_MEMORY || status == NN_CANCELLED ? status : NN_OK;
}

static nn_status count_objections(const nn_bench *b, const nn_model *model, nn_objections *o)
{
    nn_check_options options = {b->request->target, b->request->feature_level,
                                .plan = {.graph = b->request->quantized.planning.graph}};
    nn_checker *checker;
    const nn_check_report *report;
    NN_TRY(nn_check_start(model, &options, &checker, b->job->error));
    nn_status status = nn_check_finish(checker, &report, b->job->error);
    *o = (nn_objections){0};
    for (size_t f = 0; status == NN_OK && f < report->finding_count; f++) {
        const nn_finding *finding = &report->findings[f];
        o->errors += finding->severity == NN_SEVERITY_ERROR;
        o->target_warnings +=
            finding->severity == NN_SEVERITY_WARNING && finding->rule->scope == NN_FOR_SOME_TARGETS;
    }
    if (status == NN_OK && report->partition) {
        o->cpu_layers = report->partition->fallback_count;
        o->npu_parts = report->partition->npu_parts;
    }
    nn_check_free(checker);
    return status;
}

static nn_status is_allowed(void *context, bool *result)
{
    const nn_bench *b = context;
    nn_objections now, before = b->original_objections;
    *result = true;
    if (!b->checks_models)
        return NN_OK;
    NN_TRY(count_objections(b, b->loaded, &now));
    *result = now.errors <= before.errors && now.target_warnings <= before.target_warnings &&
              now.cpu_layers <= before.cpu_layers && now.npu_parts <= before.npu_parts;
    return NN_OK;
}

static nn_status observe(void *context, const nn_recipe *recipe)
{
    nn_bench *b = context;
    nn_forget_inputs(&b->study);
    for (size_t i = 0; i < b->fitted; i++) {
        nn_arena arena = {0};
        nn_exercise exercise;
        nn_note_progress(b->job->listener, "inputs to calibrate on", i, b->fitted);
        nn_status status = nn_take_exercise(b, i, &exercise, &arena);
        if (status == NN_OK && exercise.inputs.tensors)
            status = nn_observe_input(&b->study, recipe, b->floating.runner, &arena);
        nn_arena_free(&arena);
        NN_TRY(status);
    }
    nn_note_progress(b->job->listener, "inputs to calibrate on", b->fitted, b->fitted);
    return NN_OK;
}

/* Inputs of one shape go together, and share a plan. */
static void sort_exercises(nn_bench *b)
{
    for (size_t i = 1; i < b->exercise_count; i++)
        for (nn_exercise *e = &b->exercises[i];
             e > b->exercises && nn_count(e[-1].inputs.tensors) > nn_count(e->inputs.tensors);
             e--) {
            nn_exercise earlier = e[-1];
            e[-1] = *e;
            *e = earlier;
        }
}

nn_status nn_equip_bench(nn_bench *b, size_t fitted, size_t first, size_t count,
                         nn_test_bench *functions)
{
    nn_recipe unchanged;
    b->fitted = fitted;
    NN_TRY(nn_new_recipe(&b->study, &unchanged, b->job->arena));
    NN_TRY(observe(b, &unchanged));
    NN_NEW(b->job->arena, b->job->error, b->exercises, count);
    for (size_t i = 0; i < count; i++) {
        NN_TRY(nn_take_exercise(b, first + i, &b->exercises[b->exercise_count], b->job->arena));
        b->exercise_count += b->exercises[b->exercise_count].inputs.tensors != NULL;
    }
    sort_exercises(b);
    *functions = (nn_test_bench){run_trial, is_allowed, observe, b};
    return b->checks_models
               ? count_objections(b, b->request->quantized.model, &b->original_objections)
               : NN_OK;
}

bool nn_has_remedies(const nn_bench *b)
{
    const nn_study *s = &b->study;
    for (size_t l = 0; b->pairing.output_count > 0 && l < s->graph->layer_count; l++)
        if (s->layers[l].weights || s->layers[l].takes_16_bits || s->layers[l].takes_float)
            return true;
    return false;
}

/* A seeded shuffle, as a folder is often sorted by class. Inputs that the comparison skipped stay
 * in, since a shard does not know the others'. */
static nn_status order_inputs(nn_bench *b)
{
    const nn_compare_request *r = b->request;
    uint64_t state = 1;
    size_t count = 0;
    NN_NEW(b->job->arena, b->job->error, b->order, r->sample_count);
    for (int ranked = 1; ranked >= 0; ranked--)
        for (size_t i = 0, first = count; i < r->sample_count; i++) {
            if (nn_is_ranked(r, i) != ranked)
                continue;
            state = state * 6364136223846793005U + 1442695040888963407U;
            size_t place = first + (size_t)(state >> 33) % (count + 1 - first);
            b->order[count++] = b->order[place];
            b->order[place] = i;
        }
    return NN_OK;
}

/* As the comparison did, at the shapes of the first readable input. */
static nn_status pair_models(nn_bench *b, nn_arena *arena)
{
    const nn_compare_request *r = b->request;
    nn_inputs inputs = {0};
    nn_shape *shapes;
    nn_status status = NN_INVALID;
    for (size_t i = 0; i < r->sample_count && status != NN_OK; i++) {
        nn_arena_free(arena);
        status = read_sample(b, i, &inputs, arena);
    }
    NN_TRY(status);
    NN_TRY(nn_float_shapes(r, &inputs, &shapes, arena, b->job->error));
    /* They never run, so they need not pack their weights for the fast kernels. */
    nn_model_setup floating = r->floating, quantized = r->quantized;
    floating.planning.isa = quantized.planning.isa = NN_ISA_PLAIN;
    NN_TRY(plan_for(b, &floating, floating.model, shapes, &b->studied_floating));
    NN_TRY(plan_for(b, &quantized, quantized.model, inputs.shapes, &b->studied_quantized));
    return nn_pair_models((nn_plan_pair){b->studied_floating, b->studied_quantized}, &b->pairing,
                          b->job->arena, b->job->error);
}

nn_status nn_open_bench(nn_job *job, const nn_compare_request *request,
                        const nn_comparison *comparison, nn_bench **bench)
{
    /* What handling one value costs beside a multiply-add, roughly. */
    const double work_of_value = 20;
    nn_bench *b;
    nn_arena scratch = {0};
    NN_NEW(job->arena, job->error, b, 1);
    *b = (nn_bench){job, request, .floating = {request->floating.model},
                    .checks_models = request->target != NULL};
    b->scoring = (nn_scoring){&b->pairing, nn_entry_graph(&request->floating),
                              nn_entry_graph(&request->quantized)};
    *bench = b;
    NN_TRY(nn_arena_defer(job->arena, close_bench, b, job->error));
    nn_status status = pair_models(b, &scratch);
    nn_arena_free(&scratch);
    NN_TRY(status);
    NN_REQUIRE(job, b->pairing.pair_count == comparison->layer_count,
               "the models pair otherwise than they did");
    NN_TRY(nn_start_study((nn_plan_pair){b->studied_floating, b->studied_quantized}, &b->pairing,
                          comparison, request->target, &b->study, job->arena, job->error));
    b->work = 1 + b->study.multiply_adds;
    for (size_t p = 0; p < b->pairing.pair_count; p++)
        b->work += work_of_value * (double)nn_count(nn_plan_tensor(
                                       b->studied_quantized, b->pairing.pairs[p].output.quantized));
    return order_inputs(b);
}
