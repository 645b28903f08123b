/* Layers that pick among their values. Of equal ones, a back end may pick any. */
#ifndef NN_VALIDATE_DIFF_EVIDENCE_TIES_H
#define NN_VALIDATE_DIFF_EVIDENCE_TIES_H

#include "validate/diff/evidence/span.h"

typedef enum {
    NN_NO_PICKS,    /* the layer makes none, or they are not dumped */
    NN_EQUAL_PICKS, /* of values equal to the profile's picks */
    NN_TIED_PICKS,  /* they part from the profile's at a tie, and the rest follows from that */
    NN_OTHER_PICKS,
} nn_picks;

/* `results` are the profile's. */
nn_status nn_compare_picks(const nn_layer_span *span, const nn_layer_call *call,
                           const nn_tensor *results, nn_arena *arena, nn_picks *picks);

#endif
