#include "validate/diff/judge/judge.h"

static bool is_past(double value, double limit)
{
    return limit > 0 && !(value <= limit);
}

const char *nn_failed_test(const nn_residuals *r, const nn_accuracy *allowed)
{
    if (r->outside > 0)
        return "some values are beyond their bounds";
    /* A spread of 1 is what the bound's own derivation expects at most. */
    if (is_past(r->spread, allowed->spread > 0 ? allowed->spread : 1))
        return "together its errors are larger than rounding's";
    if (is_past(r->channel_spread, allowed->channel_spread))
        return "in one channel its errors together are larger than rounding's";
    if (is_past(r->bias, allowed->bias))
        return "its errors lean to one side";
    if (is_past(r->channel_bias, allowed->channel_bias))
        return "in one channel its errors lean to one side";
    if (is_past(r->gain, allowed->gain))
        return "its errors grow with its values";
    if (is_past(r->channel_gain, allowed->channel_gain))
        return "in one channel its errors grow with its values";
    return NULL;
}

static nn_finding judge_power(const nn_evidence *layer, const nn_accuracy *allowed)
{
    static const char *const reasons[NN_DECOY_COUNT] = {
        "legal rounding is so wide there that zeros would pass too: feed an input that gives it "
        "larger values",
        "legal rounding is so wide there that noise would pass too: feed an input that gives it "
        "larger values",
        "legal rounding is so wide there that a shift by one index would pass too: feed an input "
        "that gives it larger values",
        "legal rounding is so wide there that a gain of 15% would pass too: feed an input that "
        "gives it larger values",
    };
    bool is_exercised = false;
    for (size_t k = 0; k < NN_DECOY_COUNT; k++) {
        if (layer->decoys[k].counts && !nn_failed_test(&layer->decoys[k].residuals, allowed))
            return (nn_finding){NN_UNCHECKED, reasons[k], layer->resolution};
        is_exercised = is_exercised || (layer->decoys[k].counts && k == NN_NOISE);
    }
    return (nn_finding){NN_SOUND, NULL, layer->resolution, layer->count > 1 && !is_exercised};
}

nn_finding nn_judge(const nn_evidence *layer, const nn_accuracy *allowed)
{
    const char *failed = layer->unwritten > 0 ? "it left words unwritten"
                         : layer->overflows   ? "it overflows its format"
                                              : nn_failed_test(&layer->dump, allowed);
    if (failed)
        return (nn_finding){NN_FAULTY, failed, layer->resolution};
    if (2 * layer->undefined > layer->count)
        return (nn_finding){NN_UNCHECKED,
                            "its inputs or its right results are mostly NaN, which tests nothing: "
                            "feed an input on which the layers before it stay finite"};
    if (layer->doubt)
        return (nn_finding){NN_UNCHECKED, layer->doubt, layer->resolution};
    return judge_power(layer, allowed);
}
