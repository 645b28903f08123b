/* A full disk, a closed pipe or a signal leaves no half-written output. */
#include "tests/sketch.h"

#include <signal.h>
#include <unistd.h>

/* Runs a script in the folder "out", where `nnref` is $N, and $F and $Q are the demo's models. */
static nn_outcome in_folder(const char *script)
{
    const char *whole = nn_arena_format(
        test_arena(),
        "N=$(realpath \"$0\") T=$PWD/testdata F=$PWD/testdata/digits_f32.tflite "
        "Q=$PWD/testdata/digits_int8.tflite; mkdir -p \"$1\" && cd \"$1\" && { %s\n}",
        script);
    return run_program(
        (const char *[]){"sh", "-c", whole, built_path("nnref"), scratch_path("out"), NULL});
}

static void expect_nothing_left(const char *after)
{
    const char *left = in_folder("ls -A").out;
    cr_assert(!*left, "%s left %s", after, left);
}

#define ONE_PICTURE "mkdir -p ../in; cp \"$T/images/3.png\" ../in; "

static const char *const writers[] = {
    "run \"$Q\" --random 1 --dump a/b",
    "diff \"$Q\" \"$T/dumps/xnnpack\" --csv a.csv --junit a.xml --html a.html",
    "export \"$Q\" --format mem -o a",
    "export \"$Q\" --sdk qnn --random 1 -o a",
    "expose \"$Q\" -o a.tflite",
    "extract \"$Q\" --ops 2 --random 1 -o a",
    "check ../broken.tflite --fix -o a.tflite",
    "compare \"$F\" \"$Q\" --inputs ../in --rank-inputs 0 --csv a.csv --html a.html",
    "compare \"$F\" \"$Q\" --inputs ../in --rank-inputs 0 --shard 1/1 -o a.json",
    "merge ../shard.json --csv a.csv --html a.html",
};

Test(whole_output, every_command_leaves_nothing_on_a_full_disk)
{
    const char *broken = sketch("x int8 1,4 s=0.5; w int8 600,4 s=0.25 = 1;"
                                "b int32 600 s=0.25 = 40; y int8 1,600 s=0.125;"
                                "FULLY_CONNECTED x w b -> y;");
    cr_assert(rename(broken, scratch_path("broken.tflite")) == 0);
    nn_outcome shard = in_folder(
        ONE_PICTURE "\"$N\" compare \"$F\" \"$Q\" --inputs ../in --shard 1/1 -o ../shard.json");
    expect_status(shard, 0);
    for (size_t i = 0; i < NN_LENGTH(writers); i++) {
        /* 2 KiB hold a .csv report, and not the page that goes with it. */
        nn_outcome outcome =
            in_folder(nn_arena_format(test_arena(), "ulimit -f 4; \"$N\" %s", writers[i]));
        expect_status(outcome, 2);
        expect_contains(outcome.err, "cannot write");
        expect_nothing_left(writers[i]);
    }
}

Test(whole_output, results_that_cannot_be_printed_are_trouble)
{
    const char *const scripts[] = {"\"$N\" info \"$Q\" >/dev/full",
                                   "\"$N\" info \"$Q\" --json >/dev/full", "\"$N\" ops >&-"};
    for (size_t i = 0; i < NN_LENGTH(scripts); i++) {
        nn_outcome outcome = in_folder(scripts[i]);
        expect_status(outcome, 2);
        expect_contains(outcome.err, "cannot write");
    }
}

Test(whole_output, a_closed_pipe_takes_the_unfinished_files_along)
{
    int ends[2];
    cr_assert(pipe(ends) == 0 && close(ends[0]) == 0);
    nn_outcome outcome = in_folder(nn_arena_format(
        test_arena(), "\"$N\" diff \"$Q\" \"$T/dumps/xnnpack\" --html a.html --csv /dev/fd/%d",
        ends[1]));
    cr_expect(outcome.status == 128 + SIGPIPE || strstr(outcome.err, "Broken pipe"), "%s",
              outcome.err);
    expect_nothing_left("diff");
}

/* The signal comes once nnref has opened its sample, which is a pipe; by then it has begun its
 * outputs. */
Test(whole_output, a_signal_takes_the_unfinished_files_along)
{
    const char *const commands[] = {"compare \"$F\" \"$Q\" --csv a.csv --html b/a.html",
                                    "export \"$Q\" --sdk qnn -o a/b"};
    for (size_t i = 0; i < NN_LENGTH(commands); i++) {
        nn_outcome outcome =
            in_folder(nn_arena_format(test_arena(),
                                      "mkdir -p ../in; rm -f ../in/x.txt; mkfifo ../in/x.txt;"
                                      "(exec 3>../in/x.txt; ls -A >../begun; kill -TERM $$) &"
                                      "exec \"$N\" %s --inputs ../in --threads 1",
                                      commands[i]));
        expect_status(outcome, -1);
        cr_expect(*file_contents(scratch_path("begun"), NULL));
        expect_nothing_left(commands[i]);
    }
}

Test(whole_output, messages_stay_out_of_files_when_stderr_is_closed)
{
    nn_outcome outcome = in_folder(
        ONE_PICTURE
        "\"$N\" compare \"$F\" \"$Q\" --inputs ../in --csv a.csv >/dev/null 2>&-; head -c 8 a.csv");
    cr_expect_str_eq(outcome.out, "op,type,");
}

Test(whole_output, two_reports_cannot_share_a_name)
{
    nn_outcome outcome = in_folder("\"$N\" diff \"$Q\" \"$T/dumps/xnnpack\" --csv a --junit a");
    expect_contains(outcome.err, "two outputs have this name");
    expect_nothing_left("diff");
}

Test(whole_output, no_command_deletes_a_model_or_what_it_reads)
{
    const char *const commands[] = {
        "run t/model.tflite -i t/in0.npy --dump t",
        "run \"$Q\" --random 1 --dump t",
        "export \"$Q\" --format mem -o t/",
        "export \"$Q\" --sdk qnn --random 1 -o t",
        "extract t/model.tflite --ops 0 --random 1 -o t",
        "extract link.tflite --ops 0 --random 1 -o t",
        "run \"$Q\" -i d/t0.npy --dump d",
        "export \"$Q\" --sdk rknn --inputs s -o s",
    };
    nn_outcome before = in_folder(
        "\"$N\" extract \"$Q\" --ops 1-4 --random 1 -o t && ln -s t/model.tflite link.tflite &&"
        "\"$N\" run \"$Q\" --random 1 --dump d && \"$N\" export \"$Q\" --sdk rknn --random 1 -o s");
    expect_status(before, 0);
    const char *listing = "find . -type f | sort | xargs cksum", *files = in_folder(listing).out;
    for (size_t i = 0; i < NN_LENGTH(commands); i++) {
        nn_outcome outcome = in_folder(nn_arena_format(test_arena(), "\"$N\" %s", commands[i]));
        expect_status(outcome, 2);
        cr_expect(strstr(outcome.err, "this command reads") ||
                      strstr(outcome.err, "nnref extract wrote"),
                  "%s", outcome.err);
        cr_expect_str_eq(in_folder(listing).out, files, "%s", commands[i]);
    }
}
