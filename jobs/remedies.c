#include "jobs/remedies.h"

#include "jobs/test_bench.h"
#include "validate/compare/compare.h"

#include <string.h>

#define NOTHING_TO_CHANGE                                                                          \
    "it has no 8-bit layer that nnref can change; give a quantized .tflite file, or an ONNX file " \
    "in the QDQ form or with dynamic quantization"

/* As many inputs as `work` multiply-adds pay for, within bounds. */
static size_t inputs_for(const nn_bench *b, double work, size_t least, size_t most)
{
    size_t count = (size_t)fmax((double)least, fmin((double)most, work / b->work));
    return count < b->request->sample_count / 2 ? count : b->request->sample_count / 2;
}

static void end_trials(const nn_bench *b)
{
    nn_note_progress(b->job->listener, "trials", b->trials, b->trials);
}

/* A shard has ranked only its share of the ranked inputs. */
static nn_status rank_all(nn_job *job, const nn_compare_request *request, nn_comparison *comparison)
{
    nn_compare_request *ranked;
    NN_NEW(job->arena, job->error, ranked, 1);
    *ranked = *request;
    ranked->shard.count = 1;
    ranked->samples = NULL;
    ranked->classes = NULL;
    ranked->sample_count = 0;
    for (size_t i = 0; i < request->sample_count; i++)
        if (nn_is_ranked(request, i))
            NN_APPEND(job->arena, job->error, ranked->samples, ranked->sample_count,
                      request->samples[i]);
    const nn_listener *listener = job->listener;
    job->listener = NULL;
    nn_status status = nn_compare_job(job, ranked, comparison);
    job->listener = listener;
    return status;
}

static double constant_bytes(const nn_graph *graph)
{
    double bytes = 0;
    for (size_t id = 0; id < graph->value_count; id++)
        if (graph->values[id].role == NN_CONSTANT && graph->values[id].index >= 0)
            bytes += (double)nn_bytes(&graph->values[id].tensor);
    return bytes;
}

static nn_status try_remedies(nn_job *job, const nn_compare_request *request,
                              nn_advice_request wanted, const nn_comparison *comparison,
                              nn_advice *advice)
{
    enum { LEAST_INPUTS = 4, TRIALS_OF_ALL = 6, TRIALS_OF_EACH = 6 };
    nn_comparison ranked = *comparison;
    nn_test_bench functions;
    nn_bench *b;
    NN_REQUIRE(job, request->sample_count >= LEAST_INPUTS,
               "that takes %d inputs or more, so that some can be held back", LEAST_INPUTS);
    NN_REQUIRE(
        job, wanted.is_asked_for || constant_bytes(nn_entry_graph(&request->floating)) < 0x1p30,
        "each trial copies the model, whose float weights are over 1 GiB; ask with --advice 3");
    if (request->shard.count > 1)
        NN_TRY(rank_all(job, request, &ranked));
    NN_TRY(nn_open_bench(job, request, &ranked, &b));
    NN_REQUIRE(job, nn_has_remedies(b), NOTHING_TO_CHANGE);
    size_t count = inputs_for(b, 2e9, 8, 32);
    NN_TRY(nn_equip_bench(b, count, count, count, &functions));
    NN_REQUIRE(job, b->exercise_count > 0, "too few of the inputs can be read");
    advice->fitted_inputs = count;
    advice->measured_inputs = b->exercise_count;
    b->expected_trials = TRIALS_OF_ALL + TRIALS_OF_EACH * wanted.layers;
    nn_status status = nn_try_remedies(&b->study, &functions, wanted.layers, advice);
    end_trials(b);
    return status;
}

static bool has_codes(const nn_graph *graph)
{
    for (size_t id = 0; id < graph->value_count; id++)
        if (nn_type_in(graph->values[id].tensor.type, NN_QUANTIZED) && graph->values[id].layer >= 0)
            return true;
    for (size_t n = 0; n < graph->node_count; n++)
        if (strstr(graph->nodes[n].op->name, "HYBRID"))
            return true;
    return false;
}

nn_status nn_advice_job(nn_job *job, const nn_compare_request *request, nn_advice_request wanted,
                        nn_comparison *comparison)
{
    if (wanted.layers == 0 || request->ranked_count == 0 || request->shard.number > 1 ||
        !has_codes(nn_entry_graph(&request->quantized)))
        return NN_OK;
    NN_NEW(job->arena, job->error, comparison->advice, 1);
    nn_status status = try_remedies(job, request, wanted, comparison, comparison->advice);
    if (status == NN_OK || status == NN_NO_MEMORY || status == NN_CANCELLED)
        return status;
    *comparison->advice =
        (nn_advice){.not_tried = nn_arena_format(job->arena, "%s", job->error->message)};
    return comparison->advice->not_tried ? NN_OK : nn_out_of_memory(job->error);
}

/* ---- Repairing ---- */

static nn_status require_inputs(nn_job *job, size_t count)
{
    NN_REQUIRE(job, count >= NN_LEAST_INPUTS_TO_FIX,
               "--fix fits on half of the inputs and measures on the others, so it needs %d that "
               "it can read, and has %zu; bring 64 or more that are typical",
               NN_LEAST_INPUTS_TO_FIX, count);
    return NN_OK;
}

nn_status nn_prepare_repair(nn_job *job, nn_compare_request *request)
{
    NN_REQUIRE(job, has_codes(nn_entry_graph(&request->quantized)), "%s: " NOTHING_TO_CHANGE,
               request->quantized.path);
    if (request->ranked_count > request->sample_count / 2)
        request->ranked_count = request->sample_count / 2;
    return require_inputs(job, request->sample_count);
}

/* What is measured of one model on the inputs that were held back. */
typedef struct {
    const nn_recipe *recipe; /* NULL for the original */
    nn_score score;
    nn_energy *layers; /* NULL, or by pair */
    size_t float_right;
} examination;

static nn_status measure_layer(const nn_bench *b, examination *e, size_t p, nn_arena *scratch)
{
    const nn_pair *pair = &b->pairing.pairs[p];
    const nn_graph *graph = nn_plan_graph(b->changed.plan);
    int position =
        e->recipe ? nn_find_layer(graph, b->file.numbers[pair->layer]) : (int)pair->layer;
    int id = position < 0 || pair->paired_by == NN_UNPAIRED ? NN_OMITTED
                                                            : graph->layers[position].out.id[0];
    if (id == NN_OMITTED)
        return NN_OK;
    const nn_tensor *given = nn_runner_tensor(b->floating.runner, pair->output.floating),
                    *made = nn_runner_tensor(b->changed.runner, id);
    if (!given->data || !made->data || !nn_is_float(given) || nn_count(given) != nn_count(made))
        return NN_OK;
    nn_tensor reals, truth, values;
    NN_TRY(nn_real_copy(given, NN_F32, &reals, scratch, b->job->error));
    NN_TRY(nn_in_layout_of(&b->scoring.floating->values[pair->output.floating], &graph->values[id],
                           &reals, &truth, scratch, b->job->error));
    NN_TRY(nn_real_copy(made, NN_F32, &values, scratch, b->job->error));
    const float *factors = e->recipe ? e->recipe->values[pair->output.quantized].factors : NULL,
                *wanted = truth.data, *found = values.data;
    size_t channels = nn_last_dim(nn_plan_tensor(b->studied_quantized, pair->output.quantized));
    double edge = b->study.values[pair->output.quantized].may_be_masked ? NN_MASK_EDGE : -INFINITY;
    for (size_t i = 0, count = nn_count(&truth); i < count; i++)
        if (wanted[i] > edge)
            nn_add_difference(&e->layers[p], wanted[i],
                              factors ? found[i] / factors[i % channels] : found[i]);
    return NN_OK;
}

static nn_status examine_input(nn_bench *b, examination *e, size_t place, nn_arena *arena)
{
    enum { INPUTS_FOR_LAYERS = 8 };
    nn_exercise exercise;
    NN_TRY(nn_take_exercise(b, place, &exercise, arena));
    if (!exercise.inputs.tensors)
        return NN_OK;
    NN_TRY(nn_run_exercise(b, &exercise, &e->score, arena));
    const nn_answers *answers = &exercise.answers;
    bool holds_class = !nn_is_float(&b->scoring.floating->values[answers->ids[0]].tensor);
    e->float_right +=
        answers->label >= 0 && nn_top_class(answers->tensors, holds_class) == answers->label;
    for (size_t p = 0;
         e->layers && e->score.input_count <= INPUTS_FOR_LAYERS && p < b->pairing.pair_count; p++)
        NN_TRY(measure_layer(b, e, p, arena));
    return NN_OK;
}

/* The model stays loaded. */
static nn_status examine(nn_bench *b, examination *e, size_t number, size_t total)
{
    size_t count = b->request->sample_count - b->fitted;
    if (number == 0 || number + 1 == total)
        NN_NEW(b->job->arena, b->job->error, e->layers, b->pairing.pair_count);
    NN_TRY(nn_load_recipe(b, e->recipe));
    for (size_t i = 0; i < count; i++) {
        nn_arena arena = {0};
        nn_status status = examine_input(b, e, b->fitted + i, &arena);
        nn_arena_free(&arena);
        NN_TRY(status);
        nn_note_progress(b->job->listener, "runs on held-back inputs", number * count + i + 1,
                         total * count);
    }
    NN_REQUIRE(b->job, e->score.input_count > 1,
               "too few of the inputs that were held back can be read");
    return NN_OK;
}

static nn_status note_change(const nn_bench *b, const nn_stage *stage, double gain, nn_fix *fix)
{
    nn_change change = {stage->remedy, .gain = gain, .cost = nn_cost_of(&b->study, &stage->recipe)};
    change.cost.bytes = (double)b->file.file.size;
    for (size_t l = 0; l < b->study.graph->layer_count; l++)
        if (stage->changed[l])
            NN_APPEND(b->job->arena, b->job->error, change.ops, change.op_count,
                      b->study.graph->layers[l].index);
    NN_APPEND(b->job->arena, b->job->error, fix->changes, fix->change_count, change);
    return NN_OK;
}

/* NULL if the inputs that were held back bear the repair out: by more than its rounding errors
 * could by chance, in about 19 of 20 cases, and at no output's expense. */
static const char *reason_against(const nn_score *before, const nn_score *after)
{
    const double least_gain = 0.2, least_gain_of_parts = 3, most_loss = 0.5, least_certainty = 2;
    double gain = nn_score_snr(after) - nn_score_snr(before);
    bool helps_parts =
        gain >= 0 && nn_parts_snr(after) >= nn_parts_snr(before) + least_gain_of_parts;
    if ((gain < least_gain && !helps_parts) || nn_certainty(before, after) < least_certainty)
        return "what gained on the inputs that it was fitted to did not clearly gain on those that "
               "were held back";
    for (size_t k = 0; k < before->output_count; k++)
        if (nn_output_snr(after, k) < nn_output_snr(before, k) - most_loss)
            return "on the inputs that were held back, what helped one output harmed another";
    return NULL;
}

static nn_status sum_up(const nn_bench *b, const examination *before, const examination *after,
                        nn_fix *fix)
{
    fix->measured_inputs = before->score.input_count;
    fix->snr = (nn_before_after){nn_score_snr(&before->score), nn_score_snr(&after->score)};
    fix->parts = (nn_before_after){nn_parts_snr(&before->score), nn_parts_snr(&after->score)};
    fix->margin = nn_gain_margin(&before->score, &after->score);
    fix->labelled = before->score.labelled;
    fix->float_right = before->float_right;
    fix->right = (nn_before_after){(double)before->score.right, (double)after->score.right};
    NN_NEW(b->job->arena, b->job->error, fix->outputs, b->pairing.output_count);
    NN_NEW(b->job->arena, b->job->error, fix->layers, b->pairing.pair_count);
    for (size_t k = 0; k < b->pairing.output_count; k++)
        fix->outputs[k] =
            (nn_before_after){nn_output_snr(&before->score, k), nn_output_snr(&after->score, k)};
    for (size_t p = 0; p < b->pairing.pair_count; p++)
        fix->layers[p] =
            (nn_before_after){before->layers[p].signal > 0 ? nn_decibels(before->layers[p]) : NAN,
                              after->layers[p].signal > 0 ? nn_decibels(after->layers[p]) : NAN};
    return NN_OK;
}

static nn_status examine_cure(nn_bench *b, const nn_cure *cure, nn_fix *fix)
{
    examination before = {0};
    NN_TRY(examine(b, &before, 0, cure->stage_count + 1));
    examination after = before;
    for (size_t k = 0; k < cure->stage_count; k++) {
        double snr = nn_score_snr(&after.score);
        after = (examination){&cure->stages[k].recipe};
        NN_TRY(examine(b, &after, k + 1, cure->stage_count + 1));
        NN_TRY(note_change(b, &cure->stages[k], nn_score_snr(&after.score) - snr, fix));
    }
    fix->not_written = cure->stage_count == 0 ? "no remedy gained enough to pay"
                                              : reason_against(&before.score, &after.score);
    if (fix->not_written)
        fix->change_count = 0;
    return sum_up(b, &before, fix->not_written ? &before : &after, fix);
}

nn_status nn_repair_job(nn_job *job, const nn_compare_request *request,
                        const nn_repair_request *repair, nn_comparison *comparison)
{
    enum { USUAL_TRIALS = 48 };
    nn_test_bench functions;
    nn_bench *b;
    nn_cure cure;
    nn_fix *fix;
    NN_TRY(require_inputs(job, comparison->input_count));
    NN_TRY(nn_open_bench(job, request, comparison, &b));
    NN_REQUIRE(job, b->pairing.output_count > 0,
               "no output of %s pairs with one of %s; give the float model that it was made from",
               request->quantized.path, request->floating.path);
    NN_REQUIRE(job, nn_has_remedies(b), "%s: " NOTHING_TO_CHANGE, request->quantized.path);
    b->checks_models = true;
    b->expected_trials = USUAL_TRIALS;
    size_t fitted = inputs_for(b, 5e10, 32, 64);
    NN_TRY(nn_equip_bench(b, fitted, 0, inputs_for(b, 6e9, 16, 64), &functions));
    NN_REQUIRE(job, b->exercise_count > 1, "too few of the inputs to fit on can be read");
    NN_TRY(nn_find_cure(&b->study, &functions, repair->most_growth, &cure));
    end_trials(b);

    NN_NEW(job->arena, job->error, fix, 1);
    *fix = (nn_fix){.target = request->target ? request->target->name : NULL,
                    .fitted_inputs = fitted,
                    .trials = b->trials - 1,
                    .cost = {b->original_bytes, b->study.multiply_adds}};
    comparison->fix = fix;
    NN_TRY(examine_cure(b, &cure, fix));
    if (fix->not_written)
        return NN_OK;
    if (b->file.file.lost_fields)
        nn_note(job->listener,
                "the model has fields that are newer than nnref; the new file lacks them");
    fix->path = repair->path;
    fwrite(b->file.file.bytes, 1, b->file.file.size, repair->file.stream);
    return nn_output_commit(repair->file.output, job->error);
}
