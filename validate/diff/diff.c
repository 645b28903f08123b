/* The course of a diff: choose the arithmetic, judge every dumped layer, then explain the faults.
 */
#include "validate/diff/judge.h"

#include <string.h>

static nn_status choose_profile(nn_judge *judge, const nn_model *model, const nn_profile *adopted)
{
    const nn_profile *given = adopted ? adopted : judge->options->planning.profile;
    const char *declared = judge->result->dumps[0].profile;
    nn_profile *base = &judge->profiles[0];
    /* A dump that names rough arithmetic is held to that. Other names only break ties. */
    bool follows_dump = !given && !judge->options->exact && declared &&
                        nn_profile_find(declared, base) && !nn_profile_is_sound(base);
    if (given)
        *base = *given;
    else if (!follows_dump &&
             !(model->default_profile && nn_profile_find(model->default_profile, base)))
        *base = nn_profile_at(0);
    base->name = nn_arena_format(judge->arena, "%s", base->name ? base->name : "custom");
    if (!base->name)
        return nn_out_of_memory(judge->error);

    judge->profile_count = 1;
    for (size_t i = 0; i < nn_profile_count() && judge->profile_count < NN_MAX_PROFILES; i++)
        if (strcmp(nn_profile_at(i).name, base->name) != 0 &&
            nn_profile_at(i).matrix.block_sum_count == 0)
            judge->profiles[judge->profile_count++] = nn_profile_at(i);
    judge->result->profile = base->name;
    return NN_OK;
}

static nn_status choose_precision(nn_judge *judge, nn_plan_options *planning)
{
    nn_diff_result *result = judge->result;
    for (size_t d = 0; !judge->options->planning.precision && d < result->dump_count; d++) {
        nn_format declared = result->dumps[d].precision;
        NN_CHECK(judge->error, !declared || !planning->precision || declared == planning->precision,
                 "%s declares another precision than the dumps before it: diff them apart",
                 result->dumps[d].name);
        planning->precision = declared ? declared : planning->precision;
    }
    nn_format own = planning->profile->real.precision;
    judge->precision_is_declared = planning->precision || own != NN_FORMAT_F32;
    if (!judge->precision_is_declared && !judge->options->exact && !planning->layer_precisions)
        planning->precision = nn_shown_precision(judge->graph, result->dumps, result->dump_count);
    result->precision = planning->precision ? planning->precision : own;
    if (judge->precision_is_declared || !planning->precision)
        return NN_OK;
    return nn_remark(&result->notes, judge->arena, judge->error,
                     "judged as %s, since every computed value fits it; --precision overrides that",
                     nn_format_name(planning->precision));
}

static nn_shape input_shape(const nn_judge *judge, const nn_dump *dump, size_t k)
{
    int id = judge->graph->inputs.id[k];
    const nn_tensor *held = nn_held(judge->graph, dump, id);
    return held ? held->shape : judge->graph->values[id].tensor.shape;
}

static nn_status choose_shapes(nn_judge *judge, nn_plan_options *planning)
{
    const nn_graph *graph = judge->graph;
    const nn_dump *dumps = judge->result->dumps;
    nn_shape *shapes;
    NN_NEW(judge->arena, judge->error, shapes, graph->inputs.count);
    planning->input_shapes = NULL;
    for (size_t k = 0; k < graph->inputs.count; k++) {
        shapes[k] = input_shape(judge, &dumps[0], k);
        const nn_value *input = &graph->values[graph->inputs.id[k]];
        if (!nn_same_shape(&shapes[k], &input->tensor.shape) || input->open_dims)
            planning->input_shapes = shapes;
        for (size_t d = 1; d < judge->result->dump_count; d++) {
            nn_shape other = input_shape(judge, &dumps[d], k);
            NN_CHECK(judge->error, nn_same_shape(&other, &shapes[k]),
                     "%s has an input of shape %s, and the dumps before it of %s: diff them apart",
                     dumps[d].name, nn_shape_text(&other).text, nn_shape_text(&shapes[k]).text);
        }
    }
    return NN_OK;
}

static nn_status open_court(nn_judge *judge, const nn_model *model, const nn_profile *adopted)
{
    nn_plan_options planning = judge->options->planning;
    NN_TRY(choose_profile(judge, model, adopted));
    planning.profile = &judge->profiles[0];
    planning.keeps_all = planning.tolerant = true;
    NN_TRY(choose_precision(judge, &planning));
    NN_TRY(choose_shapes(judge, &planning));
    NN_TRY(nn_plan_create(model, &planning, &judge->plan, judge->error));
    NN_TRY(nn_runner_create(judge->plan, &judge->options->running, &judge->runner, judge->error));
    return nn_runner_create(judge->plan, &judge->options->running, &judge->reference, judge->error);
}

static void close_court(nn_judge *judge)
{
    nn_forget_unrounded(judge);
    nn_runner_free(judge->reference);
    nn_runner_free(judge->runner);
    nn_plan_free(judge->plan);
}

static bool covers_chosen_layer(const nn_trial *trial)
{
    const bool *chosen = trial->judge->options->chosen;
    for (size_t k = 0; chosen && k < trial->count; k++)
        if (chosen[trial->layers[k]])
            return true;
    return !chosen;
}

static nn_status judge_dump(nn_judge *judge, const nn_dump *dump, nn_layer_report *reports)
{
    NN_TRY(nn_judge_inputs(judge, dump));
    NN_TRY(nn_accumulate(judge, dump, reports));
    nn_runner_reset(judge->runner);
    for (size_t position = 0; position < judge->graph->layer_count; position++) {
        NN_TRY(nn_remember_state(judge, dump, position));
        if (!judge->options->chosen || judge->options->chosen[position])
            NN_TRY(nn_judge_accumulators(judge, dump, position));
        if (nn_is_dumped(judge, dump, position)) {
            nn_trial trial;
            NN_TRY(nn_trial_open(judge, dump, position, judge->arena, &trial));
            if (covers_chosen_layer(&trial)) {
                NN_TRY(nn_judge_trial(&trial));
                NN_APPEND(judge->arena, judge->error, judge->trials, judge->trial_count, trial);
            }
        }
        NN_TRY(nn_follow_state(judge, dump, position));
    }
    return NN_OK;
}

/* Float16 accumulators are a device's arithmetic if most of its weighted layers show them. In a
 * single layer, errors of that size are a fault. */
static void accept_narrow_sums(nn_judge *judge)
{
    size_t weighted = 0, narrow = 0;
    for (size_t t = 0; t < judge->trial_count; t++) {
        weighted += judge->trials[t].sums_floats;
        narrow += judge->trials[t].fits_narrow_sums;
    }
    if (narrow < 2 || 2 * narrow <= weighted || judge->options->exact)
        return;
    for (size_t t = 0; t < judge->trial_count; t++)
        if (judge->trials[t].fits_narrow_sums && judge->trials[t].status == NN_LAYER_FAULT)
            nn_trial_passes(&judge->trials[t], NN_BY_NARROW_SUMS);
}

/* Activation bounds start as idle, unless the type's own range makes them redundant. */
static nn_status start_reports(nn_judge *judge, nn_layer_report **reports)
{
    const nn_graph *graph = judge->graph;
    NN_NEW(judge->arena, judge->error, *reports, graph->layer_count);
    for (size_t position = 0; position < graph->layer_count; position++) {
        const nn_layer *layer = &graph->layers[position];
        const nn_node *node = nn_main_node(graph, layer);
        if (!node || layer->out.count == 0 || layer->out.id[0] == NN_OMITTED ||
            node->op->family == NN_FAMILY_RECURRENT)
            continue;
        const nn_tensor *output = &graph->values[layer->out.id[0]].tensor;
        nn_bounds clamped = nn_stored_bounds(output, node->params.activation);
        nn_bounds unclamped = nn_stored_bounds(output, NN_ACTIVATION_NONE);
        (*reports)[position].idle_low = clamped.low > unclamped.low + 0.5;
        (*reports)[position].idle_high = clamped.high < unclamped.high - 0.5;
    }
    return NN_OK;
}

static nn_status name_arithmetic(nn_judge *judge)
{
    nn_diff_result *result = judge->result;
    bool tells = false;
    for (size_t t = 0; t < judge->trial_count; t++) {
        if (judge->trials[t].basis >= NN_BY_FUSION) {
            result->arithmetic = "coarse";
            return NN_OK;
        }
        tells = tells || (judge->trials[t].basis && judge->trials[t].accumulator_bits > 0) ||
                judge->trials[t].count > 2;
    }
    int profile;
    NN_TRY(nn_reproducing_profile(
        judge, judge->options->planning.profile ? NULL : result->dumps[0].profile, false,
        &profile));
    if (profile < 0)
        return NN_OK;
    judge->leader = (size_t)profile;
    result->arithmetic = judge->profiles[profile].name;
    result->may_be_cpu = tells && nn_profile_is_sound(&judge->profiles[profile]) &&
                         !judge->options->planning.profile && !result->dumps[0].profile;
    return NN_OK;
}

static bool has_failed_trial(const nn_judge *judge)
{
    for (size_t t = 0; t < judge->trial_count; t++)
        if (judge->trials[t].status == NN_LAYER_FAULT && !judge->trials[t].overflows)
            return true;
    return false;
}

/* Sets `rival` if a profile that was not asked for reproduces every dump, faults included. */
static nn_status judge_dumps(nn_judge *judge, bool may_adopt, int *rival)
{
    nn_diff_result *result = judge->result;
    nn_layer_report *reports;
    NN_TRY(start_reports(judge, &reports));
    for (size_t d = 0; d < result->dump_count; d++)
        NN_TRY(judge_dump(judge, &result->dumps[d], reports));
    accept_narrow_sums(judge);
    NN_TRY(nn_question_lone_spans(judge));
    if (may_adopt && has_failed_trial(judge))
        NN_TRY(nn_reproducing_profile(judge, NULL, true, rival));
    if (*rival > 0 && !result->exact)
        return NN_OK;
    if (*rival > 0)
        result->other_match = judge->profiles[*rival].name;
    NN_TRY(name_arithmetic(judge));
    if (result->exact) {
        judge->leader = 0;
        result->arithmetic = has_failed_trial(judge) ? result->other_match : result->arithmetic;
    }
    for (size_t t = 0; t < judge->trial_count; t++)
        if (judge->trials[t].status == NN_LAYER_FAULT)
            NN_TRY(nn_explain_trial(&judge->trials[t]));
    if (!judge->options->chosen)
        NN_TRY(nn_refuse_other_weights(judge));
    if (judge->judged_sums > 0)
        NN_TRY(nn_remark(&result->notes, judge->arena, judge->error,
                         "%zu dumped tensor%s of accumulators compared bit for bit",
                         judge->judged_sums, judge->judged_sums == 1 ? "" : "s"));
    return nn_summarize(judge, reports);
}

nn_status nn_diff(const nn_model *model, const nn_dump *dumps, size_t dump_count,
                  const nn_diff_options *options, nn_diff_result *result, nn_arena *arena,
                  nn_error *error)
{
    NN_CHECK(error, dump_count > 0, "there is no dump to judge");
    NN_CHECK(error, options->planning.graph < model->graph_count, "there is no such graph");
    const nn_graph *graph = &model->graphs[options->planning.graph];
    nn_judge *judge;
    nn_profile rival_profile, *adopted = NULL;
    NN_NEW(arena, error, judge, 1);
    for (;;) {
        int rival = -1;
        *result = (nn_diff_result){graph, dumps, dump_count, .exact = options->exact};
        *judge = (nn_judge){options, graph, .result = result, .arena = arena, .error = error};
        nn_status status = open_court(judge, model, adopted);
        if (status == NN_OK)
            status = judge_dumps(judge, !adopted, &rival);
        close_court(judge);
        NN_TRY(status);
        if (rival <= 0 || options->exact)
            break;
        rival_profile = judge->profiles[rival];
        adopted = &rival_profile;
    }
    if (!adopted)
        return NN_OK;
    return nn_remark(&result->notes, arena, error,
                     "judged by the profile %s, which reproduces the dump and is rougher than IEEE "
                     "arithmetic: %s",
                     result->profile, adopted->summary);
}
