/* Dumps that lack tensors. */
#include "tests/validate/diff/toy.h"

static const nn_format arithmetics[] = {NN_FORMAT_UNSET, NN_FORMAT_F32, NN_FORMAT_F16,
                                        NN_FORMAT_BF16};
enum { EVEN_IMAGES = 0x55 };

Test(spans, sound_ones_pass_however_they_round)
{
    static const bug ways[] = {SOUND, COARSE, UNROUNDED};
    for (size_t i = 0; i < NN_LENGTH(arithmetics); i++) {
        toy *t = new_toy(4, arithmetics[i]);
        for (size_t k = 0; k < NN_LENGTH(ways); k++) {
            nn_diff_result r = TOY_DIFF(t, EVEN_IMAGES, ways[k], COARSE, ways[k], COARSE);
            expect_verdict(r, NN_VERDICT_PASS);
            cr_expect(r.checked_count == 4 && !r.layers[0].isolated.is_known);
        }
    }
}

Test(spans, blame_a_hidden_layer_and_name_it_as_the_next_cut)
{
    for (size_t i = 0; i < NN_LENGTH(arithmetics); i++) {
        nn_diff_result r = TOY_DIFF(new_toy(4, arithmetics[i]), EVEN_IMAGES, SOUND, SOUND, NO_BIAS);
        expect_only_fault(r, 2, "bias-dropped", "op 2");
        cr_expect(r.faults->layer_count == 2 && r.faults->layers[0] == 2 &&
                  r.faults->layers[1] == 3);
        cr_expect(r.next_cut == 2 && r.layers[3].status == NN_LAYER_UNCHECKED);
    }
}

Test(spans, do_not_hide_a_biased_rounding)
{
    toy *t = new_toy(2, NN_FORMAT_UNSET);
    expect_only_fault(TOY_DIFF(t, EVEN_IMAGES, FLOORS, SOUND), 0, "rounding-truncated", "op 0");
    expect_only_fault(TOY_DIFF(t, EVEN_IMAGES, SOUND, FLOORS), 1, "rounding-truncated", "op 1");
}

Test(spans, an_unknown_bug_stays_unknown)
{
    nn_diff_result r = TOY_DIFF(new_toy(2, NN_FORMAT_UNSET), EVEN_IMAGES, REPEATS_EDGE);
    cr_assert(r.fault_count == 1 && r.faults->layer_count == 2);
    cr_expect_str_eq(r.faults->cause, "unknown");
}

Test(spans, a_long_one_is_unchecked_unless_plainly_wrong)
{
    toy *t = new_toy(8, NN_FORMAT_UNSET);
    nn_diff_result r = TOY_DIFF(t, 1 | 1 << 8, COARSE, COARSE, COARSE);
    expect_verdict(r, NN_VERDICT_INCOMPLETE);
    cr_expect(r.checked_count == 0 && r.next_cut == 3);
    expect_only_fault(TOY_DIFF(t, 1 | 1 << 8, [5] = SWAPS_KERNEL), 5, "weights-transposed", "op 5");
}

Test(spans, a_dump_that_stops_early_or_lacks_its_input_is_incomplete)
{
    toy *t = new_toy(3, NN_FORMAT_UNSET);
    nn_diff_result r = TOY_DIFF(t, 0x7, SOUND);
    cr_expect(r.verdict == NN_VERDICT_INCOMPLETE && r.checked_count == 2 && r.next_cut == 2);
    r = TOY_DIFF(t, 0xe, SOUND);
    cr_assert(r.verdict == NN_VERDICT_INCOMPLETE && r.layers[0].status == NN_LAYER_UNCHECKED);
    expect_contains(r.layers[0].note, "-i");
    expect_verdict(TOY_DIFF(t, 0x1, SOUND), NN_VERDICT_INCOMPLETE);
}

Test(spans, chosen_layers_are_all_that_counts)
{
    toy *t = new_toy(4, NN_FORMAT_UNSET);
    run_toy(t, (const bug[MOST_LAYERS]){NO_BIAS});
    nn_dump dump = toy_dump(t, 0xf);
    nn_diff_result r = judged(
        t->model, &dump, 1, (nn_diff_options){.chosen = (const bool[]){false, true, true, false}});
    cr_expect(r.verdict == NN_VERDICT_PASS && r.layer_count == 2 && r.layers[0].layer == 1);
}

Test(spans, cuts_in_several_dumps_bisect)
{
    toy *t = new_toy(8, NN_FORMAT_UNSET);
    run_toy(t, (const bug[MOST_LAYERS]){[6] = NEGATES_CHANNELS});
    nn_dump dumps[] = {toy_dump(t, 1 | 1 << 4), toy_dump(t, 1 | 1 << 8)};
    nn_diff_result r = judged(t->model, dumps, 2, (nn_diff_options){0});
    /* Layers 0 to 3 are cleared and 7 is dumped, which leaves 4, 5 and 6. */
    cr_expect(r.fault_count == 1 && r.faults->dump == 1 && r.next_cut == 5);
}
