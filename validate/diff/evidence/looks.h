/* First looks at several spans side by side. A language model has hundreds of layers of a middle
 * size, in which what follows the kernels would otherwise keep all but one core idle. */
#ifndef NN_VALIDATE_DIFF_EVIDENCE_LOOKS_H
#define NN_VALIDATE_DIFF_EVIDENCE_LOOKS_H

#include "validate/diff/evidence/evidence.h"

enum { NN_MOST_LOOKS = 64 };

typedef struct {
    nn_layer_span *span;
    nn_first_look *look;
} nn_wanted_look;

/* How many spans to look at together, after this many. It does not depend on the threads, so
 * neither does any result. */
size_t nn_looks_at_once(const nn_replay *replay, size_t done);

/* As nn_look_at for each. All start from what the replay knows of the profiles now. */
nn_status nn_look_at_all(nn_replay *replay, const nn_wanted_look *wanted, size_t count);

#endif
