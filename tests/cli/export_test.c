#include "formats/io/json_file.h"
#include "formats/tensor/json_options.h"
#include "tests/support.h"

/* With x - 1 = (2, 4): the sums are 2 - 8 + 10 = 4 and 6 + 16 - 100 = -78, and the factors 0.375
 * and 0.125. So y = (2, -10) - 3. */
static const char *int8_layer(void)
{
    return scratch_json(
        "g.json",
        "{'profile': 'single-rounding', 'inputs': [{'shape': [1, 2], 'type': 'int8', 'scale': 0.5, "
        "'zero_point': 1}], 'layers': ["
        " {'op': 'FULLY_CONNECTED', 'weights': {'data': [[1, -2], [3, 4]], 'scale': [0.75, 0.25]},"
        "  'bias': [10, -100], 'scale': 1, 'zero_point': -3}]}");
}

#define EXPORT(...)                                                                                \
    NNREF("export", int8_layer(), "-i", scratch_text("x.mem", "03 05"), "-o", scratch_path("out"), \
          "--format", __VA_ARGS__)

static const char *exported(const char *name)
{
    return file_contents(scratch_path(nn_arena_format(test_arena(), "out/%s", name)), NULL);
}

Test(export, writes_all_that_a_test_bench_needs)
{
    nn_outcome outcome = EXPORT("mem");
    expect_status(outcome, 0);
    const char *const files[][2] = {
        {"t0.mem", "03\n05\n"},
        {"op0_weights.mem", "01\nfe\n03\n04\n"},
        {"op0_bias.mem", "0000000a\nffffff9c\n"},
        {"acc3.mem", "00000004\nffffffb2\n"},
        {"op0_multipliers.mem", "60000000\n40000000\n"},
        {"op0_shifts.mem", "20\n21\n"},
        {"t3.mem", "ff\nf3\n"},
    };
    for (size_t i = 0; i < NN_LENGTH(files); i++)
        cr_expect_str_eq(exported(files[i][0]), files[i][1]);
}

Test(export, packs_and_orders_words)
{
    EXPORT("coe", "--word-bits", "24", "--order", "msb-first", "--weight-order", "io");
    cr_expect_str_eq(
        exported("op0_weights.coe"),
        "memory_initialization_radix=16;\nmemory_initialization_vector=\n0103fe,\n040000;\n");
    EXPORT("mif", "--word-bits", "16", "--radix", "10");
    cr_expect_str_eq(exported("op0_weights.mif"),
                     "DEPTH = 2;\nWIDTH = 16;\nADDRESS_RADIX = HEX;\nDATA_RADIX = UNS;\nCONTENT "
                     "BEGIN\n0 : 65025;\n1 : 1027;\nEND;\n");
    EXPORT("c");
    expect_contains(exported("op0_weights.h"),
                    "static const int8_t op0_weights[4] = {\n    1, -2, 3, 4,\n};");
    expect_contains(exported("model.h"), "#include \"acc3.h\"");
    EXPORT("csv", "--dtype", "float32");
    cr_expect_str_eq(exported("t3.csv"), "2.0,-10.0\n");
}

Test(export, rounds_float_weights_as_the_profile_does)
{
    const char *model =
        scratch_json("f.json", "{'inputs': [{'shape': [1, 2]}], 'layers': [{'op': "
                               "'FULLY_CONNECTED', 'weights': [[1.007, -0.001]]}]}");
    const char *const cases[][2] = {
        {"litert", "3f80e560\nba83126f\n"},
        {"fpga-bf16", "3f81\nba83\n"},
        {"bf16-truncate", "3f80\nba83\n"},
        {scratch_json("p.json", "{'real': {'precision': 'e4m3'}}"), "38\n81\n"}};
    for (size_t i = 0; i < NN_LENGTH(cases); i++) {
        NNREF("export", model, "-o", scratch_path("out"), "--format", "mem", "--profile",
              cases[i][0]);
        cr_expect_str_eq(exported("op0_weights.mem"), cases[i][1]);
    }
}

Test(export, leaves_out_shapes_and_paddings)
{
    const char *model =
        scratch_json("f.json", "{'inputs': [{'name': 'x', 'shape': [2]}], 'layers': [{'op': 'PAD', "
                               "'inputs': ['x', [[1, 0]]], 'name': 'p'},"
                               " {'op': 'MUL', 'inputs': ['p', 0.5]}]}");
    expect_contains(NNREF("export", model, "-o", scratch_path("out"), "--format", "txt").out,
                    "constants 1,");
    cr_expect_str_eq(exported("op1_constant0.txt"), "0.5\n");
}

static void expect_entry(const char *list, nn_tensor expected)
{
    json_t *manifest;
    nn_error error;
    cr_assert(nn_json_load(scratch_path("out/manifest.json"), &manifest, &error) == NN_OK);
    const json_t *entries = json_object_get(manifest, list),
                 *entry = json_array_get(entries, json_array_size(entries) - 1);
    const char *path = scratch_path(
        nn_arena_format(test_arena(), "out/%s", json_string_value(json_object_get(entry, "file"))));
    nn_read_options options = {0};
    nn_array array;
    cr_assert(nn_json_read_options(entry, &options, &error) == NN_OK);
    cr_assert(nn_read_tensor(path, &expected, &options, &array, test_arena(), &error) == NN_OK,
              "%s", error.message);
    expect_tensor(&array.tensor, expected, 0);
    json_decref(manifest);
}

Test(export, is_read_back_through_its_manifest)
{
    const char *const forms[] = {"coe", "mem", "mif", "raw", "c", "txt", "csv", "ila", "npy"};
    const char *const flags[] = {"--order=lsb-first", "--word-bits=5", "--word-bits=12",
                                 "--word-bits=64", "--element-bits=32"};
    for (size_t f = 0; f < NN_LENGTH(forms); f++)
        for (size_t k = 0; k < (strcmp(forms[f], "npy") ? NN_LENGTH(flags) : 1); k++) {
            nn_outcome outcome = EXPORT(forms[f], flags[k], k % 2 ? "--order=msb-first" : "--json",
                                        k == 2 && f != 3 ? "--radix=10" : "--layout=nchw");
            expect_status(outcome, 0);
            expect_entry("tensors", I8(SHAPE(1, 2), QUANT(1, -3), -1, -13));
            expect_entry("accumulators", I64(SHAPE(1, 2), 4, -78));
        }
}

Test(export, refuses_to_lose_bits)
{
    nn_outcome outcome = EXPORT("mem", "--element-bits", "6");
    expect_status(outcome, 2);
    expect_contains(outcome.err, "op0_bias.mem: value 1, -100, does not fit 6 bits");
    cr_expect(!nn_path_exists(scratch_path("out")));
    expect_contains(EXPORT("npy", "--word-bits", "8").err, "has no words");
    expect_contains(EXPORT("mem", "--weight-order", "nchw").err, "letters");
}
