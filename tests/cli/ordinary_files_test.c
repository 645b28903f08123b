/* Dumps and inputs as people hand them over: zipped, mixed, sorted into classes, in either layout.
 */
#include "formats/dump/reader.h"
#include "tests/onnx_writer.h"
#include "tests/sketch.h"

#include <sys/stat.h>
#include <zip.h>

#define TEXT(...) nn_arena_format(test_arena(), __VA_ARGS__)

static const char *const digits = "testdata/digits_int8.tflite";

static void expect_outcome(nn_outcome outcome, int status, const char *text)
{
    expect_status(outcome, status);
    expect_contains(status == 2 ? outcome.err : outcome.out, text);
}

/* Makes the folders on the way. */
static const char *place(const char *name)
{
    for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/'))
        mkdir(scratch_path(TEXT("%.*s", (int)(slash - name), name)), 0777);
    return name;
}

static void copy(const char *from, const char *name)
{
    size_t size;
    const char *bytes = file_contents(from, &size);
    scratch_file(place(name), bytes, size);
}

static void zip_bytes(const char *archive, const char *name, const void *bytes, size_t size)
{
    zip_t *zip = zip_open(scratch_path(archive), ZIP_CREATE, NULL);
    zip_int64_t index = zip_file_add(zip, name, zip_source_buffer(zip, bytes, size, 0), 0);
    cr_assert(index >= 0 && zip_set_file_compression(zip, index, ZIP_CM_DEFLATE, 1) == 0 &&
              zip_close(zip) == 0);
}

static const char *zip_folder(const char *archive, const char *prefix, const char *folder)
{
    const char **paths;
    size_t count, size;
    nn_error error;
    assert_ok(&error, nn_list_folder(folder, &paths, &count, test_arena(), &error));
    for (size_t i = 0; i < count; i++) {
        const char *bytes = file_contents(paths[i], &size), *name = nn_path_name(paths[i]);
        zip_bytes(archive, TEXT("%s%s", prefix, name), bytes, size);
    }
    zip_bytes(archive, TEXT("__MACOSX/%s._t0.npy", prefix), "\0\5\x16\7", 4);
    return scratch_path(archive);
}

Test(zipped, a_dump_gets_the_verdict_of_its_folder)
{
    static const char *const prefixes[] = {"", "my dump/", "./runs/today/", "windows\\"};
    for (size_t i = 0; i < NN_LENGTH(prefixes); i++) {
        const char *sound = zip_folder(TEXT("a%zu.zip", i), prefixes[i], "testdata/dumps/xnnpack");
        const char *faulty = zip_folder(TEXT("b%zu.ZIP", i), prefixes[i], "testdata/dumps/planted");
        expect_outcome(NNREF("diff", digits, sound), 0, "PASS");
        expect_outcome(NNREF("diff", digits, faulty), 1, "op 2");
    }
    zip_folder("both.zip", "0/", "testdata/dumps/xnnpack");
    expect_outcome(NNREF("diff", digits, zip_folder("both.zip", "1/", "testdata/dumps/planted")), 1,
                   "op 2");
    expect_status(NNREF("diff", digits, scratch_path("both.zip/0")), 0);
    expect_outcome(NNREF("diff", digits, scratch_path("both.zip/2")), 2, "no such file or folder");
    const char *cut = scratch_file("cut.zip", file_contents(scratch_path("both.zip"), NULL), 999);
    expect_outcome(NNREF("diff", digits, cut), 2, "truncated");
}

Test(zipped, a_file_that_expands_without_bound_is_not_unpacked)
{
    enum { SIZE = 34 << 20 };
    zip_bytes("bomb.zip", "t14.npy", nn_arena_alloc(test_arena(), SIZE, 1), SIZE);
    copy(scratch_path("bomb.zip"), "bomb.npz");
    expect_outcome(NNREF("diff", digits, scratch_path("bomb.zip")), 2, "unpacks to 34 MiB");
    expect_outcome(NNREF("diff", digits, scratch_path("bomb.npz")), 2, "unpacks to 34 MiB");
    expect_outcome(NNREF("run", digits, "-i", scratch_path("bomb.npz")), 2, "unpacks to 34 MiB");
}

Test(bundle, safetensors_are_inputs_and_dumps)
{
    static const char file[] =
        "\x70\0\0\0\0\0\0\0"
        "{\"x\":{\"dtype\":\"I8\",\"shape\":[2],\"data_offsets\":[0,2]},"
        "\"y\":{\"dtype\":\"I8\",\"shape\":[2],\"data_offsets\":[2,4]}}       "
        "\x05\xfb\x05\x00";
    const char *model = sketch("x int8 2 s=0.5; y int8 2 s=0.5; RELU x -> y;");
    const char *path = scratch_file("d.safetensors", file, sizeof file - 1);
    expect_outcome(NNREF("diff", model, path, "--exact"), 0, "PASS");
    cr_expect(number_at(parsed(NNREF("run", model, "-i", path, "--json").out),
                        "outputs.0.values.0") == 5);
}

Test(manifest, files_beside_it_rule_out_a_pass)
{
    static const struct {
        const char *file;
        int status;
        const char *says;
    } cases[] = {{"t16.bin", 2, "it lists t16.npy, and not t16.bin"},
                 {"out0.txt", 2, "not out0.txt"},
                 {"pool.raw", 2, "not pool.raw"},
                 {"layer_7.raw", 1, "layer_7.raw (not in manifest.json)"},
                 {"Result_0/pool.raw", 1, "Result_0 (not in manifest.json)"},
                 {"device.dat", 1, "device.dat (not in"},
                 {"result.csv", 1, "result.csv (not in"},
                 {"README.md", 0, "PASS"},
                 {"in0.bin", 0, "PASS"}};
    for (size_t i = 0; i < NN_LENGTH(cases); i++) {
        const char *dump = scratch_path(TEXT("d%zu", i));
        expect_status(NNREF("run", digits, "--random", "1", "--dump", dump), 0);
        scratch_text(place(TEXT("d%zu/%s", i, cases[i].file)), "1,2,3,4,5\n");
        expect_outcome(NNREF("diff", digits, dump), cases[i].status, cases[i].says);
        expect_status(NNREF("diff", digits, TEXT("%s/manifest.json", dump)), cases[i].status);
    }
}

Test(manifest, keeps_a_capture_s_warnings)
{
    nn_dump dump;
    nn_error error;
    const nn_model *model = load_model(sketch("x float32 1; y float32 1; NEG x -> y;"));
    scratch_text(place("d/y.txt"), "1");
    scratch_json("d/manifest.json", "{'format': 1, 'warnings': ['it ran on the CPU'],"
                                    "'tensors': [{'index': 1, 'file': 'y.txt'}]}");
    assert_ok(&error, nn_read_dump(scratch_path("d"), model, &(nn_dump_options){0}, &dump,
                                   test_arena(), &error));
    cr_assert(dump.warnings.count == 1);
    cr_expect_str_eq(dump.warnings.items[0], "it ran on the CPU");
}

Test(rknn, a_tensor_may_exist_only_with_four_axes)
{
    const char *model = onnx_model("input x float32 1,1,2; Neg x -> a; Neg a -> y; output y;");
    scratch_text(place("s/map_name_to_file.txt"),
                 "x x.txt\nx_rs x_rs.txt\na-rs a-rs.txt\ny-rs y-rs.txt\ny y.txt\n");
    static const char *const same[] = {"x", "x_rs", "y-rs", "y"};
    for (size_t i = 0; i < NN_LENGTH(same); i++)
        scratch_text(place(TEXT("s/golden/%s.txt", same[i])), "1\n2\n");
    scratch_text("s/golden/a-rs.txt", "-1\n-2\n");
    expect_status(NNREF("diff", model, scratch_path("s")), 0);
    scratch_text("s/golden/a-rs.txt", "-1\n7\n");
    expect_status(NNREF("diff", model, scratch_path("s")), 1);
}

static nn_outcome export_samples(const char *model, const char *folder)
{
    return NNREF("export", model, "--inputs", scratch_path(folder), "--sdk", "litert", "-o",
                 scratch_path("out"));
}

Test(samples, may_lie_in_a_folder_for_each_class)
{
    static const char *const names[] = {"p/even/0.png", "p/even/2.png", "p/odd/small/1.png"};
    for (size_t i = 0; i < NN_LENGTH(names); i++)
        copy(TEXT("testdata/images/%s", nn_path_name(names[i])), names[i]);
    scratch_text("p/labels.txt", "even\nodd");
    expect_outcome(export_samples(digits, "p"), 0, "3 inferences");
    zip_folder("p.zip", "digits/", "testdata/images");
    expect_outcome(export_samples(digits, "p.zip"), 0, "10 inferences");

    const char *model = sketch("a float32 1; b float32 1; y float32 1; ADD a b -> y;");
    for (int k = 0; k < 3; k++) {
        scratch_text(place(TEXT("two/class%d/%d/a.txt", k / 2, k)), "1");
        scratch_text(TEXT("two/class%d/%d/b.txt", k / 2, k), "2");
    }
    expect_outcome(export_samples(model, "two"), 0, "3 inferences");
}

Test(shape, sets_the_sizes_that_a_model_leaves_open)
{
    const char *model = onnx_model("input gain float32 1; input x float32 N,3,H,W;"
                                   "MaxPool x -> p kernel_shape=[2,2]; Mul p gain -> y; output y;");
    expect_outcome(NNREF("run", model, "--random", "1", "--shape", "2,3,4,5"), 0, "[2,3,3,4]");
    expect_outcome(NNREF("run", model, "--random", "1", "--shape", "x=1x3x2x6"), 0, "[1,3,1,5]");
    expect_outcome(
        NNREF("run", model, "--random", "1", "-i", "x=testdata/images/0.png", "--shape", "1,3,8,8"),
        0, "[1,3,7,7]");
    expect_contains(NNREF("run", model, "--random", "1").err, "--shape");
    expect_outcome(NNREF("run", model, "--random", "1", "--shape", "4,4"), 2, "has 4 axes");
    expect_outcome(NNREF("run", model, "--random", "1", "--shape", "1,5,4,4"), 2, "[1,5,4,4]");
    expect_outcome(NNREF("run", model, "--random", "1", "--shape", "z=1"), 2, "no input");
    expect_outcome(NNREF("run", model, "--random", "1", "--shape", "1,3,-1,4"), 2, "whole numbers");
}

static nn_outcome run_table(const char *shape, const char *text)
{
    return NNREF("run", onnx_model("input x float32 %s; Neg x -> y; output y;", shape), "-i",
                 scratch_text("x.csv", text));
}

Test(shape, follows_the_rows_of_a_table)
{
    const char *wide = "1.5,2,3\n4,5,6\n", *tall = "1.5,4\n2,5\n3,6\n";
    expect_outcome(run_table("N,M", wide), 0, "[2,3]");
    expect_outcome(run_table("N,M", "a,b\n1.5,4\n2,5\n3,6\n"), 0, "[3,2]");
    expect_outcome(run_table("N,M", "1.5\n2\n3\n"), 0, "[1,3]");
    expect_outcome(run_table("N,1,T", wide), 0, "[2,1,3]");
    expect_outcome(run_table("1,T", wide), 0, "[1,6]");
    expect_outcome(run_table("N,T,3", wide), 0, "[1,2,3]");
    expect_outcome(run_table("N,2,T", wide), 0, "[1,2,3]");
    expect_outcome(run_table("N,T,3", tall), 2, "transpose it");
    expect_outcome(run_table("N,2,T", tall), 2, "transpose it");
}

static const float planes[] = {1, 2, 10, 20, 100, 200}, pixels[] = {1, 10, 100, 2, 20, 200};

/* The model passes two pixels on unchanged, as NCHW. */
static void expect_either_layout(const char *head)
{
    const char *model =
        onnx_model("%s const w float32 3,3,1,1 = 1,0,0,0; Conv a w -> y; output y;", head);
    for (int is_nchw = 0; is_nchw < 2; is_nchw++) {
        const char *layout = is_nchw ? "nchw" : "nhwc";
        const char *x = scratch_file("x.bin", is_nchw ? planes : pixels, sizeof planes);
        nn_outcome outcome = NNREF("run", model, "-i", x, "--layout", layout, "--json");
        cr_assert(outcome.status == 0, "%s: %s", head, outcome.err);
        for (size_t i = 0; i < NN_LENGTH(planes); i++)
            cr_expect(number_at(parsed(outcome.out), TEXT("outputs.0.values.%zu", i)) == planes[i],
                      "%s: %s", layout, head);
    }
}

Test(layout, an_onnx_input_may_take_any_way_to_its_convolution)
{
    expect_either_layout("input x float32 1,3,1,2; const p int64 8 = 0; Pad x p -> a;");
    expect_either_layout("input x float32 1,3,1,2; const one float32 - = 1; Mul one x -> a;");
    expect_either_layout("input x float32 1,3,1,2; Concat x -> a axis=1;");
    expect_either_layout("input x float32 1,3,1,2; const s int64 4 = 1,3,1,2; Flatten x -> f;"
                         "Reshape f s -> a;");
    expect_either_layout("input x float32 3,1,2; const z int64 1 = 0; Unsqueeze x z -> a;");
    expect_either_layout("input x float32 1,1,2,3; Neg x -> m; Neg m -> n;"
                         "Transpose n -> a perm=[0,3,1,2];");
}

static void expect_for_qnn(const char *model, const float *given, const float *written)
{
    expect_status(NNREF("export", model, "-i", scratch_file("x.bin", given, sizeof planes), "--sdk",
                        "qnn", "-o", scratch_path("run")),
                  0);
    cr_expect_arr_eq(file_contents(scratch_path("run/0/in0.raw"), NULL), written, sizeof planes);
}

Test(layout, an_sdk_gets_pictures_in_its_own_and_the_rest_as_they_are)
{
    static const char conv[] = "const w float32 3,3,1,1 = 1,0,0,0; Conv a w -> y; output y;";
    const char *padded =
        onnx_model("input x float32 1,3,1,2; const p int64 8 = 0; Pad x p -> a; %s", conv);
    expect_for_qnn(padded, planes, pixels);
    scratch_file(place("Result_0/a.raw"), pixels, sizeof pixels);
    scratch_file("Result_0/y.raw", pixels, sizeof pixels);
    expect_status(NNREF("diff", padded, scratch_path("Result_0"), "-i", scratch_path("x.bin")), 0);
    expect_for_qnn(onnx_model("input x float32 1,1,2,3; Transpose x -> a perm=[0,3,1,2]; %s", conv),
                   pixels, pixels);
    expect_for_qnn(onnx_model("input x float32 1,3,2; Softmax x -> y; output y;"), planes, planes);
}

Test(layout, a_tflite_model_from_pytorch_takes_nchw)
{
    const char *model =
        sketch("x float32 1,3,1,2; p int32 4 = 0,2,3,1; a float32 1,1,2,3; y float32 1,1,2,3;"
               "TRANSPOSE x p -> a; MAX_POOL_2D a -> y "
               "Pool2D{padding:VALID,stride_w:1,stride_h:1,filter_width:1,filter_height:1};");
    const char *x = scratch_file("x.bin", planes, sizeof planes);
    json_t *json = parsed(NNREF("run", model, "-i", x, "--layout", "nchw", "--json").out);
    for (size_t i = 0; i < NN_LENGTH(pixels); i++)
        cr_expect(number_at(json, TEXT("outputs.0.values.%zu", i)) == pixels[i]);
}

Test(scales, codes_without_one_are_refused)
{
    static const char *const models[] = {
        "x int8 1,2 s=1; w int8 2,2 = 1; y int8 1,2 s=1; FULLY_CONNECTED x w - -> y;",
        "x float32 1,2; w int8 2,2 = 1; y float32 1,2; FULLY_CONNECTED x w - -> y;",
        "x int8 2 s=1; w int8 2 = 1; y int8 2 s=1; MUL x w -> y;",
    };
    for (size_t i = 0; i < NN_LENGTH(models); i++)
        expect_outcome(NNREF("run", sketch("%s", models[i]), "--random", "1"), 2,
                       "tensor 1 is int8 and has no scale");
    expect_status(
        NNREF("run", sketch("x int8 2; w int8 2 = 1; y int8 2; MUL x w -> y;"), "--random", "1"),
        0);
}

static const char *two_layers(void)
{
    return sketch("x float32 2; a float32 2; y float32 2; NEG x -> a; RELU a -> y;");
}

Test(json_tensors, are_judged_like_any_other_form)
{
    const char *model = two_layers(), *input = scratch_text(place("d/t0.json"), "[1, -2]");
    const char *output = scratch_text("d/t2.json", "[0, 2]");
    scratch_text("d/t1.json", "[-1, 2]");
    scratch_text("d/run1.json", "{\"ms\": 3}");
    expect_outcome(NNREF("diff", model, scratch_path("d")), 0, "PASS");
    expect_outcome(NNREF("diff", model, output, "-i", input), 0, "PASS");
    scratch_text("d/t1.json", "[-7, 2]");
    expect_outcome(NNREF("diff", model, scratch_path("d")), 1, "FAIL: op 0");
}

Test(unread_tensors, leave_the_dump_incomplete)
{
    scratch_text(place("d/t0.txt"), "1 -2");
    scratch_text("d/t2.txt", "0 2");
    scratch_text("d/t2.log", "done");
    expect_outcome(NNREF("diff", two_layers(), scratch_path("d")), 0, "PASS");
    scratch_text("d/t1.dat", "-7 2");
    expect_outcome(NNREF("diff", two_layers(), scratch_path("d")), 1, "t1.dat (not in a form");
}

Test(maps, each_dump_may_have_its_own)
{
    const char *model = two_layers(), *input = scratch_text("x.txt", "1 -2");
    const char *first = scratch_path("a.map.json"), *second = scratch_path("b.map.json");
    expect_status(NNREF("expose", model, "--until", "0", "-o", scratch_path("a.tflite")), 0);
    expect_status(NNREF("expose", model, "--until", "1", "-o", scratch_path("b.tflite")), 0);
    scratch_text(place("a/out0.txt"), "-1 2");
    scratch_text(place("b/out0.txt"), "0 2");
    const char *a = scratch_path("a"), *b = scratch_path("b");
    nn_outcome paired = NNREF("diff", model, a, b, "-i", input, "--map", first, "--map", second);
    cr_expect_null(strstr(paired.out, "FAIL"), "%s", paired.out);
    cr_expect_lt(paired.status, 2, "%s", paired.err);
    expect_outcome(NNREF("diff", model, b, a, "-i", input, "--map", first, "--map", second), 1,
                   "FAIL");
    expect_outcome(NNREF("diff", model, a, "--map", first, "--map", second), 2,
                   "once for each DUMP");
    expect_outcome(NNREF("diff", model, a, "--csv", scratch_path("1"), "--csv", scratch_path("2")),
                   2, "one path");
}
