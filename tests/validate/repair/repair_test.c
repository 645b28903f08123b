/* Gains are measured again here, by running the files on inputs that `compare` never saw. */
#include "tests/onnx_writer.h"
#include "tests/seeded.h"
#include "tests/sketch.h"

#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WIDTH = 16, GIVEN = 128, FRESH = 200 };

static double uniform(void)
{
    return (double)(random_bits() >> 11) * 0x1p-52 - 1;
}

static const char *text(const double *values, size_t count, double step)
{
    char *start = calloc(count, 24), *end = start;
    for (size_t i = 0; i < count; i++)
        end += sprintf(end, "%s%.9g", i ? "," : "", step ? round(values[i] / step) : values[i]);
    const char *kept = file_contents(scratch_text("numbers", start), NULL);
    free(start);
    return kept;
}

static const char *given_inputs(size_t count)
{
    mkdir(scratch_path("in"), 0700);
    for (size_t i = 0; i < count; i++) {
        double x[WIDTH];
        char name[32];
        for (size_t k = 0; k < WIDTH; k++)
            x[k] = uniform();
        snprintf(name, sizeof name, "in/%zu.txt", i);
        scratch_text(name, text(x, WIDTH, 0));
    }
    return scratch_path("in");
}

/* On the input `only`, or with NULL on fresh ones. */
static double snr_of(const char *floating, const char *other, const double *only)
{
    nn_runner *runners[] = {runner_for(load_model(floating), NULL),
                            runner_for(load_model(other), NULL)};
    const nn_tensor *outputs[2];
    double signal = 0, noise = 0;
    for (size_t i = 0; i < FRESH; i++) {
        float x[WIDTH];
        for (size_t k = 0; k < WIDTH; k++)
            x[k] = (float)(only ? only[k] : uniform());
        for (int m = 0; m < 2; m++) {
            nn_error error;
            const nn_graph *graph = nn_plan_graph(nn_runner_plan(runners[m]));
            cr_assert(nn_runner_set(runners[m], graph->inputs.id[0],
                                    &(nn_tensor){NN_F32, NN_SHAPE(1, WIDTH), .data = x},
                                    &error) == NN_OK &&
                          nn_runner_run(runners[m], &error) == NN_OK,
                      "%s", error.message);
            outputs[m] = nn_runner_tensor(runners[m], graph->outputs.id[0]);
            cr_assert_eq(outputs[m]->type, NN_F32);
        }
        for (size_t k = 0; k < nn_count(outputs[0]); k++) {
            double truth = nn_real_at(outputs[0], k).value;
            signal += truth * truth;
            noise += pow(nn_real_at(outputs[1], k).value - truth, 2);
        }
    }
    return 10 * log10(signal / noise);
}

typedef struct {
    const char *floating, *quantized;
} pair;

static bool has_change(json_t *fix, const char *remedy)
{
    for (size_t i = 0; i < json_array_size(member(fix, "changes")); i++)
        if (strcmp(text_at(json_array_get(member(fix, "changes"), i), "remedy"), remedy) == 0)
            return true;
    return false;
}

/* The models are so small that the file may have to grow several times over. */
static json_t *expect_gain(pair models, double least, const char *target)
{
    const char *repaired = scratch_path("repaired");
    size_t size, size_after;
    const char *original = file_contents(models.quantized, &size);
    nn_outcome outcome =
        NNREF("compare", models.floating, models.quantized, "--inputs", given_inputs(GIVEN),
              "--json", "--fix", "--max-growth=400", "-o", repaired, target);
    cr_assert(outcome.status == 0, "%s", outcome.err);
    json_t *fix = member(parsed(outcome.out), "fix");
    cr_assert(text_at(fix, "file"), "%s", outcome.out);
    double gain = snr_of(models.floating, repaired, NULL) -
                  snr_of(models.floating, models.quantized, NULL),
           sum = 0;
    double reported = number_at(fix, "snr_db") - number_at(fix, "snr_db_before");
    cr_expect_gt(gain, least, "%g", gain);
    for (size_t i = 0; i < json_array_size(member(fix, "changes")); i++)
        sum += number_at(json_array_get(member(fix, "changes"), i), "gain_db");
    cr_expect_float_eq(sum, reported, 0.01);
    cr_expect_eq(number_at(fix, "fitted_inputs") + number_at(fix, "measured_inputs"), GIVEN);
    cr_expect(memcmp(file_contents(models.quantized, &size_after), original, size) == 0 &&
              size == size_after);
    file_contents(repaired, &size);
    cr_expect_eq(number_at(fix, "bytes"), size);
    expect_status(NNREF("check", repaired, "--fail-on", "error"), 0);
    return fix;
}

/* y = B relu(A x + a), whose hidden channels differ by factors of up to 64. */
typedef struct {
    double first[WIDTH * WIDTH], bias[WIDTH], second[WIDTH * WIDTH];
} uneven;

#define WEIGHT_STEP (8.0 / 127)
#define BIAS_STEP (WEIGHT_STEP / 128)
#define WEIGHTS(w, step) text(w, WIDTH *WIDTH, step)

static uneven uneven_layers(void)
{
    uneven u;
    for (size_t c = 0; c < WIDTH; c++) {
        double factor = pow(8, 2 * (double)c / (WIDTH - 1) - 1);
        u.bias[c] = factor * uniform();
        for (size_t k = 0; k < WIDTH; k++) {
            u.first[c * WIDTH + k] = factor * uniform();
            u.second[k * WIDTH + c] = uniform() / factor;
        }
    }
    return u;
}

static pair uneven_tflite(void)
{
    uneven u = uneven_layers();
    return (pair){
        sketch("x float32 1,16; a float32 16,16 = %s; b float32 16 = %s; h float32 1,16; w float32 "
               "16,16 = %s; y float32 1,16;"
               "FULLY_CONNECTED x a b -> h FullyConnected{fused_activation_function:RELU}; "
               "FULLY_CONNECTED h w - -> y;",
               WEIGHTS(u.first, 0), text(u.bias, WIDTH, 0), WEIGHTS(u.second, 0)),
        sketch("x float32 1,16; q int8 1,16 s=0.0078125; a int8 16,16 s=%.9g = %s; b int32 16 "
               "s=%.9g = %s; h int8 1,16 s=0.25 z=-128;"
               "w int8 16,16 s=%.9g = %s; r int8 1,16 s=0.2; y float32 1,16; QUANTIZE x -> q;"
               "FULLY_CONNECTED q a b -> h FullyConnected{fused_activation_function:RELU}; "
               "FULLY_CONNECTED h w - -> r; DEQUANTIZE r -> y;",
               WEIGHT_STEP, WEIGHTS(u.first, WEIGHT_STEP), BIAS_STEP,
               text(u.bias, WIDTH, BIAS_STEP), WEIGHT_STEP, WEIGHTS(u.second, WEIGHT_STEP))};
}

#define ROUNDED(from, to, scale, zero)                                                             \
    "const " to "_s float32 - = " scale "; const " to "_z int8 - = " zero ";"                      \
    "QuantizeLinear " from " " to "_s " to "_z -> " to "_q; DequantizeLinear " to "_q " to         \
    "_s " to "_z -> " to ";"

/* Its opset has neither scales by channel nor 16 bits, and only the range enforces its ReLU. */
static pair uneven_onnx(void)
{
    uneven u = uneven_layers();
    return (pair){
        onnx_model("opset 11; input x float32 1,16; const a float32 16,16 = %s; const b float32 16 "
                   "= %s; const w float32 16,16 = %s;"
                   "Gemm x a b -> g transB=1; Relu g -> h; Gemm h w -> y transB=1; output y;",
                   WEIGHTS(u.first, 0), text(u.bias, WIDTH, 0), WEIGHTS(u.second, 0)),
        onnx_model("opset 11; input x float32 1,16; const s float32 - = %.9g; const sb float32 - = "
                   "%.9g; const aq int8 16,16 = %s;"
                   "const bq int32 16 = %s; const wq int8 16,16 = %s;" ROUNDED(
                       "x", "xr", "0.0078125",
                       "0") "DequantizeLinear aq s -> a; DequantizeLinear bq sb -> b; "
                            "DequantizeLinear wq s -> w;"
                            "Gemm xr a b -> g transB=1;" ROUNDED(
                                "g", "h", "0.25",
                                "-128") "Gemm h w -> r transB=1;" ROUNDED("r", "y", "0.2",
                                                                          "0") "output y;",
                   WEIGHT_STEP, BIAS_STEP, WEIGHTS(u.first, WEIGHT_STEP),
                   text(u.bias, WIDTH, BIAS_STEP), WEIGHTS(u.second, WEIGHT_STEP))};
}

Test(repair, uneven_channels_gain_in_both_formats)
{
    for (int trial = 0; trial < 3; trial++) {
        cr_expect(has_change(expect_gain(uneven_tflite(), 12, NULL), "equalize"));
        cr_expect(has_change(expect_gain(uneven_onnx(), 12, NULL), "equalize"));
    }
}

/* With copies of one input, it does not matter which were held back. */
Test(repair, the_figures_are_those_of_the_written_file)
{
    double x[WIDTH];
    for (size_t k = 0; k < WIDTH; k++)
        x[k] = (float)uniform();
    mkdir(scratch_path("in"), 0700);
    for (char name[] = "in/0.txt"; name[3] < '8'; name[3]++)
        scratch_text(name, text(x, WIDTH, 0));
    const pair both[] = {uneven_tflite(), uneven_onnx()};
    for (size_t k = 0; k < NN_LENGTH(both); k++) {
        pair m = both[k];
        json_t *report =
            parsed(NNREF("compare", m.floating, m.quantized, "--inputs", scratch_path("in"),
                         "--json", "--fix", "--max-growth=400", "-o", scratch_path("new"))
                       .out);
        cr_expect_float_eq(number_at(report, "fix.snr_db_before"),
                           snr_of(m.floating, m.quantized, x), 0.001);
        cr_expect_float_eq(number_at(report, "fix.snr_db"),
                           snr_of(m.floating, scratch_path("new"), x), 0.001);
    }
}

Test(repair, a_target_keeps_every_layer_on_its_npu)
{
    json_t *fix = expect_gain(uneven_tflite(), 12, "--target=nnapi");
    cr_expect(!has_change(fix, "by-channel") && number_at(fix, "wide_layers") == 0);
    json_t *report =
        parsed(NNREF("check", scratch_path("repaired"), "--target=nnapi", "--json").out);
    cr_expect(json_array_size(member(report, "partition.cpu")) == 0 &&
              number_at(report, "partition.npu_parts") == 1);
}

Test(repair, a_mask_is_clamped)
{
    pair models = {
        onnx_model("input x float32 1,16; const m float32 1,16 = 0,0,0,-3e38; Add x m -> "
                   "a; Softmax a -> y; output y;"),
        onnx_model("input x float32 1,16; const mq int8 1,16 = 127,127,127,-128; const s "
                   "float32 - = 1.17647e36; const z int8 - = 127;" ROUNDED(
                       "x", "xr", "0.0078125", "0") "DequantizeLinear mq s z -> m; Add xr m -> "
                                                    "a;" ROUNDED("a", "ar", "1.17647e36",
                                                                 "127") "Softmax ar -> "
                                                                        "p;" ROUNDED("p", "y",
                                                                                     "0."
                                                                                     "00390625",
                                                                                     "-128") "ou"
                                                                                             "tp"
                                                                                             "ut"
                                                                                             " y"
                                                                                             ";")};
    cr_expect_str_eq(text_at(expect_gain(models, 20, NULL), "changes.0.remedy"), "clamp-mask");
}

/* Scores beside boxes that are 300 times as large. The last layer gives both the same weight. */
Test(repair, a_concatenation_keeps_its_inputs_apart)
{
    double weights[2 * WIDTH];
    for (size_t k = 0; k < 2 * WIDTH; k++)
        weights[k] = k < WIDTH ? 1 : 1.0 / 300;
    pair models = {
        sketch("x float32 1,16; s float32 1,16; b float32 1,16; f float32 1 = 300; c float32 1,32; "
               "n float32 1,32 = %s; y float32 1,32;"
               "ADD x x -> s Add{}; MUL x f -> b Mul{}; CONCATENATION s b -> c "
               "Concatenation{axis:1}; MUL c n -> y Mul{};",
               text(weights, 2 * WIDTH, 0)),
        sketch(
            "x float32 1,16; q int8 1,16 s=0.0078125; s int8 1,16 s=2.4; b int8 1,16 s=2.4; f int8 "
            "1 s=3 = 100; j int8 1,32 s=2.4; c float32 1,32;"
            "n float32 1,32 = %s; y float32 1,32; QUANTIZE x -> q; ADD q q -> s Add{}; MUL q f -> "
            "b Mul{};"
            "CONCATENATION s b -> j Concatenation{axis:1}; DEQUANTIZE j -> c; MUL c n -> y Mul{};",
            text(weights, 2 * WIDTH, 0))};
    cr_expect(has_change(expect_gain(models, 25, NULL), "concat-apart"));
}

/* The same as an output, whose signal to noise the boxes alone decide. Rounded to steps of 2.4,
 * scores of -1 to 1 are all 0: that part has 0 dB, so the mean of the two has 3 dB. */
Test(repair, scores_beside_boxes_count_for_themselves)
{
    pair m = {
        sketch("x float32 1,16; s float32 1,16; b float32 1,16; f float32 1 = 300; y float32 1,32;"
               "TANH x -> s; MUL x f -> b Mul{}; CONCATENATION s b -> y Concatenation{axis:1};"),
        sketch("x float32 1,16; q int8 1,16 s=0.0078125; t int8 1,16 s=0.0078125; s int8 1,16 "
               "s=2.4; b int8 1,16 s=2.4; f int8 1 s=3 = 100;"
               "j int8 1,32 s=2.4; y float32 1,32; QUANTIZE x -> q; TANH q -> t; QUANTIZE t -> s; "
               "MUL q f -> b Mul{};"
               "CONCATENATION s b -> j Concatenation{axis:1}; DEQUANTIZE j -> y;")};
    json_t *fix = expect_gain(m, 0, NULL);
    cr_expect(has_change(fix, "concat-apart"));
    cr_expect_float_eq(number_at(fix, "parts_snr_db_before"), 3.01, 0.01);
    cr_expect_gt(number_at(fix, "parts_snr_db"), 35);
}

Test(repair, dynamic_quantization_gets_a_scale_for_each_column)
{
    uneven u = uneven_layers();
    double columns[WIDTH * WIDTH], undo[WIDTH];
    for (size_t i = 0; i < WIDTH * WIDTH; i++)
        columns[i] = u.first[i % WIDTH * WIDTH + i / WIDTH];
    for (size_t c = 0; c < WIDTH; c++)
        undo[c] = pow(8, 1 - 2 * (double)c / (WIDTH - 1));
    pair models = {
        onnx_model("input x float32 1,16; const w float32 16,16 = %s; const u float32 16 = %s; "
                   "MatMul x w -> p; Mul p u -> y; output y;",
                   WEIGHTS(columns, 0), text(undo, WIDTH, 0)),
        onnx_model("input x float32 1,16; const w int8 16,16 = %s; const u float32 16 = %s; const "
                   "s float32 - = %.9g; const z int8 - = 0;"
                   "DynamicQuantizeLinear x -> q xs xz; Mul xs s -> both; MatMulInteger q w xz z "
                   "-> i; Cast i -> f to=1; Mul f both -> p; Mul p u -> y; output y;",
                   WEIGHTS(columns, WEIGHT_STEP), text(undo, WIDTH, 0), WEIGHT_STEP)};
    cr_expect(has_change(expect_gain(models, 15, NULL), "by-channel"));
}

Test(repair, advice_is_what_a_run_gave)
{
    pair models = uneven_onnx();
    nn_outcome outcome = NNREF("compare", models.floating, models.quantized, "--inputs",
                               given_inputs(GIVEN), "--json");
    json_t *advice = member(parsed(outcome.out), "advice");
    cr_expect_str_eq(text_at(advice, "tried.0.remedy"), "equalize");
    cr_expect(number_at(advice, "tried.0.gain_db") > 12 &&
              number_at(advice, "tried.0.wide_multiply_adds") == 0);
    cr_expect(number_at(advice, "tried.0.multiply_adds") == 2 * WIDTH * WIDTH &&
              number_at(advice, "measured_inputs") == 32);
    outcome = NNREF("compare", models.floating, models.quantized, "--inputs", scratch_path("in"),
                    "--json", "--advice=0");
    cr_expect(json_is_null(member(parsed(outcome.out), "advice")) &&
              json_is_null(member(parsed(outcome.out), "ranking.0.gain_db")));
}

/* Its input's rounding is all the noise, and no remedy that the target has can touch that. */
Test(repair, nothing_is_written_if_nothing_helps)
{
    nn_outcome outcome = NNREF(
        "compare", sketch("x float32 1,16; y float32 1,16; ADD x x -> y Add{};"),
        sketch("x float32 1,16; q int8 1,16 s=0.00787402; r int8 1,16 s=0.01574804; y float32 "
               "1,16; QUANTIZE x -> q; ADD q q -> r Add{}; DEQUANTIZE r -> y;"),
        "--inputs", given_inputs(GIVEN), "--target=nnapi", "--fix", "-o", scratch_path("new"));
    expect_status(outcome, 0);
    expect_contains(outcome.out, "Nothing helps");
    cr_expect(access(scratch_path("new"), F_OK) != 0);
}

static void expect_refusal(nn_outcome outcome, const char *reason)
{
    expect_status(outcome, 2);
    expect_contains(outcome.err, reason);
    cr_expect(access(scratch_path("new"), F_OK) != 0);
}

Test(repair, says_what_to_bring)
{
    pair m = uneven_tflite();
    const char *new = scratch_path("new"), *in = given_inputs(3);
    expect_contains(NNREF("compare", m.floating, m.quantized, "--inputs", in).out,
                    "4 inputs or more");
    expect_refusal(NNREF("compare", m.floating, m.quantized, "--inputs", in, "--fix", "-o", new),
                   "needs 8 that it can read, and has 3");
    given_inputs(8);
    expect_refusal(NNREF("compare", m.floating, m.quantized, "--inputs", in, "--fix"), "-o");
    expect_refusal(
        NNREF("compare", m.floating, m.quantized, "--inputs", in, "--fix", "-o", m.quantized),
        "reads");
    expect_refusal(NNREF("compare", m.floating, m.floating, "--inputs", in, "--fix", "-o", new),
                   "give a quantized");
    expect_refusal(
        NNREF("compare", uneven_tflite().floating, m.quantized, "--inputs", in, "--fix", "-o", new),
        "give the float model");
    expect_refusal(NNREF("compare", m.floating, m.quantized, "--inputs", in, "--fix", "--shard=1/2",
                         "-o", new),
                   "--shard");
    scratch_text("in/3.txt", "1 2");
    expect_refusal(NNREF("compare", m.floating, m.quantized, "--inputs", in, "--fix", "-o", new),
                   "and has 7");
}

/* The input's own QuantizeLinear is a layer to nnref, and its range is 30 times too wide. */
Test(repair, a_quantizer_that_stands_alone_is_calibrated_too)
{
    pair models = {onnx_model("input x float32 1,16; Neg x -> y; output y;"),
                   onnx_model("input x float32 1,16;" ROUNDED("x", "xr", "0.25",
                                                              "0") "Neg xr -> y; output y;")};
    cr_expect_str_eq(text_at(expect_gain(models, 20, "--target=qualcomm"), "changes.0.remedy"),
                     "range-extremes");
}
