/* What a layer's output should be before its last rounding, and how far a sound one may be off. */
#ifndef NN_VALIDATE_DIFF_EVIDENCE_VALUES_H
#define NN_VALIDATE_DIFF_EVIDENCE_VALUES_H

#include "validate/diff/evidence/call.h"
#include "validate/diff/evidence/distance.h"

#include <math.h>

/* The root mean square that a value's error has at most, as a sum of three parts. All zeros stands
 * for the bound itself. */
typedef struct {
    double of_bound, of_result;
    const double *by_channel; /* may be NULL */
    const double *by_row;     /* unless NULL, it takes the place of `of_bound` */
} nn_typical_error;

/* Integers are in stored codes, so that 1 is a step. */
typedef struct {
    nn_tensor like; /* type, scale and shape */
    nn_real *at;    /* unclamped; the error comes on top of the last rounding */
    size_t count, channels;
    double low, high, zero;

    nn_format format;     /* that a float is stored in; unset for an integer */
    nn_rounding rounding; /* to that format */
    bool is_whole;        /* a float that may tip by its error, but only to another whole number */
    double near_jump;     /* unless 0: it tips by its whole error, give or take this */
    size_t terms;         /* of each sum of products, or 0 */
    nn_typical_error typical;
    const double *multipliers; /* by channel, if the values come from exact sums */
} nn_estimate;

/* From finished results, or from a shadow, whose memory it takes over. `like` gives the type and
 * scale. */
nn_status nn_estimate_from(const nn_tensor *values, const nn_tensor *like, const nn_method *method,
                           nn_arena *arena, nn_error *error, nn_estimate *estimate);
/* Where an activation and the type clamp a tensor, in its stored units. */
nn_bounds nn_stored_bounds(const nn_tensor *tensor, nn_activation activation);
/* Half a step, or what storing a float of this magnitude can lose. */
double nn_last_rounding(const nn_estimate *estimate, double magnitude);
/* How far a value is off beyond its last rounding; infinite where no bound can cover it. */
double nn_excess(const nn_estimate *estimate, size_t i, double actual);
bool nn_is_outside_slow(const nn_estimate *estimate, size_t i, double actual);
double nn_typical_at(const nn_estimate *estimate, size_t i);
/* The largest finite magnitude, from real 0. */
double nn_peak_of(const nn_estimate *estimate);

static inline double nn_clamped(const nn_estimate *e, double value)
{
    return value < e->low ? e->low : value > e->high ? e->high : value;
}

static inline double nn_clamped_at(const nn_estimate *e, size_t i)
{
    return nn_clamped(e, e->at[i].value);
}

static inline bool nn_is_outside(const nn_estimate *e, size_t i, double actual)
{
    double excess = e->format ? NAN : fabs(actual - nn_clamped_at(e, i)) - 0.5;
    /* Counted, since a branch on either would be mispredicted throughout a noisy layer. */
    int is_within = excess <= 0, is_past = excess > e->at[i].error;
    return is_within + is_past == 0 ? nn_is_outside_slow(e, i, actual) : !is_within;
}

nn_status nn_estimate_round(const nn_estimate *estimate, nn_arena *arena, nn_error *error,
                            nn_tensor *rounded);
/* Clamped real values as a shadow without error. Plain integers are rounded. */
nn_status nn_estimate_unrounded(const nn_estimate *estimate, nn_arena *arena, nn_error *error,
                                nn_tensor *unrounded);

#endif
