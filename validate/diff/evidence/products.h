/* Most of a quantized model's values come from weighted layers, whose sums are exact. Away from a
 * tie every legal rule rounds a sum alike, so one pass settles nearly all values for all profiles,
 * and the rules are tried only on the rest. */
#ifndef NN_VALIDATE_DIFF_EVIDENCE_PRODUCTS_H
#define NN_VALIDATE_DIFF_EVIDENCE_PRODUCTS_H

#include "validate/diff/evidence/call.h"
#include "validate/diff/evidence/record.h"

typedef struct {
    nn_sums sums;
    const nn_tensor *actual;
    size_t *doubtful; /* the elements at which legal rules can differ, and the wrong ones */
    size_t doubtful_count;
    int bits;             /* that the largest sum takes, with its sign */
    nn_evidence evidence; /* under exact arithmetic, without decoys */
} nn_screened;

nn_status nn_screen_products(const nn_layer_call *call, const nn_tensor *actual, nn_arena *arena,
                             nn_screened *products);
/* For a profile whose sums are exact. NN_UNSUPPORTED if it does not rescale them. */
nn_status nn_products_match(const nn_screened *products, const nn_profile *profile, nn_arena *arena,
                            nn_error *error, bool *matches);

#endif
