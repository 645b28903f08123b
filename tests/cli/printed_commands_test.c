/* A command that nnref prints works when it is pasted into a shell, whatever the paths hold. */
#include "tests/support.h"

static const char *const names[] = {
    "my model", "it's \"new\"", "$HOME `id` \\ * ~ ! # ; &", "-dash", "模型 é", "tab\t\x1b[2J\xff",
};

/* $NAME.tflite is the demo's model, and `pasted WORD` runs the printed command `nnref WORD...`. */
static nn_outcome with_model_named(const char *name, const char *script)
{
    const char *whole = nn_arena_format(
        test_arena(),
        "N=$(realpath \"$0\") NAME=$2; nnref() { \"$N\" \"$@\"; }\n"
        "pasted() { eval \"$(LC_ALL=C sed -n \"s/.*\\(nnref $1 \\)/\\1/p\" said)\"; }\n"
        "rm -rf \"$1\" && mkdir \"$1\" && cp testdata/digits_int8.tflite \"$1/$NAME.tflite\" &&"
        "cd \"$1\" && nnref run --random 1 --dump d -- \"$NAME.tflite\" >/dev/null && %s",
        script);
    return run_program(
        (const char *[]){"sh", "-c", whole, built_path("nnref"), scratch_path("in"), name, NULL});
}

Test(printed_commands, the_diff_that_expose_prints)
{
    for (size_t i = 0; i < NN_LENGTH(names); i++) {
        nn_outcome outcome = with_model_named(
            names[i],
            "nnref expose --until 0 -o \"$NAME cut.tflite\" -- \"$NAME.tflite\" >said &&"
            "nnref extract --ops 0 --random 1 -o e -- \"$NAME.tflite\" >/dev/null && mkdir DIR &&"
            "cp e/expected0.bin DIR/out0.bin && cp e/in0.npy INPUT && cat said && pasted diff");
        cr_expect(outcome.status <= 1 && strstr(outcome.out, "exact"), "%s%s", outcome.out,
                  outcome.err);
        cr_expect(!strpbrk(outcome.out, "\x1b\xff"));
    }
}
