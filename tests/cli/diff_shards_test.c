/* The shards of a diff merge into the reports of a single run. */
#include "tests/support.h"

/* Runs a script in the test's folder. `nnref` is the command, and $Q and $F are the demo's models.
 * `alike N MODEL ARGUMENTS...` fails unless N shards give every report that one run gives. */
static nn_outcome in_folder(const char *script)
{
    const char *whole = nn_arena_format(
        test_arena(),
        "N=$(realpath \"$0\") T=$PWD/testdata; Q=$T/digits_int8.tflite F=$T/digits_f32.tflite\n"
        "nnref() { \"$N\" \"$@\"; }\n"
        "reports() { to=$1; shift; rm -rf $to; mkdir $to; nnref \"$@\" --json >$to/json; echo $? "
        ">$to/status\n"
        "  nnref \"$@\" --all --csv $to/csv --html $to/html --junit $to/xml --save-profile "
        "$to/profile >$to/text; }\n"
        "alike() { n=$1; shift; rm -f shard*; for k in $(seq $n); do\n"
        "  nnref diff \"$@\" --shard $k/$n -o shard$k || exit; done\n"
        "  reports single diff \"$@\"; reports merged merge $(ls -r shard*)\n"
        "  [ -s single/html ] && diff -r single merged >&2 && tail -n 1 merged/text; }\n"
        "mkdir -p \"$1\" && cd \"$1\" && { %s\n}",
        script);
    return run_program(
        (const char *[]){"sh", "-c", whole, built_path("nnref"), scratch_path("in"), NULL});
}

static void expect_success(const char *script, const char *says)
{
    nn_outcome outcome = in_folder(script);
    expect_status(outcome, 0);
    expect_contains(outcome.out, says);
}

static void expect_refusal(const char *script, const char *says)
{
    nn_outcome outcome = in_folder(script);
    expect_status(outcome, 2);
    expect_contains(outcome.err, says);
}

#define SOUND "$T/dumps/xnnpack "
#define PLANTED "$T/dumps/planted "

Test(diff_shards, of_sound_dumps)
{
    expect_success(
        "for i in 1 2; do nnref run $Q --random $i --dump d/$i >log; done; alike 2 $Q d " SOUND,
        "PASS");
}

Test(diff_shards, of_faulty_dumps_and_more_shards_than_dumps)
{
    expect_success("alike 5 $Q " SOUND PLANTED PLANTED, "FAIL");
    expect_success("alike 2 $Q " PLANTED SOUND "--ops 2-6 --exact", "FAIL");
}

Test(diff_shards, of_a_float_device_with_gaps_and_noise)
{
    expect_success("for i in 1 2 3; do nnref run $F --random $i --operands f16 --dump d/$i >log;"
                   "rm d/$i/manifest.json; done; rm d/2/t1[56].npy; alike 3 $F d",
                   "");
    expect_success("cp d/1/t18.npy d/3; alike 2 $F d", "FAIL");
}

Test(diff_shards, need_their_model)
{
    expect_refusal("cp $Q m; nnref diff m " SOUND "--shard 1/1 -o s; rm m; nnref merge s",
                   "--model FILE");
    expect_refusal("nnref merge s --model $F", "not the model");
    expect_success("nnref merge s --model $Q", "PASS");
}

Test(diff_shards, must_make_one_job)
{
    expect_refusal("nnref diff $Q " SOUND PLANTED "--shard 1/2 -o 1; nnref merge 1", "missing: 2");
    expect_refusal("nnref diff $Q " PLANTED SOUND "--shard 2/2 -o 2; nnref merge 1 2",
                   "other paths");
    expect_refusal("nnref diff $Q " SOUND PLANTED "--ops 1 --shard 2/2 -o 2; nnref merge 1 2",
                   "--ops 1");
    expect_refusal("nnref diff $Q " SOUND "--shard 1/1 --junit x", "give --junit to `nnref merge`");
    expect_refusal("nnref diff $Q " PLANTED "--shard 1/1 | sed s/faults/salts/ >3; nnref merge 3",
                   "\"faults\" is damaged");
}
