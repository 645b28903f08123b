/* What a back end computed in one inference, matched to a model's values. */
#ifndef NN_VALIDATE_DUMP_H
#define NN_VALIDATE_DUMP_H

#include "interp/model.h"
#include "validate/remarks.h"

typedef struct {
    nn_tensor tensor;        /* in the value's type, scale and stored layout; no data if absent */
    const size_t *unwritten; /* positions in the file that hold no value, ascending */
    size_t unwritten_count;
    double absolute_error, relative_error; /* what printing floats as text has lost, or 0 */
} nn_dumped;

typedef struct {
    const char *name;        /* for reports; usually its path */
    nn_dumped *tensors;      /* by position in the entry graph's values */
    nn_dumped *accumulators; /* NULL, or int64 sums by the position of the layer's output */
    const nn_tensor *fed; /* NULL, or by graph input: what the user says the back end was given */

    /* What the dump says of itself; unset or NULL where it does not. */
    nn_format precision;
    const char *profile, *backend;
    nn_remarks warnings; /* from its capture, such as that the work fell back to the CPU */

    nn_remarks assumptions; /* conventions that the reader had to assume */
    nn_remarks ignored;     /* tensors that are known to be no part of the model */
    nn_remarks unmatched;   /* other tensors without a place; they rule out a pass */
} nn_dump;

#endif
