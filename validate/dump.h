/* What a back end computed in one inference, matched to a model's values. */
#ifndef NN_VALIDATE_DUMP_H
#define NN_VALIDATE_DUMP_H

#include "interp/model.h"
#include "validate/remarks.h"

#include <math.h>

typedef struct {
    nn_tensor tensor;        /* in the value's type, scale and stored layout; no data if absent */
    const size_t *unwritten; /* positions in the file that hold no value, ascending */
    size_t unwritten_count;
    double absolute_error, relative_error; /* what printing floats as text has lost, or 0 */
} nn_dumped;

/* A language model's most likely token by the right logits, and by others. */
typedef struct {
    bool is_known;
    size_t right, chosen;
    double divergence; /* KL, of the others from the right ones, in nats; infinite for NaN */
} nn_token_choice;

static inline bool nn_changes_token(const nn_token_choice *c)
{
    return c->right != c->chosen || isinf(c->divergence);
}

static inline bool nn_is_worse_choice(const nn_token_choice *a, const nn_token_choice *b)
{
    return nn_changes_token(a) != nn_changes_token(b) ? nn_changes_token(a)
                                                      : a->divergence > b->divergence;
}

typedef struct {
    bool is_numbered; /* the dump is a step of a generation */
    size_t number;
    nn_token_choice choice; /* in a result: the dump's logits against those of a whole run */
} nn_step_info;

typedef struct {
    const char *name;        /* for reports; usually its path */
    nn_dumped *tensors;      /* by position in the entry graph's values */
    nn_dumped *accumulators; /* NULL, or int64 sums by the position of the layer's output */
    const nn_tensor *fed; /* NULL, or by graph input: what the user says the back end was given */
    nn_step_info step;

    /* What the dump says of itself; unset or NULL where it does not. */
    nn_format precision;
    const char *profile, *backend;
    nn_remarks warnings; /* from its capture, such as that the work fell back to the CPU */

    nn_remarks assumptions; /* conventions that the reader had to assume */
    nn_remarks ignored;     /* tensors that are known to be no part of the model */
    nn_remarks unmatched;   /* other tensors without a place; they rule out a pass */
} nn_dump;

/* A value as the dump has it, or as the user fed it; else NULL. */
static inline const nn_tensor *nn_dump_tensor(const nn_dump *dump, const nn_graph *graph, int id)
{
    if (id == NN_OMITTED)
        return NULL;
    if (dump->tensors[id].tensor.data)
        return &dump->tensors[id].tensor;
    for (size_t i = 0; dump->fed && i < graph->inputs.count; i++)
        if (graph->inputs.id[i] == id && dump->fed[i].data)
            return &dump->fed[i];
    return NULL;
}

#endif
