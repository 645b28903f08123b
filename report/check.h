/* The reports of `nnref check`. */
#ifndef NN_REPORT_CHECK_H
#define NN_REPORT_CHECK_H

#include "formats/config/assignment_file.h"
#include "validate/check/check.h"
#include "validate/check/movement.h"

#include <jansson.h>
#include <stdio.h>

/* What came of --fix. */
typedef struct {
    const char *path;       /* NULL if there was nothing to repair */
    const char *unmeasured; /* why the two models were not compared, or NULL */
    const nn_movement *movements;
    size_t output_count, runs;
    bool on_noise;
    size_t errors_left, warnings_left; /* by the static rules */
} nn_fix_outcome;

typedef struct {
    const char *path, *reason;
} nn_skipped_sample;

typedef struct {
    const nn_check_report *report;
    const char *unsampled; /* why the model could not be run on the samples, or NULL */
    nn_skipped_sample *skipped;
    size_t skipped_count;
    const nn_fix_outcome *fix;       /* NULL without --fix */
    const nn_assignment *assignment; /* NULL without --assignment */
} nn_check_outcome;

typedef struct {
    bool colour;
    bool all; /* lists every finding of a rule, not only the first few */
} nn_check_style;

void nn_print_check(FILE *stream, const nn_check_outcome *outcome, nn_check_style style);
json_t *nn_check_json(const nn_check_outcome *outcome);

void nn_print_assignment(FILE *stream, const nn_assignment *assignment, nn_check_style style);
json_t *nn_assignment_json(const nn_assignment *assignment);

void nn_print_check_rules(FILE *stream);
void nn_explain_check_rule(FILE *stream, const nn_check_rule *rule);
json_t *nn_check_rule_json(const nn_check_rule *rule);
void nn_print_targets(FILE *stream);

/* Prints `label` and then a paragraph, whose later lines line up with its first. */
void nn_print_wrapped(FILE *stream, const char *label, const char *text);

#endif
