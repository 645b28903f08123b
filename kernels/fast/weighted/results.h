/* The arithmetics of the fast kernels: when each gives the plain kernel's sums, and how its
 * sums become results. */
#ifndef NN_KERNELS_FAST_WEIGHTED_RESULTS_H
#define NN_KERNELS_FAST_WEIGHTED_RESULTS_H

#include "kernels/fast/weighted/microkernels.h"
#include "kernels/linear/linear.h"

/* Sums are made and finished this many rows at a time, so that they stay in the nearest cache. */
enum { NN_CHUNK_ROWS = 4 * NN_TILE_ROWS };

/* Less work than this, in vector operations, is not worth waking a thread for. */
enum { NN_LEAST_SHARED_WORK = 12000 };

/* What the plan of every fast kernel with weights starts with. */
typedef struct {
    nn_microkernels kernels;
    nn_goal goal;
    bool packs_late; /* the weights or the bias have no data until the run */

    nn_recoding recoding;
    uint8_t padding;      /* a byte of an input that stands for 0, once recoded */
    nn_rescale_form form; /* NN_BY_COUNT if no vector form serves */
    nn_vector_rescaler rescaler;

    const nn_loops *loops;
    nn_float_store store; /* these two are for dynamic range */
    float *weight_scales;
    nn_wide_rescaler wide; /* without factors if it does not serve */
} nn_weighted;

/* Whether the operation is a weighted one. If so, it gives the call as
 * far as it is known, and starts the plan. */
bool nn_start_weighted(const nn_setup *s, const nn_fast_plan *offer, nn_call *c, nn_weighted *plan);

/* ---- float32 ---- */

bool nn_suits_floats(const nn_setup *s);
/* Runs a microkernel, with the bias from `channel` on, the activation and the precision. */
void nn_finish_floats(const nn_call *c, void (*microkernel)(const nn_panel *), nn_panel *panel,
                      size_t channel);

/* ---- Words: bytes, with sums of 32 bits ---- */

bool nn_is_centred_within_bytes(const nn_tensor *t);
bool nn_suits_words(const nn_setup *s, size_t terms);
/* A sum's channel may go up to `channels`, through repeats of the operation's. */
nn_status nn_plan_words(const nn_setup *s, size_t terms, size_t channels, nn_weighted *plan);
/* Runs a microkernel on a panel of the size of `where`, and stores its results there. The call's
 * scratch memory must start with NN_WORD_SUMS_BYTES to spare. */
enum { NN_WORD_SUMS_BYTES = sizeof(int32_t[NN_CHUNK_ROWS][NN_WIDEST_PANEL]) };
void nn_finish_words(const nn_call *c, void (*microkernel)(const nn_panel *), nn_panel *panel,
                     const nn_panel_sums *where);

/* Whether the output is int32 and takes them unscaled, as in ONNX's MatMulInteger. */
bool nn_keeps_sums(const nn_call *c);
void nn_copy_sums(const nn_call *c, const nn_panel_sums *p);

/* ---- Sums of 16-bit inputs, which cannot overflow ---- */

/* For a layer that suits doubles. It fills in the plan's `wide`, if vectors of doubles give the
 * plain kernel's results. */
nn_status nn_plan_wide_rescaler(const nn_setup *s, size_t terms, nn_weighted *plan);
/* Each sum is in `totals`, or else is the panel's plus 256 times that in `high`, which may be NULL.
 */
void nn_rescale_wide(const nn_call *c, const nn_panel_sums *p, const int32_t *high,
                     const double *totals);

/* ---- Doubles: the shadow, and integer sums that words cannot hold ---- */

/* Each has NN_WIDEST_PANEL to a row. Only the shadow has the last two, and `errors` only where the
 * input has some. */
typedef struct {
    double *totals, *magnitudes, *errors;
} nn_double_sums;

bool nn_suits_doubles(const nn_setup *s, size_t terms);
/* Converts inputs to their values, centred or real, or to their error bounds. */
void nn_widen_values(const nn_call *c, const nn_runs *runs);
void nn_widen_errors(const nn_call *c, const nn_runs *runs);
double nn_wide_weight(const nn_call *c, size_t i);
/* `where` has no sums of its own. `terms` has the number of each row's. */
void nn_finish_doubles(const nn_call *c, const nn_double_sums *sums, const nn_panel_sums *where,
                       const size_t *terms);

/* The same for whole numbers, which lack only their bias. */
void nn_finish_wide_integers(const nn_call *c, const double *totals, const nn_panel_sums *p);

/* Stores the whole sums of one of a panel's columns as the goal asks. */
void nn_store_sums(const nn_call *c, const int64_t *sums, const nn_panel_sums *where,
                   size_t column);

#endif
