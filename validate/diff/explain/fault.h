/* A fault as reports show it. */
#ifndef NN_VALIDATE_DIFF_EXPLAIN_FAULT_H
#define NN_VALIDATE_DIFF_EXPLAIN_FAULT_H

#include "validate/diff/evidence/whole_run.h"

typedef struct {
    size_t index; /* flat, in the layout of the model's file */
    uint64_t expected, actual;
    uint64_t distance; /* in last places */
    bool is_unwritten;
} nn_wrong_word;

/* Real values. The outputs are the pair furthest apart near the input, or NaN if it has none. */
typedef struct {
    double input, right, dumped;
} nn_curve_point;

typedef struct {
    size_t channel, term;
    double right, used; /* as stored */
} nn_wrong_weight;

enum { NN_WORDS_SHOWN = 8, NN_RIVALS_SHOWN = 3 };

typedef struct {
    size_t dump;
    size_t first_step; /* from nn_diff_finish, if the dump is a step: the first that shows it */
    size_t layer;      /* the likeliest of `layers` */
    size_t *layers;    /* all that lie between the dumped tensors */
    size_t layer_count;
    const char *cause;    /* a slug, or "unknown" */
    const char *evidence; /* a sentence without its full stop, starting with "op N" */

    const char *rivals[NN_RIVALS_SHOWN]; /* slugs of causes that fit as well */
    size_t rival_count;
    bool is_settled_elsewhere; /* by another dump, whose evidence it has */

    int value; /* the tensor that shows the fault */
    bool in_accumulators;
    nn_tensor expected, actual; /* in the stored layout; the profile's result and the dump's */
    size_t differing;           /* elements in which they differ at all */
    nn_wrong_word words[NN_WORDS_SHOWN];
    size_t word_count;
    int word_bits;
    nn_curve_point *curve; /* of a function of one input, at even distances */
    size_t curve_count;
    nn_wrong_weight *weights;
    size_t weight_count;
    nn_distance isolated;
    nn_effect effect;
} nn_fault;

typedef struct {
    nn_fault *items;
    size_t count;
} nn_faults;

/* ---- words.c ---- */

/* Lists the fault's wrong words, as short ones if they have this precision, and adds it. */
nn_status nn_add_fault(nn_replay *replay, nn_fault *fault, const nn_dumped *dumped,
                       nn_format precision, nn_faults *faults);
/* "op 3 left 2 of 10 words unwritten, the first at index 8"; NULL if there is no memory. */
const char *nn_unwritten_evidence(nn_replay *replay, int op, const nn_dumped *dumped);

#endif
