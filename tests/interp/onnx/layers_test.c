#include "tests/onnx_writer.h"

static size_t count_nodes(const char *path, const nn_op *op)
{
    const nn_graph *g = load_model(path)->graphs;
    size_t count = 0;
    for (size_t n = 0; n < g->node_count; n++)
        count += g->nodes[n].op == op;
    return count;
}

#define IMAGE F32(SHAPE(1, 2, 1, 2), 1, 2, 3, 4)

Test(onnx_layout, images_stay_channels_last_between_layers)
{
    const char *path = onnx_model(
        "input x float32 N,2,1,W; const w float32 2,2,1,1 = 1,1,1,-1; const b float32 2,1,1 = "
        "10,20;"
        "const s float32 4 = 1,1,2,1; Conv x w -> c; Add c b -> a; Concat a x -> j axis=1;"
        "MaxPool j -> p kernel_shape=[1,2]; Resize p - s -> y; Shape y -> dims; output y; output "
        "dims;");
    expect_onnx(path, F32(SHAPE(1, 4, 2, 1), 16, 16, 18, 18, 2, 2, 4, 4), 0, IMAGE);
    expect_tensor((nn_tensor[]){onnx_result(path, 1, OUTPUTS(IMAGE))}, I64(SHAPE(4), 1, 4, 2, 1),
                  0);
    cr_expect(count_nodes(path, &nn_op_transpose) == 0);
}

Test(onnx_layout, a_reshape_sees_the_order_of_the_file)
{
    expect_onnx(
        onnx_model("input x float32 1,2,1,2; const w float32 2,1,1,1 = 1,10;"
                   "const s int64 1 = 4; Conv x w -> c group=2; Reshape c s -> y; output y;"),
        F32(SHAPE(4), 1, 2, 30, 40), 0, IMAGE);
}

Test(onnx_linear, convolves_in_one_dimension)
{
    nn_tensor x = F32(SHAPE(1, 1, 3), 1, 2, 3);
    const char *model = "input x float32 1,1,3; const w float32 1,1,2 = 1,10; %s; output y;";
    expect_onnx(onnx_model(model, "Conv x w -> y auto_pad='SAME_LOWER'"),
                F32(SHAPE(1, 1, 3), 10, 21, 32), 0, x);
    expect_onnx(
        onnx_model(model, "ConvTranspose x w -> y strides=[2] pads=[1,0] output_padding=[1]"),
        F32(SHAPE(1, 1, 6), 10, 2, 20, 3, 30, 0), 0, x);
    expect_onnx(onnx_model(model, "AveragePool x -> y kernel_shape=[2] strides=[2] ceil_mode=1"),
                F32(SHAPE(1, 1, 2), 1.5, 3), 0, x);
}

Test(onnx_linear, multiplies_vectors_and_matrices)
{
    nn_tensor x = F32(SHAPE(2), 1, 2);
    const char *model = "input x float32 2; const m float32 2,2 = 1,2,3,4; %s; output y;";
    expect_onnx(onnx_model(model, "MatMul x m -> y"), F32(SHAPE(2), 7, 10), 0, x);
    expect_onnx(onnx_model(model, "MatMul m x -> y"), F32(SHAPE(2), 5, 11), 0, x);
    expect_onnx(onnx_model(model, "MatMul x x -> y"), F32(SCALAR, 5), 0, x);
    expect_onnx(onnx_model(model, "Gemm m m x -> y transB=1"), F32(SHAPE(2, 2), 6, 13, 12, 27), 0,
                x);
    expect_onnx(onnx_model(model, "Gemm m m x -> y transA=1 alpha=0.5 beta=2.0"),
                F32(SHAPE(2, 2), 7, 11, 9, 14), 0, x);
}

Test(onnx_linear, normalizes_by_channel)
{
    expect_onnx(
        onnx_model("input x float32 1,2,1,2; const s float32 2 = 2,4; const b float32 2 = 1;"
                   "const m float32 2 = 1,3; const v float32 2 = 3,15;"
                   "BatchNormalization x s b m v -> y epsilon=1.0; output y;"),
        F32(SHAPE(1, 2, 1, 2), 1, 2, 1, 2), 0, IMAGE);
}

/* x is 2 * (stored - 128), the weight 1.5 and the output's step 4. */
static const char *quantized_conv(const char *bias, const char *activation)
{
    return onnx_model("input x uint8 1,1,1,4; const sx float32 - = 2; const z uint8 - = 128;"
                      "const sw float32 - = 0.5; const zw int8 - = 0; const sy float32 - = 4;"
                      "const real float32 1,1,1,1 = 1.4; const low float32 - = -4; %s;"
                      "QuantizeLinear real sw zw -> w; DequantizeLinear w sw zw -> wf;"
                      "com.microsoft:DequantizeLinear x sx z -> xf; DequantizeLinear b sb -> bf;"
                      "Conv xf wf bf -> c; %s -> r; QuantizeLinear r sy z -> y; output y;",
                      bias, activation);
}

#define CODES(...) U8(SHAPE(1, 1, 1, 4), PLAIN, __VA_ARGS__)
#define STORED CODES(120, 128, 130, 132)

Test(onnx_groups, a_group_is_one_integer_layer_with_the_index_of_its_operator)
{
    const char *path = quantized_conv("const b int8 1 = 1; const sb float32 - = 4", "Relu c");
    /* The sums are -20, 4, 10 and 16; 10 is a tie. */
    expect_onnx(path, CODES(128, 129, 130, 132), 0, STORED);

    const nn_graph *g = load_model(path)->graphs;
    cr_assert(g->layer_count == 2);
    const nn_layer *layer = &g->layers[1];
    const nn_node *node = nn_main_node(g, layer);
    cr_expect(layer->index == 4 && layer->node_count == 2);
    cr_expect_str_eq(g->values[layer->out.id[0]].name, "y");
    cr_expect(node->params.activation == NN_ACTIVATION_RELU);
    expect_tensor(&g->values[node->in.id[2]].tensor, TENSOR(NN_I32, SHAPE(1), QUANT(1, 0), 4), 0);
}

Test(onnx_groups, a_bias_that_is_finer_than_the_sums_is_not_rounded)
{
    /* The sums are -19.75, 4.25, 10.25 and 16.25. */
    expect_onnx(quantized_conv("const b int8 1 = 17; const sb float32 - = 0.25", "Clip c low"),
                CODES(127, 129, 131, 132), 0, STORED);
}

Test(onnx_groups, sums_of_16_bit_activations_do_not_wrap)
{
    expect_onnx(
        onnx_model("input x int16 1,1024; const w int8 1,1024 = 127; const b int32 1 = 0;"
                   "const one float32 - = 1; const sy float32 - = 1048576; const z int16 - = 0;"
                   "DequantizeLinear x one z -> xf; DequantizeLinear w one -> wf;"
                   "DequantizeLinear b one -> bf; Gemm xf wf bf -> g transB=1;"
                   "QuantizeLinear g sy z -> y; output y;"),
        I16(SHAPE(1, 1), PLAIN, 127 * 16), 0, filled(NN_I16, SHAPE(1, 1024), 16384));
}

Test(onnx_groups, stored_integers_are_read_under_each_reader_s_own_scale)
{
    const char *path = onnx_model(
        "input x float32 2; const a float32 - = 0.5; const b float32 - = 3; const z uint8 - = 1;"
        "QuantizeLinear x a z -> q; Transpose q -> t; DequantizeLinear t b -> y; Add q q -> s;"
        "output y; output s;");
    nn_tensor x = F32(SHAPE(2), 1, 2);
    expect_onnx(path, F32(SHAPE(2), 9, 15), 0, x);
    expect_tensor((nn_tensor[]){onnx_result(path, 1, OUTPUTS(x))}, U8(SHAPE(2), PLAIN, 6, 10), 0);
}

Test(onnx_groups, cast_pairs_and_extended_pairs_round_to_bfloat16)
{
    static const char *const pairs[][2] = {{"Cast", "to=16"},
                                           {"com.amd.quark:ExtendedQuantizeLinear", ""}};
    for (size_t k = 0; k < 2; k++) {
        const char *back =
            k ? "com.amd.quark:ExtendedDequantizeLinear h s z -> f" : "Cast h -> f to=1";
        const char *path = onnx_model(
            "input x float32 2; const s float32 - = 1; const z bfloat16 - = 0; %s x %s -> h %s; %s;"
            "Mul f f -> m; %s m %s -> y %s; output y;",
            pairs[k][0], k ? "s z" : "", pairs[k][1], back, pairs[k][0], k ? "s z" : "",
            pairs[k][1]);
        expect_onnx(path, BF16(SHAPE(2), 65536, 288), 0, F32(SHAPE(2), 257, 17));
        cr_expect(load_model(path)->graphs[0].layer_count == 2);
    }
}

Test(onnx_groups, quantizes_to_4_bits_in_blocks)
{
    expect_onnx(onnx_model("opset 21; input x float32 1,3; const s float32 1,2 = 1,2;"
                           "const z int4 1,2 = 0,-1; QuantizeLinear x s z -> q block_size=2;"
                           "DequantizeLinear q s z -> y block_size=2; output y;"),
                F32(SHAPE(1, 3), 7, -8, 16), 0, F32(SHAPE(1, 3), 20, -20, 40));
}

/* Each truncation, and three changes to each byte, must load or fail with a message. */
Test(onnx_damage, ends_in_a_model_or_an_error)
{
    const char *paths[] = {
        quantized_conv("const b int8 1 = 1; const sb float32 - = 4", "Relu c"),
        onnx_model(
            "input n int64 -; input x float32 1,1,2,2; const s float32 4 = 1,1,2,3;"
            "Loop n - x -> y z body={ input i; input c; input v; Resize v - s -> t mode='cubic';"
            "  If c -> u then_branch={ MaxPool t -> p kernel_shape=[2,3]; output p; }"
            "  else_branch={ output x; }; output c; output u; output t; }; output y;")};
    for (size_t m = 0; m < NN_LENGTH(paths); m++) {
        size_t size, refused = 0;
        const char *original = file_contents(paths[m], &size);
        for (size_t trial = 0; trial < 4 * size; trial++) {
            size_t at = trial / 4, length = trial % 4 ? size : at;
            unsigned char *bytes = nn_arena_copy(test_arena(), original, length, 1);
            if (trial % 4)
                bytes[at] ^= (const unsigned char[]){0, 1, 6, 0x80}[trial % 4];
            nn_model *model;
            nn_plan *plan = NULL;
            nn_error error = {0};
            nn_status status = nn_model_load(bytes, length, NULL, &model, &error);
            if (status == NN_OK)
                status = nn_plan_create(model, NULL, &plan, &error);
            cr_assert(status == NN_OK || error.message[0]);
            refused += status != NN_OK && trial % 4 == 0;
            nn_plan_free(plan);
            nn_model_free(model);
        }
        cr_expect(refused == size, "a truncated file was accepted");
    }
}

Test(onnx_groups, a_scale_must_be_finite_and_an_output_s_not_zero)
{
    const char *pair =
        "input x float32 2; const s float32 - = %s; QuantizeLinear x s -> y; output y;";
    const char *weights =
        "const w int8 2 = 1; const s float32 2 = 1,%s; DequantizeLinear w s -> y axis=0; output y;";
    const char *product =
        "input x uint8 1,1; const w uint8 1,1 = 1; const z uint8 - = 0; const s float32 - = 1;"
        "const sw float32 - = %s; const sy float32 - = %s; QLinearMatMul x s z w sw z sy z -> y; "
        "output y;";
    expect_contains(onnx_refusal(onnx_model(pair, "nan")), "the scale \"s\" is nan");
    expect_contains(onnx_refusal(onnx_model(pair, "0")), "the scale \"s\" is 0");
    expect_contains(onnx_refusal(onnx_model(weights, "inf")), "the scale \"s\" is inf");
    expect_contains(onnx_refusal(onnx_model(product, "inf", "1")), "the scale \"sw\" is inf");
    expect_contains(onnx_refusal(onnx_model(product, "1", "0")), "the scale \"sy\" is 0");
    expect_tensor((nn_tensor[]){onnx_result(onnx_model(weights, "0"), 0, NULL, 0)},
                  F32(SHAPE(2), 1, 0), 0);
}
