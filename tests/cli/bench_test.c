#include "tests/support.h"

#include <jansson.h>

/* 2 rows of 3 inputs, for 4 units: 24 multiply-adds. */
static const char *dense_model(void)
{
    scratch_text("w.csv", "1,2,3\n4,5,6\n7,8,9\n1,0,1\n");
    return scratch_json("dense.json",
                        "{'inputs': [{'name': 'x', 'shape': [2, 3]}],"
                        " 'layers': [{'op': 'FULLY_CONNECTED', 'name': 'y', 'weights': 'w.csv'},"
                        "            {'op': 'RELU', 'name': 'z'}]}");
}

Test(bench, reports_times_and_work_as_json)
{
    nn_outcome outcome =
        NNREF("bench", dense_model(), "--runs", "5", "--layers", "--json", "--isa", "plain");
    expect_status(outcome, 0);
    json_t *report = json_loads(outcome.out, 0, NULL);
    double median, least;
    int runs, whole, first, second;
    const char *kernel, *type;
    cr_assert_eq(json_unpack(report, "{s:F,s:F,s:i,s:i,s:[{s:i,s:s},{s:i,s:s}!]}", "median_ms",
                             &median, "min_ms", &least, "runs", &runs, "multiply_adds", &whole,
                             "layers", "multiply_adds", &first, "kernel", &kernel, "multiply_adds",
                             &second, "type", &type),
                 0, "%s", outcome.out);
    cr_expect(least <= median && runs == 5);
    cr_expect(whole == 24 && first == 24 && second == 0);
    cr_expect_str_eq(kernel, "plain");
    cr_expect_str_eq(type, "RELU");
    json_decref(report);
}

Test(bench, takes_input_files_and_refuses_no_runs)
{
    const char *model = dense_model(), *x = scratch_text("x.txt", "1 2 3 4 5 6");
    expect_contains(NNREF("bench", model, "-i", x, "--runs", "1", "--threads", "2").out,
                    "of 1 run on 2 threads");
    nn_outcome none = NNREF("bench", model, "--runs", "0");
    expect_status(none, 2);
    expect_contains(none.err, "--runs takes a whole number from 1");
}

Test(bench, takes_its_threads_from_the_affinity_mask)
{
    const char *pin = "taskset -c \"$(taskset -pc $$ | sed 's/.*: //; s/[-,].*//')\" \"$@\"";
    nn_outcome pinned =
        run_program((const char *[]){"/bin/sh", "-c", pin, "sh", built_path("nnref"), "bench",
                                     dense_model(), "--runs", "1", NULL});
    expect_contains(pinned.out, "on 1 thread (");
}
