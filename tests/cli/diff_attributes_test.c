/* nnref plays a device that has another value for one attribute. */
#include "tests/onnx_writer.h"
#include "tests/sketch.h"

#include <unistd.h>

static const char *in_folder(const char *folder, const char *name)
{
    return nn_arena_format(test_arena(), "%s/%s", folder, name);
}

/* The summary of a diff of `model` on what `played` computes. */
static const char *summary_of(const char *model, const char *played, const char *folder)
{
    const char *dump = scratch_path(folder);
    expect_status(NNREF("run", played, "--random", "1", "--dump", dump), 0);
    cr_assert(unlink(in_folder(dump, "manifest.json")) == 0);
    nn_outcome outcome = NNREF("diff", model, dump, "--json");
    expect_status(outcome, 1);
    return text_at(parsed(outcome.out), "summary");
}

Test(diff_attributes, are_named_as_the_onnx_file_has_them)
{
    static const char *const cases[][4] = {
        {"Elu x -> y alpha=%s", "1.0", "1.37", "alpha as 1.37 instead of 1;"},
        {"HardSigmoid x -> y alpha=%s", "0.2", "0.16666667", "alpha as 0.1666667 instead of 0.2;"},
        {"LpNormalization x -> y axis=%s", "1", "3", "axis as 3 instead of 1;"},
        {"const a int64 1 = %s; ReduceL1 x a -> y keepdims=0", "2", "3", "axes as 3 instead of 2;"},
        {"MaxPool x -> y kernel_shape=[2,2] strides=[%s]", "4,4", "4,3",
         "strides as (4, 3) instead of (4, 4);"},
        {"Pad x p -> y mode='%s'", "edge", "wrap", "mode as wrap instead of edge;"},
    };
    for (size_t k = 0; k < NN_LENGTH(cases); k++) {
        const char *paths[2];
        for (size_t side = 0; side < 2; side++)
            paths[side] = onnx_model(
                "opset 21; input x float32 1,4,6,6; const p int64 8 = 0,0,1,2; %s; output y;",
                nn_arena_format(test_arena(), cases[k][0], cases[k][1 + side]));
        const char *summary = summary_of(paths[0], paths[1], cases[k][2]);
        expect_contains(summary, cases[k][3]);
        expect_contains(summary, "(wrong-parameter)");
    }
}

static const char *softmax(const char *name, const char *beta)
{
    return model_from_json(
        name, nn_arena_format(
                  test_arena(),
                  "{'version': 3, 'operator_codes': [{'deprecated_builtin_code': 25, "
                  "'builtin_code': 25}], 'buffers': [{}], 'subgraphs': [{'tensors': [{'shape': "
                  "[8, 8]}, {'shape': [8, 8]}], 'inputs': [0], 'outputs': [1], 'operators': "
                  "[{'inputs': [0], 'outputs': [1], 'builtin_options_type': 'SoftmaxOptions', "
                  "'builtin_options': {'beta': %s}}]}]}",
                  beta));
}

Test(diff_attributes, are_named_as_the_tflite_file_has_them)
{
    expect_contains(summary_of(softmax("own", "0.5"), softmax("other", "0.73"), "dump"),
                    "beta as 0.73 instead of 0.5;");
}
