#include "tests/onnx_writer.h"
#include "tests/sketch.h"

#define X F32(SHAPE(2), -1, 2)
#define FLAG(value) BOOLS(SCALAR, value)

Test(onnx_control, branches_read_outer_names_at_any_depth)
{
    const char *path =
        onnx_model("input a bool -; input b bool -; input x float32 2; const k float32 - = 10;"
                   "If a -> y then_branch={ If b -> r then_branch={ Mul n k -> m; output m; }"
                   "                                  else_branch={ output k; }; output r; }"
                   "          else_branch={ output x; };"
                   "Neg x -> n; output y;");
    expect_onnx(path, F32(SHAPE(2), 10, -20), 0, FLAG(1), FLAG(1), X);
    expect_onnx(path, F32(SCALAR, 10), 0, FLAG(1), FLAG(0), X);
    expect_onnx(path, X, 0, FLAG(0), FLAG(1), X);
}

Test(onnx_control, images_cross_subgraphs_in_the_layout_of_the_file)
{
    const char *path =
        onnx_model("input c bool -; input x float32 1,2,1,2; const w float32 2,2,1,1 = 0,1,1,0;"
                   "Conv x w -> s; If c -> y then_branch={ Conv s w -> t; output t; } "
                   "else_branch={ output s; };"
                   "output y;");
    nn_tensor x = F32(SHAPE(1, 2, 1, 2), 1, 2, 3, 4);
    expect_onnx(path, x, 0, FLAG(1), x);
    expect_onnx(path, F32(SHAPE(1, 2, 1, 2), 3, 4, 1, 2), 0, FLAG(0), x);
}

/* It adds x to a sum until that passes 3, or the turns run out. */
static nn_tensor summed(size_t output, int turns)
{
    const char *path = onnx_model(
        "input n int64 -; input x float32 2; const go bool - = 1; const zero float32 2 = 0;"
        "const top float32 - = 3;"
        "Loop n go zero -> sum sums turns body={ input i; input c; input s; Add s x -> t;"
        "    ReduceMax t -> m keepdims=0; Less m top -> more; output more; output t; output t;"
        "    output i; };"
        "output sum; output sums; output turns;");
    return onnx_result(path, output, OUTPUTS(I64(SCALAR, turns), X));
}

Test(onnx_control, a_loop_carries_values_and_stacks_scan_outputs)
{
    expect_tensor((nn_tensor[]){summed(0, 9)}, F32(SHAPE(2), -2, 4), 0);
    expect_tensor((nn_tensor[]){summed(1, 9)}, F32(SHAPE(2, 2), -1, 2, -2, 4), 0);
    expect_tensor((nn_tensor[]){summed(2, 9)}, I64(SHAPE(2), 0, 1), 0);
    expect_tensor((nn_tensor[]){summed(1, 1)}, F32(SHAPE(1, 2), -1, 2), 0);
    expect_tensor((nn_tensor[]){summed(0, 0)}, F32(SHAPE(2), 0, 0), 0);
    cr_expect(summed(1, 0).shape.dim[0] == 0);
}

Test(onnx_control, a_carried_value_may_grow)
{
    expect_onnx(onnx_model("input x float32 2; const n int64 1 = 2;"
                           "Loop n - x -> y body={ input i; input c; input s;"
                           "    Concat s x -> t axis=0; output c; output t; }; output y;"),
                F32(SHAPE(6), -1, 2, -1, 2, -1, 2), 0, X);
}

Test(onnx_control, refuses_subgraphs_that_do_not_fit)
{
    expect_contains(onnx_refusal(onnx_model("input c bool -; If c -> y then_branch={ output c; };"
                                            "output y;")),
                    "no else_branch");
    expect_contains(onnx_refusal(onnx_model("input c bool -; Loop - c -> y body={ output c; };"
                                            "output y;")),
                    "its body has 0 inputs");
}

static const char *with_unknown_operators(void)
{
    return onnx_model("input c bool -; input x float32 2; Neg x -> a; my:Odd a -> b; Neg b -> d;"
                      "If c -> e then_branch={ Rare d -> r; output r; } else_branch={ output d; };"
                      "my:Odd e -> f; Neg f -> y; output y;");
}

Test(onnx_control, run_lists_every_unsupported_operator)
{
    nn_outcome outcome = NNREF("run", with_unknown_operators(), "--random", "1");
    expect_status(outcome, 2);
    expect_contains(outcome.err, "3 layers are unsupported: Odd (2), Rare");
}

static json_t *judged_with_last(const char *y)
{
    static const char *const tensors[] = {
        "c bool - = 1",        "x float32 2 = 1,2", "a float32 2 = -1,-2", "b float32 2 = 5,6",
        "d float32 2 = -5,-6", "e float32 2 = 7,8", "f float32 2 = 3,4"};
    for (size_t k = 0; k < NN_LENGTH(tensors); k++)
        onnx_tensor_file(nn_arena_format(test_arena(), "%c.pb", tensors[k][0]), tensors[k]);
    onnx_tensor_file("y.pb", y);
    nn_outcome outcome = NNREF("diff", with_unknown_operators(), scratch_path(""), "--json");
    cr_assert(outcome.status != 2, "%s", outcome.err);
    return parsed(outcome.out);
}

Test(onnx_control, diff_judges_the_layers_around_unsupported_operators)
{
    static const char *const statuses[] = {"exact",     "unchecked", "exact",
                                           "unchecked", "unchecked", "exact"};
    json_t *report = judged_with_last("y float32 2 = -3,-4");
    for (size_t i = 0; i < NN_LENGTH(statuses); i++)
        cr_expect_str_eq(text_at(report, nn_arena_format(test_arena(), "layers.%zu.status", i)),
                         statuses[i], "layer %zu", i);
    cr_expect(number_at(judged_with_last("y float32 2 = -3,4"), "first_fault.op") == 5);
}
