/* What the fast kernels without weights share. */
#ifndef NN_KERNELS_FAST_UNWEIGHTED_PLANS_H
#define NN_KERNELS_FAST_UNWEIGHTED_PLANS_H

#include "kernels/fast/fast.h"
#include "kernels/fast/unweighted/loops.h"
#include "kernels/lanes.h"
#include "kernels/ops.h"

nn_status nn_plan_float_binary(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_byte_binary(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_float_unary(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_byte_table(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_short_table(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_quantize(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_dequantize(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_max_pool(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_average_pool(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_mean(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_byte_argmax(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_bilinear(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_float_softmax(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_byte_softmax(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_float_normalization(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_float_cast(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_float_comparison(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_byte_pairs(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_real_binary(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_real_unary(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_integer_binary(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_integer_unary(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_integer_cast(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_linear_scaling(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_ranking(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_select(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_gather_slabs(const nn_setup *s, nn_fast_plan *offer);

/* The types of floats that a map takes. */
#define NN_MAPPED_FLOATS (NN_BIT(NN_F32) | NN_BIT(NN_F16) | NN_BIT(NN_BF16))

static inline bool nn_is_short_float(const nn_tensor *t)
{
    return t->type == NN_F16 || t->type == NN_BF16;
}

/* For values inside an operation. */
#define NN_AS_THEY_ARE                                                                             \
    {                                                                                              \
        -INFINITY, INFINITY                                                                        \
    }

/* These describe how output 0 is stored after the activation, or return false if no loop does it.
 * The second also wants float32 arithmetic, and the third float32 tensors as well. */
bool nn_stores_floats(const nn_setup *s, nn_activation activation, nn_float_store *store);
bool nn_maps_floats(const nn_setup *s, nn_activation activation, nn_float_store *store);
bool nn_computes_floats(const nn_setup *s, nn_activation activation, nn_float_store *store);

/* The stored values that the real lane's activation leaves in output 0, of 8 or 16 bits. */
bool nn_real_lane_range(const nn_setup *s, nn_activation activation, int64_t *low, int64_t *high);

/* What turns the type's bytes into unsigned ones of the same order. */
static inline uint8_t nn_flip_of(const nn_tensor *t)
{
    return t->type == NN_I8 ? 0x80 : 0;
}

static inline nn_int_coding nn_coding_of(const nn_tensor *t)
{
    int64_t flip = -nn_types[t->type].min;
    return (nn_int_coding){(uint32_t)flip, (float)(t->quant.zero_point + flip)};
}

/* Whether a second thread would gain more than it takes to hand it work. */
static inline bool nn_is_worth_splitting(const nn_setup *s)
{
    enum { FEWEST_ELEMENTS = 16384 };
    return nn_count(s->in[0]) >= FEWEST_ELEMENTS || nn_count(s->out[0]) >= FEWEST_ELEMENTS;
}

/* ---- Maps ---- */

typedef struct nn_map nn_map;

struct nn_map {
    nn_map_kind kind;
    nn_map_constants constants;
    size_t plain_tail; /* this many last elements are the plain kernel's */

    /* Unless it is NULL, it takes the place of the kind's loop, and any count. */
    void (*apply)(const nn_loops *, const nn_map *, const void *a, const void *b, void *y,
                  size_t count, nn_doubts *);
    const void *detail; /* for `apply` */
};

/* Makes the fast kernel run a map; one of float32 also serves tensors of 16-bit floats.
 * The operation's own `run` must take elements as its units. */
nn_status nn_accept_map(const nn_setup *s, const nn_map *map, nn_fast_plan *offer);

/* Up to NN_MAP_CHUNK elements, of `x_size` and `y_size` bytes. It resets the doubts. The output
 * must not overlap an input. */
void nn_apply_map(const nn_loops *loops, const nn_map *map, const void *a, const void *b,
                  size_t x_size, void *y, size_t y_size, size_t count, nn_doubts *doubts);

/* Any number of elements, for a map that has no doubts. */
void nn_map_all(const nn_loops *loops, const nn_map *map, const void *a, size_t x_size, void *y,
                size_t y_size, size_t count);
/* The same from floats to floats, where the curves may be exp, the logistic function and tanh. */
void nn_map_floats(const nn_loops *loops, const nn_map *map, const float *a, const float *b,
                   float *y, size_t count);
/* Between float32 and a 16-bit type, which must hold the values. */
void nn_widen_floats(const nn_loops *loops, nn_type type, const void *from, float *to,
                     size_t count);
void nn_pack_floats(const nn_loops *loops, nn_type type, const float *from, void *to, size_t count);

/* Sets how a map stores the real lane's results in output 0, with the activation's clamp. False if
 * no loop does it. */
bool nn_stores_steps(const nn_setup *s, nn_activation activation, nn_map_constants *k);

/* A call of the plain kernel on other operands, for filling a table in a plan. */
nn_call nn_call_on(const nn_setup *s, const nn_tensor *const *in, nn_tensor *const *out);
/* A vector of 256 elements of t's type and scale. */
nn_tensor nn_byte_row(const nn_tensor *t, uint8_t *data);

/* NN_COMBINE_FIRST if the operation is none of the others. */
nn_combination nn_combination_of(const nn_op *op);

/* ---- Integers ---- */

/* Plans nn_scale for values of at most `largest`. The multipliers must outlive the plan. */
nn_status nn_plan_scaling(const nn_setup *s, const nn_multiplier *multipliers, size_t channels,
                          double largest, nn_scaling *k);

/* Adds the zero point, and clamps to `low` and `high` and to the type. */
nn_long_store nn_saturating_store(nn_type type, int64_t zero_point, int64_t low, int64_t high);

/* ---- Windows ---- */

/* Runs the windows of `x` without reading past it, or writing at `y_end` or past it. Whatever lies
 * between the last pixel and `y_end` may be overwritten. */
void nn_apply_windows(const nn_loops *loops, nn_window_kind kind, const nn_windows *windows,
                      const nn_tensor *x, const unsigned char *y_end);

#endif
