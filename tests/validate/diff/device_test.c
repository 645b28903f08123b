/* One device for a whole dump. */
#include "tests/validate/diff/toy.h"

#define EACH(b) b, b, b, b, b

static nn_diff_result under(toy *t, const nn_profile *profile, const bug *bugs)
{
    run_toy(t, bugs);
    nn_dump dump = toy_dump(t, EVERY_IMAGE);
    return judged(t->model, &dump, 1, (nn_diff_options){.planning.profile = profile});
}

Test(device, rounded_operands_are_sound_throughout_and_a_fault_in_one_layer)
{
    toy *t = new_toy(5, NN_FORMAT_F32);
    nn_diff_result r = TOY_DIFF(t, EVERY_IMAGE, EACH(ROUNDS_OPERANDS));
    expect_verdict(r, NN_VERDICT_PASS);
    cr_assert(r.device.row_count == 1 && r.layers[2].basis == NN_BY_OPERANDS);
    cr_expect_str_eq(r.device.rows->name, "bfloat16 operands");
    expect_only_fault(TOY_DIFF(t, EVERY_IMAGE, SOUND, SOUND, ROUNDS_OPERANDS), 2,
                      "reduced-precision", "op 2");
}

Test(device, a_rough_arithmetic_has_to_be_the_whole_device_s)
{
    toy *t = new_toy(5, NN_FORMAT_UNSET);
    expect_verdict(TOY_DIFF(t, EVERY_IMAGE, EACH(COARSE)), NN_VERDICT_PASS);
    cr_expect(TOY_DIFF(new_toy(4, NN_FORMAT_F16), EVERY_IMAGE, SOUND, SUMS_IN_F16).verdict ==
              NN_VERDICT_FAIL);
}

Test(device, choosing_layers_changes_no_status)
{
    toy *t = new_toy(5, NN_FORMAT_F32);
    static const bug devices[][MOST_LAYERS] = {{EACH(ROUNDS_OPERANDS)},
                                               {SOUND, ROUNDS_OPERANDS, SOUND, NO_BIAS}};
    for (size_t d = 0; d < NN_LENGTH(devices); d++) {
        nn_diff_result all = toy_diff(t, EVERY_IMAGE, devices[d]);
        nn_dump dump = toy_dump(t, EVERY_IMAGE);
        for (size_t k = 0; k < 5; k++) {
            bool chosen[MOST_LAYERS] = {0};
            chosen[k] = true;
            nn_diff_result one = judged(t->model, &dump, 1, (nn_diff_options){.chosen = chosen});
            cr_expect(one.layer_count == 1 && one.layers->status == all.layers[k].status);
        }
    }
}

Test(device, its_profile_gives_the_same_verdict_and_holds_later_dumps_to_it)
{
    toy *t = new_toy(5, NN_FORMAT_F32);
    const bug plain[MOST_LAYERS] = {SOUND}, rounding[MOST_LAYERS] = {EACH(ROUNDS_OPERANDS)};
    nn_diff_result first = under(t, NULL, plain), second = under(t, NULL, rounding);
    nn_profile exact = nn_profile_of_device(&first, NULL),
               rough = nn_profile_of_device(&second, NULL);
    expect_verdict(under(t, &exact, plain), NN_VERDICT_PASS);
    expect_verdict(under(t, &rough, rounding), NN_VERDICT_PASS);
    nn_diff_result r = under(t, &exact, rounding);
    cr_expect(r.fault_count == 5 && r.group_count == 1 && r.groups->layer_count == 5);
}

Test(device, the_worst_fault_is_the_one_that_moves_the_output_most)
{
    nn_diff_result r =
        TOY_DIFF(new_toy(3, NN_FORMAT_UNSET), EVERY_IMAGE, FLOORS, FLOORS, WRITES_NCHW);
    cr_assert(r.fault_count == 3 && r.group_count == 2);
    cr_expect(r.worst_fault->layer == 2 && r.groups[1].layer_count == 2);
}

Test(device, a_pass_states_how_small_an_error_it_would_have_caught)
{
    toy *t = new_toy(1, NN_FORMAT_F32);
    nn_diff_result r = TOY_DIFF(t, EVERY_IMAGE, SOUND);
    double peak = 0;
    for (size_t i = 0; i < VALUES_IN_IMAGE; i++)
        peak = fmax(peak, t->images[1][i]);
    cr_assert(r.weakest && r.weakest->resolution.max < 1e-4);
    for (size_t i = 0; i < VALUES_IN_IMAGE; i += 97) {
        double kept = t->images[1][i];
        t->images[1][i] += 2 * peak * r.weakest->resolution.max;
        nn_dump dump = toy_dump(t, EVERY_IMAGE);
        expect_verdict(judged(t->model, &dump, 1, (nn_diff_options){0}), NN_VERDICT_FAIL);
        t->images[1][i] = kept;
    }
}

/* LiteRT's int16 resize is itself some steps from the true values, throughout. */
Test(device, one_value_off_among_a_rough_kernels_bits_is_no_npu)
{
    const nn_model *model =
        load_model(sketch("x int16 1,1,10,3 s=0.001; n int32 2 = 2,23; y int16 1,2,23,3 s=0.001;"
                          "RESIZE_BILINEAR x n -> y ResizeBilinear{};"));
    const nn_graph *graph = model->graphs;
    const nn_tensor *like = &graph->values[graph->inputs.id[0]].tensor;
    double codes[30];
    for (size_t i = 0; i < NN_LENGTH(codes); i++)
        codes[i] = (double)(i * i * 7919 % 30000) - 15000;
    nn_tensor x = tensor_of(like->type, like->shape, like->quant, codes, NN_LENGTH(codes));
    nn_dump dump = {"resize", nn_arena_alloc(test_arena(), graph->value_count, sizeof(nn_dumped))};
    dump.tensors[graph->inputs.id[0]].tensor = x;
    nn_tensor *y = &dump.tensors[graph->outputs.id[0]].tensor;
    nn_error error;
    nn_runner *runner = runner_for(model, NULL);
    assert_ok(&error, nn_runner_set(runner, graph->inputs.id[0], &x, &error));
    assert_ok(&error, nn_runner_run(runner, &error));
    *y = *nn_runner_tensor(runner, graph->outputs.id[0]);
    expect_verdict(judged(model, &dump, 1, (nn_diff_options){0}), NN_VERDICT_PASS);
    ((int16_t *)y->data)[0] += 36;
    expect_verdict(judged(model, &dump, 1, (nn_diff_options){0}), NN_VERDICT_FAIL);
}
