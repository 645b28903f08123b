#include "jobs/check.h"
#include "cli/inputs.h"
#include "cli/targets.h"
#include "formats/config/target_file.h"
#include "report/json.h"

#include <string.h>

static const nn_flag flags[] = {
    {"target", "NAME|FILE", "also check against a back end, and show what it leaves to the CPU"},
    {"feature-level", "N", "the target's feature level, such as NNAPI's 1 to 8"},
    {"assignment", "FILE", "Ryzen AI's assignment report or log: what really ran on the NPU"},
    {"ignore", "RULE,...", "switch rules off"},
    {"fail-on", "LEVEL", "what exits with 1: error, warning (the default) or note"},
    {"all", NULL, "list every finding, not the first few of each rule"},
    {"fix", NULL, "repair what can be repaired, and compare the two models' outputs"},
    {"output", "FILE", "where --fix writes the repaired model", 'o'},
    {"list-rules", NULL, "list the rules"},
    {"explain", "RULE", "describe a rule"},
    {"list-targets", NULL, "list the targets"},
    {"show-target", "NAME", "print a target as a file for --target"},
    {0},
};

static nn_status find_rule(nn_cli *cli, const char *slug, int *position)
{
    *position = nn_find_check_rule(slug);
    NN_REQUIRE(cli, *position >= 0,
               "there is no rule \"%s\"; `nnref check --list-rules` lists them", slug);
    return NN_OK;
}

/* ---- Questions about the rules and the targets ---- */

static nn_status print_rules_json(nn_cli *cli, size_t first, size_t end)
{
    json_t *report = nn_json_report(), *rules = json_array();
    for (size_t r = first; r < end; r++)
        nn_json_add(rules, nn_check_rule_json(nn_check_rules[r]));
    nn_json_set(report, "rules", rules);
    return nn_json_print(report, stdout, cli->error);
}

static nn_status list_rules(nn_cli *cli)
{
    if (nn_flag_given(cli, "json"))
        return print_rules_json(cli, 0, nn_check_rule_count);
    nn_print_check_rules(stdout);
    return NN_OK;
}

static nn_status explain(nn_cli *cli)
{
    int position;
    NN_TRY(find_rule(cli, nn_flag_text(cli, "explain"), &position));
    if (nn_flag_given(cli, "json"))
        return print_rules_json(cli, (size_t)position, (size_t)position + 1);
    nn_explain_check_rule(stdout, nn_check_rules[position]);
    return NN_OK;
}

static nn_status list_targets(nn_cli *cli)
{
    if (!nn_flag_given(cli, "json")) {
        nn_print_targets(stdout);
        return NN_OK;
    }
    json_t *report = nn_json_report(), *targets = json_array();
    for (const nn_target *const *target = nn_targets; *target; target++)
        nn_json_add(targets, nn_target_json(*target));
    nn_json_set(report, "targets", targets);
    return nn_json_print(report, stdout, cli->error);
}

static nn_status show_target(nn_cli *cli)
{
    const nn_target *target;
    NN_TRY(nn_cli_find_target(cli, nn_flag_text(cli, "show-target"), &target));
    return nn_json_print(nn_target_json(target), stdout, cli->error);
}

/* ---- Checking a model ---- */

static nn_status read_ignored(nn_cli *cli, const bool **result)
{
    bool *ignored;
    NN_NEW(cli->arena, cli->error, ignored, nn_check_rule_count);
    for (size_t k = 0; k < nn_flag_count(cli, "ignore"); k++)
        for (const char *list = nn_flag_at(cli, "ignore", k); *list; list += strspn(list, ", ")) {
            size_t span = strcspn(list, ", ");
            const char *slug = nn_arena_text(cli->arena, list, span);
            int position;
            if (!slug)
                return nn_out_of_memory(cli->error);
            NN_TRY(find_rule(cli, slug, &position));
            ignored[position] = true;
            list += span;
        }
    *result = ignored;
    return NN_OK;
}

static nn_status read_options(nn_cli *cli, nn_check_options *options)
{
    NN_TRY(nn_flag_target(cli, &options->target, &options->feature_level));
    return read_ignored(cli, &options->ignored);
}

static nn_status print_outcome(nn_cli *cli, const nn_check_outcome *outcome)
{
    if (nn_flag_given(cli, "json"))
        return nn_json_print(nn_check_json(outcome), stdout, cli->error);
    nn_check_style style = {nn_cli_has_colour(stdout), nn_flag_given(cli, "all")};
    nn_print_check(stdout, outcome, style);
    return NN_OK;
}

static nn_status check_model(nn_cli *cli)
{
    nn_check_request request = {cli->operands[0], .samples = nn_flag_text(cli, "inputs"),
                                .assignment = nn_flag_text(cli, "assignment")};
    nn_model_setup setup;
    nn_check_outcome outcome;
    int fail_on = NN_SEVERITY_WARNING;
    NN_TRY(nn_flag_choice(cli, "fail-on", "note|warning|error", &fail_on));
    NN_REQUIRE(cli, nn_flag_given(cli, "fix") || !nn_flag_given(cli, "output"),
               "-o names the file that --fix writes; add --fix");
    if (nn_flag_given(cli, "fix"))
        NN_TRY(nn_flag_output(cli, "FILE", &request.repaired));
    NN_TRY(nn_cli_model_setup(cli, request.path, &setup));
    request.model = setup.model;
    request.options = (nn_check_options){.plan = setup.planning, .run = setup.running};
    NN_TRY(read_options(cli, &request.options));
    NN_TRY(nn_cli_input_request(cli, &setup.planning, &request.inputs));
    NN_TRY(nn_check_job(cli->job, &request, &outcome));
    cli->has_findings = nn_count_findings(outcome.report, (nn_severity)fail_on) > 0;
    if (outcome.assignment && fail_on < NN_SEVERITY_ERROR)
        cli->has_findings |= nn_assignment_falls_back(outcome.assignment);
    return print_outcome(cli, &outcome);
}

static nn_status check(nn_cli *cli)
{
    static const struct {
        const char *flag;
        nn_status (*answer)(nn_cli *);
    } questions[] = {{"list-rules", list_rules},
                     {"explain", explain},
                     {"list-targets", list_targets},
                     {"show-target", show_target}};
    for (size_t k = 0; k < NN_LENGTH(questions); k++)
        if (nn_flag_given(cli, questions[k].flag)) {
            NN_REQUIRE(cli, cli->operand_count == 0, "--%s takes no model", questions[k].flag);
            return questions[k].answer(cli);
        }
    NN_REQUIRE(cli, cli->operand_count == 1, "name the model to check; see `nnref check --help`");
    return check_model(cli);
}

const nn_command nn_command_check = {
    .name = "check",
    .operands = "MODEL",
    .summary = "Find defects in a model's quantization, and what a target would leave to the CPU",
    .details = "Rules that need data run on --inputs, -i or --random.\n\n"
               "  nnref check model.tflite --target nnapi --feature-level 4 --inputs pictures/",
    .max_operands = 1,
    .flags = {flags, nn_sample_flags, nn_input_flags, nn_file_flags, nn_arithmetic_flags,
              nn_execution_flags, nn_json_flags},
    .run = check,
};
