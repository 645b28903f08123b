/* The operators whose rows do more than pass their operands on. */
#include "tests/support.h"

/* One operator that reads tensor 0, and perhaps more, and writes tensor 1. */
static nn_runner *runner_of(const char *code, const char *tensors, const char *rest_of_operator)
{
    const char *json = nn_arena_format(
        test_arena(),
        "{version: 3, operator_codes: [{builtin_code: '%s'}], buffers: [{}, {data: [2, 0, 0, 0]}],"
        " subgraphs: [{tensors: [%s], inputs: [0], outputs: [1],"
        " operators: [{outputs: [1], %s}]}]}",
        code, tensors, rest_of_operator);
    return runner_for(load_model(model_from_json("operator", json)), NULL);
}

static void expect_run(nn_runner *runner, nn_tensor input, nn_tensor expected)
{
    nn_error error;
    assert_ok(&error, nn_runner_set(runner, 0, &input, &error));
    assert_ok(&error, nn_runner_run(runner, &error));
    expect_tensor(nn_runner_tensor(runner, 1), expected, 0);
}

Test(tflite_reshape, takes_its_shape_from_the_option_or_the_output)
{
    const char *tensors = "{shape: [2]}, {shape: [2, 1]}";
    expect_run(runner_of("RESHAPE", tensors,
                         "inputs: [0], builtin_options_type: 'ReshapeOptions',"
                         " builtin_options: {new_shape: [-1, 1]}"),
               F32(SHAPE(2), 5, 6), F32(SHAPE(2, 1), 5, 6));
    expect_run(runner_of("RESHAPE", tensors, "inputs: [0]"), F32(SHAPE(2), 5, 6),
               F32(SHAPE(2, 1), 5, 6));
}

Test(tflite_reshape, an_old_shape_of_zero_means_a_scalar)
{
    expect_run(runner_of("RESHAPE", "{shape: [1, 1]}, {shape: []}",
                         "inputs: [0], builtin_options_type: 'ReshapeOptions',"
                         " builtin_options: {new_shape: [0]}"),
               F32(SHAPE(1, 1), 5), F32(SCALAR, 5));
}

Test(tflite_concatenation, rescales_where_the_scales_differ)
{
    nn_runner *runner =
        runner_of("CONCATENATION",
                  "{shape: [1], type: 'INT8', quantization: {scale: [2], zero_point: [0]}},"
                  "{shape: [2], type: 'INT8', quantization: {scale: [1], zero_point: [1]}}",
                  "inputs: [0, 0]");
    expect_run(runner, I8(SHAPE(1), QUANT(2, 0), 3), I8(SHAPE(2), QUANT(1, 1), 7, 7));
}

Test(tflite_multinomial, goes_on_from_run_to_run_until_it_is_reset)
{
    nn_runner *runner = runner_of("MULTINOMIAL",
                                  "{shape: [1, 256]}, {shape: [1, 2], type: 'INT32'},"
                                  "{shape: [], type: 'INT32', buffer: 1}",
                                  "inputs: [0, 2]");
    /* The leading bits of Philox's first two numbers for a key of 0. */
    nn_tensor logits = filled(NN_F32, SHAPE(1, 256), 0), first = I32(SHAPE(1, 2), 0x7e, 0x7a);
    expect_run(runner, logits, first);

    nn_error error;
    assert_ok(&error, nn_runner_run(runner, &error));
    cr_expect(memcmp(nn_runner_tensor(runner, 1)->data, first.data, nn_bytes(&first)) != 0);
    nn_runner_reset(runner);
    expect_run(runner, logits, first);
}
