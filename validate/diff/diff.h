/* Judges a back end's tensors layer by layer, each on the back end's own inputs to it.
 * docs/diff.md describes the tests. Layers and values are named by position in the entry graph. */
#ifndef NN_VALIDATE_DIFF_DIFF_H
#define NN_VALIDATE_DIFF_DIFF_H

#include "interp/runner.h"
#include "validate/diff/dump.h"

typedef struct {
    nn_plan_options planning; /* a profile or precision in it overrides what the dumps say */
    nn_run_options running;
    const bool *chosen; /* NULL, or a flag for each layer */
    bool exact;         /* any bit that differs from the profile's is a fault */
} nn_diff_options;

typedef enum { NN_VERDICT_PASS, NN_VERDICT_INCOMPLETE, NN_VERDICT_FAIL } nn_verdict;

/* From best to worst. Over several dumps, a layer has its worst. */
typedef enum {
    NN_LAYER_EXACT,
    NN_LAYER_ROUNDING,
    NN_LAYER_UNCHECKED,
    NN_LAYER_FAULT,
} nn_layer_status;

/* The test that a sound layer passed, from the strongest to the weakest. */
typedef enum {
    NN_BY_NOTHING,
    NN_BY_PROFILE,
    NN_BY_BOUNDS,
    NN_BY_TIES,
    NN_BY_WINOGRAD,
    NN_BY_SPREAD,
    NN_BY_FUSION, /* from here on, only an NPU's arithmetic passes */
    NN_BY_COARSE,
    NN_BY_NARROW_SUMS,
} nn_basis;

typedef struct {
    bool is_known;
    bool in_steps; /* otherwise a share of the tensor's largest magnitude */
    double max;
} nn_distance;

typedef struct {
    size_t layer;
    nn_layer_status status;
    nn_basis basis;
    nn_distance isolated;    /* 0 if exact, else from the unrounded result of its own inputs */
    nn_distance accumulated; /* from a whole run of the profile */
    const char *note;        /* why it is unchecked, or a limit of its pass; or NULL */
    bool is_dumped;
    bool idle_low, idle_high; /* its activation has this bound, and no value reached it */
    int accumulator_bits;     /* that its largest sum took, with the sign; 0 if not known */
} nn_layer_report;

typedef struct {
    size_t index; /* flat, in the layout of the model's file */
    uint64_t expected, actual;
    uint64_t distance; /* in last places */
    bool is_unwritten;
} nn_wrong_word;

enum { NN_WORDS_SHOWN = 8 };

/* The model's outputs with the fault, against those without it. */
typedef struct {
    nn_distance distance; /* in the output that moves most */
    int value;            /* that output */
    size_t changed, count;
    bool changes_class;
    size_t sound_class, faulty_class;
} nn_effect;

typedef struct {
    size_t dump;
    size_t layer;   /* the likeliest of `layers` */
    size_t *layers; /* all that lie between the dumped tensors */
    size_t layer_count;
    const char *cause;    /* a slug, or "unknown" */
    const char *evidence; /* a sentence without its full stop, starting with "op N" */

    int value; /* the tensor that shows the fault */
    bool in_accumulators;
    nn_tensor expected, actual; /* in the stored layout; the profile's result and the dump's */
    size_t differing;           /* elements in which they differ at all */
    nn_wrong_word words[NN_WORDS_SHOWN];
    size_t word_count;
    int word_bits;
    nn_effect effect;
} nn_fault;

typedef struct {
    const nn_graph *graph;
    const nn_dump *dumps;
    size_t dump_count;

    nn_verdict verdict;
    nn_layer_report *layers; /* the chosen ones, in running order */
    size_t layer_count, checked_count;
    nn_fault *faults; /* by the position of their layer, then by dump */
    size_t fault_count;

    bool exact;
    const char *profile;     /* that `exact` layers match */
    const char *arithmetic;  /* a profile that reproduces every sound layer, "coarse", or NULL */
    const char *other_match; /* with `exact`: another profile that reproduces the dumps, or NULL */
    bool may_be_cpu;         /* `arithmetic` is a CPU's, and nobody had said so */
    nn_format precision;
    nn_remarks notes;
    int next_cut; /* the layer whose output would tell most if it were dumped, or -1 */
} nn_diff_result;

/* The result lives in `arena`, and borrows from the model and the dumps. */
nn_status nn_diff(const nn_model *model, const nn_dump *dumps, size_t dump_count,
                  const nn_diff_options *options, nn_diff_result *result, nn_arena *arena,
                  nn_error *error);

/* Keeps the larger. Steps outrank shares. */
void nn_raise_distance(nn_distance *distance, nn_distance other);

const char *nn_verdict_name(nn_verdict verdict);
const char *nn_layer_status_name(nn_layer_status status);
/* NULL for NN_BY_NOTHING. */
const char *nn_basis_name(nn_basis basis);

/* "16,384", for sentences: nn_grouped(count).text */
typedef struct {
    char text[32];
} nn_grouped_label;
nn_grouped_label nn_grouped(size_t count);

nn_status nn_remark(nn_remarks *remarks, nn_arena *arena, nn_error *error, const char *format, ...)
    NN_PRINTF(4, 5);

#endif
