/* What a diff finds. Layers and values are named by position in the entry graph. */
#ifndef NN_VALIDATE_DIFF_RESULT_H
#define NN_VALIDATE_DIFF_RESULT_H

#include "validate/diff/explain/fault.h"
#include "validate/diff/infer/inference.h"

typedef enum { NN_VERDICT_PASS, NN_VERDICT_INCOMPLETE, NN_VERDICT_FAIL } nn_verdict;

/* From best to worst. Over several dumps, a layer has its worst. */
typedef enum {
    NN_LAYER_EXACT,
    NN_LAYER_ROUNDING,
    NN_LAYER_NOT_COMPUTED, /* the device fused it into its readers, which are sound */
    NN_LAYER_UNCHECKED,
    NN_LAYER_FAULT,
} nn_layer_status;

typedef struct {
    size_t layer;
    nn_layer_status status;
    nn_basis basis;
    nn_distance isolated;    /* 0 if exact, else from the unrounded result of its own inputs */
    nn_distance accumulated; /* from a whole run of the profile */
    nn_distance resolution;  /* the smallest error that its test was certain to catch */
    const char *note;        /* why it is unchecked, or a limit of its pass; or NULL */
    bool is_dumped;
    bool is_cleared;          /* it is sound in at least one dump */
    bool can_be_cut;          /* the model can be cut after it */
    bool idle_low, idle_high; /* its activation has this bound, and no value reached it */
    bool is_constant;         /* its right result is one value throughout */
    int accumulator_bits;     /* that its largest sum took, with the sign; 0 if not known */
    nn_row_set needs,
        refutes; /* the arithmetics that it needs in some dump, and rules out in some */
} nn_layer_report;

/* Faults that share a cause. Each that is `unknown` stands alone. */
typedef struct {
    const char *cause;
    size_t *layers, layer_count;
    const nn_fault *worst;
} nn_fault_group;

typedef struct {
    const nn_graph *graph;
    nn_dump *dumps; /* without their tensors */
    size_t dump_count;

    nn_layer_report *layers; /* in running order: all of them, and once finished the chosen ones */
    size_t layer_count;
    nn_fault *faults; /* once finished, by the position of their layer, then by dump */
    size_t fault_count;
    bool has_gaps; /* something was dumped and could not be judged */

    bool exact;
    const char *profile;     /* that `exact` layers match */
    const char *arithmetic;  /* a profile that reproduces every sound layer, "coarse", or NULL */
    const char *other_match; /* with `exact`: another profile that reproduces the dumps, or NULL */
    bool may_be_cpu;         /* `arithmetic` is a CPU's, and nobody had said so */
    nn_format precision;
    nn_device device;     /* what the layers needed beyond exact arithmetic */
    nn_fixed_rules fixed; /* of the first dump that is in fixed point */
    double noise;         /* of the dumped outputs against a whole run, as in nn_effect; or NaN */
    nn_remarks notes;

    /* From nn_diff_finish. */
    nn_verdict verdict;
    size_t checked_count;
    const nn_fault *worst_fault; /* the one that moves the outputs most, or NULL */
    const nn_fault *first_fault; /* of the earliest step, and then of the earliest layer; or NULL */
    nn_fault_group *groups;      /* the worst first */
    size_t group_count;
    const nn_layer_report *weakest; /* the sound layer with the coarsest resolution, or NULL */
    int next_cut; /* the layer whose output would tell most if it were dumped, or -1 */
} nn_diff_result;

/* Adds a copy of an unfinished result to `total`, which starts as all zeros. Only the worst faults
 * keep their tensors, so memory does not grow with the dumps' size. */
nn_status nn_diff_merge(nn_diff_result *total, const nn_diff_result *more, nn_arena *arena,
                        nn_error *error);
/* `chosen` is NULL, or a flag for each layer. */
nn_status nn_diff_finish(nn_diff_result *result, const bool *chosen, nn_arena *arena,
                         nn_error *error);

/* Layers that are constant, or that no output depends on, do not count. */
bool nn_has_judged_a_layer(const nn_diff_result *result);

static inline bool nn_is_sound(nn_layer_status status)
{
    return status <= NN_LAYER_NOT_COMPUTED;
}

const char *nn_verdict_name(nn_verdict verdict);
const char *nn_layer_status_name(nn_layer_status status);
/* NULL for NN_BY_NOTHING. */
const char *nn_basis_name(nn_basis basis);

#endif
