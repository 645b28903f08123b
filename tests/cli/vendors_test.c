/* The demo's dumps, rewritten as each vendor's SDK would have saved them. */
#include "formats/tensor/npy.h"
#include "formats/tensor/tensor_file.h"
#include "kernels/access.h"
#include "tests/onnx_writer.h"
#include "tests/sketch.h"

#include <ctype.h>
#include <sys/stat.h>
#include <unistd.h>

#define TEXT(...) nn_arena_format(test_arena(), __VA_ARGS__)

static const char *const digits = "testdata/digits_int8.tflite";
static const char *const picture = "testdata/dumps/xnnpack/t0.npy";
enum { FIRST = 14, LAST = 23 }; /* the tensors that its layers write */

/* How a tensor is saved. */
enum { NCHW = 1, UNSIGNED = 2, FLOATS = 4, PADDED = 8, NPY = 16 };

static const nn_value *value_of(int index)
{
    const nn_graph *graph = load_model(digits)->graphs;
    return &graph->values[nn_find_value(graph, index)];
}

/* Makes the folders on the way. */
static const char *place(const char *name)
{
    for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/'))
        mkdir(scratch_path(TEXT("%.*s", (int)(slash - name), name)), 0777);
    return name;
}

static nn_tensor rewritten(const char *dump, int index, unsigned how)
{
    nn_error error;
    nn_array array;
    assert_ok(&error, nn_read_tensor(TEXT("testdata/dumps/%s/t%d.npy", dump, index),
                                     &value_of(index)->tensor, NULL, &array, test_arena(), &error));
    nn_tensor from = array.tensor;
    if ((how & NCHW) && from.shape.rank == 4)
        assert_ok(&error, nn_tensor_permute(&array.tensor, (int[]){0, 3, 1, 2}, &from, test_arena(),
                                            &error));
    size_t length = nn_last_dim(&from), stride = how & PADDED ? (length + 31) / 32 * 32 : length;
    nn_shape shape = from.shape;
    shape.dim[shape.rank - 1] = stride;
    nn_tensor to = filled(how & FLOATS ? NN_F32 : how & UNSIGNED ? NN_U8 : NN_I8, shape, 85);
    for (size_t i = 0; i < nn_count(&from); i++) {
        size_t at = i / length * stride + i % length;
        if (how & FLOATS)
            ((float *)to.data)[at] = (float)nn_real_at(&from, i).value;
        else
            nn_store_int(&to, at, nn_int_at(&from, i) + (how & UNSIGNED ? 128 : 0));
    }
    return to;
}

static void save(const char *name, const char *dump, int index, unsigned how)
{
    nn_tensor t = rewritten(dump, index, how);
    FILE *stream = fopen(scratch_path(place(name)), "wb");
    cr_assert(stream);
    (how & NPY ? nn_npy_write : nn_raw_write)(stream, &t);
    fclose(stream);
}

static const char *mangled(int index)
{
    char *name = TEXT("%s", value_of(index)->name);
    for (char *at = name; *at; at++)
        *at = isalnum((unsigned char)*at) ? *at : '_';
    return name;
}

static void save_named(const char *folder, const char *end, const char *dump, unsigned how)
{
    for (int t = FIRST; t <= LAST; t++)
        save(TEXT("%s/%s%s", folder, mangled(t), end), dump, t, how);
}

#define DIFF(folder, ...) NNREF("diff", digits, scratch_path(folder), "-i", __VA_ARGS__)

static void expect_outcome(nn_outcome outcome, int status, const char *text)
{
    expect_status(outcome, status);
    expect_contains(status == 2 ? outcome.err : outcome.out, text);
}

/* Writes the sound dump and the planted one into folders of those names, and judges both. */
static void expect_both_verdicts(void (*write)(const char *dump), const char *assumed)
{
    write("xnnpack");
    write("planted");
    expect_outcome(DIFF("xnnpack", picture), 0, assumed);
    expect_outcome(DIFF("planted", picture), 1, "FAIL: op 2 pads with 0");
}

static void write_qnn_floats(const char *dump)
{
    save_named(TEXT("%s/Result_0", dump), ".raw", dump, FLOATS);
    save(TEXT("%s/Result_0/pool_nchw.raw", dump), dump, 19, FLOATS | NCHW);
    scratch_text(TEXT("%s/qnn-profiling-data.bin", dump), "?");
}

Test(vendors, qnn_floats_with_an_added_tensor)
{
    expect_both_verdicts(write_qnn_floats, "Ignored: pool_nchw.raw");
    save("xnnpack/Result_0/stray.raw", "xnnpack", 19, FLOATS);
    expect_outcome(DIFF("xnnpack", picture), 1, "INCOMPLETE");
}

static void write_metadata(const char *folder)
{
    const char *text = "---\ncommand: run a: b\ngraphs:\n  - graph_name: g\n    output_tensors:\n";
    for (int t = FIRST; t <= LAST; t++)
        text = TEXT("%s    - tensor_name: %s\n      datatype: QNN_DATATYPE_UFIXED_POINT_8\n"
                    "      dimensions: %s\n",
                    text, mangled(t), nn_shape_text(&value_of(t)->tensor.shape).text);
    scratch_text(TEXT("%s/execution_metadata.yaml", folder), text);
}

static void write_qnn_native(const char *dump)
{
    save_named(TEXT("%s/Result_0", dump), "_native.raw", dump, UNSIGNED);
    write_metadata(dump);
}

Test(vendors, qnn_native_files_by_their_metadata)
{
    expect_both_verdicts(write_qnn_native, "uint8 files hold int8 codes plus 128");
    save_named("xnnpack/Result_1", "_native.raw", "planted", UNSIGNED);
    json_t *json = parsed(DIFF("xnnpack", picture, "--json").out);
    expect_contains(text_at(json, "first_fault.dump"), "Result_1");
    scratch_text("xnnpack/Result_0/pool_native.raw", "abc");
    expect_outcome(DIFF("xnnpack", picture), 2, "it has 3 uint8 values, and the SDK records");
    scratch_text("xnnpack/execution_metadata.yaml", "graphs: [a\nb: }");
    expect_outcome(DIFF("xnnpack", picture), 2, "execution_metadata.yaml: line 2");
}

/* The files are NCHW. Tensors from `first_rescaled` on get twice their scale. */
static void write_net_json(const char *name, int first_rescaled)
{
    const char *text = "";
    for (int t = FIRST; t <= LAST; t++) {
        nn_tensor saved = rewritten("xnnpack", t, NCHW);
        nn_quant quant = value_of(t)->tensor.quant;
        text = TEXT("%s%s'%s': {'data_type': 1032, 'dims': %s, 'permute_order_to_src': %s, "
                    "'quant_params': {'scale_offset': {'scale': %.9g, 'offset': %d}}}",
                    text, *text ? "," : "", mangled(t), nn_shape_text(&saved.shape).text,
                    saved.shape.rank == 4 ? "[0,2,3,1]" : "[]",
                    quant.scale * (t >= first_rescaled ? 2.0 : 1.0), -quant.zero_point - 128);
    }
    scratch_json(name, TEXT("{'graph': {'tensors': {%s}}}", text));
}

static void write_qnn_converted(const char *dump)
{
    save_named(TEXT("%s/Result_0", dump), "_native.raw", dump, UNSIGNED | NCHW);
    write_net_json(TEXT("%s/m_net.json", dump), LAST + 1);
}

Test(vendors, qnn_net_json_gives_permutations_and_scales)
{
    expect_both_verdicts(write_qnn_converted, "m_net.json gives scales and layouts");
    write_net_json("xnnpack/m_net.json", LAST);
    expect_outcome(DIFF("xnnpack", picture), 1, "Not matched: PartitionedCall_0");
    write_net_json("xnnpack/m_net.json", FIRST);
    expect_outcome(DIFF("xnnpack", picture), 2, "the SDK quantized this model anew");
    write_net_json("xnnpack/n_net.json", LAST + 1);
    expect_outcome(DIFF("xnnpack", picture), 2, "choose with --net-json");
    expect_status(DIFF("xnnpack", picture, "--net-json", scratch_path("xnnpack/n_net.json")), 0);
    const char *broken = scratch_json(
        "b.json",
        "{'graph': {'tensors': {'p': {'dims': [1, 2], 'permute_order_to_src': [1, 1]}}}}");
    expect_outcome(DIFF("xnnpack", picture, "--net-json", broken), 2, "each axis of \"dims\" once");
}

Test(vendors, qnn_holds_an_onnx_model_channels_last)
{
    const char *model = onnx_model("input x float32 1,2,1,2; const w float32 2,2,1,1 = 1,0,1,1;"
                                   "Conv x w -> 12; output 12;");
    const char *x = scratch_text("x.txt", "1 2 10 20");
    scratch_file(place("Result_0/_12.raw"), (float[]){1, 11, 2, 22}, 16);
    expect_outcome(NNREF("diff", model, scratch_path("Result_0"), "-i", x), 0, "from NHWC");
    expect_status(NNREF("diff", model, scratch_path("Result_0"), "-i", x, "--layout", "nchw"), 1);
    expect_status(NNREF("export", model, "-i", x, "-o", scratch_path("in"), "--sdk", "qnn"), 0);
    cr_expect_arr_eq(file_contents(scratch_path("in/0/in0.raw"), NULL), ((float[]){1, 10, 2, 20}),
                     16);
}

/* Two pixels, (1, 10) and (2, 20), are doubled to four; the new size comes with the inputs. */
static nn_outcome diff_resized(const char *model, const char *x, const char *sizes,
                               const char *file, const char *layout)
{
    return NNREF("diff", model, file, "-i", scratch_text("x.txt", x), "-i",
                 scratch_text("sizes.txt", sizes), "--layout", layout);
}

static const char *save_resized(const char *name, bool is_nchw, bool has_shape)
{
    static const double planes[] = {1, 1, 2, 2, 10, 10, 20, 20};
    static const double pixels[] = {1, 10, 1, 10, 2, 20, 2, 20};
    nn_tensor t = tensor_of(NN_F32, is_nchw ? SHAPE(1, 2, 1, 4) : SHAPE(1, 1, 4, 2), (nn_quant){0},
                            is_nchw ? planes : pixels, NN_LENGTH(planes));
    FILE *stream = fopen(scratch_path(name), "wb");
    cr_assert(stream);
    (has_shape ? nn_npy_write : nn_raw_write)(stream, &t);
    fclose(stream);
    return scratch_path(name);
}

Test(vendors, a_picture_of_unknown_shape_is_never_taken_for_a_layout_fault)
{
    const char *model =
        sketch("x float32 1,1,2,2; size int32 2; y float32 1,1,1,2; RESIZE_NEAREST_NEIGHBOR x size "
               "-> y;");
    expect_status(
        diff_resized(model, "1 10 2 20", "1 4", save_resized("a.npy", false, true), "nhwc"), 0);
    expect_status(
        diff_resized(model, "1 10 2 20", "1 4", save_resized("a.raw", false, false), "nhwc"), 0);
    expect_status(
        diff_resized(model, "1 2 10 20", "1 4", save_resized("b.npy", true, true), "nchw"), 0);
    expect_outcome(
        diff_resized(model, "1 2 10 20", "1 4", save_resized("b.raw", true, false), "nchw"), 2,
        "save it as .npy");
    model = onnx_model(
        "input x float32 1,2,1,2; input size int64 4; Resize x - - size -> y; output y;");
    expect_status(diff_resized(model, "1 2 10 20", "1 2 1 4", scratch_path("b.npy"), "nchw"), 0);
    expect_status(diff_resized(model, "1 10 2 20", "1 2 1 4", scratch_path("a.npy"), "nhwc"), 0);
    expect_outcome(diff_resized(model, "1 2 10 20", "1 2 1 4", scratch_path("b.raw"), "nchw"), 2,
                   "save it as .npy");
    expect_outcome(diff_resized(model, "1 10 2 20", "1 2 1 4", scratch_path("a.raw"), "nhwc"), 2,
                   "save it as .npy");
}

Test(vendors, qnn_folds_quantize_and_dequantize_into_a_tensor)
{
    const char *model =
        onnx_model("input x float32 1,2; const s float32 - = 0.5; const z uint8 - = 128;"
                   "QuantizeLinear x s z -> y_QuantizeLinear_Output;"
                   "DequantizeLinear y_QuantizeLinear_Output s z -> y; output y;");
    const char *x = scratch_text("x.txt", "1 -2");
    scratch_text(place("Result_0/y_native.raw"), "\x82\x7c");
    scratch_file(place("Result_1/y.raw"), (float[]){1, -2}, 8);
    scratch_text(place("Result_2/y_native.raw"), "\x82\x70");
    for (int n = 0; n < 3; n++)
        expect_outcome(NNREF("diff", model, scratch_path(TEXT("Result_%d", n)), "-i", x), n == 2,
                       n == 2 ? "FAIL" : "PASS");
}

Test(vendors, float16_comes_back_with_its_lowest_bit_set)
{
    const char *model = sketch("x float32 8; y float32 8; NEG x -> y;");
    const char *x = scratch_text("x.txt", "1.5 1.5 1.5 1.5 1.5 1.5 1.5 1.5");
    float y[8];
    for (size_t i = 0; i < NN_LENGTH(y); i++)
        y[i] = -0x1.800002p0F;
    const char *file = scratch_file("y.raw", y, sizeof y);
    expect_outcome(NNREF("diff", model, file, "-i", x, "--exact"), 0, "lowest bit set");
    expect_status(NNREF("diff", model, file, "-i", x, "--exact", "--precision", "f32"), 1);
}

static void write_snpe(const char *dump)
{
    for (int t = FIRST; t <= LAST; t++)
        save(TEXT("%s/Result_0/%s.raw", dump, value_of(t)->name), dump, t, FLOATS);
}

Test(vendors, snpe_makes_folders_of_names)
{
    expect_both_verdicts(write_snpe, "dequantized");
}

static void write_litert(const char *dump)
{
    for (int t = FIRST; t < LAST; t++) {
        const char *stem = TEXT("%s/dumped_tensors/%d_litert_%d_dump", dump, 40 - t, t);
        nn_quant quant = value_of(t)->tensor.quant;
        save(TEXT("%s.raw", stem), dump, t, UNSIGNED);
        scratch_text(TEXT("%s.csv", stem),
                     TEXT("%g,%d\n", (double)quant.scale, quant.zero_point + 128));
    }
    save(TEXT("%s/out0.bin", dump), dump, LAST, 0);
}

Test(vendors, litert_tensor_dump_with_the_output_beside_it)
{
    expect_both_verdicts(write_litert, "LiteRT's Qualcomm dump");
    expect_outcome(DIFF("xnnpack/dumped_tensors", picture), 1, "INCOMPLETE");
    scratch_text("xnnpack/dumped_tensors/26_litert_14_dump.csv", "0,5,3");
    expect_outcome(DIFF("xnnpack", picture), 2, "a scale and a zero point");
}

Test(vendors, mediatek_pads_the_outputs_of_an_exposed_model)
{
    expect_status(NNREF("expose", digits, "-o", scratch_path("e.tflite")), 0);
    const char *map = scratch_path("e.map.json");
    for (int t = FIRST; t <= LAST; t++) {
        int position = t == LAST ? 0 : t - FIRST + 1;
        save(TEXT("a/output_%d.bin", position), "xnnpack", t, t == LAST ? 0 : PADDED);
        save(TEXT("b/out%d.bin", position), "planted", t, PADDED | NCHW);
    }
    expect_outcome(DIFF("a", picture, "--map", map), 0, "padded to a multiple of 32 bytes");
    expect_status(DIFF("a", picture, "--map", map, "--padding", "none"), 2);
    expect_outcome(DIFF("b", picture, "--map", map, "--layout", "nchw"), 1, "op 2 pads with 0");
    expect_outcome(DIFF("a", picture, "--padding", "last:3"), 2, "a power of two");
}

Test(vendors, a_size_that_fits_two_readings_is_refused)
{
    const char *model = sketch("x int8 1,4 s=0.5; y int8 1,4 s=0.5; RELU x -> y;");
    const char *x = scratch_text("x.mem", "01 02 03 ff");
    const char *floats = scratch_file("y.bin", (float[]){0.5F, 1, 1.5F, 0}, 16);
    expect_outcome(NNREF("diff", model, floats, "-i", x), 2,
                   "either --dtype float32 --padding none or --padding last:16");
    expect_status(NNREF("diff", model, floats, "-i", x, "--padding", "none"), 0);
    const char *padded = scratch_file("y.bin", (char[16]){1, 2, 3, 0, 9, 9}, 16);
    expect_status(NNREF("diff", model, padded, "-i", x, "--padding", "last:16"), 0);
}

Test(vendors, sixteen_bit_floats_need_their_format)
{
    const char *model = sketch("x float32 1,3; y float32 1,3; NEG x -> y;");
    const char *x = scratch_text("x.txt", "1 2 -0.5");
    const char *y = scratch_file("y.bin", "\x00\xbc\x00\xc0\x00\x38", 6);
    expect_outcome(NNREF("diff", model, y, "-i", x), 2, "give --precision f16");
    expect_status(NNREF("diff", model, y, "-i", x, "--precision", "f16"), 0);
    expect_status(NNREF("diff", model, y, "-i", x, "--precision", "bf16"), 1);
    y = scratch_file("y.bin", (uint16_t[8]){0xbc00, 0xc000, 0x3800}, 16);
    expect_outcome(NNREF("diff", model, y, "-i", x), 2, "or --precision f16 --padding last:16");
    expect_status(NNREF("diff", model, y, "-i", x, "--precision", "f16"), 0);
}

Test(vendors, floats_are_not_clipped_into_a_pass)
{
    const char *model = sketch("x int8 3 s=0.5; y int8 3 s=0.5 z=-128; RELU x -> y;");
    const char *x = scratch_text("x.mem", "01 02 f8");
    expect_status(NNREF("diff", model, scratch_text("y.txt", "0.5 1 0"), "-i", x), 0);
    expect_outcome(NNREF("diff", model, scratch_text("y.txt", "0.5 1 -4"), "-i", x), 2,
                   "value 2, -4, is outside the tensor's range");
}

static void write_bare(const char *dump)
{
    save_named(dump, ".bin", dump, NCHW | UNSIGNED);
}

Test(vendors, values_show_a_whole_dump_s_layout_and_sign)
{
    expect_both_verdicts(write_bare, "files are NCHW, by their values");
    expect_outcome(DIFF("xnnpack", picture, "--dtype", "int8"), 2, "values unrelated");
    expect_outcome(DIFF("xnnpack", picture, "--layout", "nhwc"), 1,
                   "2 layers have this cause: op 0 and 7");
    expect_status(DIFF("xnnpack", picture, "--layout", "nchw", "--dtype", "uint8"), 0);
}

Test(vendors, one_odd_tensor_is_never_excused)
{
    static const struct {
        unsigned usual, odd;
        const char *cause, *refusal;
    } cases[] = {{0, NCHW, "layout", "its layout"},
                 {NCHW, 0, "layout", "its layout"},
                 {0, UNSIGNED, "signedness", "its signedness"},
                 {UNSIGNED, 0, "signedness", "its signedness"}};
    for (size_t i = 0; i < NN_LENGTH(cases); i++) {
        save_named("raw", ".bin", "xnnpack", cases[i].usual);
        save(TEXT("raw/%s.bin", mangled(15)), "xnnpack", 15, cases[i].odd);
        json_t *json = parsed(DIFF("raw", picture, "--json").out);
        cr_expect(number_at(json, "first_fault.op") == 1, "case %zu", i);
        if (cases[i].usual != NCHW)
            cr_expect_str_eq(text_at(json, "first_fault.cause"), cases[i].cause);

        save_named("npy", ".npy", "xnnpack", cases[i].usual | NPY);
        expect_status(DIFF("npy", picture), 0);
        save(TEXT("npy/%s.npy", mangled(15)), "xnnpack", 15, cases[i].odd | NPY);
        expect_outcome(DIFF("npy", picture), 2, cases[i].refusal);
    }
}

static void write_rknn(const char *dump)
{
    const char *map = "layer_name    file_name\n------\n";
    for (int t = FIRST; t <= LAST; t++) {
        const char *name = value_of(t)->name, *stem = mangled(t);
        if (strstr(name, "Relu")) {
            map = TEXT("%s%s   %s.txt\n", map, name, stem);
            save(TEXT("%s/simulator/npy/%s.npy", dump, stem), dump, 17, FLOATS | NCHW | NPY);
            name = TEXT("Relu__%d:0", t);
            stem = TEXT("Relu__%d_0", t);
        }
        map = TEXT("%s%s%s   %s.txt  \n", map, name, t == 22 ? "_Gemm__9:0_mm" : "", stem);
        save(TEXT("%s/simulator/npy/%s.npy", dump, stem), dump, t, FLOATS | NCHW | NPY);
    }
    scratch_text(TEXT("%s/map_name_to_file.txt", dump), map);
}

Test(vendors, rknn_names_the_value_before_a_fused_activation)
{
    expect_both_verdicts(write_rknn, "the row after its name");
    expect_status(DIFF("xnnpack/simulator/npy/", picture), 0);
    scratch_text("xnnpack/map_name_to_file.txt", "pool\n");
    expect_outcome(DIFF("xnnpack", picture), 2, "line 1 is not a layer's name");
    unlink(scratch_path("xnnpack/map_name_to_file.txt"));
    expect_outcome(DIFF("xnnpack/simulator", picture), 2, "needs its map_name_to_file.txt");
}

Test(vendors, rknn_s_own_quantization_is_another_model)
{
    const char *model = sketch("x float32 1,2; y float32 1,2; NEG x -> y;");
    scratch_text(place("s/map_name_to_file.txt"), "x x.txt\nx_int8 x_int8.txt\ny y.txt\n");
    scratch_text(place("s/golden/x.txt"), "1\n2\n");
    scratch_text("s/golden/y.txt", "-1\n-2\n");
    scratch_text(place("s/simulator/y.txt"), "-1.1\n-2\n");
    expect_outcome(NNREF("diff", model, scratch_path("s")), 0, "simulator/ is another, quantized");
    expect_outcome(NNREF("diff", model, scratch_path("s/simulator")), 2,
                   "another, quantized model");
}

#define LONG_NAME "block/block/block/block/block/block/block/block/block/block/block/"
#define LONG_FILE "block_block_block_block_block_block_block_block_block_block_block_"

Test(vendors, a_name_that_fits_two_tensors_is_settled_by_a_map)
{
    const char *model =
        sketch("x float32 1; " LONG_NAME "one float32 1; " LONG_NAME "two float32 1;"
               "NEG x -> " LONG_NAME "one; NEG " LONG_NAME "one -> " LONG_NAME "two;");
    const char *dump = scratch_path("d");
    scratch_text(place("d/x.txt"), "3");
    scratch_text("d/" LONG_FILE "o.txt", "-3");
    scratch_text("d/" LONG_FILE ".txt", "3");
    expect_outcome(NNREF("diff", model, dump), 2, "fits both tensor 1 and tensor 2");
    const char *map = scratch_json("m.json", "{'format': 1, 'outputs': [{'file': '" LONG_FILE
                                             ".txt', 'index': 2}]}");
    expect_outcome(NNREF("diff", model, dump, "--map", map, "--exact"), 0, "PASS");

    model = sketch("x float32 1; a/b float32 1; a_b float32 1; NEG x -> a/b; NEG a/b -> a_b;");
    scratch_file(place("Result_0/a_b.raw"), (float[]){3}, 4);
    expect_outcome(NNREF("diff", model, scratch_path("Result_0")), 2, "\"a/b\" and \"a_b\"");
    scratch_file(place("Result_1/other.raw"), (float[]){3}, 4);
    expect_outcome(NNREF("diff", model, scratch_path("Result_1")), 2,
                   "names like \"other.raw\", and the model like \"x\"");
}

static void expect_export(const char *sdk, const char *file, const void *bytes, size_t size,
                          const char *flag, const char *value)
{
    const char *model = sketch("1/a:0 int8 1,1,2,2 s=0.5 z=1; b int8 1 s=1; y int8 1,1,2,2 s=1;"
                               "ADD 1/a:0 b -> y;");
    expect_status(NNREF("export", model, "-i", scratch_text("a.mem", "01 02 03 ff"), "-i",
                        scratch_text("b.mem", "07"), "-o", scratch_path("o"), "--sdk", sdk, flag,
                        value),
                  0);
    size_t written;
    const char *contents = file_contents(scratch_path(TEXT("o/%s", file)), &written);
    cr_expect(written == size && memcmp(contents, bytes, size) == 0, "%s: %s", sdk, file);
}

Test(vendors, export_writes_inputs_as_each_sdk_wants_them)
{
    const char *qnn = "_1_a_0:=0/in0.raw b:=0/in1.raw\n", *snpe = "1/a:0:=0/in0.raw b:=0/in1.raw\n";
    const char *rknn = "0/in0.npy 0/in1.npy\n";
    expect_export("qnn", "input_list.txt", qnn, strlen(qnn), NULL, NULL);
    expect_export("snpe", "input_list.txt", snpe, strlen(snpe), NULL, NULL);
    expect_export("rknn", "dataset.txt", rknn, strlen(rknn), NULL, NULL);
    expect_export("qnn", "0/in0.raw", (float[]){0, 0.5F, 1, -1}, 16, NULL, NULL);
    expect_export("qnn-native", "0/in0.raw", "\x81\x82\x83\x7f", 4, "--dtype", "uint8");
    expect_export("litert", "0/in0.bin", "\1\3\2\xff", 4, "--layout", "nchw");
    expect_export("mediatek", "0/in0.bin", "\1\2\0\0\3\xff\0\0", 8, "--padding", "last:4");

    const char *out = scratch_path("many");
    expect_status(NNREF("export", digits, "--inputs", "testdata/images", "-o", out, "--sdk", "qnn"),
                  0);
    expect_contains(file_contents(scratch_path("many/input_list.txt"), NULL),
                    "0/in0.raw\n1/in0.raw\n");
    expect_status(NNREF("export", digits, "-o", out, "--sdk", "qnn"), 2);
    expect_outcome(NNREF("export", digits, "-o", out, "--sdk", "qnn", "--format", "mem"), 2,
                   "does not go with --format");
}
