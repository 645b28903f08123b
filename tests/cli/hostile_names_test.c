/* Tensor names stay text in every output. */
#include "tests/onnx_writer.h"
#include "tests/sketch.h"

#include <sys/stat.h>

enum { NAME_BYTES = 800 };
static const char hostile[] = "=1+1/../../escaped\",'<script>&\xff\xc0\x1b[2J*/\n\xef\xbf\xbf";

static const char *placeholder(void)
{
    return memset(nn_arena_alloc(test_arena(), NAME_BYTES + 1, 1), 'Q', NAME_BYTES);
}

/* A copy of the model in which each placeholder starts with the hostile text. */
static const char *poisoned(const char *path, const char *new_name)
{
    size_t size;
    char *bytes = file_contents(path, &size);
    const char *name = placeholder();
    for (size_t at = 0; at + NAME_BYTES <= size; at++)
        if (memcmp(bytes + at, name, NAME_BYTES) == 0)
            memcpy(bytes + at, hostile, sizeof hostile - 1);
    return scratch_file(new_name, bytes, size);
}

/* Two layers whose four tensors all have the same hostile name of 800 bytes. */
static const char *hostile_tflite(void)
{
    const char *name = placeholder();
    const char *json =
        nn_arena_format(test_arena(),
                        "{version:3, operator_codes:[{builtin_code:ADD}], buffers:[{}, "
                        "{data:[0,0,128,127]}], subgraphs:[{inputs:[0], outputs:[3],"
                        " tensors:[{name:'%s', shape:[1,4]}, {name:'%s', shape:[1], buffer:1}, "
                        "{name:'%s', shape:[1,4]}, {name:'%s', shape:[1,4]}],"
                        " operators:[{inputs:[0,0], outputs:[2]}, {inputs:[2,1], outputs:[3]}]}]}",
                        name, name, name, name);
    return poisoned(model_from_json("m", json), "hostile.tflite");
}

/* The same in ONNX, whose tensors go by name. These differ only in a last byte that is not UTF-8.
 */
static const char *hostile_onnx(void)
{
    const char *n = placeholder();
    return poisoned(
        onnx_model("input %s\xf8 float32 1,4; const %s\xf9 float32 1 = inf;"
                   "Add#%s %s\xf8 %s\xf8 -> %s\xfa; Add#%s %s\xfa %s\xf9 -> %s\xfb; output %s\xfb;",
                   n, n, n, n, n, n, n, n, n, n, n),
        "hostile.onnx");
}

#define TestInBothFormats(name)                                                                    \
    static void name(const char *model);                                                           \
    Test(hostile_tflite_names, name)                                                               \
    {                                                                                              \
        name(hostile_tflite());                                                                    \
    }                                                                                              \
    Test(hostile_onnx_names, name)                                                                 \
    {                                                                                              \
        name(hostile_onnx());                                                                      \
    }                                                                                              \
    static void name(const char *model)

static void expect_inert(const char *text)
{
    cr_expect(!strpbrk(text, "\x1b\xff\xc0\xf8\xf9\xfa\xfb"), "raw bytes in:\n%.600s", text);
}

static const char *output_of(nn_outcome outcome)
{
    cr_expect(outcome.status == 0 || outcome.status == 1, "exit %d: %s", outcome.status,
              outcome.err);
    expect_inert(outcome.out);
    expect_inert(outcome.err);
    return outcome.out;
}

TestInBothFormats(on_the_terminal_and_in_json)
{
    const char *dump = scratch_path("a/b/dump");
    expect_contains(output_of(NNREF("run", model, "--random", "1", "--dump", dump)), "=1+1");
    expect_contains(output_of(NNREF("info", model)), "=1+1");
    expect_contains(output_of(NNREF("check", model)), "=1+1");
    expect_contains(output_of(NNREF("diff", model, dump)), "PASS");
    output_of(NNREF("bench", model, "--runs", "1", "--layers"));

    expect_contains(
        text_at(parsed(output_of(NNREF("diff", model, dump, "--json"))), "layers.0.name"),
        "\",'<script>&");
    parsed(output_of(NNREF("run", model, "--random", "1", "--json")));
    parsed(output_of(NNREF("info", model, "--json")));
    parsed(output_of(NNREF("check", model, "--json")));
    parsed(output_of(NNREF("bench", model, "--runs", "1", "--layers", "--json")));
    parsed(file_contents(scratch_path("a/b/dump/manifest.json"), NULL));
}

static void expect_inert_markup(const char *file)
{
    const char *text = file_contents(scratch_path(file), NULL);
    expect_inert(text);
    expect_contains(text, "=1+1");
    cr_expect(!strstr(text, "<script>&") && !strstr(text, "\xef\xbf\xbf"), "%s", file);
}

static void expect_inert_table(const char *file)
{
    const char *table = file_contents(scratch_path(file), NULL);
    expect_inert(table);
    cr_expect(strstr(table, "=1+1") && !strstr(table, ",=1+1") && !strstr(table, ",\"=1+1"));
}

TestInBothFormats(in_the_reports_of_a_fault)
{
    output_of(NNREF("diff", model, scratch_text("y.txt", "1 2 3 4"), "--random", "1", "--csv",
                    scratch_path("r.csv"), "--junit", scratch_path("r.xml"), "--html",
                    scratch_path("r.html")));
    expect_inert_markup("r.xml");
    expect_inert_markup("r.html");
    expect_inert_table("r.csv");
}

TestInBothFormats(in_comparisons)
{
    const char *inputs = scratch_path("in"), *shard = scratch_path("shard.json");
    cr_assert(mkdir(inputs, 0777) == 0);
    scratch_text("in/=<script>&\x1b\xff.txt", "0.1 0.2 0.3 0.4");
    scratch_text("in/=<script>&\x1b\xff unreadable.txt", "0.1 \x1b\xff 0.3 0.4");
    output_of(NNREF("compare", model, "--precision", "f16", "--inputs", inputs));
    output_of(NNREF("compare", model, "--precision", "f16", "--inputs", inputs, "--shard", "1/1",
                    "-o", shard));
    parsed(output_of(NNREF("merge", shard, "--json", "--csv", scratch_path("r.csv"), "--html",
                           scratch_path("r.html"))));
    expect_inert_markup("r.html");
    expect_inert_table("r.csv");
}

TestInBothFormats(never_become_paths_or_code)
{
    const char *vectors = scratch_path("a/b/vectors");
    output_of(NNREF("export", model, "--random", "1", "--format", "c", "-o", vectors));
    output_of(
        NNREF("extract", model, "--random", "1", "--ops", "1", "-o", scratch_path("a/b/layer")));
    output_of(NNREF("expose", model, "-o", scratch_path("a/b/exposed")));
    parsed(file_contents(scratch_path("a/b/exposed.map.json"), NULL));
    parsed(file_contents(scratch_path("a/b/layer/extract.json"), NULL));
    cr_expect(run_program((const char *[]){"find", scratch_path(""), "-name", "*escaped*", NULL})
                  .out[0] == '\0');
    expect_status(run_program((const char *[]){"sh", "-c", "cc -fsyntax-only -w -x c \"$0\"/*.h",
                                               vectors, NULL}),
                  0);
    expect_status(NNREF("diff", model, vectors, "--exact"), 0);
}

Test(hostile_operator_names, stay_text)
{
    const char *model = poisoned(
        onnx_model("input x float32 %s; my:%s x -> y; output y;", placeholder(), placeholder()),
        "hostile.onnx");
    nn_outcome refused = NNREF("run", model, "--random", "1");
    expect_inert(refused.err);
    expect_contains(refused.err, "=1+1");
    expect_contains(output_of(NNREF("info", model)), "=1+1");
    expect_contains(output_of(NNREF("check", model, "--target", "ryzen-ai")), "=1+1");
    parsed(output_of(NNREF("check", model, "--target", "ryzen-ai", "--json")));
    output_of(NNREF("diff", model, scratch_text("y.txt", "1"), "--random", "1", "--all", "--csv",
                    scratch_path("r.csv"), "--html", scratch_path("r.html")));
    expect_inert_markup("r.html");
    expect_inert_table("r.csv");
}
