#include "tests/validate/diff/toy.h"

typedef struct {
    bug bug;
    const char *cause, *evidence;
} diagnosis;

static void expect_diagnoses(nn_format precision, const diagnosis *cases, size_t count)
{
    toy *t = new_toy(3, precision);
    for (size_t i = 0; i < count; i++)
        expect_only_fault(TOY_DIFF(t, EVERY_IMAGE, cases[i].bug), 0, cases[i].cause,
                          cases[i].evidence);
}

Test(causes, names_integer_bugs_with_their_parameters)
{
    static const diagnosis cases[] = {
        {NO_ACTIVATION, "activation-dropped",
         "skips its fused RELU; recomputed that way, all 1,440 values match"},
        {NO_BIAS, "bias-dropped", "leaves out its bias"},
        {TRIPLE_BIAS, "bias-scale", "multiplies its bias by 3"},
        {FIRST_SCALE, "per-channel-as-per-tensor", "first of its 10 weight scales"},
        {INPUT_ZERO_OFF, "zero-point", "input's zero point as -13 instead of -20"},
        {OUTPUT_ZERO_OFF, "zero-point", "output's zero point as -19 instead of -20"},
        {PADS_WITH_0, "pad-value", "pads with 0 instead of -20"},
        {FLOORS, "rounding-truncated", "rounds down"},
        {SATURATES, "accumulator-saturated", "at 16 bits"},
        {WRAPS, "accumulator-wrapped", "at 16 bits"},
        {SATURATES_PAIRS, "pair-saturation", "all 1,440 values match"},
        {ZERO_TAIL, "channel-tail", "leaves 0 in channels 8 to 9"},
        {GARBAGE_TAIL, "channel-tail", "garbage in channels 8 to 9; all 1,152 other values match"},
        {SWAPS_KERNEL, "weights-transposed", "height and width"},
        {READS_UNSIGNED, "signedness", "reads its int8 input as uint8"},
        {WRITES_NCHW, "layout", "writes its output in NCHW"},
        {GAINS, "output-scale", "scale 0.04"},
        {STOPS_EARLY, "unwritten", "1,000 to 1,439"},
    };
    expect_diagnoses(NN_FORMAT_UNSET, cases, NN_LENGTH(cases));
}

Test(causes, names_float_bugs_at_every_precision)
{
    static const diagnosis cases[] = {
        {NO_ACTIVATION, "activation-dropped", "RELU"},
        {NO_BIAS, "bias-dropped", "bias"},
        {ZERO_TAIL, "channel-tail", "8 to 9"},
        {SWAPS_KERNEL, "weights-transposed", "kernel"},
        {WRITES_NCHW, "layout", "NCHW"},
        {GAINS, "output-scale", "by 1.25"},
    };
    expect_diagnoses(NN_FORMAT_F32, cases, NN_LENGTH(cases));
    expect_diagnoses(NN_FORMAT_F16, cases, NN_LENGTH(cases));
    expect_diagnoses(NN_FORMAT_BF16, cases, NN_LENGTH(cases));
}

Test(causes, names_truncation_to_16_bits)
{
    expect_diagnoses(NN_FORMAT_BF16,
                     &(diagnosis){TRUNCATES, "bfloat16-truncation", "truncates its result"}, 1);
    expect_diagnoses(NN_FORMAT_F16, &(diagnosis){TRUNCATES, "rounding-truncated", "rounds"}, 1);
}

Test(causes, solves_for_bugs_that_are_on_no_list)
{
    static const diagnosis cases[] = {
        {SKIPS_A_TAP, "term-dropped", "1 of its 90 terms, from number 44"},
        {SHIFTS_BIASES, "offset", "in each channel"},
        {HAS_A_WRONG_WEIGHT, "wrong-weight", "term 31 of channel 6"},
        {DILATES, "wrong-parameter", "dilation"},
        {ROLLS_ROWS, "reordered", "further on"},
    };
    expect_diagnoses(NN_FORMAT_UNSET, cases, NN_LENGTH(cases));
    expect_diagnoses(NN_FORMAT_F32, cases, NN_LENGTH(cases));
    expect_diagnoses(NN_FORMAT_BF16, cases, NN_LENGTH(cases));
}

Test(causes, gives_the_wrong_weight_with_both_values)
{
    toy *t = new_toy(2, NN_FORMAT_F32);
    nn_diff_result r = TOY_DIFF(t, EVERY_IMAGE, HAS_A_WRONG_WEIGHT);
    cr_assert(r.fault_count == 1 && r.faults->weight_count == 1);
    cr_expect(r.faults->weights->right == t->weights[0][6][31]);
    cr_expect(fabs(r.faults->weights->used - 0.5) < 1e-4);
}

Test(causes, names_two_bugs_in_one_layer)
{
    nn_diff_result r = TOY_DIFF(new_toy(2, NN_FORMAT_F32), EVERY_IMAGE, NO_BIAS_AND_SWAPS_KERNEL);
    expect_only_fault(r, 0, "weights-transposed", "and also leaves out its bias");
}

Test(causes, describes_a_bug_that_it_does_not_know)
{
    static const diagnosis cases[] = {
        {REPEATS_EDGE, "unknown", "only on the border"},
        {NEGATES_CHANNELS, "unknown", "only in channels 3 to 5"},
    };
    expect_diagnoses(NN_FORMAT_UNSET, cases, NN_LENGTH(cases));
    expect_diagnoses(NN_FORMAT_F32, cases, NN_LENGTH(cases));
    expect_diagnoses(NN_FORMAT_BF16, cases, NN_LENGTH(cases));
}

Test(causes, finds_a_bug_among_coarse_layers)
{
    toy *t = new_toy(4, NN_FORMAT_UNSET);
    expect_only_fault(TOY_DIFF(t, EVERY_IMAGE, COARSE, COARSE, COARSE, FLOORS), 3,
                      "rounding-truncated", "op 3");
}

Test(causes, reports_every_fault_with_its_effect)
{
    nn_diff_result r =
        TOY_DIFF(new_toy(3, NN_FORMAT_UNSET), EVERY_IMAGE, NO_BIAS, SOUND, OUTPUT_ZERO_OFF);
    cr_assert(r.fault_count == 2 && r.faults[0].layer == 0 && r.faults[1].layer == 2);
    cr_expect(r.layers[1].status <= NN_LAYER_ROUNDING && r.layers[1].accumulated.max > 5);
    cr_expect(r.faults[0].effect.distance.max > 5);
    /* The last layer's output is the model's, and is one step high. */
    cr_expect(r.faults[1].effect.distance.max <= 2 && r.faults[1].effect.changed > 500);
}

Test(causes, other_weights_are_another_model_and_no_fault)
{
    toy *t = new_toy(3, NN_FORMAT_UNSET);
    for (size_t i = 0; i < (size_t)3 * DEPTH * TAPS; i++)
        t->weights[i % 3][i / 3 % DEPTH][i / 3 / DEPTH] = round(uniform(t) * 127);
    run_toy(t, (const bug[MOST_LAYERS]){SOUND});
    nn_dump dump = toy_dump(t, EVERY_IMAGE);
    nn_diff_result result;
    nn_error error;
    cr_assert(nn_diff(t->model, &dump, 1, &(nn_diff_options){0}, &result, test_arena(), &error) ==
              NN_INVALID);
    expect_contains(error.message, "another model");
}

Test(causes, one_that_gives_every_bit_beats_one_that_needs_a_coarse_devices_bounds)
{
    nn_diff_result r = TOY_DIFF(new_toy(6, NN_FORMAT_UNSET), EVERY_IMAGE, LEANS, COARSE, COARSE,
                                COARSE, COARSE, COARSE);
    expect_only_fault(r, 0, "offset", "-0.3 steps");
}
