/* What a cause works with. The suspect layer is recomputed under a bug, and the bug is named only
 * if that explains the dump. A cause is one function, and one row in causes.inc.
 *
 * Where it can be, a cause is first put to a few rows of the output, and to all only if those fit.
 * So `sound` and `actual` may be a sample, whose rows keep their channels. */
#ifndef NN_VALIDATE_DIFF_EXPLAIN_CAUSES_CANDIDATE_H
#define NN_VALIDATE_DIFF_EXPLAIN_CAUSES_CANDIDATE_H

#include "kernels/spatial/window.h"
#include "validate/diff/evidence/allowance.h"
#include "validate/diff/evidence/bits.h"
#include "validate/diff/evidence/estimate.h"
#include "validate/diff/evidence/residuals.h"
#include "validate/diff/explain/causes/extent.h"
#include "validate/diff/explain/fault.h"

typedef struct nn_search nn_search;

typedef enum {
    NN_IS_FITTED = 1,    /* it takes a parameter from the data */
    NN_NEEDS_ALL = 2,    /* a sample tells it nothing */
    NN_MAY_BE_FLAT = 4,  /* it can be the reason for an output of one value */
    NN_FREES_VALUES = 8, /* it explains some values whatever they are, so it cannot show a fault */
    NN_IS_GENERAL = 16,  /* it describes what a more specific cause does, so is no rival of that */
    NN_RESTATES = 32,    /* likewise for an attribute, which may be an earlier cause's very bug */
    NN_SHIFTS_ALL = 64   /* it moves every value by part of a step */
} nn_cause_trait;

typedef struct {
    const char *slug;
    void (*propose)(nn_search *);
    unsigned traits;
    const char *telling; /* follows "an input" */
} nn_cause;

/* Among so many candidates, one could match fewer values than this by chance. */
enum { NN_FEWEST_FOR_A_PROOF = 16 };
enum { NN_MOST_REJECTED = 256, NN_MOST_RIVALS = 3, NN_MOST_WRONG_WEIGHTS = 8 };

typedef struct {
    const nn_cause *cause; /* NULL if none explains the dump */
    size_t layer;          /* the likeliest, also without a cause */
    char evidence[768];
    bool gives_every_bit;                   /* of a layer whose own output is dumped */
    const nn_cause *rivals[NN_MOST_RIVALS]; /* that fit as well, with as few free parameters */
    size_t rival_count;
    char tie[400]; /* "op 3 ...": a bug of another layer of the span that fits as well, or "" */
    const nn_cause *weights_cause; /* the one that found these */
    nn_wrong_weight weights[NN_MOST_WRONG_WEIGHTS];
    size_t weight_count;
} nn_diagnosis;

/* The candidate that explained most of a sample without explaining all. */
typedef struct {
    const nn_cause *cause;
    size_t number; /* among that cause's tests */
    double excess; /* that it left, squared */
} nn_partial_cause;

struct nn_search {
    /* What a cause looks at. */
    const nn_op *op;
    nn_variant operands;      /* copy it, change the copy, and recompute or test that */
    const nn_estimate *sound; /* what the suspect should give */
    const nn_estimate *whole; /* the same, never a sample */
    const nn_tensor *actual;  /* what it gave; NULL if that is not dumped */
    const nn_profile *profile;
    bool is_direct;       /* `actual` is there, and no hidden layer has rounded before it */
    bool compares_bits;   /* it has no bounds, so estimates are the profile's results */
    bool reads_fed_input; /* its input is the user's word, not the dump's */
    bool writes_in_place; /* the main node's output is the layer's, element for element */
    const char *axis_names[NN_MAX_RANK]; /* of the output, in the model's words */
    /* If it is direct: */
    const bool *is_wrong; /* by element of the whole output */
    size_t wrong_count;
    const nn_row_sample *sample; /* NULL if it is too small for one */
    const nn_tensor *sampled_actual;
    double largest_error; /* in stored units */
    nn_arena *arena;      /* lasts until the cause returns */
    nn_error *error;

    /* The rest is not for causes. */
    const nn_layer_span *span;
    const nn_accuracy *accuracy; /* that a recomputed layer must fit */
    const nn_cause *cause;
    unsigned excluded; /* traits of the causes that are not tried */
    nn_pass pass;
    nn_layer_call call;
    size_t suspect, output;
    nn_estimate draft;

    bool has_own_gain;       /* it fits a measured device, whose limits allow its bias and gain */
    bool needs_many_changes; /* of a hidden layer's values, for a cause to count */
    bool is_small;           /* too small to sample */
    bool is_screening, has_survivor, is_settled;
    double sampled_excess;               /* of `sound`, squared */
    uint64_t rejected[NN_MOST_REJECTED]; /* hashes of the variants that the sample has refuted */
    size_t rejected_count;
    double best, enough;
    double least_gain; /* the factor by which a cause has to lower the squares of the errors */
    bool seeks_rivals, seeks_part;
    nn_partial_cause part;
    size_t test_number;
    /* While seeks_part: called with the partial cause's layer, to look for a second bug in it. */
    void (*search_rest)(nn_search *q, const nn_estimate *part, const nn_variant *variant,
                        const char *bug);
    const char *first_bug; /* in that search, or NULL */
    nn_diagnosis *diagnosis;
    nn_status status;
};

/* ---- candidate.c. These give NULL where they cannot go on, and the tests take NULL. ---- */

/* Where element i of `sound` lies in the whole output. */
size_t nn_whole_index(const nn_search *q, size_t i);
nn_estimate *nn_recompute(nn_search *q, const nn_variant *variant);
/* The variant's finished results, as an estimate without error. */
nn_estimate *nn_estimate_of_results(nn_search *q, const nn_variant *variant);
/* A copy to change and test. The next draft takes its place. */
nn_estimate *nn_draft_of(nn_search *q, const nn_estimate *estimate);
/* A draft of from + gain * (to - from). */
nn_estimate *nn_draft_blend(nn_search *q, const nn_estimate *from, const nn_estimate *to,
                            double gain);
/* A copy that lasts until the cause returns. */
nn_estimate *nn_keep(nn_search *q, const nn_estimate *estimate);
/* The gain at which that blend is closest to the dump, or NaN. `from` may be NULL for real 0. */
double nn_fit_blend(nn_search *q, const nn_estimate *from, const nn_estimate *to);
/* The layer's own input `i`, from before any node that rescales it for the main one; or else the
 * main node's. */
const nn_tensor *nn_unconverted_input(const nn_search *q, size_t i);
/* An operand's real value as the layer reads it, which in 16 bits is narrowed. */
double nn_operand_at(const nn_search *q, const nn_tensor *operand, size_t i);
const char *nn_operand_name(const nn_search *q, size_t i);
bool nn_is_constant_operand(const nn_search *q, size_t i);
/* Whether no clamp can have given this dumped value. */
bool nn_is_unclamped(const nn_estimate *e, double actual);
/* What could be added to element i for the dumped value to be within its bounds. */
nn_bounds nn_room_at(const nn_estimate *e, size_t i, double actual);
/* The number of fewest digits near `best` that lies in the range. */
double nn_roundest(double best, double low, double high);
/* Gives `tensor` zeroed data. */
bool nn_search_alloc(nn_search *q, nn_tensor *tensor);
/* What the span and its dumped tensor would be if the suspect gave this estimate. */
nn_status nn_carry_to_dump(nn_search *q, const nn_estimate *e, nn_arena *arena, nn_pass *pass,
                           nn_tensor *dumped);

/* ---- proof.c ---- */

/* The text follows "op 5", as in "pads with 0 instead of -128". Elements whose error is infinite
 * count as explained, whatever they hold. */
void nn_test_estimate(nn_search *q, const nn_estimate *estimate, const char *format, ...)
    NN_PRINTF(3, 4);
void nn_test_variant(nn_search *q, const nn_variant *variant, const char *format, ...)
    NN_PRINTF(3, 4);
/* For a cause whose very errors cannot be recomputed: they must be like the noise of this accuracy.
 */
void nn_test_noise(nn_search *q, const nn_accuracy *accuracy, const char *format, ...)
    NN_PRINTF(3, 4);
/* Names a cause that has made its own test, unless one was found before. The text has its proof. */
void nn_claim(nn_search *q, const char *format, ...) NN_PRINTF(2, 3);
/* Rounded up, so that "within" and "up to" are true. */
double nn_two_digits_above(double value);
/* Whether the whole dumped output would be sound if this were right. */
bool nn_fits_dump(nn_search *q, const nn_estimate *estimate);
/* The sum of the squares of what the values are off beyond their bounds. */
double nn_excess_squares(const nn_estimate *estimate, const nn_tensor *actual);
/* The sum of squared differences, leaving out the elements that `freed` does, unless it is NULL. */
double nn_span_residual(const nn_tensor *expected, const nn_tensor *actual,
                        const nn_estimate *freed, size_t *equal);
/* The two numbers with as many digits as tell them apart. */
typedef struct {
    char first[32], second[32];
} nn_number_pair;
nn_number_pair nn_told_apart(double first, double second);

static inline bool nn_search_allows(nn_search *q, nn_status status)
{
    if (nn_is_fatal(status))
        q->status = status;
    return status == NN_OK;
}

static inline bool nn_search_is_over(const nn_search *q)
{
    return q->is_settled || q->status != NN_OK;
}

/* ---- What causes share ---- */

/* weights.c: the estimate of a weighted layer without its bias, if it has one. */
nn_estimate *nn_without_bias(nn_search *q);
/* slide.c: false unless the layer slides a window over an image. */
bool nn_find_window(nn_search *q, nn_geometry *geometry);
/* The layer with another window and the same output size: padded further, or on a part of its
 * input. */
bool nn_slide_otherwise(nn_search *q, const nn_geometry *geometry, nn_variant *variant);
/* layout.c: the tensor's bytes taken to have their axes in this order, or with `as_written` put in
 * that order; either way under the old shape. False if that changes nothing. */
bool nn_misread(nn_search *q, const nn_tensor *t, const int *order, bool as_written,
                nn_tensor *misread);
/* input.c: the usual mix-ups in preprocessing. False once `number` is past the last one. `changed`
 * gets no data where that one does not apply. */
bool nn_misprocess(const nn_tensor *input, size_t number, nn_arena *arena, nn_tensor *changed,
                   char *text, size_t size);

#define NN_CAUSE(name, slug, traits, telling) void nn_propose_##name(nn_search *q);
#include "validate/diff/explain/causes/causes.inc"
#undef NN_CAUSE

#endif
