/* Trials of the weighted operations. */
#include "tests/programs/checkfast.h"

#include "kernels/packed.h"

#include <math.h>
#include <stdlib.h>

/* What a trial multiplies, before it has its types. */
typedef struct {
    nn_shape x, w;
    int channel_axis;
    size_t terms;
} operands;

static size_t up_to(int most)
{
    return (size_t)random_in(1, most);
}

/* Sizes around the ends of vectors and panels. */
static size_t random_channels(void)
{
    return one_in(3) ? (size_t)ONE_OF(8, 16, 24, 32, 48, 64, 128) : up_to(ONE_OF(4, 20, 70, 140));
}

static nn_quant weight_quant(nn_type type, size_t channels, int axis)
{
    nn_quant quant = random_quant(type, 0.01);
    if (one_in(2))
        quant.zero_point = type == NN_U8 ? 128 : 0;
    if (one_in(3) || channels == 1)
        return quant;
    float *scales = trial_memory(channels * sizeof *scales);
    int32_t *zero_points = one_in(6) ? trial_memory(channels * sizeof *zero_points) : NULL;
    for (size_t c = 0; c < channels; c++) {
        nn_quant own = random_quant(type, one_in(30) ? exp2(-random_in(7, 40)) : 0.01);
        scales[c] = own.scale;
        if (zero_points)
            zero_points[c] = own.zero_point;
    }
    return (nn_quant){scales[0], zero_points ? zero_points[0] : quant.zero_point,
                      channels,  axis,
                      scales,    zero_points};
}

/* What ONNX's MatMulInteger is given. */
static void make_byte_differences(trial *t)
{
    int least = random_in(-255, 0), span = ONE_OF(255, 255, 256);
    for (size_t i = 0; i < nn_count(&t->in[0]); i++)
        nn_store_int(&t->in[0], i, least + ONE_OF(0, span, random_in(0, span)));
    t->out = (nn_tensor){NN_I32};
    t->in[2].data = one_in(4) ? t->in[2].data : NULL;
}

static void make_integers(trial *t, const operands *o, size_t channels)
{
    nn_type type = (nn_type)ONE_OF(NN_I8, NN_I8, NN_I8, NN_U8, NN_U8, NN_I16, NN_I16, NN_U16);
    nn_type w_type = one_in(8)       ? (nn_type)ONE_OF(NN_I8, NN_U8, NN_I16)
                     : type == NN_U8 ? NN_U8
                                     : NN_I8;
    t->in[0] = random_tensor(type, o->x);
    t->in[0].quant = random_quant(type, 0.05);
    t->in[1] = random_tensor(w_type, o->w);
    t->in[1].quant = weight_quant(w_type, channels, o->channel_axis);
    t->in[2] =
        random_tensor(nn_types[type].size == 2 && !one_in(4) ? NN_I64 : NN_I32, NN_SHAPE(channels));
    t->out.type = one_in(12) ? (nn_type)ONE_OF(NN_I8, NN_U8, NN_I16, NN_I32) : type;

    /* Small multipliers keep results off the clamps, and large ones make ties common. */
    double spread = one_in(3) ? exp2(random_in(-2, 5)) : 100 * sqrt((double)o->terms);
    if (t->out.type != NN_I32)
        t->out.quant = random_quant(t->out.type, 0.05 * 0.01 * spread);
    if (spread < 50 && type != NN_I16) {
        int64_t zero = t->in[0].quant.zero_point;
        for (size_t i = 0; i < nn_count(&t->in[0]); i++)
            nn_store_int(&t->in[0], i, zero + (one_in((int)o->terms) ? random_in(-2, 2) : 0));
        for (size_t c = 0; c < channels; c++)
            nn_store_int(&t->in[2], c, random_in(-99, 99));
    }
    if (one_in(8) && type == NN_I16)
        make_byte_differences(t);
    if (one_in(10)) {
        t->profile.integer.accumulator_bits = ONE_OF(16, 24, 32, 48);
        t->profile.integer.product_bits = ONE_OF(0, 0, 16, 17);
        t->profile.integer.saturates = one_in(2);
    }
    t->goal = (nn_goal)ONE_OF(NN_RESULTS, NN_RESULTS, NN_RESULTS, NN_RESULTS, NN_ACCUMULATORS,
                              NN_SHADOWS);
}

static void make_reals(trial *t, const operands *o, size_t channels)
{
    t->goal = one_in(3) ? NN_SHADOWS : NN_RESULTS;
    t->precision =
        (nn_format)ONE_OF(NN_FORMAT_UNSET, NN_FORMAT_UNSET, NN_FORMAT_F16, NN_FORMAT_BF16);
    t->in[0] = random_tensor(t->goal == NN_SHADOWS && one_in(2) ? NN_SHADOW : NN_F32, o->x);
    t->in[1] = random_tensor(NN_F32, o->w);
    t->in[2] = random_tensor(NN_F32, NN_SHAPE(channels));
    t->out.type = NN_F32;
}

static void make_short_floats(trial *t, const operands *o, size_t channels)
{
    t->out.type = one_in(2) ? NN_F16 : NN_BF16;
    t->in[0] = random_tensor(t->out.type, o->x);
    t->in[1] = random_tensor(one_in(4) ? NN_F32 : t->out.type, o->w);
    t->in[2] = random_tensor(one_in(4) ? NN_F32 : t->out.type, NN_SHAPE(channels));
}

static void make_dynamic_range(trial *t, const operands *o, size_t channels)
{
    static const nn_op *const ops[] = {[NN_FAMILY_CONV] = &nn_op_conv_2d_hybrid,
                                       [NN_FAMILY_DEPTHWISE_CONV] = &nn_op_depthwise_conv_2d_hybrid,
                                       [NN_FAMILY_TRANSPOSE_CONV] = &nn_op_transpose_conv_2d_hybrid,
                                       [NN_FAMILY_FULLY_CONNECTED] = &nn_op_fully_connected_hybrid,
                                       [NN_FAMILY_BATCH_MATMUL] = &nn_op_batch_matmul_hybrid};
    (one_in(8) ? make_short_floats : make_reals)(t, o, channels);
    t->op = ops[t->op->family];
    t->params.linear.asymmetric_inputs = one_in(2);
    t->in[1] = random_tensor(one_in(8) ? NN_U8 : NN_I8, o->w);
    t->in[1].quant = weight_quant(t->in[1].type, channels, o->channel_axis);
    if (!one_in(6)) {
        t->in[1].quant.zero_point = t->in[1].type == NN_U8 ? 128 : 0;
        t->in[1].quant.zero_points = NULL;
    }
}

static void make_operands(trial *t, const operands *o)
{
    size_t channels = o->w.dim[o->channel_axis];
    t->profile = random_profile();
    if (one_in(16))
        t->profile.order =
            (nn_sum_order){ONE_OF(0, 4), .bias_first = one_in(2), .channels_outermost = one_in(2)};
    t->params.activation = (nn_activation)random_in(0, one_in(8) ? NN_ACTIVATION_SIGMOID : 3);
    if (one_in(2))
        t->params.activation = NN_ACTIVATION_NONE;
    if (one_in(4))
        (one_in(4) ? make_short_floats : make_dynamic_range)(t, o, channels);
    else
        (one_in(3) ? make_reals : make_integers)(t, o, channels);
    t->in_count = one_in(5) ? 2 : 3;
    t->late_inputs = one_in(4) ? (unsigned)random_in(0, 7) : 1;
}

/* Returns the input's length along it. */
static size_t make_axis(nn_window_axis *axis, size_t taps, int most)
{
    *axis = (nn_window_axis){.stride = ONE_OF(1, 1, 1, 2, 2, 3, 4),
                             .dilation = ONE_OF(1, 1, 1, 2, 3),
                             .before = ONE_OF(0, 0, 1, 4),
                             .after = ONE_OF(0, 0, 1, 4)};
    return up_to(most) + (one_in(2) ? (taps - 1) * (size_t)axis->dilation : 0);
}

static operands make_window(trial *t, int most_rows, int most_columns)
{
    nn_window *window = &t->params.window;
    size_t down = (size_t)ONE_OF(1, 1, 2, 3, 3, 5), across = one_in(2) ? down : up_to(4);
    window->padding =
        (nn_padding)ONE_OF(NN_PADDING_SAME, NN_PADDING_SAME_LOWER, NN_PADDING_EXPLICIT);
    size_t rows = make_axis(&window->rows, down, most_rows);
    size_t columns = make_axis(&window->columns, across, most_columns);
    return (operands){NN_SHAPE(up_to(2), rows, columns, 0), NN_SHAPE(1, down, across, 0),
                      .terms = down * across};
}

static void make_filter(trial *t, operands o)
{
    size_t groups = one_in(4) ? up_to(3) : 1, depth = up_to(ONE_OF(4, 4, 24));
    o.x.dim[3] = groups * depth;
    o.w.dim[0] = groups * (groups > 1 ? up_to(20) : random_channels());
    o.w.dim[3] = depth;
    o.terms *= depth;
    make_operands(t, &o);
}

static void make_conv(trial *t)
{
    t->op = &nn_op_conv_2d;
    make_filter(t, make_window(t, 4, ONE_OF(4, 20)));
}

static void make_transposed(trial *t)
{
    t->op = &nn_op_transpose_conv_2d;
    make_filter(t, make_window(t, 2, ONE_OF(3, 8)));
}

static void make_depthwise(trial *t)
{
    operands o = make_window(t, 3, ONE_OF(4, 16, 60));
    t->op = &nn_op_depthwise_conv_2d;
    o.x.dim[3] = one_in(8) ? up_to(5) : random_channels();
    o.w.dim[3] = o.x.dim[3] * (o.x.dim[3] < 6 ? up_to(3) : 1);
    o.channel_axis = 3;
    make_operands(t, &o);
}

static void make_fully_connected(trial *t)
{
    size_t depth = up_to(ONE_OF(8, 8, 150)), rows = up_to(depth > 8 ? 30 : 300);
    t->op = &nn_op_fully_connected;
    make_operands(t,
                  &(operands){NN_SHAPE(rows, depth), NN_SHAPE(random_channels(), depth), 0, depth});
}

/* Weights past the caches, which threads split by columns. */
static void make_large(trial *t)
{
    size_t depth = (size_t)random_in(700, 1100), columns = (size_t)random_in(260, 400);
    t->op = &nn_op_fully_connected;
    make_operands(t, &(operands){NN_SHAPE(up_to(one_in(4) ? 60 : 8), depth),
                                 NN_SHAPE(columns, depth), 0, depth});
}

static nn_tensor random_packed(size_t rows, size_t depth)
{
    nn_packed *p = trial_memory(sizeof *p);
    *p = (nn_packed){
        .bits = (size_t)ONE_OF(2, 4, 4, 8),
        .depth = depth,
        .block = (size_t)ONE_OF(8, 16, 32, 32, 48, 128),
        .is_signed = one_in(3),
        .format = one_in(4) ? (nn_format)ONE_OF(NN_FORMAT_F16, NN_FORMAT_TF32) : NN_FORMAT_UNSET,
        .rounding = (nn_rounding)ONE_OF(NN_NEAREST_EVEN, NN_NEAREST_AWAY, NN_TOWARD_ZERO)};
    p->is_bfp16 = depth % 8 == 0 && one_in(2);
    p->range = (nn_element_range)random_in(0, NN_RANGE_RAISED);
    size_t blocks = (depth - 1) / p->block + 1;
    nn_type type = (nn_type)ONE_OF(NN_F32, NN_F16, NN_BF16);
    nn_tensor codes = random_tensor(NN_U8, NN_SHAPE(rows, blocks * p->block * p->bits / 8));
    nn_tensor scales = random_tensor(type, NN_SHAPE(rows, blocks));
    nn_tensor zeros = one_in(2) ? random_tensor(type, scales.shape)
                                : random_tensor(NN_U8, NN_SHAPE(rows, (blocks * p->bits + 7) / 8));
    nn_error error;
    if (nn_describe_packing(p, rows, &codes, &scales, one_in(2) ? &zeros : NULL, &error) != NN_OK)
        abort();
    return (nn_tensor){NN_PACKED, NN_SHAPE(rows, depth), .data = p};
}

static void make_packed(trial *t)
{
    size_t depth = up_to(ONE_OF(40, 300, 700)), rows = up_to(ONE_OF(1, 9, 140)),
           columns = up_to(140);
    depth = one_in(2) ? (depth + 7) / 8 * 8 : depth;
    t->op = &nn_op_fully_connected;
    t->profile = one_in(2) ? random_profile() : t->profile;
    t->params.activation = one_in(4) ? NN_ACTIVATION_RELU6 : NN_ACTIVATION_NONE;
    make_reals(t, &(operands){NN_SHAPE(rows, depth), NN_SHAPE(1)}, columns);
    if (one_in(5))
        t->in[0] = random_tensor(NN_F16, t->in[0].shape);
    t->in[1] = random_packed(columns, depth);
    t->in_count = (size_t)random_in(2, 3);
    t->late_inputs = 1;
}

static void make_attention(trial *t)
{
    size_t batch = up_to(2), shared = up_to(3), heads = shared * up_to(3), size = up_to(20);
    size_t steps = up_to(ONE_OF(1, 12)), room = steps + up_to(20) - 1;
    nn_tensor (*values)(nn_type, nn_shape) = one_in(3) ? random_tensor : tame_tensor;
    t->op = &nn_op_causal_attention;
    t->profile = one_in(2) ? random_profile() : t->profile;
    t->goal = one_in(2) ? NN_SHADOWS : NN_RESULTS;
    t->losses.inside = one_in(3) ? NN_FORMAT_F16 : NN_FORMAT_UNSET;
    t->params.attention = (nn_attention_params){.heads = (int)heads,
                                                .window = ONE_OF(0, 0, 1, 5),
                                                .cap = (float)ONE_OF(0, 0, 3),
                                                .sees_later = one_in(5)};
    t->out.type = (nn_type)ONE_OF(NN_F32, NN_F32, NN_F16);
    nn_type cache = t->goal == NN_SHADOWS && one_in(2) ? NN_SHADOW : t->out.type;
    t->in[0] = values(one_in(2) ? cache : t->out.type, NN_SHAPE(batch, steps, heads * size));
    t->in[1] = random_tensor(NN_I32, NN_SHAPE(batch));
    for (size_t item = 0; item < batch; item++)
        nn_store_int(&t->in[1], item, (int64_t)up_to((int)room));
    t->in[2] = values(cache, NN_SHAPE(batch, shared, room, size));
    t->in[3] = values(cache, t->in[2].shape);
    if (one_in(3))
        t->in[4] = values(t->out.type, NN_SHAPE(1, heads, steps, room));
    if (one_in(3))
        t->in[5] = values(t->out.type, NN_SHAPE(heads));
    t->in_count = 6;
}

static void make_matmul(trial *t)
{
    size_t rows = up_to(30), depth = up_to(40), columns = random_channels(), batches = up_to(3);
    bool turns_x = t->params.linear.transpose_x = one_in(2);
    bool turns_w = t->params.linear.transpose_w = one_in(2);
    t->op = &nn_op_batch_matmul;
    make_operands(t, &(operands){NN_SHAPE(up_to(2), one_in(2) ? batches : 1, turns_x ? depth : rows,
                                          turns_x ? rows : depth),
                                 NN_SHAPE(one_in(2) ? batches : 1, turns_w ? columns : depth,
                                          turns_w ? depth : columns),
                                 turns_w ? 1 : 2, depth});
}

/* Of the sums at which a channel's result steps, the one that comes nearest to a tie. */
static int64_t closest_call(const nn_multiplier *m)
{
    double factor = ldexp(m->mantissa, m->exponent + 1 - m->bits), least = 1, closest = 0;
    double nudge = m->rule == NN_RULE_SINGLE ? 0 : ldexp(1, m->exponent - 1);
    for (int step = -128; step < 128 && factor > 0x1p-23; step++) {
        double edge = step + 0.5 - (m->rule == NN_RULE_DOUBLE && step < 0 ? -nudge : nudge);
        double sum = round(edge / factor), distance = fabs(sum * factor - edge);
        closest = distance < least ? sum : closest;
        least = fmin(distance, least);
    }
    return (int64_t)closest;
}

/* Random sums seldom tell an exact rescale from a nearly exact one. These do. */
static void make_close_calls(trial *t)
{
    enum { ROWS = 5, CHANNELS = 96 };
    float *scales = trial_memory(CHANNELS * sizeof *scales);
    int shift = random_in(0, 20);
    t->op = &nn_op_conv_2d;
    t->profile = random_profile();
    t->in_count = 3;
    t->in[0] = tame_tensor(NN_I8, NN_SHAPE(1, 1, ROWS, 1));
    t->in[0].quant.scale = (float)random_real(0.5, 1);
    t->in[1] = tame_tensor(NN_I8, NN_SHAPE(CHANNELS, 1, 1, 1));
    t->in[2] = tame_tensor(NN_I32, NN_SHAPE(CHANNELS));
    t->out = (nn_tensor){NN_I8, .quant = {t->in[0].quant.scale * 1.01F}};
    for (size_t row = 0; row < ROWS; row++)
        nn_store_int(&t->in[0], row, (int64_t)row - ROWS / 2);
    for (size_t c = 0; c < CHANNELS; c++) {
        scales[c] = (float)ldexp(random_real(0.51, 1), -shift);
        nn_multiplier m =
            nn_dialect_multiplier(nn_dialect_of(&t->profile, NN_FAMILY_CONV, NN_I8),
                                  t->in[0].quant.scale, scales[c], t->out.quant.scale);
        nn_store_int(&t->in[1], c, 1);
        nn_store_int(&t->in[2], c, closest_call(&m));
    }
    t->in[1].quant = (nn_quant){scales[0], 0, CHANNELS, 0, scales};
}

const trial_maker weighted_makers[] = {
    {"close_calls", make_close_calls, 300},
    {"conv", make_conv, 800},
    {"transposed", make_transposed, 300},
    {"depthwise", make_depthwise, 800},
    {"fully_connected", make_fully_connected, 700},
    {"large", make_large, 10},
    {"packed", make_packed, 300},
    {"attention", make_attention, 400},
    {"matmul", make_matmul, 300},
    {0},
};
