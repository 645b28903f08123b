#include "tests/validate/check/findings.h"

#include "validate/check/check.h"

#include <sys/stat.h>

#define DENSE_LAYER                                                                                \
    INT8_INPUT("1,4", "s=0.5")                                                                     \
    "w int8 2,4 s=0.25 = %s; b int32 2 s=%s = 40; y int8 1,2 s=4;"                                 \
    "FULLY_CONNECTED x w b -> y " DENSE ";"

Test(check_command, the_exit_status_follows_fail_on)
{
    const char *note = sketch(DENSE_LAYER, "99,99,99,99,0,0,0,0", "0.125");
    const char *warning = sketch(DENSE_LAYER, "-128", "0.125");
    const char *error = sketch(DENSE_LAYER, "99", "0.25");
    cr_expect_eq(NNREF("check", note).status, 0);
    cr_expect_eq(NNREF("check", note, "--fail-on", "note").status, 1);
    cr_expect_eq(NNREF("check", warning).status, 1);
    cr_expect_eq(NNREF("check", warning, "--fail-on", "error").status, 0);
    cr_expect_eq(NNREF("check", error, "--fail-on", "error").status, 1);
    cr_expect_eq(NNREF("check", error, "--ignore", "zero-channel,bias-scale").status, 0);
}

Test(check_command, a_finding_names_the_layer_the_numbers_the_harm_and_the_fix)
{
    const char *out = NNREF("check", sketch(DENSE_LAYER, "99", "0.25")).out;
    expect_contains(out, "error bias-scale\n  op 1 FULLY_CONNECTED \"y\", tensor 3: ");
    expect_contains(out, "has 0.25, where input scale x weight scale is 0.125");
    expect_contains(out, "harm: NNAPI refuses");
    expect_contains(out, "fix:  Requantize the bias");
    expect_contains(out, "1 error, 0 warnings, 0 notes");
}

Test(check_command, repeats_are_grouped)
{
    const char *text = "t0 float32 4;";
    for (int k = 0; k < 8; k++)
        text = nn_arena_format(test_arena(), "%s t%d float32 4; TANH t%d -> t%d;", text, k + 1, k,
                               k + 1);
    const char *model = sketch("%s", text);
    const char *out = NNREF("check", model, "--target", "nnapi").out;
    expect_contains(out, "warning float-on-npu, 8 times");
    expect_contains(out, "and 3 more, which --all lists");
    cr_expect_null(strstr(out, "op 7 TANH \"t8\""));
    expect_contains(NNREF("check", model, "--target", "nnapi", "--all").out, "op 7 TANH \"t8\"");
}

Test(check_command, every_rule_is_listed_explained_and_in_the_manual)
{
    const char *list = NNREF("check", "--list-rules").out;
    const char *manual = file_contents("docs/check.md", NULL);
    for (size_t r = 0; r < nn_check_rule_count; r++) {
        const nn_check_rule *rule = nn_check_rules[r];
        expect_contains(list, rule->slug);
        const char *row = nn_arena_format(test_arena(), "| `%s` | %s |", rule->slug,
                                          nn_severity_name(rule->severity));
        cr_expect(strstr(manual, row), "docs/check.md lacks %s", row);
    }
    expect_contains(NNREF("check", "--explain", "pad-channels").out, "when: A PAD of rank 4");
    expect_contains(NNREF("check", "--explain", "pad-channels").out, "for:  nnapi");
}

static void expect_trouble(nn_outcome outcome, const char *message)
{
    expect_status(outcome, 2);
    expect_contains(outcome.err, message);
    cr_expect_str_empty(outcome.out);
}

Test(check_command, bad_requests_are_trouble)
{
    const char *model = sketch(DENSE_LAYER, "99", "0.125");
    expect_trouble(NNREF("check"), "name the model");
    expect_trouble(NNREF("check", model, "--ignore", "bias"), "no rule \"bias\"");
    expect_trouble(NNREF("check", model, "--target", "tpu"), "neither a target nor a file");
    expect_trouble(NNREF("check", model, "--feature-level", "3"), "needs a target that has levels");
    expect_trouble(NNREF("check", model, "--target", "nnapi", "--feature-level", "29"), "1 to 8");
    expect_trouble(NNREF("check", model, "--fix"), "-o FILE");
    expect_trouble(NNREF("check", model, "-o", scratch_path("x")), "add --fix");
}

Test(check_command, an_unreadable_sample_is_skipped_counted_and_named)
{
    const char *model = sketch(DENSE_LAYER, "99", "0.125"), *folder = scratch_path("samples");
    cr_assert(mkdir(folder, 0700) == 0);
    scratch_text("samples/broken.png", "no picture");
    nn_outcome outcome = NNREF("check", model, "--inputs", folder);
    expect_trouble(outcome, "none of its 1 files can be read");

    scratch_file("samples/good.bin", (float[]){1, -2, 3, 0}, 4 * sizeof(float));
    json_t *report = parsed(NNREF("check", model, "--inputs", folder, "--json").out);
    cr_expect_eq(number_at(report, "samples.count"), 1);
    expect_contains(text_at(report, "samples.skipped.0.file"), "broken.png");
}

Test(check_command, a_model_that_cannot_run_is_still_explained)
{
    nn_outcome outcome =
        NNREF("check", sketch("x float32 4; y int8 4 s=nan; QUANTIZE x -> y;"), "--random", "1");
    expect_status(outcome, 1);
    expect_contains(outcome.out, "error zero-scale");
    expect_contains(outcome.out, "The samples were not run");
}

Test(check_command, every_target_survives_being_written_and_read)
{
    for (const nn_target *const *target = nn_targets; *target; target++) {
        const char *text = NNREF("check", "--show-target", (*target)->name).out;
        nn_outcome again = NNREF("check", "--show-target", scratch_text("target.json", text));
        expect_status(again, 0);
        cr_expect_str_eq(again.out, text);
    }
}

Test(check_command, a_users_own_target)
{
    const char *path = scratch_text(
        "mine.json", "{\"name\": \"mine\", \"operators\": [{\"names\": [\"FULLY_CONNECTED\"]}],"
                     "\"limits\": [{\"measure\": \"depth\", \"max\": 3}]}");
    const char *flags = nn_arena_format(test_arena(), "--target %s", path);
    expect_finding((expected_finding){"op-limits", "warning", 1, "last axis is 4", flags},
                   sketch(DENSE_LAYER, "99", "0.125"));
    expect_finding((expected_finding){"unsupported-op", "warning", 1, "no RELU", flags},
                   sketch(INT8_INPUT("2", "s=1") "y int8 2 s=1; RELU x -> y;"));
}

Test(check_command, a_broken_target_is_refused_with_its_place)
{
    const char *cases[][2] = {
        {"{}", "\"name\" is missing"},
        {"{\"name\": \"a\", \"ops\": []}", "ops"},
        {"{\"name\": \"a\", \"rules\": [\"typo\"]}", "no rule \"typo\""},
        {"{\"name\": \"a\", \"operators\": [{\"names\": \"ADD\"}]}",
         "operators[0]: \"names\" must"},
        {"{\"name\": \"a\", \"operators\": [{\"names\": [], \"types\": [\"i8\"]}]}", "no type"},
        {"{\"name\": \"a\", \"limits\": [{\"measure\": \"size\", \"max\": 1}]}", "no measure"},
        {"{\"name\": \"a\", \"limits\": [{\"measure\": \"rank\"}]}", "limits[0]: \"max\""},
    };
    for (size_t k = 0; k < NN_LENGTH(cases); k++)
        expect_trouble(NNREF("check", "--show-target", scratch_text("t.json", cases[k][0])),
                       cases[k][1]);
}
