#include "validate/diff/infer/infer.h"

#include "validate/diff/evidence/looks.h"
#include "validate/diff/infer/steps.h"
#include "validate/diff/judge/judge.h"

static nn_status choose_rows(nn_inference *inference)
{
    const nn_replay *replay = inference->replay;
    const nn_device *pinned = &replay->profiles[0].device;
    inference->rows = nn_arithmetics;
    inference->row_count = nn_arithmetic_count;
    if (!pinned->is_pinned)
        return NN_OK;
    nn_arithmetic *rows;
    NN_CHECK(replay->error, pinned->row_count <= NN_MAX_ACCURACY_ROWS,
             "the profile's accuracy has over %d rows", NN_MAX_ACCURACY_ROWS);
    NN_NEW(replay->arena, replay->error, rows, pinned->row_count);
    for (size_t k = 0; k < pinned->row_count; k++)
        rows[k].accuracy = pinned->rows[k];
    inference->rows = rows;
    inference->row_count = pinned->row_count;
    return NN_OK;
}

static void take_look(nn_replay *replay, nn_inferred_span *s)
{
    s->evidence = s->look.evidence;
    if (s->span.gap && s->evidence.unwritten == 0) {
        s->evidence.doubt = s->span.gap;
        return;
    }
    if (s->look.picks == NN_TIED_PICKS)
        s->evidence.doubt =
            "it picked other boxes among those of equal score, and the rest follows from that";
    s->fits = nn_judge(&s->evidence, &s->accuracy).outcome != NN_FAULTY;
    s->basis = s->span.matched                      ? NN_BY_PROFILE
               : s->look.comparison == NN_HAS_PICKS ? NN_BY_TIES
                                                    : NN_BY_BOUNDS;
    if (s->fits)
        replay->refuted |= s->span.tested & ~s->span.matched;
}

static nn_status look_at_some(nn_replay *replay, nn_inferred_span *spans, size_t count)
{
    nn_wanted_look wanted[NN_MOST_LOOKS] = {0};
    for (size_t i = 0; i < count; i++)
        wanted[i] = (nn_wanted_look){&spans[i].span, &spans[i].look};
    NN_TRY(nn_look_at_all(replay, wanted, count));
    for (size_t i = 0; i < count; i++)
        take_look(replay, &spans[i]);
    return NN_OK;
}

static nn_status look_at_spans(nn_inference *inference)
{
    nn_replay *replay = inference->replay;
    size_t layers = replay->graph->layer_count, dumped = 0;
    for (size_t position = 0; position < layers; position++)
        dumped += nn_is_dumped(replay, position);
    NN_NEW(replay->arena, replay->error, inference->spans, dumped);
    inference->by_layer =
        (nn_inferred_span **)nn_arena_alloc(replay->arena, layers, sizeof(nn_inferred_span *));
    if (!inference->by_layer)
        return nn_out_of_memory(replay->error);
    for (size_t position = 0; position < layers; position++) {
        if (!nn_is_dumped(replay, position))
            continue;
        inference->by_layer[position] = &inference->spans[inference->span_count++];
        NN_TRY(nn_span_open(replay, position, replay->arena, &inference->by_layer[position]->span));
    }
    for (size_t done = 0, count; done < dumped; done += count) {
        count = nn_looks_at_once(replay, done);
        count = count < dumped - done ? count : dumped - done;
        nn_report_progress(replay, "measuring", done, dumped);
        NN_TRY(look_at_some(replay, inference->spans + done, count));
    }
    return NN_OK;
}

nn_status nn_infer(nn_replay *replay, nn_inference *inference)
{
    *inference = (nn_inference){replay};
    NN_TRY(choose_rows(inference));
    NN_TRY(nn_find_fused_pads(inference));
    NN_TRY(look_at_spans(inference));
    NN_TRY(nn_admit_arithmetics(inference));
    NN_TRY(nn_hold_unbounded(inference));
    NN_TRY(nn_doubt_inherited_errors(inference));
    return nn_describe_device(inference);
}
