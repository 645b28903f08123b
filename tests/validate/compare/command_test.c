#include "tests/sketch.h"

#include <math.h>
#include <sys/stat.h>

#define DIGITS "testdata/digits_f32.tflite", "testdata/digits_int8.tflite"
#define ON_IMAGES "--inputs", "testdata/images"
#define expect_figure(value, wanted) cr_expect_float_eq(value, wanted, 1e-3, "%g", value)

static const char *samples(const char *first, const char *second)
{
    mkdir(scratch_path("in"), 0700);
    scratch_text("in/a.txt", first);
    if (second)
        scratch_text("in/b.txt", second);
    return scratch_path("in");
}

static json_t *compared(const char *floating, const char *quantized, const char *inputs)
{
    nn_outcome outcome = NNREF("compare", floating, quantized, "--inputs", inputs, "--json");
    cr_assert(outcome.status == 0, "%s", outcome.err);
    return parsed(outcome.out);
}

/* With x = (3, 4), y is (3.75, 8). The quantized weights lose the 0.25, which gives (3, 8).
 * z = 2y is then (7.5, 16) against (6, 16), and the first of those is exact on its own inputs. */
Test(compare, separates_own_from_accumulated_noise)
{
    const char *floating = sketch("x float32 1,2; w float32 2,2 = 1.25,0,0,2; y float32 1,2;"
                                  "z float32 1,2; FULLY_CONNECTED x w - -> y; ADD y y -> z;");
    const char *quantized =
        sketch("x int8 1,2 s=1 z=0; w int8 2,2 s=1 z=0 = 1,0,0,2; y int8 1,2 s=1 z=0;"
               "z int8 1,2 s=1 z=0; FULLY_CONNECTED x w - -> y; ADD y y -> z;");
    json_t *json = compared(floating, quantized, samples("3 4", NULL));
    double ratio = 10 * log10((3.75 * 3.75 + 64) / (0.75 * 0.75));
    expect_figure(number_at(json, "layers.0.own_snr_db"), ratio);
    expect_figure(number_at(json, "layers.1.accumulated_snr_db"), ratio);
    cr_expect(json_is_true(member(json, "layers.1.exact")));
    expect_figure(number_at(json, "layers.0.range_used"), 5.0 / 255);
    expect_figure(number_at(json, "layers.0.weights.channel_snr_db.0"), 20 * log10(5));
    cr_expect(json_is_null(member(json, "layers.0.weights.channel_snr_db.1")));
    cr_expect(json_array_size(member(json, "ranking")) == 1 &&
              number_at(json, "ranking.0.op") == 0);
    cr_expect_str_eq(text_at(json, "layers.0.paired_by"), "name");
}

/* 2x is (140, 160) and (2, 4). The first two both clip to 127, which makes the first class win. */
Test(compare, counts_clipping_and_top_classes)
{
    json_t *json = compared(sketch("x float32 1,2; y float32 1,2; ADD x x -> y;"),
                            sketch("x int8 1,2 s=1 z=0; y int8 1,2 s=1 z=0; ADD x x -> y;"),
                            samples("70 80", "1 2"));
    expect_figure(number_at(json, "layers.0.clipped"), 0.5);
    expect_figure(number_at(json, "outputs.0.top1_agreement"), 0.5);
    expect_contains(text_at(json, "outputs.0.worst_input"), "a.txt");
}

Test(compare, pairs_by_structure_through_conversions_and_a_fused_relu)
{
    const char *floating =
        sketch("x float32 1,2; w float32 2,2 = 1,0,0,-1; v float32 2,2 = 0,2,2,0; a float32 1,2;"
               "b float32 1,2; c float32 1,2; y float32 1,2; FULLY_CONNECTED x v - -> a;"
               "FULLY_CONNECTED x w - -> b; RELU b -> c; SUB a c -> y;");
    const char *quantized =
        sketch("in float32 1,2; q int8 1,2 s=1 z=0; k int8 2,2 s=1 z=0 = 1,0,0,-1;"
               "l int8 2,2 s=1 z=0 = 0,2,2,0; r int8 1,2 s=1 z=-128; s int8 1,2 s=1 z=0;"
               "t int8 1,2 s=1 z=0; out float32 1,2; QUANTIZE in -> q; FULLY_CONNECTED q k - -> r;"
               "FULLY_CONNECTED q l - -> s; SUB s r -> t; DEQUANTIZE t -> out;");
    json_t *json = compared(floating, quantized, samples("3 4", NULL));
    cr_expect(number_at(json, "paired") == 5 && number_at(json, "layers.1.float_op") == 1 &&
              number_at(json, "layers.2.float_op") == 0);
    cr_expect_str_eq(text_at(json, "layers.1.paired_by"), "structure");
    cr_expect(json_is_true(member(json, "layers.1.exact")));
    cr_expect(json_array_size(member(json, "ranking")) == 0);
}

/* `a` is far noisier than `b`, but only a thousandth of it reaches the output. */
Test(compare, ranks_by_the_effect_on_the_output)
{
    static const char model[] = "x %s; k float32 1 = 0.001; a float32 1,2; b float32 1,2;"
                                "c float32 1,2; y float32 1,2; SQRT x -> a; LOG x -> b;"
                                "MUL a k -> c; ADD b c -> y;";
    const char *path = sketch(model, "float32 1,2"), *inputs = samples("3 5", NULL);
    json_t *json = parsed(NNREF("compare", path, "--precision", "0=bf16", "--precision", "1=f16",
                                "--inputs", inputs, "--json")
                              .out);
    cr_expect(number_at(json, "layers.0.own_snr_db") < number_at(json, "layers.1.own_snr_db"));
    cr_expect(number_at(json, "ranking.0.op") == 1 && number_at(json, "ranking.0.share") > 0.99);
    json = parsed(NNREF("compare", path, "--precision", "0=bf16", "--precision", "1=f16",
                        "--inputs", inputs, "--json", "--rank-inputs", "0")
                      .out);
    cr_expect(number_at(json, "ranking.0.op") == 0);
}

Test(compare, reports_float16_overflow)
{
    const char *path = sketch("x float32 1,2; y float32 1,2; MUL x x -> y;");
    const char *inputs = samples("300 1", NULL);
    nn_outcome outcome = NNREF("compare", path, "--precision", "f16", "--inputs", inputs);
    expect_contains(outcome.out, "overflow");
    expect_contains(outcome.out, "50.0%");
    /* 90,000 lies 112 below a multiple of 512. */
    json_t *json =
        parsed(NNREF("compare", path, "--precision", "bf16", "--inputs", inputs, "--json").out);
    expect_figure(number_at(json, "outputs.0.snr_db"), 20 * log10(90000.0 / 112));
}

Test(compare, plans_anew_for_inputs_of_another_size)
{
    const char *path = sketch("x float32 1,1 open=1; y float32 1,1 open=1; MUL x x -> y;");
    json_t *json = parsed(NNREF("compare", path, "--precision", "f16", "--json", "--inputs",
                                samples("300 1", "1 2 3 4 5 6"))
                              .out);
    cr_expect(number_at(json, "inputs") == 2, "%s", json_dumps(json, 0));
    expect_figure(number_at(json, "layers.0.clipped"), 1.0 / 8);
}

Test(compare, skips_counts_and_names_an_unreadable_picture)
{
    size_t size;
    const char *picture = file_contents("testdata/images/4.png", &size);
    mkdir(scratch_path("in"), 0700);
    scratch_file("in/1 <cut>.png", picture, size / 2);
    nn_outcome none = NNREF("compare", DIGITS, "--inputs", scratch_path("in"));
    expect_status(none, 2);
    expect_contains(none.err, "none of the 1 inputs");

    scratch_file("in/2.png", picture, size);
    nn_outcome outcome = NNREF("compare", DIGITS, "--inputs", scratch_path("in"), "--html",
                               scratch_path("page.html"));
    expect_status(outcome, 0);
    expect_contains(outcome.out, "1 input, 1 skipped");
    expect_contains(outcome.out, "1 <cut>.png");
    expect_contains(file_contents(scratch_path("page.html"), NULL), "1 &#60;cut&#62;.png");
}

static void expect_refusal(nn_outcome outcome, const char *reason)
{
    expect_status(outcome, 2);
    expect_contains(outcome.err, reason);
    cr_expect_str_empty(outcome.out);
}

Test(compare, refuses_what_cannot_be_compared)
{
    const char *other = sketch("x float32 1,28,28,1; y float32 1,28,28,1; TANH x -> y;");
    expect_refusal(NNREF("compare", other, "testdata/digits_int8.tflite", ON_IMAGES),
                   "0 of 10 layers pair (0%)");
    expect_refusal(NNREF("compare", "testdata/digits_int8.tflite", other, ON_IMAGES),
                   "give the float model first");
    expect_refusal(NNREF("compare", other, ON_IMAGES), "--precision");
    expect_refusal(NNREF("compare", DIGITS), "--inputs");
    expect_refusal(NNREF("compare", DIGITS, ON_IMAGES, "--shard", "0/4"), "K from 1 to N");
    const char *notes = scratch_text("notes.html", "mine");
    expect_refusal(NNREF("compare", DIGITS, ON_IMAGES, "--html", notes), "notes.html");
    cr_expect_str_eq(file_contents(notes, NULL), "mine");

    static const char layer[] = "x float32 1,2; w float32 2,2 = %s; y float32 1,2;"
                                "FULLY_CONNECTED x w - -> y;";
    expect_refusal(NNREF("compare", sketch(layer, "1,0,0,1"), sketch(layer, "0,1,1,0"), "--inputs",
                         samples("1 2", NULL)),
                   "are unrelated");
}

static const char *shard(const char *share, const char *name)
{
    expect_status(NNREF("compare", DIGITS, ON_IMAGES, "--shard", share, "-o", scratch_path(name)),
                  0);
    return scratch_path(name);
}

Test(merge, gives_the_report_of_one_run_with_any_threads)
{
    const char *a = shard("1/3", "a"), *b = shard("2/3", "b"), *c = shard("3/3", "c");
    nn_outcome whole =
        NNREF("compare", DIGITS, ON_IMAGES, "--json", "--csv", scratch_path("1.csv"));
    cr_expect(number_at(parsed(whole.out), "outputs.0.top1_count") == 10);
    cr_expect_str_eq(NNREF("merge", c, a, b, "--json", "--csv", scratch_path("2.csv")).out,
                     whole.out);
    cr_expect_str_eq(file_contents(scratch_path("1.csv"), NULL),
                     file_contents(scratch_path("2.csv"), NULL));
    cr_expect_str_eq(NNREF("compare", DIGITS, ON_IMAGES, "--json", "--threads", "3").out,
                     whole.out);
}

Test(merge, refuses_shards_that_do_not_make_one_job)
{
    const char *a = shard("1/2", "a"), *b = scratch_path("b");
    expect_refusal(NNREF("merge", a), "1 of the 2 shards is missing: 2");
    expect_refusal(NNREF("merge", a, a), "it is shard 1, and so is");
    expect_refusal(NNREF("merge", a, shard("20/20", "b")), "one of 20 shards");
    NNREF("compare", DIGITS, ON_IMAGES, "--shard", "2/2", "--range", "0,0.5", "-o", b);
    expect_refusal(NNREF("merge", a, b), "--range 0,0.5");
    NNREF("compare", "testdata/digits_f32.tflite", "--precision", "f16", ON_IMAGES, "--shard",
          "2/2", "-o", b);
    expect_refusal(NNREF("merge", a, b), "other models");
    expect_refusal(NNREF("merge", "testdata/dumps/planted/manifest.json"), "not a statistics file");

    size_t size;
    char *text = file_contents(shard("1/1", "whole"), &size);
    expect_refusal(NNREF("merge", scratch_file("cut", text, size / 2)), "cut");
    strstr(text, "\"harm\"")[1] = 'f';
    expect_refusal(NNREF("merge", scratch_text("damaged", text)), "a layer's entry is damaged");
    strstr(text, "\"format\":1")[9] = '2';
    expect_refusal(NNREF("merge", scratch_text("newer", text)), "not in format 1");
}
