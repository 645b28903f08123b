/* Convolutions, matrix products and BatchNormalization. */
#include "interp/onnx/scales.h"
#include "interp/onnx/window.h"

#include <math.h>

typedef struct {
    int x, w, bias;
} weighted;

/* A bias in units of the accumulator, if it is a whole number of them. Quantizers round an int32
 * bias's scale to float32, and back ends add such a bias as it is. */
static bool count_units(const nn_tensor *bias, size_t c, double unit, int64_t *units)
{
    double scale = nn_scale_of(bias, nn_channel_of(bias, c));
    double exact = nn_real_at(bias, c).value / unit;
    if (nn_is_integer(bias) && (!nn_is_quantized(bias) || fabs(scale - unit) <= unit * 0x1p-22))
        exact = (double)nn_centred_at(bias, c);
    *units = nn_to_int(exact);
    return (double)*units == exact && fabs(exact) <= INT32_MAX;
}

/* Room for `units`, with the accumulator's scales. */
static nn_status start_bias(nn_onnx_op *o, float x_scale, const nn_quant *w, nn_tensor *units)
{
    float *scales;
    NN_NEW(o->builder->arena, o->error, scales, w->channels);
    for (size_t c = 0; c < w->channels; c++)
        scales[c] = x_scale * w->scales[c];
    units->quant = (nn_quant){.scale = x_scale * w->scale,
                              .channels = w->channels,
                              .scales = w->channels ? scales : NULL};
    return nn_tensor_alloc(units, o->builder->arena, o->error);
}

/* The bias for an integer kernel, whose sums must not wrap with 16-bit activations; or else the
 * bias as floats, which has the kernel compute in float64. */
static int accumulator_bias(nn_onnx_op *o, weighted p, int channel_axis)
{
    nn_tensor x = nn_onnx_value(o, p.x).tensor, w = nn_onnx_value(o, p.w).tensor, bias;
    nn_type type = nn_types[x.type].size == 2 ? NN_I64 : NN_I32;
    bool is_known = nn_onnx_known(o, p.bias, &bias) && nn_quant_fits(&bias);
    if (p.bias == NN_OMITTED || (!is_known && bias.type == NN_I32 && !nn_is_quantized(&bias)))
        return nn_onnx_cast(o, p.bias, type);
    if (!is_known || (w.quant.channels > 0 &&
                      (w.quant.axis != channel_axis || w.quant.channels != nn_count(&bias))))
        return nn_onnx_dequantize(o, p.bias);

    nn_tensor units = {type, NN_SHAPE(nn_count(&bias))};
    if (nn_onnx_note(o, start_bias(o, x.quant.scale, &w.quant, &units)) != NN_OK)
        return NN_OMITTED;
    bool is_unchanged = bias.type == type && bias.shape.rank == 1;
    for (size_t c = 0; c < nn_count(&bias); c++) {
        int64_t count;
        if (!count_units(&bias, c, (double)x.quant.scale * nn_scale_of(&w, c), &count))
            return nn_onnx_dequantize(o, p.bias);
        nn_store_int(&units, c, count);
        is_unchanged &= count == nn_int_at(&bias, c);
    }
    if (is_unchanged)
        return nn_is_quantized(&bias) ? p.bias : nn_onnx_with_quant(o, p.bias, units.quant);
    return nn_onnx_derive_constant(o, p.bias, units);
}

static weighted as_floats(nn_onnx_op *o, weighted p)
{
    p.x = nn_onnx_dequantize(o, p.x);
    p.w = nn_onnx_dequantize(o, p.w);
    p.bias = nn_onnx_dequantize(o, p.bias);
    o->result = nn_onnx_value(o, p.x).tensor;
    return p;
}

/* The weights' output channels lie along `channel_axis`. */
static int emit_weighted(nn_onnx_op *o, const nn_op *op, weighted p, int channel_axis)
{
    nn_tensor w = nn_onnx_value(o, p.w).tensor;
    if (nn_is_quantized(&o->result)) {
        if (nn_is_quantized(&w) && nn_type_in(w.type, NN_QUANTIZED))
            p.bias = accumulator_bias(o, p, channel_axis);
        else
            p = as_floats(o, p);
    }
    if (o->activation != NN_ACTIVATION_NONE)
        o->params.activation = o->activation;
    o->activation = NN_ACTIVATION_NONE;
    return nn_onnx_emit_like(o, o->result, op, &o->params, NN_IDS(p.x, p.w, p.bias));
}

static weighted operands_of(nn_onnx_op *o)
{
    if (o->in.count > 3)
        nn_onnx_fail(o, NN_UNSUPPORTED, "it has %zu inputs, and nnref takes 3", o->in.count);
    return (weighted){nn_onnx_required(o, 0), nn_onnx_required(o, 1), nn_onnx_input(o, 2)};
}

static int read_convolution(nn_onnx_op *o, weighted p)
{
    int rank = nn_onnx_rank(o, p.w) >= 0 ? nn_onnx_rank(o, p.w) : nn_onnx_known_rank(o, p.x);
    o->params.linear.groups = nn_onnx_int(o, "group", 1);
    if (o->params.linear.groups < 1)
        nn_onnx_fail(o, NN_INVALID, "it cannot have %d groups", o->params.linear.groups);
    nn_onnx_read_window(o, rank, &o->params.window);
    return rank;
}

nn_status nn_onnx_lower_conv(nn_onnx_op *o)
{
    weighted p = operands_of(o);
    int rank = read_convolution(o, p), groups = o->params.linear.groups;
    NN_TRY(o->status);
    p.x = nn_onnx_as_image(o, p.x, rank);
    p.w = nn_onnx_as_image(o, p.w, rank);
    if (rank == NN_ONNX_VOLUME_RANK)
        return nn_onnx_return_image(o, emit_weighted(o, &nn_op_conv_3d, p, 0), rank);
    int64_t channels = nn_onnx_dim(o, p.w, 0);
    if (groups == 1 || nn_onnx_dim(o, p.w, 3) != 1 || channels % groups != 0 ||
        channels > INT32_MAX)
        return nn_onnx_return_image(o, emit_weighted(o, &nn_op_conv_2d, p, 0), rank);

    p.w = nn_onnx_permute(o, p.w, (int[]){3, 1, 2, 0}, 4);
    o->params.linear = (nn_linear_params){.depth_multiplier = (int)(channels / groups)};
    return nn_onnx_return_image(o, emit_weighted(o, &nn_op_depthwise_conv_2d, p, 3), rank);
}

/* From [C, kh, kw, M / groups] to [M, kh, kw, C / groups]. */
static int transposed_filter(nn_onnx_op *o, int w)
{
    int64_t groups = o->params.linear.groups, dim[4];
    if (groups == 1)
        return nn_onnx_permute(o, w, (int[]){3, 1, 2, 0}, 4);
    for (int d = 0; d < 4; d++)
        dim[d] = nn_onnx_dim(o, w, d);
    if (nn_onnx_value(o, w).tensor.quant.channels > 0)
        w = nn_onnx_dequantize(o, w);
    if (dim[0] % groups != 0 || dim[3] < 0 || dim[3] > INT32_MAX) {
        nn_onnx_fail(o, NN_INVALID, "its filter does not form %lld groups", (long long)groups);
        return NN_OMITTED;
    }
    int64_t depth = dim[0] / groups;
    w = NN_ONNX_EMIT(o, reshape, w, NN_ONNX_LIST(o, groups, depth, dim[1], dim[2], dim[3]));
    w = nn_onnx_permute(o, w, (int[]){0, 4, 2, 3, 1}, 5);
    return NN_ONNX_EMIT(o, reshape, w, NN_ONNX_LIST(o, groups * dim[3], dim[1], dim[2], depth));
}

/* Turns an output size, or SAME, into explicit padding. `size` is 0 if none is given. */
static void pad_transposed(nn_onnx_op *o, nn_window_axis *axis, int64_t cells, int64_t taps,
                           int64_t size, int extra)
{
    nn_padding mode = o->params.window.padding;
    int64_t before = axis->before, after = axis->after;
    if (size != 0 || mode != NN_PADDING_EXPLICIT) {
        if (taps < 0 || taps > INT32_MAX || (size != 0 && (cells < 0 || cells > INT32_MAX))) {
            nn_onnx_fail(o, NN_UNSUPPORTED, "its padding depends on sizes that are not fixed");
            return;
        }
        int64_t total = (taps - 1) * axis->dilation + 1 + extra - axis->stride;
        total += size != 0 ? cells * axis->stride - size : 0;
        before = total < 0 ? 0 : mode == NN_PADDING_SAME ? total / 2 : total - total / 2;
        after = total - before;
    }
    axis->before = (int)nn_clamp_int(before, -INT32_MAX, INT32_MAX);
    axis->after = (int)nn_clamp_int(after - extra, -INT32_MAX, INT32_MAX);
}

/* What ONNX forbids, and runtimes make different things of. */
static nn_status check_transposed_padding(nn_onnx_op *o, int rank)
{
    enum { MOST_AXES = NN_ONNX_VOLUME_RANK - 2 };
    const nn_window *window = &o->params.window;
    const nn_window_axis *last_first[] = {&window->columns, &window->rows, &window->planes};
    int pads[2 * MOST_AXES] = {0}, extra[MOST_AXES] = {0};
    size_t count = nn_onnx_ints(o, "pads", pads, NN_LENGTH(pads));
    for (size_t k = 0;
         nn_onnx_choice(o, "auto_pad", "NOTSET|VALID|SAME_UPPER|SAME_LOWER") && k < count; k++)
        NN_ONNX_REQUIRE(o, pads[k] == 0, "it has both auto_pad and pads");
    nn_onnx_ints(o, "output_padding", extra, MOST_AXES);
    for (int d = 0; o->status == NN_OK && d < rank - 2; d++) {
        const nn_window_axis *axis = last_first[rank - 3 - d];
        NN_ONNX_REQUIRE(o, extra[d] < axis->stride || extra[d] < axis->dilation,
                        "its output_padding of %d is less than neither stride nor dilation",
                        extra[d]);
    }
    return o->status;
}

static nn_status lower_conv_transpose(nn_onnx_op *o)
{
    weighted p = operands_of(o);
    int rank = read_convolution(o, p), extra[2] = {0}, size[6] = {0};
    NN_TRY(check_transposed_padding(o, rank));
    if (rank == NN_ONNX_VOLUME_RANK) {
        const nn_op *op = nn_onnx_transpose_volume(o, &p.x, &p.w);
        return nn_onnx_return_image(o, emit_weighted(o, op, p, 0), rank);
    }
    size_t axes = (size_t)rank - 2;
    nn_onnx_ints(o, "output_padding", extra + 2 - axes, axes);
    size_t last = 1 + nn_onnx_ints(o, "output_shape", size + 2, (size_t)rank);
    p.x = nn_onnx_as_image(o, p.x, rank);
    p.w = transposed_filter(o, nn_onnx_as_image(o, p.w, rank));

    nn_window *window = &o->params.window;
    if (axes == 2)
        pad_transposed(o, &window->rows, nn_onnx_dim(o, p.x, 1), nn_onnx_dim(o, p.w, 1),
                       size[last - 1], extra[0]);
    pad_transposed(o, &window->columns, nn_onnx_dim(o, p.x, 2), nn_onnx_dim(o, p.w, 2), size[last],
                   extra[1]);
    window->padding = NN_PADDING_EXPLICIT;
    return nn_onnx_return_image(o, emit_weighted(o, &nn_op_transpose_conv_2d, p, 0), rank);
}

/* A vector is a row on the left and a column on the right. An unknown rank is taken for more. */
nn_status nn_onnx_lower_matmul(nn_onnx_op *o)
{
    weighted p = operands_of(o);
    NN_ONNX_REQUIRE(o, p.bias == NN_OMITTED, "it takes 2 inputs");
    bool is_row = nn_onnx_rank(o, p.x) == 1, is_column = nn_onnx_rank(o, p.w) == 1;
    p.x = is_row ? nn_onnx_insert_axes(o, p.x, 0, 1) : p.x;
    p.w = is_column ? nn_onnx_insert_axes(o, p.w, 1, 1) : p.w;
    int y = emit_weighted(o, &nn_op_batch_matmul, p, 0);
    if (is_row || is_column)
        y = NN_ONNX_EMIT(o, squeeze, y,
                         is_row && is_column ? NN_ONNX_LIST(o, -2, -1)
                                             : NN_ONNX_LIST(o, is_row ? -2 : -1));
    return nn_onnx_return(o, 0, y);
}

static int times(nn_onnx_op *o, int id, float factor)
{
    if (factor == 1)
        return id;
    if (!nn_type_in(nn_onnx_type(o, id), NN_FLOATS))
        nn_onnx_fail(o, NN_UNSUPPORTED, "nnref does not scale a product of integers");
    return NN_ONNX_EMIT(o, mul, id, nn_onnx_scalar(o, nn_onnx_type(o, id), factor));
}

static int emit_gemm(nn_onnx_op *o, weighted p, float alpha, float beta)
{
    const nn_linear_params *linear = &o->params.linear;
    int channel_axis = linear->transpose_w ? 0 : 1;
    int64_t channels = nn_onnx_dim(o, p.w, channel_axis);
    nn_value c = nn_onnx_value(o, p.bias);
    bool is_bias = beta == 1 && nn_onnx_is_fixed(&c) && nn_onnx_dim(o, p.bias, -1) == channels &&
                   (int64_t)nn_count(&c.tensor) == channels;
    o->params.keep_dims = true;
    const nn_op *op =
        linear->transpose_w && !linear->transpose_x ? &nn_op_fully_connected : &nn_op_batch_matmul;
    if (alpha == 1 && (p.bias == NN_OMITTED || is_bias))
        return emit_weighted(o, op, p, channel_axis);

    p = as_floats(o, p);
    int y = times(o, nn_onnx_emit(o, op, &o->params, NN_IDS(p.x, p.w)), alpha);
    if (p.bias != NN_OMITTED && beta != 0)
        y = NN_ONNX_EMIT(o, add, y, times(o, p.bias, beta));
    return y;
}

nn_status nn_onnx_lower_gemm(nn_onnx_op *o)
{
    weighted p = operands_of(o);
    nn_linear_params *linear = &o->params.linear;
    float alpha = nn_onnx_float(o, "alpha", 1), beta = nn_onnx_float(o, "beta", 1);
    linear->transpose_x = nn_onnx_int(o, "transA", 0);
    linear->transpose_w = nn_onnx_int(o, "transB", 0);
    nn_onnx_has(o, "broadcast");
    int rank = o->opset >= 29 ? nn_onnx_rank(o, p.x) : 2;
    linear->transpose_x &= rank != 1;
    for (size_t k = o->opset >= 29; k < 2; k++) {
        int given = nn_onnx_rank(o, nn_onnx_input(o, k));
        NN_ONNX_REQUIRE(o, given < 0 || given == 2, "input %zu has rank %d, not 2", k, given);
    }
    if (rank == 1)
        p.x = nn_onnx_insert_axes(o, p.x, 0, 1);
    int y = emit_gemm(o, p, alpha, beta);
    if (rank == 1)
        y = NN_ONNX_EMIT(o, squeeze, y, NN_ONNX_LIST(o, 0));
    return nn_onnx_return(o, 0, nn_onnx_set_rank(o, y, rank));
}

/* x * k + (bias - mean * k), where k = scale / sqrt(variance + epsilon). */
static nn_status lower_batch_normalization(nn_onnx_op *o)
{
    int x = nn_onnx_required(o, 0), rank = nn_onnx_known_rank(o, x), given[4];
    nn_type type = nn_onnx_type(o, x), wide = type == NN_F64 ? NN_F64 : NN_F32;
    nn_onnx_has(o, "momentum");
    if (nn_onnx_int(o, "training_mode", 0) || !nn_onnx_int(o, "spatial", 1) ||
        !nn_onnx_int(o, "is_test", 1))
        return nn_onnx_fail(o, NN_UNSUPPORTED,
                            "it is in training mode, or not spatial; export the model for "
                            "inference");
    for (size_t k = 0; k < 4; k++)
        given[k] = nn_onnx_cast(o, nn_onnx_required(o, k + 1), wide);

    int epsilon = nn_onnx_scalar(o, wide, nn_onnx_float(o, "epsilon", 1e-5F));
    int deviation = NN_ONNX_EMIT(o, sqrt, NN_ONNX_EMIT(o, add, given[3], epsilon));
    int factor = NN_ONNX_EMIT(o, div, given[0], deviation);
    int offset = NN_ONNX_EMIT(o, sub, given[1], NN_ONNX_EMIT(o, mul, given[2], factor));
    o->channels_last = rank >= 3;
    x = nn_onnx_cast(o, o->channels_last ? nn_onnx_channels_last(o, x, rank) : x, wide);
    int y = NN_ONNX_EMIT(o, add, NN_ONNX_EMIT(o, mul, x, factor), offset);
    return nn_onnx_return(o, 0, nn_onnx_cast(o, y, type));
}

const nn_onnx_row nn_onnx_linear_rows[] = {
    {"BatchNormalization", NULL, lower_batch_normalization, NN_ONNX_IMAGES},
    {"Conv", NULL, nn_onnx_lower_conv, NN_ONNX_IMAGES | NN_ONNX_MIXES},
    {"ConvTranspose", NULL, lower_conv_transpose, NN_ONNX_IMAGES | NN_ONNX_MIXES},
    {"Gemm", NULL, nn_onnx_lower_gemm, NN_ONNX_MIXES},
    {"MatMul", NULL, nn_onnx_lower_matmul, NN_ONNX_MIXES},
    {0},
};
