#include "tests/sketch.h"

#include <sys/stat.h>
#include <unistd.h>

static const char *const digits = "testdata/digits_int8.tflite";

Test(diff, passes_xnnpack_and_finds_the_planted_bug)
{
    nn_outcome sound = NNREF("diff", digits, "testdata/dumps/xnnpack");
    expect_status(sound, 0);
    expect_contains(sound.out, "PASS: all 10 layers are sound");
    expect_contains(sound.out, "fallen back to the CPU");

    nn_outcome planted = NNREF("diff", digits, "testdata/dumps/planted", "--json");
    expect_status(planted, 1);
    json_t *json = parsed(planted.out);
    cr_expect_str_eq(text_at(json, "verdict"), "fail");
    cr_expect_str_eq(text_at(json, "first_fault.cause"), "pad-value");
    cr_expect_str_eq(text_at(json, "layers.2.isolated.unit"), "steps");
    cr_expect(number_at(json, "first_fault.op") == 2 &&
              json_array_size(member(json, "faults")) == 1);
    cr_expect(json_is_true(member(json, "first_fault.effect.changes_class")));
    expect_status(NNREF("diff", digits, "testdata/dumps/planted", "--ops", "0,3-9"), 0);
}

Test(diff, takes_a_folder_of_dumps_as_several)
{
    json_t *json = parsed(NNREF("diff", digits, "testdata/dumps", "--json").out);
    cr_expect(json_array_size(member(json, "dumps")) == 2);
    cr_expect_str_eq(text_at(json, "first_fault.dump"), "testdata/dumps/planted");
}

/* With x = (3, 5) and a zero point of 1, the sums are 4 and -78, and y = (1.5, -9.75) - 3. */
static const char *two_layers(void)
{
    return sketch(
        "x int8 1,2 s=0.5 z=1; w int8 2,2 s=0.75,0.25 axis=0 = 1,-2,3,4;"
        "b int32 2 s=0.375,0.125 axis=0 = 10,-100; +y/<&> int8 1,2 s=1 z=-3; z int8 1,2 s=1 z=-3;"
        "FULLY_CONNECTED x w b -> +y/<&>; RELU +y/<&> -> z;");
}

/* A folder of files, given as names and texts in turn. */
#define FOLDER(name, ...) folder_of(name, (const char *[]){__VA_ARGS__, NULL})
static const char *folder_of(const char *name, const char *const *files)
{
    mkdir(scratch_path(name), 0777);
    for (; *files; files += 2)
        scratch_json(nn_arena_format(test_arena(), "%s/%s", name, files[0]), files[1]);
    return scratch_path(name);
}

Test(diff, matches_a_bare_folder_by_name_or_number)
{
    const char *model = two_layers();
    expect_status(
        NNREF("diff", model,
              FOLDER("a", "x.txt", "3 5", "_y_.txt", "-1 -13", "t4.mem", "ff fd", "notes.md", ""),
              "--values", "stored"),
        0);
    nn_outcome stray =
        NNREF("diff", model, FOLDER("b", "x.mem", "3 5", "z.mem", "ff fd", "stray.bin", ""));
    expect_status(stray, 1);
    expect_contains(stray.out, "INCOMPLETE: no fault found, but 1 dumped tensor has no place");
    expect_status(NNREF("diff", model, scratch_path("b"), "--fail-on", "fault"), 0);
    expect_contains(NNREF("diff", model, FOLDER("c", "p.bin", "")).err,
                    "names like \"p.bin\", and the model like \"x\"");
    expect_contains(NNREF("diff", model, FOLDER("d", "z.mem", "0 0", "t4.mem", "0 0")).err,
                    "are both tensor 4");
}

Test(diff, pairs_samples_with_dumps_in_order)
{
    const char *model = two_layers(), *inputs = FOLDER("in", "2.mem", "03 05", "10.mem", "01 01");
    const char *first = scratch_text("a.mem", "ff fd"), *second = scratch_text("b.mem", "01 fd");
    expect_status(NNREF("diff", model, first, second, "--inputs", inputs), 0);
    expect_status(NNREF("diff", model, second, first, "--inputs", inputs, "--exact"), 1);
    expect_contains(NNREF("diff", model, first, "--inputs", inputs).err, "2 samples for 1 dump");
}

Test(diff, says_what_it_assumed_and_refuses_another_quantization)
{
    const char *model = sketch("x int8 8 s=0.5 z=1; y int8 8 s=0.5 z=1; RELU x -> y;");
    const char *x = scratch_text("x.mem", "0 1 2 3 4 5 6 7");
    nn_outcome reals =
        NNREF("diff", model, scratch_text("y.txt", "0 0 0.5 1 1.5 2 2.5 3"), "-i", x);
    expect_status(reals, 0);
    expect_contains(reals.out, "Assumed: floats in place of quantized tensors are dequantized");
    nn_outcome other =
        NNREF("diff", model, scratch_text("y.txt", "0 0 0.7 1.2 1.7 2.2 2.7 3.2"), "-i", x);
    expect_status(other, 2);
    expect_contains(other.err, "not multiples of the tensor's scale");
    nn_outcome shifted =
        NNREF("diff", model, scratch_text("y.bin", "\x81\x81\x82\x83\x84\x85\x86\x87"), "-i", x);
    expect_contains(shifted.out, "writes its int8 output as uint8");
}

Test(diff, printed_floats_are_held_to_their_digits_and_no_further)
{
    /* x is 1/3 and 2/7, and y is 30 x + 0.5. */
    const char *model = sketch("x float32 2,1; w float32 1,1 = 30; b float32 1 = 0.5; y float32 "
                               "2,1; FULLY_CONNECTED x w b -> y;");
    nn_outcome sound = NNREF(
        "diff", model, FOLDER("d", "x.txt", "0.333333 0.285714", "y.txt", "10.500000 9.071429"));
    expect_status(sound, 0);
    expect_contains(sound.out, "only to their last digit");
    expect_status(NNREF("diff", model, FOLDER("d", "y.txt", "10.500000 9.071629")), 1);
    expect_contains(NNREF("diff", model, FOLDER("d", "y.txt", "10.000000 8.571429")).out,
                    "(bias-dropped)");
}

Test(diff, exact_shows_words_and_mentions_the_profile_that_matches)
{
    const char *model = two_layers(), *x = scratch_text("x.mem", "03 05");
    /* 1.5 may round to 1, but not under the default profile. */
    const char *y = scratch_text("y.mem", "fe f3");
    expect_status(NNREF("diff", model, y, "-i", x, "--tensor", "3", "--ops", "0"), 0);
    nn_outcome exact = NNREF("diff", model, y, "-i", x, "--tensor", "3", "--ops", "0", "--exact");
    expect_status(exact, 1);
    expect_contains(exact.out, "index 0: expected ff, got fe, 1 last place away");
    expect_contains(exact.out, "(other-rounding)");
    expect_contains(NNREF("diff", digits, "testdata/dumps/xnnpack", "--exact").out,
                    "The profile xnnpack reproduces every bit");
    expect_status(
        NNREF("diff", digits, "testdata/dumps/xnnpack", "--exact", "--profile", "xnnpack"), 0);
}

Test(diff, an_unwritten_word_is_a_fault_at_its_index)
{
    const char *x = scratch_text("x.mem", "03 05");
    expect_status(NNREF("diff", two_layers(), scratch_text("z.mem", "ff fd"), "-i", x), 0);
    nn_outcome outcome = NNREF("diff", two_layers(), scratch_text("z.mem", "ff xx"), "-i", x);
    expect_status(outcome, 1);
    expect_contains(outcome.out, "index 1: expected fd, got xx, unwritten");
}

Test(diff, reads_back_every_form_of_export)
{
    static const char *const forms[] = {"coe", "mem", "mif", "raw", "npy", "c"};
    const char *model = two_layers(), *x = scratch_text("x.mem", "03 05");
    for (size_t i = 0; i < NN_LENGTH(forms); i++) {
        expect_status(
            NNREF("export", model, "-i", x, "-o", scratch_path(forms[i]), "--format", forms[i]), 0);
        nn_outcome outcome = NNREF("diff", model, scratch_path(forms[i]), "--exact");
        expect_status(outcome, 0);
        expect_contains(outcome.out, "1 dumped tensor of accumulators");
    }
    scratch_text("mem/acc3.mem", "00000004 ffffffb3");
    nn_outcome outcome = NNREF("diff", model, scratch_path("mem"));
    expect_status(outcome, 1);
    expect_contains(outcome.out, "index 1: expected ffffffb2, got ffffffb3");
}

Test(diff, reads_an_exposed_model_s_outputs_through_its_map)
{
    const char *model = two_layers(), *x = scratch_text("x.mem", "03 05");
    expect_status(NNREF("expose", model, "-o", scratch_path("e.tflite")), 0);
    const char *dump = FOLDER("d", "out0.bin", "\xff\xfd", "out1.bin", "\xff\xf3");
    expect_status(NNREF("diff", model, dump, "-i", x, "--map", scratch_path("e.map.json")), 0);
    expect_contains(NNREF("diff", model, dump, "-i", x).err, "give its map with --map");
    expect_contains(NNREF("diff", digits, dump, "--map", scratch_path("e.map.json")).err,
                    "another model");
}

Test(diff, names_wrong_preprocessing_whether_or_not_the_input_is_dumped)
{
    const char *model = sketch("x float32 1,1,2,3; y float32 1,1,2,3; NEG x -> y;");
    const char *x = scratch_text("x.txt", "0 0.25 1 0.5 0.75 0");
    expect_contains(
        NNREF("diff", model, scratch_text("y.txt", "-1 -0.25 0 0 -0.75 -0.5"), "-i", x).out,
        "(BGR for RGB)");
    nn_outcome range =
        NNREF("diff", model,
              FOLDER("d", "x.txt", "-1 -0.5 1 0 0.5 -1", "y.txt", "1 0.5 -1 0 -0.5 1"), "-i", x);
    expect_status(range, 1);
    expect_contains(range.out, "in the range -1..1 instead of 0..1");
}

Test(diff, a_broken_dump_is_trouble_and_no_layer_s_fault)
{
    static const char *const cases[][2] = {
        {"{'format': 1, 'tensors': [", "manifest.json"},
        {"[]", "not a JSON object"},
        {"{'format': 2, 'tensors': []}", "its format is 2"},
        {"{'format': 1}", "needs a list \"tensors\""},
        {"{'format': 1, 'tensors': []}", "holds no tensors"},
        {"{'format': 1, 'model_sha256': 'abc', 'tensors': []}", "another model"},
        {"{'format': 1, 'precision': 'f8', 'tensors': []}", "precision"},
        {"{'format': 1, 'tensors': [{'file': 'a.mem'}]}", "neither \"index\" nor \"name\""},
        {"{'format': 1, 'tensors': [{'index': 99, 'file': 'a.mem'}]}", "no tensor 99"},
        {"{'format': 1, 'tensors': [{'index': 4, 'file': 'gone.mem'}]}", "gone.mem, is missing"},
        {"{'format': 1, 'tensors': [{'index': 4, 'file': 'long.mem'}]}", "3 words for 2"},
        {"{'format': 1, 'tensors': [{'index': 0, 'name': 'p', 'file': 'a.mem'}, {'index': 4, "
         "'name': 'q', 'file': 'a.mem'}]}",
         "another model"},
    };
    const char *model = two_layers();
    for (size_t i = 0; i < NN_LENGTH(cases); i++) {
        nn_outcome outcome =
            NNREF("diff", model,
                  FOLDER("d", "manifest.json", cases[i][0], "a.mem", "1 2", "long.mem", "1 2 3"));
        expect_status(outcome, 2);
        expect_contains(outcome.err, cases[i][1]);
    }
    expect_contains(NNREF("diff", model, scratch_path("nowhere")).err, "no such file");
    expect_contains(NNREF("diff", "testdata/digits_f32.tflite", "testdata/dumps/xnnpack").err,
                    "another model");
}

Test(diff, writes_csv_and_junit_with_names_as_text)
{
    const char *csv = scratch_path("r.csv"), *xml = scratch_path("r.xml");
    const char *dump = FOLDER("d", "x.mem", "03 05", "t3.mem", "fb 00");
    for (int turn = 0; turn < 2; turn++)
        expect_status(NNREF("diff", two_layers(), dump, "--csv", csv, "--junit", xml), 1);
    expect_contains(file_contents(csv, NULL), "'+y/<&>");
    expect_contains(file_contents(csv, NULL), ",bias-dropped,");
    expect_contains(file_contents(xml, NULL),
                    "tests=\"2\" failures=\"1\" errors=\"0\" skipped=\"1\"");
    expect_contains(file_contents(xml, NULL),
                    "+y/&#60;&#38;&#62;\"><failure type=\"bias-dropped\"");

    expect_status(NNREF("diff", two_layers(), dump, "--csv", scratch_path("new.csv"), "--junit",
                        scratch_text("mine", "mine")),
                  2);
    cr_expect_str_eq(file_contents(scratch_path("mine"), NULL), "mine");
    cr_expect(access(scratch_path("new.csv"), F_OK) != 0);
}

Test(diff, a_matching_softmax_does_not_vouch_for_a_whole_network)
{
    const char *input = "testdata/dumps/xnnpack/t0.npy", *scores = "testdata/dumps/xnnpack/t23.npy";
    nn_outcome outcome = NNREF("diff", digits, scores, "-i", input);
    expect_status(outcome, 1);
    expect_contains(outcome.out, "INCOMPLETE");

    /* Ten logits that match bit for bit do. */
    expect_status(NNREF("diff", digits, "testdata/dumps/xnnpack/t22.npy", "--tensor", "22", "--ops",
                        "0-8", "-i", input),
                  0);
}

Test(diff, fails_when_it_judged_nothing_whatever_fail_on_says)
{
    const char *model = sketch("x float32 2; y float32 2; TANH x -> y;");
    expect_status(NNREF("diff", model, FOLDER("a", "x.txt", "nan nan", "y.txt", "nan nan"),
                        "--fail-on", "fault"),
                  1);
}

Test(diff, draws_the_function_of_a_faulty_activation)
{
    const char *model = sketch("x float32 4; y float32 4; LOGISTIC x -> y;");
    const char *dump = FOLDER("a", "x.txt", "-3.0000 -1.5000 1.5000 3.0000", "y.txt",
                              "0.0000 0.2500 0.7500 1.0000");
    expect_status(NNREF("diff", model, dump, "--html", scratch_path("r.html")), 1);
    expect_contains(file_contents(scratch_path("r.html"), NULL), "The function");
}

Test(diff, a_saved_profile_keeps_the_layers_that_were_float16)
{
    const char *model = "testdata/digits_f32.tflite", *dump = scratch_path("dump");
    const char *profile = scratch_path("device.json");
    expect_status(NNREF("run", model, "--random", "1", "--precision", "1-2=f16", "--dump", dump),
                  0);
    cr_assert(unlink(scratch_path("dump/manifest.json")) == 0);
    expect_status(NNREF("diff", model, dump, "--save-profile", profile), 0);
    expect_contains(file_contents(profile, NULL), "float16 layers");
    expect_status(NNREF("diff", model, dump, "--profile", profile), 0);
}
