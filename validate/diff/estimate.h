/* What a layer's output should be before its last rounding, and how far a sound one may be off. */
#ifndef NN_VALIDATE_DIFF_ESTIMATE_H
#define NN_VALIDATE_DIFF_ESTIMATE_H

#include "validate/diff/diff.h"

/* One layer with its inputs. */
typedef struct {
    nn_runner *runner;
    size_t position;
    const nn_layer *layer;
    const nn_node *node; /* its main one */
    const nn_tensor **inputs;
    nn_method method;
    nn_error *error;
} nn_site;

enum { NN_EDITABLE_INPUTS = 16 };

/* The main node's parameters and first operands, to look at or to run in the node's place. */
typedef struct {
    nn_params params;
    nn_tensor in[NN_EDITABLE_INPUTS]; /* those without data are omitted */
    nn_tensor out;                    /* no shape and no data */
    const nn_profile *profile;        /* NULL for the site's */
    nn_format precision;              /* unset for the site's */
} nn_variant;

/* Integers are in stored codes, so that 1 is a step. */
typedef struct {
    nn_tensor like; /* type, scale and shape */
    nn_real *at;    /* unclamped; the error comes on top of the last rounding */
    size_t count, channels;
    double low, high, zero;

    nn_format format;     /* that a float is stored in; unset for an integer */
    nn_rounding rounding; /* to that format */
    size_t terms;         /* of each sum of products, or 0 */
    bool quantizes_input; /* a dynamic-range layer */

    const double *multipliers; /* by channel, if the values come from exact sums */
    double coarse_limit;       /* in steps */
    bool may_be_biased;
} nn_estimate;

/* A quantized weighted layer before its rescaling. */
typedef struct {
    const nn_op *op;
    nn_variant operands;
    nn_tensor sums; /* int64 */
    double *multipliers;
    size_t channels;
} nn_sums;

typedef struct {
    bool is_legal;  /* within the bounds, with a variance and a bias to match */
    bool is_coarse; /* within what an NPU may do; for integers only */
    size_t outside; /* elements beyond their bound */
    double squares; /* of the errors */
    nn_distance distance;
} nn_agreement;

/* ---- estimate.c. A variant may be NULL. ---- */

nn_status nn_site_operands(const nn_site *site, nn_arena *arena, nn_variant *operands);
nn_status nn_site_run(const nn_site *site, const nn_variant *variant, nn_arena *arena,
                      nn_tensor **outputs);
/* NN_UNSUPPORTED unless the layer is quantized and weighted. */
nn_status nn_site_sums(const nn_site *site, const nn_variant *variant, nn_arena *arena,
                       nn_sums *sums);
/* One for each of the layer's outputs. */
nn_status nn_site_estimate(const nn_site *site, const nn_variant *variant, nn_arena *arena,
                           nn_estimate **estimates);
/* From a shadow, or from finished results. `like` gives the type and scale. */
nn_status nn_estimate_from(const nn_tensor *values, const nn_tensor *like, const nn_method *method,
                           nn_arena *arena, nn_error *error, nn_estimate *estimate);
/* Where an activation and the type clamp a tensor, in its stored units. */
nn_bounds nn_stored_bounds(const nn_tensor *tensor, nn_activation activation);

/* ---- allowance.c ---- */

/* In steps beyond the half step: what rounding twice can add under this multiplier. */
double nn_second_rounding(double multiplier);
/* Likewise for a multiplier of 16 bits or of float32, at a result of `steps` from zero. */
double nn_multiplier_error(double steps, double zero);
/* Widens an integer estimate by what real kernels of the site's operation need. */
void nn_allow_for_kernels(const nn_site *site, const nn_variant *operands, nn_estimate *estimate);
/* The weights of one output channel, as element positions: false if the layer has none. */
bool nn_weights_of_channel(const nn_op *op, const nn_tensor *weights, size_t channel,
                           nn_strip *strip, size_t *count);
/* Widens a float estimate for Winograd's transforms; false if the layer cannot use them, or the
 * errors are larger overall than theirs. */
bool nn_allow_for_winograd(const nn_op *op, const nn_variant *operands, const nn_tensor *actual,
                           nn_estimate *estimate);

/* ---- agreement.c ---- */

/* A stored code, or a float's value. */
static inline double nn_stored_at(const nn_tensor *t, size_t i)
{
    return nn_is_integer(t) ? (double)nn_int_at(t, i) : nn_real_at(t, i).value;
}

static inline double nn_clamped_at(const nn_estimate *e, size_t i)
{
    double value = e->at[i].value;
    return value < e->low ? e->low : value > e->high ? e->high : value;
}

/* Half a step, or what storing a float of this magnitude can lose. */
double nn_last_rounding(const nn_estimate *estimate, double magnitude);
bool nn_is_outside(const nn_estimate *estimate, size_t i, double actual);
/* `yardstick` is NULL, or a sound result whose variance and bias are to count as legal. */
nn_agreement nn_agree(const nn_estimate *estimate, const nn_tensor *actual,
                      const nn_tensor *yardstick);
/* The root mean square of a float layer's errors, and their mean away from zero, in roundings of
 * the sum of magnitudes. */
double nn_sum_noise(const nn_estimate *estimate, const nn_tensor *actual, double *bias);
/* Whether the bounds are so wide that lying within them proves nothing. */
bool nn_is_vacuous(const nn_estimate *estimate);
/* Whether the profile's own arithmetic is too rough for any bound, so that only its bits tell. */
bool nn_needs_bits(const nn_site *site, const nn_estimate *estimate);

nn_status nn_estimate_round(const nn_estimate *estimate, nn_arena *arena, nn_error *error,
                            nn_tensor *rounded);
/* Clamped real values as a shadow without error. Plain integers are rounded. */
nn_status nn_estimate_unrounded(const nn_estimate *estimate, nn_arena *arena, nn_error *error,
                                nn_tensor *unrounded);

/* ---- distance.c ---- */

/* Pearson's. It starts as all zeros, and is NaN if either side is constant. */
typedef struct {
    double count, x, y, xx, yy, xy;
} nn_correlation;
void nn_correlate(nn_correlation *sums, double x, double y);
double nn_correlation_of(const nn_correlation *sums);

bool nn_same_bits(const nn_tensor *a, const nn_tensor *b);
nn_distance nn_distance_between(const nn_tensor *expected, const nn_tensor *actual);

#endif
