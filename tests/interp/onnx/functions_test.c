/* Local functions. */
#include "tests/harness.h"
#include "tests/onnx_writer.h"

#include <stdio.h>

#define X F32(SHAPE(2), -4, 3)
#define LEAK "function Leak a -> b slope=0.5 { LeakyRelu a -> t alpha=@slope; Neg t -> b; }"

static const char *model_of(const char *text)
{
    return onnx_model("input x float32 2; %s; output y;", text);
}

Test(onnx_functions, an_attribute_is_the_calls_or_else_the_default)
{
    expect_onnx(model_of(LEAK " local:Leak x -> y"), F32(SHAPE(2), 2, -3), 0, X);
    expect_onnx(model_of(LEAK " local:Leak x -> y slope=0.25"), F32(SHAPE(2), 1, -3), 0, X);
    expect_onnx(model_of("function F a -> b { LeakyRelu a -> b alpha=@k; } local:F x -> y"),
                F32(SHAPE(2), -0.04, 3), 1e-8, X);
}

Test(onnx_functions, each_call_has_names_of_its_own)
{
    expect_onnx(model_of(LEAK " function Twice t -> a k=1.0 { local:Leak t -> b slope=@k;"
                              "local:Leak b -> a; } local:Twice x -> t k=2.0; Add t x -> y"),
                F32(SHAPE(2), -12, 4.5), 0, X);
}

Test(onnx_functions, operands_may_be_left_out_or_handed_on)
{
    expect_onnx(model_of("function F a low high -> b c { Clip a low high -> b; Neg b -> c; }"
                         " const one float32 - = 1; local:F x - one -> - y"),
                F32(SHAPE(2), 4, -1), 0, X);
    expect_onnx(model_of("function F a -> a { } local:F x -> y"), X, 0, X);
}

Test(onnx_functions, calls_and_subgraphs_nest_in_each_other)
{
    expect_onnx(model_of(LEAK " function Pick c a -> b { If c -> b then_branch={ local:Leak a -> r;"
                              "output r; } else_branch={ output a; }; } const yes bool - = 1;"
                              "If yes -> y then_branch={ local:Pick yes x -> p; output p; }"
                              " else_branch={ output x; }"),
                F32(SHAPE(2), 2, -3), 0, X);
}

Test(onnx_functions, a_bodys_nodes_are_layers_that_can_be_exposed)
{
    const char *exposed = scratch_path("all.onnx");
    expect_status(NNREF("expose", model_of(LEAK " local:Leak x -> y"), "-o", exposed), 0);
    nn_tensor inner = onnx_result(exposed, 1, OUTPUTS(X));
    expect_tensor(&inner, F32(SHAPE(2), -2, 3), 0);
    expect_contains(NNREF("info", exposed).out, "Leak_0/t");
}

Test(onnx_functions, endless_and_explosive_calls_are_refused)
{
    expect_contains(onnx_refusal(model_of("function F a -> b { local:F a -> b; } local:F x -> y")),
                    "call itself");
    char text[4096] = "";
    int length = 0;
    for (int k = 0; k < 30; k++)
        length += snprintf(text + length, sizeof text - (size_t)length,
                           "function F%d a -> b { local:F%d a -> t; local:F%d t -> b; } ", k, k + 1,
                           k + 1);
    snprintf(text + length, sizeof text - (size_t)length, "local:F0 x -> y");
    expect_contains(onnx_refusal(model_of(text)), "expand past the limit");
}

Test(onnx_functions, a_call_must_fit_its_function)
{
    expect_contains(onnx_refusal(model_of(LEAK " local:Leak x x -> y")), "has 2 inputs");
    expect_contains(onnx_refusal(model_of(LEAK " " LEAK " local:Leak x -> y")), "two local");
}
