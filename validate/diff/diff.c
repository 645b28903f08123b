/* The course of a diff: evidence and the device, a finding for each span, then the faults' causes.
 */
#include "validate/diff/diff.h"

#include "validate/diff/evidence/bits.h"
#include "validate/diff/explain/explain.h"
#include "validate/diff/infer/fixed_device.h"
#include "validate/diff/infer/infer.h"
#include "validate/diff/layers.h"

#include <string.h>

typedef struct {
    const nn_diff_options *options;
    nn_replay replay;
    nn_inference inference;
    nn_finding *findings; /* by span */
    nn_faults faults;
    nn_diff_result result;
} dump_diff;

static nn_profile choose_profile(const nn_model *model, const nn_dump *dump,
                                 const nn_diff_options *options)
{
    nn_profile profile;
    if (options->planning.profile)
        return *options->planning.profile;
    /* A dump that names rough arithmetic is held to that. Other names only break ties. */
    if (!options->exact && dump->profile && nn_profile_find(dump->profile, &profile) &&
        !nn_profile_is_sound(&profile))
        return profile;
    return model->default_profile && nn_profile_find(model->default_profile, &profile)
               ? profile
               : nn_profile_at(0);
}

static nn_status open_replay(dump_diff *d, const nn_model *model, const nn_dump *dump,
                             nn_profile profile)
{
    nn_replay *replay = &d->replay;
    nn_plan_options planning = d->options->planning;
    NN_TRY(nn_find_caches(model, planning.graph, &replay->caches, replay->arena, replay->error));
    nn_dump cleared = *dump;
    NN_TRY(nn_clear_unused_room(&model->graphs[planning.graph], &replay->caches, &cleared,
                                replay->arena, replay->error));
    dump = &cleared;
    profile.name = profile.name ? profile.name : "custom";
    /* Fixed point has every bit, so no wider arithmetic may excuse a layer. */
    profile.device.is_pinned |= profile.fixed.is_on;
    planning.profile = &profile;
    if (!planning.precision && !profile.device.is_pinned)
        planning.precision = dump->precision;
    replay->precision_is_declared =
        planning.precision || profile.real.precision != NN_FORMAT_F32 || profile.device.is_pinned;
    if (!replay->precision_is_declared && !d->options->exact && !planning.layer_precisions)
        planning.precision = nn_shown_precision(&model->graphs[planning.graph], dump);
    d->result.profile = profile.name;
    d->result.precision = planning.precision ? planning.precision : profile.real.precision;
    if (!replay->precision_is_declared && planning.precision)
        NN_TRY(nn_remark(
            &d->result.notes, replay->arena, replay->error,
            "judged as %s, since every computed value fits it; --precision overrides that",
            nn_format_name(planning.precision)));
    return nn_replay_open(model, dump, planning, &d->options->running, replay);
}

static nn_finding judge_span(const dump_diff *d, const nn_inferred_span *s)
{
    nn_finding finding = nn_judge(&s->evidence, &s->accuracy);
    if (!d->options->exact || s->span.gap || s->evidence.unwritten > 0)
        return finding;
    if (s->span.matched & 1)
        return 2 * s->evidence.undefined > s->evidence.count && finding.outcome == NN_UNCHECKED
                   ? finding
                   : (nn_finding){NN_SOUND, NULL, finding.resolution};
    bool is_legal = finding.outcome == NN_SOUND && s->basis < NN_BY_SPREAD;
    return (nn_finding){NN_FAULTY, is_legal ? NULL : "its bits are not the profile's"};
}

static bool has_faulty_span(const dump_diff *d)
{
    for (size_t i = 0; i < d->inference.span_count; i++)
        if (d->findings[i].outcome == NN_FAULTY && !d->inference.spans[i].evidence.overflows)
            return true;
    return false;
}

static nn_status name_arithmetic(dump_diff *d)
{
    nn_replay *replay = &d->replay;
    bool tells = false, is_given = d->options->planning.profile != NULL;
    for (const nn_inferred_span *s = d->inference.spans;
         s < d->inference.spans + d->inference.span_count; s++) {
        if (s->fits && s->basis >= NN_BY_FUSION && !d->options->exact) {
            d->result.arithmetic = "coarse";
            return NN_OK;
        }
        tells = tells || (s->fits && s->look.accumulator_bits > 0) || s->span.count > 2;
    }
    int profile;
    NN_TRY(nn_reproducing_profile(&d->inference, is_given ? NULL : replay->dump->profile, false,
                                  &profile));
    replay->leader = d->options->exact ? 0 : profile >= 0 ? (size_t)profile : replay->leader;
    if (d->options->exact && has_faulty_span(d))
        d->result.arithmetic = d->result.other_match;
    else if (profile >= 0)
        d->result.arithmetic = replay->profiles[profile].name;
    d->result.may_be_cpu = profile >= 0 && tells &&
                           nn_profile_is_sound(&replay->profiles[profile]) && !is_given &&
                           !replay->dump->profile;
    return NN_OK;
}

static bool is_chosen(const dump_diff *d, const nn_layer_span *span)
{
    for (size_t k = 0; d->options->chosen && k < span->count; k++)
        if (d->options->chosen[span->layers[k]])
            return true;
    return !d->options->chosen;
}

static bool has_more_int8_layers(const nn_inference *inference, size_t most)
{
    size_t count = 0;
    for (size_t i = 0; i < inference->span_count && count <= most; i++)
        count += inference->spans[i].fits && inference->spans[i].accuracy.int8_activations;
    return count > most;
}

/* Searching every layer of an NPU would take long. A bug in a kind of layer shows in its first few,
 * and one in a large layer shows in the judge's means. */
static bool deserves_search(const dump_diff *d, size_t i, const bool *has_cause)
{
    enum { FIRST_OF_A_KIND = 3, LARGE = 4096 };
    const nn_inferred_span *spans = d->inference.spans, *s = &spans[i];
    size_t cleared = 0;
    /* Where the device does round activations to int8, no cause can be recomputed through that. */
    if (s->accuracy.int8_activations && has_more_int8_layers(&d->inference, FIRST_OF_A_KIND))
        return s->may_inherit;
    for (size_t k = 0; s->is_suspect && k < i && cleared < FIRST_OF_A_KIND; k++)
        cleared += spans[k].is_suspect && !has_cause[k] && nn_dumped_node(&spans[k]) &&
                   nn_dumped_node(s) && nn_dumped_node(&spans[k])->op == nn_dumped_node(s)->op;
    return s->may_inherit ||
           (s->is_suspect && (cleared < FIRST_OF_A_KIND || s->span.hidden_roundings > 0 ||
                              s->evidence.count < LARGE));
}

static nn_status explain_spans(dump_diff *d)
{
    const nn_inference *inference = &d->inference;
    bool *has_cause;
    size_t end = inference->span_count;
    NN_NEW(d->replay.arena, d->replay.error, has_cause, end);
    while (end > 0 && !is_chosen(d, &inference->spans[end - 1].span))
        end--;
    for (size_t i = 0; i < end; i++) {
        const nn_inferred_span *s = &inference->spans[i];
        nn_faults unwanted = {0}, *faults = is_chosen(d, &s->span) ? &d->faults : &unwanted;
        size_t before = faults->count;
        nn_report_progress(&d->replay, "explaining", i, end);
        if (d->findings[i].outcome == NN_FAULTY && faults == &d->faults)
            NN_TRY(nn_explain_fault(inference, s, d->findings[i].reason, faults));
        /* What is found in the first of a kind decides whether the later ones are searched. */
        if (d->findings[i].outcome == NN_FAULTY || !deserves_search(d, i, has_cause) ||
            (faults == &unwanted && (s->span.hidden_roundings > 0 || s->may_inherit)))
            continue;
        NN_TRY(nn_explain_suspect(inference, s, faults));
        has_cause[i] = faults->count > before;
        if (has_cause[i])
            d->findings[i].outcome = NN_FAULTY;
    }
    return NN_OK;
}

static nn_status check_accumulators(dump_diff *d)
{
    nn_replay *replay = &d->replay;
    size_t judged = 0;
    for (size_t position = 0; replay->dump->accumulators && position < replay->graph->layer_count;
         position++) {
        const nn_layer *layer = &replay->graph->layers[position];
        if (layer->out.count == 0 || layer->out.id[0] == NN_OMITTED ||
            !replay->dump->accumulators[layer->out.id[0]].tensor.data ||
            (d->options->chosen && !d->options->chosen[position]))
            continue;
        nn_status status = nn_check_accumulators(replay, position, d->options->exact, &d->faults);
        if (nn_is_fatal(status))
            return status;
        judged += status == NN_OK;
        d->result.has_gaps = d->result.has_gaps || status != NN_OK;
        if (status != NN_OK)
            NN_TRY(nn_remark(&d->result.notes, replay->arena, replay->error,
                             "the accumulators of op %d could not be judged: %s", layer->index,
                             replay->error->message));
    }
    if (judged == 0)
        return NN_OK;
    return nn_remark(&d->result.notes, replay->arena, replay->error,
                     "%zu dumped tensor%s of accumulators compared bit for bit", judged,
                     judged == 1 ? "" : "s");
}

static nn_status check_caches(dump_diff *d)
{
    nn_cache_findings findings = {&d->faults, &d->result.notes};
    if (d->options->before && d->replay.dump->step.is_numbered)
        NN_TRY(nn_check_caches(&d->replay, d->options->before, d->options->chosen, &findings));
    d->result.has_gaps = d->result.has_gaps || findings.has_gaps;
    return NN_OK;
}

/* Stops early, with `rival` set, if a profile that was not asked for reproduces the whole dump. */
static nn_status run_stages(dump_diff *d, bool may_adopt, int *rival)
{
    nn_replay *replay = &d->replay;
    nn_layer_course *courses;
    NN_NEW(replay->arena, replay->error, courses, replay->graph->layer_count);
    NN_TRY(nn_accumulate(replay, courses, &d->result.noise));
    NN_TRY(nn_infer(replay, &d->inference));
    NN_NEW(replay->arena, replay->error, d->findings, d->inference.span_count);
    for (size_t i = 0; i < d->inference.span_count; i++)
        d->findings[i] = judge_span(d, &d->inference.spans[i]);
    if (may_adopt && has_faulty_span(d) && !replay->profiles[0].device.is_pinned)
        NN_TRY(nn_reproducing_profile(&d->inference, NULL, true, rival));
    if (*rival > 0 && !d->options->exact)
        return NN_OK;
    d->result.other_match = *rival > 0 ? replay->profiles[*rival].name : NULL;
    *rival = -1;
    NN_TRY(name_arithmetic(d));

    for (size_t k = 0; replay->dump->fed && k < replay->graph->inputs.count; k++)
        NN_TRY(nn_check_input(replay, k, d->options->chosen, &d->faults, &d->result.notes));
    NN_TRY(check_accumulators(d));
    NN_TRY(explain_spans(d));
    NN_TRY(check_caches(d));
    if (!d->options->chosen)
        NN_TRY(nn_refuse_other_weights(&d->inference, &d->faults, &d->result.notes));
    d->result.graph = replay->graph;
    d->result.dumps = replay->dump;
    d->result.dump_count = 1;
    d->result.faults = d->faults.items;
    d->result.fault_count = d->faults.count;
    d->result.device = d->inference.device;
    d->result.device.is_pinned &= !replay->fixed_doubts;
    d->result.fixed = replay->profiles[0].fixed;
    return nn_report_layers(&d->inference, d->findings, courses, &d->result);
}

/* What 16 bits or fixed point cost shows only against a run in float32. */
static nn_status measure_cost(dump_diff *d, const nn_model *model, const nn_dump *dump)
{
    nn_replay *wide;
    nn_layer_course *courses;
    nn_plan_options planning = d->options->planning;
    nn_profile profile = nn_profile_at(0);
    NN_NEW(d->replay.arena, d->replay.error, wide, 1);
    NN_NEW(d->replay.arena, d->replay.error, courses, d->replay.graph->layer_count);
    wide->arena = d->replay.arena;
    wide->error = d->replay.error;
    wide->caches = d->replay.caches;
    planning.profile = &profile;
    planning.precision = NN_FORMAT_F32;
    planning.layer_precisions = NULL;
    nn_status status = nn_replay_open(model, dump, planning, &d->options->running, wide);
    if (status == NN_OK)
        status = nn_accumulate(wide, courses, &d->result.noise);
    if (status == NN_OK)
        d->replay.dump->step.choice = wide->dump->step.choice;
    nn_replay_close(wide);
    return status;
}

/* Adds to the profile the fixed point that the dump shows, if it does. */
static nn_status adopt_fixed_point(dump_diff *d, const nn_model *model, const nn_dump *dump,
                                   nn_profile *profile)
{
    nn_plan_options planning = d->options->planning;
    nn_format precision = planning.precision ? planning.precision : dump->precision;
    if (d->options->exact || profile->device.is_pinned || profile->fixed.is_on ||
        profile->real.precision != NN_FORMAT_F32 || (precision && precision != NN_FORMAT_F32) ||
        planning.layer_precisions || !nn_lies_on_grids(&model->graphs[planning.graph], dump))
        return NN_OK;
    nn_replay *replay;
    nn_fixed_device device;
    NN_NEW(d->replay.arena, d->replay.error, replay, 1);
    *replay = d->replay;
    profile->name = profile->name ? profile->name : "custom";
    planning.profile = profile;
    nn_status status = nn_replay_open(model, dump, planning, &d->options->running, replay);
    if (status == NN_OK)
        status = nn_infer_fixed_device(replay, &device);
    nn_replay_close(replay);
    if (status != NN_OK || !device.rules.is_on)
        return status;
    profile->name = "fixed-point";
    profile->fixed = device.rules;
    d->replay.fixed_doubts = device.doubts;
    return nn_remark(&d->result.notes, replay->arena, replay->error,
                     "judged as %s, which was inferred; --save-profile writes each layer's formats",
                     device.summary);
}

/* `adopted` is NULL, or the rival that an earlier call found. */
static nn_status diff_dump(dump_diff *d, const nn_model *model, const nn_dump *dump,
                           const nn_profile *adopted, int *rival)
{
    nn_profile profile = adopted ? *adopted : choose_profile(model, dump, d->options);
    if (!adopted)
        NN_TRY(adopt_fixed_point(d, model, dump, &profile));
    nn_status status = open_replay(d, model, dump, profile);
    if (status == NN_OK)
        status = run_stages(d, !adopted, rival);
    nn_forget_unrounded(&d->replay);
    nn_replay_close(&d->replay);
    if (status == NN_OK && *rival <= 0 &&
        (d->result.precision != NN_FORMAT_F32 || profile.fixed.is_on))
        status = measure_cost(d, model, d->replay.dump);
    if (status != NN_OK || !adopted)
        return status;
    return nn_remark(&d->result.notes, d->replay.arena, d->replay.error,
                     "judged by the profile %s, which reproduces the dump and is rougher than IEEE "
                     "arithmetic: %s",
                     adopted->name, adopted->summary);
}

nn_status nn_diff_add(const nn_model *model, const nn_dump *dump, const nn_diff_options *options,
                      nn_diff_result *total, nn_arena *arena, nn_error *error)
{
    NN_CHECK(error, options->planning.graph < model->graph_count, "there is no such graph");
    nn_arena own = {.allocator = arena->allocator};
    dump_diff *d = nn_arena_alloc(&own, 2, sizeof *d);
    int rival = -1;
    for (size_t k = 0; d && k < 2; k++) {
        d[k].options = options;
        d[k].replay.progress = options->progress;
        d[k].replay.arena = &own;
        d[k].replay.error = error;
        d[k].result.exact = options->exact;
    }
    nn_status status = d ? diff_dump(d, model, dump, NULL, &rival) : nn_out_of_memory(error);
    if (status == NN_OK && rival > 0) {
        const nn_profile *adopted = &d->replay.profiles[rival];
        rival = -1;
        status = diff_dump(++d, model, dump, adopted, &rival);
    }
    if (status == NN_OK)
        status = nn_diff_merge(total, &d->result, arena, error);
    nn_arena_free(&own);
    return status;
}

nn_status nn_diff(const nn_model *model, const nn_dump *dumps, size_t dump_count,
                  const nn_diff_options *options, nn_diff_result *result, nn_arena *arena,
                  nn_error *error)
{
    NN_CHECK(error, dump_count > 0, "there is no dump to judge");
    *result = (nn_diff_result){0};
    for (size_t d = 0; d < dump_count; d++)
        NN_TRY(nn_diff_add(model, &dumps[d], options, result, arena, error));
    return nn_diff_finish(result, options->chosen, arena, error);
}

nn_profile nn_profile_of_device(const nn_diff_result *result, const nn_profile *given)
{
    nn_profile profile = given ? *given : nn_profile_at(0);
    if (!given || strcmp(result->profile, given->name) != 0)
        nn_profile_find(result->profile, &profile);
    if (result->arithmetic && strcmp(result->arithmetic, result->profile) != 0)
        nn_profile_find(result->arithmetic, &profile);
    profile.name = "device";
    profile.summary = "The device that nnref diff inferred";
    profile.real.precision = result->precision;
    profile.fixed = result->fixed;
    profile.device = result->device;
    profile.device.is_pinned = true;
    return profile;
}
