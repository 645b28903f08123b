/* Tensor names stay text in every output. */
#include "tests/sketch.h"

enum { NAME_BYTES = 800 };
static const char hostile[] = "=1+1/../../escaped\",'<script>&\xff\xc0\x1b[2J*/\n";

/* Two layers whose four tensors all have the same hostile name of 800 bytes. */
static const char *hostile_model(void)
{
    char name[NAME_BYTES + 1] = {0};
    memset(name, 'Q', NAME_BYTES);
    size_t size;
    char *bytes = file_contents(
        model_from_json(
            "m", nn_arena_format(
                     test_arena(),
                     "{version:3, operator_codes:[{builtin_code:ADD}], buffers:[{}, "
                     "{data:[0,0,128,127]}], subgraphs:[{inputs:[0], outputs:[3],"
                     " tensors:[{name:'%s', shape:[1,4]}, {name:'%s', shape:[1], buffer:1}, "
                     "{name:'%s', shape:[1,4]}, {name:'%s', shape:[1,4]}],"
                     " operators:[{inputs:[0,0], outputs:[2]}, {inputs:[2,1], outputs:[3]}]}]}",
                     name, name, name, name)),
        &size);
    for (size_t at = 0; at + NAME_BYTES <= size; at++)
        if (memcmp(bytes + at, name, NAME_BYTES) == 0)
            memcpy(bytes + at, hostile, sizeof hostile - 1);
    return scratch_file("hostile.tflite", bytes, size);
}

static void expect_inert(const char *text)
{
    cr_expect(!strchr(text, '\x1b') && !strchr(text, '\xff') && !strchr(text, '\xc0'),
              "raw bytes in:\n%.600s", text);
}

static const char *output_of(nn_outcome outcome)
{
    cr_expect(outcome.status == 0 || outcome.status == 1, "exit %d: %s", outcome.status,
              outcome.err);
    expect_inert(outcome.out);
    expect_inert(outcome.err);
    return outcome.out;
}

Test(hostile_names, on_the_terminal_and_in_json)
{
    const char *model = hostile_model(), *dump = scratch_path("a/b/dump");
    expect_contains(output_of(NNREF("run", model, "--random", "1", "--dump", dump)), "=1+1");
    expect_contains(output_of(NNREF("info", model)), "=1+1");
    expect_contains(output_of(NNREF("check", model)), "=1+1");
    expect_contains(output_of(NNREF("diff", model, dump)), "PASS");

    expect_contains(
        text_at(parsed(output_of(NNREF("diff", model, dump, "--json"))), "layers.0.name"),
        "\",'<script>&");
    parsed(output_of(NNREF("run", model, "--random", "1", "--json")));
    parsed(output_of(NNREF("info", model, "--json")));
    parsed(output_of(NNREF("check", model, "--json")));
    parsed(output_of(NNREF("bench", model, "--runs", "1", "--layers", "--json")));
    parsed(file_contents(scratch_path("a/b/dump/manifest.json"), NULL));
}

Test(hostile_names, in_reports)
{
    const char *model = hostile_model(), *dump = scratch_path("dump");
    output_of(NNREF("run", model, "--random", "1", "--dump", dump));
    output_of(NNREF("diff", model, dump, "--csv", scratch_path("r.csv"), "--junit",
                    scratch_path("r.xml"), "--html", scratch_path("r.html")));
    const char *const markup[] = {"r.xml", "r.html"};
    for (size_t k = 0; k < NN_LENGTH(markup); k++) {
        const char *text = file_contents(scratch_path(markup[k]), NULL);
        expect_inert(text);
        expect_contains(text, "=1+1");
        cr_expect(!strstr(text, "<script>&"), "%s", markup[k]);
    }
    const char *table = file_contents(scratch_path("r.csv"), NULL);
    expect_inert(table);
    cr_expect(strstr(table, "=1+1") && !strstr(table, ",=1+1") && !strstr(table, ",\"=1+1"));
}

Test(hostile_names, never_become_paths_or_code)
{
    const char *model = hostile_model(), *vectors = scratch_path("a/b/vectors");
    output_of(NNREF("export", model, "--random", "1", "--format", "c", "-o", vectors));
    output_of(
        NNREF("extract", model, "--random", "1", "--ops", "1", "-o", scratch_path("a/b/layer")));
    output_of(NNREF("expose", model, "-o", scratch_path("a/b/exposed.tflite")));
    cr_expect(run_program((const char *[]){"find", scratch_path(""), "-name", "*escaped*", NULL})
                  .out[0] == '\0');
    expect_status(run_program((const char *[]){"sh", "-c", "cc -fsyntax-only -w -x c \"$0\"/*.h",
                                               vectors, NULL}),
                  0);
    expect_status(NNREF("diff", model, vectors, "--exact"), 0);
}
