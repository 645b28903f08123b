/* Whether a layer's evidence fits a device's accuracy. It runs no kernel and knows no cause. */
#ifndef NN_VALIDATE_DIFF_JUDGE_JUDGE_H
#define NN_VALIDATE_DIFF_JUDGE_JUDGE_H

#include "quant/accuracy.h"
#include "validate/diff/evidence/record.h"

typedef enum { NN_SOUND, NN_UNCHECKED, NN_FAULTY } nn_ruling;

typedef struct {
    nn_ruling outcome;
    const char *reason;     /* unless it is sound: a clause about "it" */
    nn_distance resolution; /* the smallest error that is certain to be caught */
    bool is_unexercised;    /* no plainly wrong tensor differs from the right one */
} nn_finding;

nn_finding nn_judge(const nn_evidence *layer, const nn_accuracy *allowed);

/* The test that the residuals fail, or NULL. */
const char *nn_failed_test(const nn_residuals *residuals, const nn_accuracy *allowed);

#endif
