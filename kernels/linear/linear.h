/* What the weighted operations share. Each takes (x, weights, bias?) and gives
 *     y = activation(sum of x * w + bias[channel]), with the channels last.
 * An operation only says which products make up an output, in the order of their sum. The real,
 * integer and dynamic-range arithmetic is written once, behind this header.
 *
 * An integer bias is in units of sx * sw[channel], whatever scale it declares. An int32 or int64
 * output without a scale receives the sums themselves. */
#ifndef NN_KERNELS_LINEAR_LINEAR_H
#define NN_KERNELS_LINEAR_LINEAR_H

#include "kernels/spatial/volume.h"
#include "quant/dynamic_range.h"

enum { NN_LINEAR_X, NN_LINEAR_WEIGHTS, NN_LINEAR_BIAS };

/* How a dynamic-range operation rounds its input to int8. */
typedef enum {
    NN_INPUT_UNROUNDED,
    NN_INPUT_SYMMETRIC,
    NN_INPUT_ASYMMETRIC,
    NN_INPUT_XNNPACK, /* asymmetric, worked out in float32 with ties to even */
} nn_input_rounding;

/* The prepared state of every weighted operation. */
typedef struct {
    size_t channels;  /* of the output */
    int channel_axis; /* of the weights */
    size_t depth;     /* the inputs that one tap, or one matrix row, multiplies */
    size_t groups;    /* of a convolution */
    nn_geometry geometry;
    nn_volume volume;                         /* in its place, with three spatial axes */
    nn_shape x_batches, w_batches, y_batches; /* of BATCH_MATMUL */

    nn_type sum_type; /* for nn_int_sum_start */
    size_t
        leftovers; /* the last outputs of TRANSPOSE_CONV_2D, which round twice whatever the rule */

    /* Dynamic range: equal runs of outputs, each reading `item_size` inputs under one scale. */
    size_t items, item_size;
    nn_input_rounding input_rounding;
    bool scales_in_turn; /* (sum * sw) * sx, not sum * (sw * sx) */
} nn_linear_plan;

/* The sum of one output. Exactly one of `real` and `integer` is set. */
typedef struct {
    const nn_tensor *x, *w;
    nn_sum *real;
    nn_int_sum *integer;
} nn_products;

static inline void nn_products_dot(const nn_products *p, size_t x_first, size_t x_stride,
                                   size_t w_first, size_t w_stride, size_t count)
{
    nn_strip x = {p->x, x_first, x_stride}, w = {p->w, w_first, w_stride};
    if (count == 0)
        return;
    if (p->real)
        nn_sum_dot(p->real, x, w, count);
    else
        nn_int_sum_dot(p->integer, x, w, count);
}

static inline void nn_products_skip(const nn_products *p, size_t count)
{
    if (p->real && count > 0)
        nn_sum_skip(p->real, count);
}

/* An operation's `detail`. */
typedef struct {
    /* Checks the shapes, sets the output's, and fills in the plan but for the integer lane's part.
     */
    nn_status (*plan)(nn_setup *, nn_linear_plan *);
    void (*products)(const nn_call *, size_t i, const nn_products *);
    /* The inputs of a dynamic-range item. NULL if the items lie one after another. */
    nn_strip (*item)(const nn_call *, size_t item);
} nn_linear_form;

/* Runs the form's `plan`, checks the bias and sets s->state. */
nn_status nn_plan_linear(nn_setup *s, nn_linear_plan **plan);

/* Whether the weights' scale is the same along each output's products. */
bool nn_scales_follow_channels(const nn_tensor *w, const nn_linear_plan *plan);

static inline float nn_weight_scale(const nn_tensor *w, size_t channel)
{
    return nn_scale_of(w, w->quant.channels > 1 ? channel : 0);
}

/* The bias, which must be there, in real arithmetic. */
nn_real nn_linear_real_bias(const nn_call *c, size_t channel);

/* Output i in real arithmetic, with `x` in place of the call's input. */
nn_real nn_linear_real_of(const nn_call *c, const nn_tensor *x, size_t i);

/* The integer lane's set-up: the sum's width and a multiplier for each channel. */
nn_status nn_plan_linear_rescale(nn_setup *s, nn_linear_plan *plan);

/* Whether the XNNPACK delegate leaves a transposed convolution to LiteRT's own kernel. */
static inline bool nn_xnnpack_declines_gaps(const nn_setup *s, const nn_linear_plan *plan)
{
    return s->op->family == NN_FAMILY_TRANSPOSE_CONV &&
           s->params->window.padding != NN_PADDING_EXPLICIT && nn_leaves_gaps(&plan->geometry);
}

nn_status nn_prepare_linear(nn_setup *s);
size_t nn_linear_factors(const nn_setup *s, nn_factor *list);
nn_real nn_linear_real_at(const nn_call *c, size_t i);
int64_t nn_linear_accumulator_at(const nn_call *c, size_t i);
nn_status nn_prepare_hybrid(nn_setup *s);
nn_strip nn_hybrid_item(const nn_call *c, size_t item);
nn_dynamic_scale nn_hybrid_scale(const nn_linear_plan *plan, nn_bounds range);
nn_status nn_run_hybrid(const nn_call *c, size_t begin, size_t end);

/* The fields that every record has, and every dynamic-range record. */
#define NN_LINEAR_LANES                                                                            \
    .factors = nn_linear_factors, .real_at = nn_linear_real_at,                                    \
    .accumulator_at = nn_linear_accumulator_at
#define NN_LINEAR_KERNELS .prepare = nn_prepare_linear, NN_LINEAR_LANES
#define NN_HYBRID_KERNELS .types = NN_FLOATS, .prepare = nn_prepare_hybrid, .run = nn_run_hybrid

#endif
