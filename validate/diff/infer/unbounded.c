/* Spans that hide roundings, and layers without a usable bound. Each is sound if it is as near as
 * the device that other layers have shown, and faulty if no device that they leave open comes
 * close. In between it is unchecked: size alone cannot tell a rough arithmetic from a bug. */
#include "validate/diff/evidence/spread.h"
#include "validate/diff/infer/steps.h"
#include "validate/diff/judge/judge.h"

static nn_status note_doubt(nn_inferred_span *s, const char *what)
{
    nn_replay *replay = s->span.replay;
    s->evidence.doubt =
        nn_arena_format(replay->arena, "between op %d and op %d, %s: dump a tensor in between",
                        nn_span_layer(&s->span, 0)->index, nn_span_last(&s->span)->index, what);
    return s->evidence.doubt ? NN_OK : nn_out_of_memory(replay->error);
}

static nn_status hold_near(nn_inferred_span *s, bool is_beyond_bounds)
{
    nn_method method = nn_span_method(&s->span, s->span.count - 1, &s->span.replay->profiles[0]);
    for (int is_doubtful = 0; is_doubtful < 1 + is_beyond_bounds; is_doubtful++) {
        nn_accuracy limits = nn_nearness_limits(nn_precision_of(&method), is_doubtful);
        nn_evidence evidence;
        NN_TRY(nn_evidence_near(&s->span, &limits, &evidence));
        evidence.doubt =
            is_doubtful ? "it rounds too often for any bound, and no profile matches it" : NULL;
        if (nn_take_if_fitting(s, &evidence, &limits,
                               evidence.largest.in_steps ? NN_BY_COARSE : NN_BY_SPREAD)) {
            s->is_suspect = true;
            break;
        }
    }
    return NN_OK;
}

/* The arithmetics of each layer of a span: those that the device has shown, or all that are open.
 */
static nn_row_set list_accuracies(const nn_inference *inference, const nn_layer_span *span,
                                  bool takes_open, nn_accuracy *by_layer)
{
    nn_row_set taken = 0;
    for (size_t k = 0; k < span->count; k++) {
        const nn_layer_ways *ways = &inference->ways[span->layers[k]];
        by_layer[k] = (nn_accuracy){0};
        for (size_t first = 0; first < inference->row_count;
             first = nn_rows_end(inference, first)) {
            const nn_accuracy *row = nn_row_for(inference, first, span, k);
            bool is_pinned = span->replay->profiles[0].device.is_pinned;
            if (!row || !(is_pinned ? takes_open || !row->is_undecided
                                    : (takes_open ? ways->open | ways->shown : ways->shown) &
                                          nn_row_bit(first)))
                continue;
            by_layer[k] = nn_with_row(by_layer[k], row);
            taken |= nn_row_bit(first);
        }
    }
    return taken;
}

static nn_status try_targets(nn_inferred_span *s, nn_spread *spread, const nn_accuracy *limits)
{
    for (nn_unrounded_span target = 0; target < NN_UNROUNDED_COUNT && !s->fits; target++) {
        nn_evidence evidence;
        nn_status status = nn_spread_evidence(spread, target, limits, &evidence);
        if (nn_is_fatal(status) || (status != NN_OK && target == NN_SATURATED))
            return status;
        if (status == NN_OK && !nn_take_if_fitting(s, &evidence, limits, NN_BY_SPREAD) &&
            target == NN_SATURATED) {
            s->evidence = evidence;
            s->accuracy = *limits;
        }
    }
    return NN_OK;
}

static nn_status hold_to_spread(nn_inference *inference, nn_inferred_span *s, nn_spread *spread)
{
    nn_accuracy *by_layer, doubtful = nn_doubtful_span_limits;
    NN_NEW(&spread->arena, s->span.replay->error, by_layer, s->span.count);
    NN_TRY(try_targets(s, spread, &nn_span_limits));
    if (!s->fits) {
        s->needs = list_accuracies(inference, &s->span, false, by_layer);
        NN_TRY(nn_spread_widen(spread, by_layer));
        NN_TRY(try_targets(s, spread, &nn_span_limits));
    }
    bool is_long = s->span.hidden_roundings > NN_LONGEST_SPAN;
    /* A fault inside a long span may fade on its way, but a float32 one still shows. */
    const nn_distance *resolution = &s->evidence.resolution;
    if (s->fits && is_long && (resolution->in_steps || resolution->max > 1e-3))
        return note_doubt(s, "legal rounding spreads too far to show a fault");
    if (s->fits)
        return NN_OK;

    /* The spread of a few values is itself uncertain, and more so after many layers. */
    double slack = (1 + 4 / sqrt((double)s->evidence.count)) * (is_long ? 1.5 : 1);
    doubtful.spread *= slack;
    doubtful.channel_spread *= slack;
    nn_row_set open = list_accuracies(inference, &s->span, true, by_layer);
    NN_TRY(nn_spread_widen(spread, by_layer));
    NN_TRY(try_targets(s, spread, &doubtful));
    inference->undecided |= s->fits ? open & ~s->needs : 0;
    return s->fits ? note_doubt(s, "the errors could be a rough arithmetic's or a bug's") : NN_OK;
}

/* A few decisions can tip under any rounding, or under none that was tried. */
static bool hangs_on_decisions(const nn_layer_span *span)
{
    for (size_t k = 0; k < span->count && nn_count(nn_span_actual(span, span->output)) < 4096;
         k++) {
        const nn_node *node = nn_main_node(span->replay->graph, nn_span_layer(span, k));
        if (node && (node->op->kind == NN_DECIDES || node->op->kind == NN_CONTROLS))
            return true;
    }
    return false;
}

static nn_status hold_output(nn_inference *inference, nn_inferred_span *s)
{
    nn_spread spread = {0};
    nn_status status =
        hangs_on_decisions(&s->span) ? NN_UNSUPPORTED : nn_spread_start(&s->span, &spread);
    s->fits = false;
    if (status == NN_OK)
        status = hold_to_spread(inference, s, &spread);
    nn_arena_free(&spread.arena);
    if (status == NN_OK || nn_is_fatal(status))
        return status;
    s->evidence = (nn_evidence){0};
    s->fits = true;
    return note_doubt(s, "there are decisions that any rounding can tip");
}

static nn_status hold_span(nn_inference *inference, nn_inferred_span *s)
{
    for (size_t k = 0; k < nn_span_last(&s->span)->out.count; k++) {
        if (!nn_span_actual(&s->span, k))
            continue;
        s->span.output = k;
        NN_TRY(hold_output(inference, s));
        if (nn_judge(&s->evidence, &s->accuracy).outcome != NN_SOUND)
            break;
    }
    /* Where profiles reproduce nearly all of a dump, a span that they do not is suspect however
     * near. */
    s->is_suspect = s->fits && (s->evidence.doubt || s->evidence.dump.spread > 1.1 ||
                                inference->is_mostly_reproduced);
    return NN_OK;
}

/* Whether a long span's end could match although a layer inside it is faulty: faults vanish behind
 * a quantized softmax, and may by chance in fewer than 64 bits. */
static bool shows_too_little(const nn_inferred_span *s)
{
    enum { FEWEST_BITS = 64 };
    const nn_node *node = nn_dumped_node(s);
    nn_method method = nn_span_method(&s->span, s->span.count - 1, &s->span.replay->profiles[0]);
    size_t bits = 0;
    for (size_t i = 0; i < nn_span_last(&s->span)->out.count; i++) {
        const nn_tensor *t = nn_span_actual(&s->span, i);
        if (!t || (node && node->op->family == NN_FAMILY_SOFTMAX && nn_is_integer(t)))
            continue;
        size_t size = nn_is_integer(t) && !nn_is_quantized(t) ? 1
                      : t->type == NN_F32 && nn_precision_of(&method) != NN_FORMAT_F32
                          ? 2
                          : nn_types[t->type].size;
        bits += 8 * size * nn_free_values(t, FEWEST_BITS);
    }
    return bits < FEWEST_BITS;
}

static nn_status hold_one(nn_inference *inference, nn_inferred_span *s)
{
    nn_comparison_kind comparison = s->look.comparison;
    if (s->look.evidence.overflows)
        return NN_OK;
    if (comparison == NN_HAS_SPREAD && !s->span.matched)
        NN_TRY(hold_span(inference, s));
    if (comparison == NN_HAS_RESULTS && !s->span.matched)
        NN_TRY(hold_near(s, true));
    /* Bounds without power, as after cancellation: the profile's result may still vouch for it. */
    if (comparison == NN_HAS_BOUNDS && s->fits && !s->evidence.doubt &&
        !s->evidence.largest.in_steps && 2 * s->evidence.undefined <= s->evidence.count &&
        nn_judge(&s->evidence, &s->accuracy).outcome == NN_UNCHECKED)
        NN_TRY(hold_near(s, false));
    if (!s->fits || s->span.hidden_roundings <= NN_LONGEST_SPAN || s->evidence.doubt)
        return NN_OK;
    s->note = "it ends a long span, in which only a fault that reaches it would show";
    return shows_too_little(s) ? note_doubt(s, "the result matches, but shows too little to vouch "
                                               "for the layers that lead to it")
                               : NN_OK;
}

nn_status nn_hold_unbounded(nn_inference *inference)
{
    size_t open = 0, reproduced = 0;
    for (const nn_inferred_span *s = inference->spans; s < inference->spans + inference->span_count;
         s++) {
        open += s->look.comparison == NN_HAS_SPREAD && !s->span.matched;
        reproduced += s->span.matched != 0;
    }
    inference->is_mostly_reproduced = reproduced >= 4 * open;
    for (size_t i = 0; i < inference->span_count; i++) {
        nn_report_progress(inference->replay, "judging", i, inference->span_count);
        NN_TRY(hold_one(inference, &inference->spans[i]));
    }
    return NN_OK;
}
