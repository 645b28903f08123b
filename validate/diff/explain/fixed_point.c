#include "validate/diff/explain/fixed_point.h"

#include "validate/diff/evidence/fixed_point.h"

#include <math.h>

static const char *cause_of(const nn_fixed_overflow *overflow, const nn_node *node)
{
    bool is_sum = overflow->role == NN_FIXED_ACCUMULATOR ||
                  (overflow->role == NN_FIXED_RESULT && node &&
                   (node->op->factors || node->op->family == NN_FAMILY_ADD));
    return !is_sum                                          ? "reduced-precision"
           : overflow->format.overflow == NN_OVERFLOW_WRAPS ? "accumulator-wrapped"
                                                            : "accumulator-saturated";
}

nn_status nn_explain_fixed_overflow(const nn_layer_span *span, const nn_pass *pass, nn_arena *arena,
                                    nn_fault *f)
{
    static const char *const parts[] = {
        "weights", "bias", "sums",
        "results", [NN_FIXED_DISTANCES] = "distances from the largest input"};
    const nn_replay *replay = span->replay;
    nn_fixed_overflow overflow;
    NN_TRY(nn_find_fixed_overflow(span, arena, &overflow));
    const nn_layer *layer = nn_span_layer(span, overflow.layer);
    const nn_fixed_format *format = &overflow.format;
    const char *what = "reads an input that is past the range of its fixed-point format";
    if (overflow.role != NN_FIXED_INPUTS)
        what = nn_arena_format(
            arena, "%s its %s at %g, as a format with %d integer bits does",
            format->overflow == NN_OVERFLOW_WRAPS ? "wraps" : "saturates", parts[overflow.role],
            ldexp(1, format->integer_bits - !format->is_unsigned), format->integer_bits);
    f->layer = span->layers[overflow.layer];
    f->cause = cause_of(&overflow, nn_main_node(replay->graph, layer));
    f->evidence = nn_arena_format(
        replay->arena,
        "op %d %s, which changes %s of its values; recomputed that way, all %s values match",
        layer->index, what ? what : "overflows", nn_grouped(overflow.changed).text,
        nn_grouped(nn_count(&overflow.unlimited)).text);
    pass->outputs[span->count - 1][0] = overflow.unlimited;
    return nn_tensor_copy(&overflow.unlimited, &f->expected, replay->arena, replay->error);
}

nn_status nn_describe_fixed_misfit(const nn_layer_span *span, nn_fault *f)
{
    const nn_replay *replay = span->replay;
    size_t count = nn_count(&f->actual), wrong = 0;
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        double error = nn_real_at(&f->actual, i).value - nn_real_at(&f->expected, i).value;
        wrong += error != 0;
        largest = fmax(largest, fabs(error));
    }
    f->evidence = nn_arena_format(
        replay->arena,
        "op %d%s fits no known bug: in %s, %s of its %s values are off, by up to %.3g",
        replay->graph->layers[f->layer].index,
        span->count > 1 ? ", or another layer of its span," : "",
        replay->fixed_doubts ? "the nearest fixed-point formats" : "the profile's fixed point",
        nn_grouped(wrong).text, nn_grouped(count).text, largest);
    return f->evidence ? NN_OK : nn_out_of_memory(replay->error);
}
