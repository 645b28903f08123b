/* Finds what is wrong with a model itself, and what a target would leave to the CPU.
 *
 *     nn_check_start, nn_check_sample for each sample, nn_check_finish, nn_check_free */
#ifndef NN_VALIDATE_CHECK_CHECK_H
#define NN_VALIDATE_CHECK_CHECK_H

#include "interp/rewrite.h"
#include "interp/runner.h"
#include "validate/check/target.h"

typedef enum { NN_SEVERITY_NOTE, NN_SEVERITY_WARNING, NN_SEVERITY_ERROR } nn_severity;
const char *nn_severity_name(nn_severity severity);

typedef struct nn_checker nn_checker;
typedef struct nn_layer_view nn_layer_view;

typedef enum {
    NN_FOR_ANY_TARGET,
    NN_FOR_SOME_TARGETS, /* those that list it */
    NN_FOR_FLOAT16,      /* where float layers run in float16 */
} nn_check_scope;

typedef struct {
    const char *slug;
    nn_severity severity; /* of most of its findings */
    nn_check_scope scope;
    const char *condition, *harm, *fix;

    /* A static rule has one of these. */
    nn_status (*graph)(nn_checker *);
    nn_status (*layer)(nn_checker *, const nn_layer_view *);
    /* Once for each tensor, at the layer that writes it or else first reads it. */
    nn_status (*tensor)(nn_checker *, const nn_layer_view *, int id);

    /* A rule on samples sees each layer's outputs after each run, and concludes after the last. */
    nn_status (*observe)(nn_checker *, const nn_layer_view *, int id);
    nn_status (*conclude)(nn_checker *, const nn_layer_view *, int id);

    /* Adds repairs for a layer that has a finding, if it can. May be NULL. */
    nn_status (*repair)(nn_checker *, const nn_layer_view *);
} nn_check_rule;

extern const nn_check_rule *const nn_check_rules[];
extern const size_t nn_check_rule_count;
/* The position in nn_check_rules, or -1. */
int nn_find_check_rule(const char *slug);

/* What a target's limit can be about. */
typedef struct {
    const char *name;
    const char *meaning;                                     /* completes "... is 5" */
    double (*of)(const nn_checker *, const nn_layer_view *); /* 0 where it does not apply */
} nn_measure;

/* Ends with a row of zeros. */
extern const nn_measure nn_measures[];
const nn_measure *nn_find_measure(const char *name);

typedef struct {
    const nn_check_rule *rule;
    nn_severity severity;
    size_t graph;
    const nn_layer *layer; /* NULL if it is about the whole model */
    const nn_value *value; /* NULL if it is about the whole layer */
    const char *message;
    bool repairable;
} nn_finding;

typedef struct {
    const nn_layer *layer;
    const nn_check_rule *rule;
    const char *reason;
} nn_fallback;

/* Of the entry graph. Layers that only make weights count for neither side, and nor do
 * conversions from and to float at the graph's edges. */
typedef struct {
    size_t npu_layers, npu_parts, hand_overs;
    double npu_multiply_adds, multiply_adds;
    nn_fallback *fallbacks;
    size_t fallback_count;
} nn_partition;

typedef struct {
    const nn_target *target; /* may be NULL */
    int feature_level;       /* 0 if none is chosen */
    const bool *ignored;     /* NULL, or by position in nn_check_rules */
    /* Samples run in float32. `precision`, or else the target's, is what they are compared with. */
    nn_plan_options plan;
    nn_run_options run;
} nn_check_options;

typedef struct {
    const nn_target *target;
    int feature_level;
    nn_finding *findings; /* the gravest first, then by rule, then by layer */
    size_t finding_count, samples;
    const nn_partition *partition; /* NULL unless the target has an operator table */
    nn_repair *repairs;            /* for the findings that are repairable */
    size_t repair_count;
} nn_check_report;

/* Applies the static rules. The model and what the options point at must outlive the checker. */
nn_status nn_check_start(const nn_model *model, const nn_check_options *options,
                         nn_checker **checker, nn_error *error);
/* Why no sample can be run, if that is a defect and the static rules have found an error to
 * explain it. Otherwise NULL. */
const char *nn_check_refusal(const nn_checker *checker);
/* Runs the model on one tensor for each input. Noise does not show whether an output is constant.
 */
nn_status nn_check_sample(nn_checker *checker, const nn_tensor *inputs, bool is_noise,
                          nn_error *error);
/* Call it once. The report lasts as long as the checker. */
nn_status nn_check_finish(nn_checker *checker, const nn_check_report **report, nn_error *error);
/* It takes NULL. */
void nn_check_free(nn_checker *checker);

/* How many findings are at least this grave. */
size_t nn_count_findings(const nn_check_report *report, nn_severity least);

#endif
