#include "tests/support.h"

#include <math.h>

#define ONE(value) F32(SHAPE(1, 1), value)

/* Tensor 0 is the input and 1 the output. Buffer 1 holds four float32 ones, and 2 a single one. */
static const char *operator_model(const char *code, const char *tensors, const char *rest)
{
    return model_from_json(
        "cell",
        nn_arena_format(
            test_arena(),
            "{version:3, operator_codes:[{builtin_code:%s}], buffers:[{},"
            " {data:[0,0,128,63, 0,0,128,63, 0,0,128,63, 0,0,128,63]}, {data:[0,0,128,63]},"
            " {data:[0,0,128,63, 0,0,0,0, 0,0,128,63, 0,0,0,0, 0,0,128,63, 0,0,0,0, 0,0,0,0, "
            "0,0,128,63]}],"
            " subgraphs:[{tensors:[{shape:[1,1]}, {shape:[1,1]}, %s], inputs:[0], outputs:[1],"
            " operators:[{%s}]}]}",
            code, tensors, rest));
}

static void expect_step(nn_runner *runner, double x, double y)
{
    nn_error error;
    nn_tensor input = ONE(x);
    assert_ok(&error, nn_runner_set(runner, 0, &input, &error));
    assert_ok(&error, nn_runner_run(runner, &error));
    expect_tensor(nn_runner_tensor(runner, 1), ONE(y), 1e-6);
}

#define RNN_TENSORS                                                                                \
    "{shape:[1,1], buffer:2}, {shape:[1], buffer:2}, {shape:[1,1], is_variable:true}"

Test(tflite_recurrent, a_variable_carries_the_state_until_a_reset)
{
    const char *path = operator_model("RNN", RNN_TENSORS, "inputs:[0,2,2,3,4], outputs:[1]");
    nn_runner *runner = runner_for(load_model(path), NULL);
    expect_step(runner, 2, 3);
    expect_step(runner, 10, 14);
    nn_runner_reset(runner);
    expect_step(runner, 10, 11);
}

Test(tflite_recurrent, svdf_remembers_as_many_features_as_it_has_time_weights)
{
    const char *path = operator_model(
        "SVDF", "{shape:[1,1], buffer:2}, {shape:[1,4], buffer:1}, {shape:[1,4], is_variable:true}",
        "inputs:[0,2,3,-1,4], outputs:[1], builtin_options_type:SVDFOptions, "
        "builtin_options:{rank:1}");
    nn_runner *runner = runner_for(load_model(path), NULL);
    const double sums[] = {1, 3, 7, 15, 30};
    for (int k = 0; k < 5; k++)
        expect_step(runner, 1 << k, sums[k]);
}

Test(tflite_recurrent, the_basic_lstm_copies_its_outputs_back_to_its_variables)
{
    /* Every gate sums x + 1, but the output gate h + 1. */
    const char *path = operator_model(
        "LSTM",
        "{shape:[1,1], is_variable:true}, {shape:[4,2], buffer:3}, {shape:[4], buffer:1},"
        " {shape:[1,1], is_variable:true}, {shape:[1,1]}, {shape:[1,2]}, {shape:[1,4]}",
        "inputs:[0,2,3,4,5], outputs:[1,6,7,8], builtin_options_type:LSTMOptions,"
        " builtin_options:{kernel_type:1}");
    nn_runner *runner = runner_for(load_model(path), NULL);
    double h = 0, cell = 0, gate = 1 / (1 + exp(-1));
    for (int step = 0; step < 3; step++) {
        cell = gate * cell + gate * tanh(1);
        h = tanh(cell) / (1 + exp(-1 - h));
        expect_step(runner, 0, h);
    }
}

Test(tflite_recurrent, a_wrong_number_of_operands_is_named)
{
    nn_outcome run = NNREF(
        "run", operator_model("LSTM", RNN_TENSORS, "inputs:[0,2,2], outputs:[1]"), "--random", "1");
    expect_status(run, 2);
    expect_contains(run.err, "it has 3 inputs, not 24");
}
