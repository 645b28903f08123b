/* accuracy MODEL DUMP [ARITHMETIC]: measures what validate/diff/infer/arithmetics.c limits. Each
 * layer that is not exact gets a row, under the arithmetic that it fits, or else the named one. */
#include "formats/dump/reader.h"
#include "formats/model/model_file.h"
#include "validate/diff/evidence/bits.h"
#include "validate/diff/infer/infer.h"

#include <stdio.h>
#include <string.h>

static nn_accuracy named_accuracy(const nn_inferred_span *s, const char *name)
{
    for (const nn_arithmetic *a = nn_arithmetics; a < nn_arithmetics + nn_arithmetic_count; a++)
        if (name && strcmp(a->accuracy.name, name) == 0 &&
            nn_row_applies(&a->accuracy, &s->span, s->span.count - 1))
            return nn_with_row(s->exact, &a->accuracy);
    return s->widest;
}

static nn_status print_span(const nn_inferred_span *s, const char *name)
{
    if (s->look.comparison != NN_HAS_BOUNDS || s->span.matched ||
        (s->fits && nn_is_exact(&s->accuracy)))
        return NN_OK;
    nn_evidence evidence = s->evidence;
    nn_accuracy accuracy = s->fits ? s->accuracy : named_accuracy(s, name);
    accuracy.bias = INFINITY;
    if (!s->is_fused)
        NN_TRY(nn_evidence_under(&s->span, (nn_candidate){&accuracy}, &evidence));
    /* Means are measured only where no value is outside. */
    size_t outside = evidence.dump.outside;
    accuracy.of_range = 1;
    if (outside > 0)
        NN_TRY(nn_evidence_under(&s->span, (nn_candidate){&accuracy}, &evidence));
    const nn_residuals *r = &evidence.dump;
    printf("%d\t%s\t%s%s\t%zu\t%.3g\t%.3g\t%.3g\t%.3g\t%.3g\t%.3g\t%.3g\n",
           nn_span_last(&s->span)->index, nn_span_last(&s->span)->source_op,
           s->fits ? s->accuracy.name : "nothing", s->is_fused ? ", fused" : "", outside,
           evidence.largest.max, r->spread, r->channel_spread, r->bias, r->channel_bias, r->gain,
           r->channel_gain);
    return NN_OK;
}

static nn_status measure(const nn_model *model, const char *path, const char *name,
                         nn_replay *replay)
{
    nn_dump dump;
    nn_inference inference;
    nn_profile profile = nn_profile_at(0);
    NN_TRY(nn_read_dump(path, model, &(nn_dump_options){0}, &dump, replay->arena, replay->error));
    if (model->default_profile)
        nn_profile_find(model->default_profile, &profile);
    nn_plan_options planning = {.profile = &profile,
                                .precision = nn_shown_precision(model->graphs, &dump)};
    nn_status status = nn_replay_open(model, &dump, planning, &(nn_run_options){0}, replay);
    if (status == NN_OK)
        status = nn_infer(replay, &inference);
    puts(
        "op\ttype\tarithmetic\toutside\tlargest\tspread\tchannel_spread\tbias\tchannel_bias\tgain\t"
        "channel_gain");
    for (size_t i = 0; status == NN_OK && i < inference.span_count; i++)
        status = print_span(&inference.spans[i], name);
    nn_forget_unrounded(replay);
    nn_replay_close(replay);
    return status;
}

int main(int count, char **words)
{
    nn_arena arena = {0};
    nn_error error = {0};
    nn_opened_model opened = {0};
    nn_status status = count == 3 || count == 4
                           ? nn_open_model(words[1], &opened, &error)
                           : nn_fail(&error, NN_INVALID, "usage: accuracy MODEL DUMP [ARITHMETIC]");
    if (status == NN_OK)
        status = measure(opened.model, words[2], words[3],
                         &(nn_replay){.arena = &arena, .error = &error});
    if (status != NN_OK)
        fprintf(stderr, "%s\n", error.message);
    nn_arena_free(&arena);
    nn_close_model(&opened);
    return status == NN_OK ? 0 : 2;
}
