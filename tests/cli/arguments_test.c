#include "tests/support.h"

static void expect_trouble(nn_outcome outcome, const char *message)
{
    expect_status(outcome, 2);
    expect_contains(outcome.err, message);
    cr_expect(outcome.out[0] == '\0');
}

Test(arguments, help_and_version_go_to_stdout)
{
    expect_contains(NNREF("--help").out, "profiles");
    expect_contains(NNREF("run", "--help").out, "--dump");
    expect_contains(NNREF("--version").out, "nnref 0.");
    expect_status(NNREF("help", "run"), 0);
}

Test(arguments, a_mistake_is_named)
{
    const char *model = "testdata/digits_f32.tflite";
    expect_trouble(NNREF("frobnicate"), "there is no command \"frobnicate\"");
    expect_trouble(NNREF("run"), "usage: nnref run");
    expect_trouble(NNREF("run", model, "--dunp", "x"), "run has no flag --dunp");
    expect_trouble(NNREF("run", model, "--dum", "x"), "run has no flag --dum");
    expect_trouble(NNREF("run", model, "--r", "1"), "run has no flag --r");
    expect_trouble(NNREF("run", model, "-x"), "run has no flag -x");
    expect_trouble(NNREF("run", model, "--json=1"), "--json takes no value");
    expect_trouble(NNREF("run", model, "-i"), "-i needs a value");
    expect_trouble(NNREF("run", "--", "--json"), "--json: No such file");
    expect_trouble(NNREF("run", model, "--dump"), "--dump needs a value");
    expect_trouble(NNREF("run", model, "extra"), "unexpected argument \"extra\"");
    expect_trouble(NNREF("run", model, "--random=1", "--threads", "two"),
                   "--threads takes a whole number");
    expect_trouble(NNREF("run", model, "--random=1", "--precision", "f8"), "f32, f16 or bf16");
    expect_trouble(NNREF("run", model, "--random=1", "--precision", "3-1=f16"),
                   "a range like 3,7-12");
    expect_trouble(NNREF("run", model, "--random=1", "--precision", "0-900=f16"), "names op 900");
    expect_trouble(NNREF("run", model_path("two_adds"), "--random=1", "--signature", "x"),
                   "it has add, double");
}
