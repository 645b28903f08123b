/* What a dumped layer shows under one candidate arithmetic, reduced to a few numbers. */
#ifndef NN_VALIDATE_DIFF_EVIDENCE_RECORD_H
#define NN_VALIDATE_DIFF_EVIDENCE_RECORD_H

#include "validate/diff/evidence/distance.h"

/* The fields match the limits of nn_accuracy. Each is what is left of it beyond chance. */
typedef struct {
    size_t outside; /* values beyond their own bound */
    double spread, channel_spread;
    double bias, channel_bias;
    double gain, channel_gain;
} nn_residuals;

/* Plainly wrong tensors, which a test must reject if it is to mean anything. */
typedef enum { NN_ZEROS, NN_NOISE, NN_SHIFTED, NN_AMPLIFIED, NN_DECOY_COUNT } nn_decoy;
#define NN_DECOY_GAIN 0.15 /* what NN_AMPLIFIED adds, as a share of each value */

typedef struct {
    size_t count;      /* of values */
    size_t undefined;  /* of them, those that NaN in the inputs leaves untested */
    size_t unwritten;  /* words of the dump that hold no value */
    bool overflows;    /* float16 or fixed point ran out where float32 does not */
    const char *doubt; /* why a fit would not show that it is sound, or NULL */
    nn_residuals dump;
    struct {
        bool counts; /* it differs from the right tensor by more than the format's rounding */
        nn_residuals residuals;
    } decoys[NN_DECOY_COUNT];

    nn_distance largest;    /* error */
    nn_distance resolution; /* any larger error is beyond its bound, wherever it is */
    double squares;         /* of the errors */
    size_t output, worst;   /* where the largest error is */
} nn_evidence;

#endif
