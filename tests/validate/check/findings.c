#include "tests/validate/check/findings.h"

#include <sys/stat.h>

json_t *report_of(const char *model, const char *flags)
{
    const char *arguments[32] = {built_path("nnref"), "check", model, "--json"};
    char *rest, *words = nn_arena_format(test_arena(), "%s", flags ? flags : "");
    size_t count = 4;
    for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        arguments[count++] = word;
    nn_outcome outcome = run_program(arguments);
    cr_assert(outcome.status == 0 || outcome.status == 1, "exit %d: %s", outcome.status,
              outcome.err);
    return parsed(outcome.out);
}

json_t *first_finding(json_t *report, const char *rule)
{
    json_t *findings = member(report, "findings");
    for (size_t k = 0; k < json_array_size(findings); k++)
        if (strcmp(text_at(json_array_get(findings, k), "rule"), rule) == 0)
            return json_array_get(findings, k);
    return NULL;
}

void expect_finding(expected_finding expected, const char *model)
{
    json_t *report = report_of(model, expected.flags), *findings = member(report, "findings");
    json_t *first = first_finding(report, expected.rule);
    cr_assert(first != NULL, "%s is not in %s", expected.rule, json_dumps(findings, 0));
    expect_contains(text_at(first, "message"), expected.says);
    cr_expect_str_eq(text_at(first, "severity"), expected.severity);
    for (size_t k = 0; k < json_array_size(findings); k++) {
        json_t *finding = json_array_get(findings, k);
        if (strcmp(text_at(finding, "rule"), expected.rule) == 0)
            cr_expect(json_is_integer(member(finding, "op")) &&
                          number_at(finding, "op") == expected.op,
                      "not at op %d: %s", expected.op, json_dumps(finding, 0));
    }
}

void expect_silence(const char *rule, const char *flags, const char *model)
{
    json_t *report = report_of(model, flags), *finding = first_finding(report, rule);
    cr_expect(finding == NULL, "%s", json_dumps(finding, 0));
    finding = first_finding(report, "invalid-model");
    cr_expect(finding == NULL, "%s", json_dumps(finding, 0));
}

const char *samples_flag(size_t samples, size_t elements, float (*value)(size_t sample, size_t i))
{
    static int made;
    const char *folder = nn_arena_format(test_arena(), "samples%d", made++);
    cr_assert(mkdir(scratch_path(folder), 0700) == 0);
    float *values = nn_arena_alloc(test_arena(), elements, sizeof *values);
    for (size_t sample = 0; sample < samples; sample++) {
        for (size_t i = 0; i < elements; i++)
            values[i] = value(sample, i);
        scratch_file(nn_arena_format(test_arena(), "%s/%03zu.bin", folder, sample), values,
                     elements * sizeof *values);
    }
    return nn_arena_format(test_arena(), "--inputs %s", scratch_path(folder));
}
