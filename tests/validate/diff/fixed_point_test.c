/* diff on a fixed-point design that is simulated here in whole steps. */
#include "tests/onnx_writer.h"

#include <math.h>
#include <sys/stat.h>

enum { ROWS = 16, DEPTH = 6, UNITS = 4 };

typedef struct {
    bool wraps, drops_bias;
    int off_by; /* steps, in one value */
    size_t rows;
} design;

static const float weights[DEPTH][UNITS] = {
    {0.81F, -0.33F, 0.57F, 0.12F},  {-0.46F, 0.92F, 0.28F, -0.71F}, {0.19F, 0.64F, -0.88F, 0.39F},
    {0.73F, -0.15F, 0.41F, -0.52F}, {-0.27F, 0.36F, 0.95F, 0.68F},  {0.59F, -0.77F, -0.08F, 0.23F}};
static const float bias[UNITS] = {0.31F, -0.22F, 0.13F, 0.44F};

/* Inputs have 6 fraction bits and weights 5, both to the nearest. The rest has 8, rounded down. */
static nn_outcome diff_design(design d, const char *flag, const char *value)
{
    float x[ROWS][DEPTH], y[ROWS][UNITS];
    const char *list = "";
    size_t rows = d.rows ? d.rows : ROWS;
    for (size_t i = 0; i < NN_LENGTH(weights) * UNITS; i++)
        list = nn_arena_format(test_arena(), "%s%s%.2f", list, i ? "," : "",
                               weights[i / UNITS][i % UNITS]);
    for (size_t row = 0; row < rows; row++)
        for (size_t unit = 0; unit < UNITS; unit++) {
            double sum = d.drops_bias ? 0 : floor(bias[unit] * 256.0);
            for (size_t k = 0; k < DEPTH; k++) {
                x[row][k] = (float)(2 * sin((double)(row * 37 + k * k * 11) + 0.5));
                sum += floor(round(x[row][k] * 64.0) * round(weights[k][unit] * 32.0) / 8);
            }
            sum -= d.wraps ? 1024 * floor((sum + 512) / 1024) : 0;
            y[row][unit] = (float)(sum + (row == 1 && unit == 1 ? d.off_by : 0)) / 256;
        }
    const char *model =
        onnx_model("input x float32 %zu,6; const w float32 6,4 = %s; "
                   "const b float32 4 = 0.31,-0.22,0.13,0.44; Gemm x w b -> y; output y;",
                   rows, list);
    return NNREF("diff", model, scratch_file("y.bin", y, rows * sizeof *y), "-i",
                 scratch_file("x.bin", x, rows * sizeof *x), flag, value);
}

Test(diff_fixed_point, formats_that_give_every_bit_are_sound_and_can_be_saved)
{
    const char *saved = scratch_path("device.json");
    nn_outcome outcome = diff_design((design){0}, "--save-profile", saved);
    expect_status(outcome, 0);
    expect_contains(outcome.out, "fixed point with 8 fraction bits");
    expect_contains(file_contents(saved, NULL), "\"weights\": \"ap_fixed<37,32,AP_RND");
    outcome = diff_design((design){0}, "--profile", saved);
    expect_status(outcome, 0);
    outcome = diff_design((design){.off_by = 1}, "--profile", saved);
    expect_status(outcome, 1);
    expect_contains(outcome.out, "1 of its 64 values are off");
}

Test(diff_fixed_point, a_sum_that_wraps_fails_even_where_the_profile_predicts_it)
{
    const char *saved = scratch_path("device.json"), *const flags[] = {"--save-profile",
                                                                       "--profile"};
    for (size_t i = 0; i < NN_LENGTH(flags); i++) {
        nn_outcome outcome = diff_design((design){.wraps = true}, flags[i], saved);
        expect_status(outcome, 1);
        expect_contains(outcome.out, "wraps its sums at 2,");
        expect_contains(outcome.out, "(accumulator-wrapped)");
    }
}

Test(diff_fixed_point, no_format_excuses_a_bug)
{
    const design bugs[] = {{.drops_bias = true}, {.off_by = 2}, {.rows = 2, .off_by = 1}};
    for (size_t i = 0; i < NN_LENGTH(bugs); i++) {
        nn_outcome outcome = diff_design(bugs[i], NULL, NULL);
        expect_status(outcome, 1);
    }
}

/* Two layers, x + x and its negative. The first is rounded down to 8 fraction bits if it is fine,
 * and else exact; the second is rounded down to whole numbers. */
static nn_outcome diff_floored(bool first_is_fine, const char *flag, const char *value)
{
    enum { COUNT = 128 };
    float x[COUNT], h[COUNT], y[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        x[i] = (float)(1.5 * sin((double)(i * i) + 0.5));
        h[i] = first_is_fine ? floorf(2 * x[i] * 256) / 256 : 2 * x[i];
        y[i] = floorf(-h[i]);
    }
    const char *model =
        onnx_model("input x float32 %d; Add x x -> h; Neg h -> y; output y;", COUNT);
    mkdir(scratch_path("dump"), 0777);
    scratch_file("dump/x.bin", x, sizeof x);
    scratch_file("dump/h.bin", h, sizeof h);
    scratch_file("dump/y.bin", y, sizeof y);
    return NNREF("diff", model, scratch_path("dump"), flag, value);
}

Test(diff_fixed_point, a_format_that_loses_as_much_as_a_bug_must_be_given)
{
    const char *saved = scratch_path("device.json");
    nn_outcome outcome = diff_floored(false, NULL, NULL);
    expect_status(outcome, 1);
    expect_contains(outcome.out, "FAIL: op 1");
    outcome = diff_floored(true, "--save-profile", saved);
    expect_status(outcome, 1);
    expect_contains(outcome.out, "lose as much as a bug would");
    outcome = diff_floored(true, "--profile", saved);
    expect_status(outcome, 0);
}
