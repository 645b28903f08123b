/* The lists of rules and targets. */
#include "report/check.h"

#include "report/json.h"

static bool is_for(const nn_check_rule *rule, const nn_target *target)
{
    return rule->scope == NN_FOR_FLOAT16 ? target->floats == NN_FORMAT_F16
                                         : nn_words_have(target->rules, rule->slug);
}

static void print_needs(FILE *stream, const nn_check_rule *rule)
{
    static const char *const scopes[] = {"any target", "some targets", "float16"};
    fprintf(stream, "%s%s%s", scopes[rule->scope], rule->conclude ? ", with --inputs" : "",
            rule->repair ? "; --fix repairs it" : "");
}

void nn_print_check_rules(FILE *stream)
{
    for (size_t r = 0; r < nn_check_rule_count; r++) {
        const nn_check_rule *rule = nn_check_rules[r];
        fprintf(stream, "%-23s %-9s", rule->slug, nn_severity_name(rule->severity));
        print_needs(stream, rule);
        fputc('\n', stream);
    }
}

void nn_explain_check_rule(FILE *stream, const nn_check_rule *rule)
{
    fprintf(stream, "%s %s: ", nn_severity_name(rule->severity), rule->slug);
    print_needs(stream, rule);
    fputc('\n', stream);
    nn_print_wrapped(stream, "  when: ", rule->condition);
    nn_print_wrapped(stream, "  harm: ", rule->harm);
    nn_print_wrapped(stream, "  fix:  ", rule->fix);
    if (rule->scope == NN_FOR_ANY_TARGET)
        return;
    fputs("  for: ", stream);
    for (const nn_target *const *target = nn_targets; *target; target++)
        if (is_for(rule, *target))
            fprintf(stream, " %s", (*target)->name);
    fputs(rule->scope == NN_FOR_FLOAT16 ? ", and --precision f16\n" : "\n", stream);
}

json_t *nn_check_rule_json(const nn_check_rule *rule)
{
    json_t *targets = rule->scope == NN_FOR_ANY_TARGET ? json_null() : json_array();
    for (const nn_target *const *target = nn_targets; json_is_array(targets) && *target; target++)
        if (is_for(rule, *target))
            nn_json_add(targets, json_string((*target)->name));
    return json_pack("{ss ss so sb sb ss ss ss}", "rule", rule->slug, "severity",
                     nn_severity_name(rule->severity), "targets", targets, "needs_inputs",
                     rule->conclude != NULL, "repairable", rule->repair != NULL, "condition",
                     rule->condition, "harm", rule->harm, "fix", rule->fix);
}

void nn_print_targets(FILE *stream)
{
    for (const nn_target *const *target = nn_targets; *target; target++) {
        fprintf(stream, "%-16s%s\n", (*target)->name, (*target)->summary);
        nn_print_wrapped(stream, "                ", (*target)->evidence);
    }
    fputs("\nWhat the limits in a target's file can measure:\n", stream);
    for (const nn_measure *measure = nn_measures; measure->name; measure++)
        fprintf(stream, "  %-22s%s\n", measure->name, measure->meaning);
}
