/* The devices here are shell scripts around `nnref runner`. */
#include "tests/sketch.h"

#include "formats/io/folder.h"

#include <stdlib.h>
#include <unistd.h>

static const char *chain(void)
{
    return sketch("x float32 1,64; k float32 64 = 1.37,-2.11,0.53; a float32 1,64;"
                  "ADD x k -> a Add{}; b float32 1,64; SUB a k -> b Sub{};"
                  "c float32 1,64; MUL b k -> c Mul{}; d float32 1,64; ABS c -> d;"
                  "y float32 1,64; ADD d k -> y Add{};");
}

/* The script sees `run`, `has OPERATOR`, a folder $T and its run's number $n. */
static const char *device(const char *script)
{
    const char *text =
        nn_arena_format(test_arena(),
                        "M=$1 I=$2 O=$3 T='%s' N='%s'\n"
                        "run() { \"$N\" runner --threads 1 \"$@\" \"$M\" \"$I\" \"$O\"; }\n"
                        "has() { \"$N\" info \"$M\" | grep -q \" $1 \"; }\n"
                        "echo >>\"$T/runs\"; n=$(wc -l <\"$T/runs\")\n%s\n",
                        scratch_path("."), built_path("nnref"), script);
    return scratch_text("device.sh", text);
}

#define HUNT(model, runner, ...)                                                                   \
    NNREF("hunt", model, "--json", "--threads=1", "-o", scratch_path("ticket"), __VA_ARGS__, "--", \
          "sh", runner)

static size_t runs_so_far(void)
{
    return strlen(file_contents(scratch_path("runs"), NULL));
}

static json_t *expect_ticket(nn_outcome outcome, const char *cause, int op, size_t layers)
{
    cr_assert(outcome.status == 1 && outcome.out[0], "exit %d: %s%s", outcome.status, outcome.out,
              outcome.err);
    json_t *report = parsed(outcome.out);
    cr_expect_str_eq(text_at(report, "worst_fault.cause"), cause);
    cr_expect_eq(number_at(report, "worst_fault.op"), op);
    cr_expect_eq(load_model(scratch_path("ticket/model.tflite"))->graphs[0].layer_count, layers);
    return report;
}

Test(hunt, a_sound_device_passes_and_leaves_no_model)
{
    nn_outcome outcome = HUNT(chain(), device("run"), "--random=1");
    expect_status(outcome, 0);
    cr_expect_eq(number_at(parsed(outcome.out), "hunt.runs"), runs_so_far());
    cr_expect(nn_path_exists(scratch_path("ticket/report.html")));
    cr_expect_not(nn_path_exists(scratch_path("ticket/model.tflite")));
}

Test(hunt, a_fault_of_two_fused_layers_keeps_the_original_numbers)
{
    const char *model = sketch("x float32 1,64; k float32 64 = 1.37,-2.11,0.53; a float32 1,64;"
                               "ADD x k -> a Add{}; b float32 1,64; SUB a k -> b Sub{};"
                               "c float32 1,64; MUL b k -> c Mul{}; y float32 1,64; ABS c -> y;");
    /* Unless c is an output, the device gives it in the place of y. It is the last to be exposed.
     */
    const char *runner = device("run; has MUL && has ABS || exit 0\n"
                                "\"$N\" info \"$M\" | grep -q 'output  c:' && exit 0\n"
                                "\"$N\" expose \"$M\" -o \"$T/all.tflite\" || exit 1\n"
                                "M=$T/all.tflite O=$(mktemp -d \"$T/XXXXXX\"); run\n"
                                "cp \"$(ls \"$O\"/*.npy | tail -n 1)\" \"$3/out0.npy\"");
    json_t *report = expect_ticket(HUNT(model, runner, "--random=1"), "wrong-function", 3, 2);
    expect_contains(text_at(report, "worst_fault.evidence"), "op 3 computes nothing");
    cr_expect_eq(number_at(report, "hunt.ops.0"), 2);
    json_t *ticket = parsed(file_contents(scratch_path("ticket/extract.json"), NULL));
    cr_expect_eq(number_at(ticket, "ops.1.op"), 3);
    cr_expect(nn_path_exists(scratch_path("ticket/actual0.bin")));
}

Test(hunt, a_refusal_and_a_crash_shrink_to_their_layers)
{
    const char *model = chain();
    json_t *report = expect_ticket(
        HUNT(model, device("has MUL && { echo no kernel >&2; exit 3; }; run"), "--random=1"),
        "refusal", 2, 1);
    expect_contains(text_at(report, "summary"), "status 3, after printing \"no kernel\"");
    cr_expect_str_eq(file_contents(scratch_path("ticket/runner.log"), NULL), "no kernel\n");
    expect_ticket(HUNT(model, device("has SUB && has ABS && kill -SEGV $$; run"), "--random=2"),
                  "crash", 3, 2);
}

Test(hunt, a_runner_that_hangs_is_stopped_with_what_it_started)
{
    nn_outcome outcome = HUNT(chain(), device("echo waiting; (sleep 1; : >\"$T/late\") & sleep 60"),
                              "--random=1", "--timeout=0.3");
    expect_status(outcome, 2);
    expect_contains(outcome.err, "--timeout of 0.3 s, after printing \"waiting\"");
    cr_expect_not(nn_path_exists(scratch_path("late")));
}

Test(hunt, a_runner_that_does_not_work_blames_no_layer)
{
    const char *model = chain();
    static const char *const cases[][2] = {
        {"echo no licence; exit 1", "runs neither the model nor single layers"},
        {"echo all done", "neither out0.npy nor out0.bin), after printing \"all done\""},
        {"printf 12345678 >\"$O/out0.bin\"; echo ok", "(out0.bin: "},
        {"[ -e \"$T/up\" ] && exit 255; has SUB && exit 1; : >\"$T/up\"; run",
         "no longer runs op 0"},
    };
    for (size_t k = 0; k < NN_LENGTH(cases); k++) {
        nn_outcome outcome = HUNT(model, device(cases[k][0]), "--random=1");
        expect_status(outcome, 2);
        expect_contains(outcome.err, cases[k][1]);
    }
    expect_contains(
        NNREF("hunt", model, "--random=1", "-o", scratch_path("t"), "--", "./absent").err,
        "./absent: cannot start it");
    expect_contains(NNREF("hunt", model, "--random=1", "-o", scratch_path("t")).err, "after --");
}

Test(hunt, it_goes_on_after_an_interruption_and_notices_a_mended_device)
{
    const char *model = chain();
    const char *runner = device("[ $n = 5 ] && kill $PPID && sleep 60\n"
                                "has MUL && [ ! -e \"$T/mended\" ] && exit 1; run");
    cr_expect_eq(HUNT(model, runner, "--random=1").status, -1);
    json_t *report = expect_ticket(HUNT(model, runner, "--random=1"), "refusal", 2, 1);
    cr_expect_eq(number_at(report, "hunt.reused"), 4);
    scratch_text("mended", "");
    nn_outcome outcome = HUNT(model, runner, "--random=1");
    expect_status(outcome, 0);
    cr_expect_not(nn_path_exists(scratch_path("ticket/model.tflite")));
}

Test(hunt, a_fault_of_every_third_run_is_still_found)
{
    json_t *report = expect_ticket(
        HUNT(chain(), device("[ $((n % 3)) = 2 ] && has MUL && exit 1; run"), "--random=1"),
        "refusal", 2, 1);
    cr_expect(json_is_false(member(report, "hunt.deterministic")));
}

Test(hunt, a_device_with_one_output_is_judged_by_cuts)
{
    nn_outcome outcome = HUNT(chain(), device("run; [ ! -e \"$O/out1.npy\" ]"), "--random=1");
    expect_status(outcome, 0);
    expect_contains(outcome.out, "only cuts were judged");
}

Test(hunt, a_fault_that_only_the_cut_has_is_a_note)
{
    const char *runner = device("run; [ -e \"$O/out1.npy\" ] && exit 1\n"
                                "\"$N\" info \"$M\" | grep -q 'input   b:' || exit 0\n"
                                "cp \"$I/in0.npy\" \"$O/out0.npy\"");
    nn_outcome outcome = HUNT(chain(), runner, "--random=1");
    cr_expect_eq(json_array_size(member(parsed(outcome.out), "faults")), 0);
    expect_contains(outcome.out, "when cut out, and not within the model");
}

Test(hunt, words_reach_the_runner_as_they_are)
{
    const char *word = "a b; $(touch x) 'c' \"d\" *", *folder = scratch_path("it's $HOME; `x`");
    nn_outcome outcome = NNREF("hunt", chain(), "--random=1", "-o", folder, "--", "sh",
                               device("printf %s \"$1\" >\"$T/word\"; M=$2 I=$3 O=$4; run"), word);
    expect_status(outcome, 0);
    cr_expect_str_eq(file_contents(scratch_path("word"), NULL), word);
}

/* 64 weights of 127 and inputs of up to 255 give sums of 22 bits, which small inputs never need. */
Test(hunt, generated_inputs_reach_a_narrow_accumulator)
{
    const char *model =
        sketch("x int8 1,64 s=0.1 z=-128; w int8 16,64 s=0.01 = 127,120,-125,-110,99;"
               "y int8 1,16 s=4 z=0; FULLY_CONNECTED@4 x w - -> y FullyConnected{};");
    scratch_json("npu.json", "{'integer': {'accumulator_bits': 20}}");
    const char *runner = device("run --profile \"$T/npu.json\"");
    expect_status(HUNT(model, runner, "--random=1"), 0);
    json_t *report = expect_ticket(HUNT(model, runner, "--generate"), "accumulator-wrapped", 0, 1);
    expect_contains(text_at(report, "summary"), "at 20 bits");
}
