/* Quantizers that are layers of their own, and the QLinear and Integer operators. */
#include "interp/onnx/general/general.h"
#include "interp/onnx/scales.h"
#include "interp/onnx/small_floats.h"

static int without_scale(nn_onnx_op *o, int id)
{
    return nn_onnx_with_quant(o, id, (nn_quant){0});
}

static int scale_input(nn_onnx_op *o, size_t k)
{
    int id = nn_onnx_parameter(o, nn_onnx_decoded(o, nn_onnx_required(o, k)));
    if (id != NN_OMITTED)
        nn_built_value(o->builder, id)->is_scale = true;
    return id;
}

/* Weights may have a scale of 0 for a channel of zeros. */
static int output_scale_input(nn_onnx_op *o, size_t k, int quantized)
{
    int id = scale_input(o, k);
    if (id != NN_OMITTED && nn_onnx_value(o, quantized).role != NN_CONSTANT)
        nn_built_value(o->builder, id)->is_output_scale = true;
    return id;
}

static bool is_single(const nn_onnx_op *o, int id)
{
    nn_value value = nn_onnx_value(o, id);
    return nn_onnx_is_fixed(&value) && nn_count(&value.tensor) == 1;
}

/* Returns input 0, in the file's layout if there are several scales. */
static int read_scaling(nn_onnx_op *o)
{
    int x = nn_onnx_required(o, 0);
    o->params.axis = nn_onnx_int(o, "axis", 1);
    o->params.move.block = nn_onnx_int(o, "block_size", 0);
    o->channels_last = nn_onnx_value(o, x).channels_last && is_single(o, nn_onnx_input(o, 1));
    return o->channels_last ? x : nn_onnx_channels_first(o, x);
}

/* Saturates bytes to their low bits, unless `bits` is 0. */
static int saturated(nn_onnx_op *o, int id, int bits)
{
    if (bits == 0)
        return id;
    nn_type type = nn_onnx_type(o, id);
    int low = type == NN_I8 ? -(1 << (bits - 1)) : 0;
    id = NN_ONNX_EMIT(o, maximum, id, nn_onnx_scalar(o, type, low));
    id = NN_ONNX_EMIT(o, minimum, id, nn_onnx_scalar(o, type, low + (1 << bits) - 1));
    return nn_onnx_set_bits(o, id, bits);
}

/* A float type from an attribute in which 0 means none. */
static nn_type float_attribute(nn_onnx_op *o, const char *name, nn_type otherwise)
{
    if (nn_onnx_int(o, name, 0) == 0)
        return otherwise;
    nn_type type = nn_onnx_type_attribute(o, name, otherwise);
    if (!nn_type_in(type, NN_FLOATS))
        nn_onnx_fail(o, NN_INVALID, "its %s is %s, not a float type", name, nn_types[type].name);
    return type;
}

static bool is_only(const nn_onnx_op *o, int id, double number)
{
    nn_tensor t;
    return nn_onnx_known(o, id, &t) && nn_count(&t) == 1 && nn_real_at(&t, 0).value == number;
}

/* Quark's pairs round to a 16-bit float. */
static nn_status lower_float_scaling(nn_onnx_op *o, int x, nn_type type)
{
    if (!is_only(o, nn_onnx_input(o, 1), 1) || !is_only(o, nn_onnx_input(o, 2), 0))
        return nn_onnx_fail(o, NN_UNSUPPORTED,
                            "for floats, nnref has it with a scale of 1 and a zero point of 0");
    return nn_onnx_return(o, 0, nn_onnx_cast(o, x, type));
}

static nn_status lower_quantize(nn_onnx_op *o)
{
    int x = without_scale(o, read_scaling(o)), scale = output_scale_input(o, 1, x),
        zero = nn_onnx_input(o, 2);
    int code = nn_onnx_int(o, "output_dtype", 0);
    nn_onnx_flag(o, "saturate", true); /* only for small floats */
    nn_tensor y = {zero != NN_OMITTED ? nn_onnx_type(o, zero)
                   : code             ? nn_onnx_type_of(code)
                                      : NN_U8};
    if (nn_is_float(&y))
        return lower_float_scaling(o, x, y.type);
    if (!nn_type_in(y.type, NN_QUANTIZED | NN_BIT(NN_I32)))
        return nn_onnx_fail(o, NN_UNSUPPORTED, "nnref does not quantize to its output's type");

    int bits = zero != NN_OMITTED ? nn_onnx_value(o, zero).stored_bits : nn_onnx_bits_of(code);
    nn_type precision = float_attribute(o, "precision", NN_OPAQUE);
    if (precision != NN_OPAQUE) {
        x = nn_onnx_cast(o, x, precision);
        scale = nn_onnx_cast(o, scale, precision);
        o->params.elementwise.rounds_quotient = true;
    }
    nn_small_float small_float =
        zero != NN_OMITTED ? nn_onnx_value(o, zero).small_float : nn_onnx_small_float_of(code);
    if (nn_onnx_type(o, scale) == NN_I32)
        scale = nn_onnx_cast(o, scale, NN_F64);
    if (small_float)
        return nn_onnx_return(o, 0, nn_onnx_encoded(o, small_float, x, scale, zero));
    int axis = o->params.axis + (o->params.axis < 0 ? nn_onnx_rank(o, x) : 0);
    if (!bits && axis >= 0 && o->params.move.block == 0 &&
        nn_type_in(nn_onnx_type(o, x), NN_FLOATS) &&
        nn_onnx_read_quant(o, scale, zero, axis, &y.quant))
        return nn_onnx_return(o, 0, nn_onnx_requantize(o, x, y));
    int q = nn_onnx_emit_as(o, y.type, &nn_op_quantize_linear, &o->params, NN_IDS(x, scale, zero));
    return nn_onnx_return(o, 0, saturated(o, q, bits));
}

static nn_status lower_dequantize(nn_onnx_op *o)
{
    int x = read_scaling(o), scale = scale_input(o, 1);
    o->params.quantizer.coding.type = nn_onnx_value(o, x).small_float;
    nn_type type = float_attribute(o, "output_dtype", nn_onnx_type(o, scale));
    if (nn_type_in(nn_onnx_type(o, x), NN_FLOATS))
        return lower_float_scaling(o, x, NN_F32);
    bool is_plain = o->params.move.block == 0 && type == NN_F32 && !o->params.quantizer.coding.type;
    int scaled = is_plain ? nn_onnx_scaled_by(o, x, o->node) : NN_OMITTED;
    if (scaled != NN_OMITTED)
        return nn_onnx_return(o, 0, nn_onnx_dequantize(o, scaled));
    nn_ids in = NN_IDS(without_scale(o, x), scale, nn_onnx_input(o, 2));
    return nn_onnx_return(o, 0, nn_onnx_emit_as(o, type, &nn_op_dequantize_linear, &o->params, in));
}

typedef struct {
    int values, scale, zero;
} quantized_operand;

/* To uint8, over a range that takes in 0. All zeros get a scale of 1. */
static quantized_operand quantize_dynamically(nn_onnx_op *o, int x)
{
    int none = nn_onnx_scalar(o, NN_F32, 0);
    int low =
        NN_ONNX_EMIT(o, minimum, nn_onnx_set_rank(o, NN_ONNX_EMIT(o, reduce_min, x), 0), none);
    int high =
        NN_ONNX_EMIT(o, maximum, nn_onnx_set_rank(o, NN_ONNX_EMIT(o, reduce_max, x), 0), none);
    int range = NN_ONNX_EMIT(o, sub, high, low);
    int step = NN_ONNX_EMIT(o, div, range, nn_onnx_scalar(o, NN_F32, 255));
    int is_flat = nn_onnx_emit_as(o, NN_BOOL, &nn_op_equal, NULL, NN_IDS(high, low));
    quantized_operand q;
    q.scale = NN_ONNX_EMIT(o, add, step, nn_onnx_cast(o, is_flat, NN_F32));
    q.zero = nn_onnx_emit_as(o, NN_U8, &nn_op_quantize_linear, NULL,
                             NN_IDS(NN_ONNX_EMIT(o, neg, low), q.scale));
    q.values = nn_onnx_emit_as(o, NN_U8, &nn_op_quantize_linear, NULL, NN_IDS(x, q.scale, q.zero));
    return q;
}

static nn_status lower_dynamic_quantize(nn_onnx_op *o)
{
    quantized_operand q = quantize_dynamically(o, nn_onnx_required(o, 0));
    nn_onnx_return(o, 0, q.values);
    nn_onnx_return(o, 1, q.scale);
    return nn_onnx_return(o, 2, q.zero);
}

/* ---- Operators that give int32 sums ---- */

/* Integers less their zero points, which lie along the file's `axis`. Fixed ones become the
 * value's own, at a scale of 1. */
static int less_zero_points(nn_onnx_op *o, int id, int zero, int axis)
{
    nn_tensor zeros;
    nn_quant quant;
    if (zero == NN_OMITTED)
        return without_scale(o, id);
    int rank = is_single(o, zero) ? 0 : nn_onnx_known_rank(o, id);
    axis = rank > 0 ? nn_onnx_axis(o, axis, rank) : 0;
    if (nn_onnx_known(o, zero, &zeros) && zeros.shape.rank <= 1) {
        int ones = NN_ONNX_EMIT(o, fill, nn_onnx_scalar(o, NN_F32, 1),
                                NN_ONNX_LIST(o, (int64_t)nn_count(&zeros)));
        if (nn_onnx_read_quant(o, ones, zero, axis, &quant))
            return nn_onnx_with_quant(o, id, quant);
    }
    id = rank > 0 ? nn_onnx_channels_first(o, id) : id;
    if (rank > 0 && nn_onnx_rank(o, zero) == 1)
        zero = nn_onnx_insert_axes(o, zero, 1, rank - 1 - axis);
    int wide = nn_onnx_cast(o, id, NN_I16);
    return nn_onnx_in_layout_of(o, NN_ONNX_EMIT(o, sub, wide, nn_onnx_cast(o, zero, NN_I16)), id);
}

static int sum_products(nn_onnx_op *o, quantized_operand x, quantized_operand w, int bias)
{
    bool is_conv = o->node->row->traits & NN_ONNX_IMAGES;
    x.values = less_zero_points(o, x.values, x.zero, is_conv ? 1 : -2);
    w.values = less_zero_points(o, w.values, w.zero, is_conv ? 0 : -1);
    nn_onnx_set_inputs(o, NN_IDS(x.values, w.values, bias));
    o->result = (nn_tensor){NN_I32};
    nn_onnx_note(o, is_conv ? nn_onnx_lower_conv(o) : nn_onnx_lower_matmul(o));
    return o->status == NN_OK && o->out.count > 0 ? o->out.id[0] : NN_OMITTED;
}

static nn_status lower_integer_product(nn_onnx_op *o)
{
    sum_products(o, (quantized_operand){nn_onnx_required(o, 0), NN_OMITTED, nn_onnx_input(o, 2)},
                 (quantized_operand){nn_onnx_required(o, 1), NN_OMITTED, nn_onnx_input(o, 3)},
                 NN_OMITTED);
    return o->status;
}

static nn_status emit_float_product(nn_onnx_op *o, quantized_operand x, quantized_operand w,
                                    int bias)
{
    int sums = nn_onnx_cast(o, sum_products(o, x, w, NN_OMITTED), NN_F32);
    int y = NN_ONNX_EMIT(o, mul, sums, NN_ONNX_EMIT(o, mul, x.scale, w.scale));
    return nn_onnx_return(o, 0, bias == NN_OMITTED ? y : NN_ONNX_EMIT(o, add, y, bias));
}

static quantized_operand operand_at(nn_onnx_op *o, size_t k)
{
    return (quantized_operand){nn_onnx_required(o, k), scale_input(o, k + 1),
                               nn_onnx_input(o, k + 2)};
}

nn_status nn_onnx_lower_matmul_to_float(nn_onnx_op *o)
{
    quantized_operand x = {nn_onnx_required(o, 0), scale_input(o, 2), nn_onnx_input(o, 4)};
    quantized_operand w = {nn_onnx_required(o, 1), scale_input(o, 3), nn_onnx_input(o, 5)};
    return emit_float_product(o, x, w, nn_onnx_input(o, 6));
}

static nn_status lower_dynamic_matmul(nn_onnx_op *o)
{
    quantized_operand w = operand_at(o, 1);
    return emit_float_product(o, quantize_dynamically(o, nn_onnx_required(o, 0)), w,
                              nn_onnx_input(o, 4));
}

/* ---- QLinear operators ---- */

static bool has_quant_at(nn_onnx_op *o, size_t k, int axis, nn_quant *quant)
{
    return nn_onnx_read_quant(o, nn_onnx_input(o, k), nn_onnx_input(o, k + 1), axis, quant);
}

/* The scale at input k, and the zero point after it. */
static nn_quant quant_at(nn_onnx_op *o, size_t k, int axis)
{
    nn_quant quant = {0};
    if (!has_quant_at(o, k, axis, &quant))
        nn_onnx_fail(o, NN_UNSUPPORTED, "input %zu is not a constant scale above 0", k);
    return quant;
}

static int scaled_input(nn_onnx_op *o, size_t k, int axis)
{
    return nn_onnx_with_quant(o, nn_onnx_required(o, k), quant_at(o, k + 1, axis));
}

static void set_result(nn_onnx_op *o, size_t k, int like)
{
    int zero = nn_onnx_input(o, k + 1);
    o->result =
        (nn_tensor){nn_onnx_type(o, zero == NN_OMITTED ? like : zero), .quant = quant_at(o, k, 0)};
}

/* ONNX Runtime's optimizer writes forms whose tensors are channels-last in the file. Those are
 * stored as nnref wants them, so only the note of their layout changes. */
static nn_status lower_in_layout(nn_onnx_op *o, bool is_nhwc, nn_status (*lower)(nn_onnx_op *))
{
    if (!is_nhwc)
        return lower(o);
    int x = NN_ONNX_EMIT(o, copy, nn_onnx_channels_first(o, nn_onnx_required(o, 0)));
    NN_ONNX_REQUIRE(o, nn_onnx_known_rank(o, x) >= 3, "it has no spatial axes");
    nn_built_value(o->builder, x)->channels_last = true;
    o->in.id[0] = x;
    nn_onnx_note(o, lower(o));
    o->channels_last = false;
    return o->status;
}

/* With scales that are known only in a run, the sums are rescaled by separate nodes. */
static nn_status lower_qlinear_product(nn_onnx_op *o)
{
    bool is_conv = o->node->row->traits & NN_ONNX_IMAGES;
    quantized_operand x = operand_at(o, 0), w = operand_at(o, 3);
    int scale = output_scale_input(o, 6, x.values), zero = nn_onnx_required(o, 7),
        bias = nn_onnx_input(o, 8);
    nn_quant quant;
    if (is_single(o, x.scale) && has_quant_at(o, 1, 0, &quant) && has_quant_at(o, 4, 0, &quant) &&
        has_quant_at(o, 6, 0, &quant)) {
        int axis = is_conv || is_single(o, w.scale) ? 0 : nn_onnx_known_rank(o, w.values) - 1;
        set_result(o, 6, x.values);
        x.values = scaled_input(o, 0, 0);
        nn_onnx_set_inputs(o, NN_IDS(x.values, scaled_input(o, 3, axis), bias));
        return is_conv ? nn_onnx_lower_conv(o) : nn_onnx_lower_matmul(o);
    }
    if (!is_single(o, x.scale) && nn_onnx_rank(o, x.scale) == 1)
        x.scale = nn_onnx_insert_axes(o, x.scale, 1, 1);
    int sums = nn_onnx_cast(o, sum_products(o, x, w, bias), NN_F32);
    x.scale = nn_onnx_cast(o, x.scale, NN_F32);
    int unit = NN_ONNX_EMIT(o, mul, x.scale, nn_onnx_cast(o, w.scale, NN_F32));
    int factor = NN_ONNX_EMIT(o, div, unit, nn_onnx_cast(o, scale, NN_F32));
    int steps = NN_ONNX_EMIT(o, mul, sums, factor);
    return nn_onnx_return(o, 0,
                          nn_onnx_emit_as(o, nn_onnx_type(o, zero), &nn_op_quantize_linear, NULL,
                                          NN_IDS(steps, nn_onnx_scalar(o, NN_F32, 1), zero)));
}

static nn_status lower_qlinear_conv(nn_onnx_op *o)
{
    return lower_in_layout(o, nn_onnx_flag(o, "channels_last", false), lower_qlinear_product);
}

/* Its int32 bias is in units of alpha times both scales. Without an output scale it gives floats.
 */
static nn_status lower_qgemm(nn_onnx_op *o)
{
    int x = scaled_input(o, 0, 0), w = scaled_input(o, 3, nn_onnx_int(o, "transB", 0) ? 0 : 1);
    int bias = nn_onnx_input(o, 6);
    float alpha = nn_onnx_float(o, "alpha", 1);
    bool is_bias = nn_onnx_rank(o, bias) == 1 && nn_onnx_dim(o, bias, 0) > 1;
    o->result = (nn_tensor){NN_F32};
    if (nn_onnx_input(o, 7) != NN_OMITTED)
        set_result(o, 7, x);
    nn_tensor result = o->result;
    if (nn_is_quantized(&result) && alpha == 1 && (bias == NN_OMITTED || is_bias)) {
        nn_onnx_set_inputs(o, NN_IDS(x, w, bias));
        return nn_onnx_lower_gemm(o);
    }
    if (bias != NN_OMITTED) {
        int unit = NN_ONNX_EMIT(o, mul, scale_input(o, 1), scale_input(o, 4));
        unit = NN_ONNX_EMIT(o, mul, unit, nn_onnx_scalar(o, NN_F32, alpha));
        bias = NN_ONNX_EMIT(o, mul, nn_onnx_cast(o, bias, NN_F32), unit);
    }
    x = nn_onnx_dequantize(o, x);
    nn_onnx_set_inputs(o, NN_IDS(x, nn_onnx_dequantize(o, w), bias));
    o->result = (nn_tensor){NN_F32};
    NN_TRY(nn_onnx_lower_gemm(o));
    return o->out.count ? nn_onnx_return(o, 0, nn_onnx_requantize(o, o->out.id[0], result)) : NN_OK;
}

static nn_status lower_qlinear_binary(nn_onnx_op *o)
{
    int a = scaled_input(o, 0, 0), b = scaled_input(o, 3, 0);
    set_result(o, 6, a);
    nn_onnx_set_inputs(o, NN_IDS(a, b));
    return NN_OK;
}

static nn_status lower_qlinear_unary(nn_onnx_op *o)
{
    int x = scaled_input(o, 0, 0);
    set_result(o, 3, x);
    nn_onnx_set_inputs(o, NN_IDS(x));
    return o->status;
}

static nn_status lower_qlinear_leaky_relu(nn_onnx_op *o)
{
    o->params.alpha = nn_onnx_float(o, "alpha", 0.01F);
    return lower_qlinear_unary(o);
}

static nn_status lower_qlinear_average_pool(nn_onnx_op *o)
{
    NN_TRY(lower_qlinear_unary(o));
    return lower_in_layout(o, nn_onnx_flag(o, "channels_last", false), nn_onnx_lower_average_pool);
}

static nn_status lower_qlinear_global_pool(nn_onnx_op *o)
{
    NN_TRY(lower_qlinear_unary(o));
    return lower_in_layout(o, nn_onnx_flag(o, "channels_last", false),
                           nn_onnx_lower_global_average_pool);
}

static nn_status lower_nhwc_max_pool(nn_onnx_op *o)
{
    return lower_in_layout(o, true, nn_onnx_lower_max_pool);
}

static nn_status lower_qlinear_where(nn_onnx_op *o)
{
    int a = scaled_input(o, 1, 0), b = scaled_input(o, 4, 0);
    set_result(o, 7, a);
    a = nn_onnx_requantize(o, a, o->result);
    nn_onnx_set_inputs(o, NN_IDS(nn_onnx_required(o, 0), a, nn_onnx_requantize(o, b, o->result)));
    return NN_OK;
}

/* Before opset 13 it takes all the axes from `axis` on together. */
static nn_status lower_qlinear_softmax(nn_onnx_op *o)
{
    NN_TRY(lower_qlinear_unary(o));
    int x = nn_onnx_dequantize(o, o->in.id[0]), rank = nn_onnx_known_rank(o, x);
    o->params.axis = nn_onnx_axis(o, nn_onnx_int(o, "axis", -1), rank);
    o->params.beta = 1;
    bool flattens = nn_onnx_int(o, "opset", 13) < 13 && o->params.axis != rank - 1;
    int rows = x;
    if (flattens) {
        rows = NN_ONNX_EMIT(o, reshape, x, nn_onnx_matrix_shape(o, x, o->params.axis));
        o->params.axis = -1;
    }
    int y = nn_onnx_emit(o, &nn_op_softmax, &o->params, NN_IDS(rows));
    if (flattens)
        y = NN_ONNX_EMIT(o, reshape, y, nn_onnx_shape_of(o, x));
    return nn_onnx_return(o, 0, nn_onnx_requantize(o, y, o->result));
}

static nn_status lower_qlinear_concat(nn_onnx_op *o)
{
    NN_ONNX_REQUIRE(o, o->in.count >= 5 && o->in.count % 3 == 2, "it has %zu inputs", o->in.count);
    set_result(o, 0, o->in.id[2]);
    size_t count = o->in.count / 3;
    for (size_t k = 0; k < count; k++)
        o->in.id[k] = nn_onnx_requantize(o, scaled_input(o, 3 * k + 2, 0), o->result);
    o->in.count = count;
    o->params.axis = nn_onnx_stored_axis(o, nn_onnx_int(o, "axis", 0));
    return NN_OK;
}

enum {
    SCALING = NN_ONNX_OWN_SCALES | NN_ONNX_OWN_LAYOUT,
    ON_IMAGES = NN_ONNX_OWN_SCALES | NN_ONNX_IMAGES,
    POINTWISE = NN_ONNX_OWN_SCALES | NN_ONNX_ELEMENTWISE,
};

const nn_onnx_row nn_onnx_quantized_rows[] = {
    {"ConvInteger", NULL, lower_integer_product, ON_IMAGES},
    {"DequantizeLinear", NULL, lower_dequantize, SCALING},
    {"DynamicQuantizeLinear", NULL, lower_dynamic_quantize, NN_ONNX_ELEMENTWISE},
    {"MatMulInteger", NULL, lower_integer_product, NN_ONNX_OWN_SCALES},
    {"QLinearConv", NULL, lower_qlinear_conv, ON_IMAGES},
    {"QLinearMatMul", NULL, lower_qlinear_product, NN_ONNX_OWN_SCALES},
    {"QuantizeLinear", NULL, lower_quantize, SCALING},
    {"com.amd.quark:ExtendedDequantizeLinear", NULL, lower_dequantize, SCALING},
    {"com.amd.quark:ExtendedQuantizeLinear", NULL, lower_quantize, SCALING},
    {"com.microsoft:DequantizeLinear", NULL, lower_dequantize, SCALING},
    {"com.microsoft:DynamicQuantizeMatMul", NULL, lower_dynamic_matmul, NN_ONNX_OWN_SCALES},
    {"com.microsoft:MatMulIntegerToFloat", NULL, nn_onnx_lower_matmul_to_float, NN_ONNX_OWN_SCALES},
    {"com.microsoft:NhwcMaxPool", NULL, lower_nhwc_max_pool, NN_ONNX_MOVES},
    {"com.microsoft:QGemm", NULL, lower_qgemm, NN_ONNX_OWN_SCALES},
    {"com.microsoft:QLinearAdd", &nn_op_add, lower_qlinear_binary, POINTWISE},
    {"com.microsoft:QLinearAveragePool", NULL, lower_qlinear_average_pool, ON_IMAGES},
    {"com.microsoft:QLinearConcat", &nn_op_concatenation, lower_qlinear_concat,
     NN_ONNX_OWN_SCALES | NN_ONNX_MAPS_AXES},
    {"com.microsoft:QLinearConv", NULL, lower_qlinear_conv, ON_IMAGES},
    {"com.microsoft:QLinearGlobalAveragePool", NULL, lower_qlinear_global_pool, SCALING},
    {"com.microsoft:QLinearLeakyRelu", &nn_op_leaky_relu, lower_qlinear_leaky_relu, POINTWISE},
    {"com.microsoft:QLinearMul", &nn_op_mul, lower_qlinear_binary, POINTWISE},
    {"com.microsoft:QLinearSigmoid", &nn_op_logistic, lower_qlinear_unary, POINTWISE},
    {"com.microsoft:QLinearSoftmax", NULL, lower_qlinear_softmax, NN_ONNX_OWN_SCALES},
    {"com.microsoft:QLinearWhere", &nn_op_select, lower_qlinear_where, POINTWISE},
    {"com.microsoft:QuantizeLinear", NULL, lower_quantize, SCALING},
    {0},
};
