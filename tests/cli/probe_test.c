#include "tests/sketch.h"

/* The profile that `probe` finds for nnref under this one. */
static json_t *probed(const char *model, const char *secret, json_t **report)
{
    nn_outcome outcome = NNREF("probe", "--like", model, "--json", "-o", scratch_path("out"), "--",
                               built_path("nnref"), "runner", "--threads=1", "--profile",
                               scratch_json("secret.json", secret));
    cr_assert(outcome.status == 0, "%s", outcome.err);
    *report = parsed(outcome.out);
    return parsed(file_contents(scratch_path("out/profile.json"), NULL));
}

Test(probe, finds_the_rule_the_multiplier_and_the_accumulator)
{
    json_t *report;
    probed(sketch("x int8 1,8 s=0.1 z=-128; w int8 4,8 s=0.01 = 127,-20,5; y int8 1,4 s=0.4 z=3;"
                  "FULLY_CONNECTED@4 x w - -> y FullyConnected{};"),
           "{'integer': {'accumulator_bits': 22, 'overflow': 'saturate',"
           " 'rescale': [{'rule': 'single-even', 'multiplier_bits': 29}]}}",
           &report);
    cr_expect_str_eq(text_at(report, "families.0.arithmetic"),
                     "rule single-even, 29-bit multiplier, sums saturate at 22 bits");
    cr_expect_str_eq(text_at(report, "families.0.result"), "bit for bit");
}

static const char *float_layer(void)
{
    return sketch("x float32 1,8; w float32 4,8 = 0.3,-0.7,0.11; y float32 1,4;"
                  "FULLY_CONNECTED x w - -> y FullyConnected{};");
}

Test(probe, finds_fused_multiply_adds_their_order_and_flush_to_zero)
{
    json_t *report,
        *profile = probed(float_layer(),
                          "{'order': {'lanes': 4, 'join': 'tree', 'lane_accumulators': true},"
                          " 'real': {'product': 'exact', 'flush_subnormals': true}}",
                          &report);
    cr_expect(json_is_true(member(report, "bit_for_bit")));
    cr_expect_eq(number_at(profile, "order.lanes"), 4);
    cr_expect_str_eq(text_at(profile, "order.join"), "tree");
    cr_expect_str_eq(text_at(profile, "real.product"), "f64");
    cr_expect(json_is_true(member(profile, "real.flush_subnormals")));
}

Test(probe, a_runner_that_runs_nothing_gives_no_profile)
{
    nn_outcome outcome = NNREF("probe", "--like", float_layer(), "-o", scratch_path("out"), "--",
                               "sh", "-c", "echo no device; exit 1");
    expect_status(outcome, 2);
    expect_contains(outcome.err, "after printing \"no device\"");
    cr_expect_null(fopen(scratch_path("out/profile.json"), "r"));
}
