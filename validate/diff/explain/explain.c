#include "validate/diff/explain/explain.h"

#include "validate/diff/explain/curve.h"
#include "validate/diff/explain/fixed_point.h"
#include "validate/diff/explain/pattern.h"
#include "validate/diff/explain/search.h"
#include "validate/diff/judge/judge.h"

#include <string.h>

static nn_status explain_overflow(const nn_layer_span *span, nn_fault *f, nn_arena *arena)
{
    nn_layer_span wide = *span;
    nn_pass pass;
    wide.precision = NN_FORMAT_F32;
    NN_TRY(nn_span_run(&wide, &span->replay->profiles[0], arena, &pass));
    double peak = 0, largest = nn_largest_finite(NN_FORMAT_F16);
    for (size_t k = 0; k < span->count && peak <= largest; k++) {
        const nn_tensor *t = &pass.outputs[k][k + 1 < span->count ? 0 : span->output];
        for (size_t i = 0; t->type == NN_F32 && i < nn_count(t); i++)
            peak = fmax(peak, fabs(nn_real_at(t, i).value));
        f->layer = span->layers[k];
    }
    int op = span->replay->graph->layers[f->layer].index;
    f->cause = "float16-overflow";
    f->evidence = nn_arena_format(
        span->replay->arena, "op %d overflows float16, whose largest value is 65,504: %s %.6g", op,
        peak > largest ? "in float32 it reaches"
                       : "an input or a weight is past it, though the result is at most",
        peak);
    return nn_tensor_copy(&pass.outputs[span->count - 1][span->output], &f->expected,
                          span->replay->arena, span->replay->error);
}

/* The estimate to describe errors by: the layer's own, or else the span's result give or take. */
static nn_status estimate_for_pattern(const nn_inferred_span *s, const nn_pass *pass,
                                      nn_layer_call call, nn_arena *arena, nn_estimate *e)
{
    const nn_layer_span *span = &s->span;
    const nn_tensor *expected = &pass->outputs[span->count - 1][span->output];
    nn_estimate *estimates;
    if (s->look.comparison == NN_HAS_BOUNDS && !s->fits &&
        nn_estimate_call(&call, NULL, &s->widest, arena, &estimates) == NN_OK) {
        *e = estimates[span->output];
        return NN_OK;
    }
    NN_TRY(nn_estimate_from(expected, expected, &call.method, arena, call.error, e));
    double peak = nn_peak_of(e);
    double noise = !e->format ? 1 : fmax(2 * nn_last_rounding(e, peak), peak * 0x1p-16);
    for (size_t i = 0; span->hidden_roundings > 0 && !s->fits && i < e->count; i++)
        e->at[i].error = noise;
    return NN_OK;
}

static nn_status describe_unknown(const nn_inferred_span *s, const nn_pass *pass,
                                  const char *reason, bool was_searched, nn_arena *arena,
                                  nn_fault *f)
{
    const nn_replay *replay = s->span.replay;
    nn_estimate estimate;
    char pattern[400];
    nn_evidence evidence;
    nn_layer_call call;
    NN_TRY(nn_pass_call(&s->span, pass, s->span.count - 1, arena, &call));
    NN_TRY(estimate_for_pattern(s, pass, call, arena, &estimate));
    nn_describe_errors(&estimate, &f->actual, &call, s->span.output, arena, pattern,
                       sizeof pattern);
    if (!pattern[0] && s->look.comparison == NN_HAS_BOUNDS) {
        NN_TRY(nn_measure_residuals(&estimate, &f->actual, &s->widest, replay->error, &evidence));
        const char *failed = nn_failed_test(&evidence.dump, &s->widest);
        reason = failed ? failed : reason;
    }
    f->evidence = nn_arena_format(
        replay->arena, "op %d%s %s: %s%s", replay->graph->layers[f->layer].index,
        s->span.count > 1 ? ", or another layer of its span," : "",
        was_searched ? "fits no known bug"
                     : "is off like earlier layers of its kind that fit no known bug (--ops "
                       "searches it too)",
        pattern[0] ? "" : "no value is far off on its own, but ", pattern[0] ? pattern : reason);
    return NN_OK;
}

/* Neither the layer nor the cause is known, and no input would tell. */
static nn_status take_tie(const nn_replay *replay, const nn_diagnosis *diagnosis, nn_fault *f)
{
    f->rivals[0] = diagnosis->cause->slug;
    f->rivals[1] = diagnosis->rivals[0]->slug;
    f->rival_count = 2;
    f->evidence = nn_arena_format(
        replay->arena, "%s. It fits as well if %s; to tell them apart, dump a tensor in between",
        diagnosis->evidence, diagnosis->tie);
    return f->evidence ? NN_OK : nn_out_of_memory(replay->error);
}

static nn_status take_diagnosis(const nn_replay *replay, const nn_diagnosis *diagnosis, nn_fault *f)
{
    f->layer = diagnosis->layer;
    if (diagnosis->cause && diagnosis->tie[0])
        return take_tie(replay, diagnosis, f);
    f->cause = diagnosis->cause ? diagnosis->cause->slug : f->cause;
    f->evidence = nn_arena_format(replay->arena, "%s", diagnosis->evidence);
    for (size_t k = 0; k < diagnosis->rival_count && k < NN_RIVALS_SHOWN && f->evidence; k++) {
        const nn_cause *rival = diagnosis->rivals[k];
        f->rivals[f->rival_count++] = rival->slug;
        f->evidence = nn_arena_format(
            replay->arena, "%s. The cause %s fits as well; to tell them apart, try an input %s",
            f->evidence, rival->slug, rival->telling);
    }
    f->weight_count = diagnosis->weights_cause == diagnosis->cause ? diagnosis->weight_count : 0;
    f->weights =
        nn_arena_copy(replay->arena, diagnosis->weights, f->weight_count, sizeof *f->weights);
    return f->evidence && f->weights ? NN_OK : nn_out_of_memory(replay->error);
}

/* The search's budget: once it has failed on the first few layers of a kind, it goes on only for
 * errors of another size. */
static bool is_like_the_unexplained(const nn_inference *inference, const nn_faults *earlier,
                                    const nn_fault *f)
{
    enum { FIRST_OF_A_KIND = 3 };
    const nn_graph *graph = inference->replay->graph;
    size_t alike = 0;
    for (const nn_fault *other = earlier->items;
         other && other < earlier->items + earlier->count && alike < FIRST_OF_A_KIND; other++) {
        if (strcmp(graph->layers[other->layer].source_op, graph->layers[f->layer].source_op) != 0)
            continue;
        if (strcmp(other->cause, "unknown") != 0)
            return false;
        alike += other->layer_count == 1 && other->isolated.max <= 4 * f->isolated.max &&
                 f->isolated.max <= 4 * other->isolated.max;
    }
    return f->layer_count == 1 && alike == FIRST_OF_A_KIND;
}

static nn_status find_cause(const nn_inference *inference, const nn_inferred_span *s,
                            const nn_pass *pass, const char *reason, const nn_faults *earlier,
                            nn_arena *arena, nn_fault *f)
{
    const nn_replay *replay = s->span.replay;
    int op = replay->graph->layers[f->layer].index;
    nn_diagnosis diagnosis;
    bool is_fixed = replay->profiles[0].fixed.is_on;
    if (reason && s->evidence.overflows)
        return is_fixed ? nn_explain_fixed_overflow(&s->span, pass, arena, f)
                        : explain_overflow(&s->span, f, arena);
    if (nn_count(&f->expected) != nn_count(&f->actual)) {
        f->evidence = nn_arena_format(replay->arena, "op %d gives shape %s instead of %s", op,
                                      nn_shape_text(&f->actual.shape).text,
                                      nn_shape_text(&f->expected.shape).text);
        return NN_OK;
    }
    if (!reason) {
        f->cause = "other-rounding";
        f->evidence = nn_arena_format(replay->arena,
                                      "op %d rounds in a legal way, but not as the profile %s does",
                                      op, replay->profiles[0].name);
        return NN_OK;
    }
    if (is_like_the_unexplained(inference, earlier, f))
        return describe_unknown(s, pass, reason, false, arena, f);
    NN_TRY(nn_search_cause(inference, s, &diagnosis));
    NN_TRY(take_diagnosis(replay, &diagnosis, f));
    if (!diagnosis.cause && is_fixed)
        return nn_describe_fixed_misfit(&s->span, f);
    return diagnosis.cause ? NN_OK : describe_unknown(s, pass, reason, true, arena, f);
}

/* `known` is NULL, or the cause. */
static nn_status add_fault(const nn_inference *inference, const nn_inferred_span *s,
                           const char *reason, const nn_diagnosis *known, nn_arena *arena,
                           nn_faults *faults)
{
    const nn_layer_span *span = &s->span;
    nn_replay *replay = span->replay;
    size_t last = span->count - 1;
    const nn_layer *layer = nn_span_last(span);
    const nn_dumped *dumped = &replay->dump->tensors[layer->out.id[span->output]];
    nn_fault f = {.layer = span->layers[last],
                  .layers = span->layers,
                  .layer_count = span->count,
                  .cause = "unknown",
                  .value = layer->out.id[span->output],
                  .actual = dumped->tensor,
                  .isolated =
                      s->evidence.largest.is_known ? s->evidence.largest : s->look.from_profile};
    nn_pass pass;
    nn_status status = span->gap
                           ? NN_UNSUPPORTED
                           : nn_span_run(span, &replay->profiles[replay->leader], arena, &pass);
    if (status == NN_OK)
        NN_TRY(nn_tensor_copy(&pass.outputs[last][span->output], &f.expected, replay->arena,
                              replay->error));
    if (dumped->unwritten_count > 0) {
        f.cause = "unwritten";
        f.evidence = nn_unwritten_evidence(replay, layer->index, dumped);
    } else {
        NN_TRY(status);
        NN_TRY(known ? take_diagnosis(replay, known, &f)
                     : find_cause(inference, s, &pass, reason, faults, arena, &f));
        NN_TRY(nn_trace_curve(span, &pass, arena, &f));
        if (s->evidence.overflows && !replay->profiles[0].fixed.is_on)
            f.effect.noise = INFINITY;
        else
            NN_TRY(nn_measure_effect(replay, span->layers[last], pass.outputs[last], &f.effect));
    }
    nn_method method = nn_span_method(span, last, &replay->profiles[0]);
    return nn_add_fault(replay, &f, dumped, nn_precision_of(&method), faults);
}

nn_status nn_explain_fault(const nn_inference *inference, const nn_inferred_span *s,
                           const char *reason, nn_faults *faults)
{
    nn_arena arena = {0};
    nn_status status = add_fault(inference, s, reason, NULL, &arena, faults);
    nn_arena_free(&arena);
    return status;
}

nn_status nn_explain_suspect(const nn_inference *inference, const nn_inferred_span *s,
                             nn_faults *faults)
{
    nn_diagnosis diagnosis;
    NN_TRY(nn_search_cause(inference, s, &diagnosis));
    nn_arena arena = {0};
    nn_status status =
        diagnosis.cause ? add_fault(inference, s, NULL, &diagnosis, &arena, faults) : NN_OK;
    nn_arena_free(&arena);
    return status;
}
