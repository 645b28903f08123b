/* Finding a fault's cause: the suspect layer is recomputed under each known bug, and a bug is named
 * only if that explains the dump. A cause is one function, and one row in causes/causes.inc. */
#ifndef NN_VALIDATE_DIFF_INQUIRY_H
#define NN_VALIDATE_DIFF_INQUIRY_H

#include "validate/diff/judge.h"

typedef struct nn_inquiry nn_inquiry;

typedef struct {
    const char *slug;
    void (*propose)(nn_inquiry *);
    bool
        is_fitted; /* it takes a parameter from the data, so it cannot show that there is a fault */
} nn_cause;

/* Where two causes explain a fault equally well, the earlier one is named. */
extern const nn_cause nn_causes[];
extern const size_t nn_cause_count;

typedef struct {
    const nn_cause *cause; /* NULL if none explains the dump */
    size_t layer;          /* the likeliest, also without a cause */
    char evidence[400];
} nn_finding;

struct nn_inquiry {
    /* What a cause looks at. */
    const nn_op *op;
    nn_variant operands;      /* copy it, change the copy, and recompute or weigh that */
    const nn_estimate *sound; /* what the suspect should give */
    const nn_tensor *actual;  /* what it gave; NULL if that is not dumped */
    bool reads_fed_input;     /* its input is the user's word, not the dump's */
    nn_arena *arena;          /* lasts until the cause returns */
    nn_error *error;

    /* The rest is not for causes. */
    const nn_trial *trial;
    const nn_cause *cause;
    const nn_profile *profile;
    nn_pass pass;
    nn_site site;
    const nn_estimate *printed; /* NULL, or has the bounds that text files leave */
    size_t suspect, output;
    bool is_direct, accepts_coarse, compares_bits, is_settled;
    double best, enough;
    nn_finding *finding;
    nn_status status;
};

/* With `needs_proof` the trial is not yet known to be a fault, and only a close match counts. */
nn_status nn_inquire(const nn_trial *trial, bool needs_proof, nn_finding *finding);

/* ---- For causes. These give NULL where they cannot go on, and the weighing calls take NULL. ----
 */

nn_estimate *nn_recompute(nn_inquiry *q, const nn_variant *variant);
nn_estimate *nn_copy_estimate(nn_inquiry *q, const nn_estimate *estimate);
/* from + gain * (to - from) */
nn_estimate *nn_blend_estimates(nn_inquiry *q, const nn_estimate *from, const nn_estimate *to,
                                double gain);
/* The gain at which that blend is closest to the dump, or NaN. */
double nn_fit_blend(nn_inquiry *q, const nn_estimate *from, const nn_estimate *to);
/* The layer's own input `i`, from before any node that rescales it for the main one; or else the
 * main node's. */
const nn_tensor *nn_unconverted_input(const nn_inquiry *q, size_t i);
/* Gives `tensor` zeroed data. */
bool nn_inquiry_alloc(nn_inquiry *q, nn_tensor *tensor);

/* The text follows "op 5", as in "pads with 0 instead of -128". Elements whose error is infinite
 * count as explained, whatever they hold. */
void nn_weigh(nn_inquiry *q, const nn_estimate *estimate, const char *format, ...) NN_PRINTF(3, 4);
void nn_weigh_variant(nn_inquiry *q, const nn_variant *variant, const char *format, ...)
    NN_PRINTF(3, 4);

/* ---- For the inquiry itself ---- */

static inline bool nn_inquiry_allows(nn_inquiry *q, nn_status status)
{
    if (nn_is_fatal(status))
        q->status = status;
    return status == NN_OK;
}

static inline bool nn_inquiry_is_over(const nn_inquiry *q)
{
    return q->is_settled || q->status != NN_OK;
}

/* The variant's finished results, as an estimate without error. */
nn_estimate *nn_estimate_of_results(nn_inquiry *q, const nn_variant *variant);
/* What the dumped tensor would be if the suspect gave this estimate. */
nn_status nn_carry_to_dump(nn_inquiry *q, const nn_estimate *e, nn_arena *arena, nn_tensor *dumped);
/* The sum of squared differences, leaving out the elements that `excuses` does, unless it is NULL.
 */
double nn_span_residual(const nn_tensor *expected, const nn_tensor *actual,
                        const nn_estimate *excuses, size_t *equal);

/* pattern.c: where and how the values are wrong, as in "12 of 720 values are wrong, by up to 58
 * steps, only in channels 16 to 19". */
void nn_describe_errors(const nn_estimate *estimate, const nn_tensor *actual, nn_arena *arena,
                        char *text, size_t size);

/* causes/weights.c: the estimate of a weighted layer without its bias, if it has one. */
nn_estimate *nn_without_bias(nn_inquiry *q);
/* causes/layout.c: the tensor's bytes taken to have their axes in this order, or with `as_written`
 * put in that order; either way under the old shape. False if that changes nothing. */
bool nn_misread(nn_inquiry *q, const nn_tensor *t, const int *order, bool as_written,
                nn_tensor *misread);
/* causes/input.c: the usual mix-ups in preprocessing. False once `number` is past the last one.
 * `changed` gets no data where that one does not apply. */
bool nn_misprocess(const nn_tensor *input, size_t number, nn_arena *arena, nn_tensor *changed,
                   char *text, size_t size);

#define NN_CAUSE(name, slug, is_fitted) void nn_propose_##name(nn_inquiry *q);
#include "validate/diff/causes/causes.inc"
#undef NN_CAUSE

#endif
