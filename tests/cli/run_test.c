#include "formats/tensor/npy.h"
#include "formats/tensor/tensor_file.h"
#include "tests/sketch.h"
#include <zip.h>

static const char *subtraction(void)
{
    return scratch_json(
        "sub.json", "{'inputs': [{'name': 'a', 'shape': [1, 3]}, {'name': 'b=c', 'shape': [1, 3]}],"
                    " 'layers': [{'op': 'SUB', 'name': 'd', 'inputs': ['a', 'b=c']}]}");
}

static const char *named(const char *name, const char *path)
{
    return nn_arena_format(test_arena(), "%s=%s", name, path);
}

Test(run, takes_inputs_by_name_or_in_order)
{
    const char *model = subtraction(), *a = scratch_text("lr=0.1.txt", "5 9 7"),
               *b = scratch_text("b.txt", "1 1 1");
    expect_contains(NNREF("run", model, "-i", a, "-i", b).out, "d: float32 [1,3]\n  4 8 6\n");
    expect_contains(NNREF("run", model, "-i", named("b=c", a), "-i", b).out, "  -4 -8 -6\n");
    expect_contains(NNREF("run", model, "-i", a).err, "input \"b=c\" (float32 [1,3]) has no file");
    expect_contains(NNREF("run", model, "-i", a, "-i", a, "-i", a).err,
                    "3 files for the model's 2");
    expect_contains(NNREF("run", model, "-i", named("z", a)).err, "no input is called \"z\"");
    expect_contains(NNREF("run", model, "-i", named("a", a), "-i", named("a", b)).err,
                    "has a file already");
}

Test(run, needs_inputs_or_a_seed)
{
    const char *model = subtraction();
    nn_outcome none = NNREF("run", model), one = NNREF("run", model, "--random", "1");
    expect_status(none, 2);
    expect_status(one, 0);
    cr_expect_str_eq(one.out, NNREF("run", model, "--random", "1").out);
    cr_expect_str_neq(one.out, NNREF("run", model, "--random", "2").out);
    cr_expect(!strstr(one.out, "  0 0 0\n"), "the two inputs are the same");
}

Test(run, plans_again_for_another_batch)
{
    nn_tensor two_rows = F32(SHAPE(2, 3), 2, 3, 4, 5, 6, 7);
    FILE *stream = fopen(scratch_path("a.npy"), "wb");
    nn_npy_write(stream, &two_rows);
    fclose(stream);
    expect_contains(NNREF("run", subtraction(), "-i", scratch_path("a.npy"), "-i",
                          scratch_text("b.txt", "1 1 1"))
                        .out,
                    "[2,3]\n  1 2 3 4 5 6\n");
}

static void add_array(zip_t *zip, const char *name, const char *type, const char *data, size_t size)
{
    char *bytes = nn_arena_format(
        test_arena(), "\x93NUMPY\1%c%c%c%-54s%-*s", 0, 54, 0,
        nn_arena_format(test_arena(), "{'descr': '%s', 'shape': (3,)}", type), (int)size, "");
    memcpy(bytes + 64, data, size);
    cr_assert(zip_file_add(zip, name, zip_source_buffer(zip, bytes, 64 + size, 0), 0) >= 0);
}

Test(run, reads_an_archive_s_arrays_as_it_would_files_and_ignores_the_rest)
{
    const char *path = scratch_path("x.npz");
    zip_t *zip = zip_open(path, ZIP_CREATE, NULL);
    add_array(zip, "x.npy", "<u2", "\x80\x3f\0\xc0\0\x3f", 6);
    add_array(zip, "notes.npy", "|S1", "abc", 3);
    cr_assert(zip_close(zip) == 0);
    expect_contains(
        NNREF("run", sketch("x float32 3; y float32 3; NEG x -> y;"), "-i", path, "--dtype", "bf16")
            .out,
        "-1 2 -0.5");
    expect_contains(
        NNREF("run", sketch("notes float32 3; y float32 3; NEG notes -> y;"), "-i", path).err,
        "holds text");
}

Test(run, random_inputs_are_held_to_the_memory_limit_in_every_command)
{
    const char *model = sketch("x float32 65536,65536; y float32 65536,65536; NEG x -> y;");
    const char *out = scratch_path("out");
    nn_outcome outcomes[] = {NNREF("diff", model, out, "--random", "1"),
                             NNREF("check", model, "--random", "1"),
                             NNREF("extract", model, "--random", "1", "--ops", "0", "-o", out),
                             NNREF("export", model, "--random", "1", "--sdk", "qnn", "-o", out)};
    for (size_t i = 0; i < NN_LENGTH(outcomes); i++)
        expect_contains(outcomes[i].err, "past the memory limit of 8192.0 MiB");
}

Test(run, ranks_classes_by_label)
{
    const char *model = subtraction(), *a = scratch_text("a.txt", "5 9 7"),
               *b = scratch_text("b.txt", "1 1 1");
    const char *labels = scratch_text("labels", "\xef\xbb\xbf"
                                                "0 ant\r\n1 b\033ee\r\n2 cat\r\n\r\n");
    expect_contains(NNREF("run", model, "-i", a, "-i", b, "--labels", labels).out,
                    "8     1  b?ee\n           6     2  cat\n           4     0  ant\n");
    expect_contains(NNREF("run", model, "-i", a, "-i", b, "--labels", labels, "--json").out,
                    "\"label\": \"b\\u001Bee\"");
    expect_contains(
        NNREF("run", model, "-i", a, "-i", b, "--labels", scratch_text("two", "a\nb")).err,
        "2 labels");
}

Test(run, dumps_every_tensor_at_the_precision)
{
    const char *a = scratch_text("a.txt", "1.001 3 nan"), *b = scratch_text("b.txt", "0 1 1");
    nn_outcome outcome = NNREF("run", subtraction(), "-i", a, "-i", b, "--precision", "bf16",
                               "--json", "--dump", scratch_path("dump"));
    expect_status(outcome, 0);
    expect_contains(outcome.out, "null");
    const char *manifest = file_contents(scratch_path("dump/manifest.json"), NULL);
    expect_contains(manifest, "\"precision\": \"bf16\"");
    expect_contains(manifest, "\"index\": 1,\n   \"name\": \"b=c\",\n   \"file\": \"t1.npy\"");
    size_t size;
    const char *result = file_contents(scratch_path("dump/t2.npy"), &size);
    cr_assert(size == 128 + 12);
    cr_expect(memcmp(result + 128, "\0\0\x80\x3f\0\0\0\x40", 8) == 0);
}

Test(run, leaves_no_dump_when_it_fails)
{
    const char *model =
        scratch_json("g.json", "{'inputs': [{'shape': [1], 'type': 'int32'}], 'layers': [{'op': "
                               "'GATHER', 'inputs': [[1.0, 2.0], 'input']}]}");
    nn_outcome outcome =
        NNREF("run", model, "-i", scratch_text("i.txt", "5"), "--dump", scratch_path("dump"));
    expect_status(outcome, 2);
    expect_contains(outcome.err, "op 0 (GATHER)");
    cr_expect(!nn_path_exists(scratch_path("dump")));
}

Test(info, lists_layers_and_scales)
{
    nn_outcome text = NNREF("info", "examples/fpga/int8_conv/graph.json"),
               json = NNREF("info", "examples/fpga/int8_conv/graph.json", "--json");
    expect_status(text, 0);
    expect_contains(text.out, "1 layer, 124 bytes of weights");
    expect_contains(text.out, "CONV_2D        3  int8 [1,12,12,4]          0.047, 3");
    expect_contains(json.out, "\"zero_point\": -5");
    expect_contains(json.out, "\"scales\"");
}
