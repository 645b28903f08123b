/* Whole layers in fixed point. The sums are worked out in the comments. */
#include "formats/config/profile_file.h"
#include "tests/onnx_writer.h"

static nn_error error;

static const nn_profile *profile_from(const char *path)
{
    nn_profile *profile = test_profile("onnx");
    assert_ok(&error, nn_open_profile(path, profile, test_arena(), &error));
    return profile;
}

/* Both as a whole run, and as one layer on its own, which is how diff computes. */
static void expect_fixed(const char *path, const char *fixed, nn_tensor x, nn_tensor expected)
{
    const char *json = nn_arena_format(test_arena(), "{'fixed': %s}", fixed);
    const nn_model *model = load_model(path);
    const nn_graph *graph = &model->graphs[0];
    nn_runner *runner =
        runner_for(model, &(nn_plan_options){profile_from(scratch_json("p.json", json))});
    assert_ok(&error, nn_runner_set(runner, graph->inputs.id[0], &x, &error));
    assert_ok(&error, nn_runner_run(runner, &error));
    expect_tensor(nn_runner_tensor(runner, graph->outputs.id[0]), expected, 0);

    const nn_tensor *inputs[8] = {&x};
    nn_tensor y;
    assert_ok(&error,
              nn_run_layer(runner, graph->layer_count - 1, inputs, &y, NULL, test_arena(), &error));
    expect_tensor(&y, expected, 0);
}

static const char *dense(void)
{
    return onnx_model("input x float32 1,3; const w float32 3,1 = 1.3,1.6,-0.8; "
                      "const b float32 1 = 0.4; Gemm#fc x w b -> y; output y;");
}

#define X F32(SHAPE(1, 3), 1.6, 1.3, 1.1)
#define Y(value) F32(SHAPE(1, 1), value)

/* In quarters x is 1.5, 1.25, 1; w is 1.25, 1.5, -1; b is 0.25. The products 1.875, 1.875 and -1
 * become 1.75, 1.75 and -1, so the sums are 2, 3.75 and 2.75. */
Test(fixed_point, every_operand_product_and_sum_is_cast)
{
    expect_fixed(dense(), "{'default': 'ap_fixed<6,4>'}", X, Y(2.75));
    expect_fixed(dense(), "{'default': 'ap_fixed<6,4>', 'accumulator': 'exact'}", X, Y(3));
    expect_fixed(dense(), "{'default': 'ap_fixed<6,4>', 'layers': {'FC': {'accumulator': 'auto'}}}",
                 X, Y(3));
    expect_fixed(dense(), "{'default': 'ap_fixed<6,4>', 'layers': {'x': 'ap_int<4>'}}", X, Y(2));
}

Test(fixed_point, an_accumulator_overflows_at_each_step)
{
    expect_fixed(dense(), "{'default': 'ap_fixed<6,4>', 'accumulator': 'ap_fixed<4,2>'}", X,
                 Y(-1.25));
    expect_fixed(dense(),
                 "{'default': 'ap_fixed<6,4>', 'operators': {'Gemm': {'accumulator': 'ap_int<2>'}},"
                 " 'layers': {'#0': {'accumulator': 'ap_fixed<4,2,AP_TRN,AP_SAT>'}}}",
                 X, Y(0.75));
}

Test(fixed_point, a_layer_of_several_operations_is_cast_once)
{
    /* 1.25 * 1.25 + 0.5 is 2.0625. Cast after the product too, it would be 1. */
    const char *path =
        onnx_model("input x float32 1,1; const g float32 1 = 1.3; const b float32 1 = 0.5; "
                   "const zero float32 1 = 0; const one float32 1 = 1; "
                   "BatchNormalization#n x g b zero one -> y; output y;");
    expect_fixed(path, "{'default': 'ap_fixed<6,4>', 'layers': {'n': {'result': 'ap_int<4>'}}}",
                 Y(1.3), Y(2));
}

Test(fixed_point, an_average_divides_toward_zero_and_a_maximum_is_cast)
{
    nn_tensor x = F32(SHAPE(1, 3, 1), -1, -1, -0.75);
    expect_fixed(
        onnx_model("input x float32 1,1,3; AveragePool x -> y kernel_shape=[3]; output y;"),
        "{'default': 'ap_fixed<6,4>'}", x, F32(SHAPE(1, 1, 1), -0.75));
    expect_fixed(onnx_model("input x float32 1,1,3; MaxPool x -> y kernel_shape=[3]; output y;"),
                 "{'layers': {'y': 'ap_int<4>'}}", x, F32(SHAPE(1, 1, 1), -1));
}

Test(fixed_point, a_table_is_read_at_the_entry_nearer_to_zero)
{
    /* With 16 entries the arguments are -1, 0 and 7, whose sigmoids are 0.269, 0.5 and 0.999. */
    expect_fixed(onnx_model("input x float32 3; Sigmoid x -> y; output y;"),
                 "{'table': {'size': 16, 'type': 'ap_ufixed<4,0>'}}", F32(SHAPE(3), -1.9, 0.9, 20),
                 F32(SHAPE(3), 0.25, 0.5, 0.9375));
}

Test(fixed_point, weights_that_qonnx_quantized_stay_as_they_are)
{
    const char *path = onnx_model(
        "input x float32 1,1; const w float32 1,1 = 0.4; const s float32 - = 0.125; "
        "const z float32 - = 0; const n float32 - = 4; "
        "qonnx.custom_op.general:Quant w s z n -> q signed=1 narrow=0; MatMul x q -> y; output y;");
    expect_fixed(path, "{'default': 'ap_fixed<6,4>'}", Y(4), Y(1.5));
}

Test(fixed_point, an_hls4ml_configuration_is_a_profile)
{
    const char *config = "testdata/profiles/hls4ml.yml";
    const nn_fixed_rules *rules = &profile_from(config)->fixed;
    cr_expect(rules->is_on && rules->decimal_constants && rules->entry_count == 3);
    const char *printed = NNREF("profiles", config).out;
    expect_contains(printed, "\"result\": \"ap_ufixed<8,4,AP_RND_CONV,AP_SAT>\"");
    expect_contains(printed, "\"Gemm|MatMul|FULLY_CONNECTED\": {");
    const char *path = scratch_text("hls4ml.yml.json", printed);
    cr_expect_str_eq(NNREF("profiles", path).out, printed);
    expect_status(NNREF("run", dense(), "--random", "1", "--profile", config), 0);
}

/* The distance 1.625 becomes 1.5, and its exp 3/16. The sum 19/16 becomes 9/8, and its inverse 7/8.
 */
Test(fixed_point, softmax_reads_two_tables)
{
    expect_fixed(onnx_model("input x float32 1,2; Softmax x -> y; output y;"),
                 "{'default': 'ap_fixed<8,4>', 'softmax': {'distance': 'ap_ufixed<3,2>', "
                 "'exp': 'ap_fixed<6,2>', 'divisor': 'ap_fixed<5,2>', 'inverse': 'ap_fixed<6,2>'}}",
                 F32(SHAPE(1, 2), 2, 0.4), F32(SHAPE(1, 2), 0.875, 0.125));
}

Test(fixed_point, what_cannot_hold_is_refused_by_name)
{
    const char *const cases[][3] = {
        {"p.json", "{'fixed': {'layers': {'fc9': 'ap_int<4>'}}}", "\"fc9\", and no layer"},
        {"p.json", "{'fixed': {'layers': {'fc': {'bias': 'ap_fixed<0,0>'}}}}", "\"fc\": \"bias\""},
        {"p.json", "{'fixed': {'table': {'size': 1000}}}", "\"table\": \"size\" must be"},
        {"p.json", "{'fixed': {'accum': 'ap_int<4>'}}", "unknown key \"accum\""},
        {"p.json", "{'base': 'bf16-truncate', 'fixed': {}}", "\"precision\" is narrower"},
        {"p.json", "{'Model': {'Precision': 'float'}}", "\"Model\": \"Precision\" is \"float\""},
        {"p.json", "{'Model': {'ReuseFactor': 1}}", "no default"},
        {"p.yml", "Model: {Precision: 'int<4>'}\nLayerType: {GRU: {Precision: 'int<2>'}}",
         "\"GRU\""},
        {"p.json", "{'fixed': {'softmax': {'exp': 'auto'}}}", "\"softmax\": \"exp\" cannot"},
        {"p.yml", "Model: {Precision: 'int<4>'}\nLayerName: {fc: {Implementation: legacy}}",
         "only the \"stable\""},
        {"p.yml", "order: {lanes: 2}", "only hls4ml"},
        {"p.yml", "Model: [", "not valid YAML"},
    };
    for (size_t i = 0; i < NN_LENGTH(cases); i++) {
        nn_outcome outcome = NNREF("run", dense(), "--random", "1", "--profile",
                                   scratch_json(cases[i][0], cases[i][1]));
        expect_status(outcome, 2);
        expect_contains(outcome.err, cases[i][2]);
    }
}
