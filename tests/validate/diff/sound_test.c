/* Back ends that differ from the reference and are right to. */
#include "tests/validate/diff/toy.h"

Test(sound, one_rounding_passes_and_is_told_from_accumulated_error)
{
    nn_diff_result r = TOY_DIFF(new_toy(6, NN_FORMAT_UNSET), EVERY_IMAGE, SOUND);
    expect_verdict(r, NN_VERDICT_PASS);
    cr_expect(r.checked_count == 6 && r.next_cut < 0);
    for (size_t i = 0; i < r.layer_count; i++)
        cr_expect(r.layers[i].isolated.max <= 0.5001 && r.layers[i].basis <= NN_BY_BOUNDS);
    /* 90 products of up to 147 x 127 need more than 16 bits and fewer than 22. */
    cr_expect(r.layers[0].accumulator_bits > 16 && r.layers[0].accumulator_bits < 22);
}

Test(sound, coarse_rounding_passes_as_such)
{
    nn_diff_result r = TOY_DIFF(new_toy(2, NN_FORMAT_UNSET), EVERY_IMAGE, COARSE, SOUND);
    expect_verdict(r, NN_VERDICT_PASS);
    cr_expect_str_eq(r.arithmetic, "coarse");
    cr_expect(r.layers[0].basis == NN_BY_COARSE && fabs(r.layers[0].isolated.max - 0.78) < 0.03);
}

Test(sound, a_layer_may_read_its_input_unrounded)
{
    static const nn_format precisions[] = {NN_FORMAT_UNSET, NN_FORMAT_BF16};
    for (size_t i = 0; i < NN_LENGTH(precisions); i++) {
        nn_diff_result r = TOY_DIFF(new_toy(2, precisions[i]), EVERY_IMAGE, UNROUNDED, SOUND);
        expect_verdict(r, NN_VERDICT_PASS);
        cr_expect(r.layers[1].basis == NN_BY_FUSION);
    }
}

Test(sound, fused_layers_may_form_a_chain)
{
    toy *t = new_toy(4, NN_FORMAT_UNSET);
    nn_diff_result r = TOY_DIFF(t, EVERY_IMAGE, UNROUNDED, UNROUNDED, UNROUNDED, SOUND);
    expect_verdict(r, NN_VERDICT_PASS);
    cr_expect(r.layers[3].basis == NN_BY_FUSION);
    expect_verdict(TOY_DIFF(t, EVERY_IMAGE, UNROUNDED, UNROUNDED, UNROUNDED, FLOORS),
                   NN_VERDICT_FAIL);
}

Test(sound, a_whole_model_may_saturate_and_never_round)
{
    toy *t = new_toy(MOST_LAYERS, NN_FORMAT_UNSET);
    bug bugs[MOST_LAYERS];
    for (size_t k = 0; k < MOST_LAYERS; k++)
        bugs[k] = CLIPPED;
    expect_verdict(toy_diff(t, EVERY_IMAGE, bugs), NN_VERDICT_PASS);
    size_t saturated = 0;
    for (size_t i = 0; i < VALUES_IN_IMAGE; i++)
        saturated += t->images[1][i] == 127;
    cr_expect(saturated > 0);

    nn_dump dump = toy_dump(t, EVERY_IMAGE);
    const bool only_last[MOST_LAYERS] = {[MOST_LAYERS - 1] = true};
    expect_verdict(judged(t->model, &dump, 1, (nn_diff_options){.chosen = only_last}),
                   NN_VERDICT_PASS);
    bugs[MOST_LAYERS - 1] = FLOORS;
    expect_verdict(toy_diff(t, EVERY_IMAGE, bugs), NN_VERDICT_FAIL);
}

Test(sound, precision_is_taken_from_the_values_unless_declared)
{
    static const nn_format precisions[] = {NN_FORMAT_F32, NN_FORMAT_F16, NN_FORMAT_BF16};
    for (size_t i = 0; i < NN_LENGTH(precisions); i++) {
        toy *t = new_toy(2, precisions[i]);
        nn_diff_result r = TOY_DIFF(t, EVERY_IMAGE, SOUND);
        expect_verdict(r, NN_VERDICT_PASS);
        cr_expect(r.precision == precisions[i]);
        nn_dump dump = toy_dump(t, EVERY_IMAGE);
        dump.precision = NN_FORMAT_F32;
        r = judged(t->model, &dump, 1, (nn_diff_options){0});
        cr_expect(i == 0 ? r.fault_count == 0
                         : r.fault_count == 2 && strcmp(r.faults->cause, "reduced-precision") == 0);
    }
}

Test(sound, float16_sums_pass_only_as_the_whole_device_s_habit)
{
    toy *t = new_toy(3, NN_FORMAT_F16);
    nn_diff_result r = TOY_DIFF(t, EVERY_IMAGE, SUMS_IN_F16, SUMS_IN_F16, SUMS_IN_F16);
    expect_verdict(r, NN_VERDICT_PASS);
    cr_expect(r.layers[0].basis == NN_BY_NARROW_SUMS);
    expect_only_fault(TOY_DIFF(t, EVERY_IMAGE, SOUND, SUMS_IN_F16), 1, "reduced-precision",
                      "float16");
}

/* to = m from m', in float32. `m` has `rows` rows of `columns`. */
static void sandwich(const float *m, size_t rows, size_t columns, float from[6][6], float to[6][6])
{
    float half[6][6] = {{0}};
    for (size_t i = 0; i < rows * columns * columns; i++)
        half[i / columns / columns][i % columns] +=
            m[i / columns] * from[i / columns % columns][i % columns];
    memset(to, 0, sizeof half);
    for (size_t i = 0; i < rows * rows * columns; i++)
        to[i / columns / rows][i / columns % rows] +=
            half[i / columns / rows][i % columns] * m[i % (rows * columns)];
}

/* F(4x4, 3x3) on the points 0, 1, -1, 2, -2 and infinity. */
static void winograd_tile(toy *t, size_t top, size_t left, size_t channel)
{
    static const float b[] = {4, 0,  -5, 0, 1, 0, 0, -4, -4, 1,  1, 0, 0, 4, -4, -1, 1, 0,
                              0, -2, -1, 2, 1, 0, 0, 2,  -1, -2, 1, 0, 0, 4, 0,  -5, 0, 1};
    static const float g[] = {1.F / 4,  0,         0,        -1.F / 6, -1.F / 6, -1.F / 6,
                              -1.F / 6, 1.F / 6,   -1.F / 6, 1.F / 24, 1.F / 12, 1.F / 6,
                              1.F / 24, -1.F / 12, 1.F / 6,  0,        0,        1};
    static const float a[] = {1, 1, 1, 1, 1, 0, 0, 1, -1, 2, -2, 0,
                              0, 1, 1, 4, 4, 0, 0, 1, -1, 8, -8, 1};
    float sum[6][6] = {{0}}, tile[6][6], filter[6][6], u[6][6], v[6][6];
    for (size_t c = 0; c < DEPTH; c++) {
        for (size_t i = 0; i < 36; i++) {
            size_t row = top + i / 6 - 1, column = left + i % 6 - 1;
            tile[i / 6][i % 6] = row < SIDE && column < SIDE
                                     ? (float)t->images[0][(row * SIDE + column) * DEPTH + c]
                                     : 0;
            filter[i % 9 / 3][i % 3] = (float)t->weights[0][channel][i % 9 * DEPTH + c];
        }
        sandwich(g, 6, 3, filter, u);
        sandwich(b, 6, 6, tile, v);
        for (size_t i = 0; i < 36; i++)
            sum[i / 6][i % 6] += u[i / 6][i % 6] * v[i / 6][i % 6];
    }
    sandwich(a, 4, 6, sum, tile);
    for (size_t i = 0; i < 16; i++)
        t->images[1][((top + i / 4) * SIDE + left + i % 4) * DEPTH + channel] =
            fmaxf(tile[i / 4][i % 4] + (float)t->bias[0][channel], 0);
}

Test(sound, winograd_spills_error_into_quiet_outputs)
{
    toy *t = new_toy(1, NN_FORMAT_F32);
    for (size_t i = 0; i < VALUES_IN_IMAGE; i++)
        t->images[0][i] = (float)(t->images[0][i] * (i / DEPTH % 31 == 0 ? 1000 : 1));
    for (size_t i = 0; i < (size_t)9 * DEPTH; i++)
        winograd_tile(t, i / DEPTH / 3 * 4, i / DEPTH % 3 * 4, i % DEPTH);
    nn_dump dump = toy_dump(t, EVERY_IMAGE);
    nn_diff_result r = judged(t->model, &dump, 1, (nn_diff_options){0});
    expect_verdict(r, NN_VERDICT_PASS);
    cr_expect(r.layers[0].basis == NN_BY_WINOGRAD);
}

Test(sound, winograd_s_allowance_does_not_cover_rounded_weights)
{
    toy *t = new_toy(1, NN_FORMAT_F32);
    t->images[0][700] = 200;
    for (size_t i = 0; i < (size_t)DEPTH * TAPS; i++)
        t->weights[0][i / TAPS][i % TAPS] *= 1 + 0x1p-13 * uniform(t);
    expect_only_fault(TOY_DIFF(t, EVERY_IMAGE, SOUND), 0, "unknown", "op 0");
}
