/* The first stage of diff: what a span's dumped tensors show. It decides nothing. */
#ifndef NN_VALIDATE_DIFF_EVIDENCE_EVIDENCE_H
#define NN_VALIDATE_DIFF_EVIDENCE_EVIDENCE_H

#include "validate/diff/evidence/fusion.h"
#include "validate/diff/evidence/record.h"
#include "validate/diff/evidence/ties.h"

/* What there is to compare a span with. */
typedef enum {
    NN_HAS_NOTHING, /* it cannot be run; see its `gap` */
    NN_HAS_BITS,    /* only the profile's result, which it has to equal */
    NN_HAS_RESULTS, /* only the profile's result, and it rounds too often for any bound */
    NN_HAS_PICKS,
    NN_HAS_BOUNDS,
    NN_HAS_SPREAD, /* it hides roundings; see spread.h */
} nn_comparison_kind;

typedef struct {
    nn_comparison_kind comparison;
    nn_picks picks;
    nn_evidence evidence;     /* under exact arithmetic; with bounds, or where a profile matches */
    nn_distance from_profile; /* unknown where sums were compared instead */
    size_t differing;         /* values that are not the profile's, in steps */
    double equal_share;       /* of a span's values, those that equal the profile's */
    int accumulator_bits;     /* that its largest sum took, with the sign; 0 if not known */
} nn_first_look;

/* Tries profile 0 and those that no layer has refuted, and measures under exact arithmetic. */
nn_status nn_look_at(nn_layer_span *span, nn_first_look *look);

/* One way for a layer with bounds to have been computed. */
typedef struct {
    const nn_accuracy *accuracy;
    const nn_fusion *fusion;     /* or NULL */
    const nn_row_sample *sample; /* or NULL; with one, there are no decoys and no means */
    /* With a fusion: a bit for each input that is known only to half a step, even unrounded. */
    unsigned unknown_inputs;
} nn_candidate;

nn_status nn_evidence_under(const nn_layer_span *span, nn_candidate candidate,
                            nn_evidence *evidence);
/* Against the profile's result, give or take the accuracy's `steps` or `of_range`. */
nn_status nn_evidence_near(const nn_layer_span *span, const nn_accuracy *accuracy,
                           nn_evidence *evidence);

/* Up to `enough`, how many values are free to move: not at 0 or a limit, and not in a flat area. */
size_t nn_free_values(const nn_tensor *tensor, size_t enough);

#endif
