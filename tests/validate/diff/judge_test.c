/* The judge alone: records written by hand, and no model. */
#include "validate/diff/judge/judge.h"

#include "tests/support.h"

#include <math.h>

static const nn_accuracy limits = {.spread = 0.5,
                                   .channel_spread = 2,
                                   .bias = 0.1,
                                   .channel_bias = 0.2,
                                   .gain = 0.01,
                                   .channel_gain = 0.02};

/* A layer of 100 values whose test rejects every decoy. */
static nn_evidence with_power(nn_residuals dump)
{
    nn_evidence layer = {.count = 100, .dump = dump};
    for (size_t k = 0; k < NN_DECOY_COUNT; k++) {
        layer.decoys[k].counts = true;
        layer.decoys[k].residuals.outside = 1;
    }
    return layer;
}

Test(judge, each_limit_decides_alone)
{
    static const struct {
        nn_residuals dump;
        const char *reason; /* NULL if it is sound */
    } cases[] = {
        {{0}},
        {{0, 0.5, 2, 0.1, 0.2, 0.01, 0.02}},
        {{.outside = 1}, "beyond their bounds"},
        {{.spread = 0.51}, "together its errors are larger"},
        {{.channel_spread = 2.1}, "in one channel its errors together"},
        {{.bias = 0.11}, "lean to one side"},
        {{.channel_bias = 0.21}, "in one channel its errors lean"},
        {{.gain = 0.011}, "grow with its values"},
        {{.channel_gain = 0.021}, "in one channel its errors grow"},
        {{.spread = NAN}, "larger"},
        {{.bias = NAN}, "lean"},
    };
    for (size_t i = 0; i < NN_LENGTH(cases); i++) {
        nn_evidence layer = with_power(cases[i].dump);
        nn_finding finding = nn_judge(&layer, &limits);
        cr_assert(finding.outcome == (cases[i].reason ? NN_FAULTY : NN_SOUND), "case %zu", i);
        if (cases[i].reason)
            expect_contains(finding.reason, cases[i].reason);
    }
}

Test(judge, without_limits_only_the_bounds_and_their_own_spread_count)
{
    nn_evidence layer = with_power((nn_residuals){0, 1, 9, 9, 9, 9, 9});
    cr_expect(nn_judge(&layer, &(nn_accuracy){0}).outcome == NN_SOUND);
    layer.dump.spread = 1.01;
    cr_expect(nn_judge(&layer, &(nn_accuracy){0}).outcome == NN_FAULTY);
}

Test(judge, a_test_that_passes_a_decoy_passes_nothing)
{
    static const char *const names[NN_DECOY_COUNT] = {"zeros", "noise", "shift", "gain of 15%"};
    for (size_t k = 0; k < NN_DECOY_COUNT; k++) {
        nn_evidence layer = with_power((nn_residuals){0});
        layer.decoys[k].residuals.outside = 0;
        nn_finding finding = nn_judge(&layer, &limits);
        cr_assert(finding.outcome == NN_UNCHECKED);
        expect_contains(finding.reason, names[k]);

        layer.decoys[k].residuals.gain = 0.15;
        cr_expect(nn_judge(&layer, &limits).outcome == NN_SOUND);
        layer.dump.outside = 1;
        cr_expect(nn_judge(&layer, &(nn_accuracy){0}).outcome == NN_FAULTY);
    }
}

Test(judge, a_layer_that_is_rightly_constant_is_sound_and_unexercised)
{
    nn_finding finding = nn_judge(&(nn_evidence){.count = 100}, &limits);
    cr_expect(finding.outcome == NN_SOUND && finding.is_unexercised);
    nn_evidence layer = with_power((nn_residuals){0});
    cr_expect(!nn_judge(&layer, &limits).is_unexercised);
}

Test(judge, what_was_not_tested_is_never_sound)
{
    nn_evidence sound = with_power((nn_residuals){0}), layer = sound;
    layer.undefined = 51;
    cr_expect(nn_judge(&layer, &limits).outcome == NN_UNCHECKED);
    layer = sound;
    layer.doubt = "why";
    cr_expect(nn_judge(&layer, &limits).outcome == NN_UNCHECKED);
    layer.unwritten = 1;
    cr_expect(nn_judge(&layer, &limits).outcome == NN_FAULTY);
    layer = sound;
    layer.overflows = true;
    cr_expect(nn_judge(&layer, &limits).outcome == NN_FAULTY);
}
