#include "interp/onnx/file.h"
#include "tests/onnx_writer.h"

#define X F32(SHAPE(2), -1, 2)

Test(onnx_reader, sorts_nodes_and_takes_constant_nodes_as_values)
{
    const char *path = onnx_model("input x float32 2; Relu#last s -> y; Add x c -> s;"
                                  "Constant -> c value_floats=[0.5,1.5]; output y;");
    expect_onnx(path, F32(SHAPE(2), 0, 3.5), 0, X);

    const nn_model *model = load_model(path);
    const nn_graph *g = model->graphs;
    cr_expect_str_eq(model->default_profile, "onnx");
    cr_assert(g->layer_count == 2);
    cr_expect(g->layers[0].index == 1 && g->layers[1].index == 0);
    cr_expect_str_eq(g->layers[0].name, "s");
    cr_expect_str_eq(g->layers[1].name, "last");
    cr_expect(g->values[nn_find_value_named(g, "c")].index == 3);
}

Test(onnx_reader, binds_symbolic_dimensions)
{
    const char *path = onnx_model("input x float64 N,M; Transpose x -> t; Shape t -> s;"
                                  "Reshape x s -> y; output y;");
    expect_onnx(path, TENSOR(NN_F64, SHAPE(3, 1), PLAIN, 1, 2, 1e-300), 0,
                TENSOR(NN_F64, SHAPE(1, 3), PLAIN, 1, 2, 1e-300));
}

Test(onnx_reader, an_input_with_an_initializer_is_a_constant)
{
    expect_onnx(onnx_model("input x float32 2; input b float32 1; const b float32 1 = 3;"
                           "Add x b -> y; output y;"),
                F32(SHAPE(2), 2, 5), 0, X);
}

static nn_tensor decoded(const char *bytes, size_t size)
{
    nn_onnx_data data;
    nn_error error;
    assert_ok(&error, nn_onnx_decode_tensor((nn_pb_span){(const unsigned char *)bytes, size}, NULL,
                                            &data, test_arena(), &error));
    return data.tensor;
}

#define expect_decoded(bytes, expected)                                                            \
    expect_tensor((nn_tensor[]){decoded(bytes, sizeof(bytes) - 1)}, expected, 0)

Test(onnx_reader, decodes_typed_lists_packed_or_not)
{
    expect_decoded("\x08\x02\x10\x01\x25\x00\x00\x80\x3f\x25\x00\x00\x00\xc0",
                   F32(SHAPE(2), 1, -2));
    expect_decoded("\x0a\x01\x02\x10\x03\x2a\x0b\x05\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01",
                   I8(SHAPE(2), PLAIN, 5, -1));
    expect_decoded("\x10\x0a\x28\x80\x78", F16(SCALAR, 1));
    expect_decoded("\x10\x0b\x51\x00\x00\x00\x00\x00\x00\xf8\x3f",
                   TENSOR(NN_F64, SCALAR, PLAIN, 1.5));
    expect_decoded("\x08\x03\x10\x16\x4a\x02\x8f\x07", I8(SHAPE(3), PLAIN, -1, -8, 7));
    expect_decoded("\x08\x03\x10\x15\x2a\x03\x8f\x01\x07", U8(SHAPE(3), PLAIN, 15, 8, 7));
}

static const char *with_data_in(const char *location, const char *offset)
{
    return onnx_model("input x float32 2; const b float32 2 in %s %s; Add x b -> y; output y;",
                      location, offset);
}

Test(onnx_reader, reads_external_data_only_beside_or_below_the_model)
{
    const char *absolute = scratch_file("b.bin", (float[]){9, 10, 20}, 12);
    expect_onnx(with_data_in("./b.bin", "4"), F32(SHAPE(2), 9, 22), 0, X);
    expect_contains(onnx_refusal(with_data_in("b.bin", "8")), "\"b.bin\" is truncated");
    expect_contains(onnx_refusal(with_data_in("b.bin", "-4")), "is not a number");
    expect_contains(onnx_refusal(with_data_in("gone.bin", "0")), "gone.bin");
    expect_contains(onnx_refusal(with_data_in("a/../../b.bin", "0")), "not beside or below");
    expect_contains(onnx_refusal(with_data_in(absolute, "0")), "not beside or below");
}

Test(onnx_reader, refuses_broken_graphs)
{
    static const char *const cases[][2] = {
        {"Add x q -> y;", "\"q\", which has no data"},
        {"Add x z -> y; Relu y -> z;", "cycle"},
        {"Relu x -> y; Relu x -> y;", "has another source"},
        {"Relu x -> y slope=2;", "attribute \"slope\""},
        {"Relu x -> y z;", "2 outputs"},
        {"Concat x x -> y axis=1.0;", "wrong kind"},
        {"Transpose x -> y perm=[1];", "no axis 1"},
        {"com.microsoft:EPContext x -> y;", "bring the original"},
    };
    for (size_t i = 0; i < NN_LENGTH(cases); i++)
        expect_contains(onnx_refusal(onnx_model("input x float32 2; %s output y;", cases[i][0])),
                        cases[i][1]);
}
