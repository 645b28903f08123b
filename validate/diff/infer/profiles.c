/* The profile that gives every bit of a dump. */
#include "validate/diff/evidence/bits.h"
#include "validate/diff/infer/infer.h"

#include <string.h>

/* Layers that fit nothing come first, then inexact ones that are quick to run in any arithmetic:
 * they are the likeliest to refute a profile. */
static int turn_of(const nn_inferred_span *s)
{
    const nn_node *node = nn_dumped_node(s);
    if (s->span.matched & 1)
        return 3;
    if (s->span.count == 1 && node && !node->op->accumulator_at)
        return 0;
    return s->fits ? 2 : 1;
}

static nn_status reproduces_spans(const nn_inference *inference, size_t profile, bool faults_too,
                                  bool *all)
{
    size_t counted = 0;
    *all = !(inference->replay->refuted & NN_BIT(profile));
    for (int turn = 0; turn < 4; turn++)
        for (size_t i = 0; i < inference->span_count && *all; i++) {
            nn_inferred_span *s = &inference->spans[i];
            if (s->span.gap || turn_of(s) != turn ||
                (!faults_too && (!s->fits || s->evidence.doubt)))
                continue;
            NN_TRY(nn_span_matches(&s->span, profile, NULL, all));
            counted++;
        }
    *all = *all && counted > 0;
    return NN_OK;
}

nn_status nn_reproducing_profile(const nn_inference *inference, const char *preferred,
                                 bool faults_too, int *profile)
{
    const nn_replay *replay = inference->replay;
    *profile = -1;
    for (int round = preferred ? 0 : 1; round < 2; round++)
        for (size_t p = 0; p < replay->profile_count; p++) {
            bool all;
            if ((round == 0 && strcmp(replay->profiles[p].name, preferred) != 0) ||
                (p > 0 && !faults_too && !nn_profile_is_sound(&replay->profiles[p])))
                continue;
            NN_TRY(reproduces_spans(inference, p, faults_too, &all));
            if (all) {
                *profile = (int)p;
                return NN_OK;
            }
        }
    return NN_OK;
}
