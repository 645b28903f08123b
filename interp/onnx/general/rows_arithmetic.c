/* Arithmetic, comparisons and logic, element by element. */
#include "interp/onnx/general/general.h"
#include "interp/onnx/small_floats.h"

#include "kernels/access.h"

#include <math.h>

static int fold_inputs(nn_onnx_op *o)
{
    int folded = nn_onnx_required(o, 0);
    for (size_t k = 1; k < o->in.count; k++)
        folded = nn_onnx_emit(o, o->op, NULL, NN_IDS(folded, nn_onnx_required(o, k)));
    return folded;
}

static nn_status lower_variadic(nn_onnx_op *o)
{
    return nn_onnx_return(o, 0, fold_inputs(o));
}

static nn_status lower_mean(nn_onnx_op *o)
{
    int sum = fold_inputs(o);
    return nn_onnx_return(o, 0,
                          NN_ONNX_EMIT(o, div, sum, nn_onnx_number(o, sum, (double)o->in.count)));
}

/* Exporters make attention masks as 0 or 1 times the lowest float32. Narrowed, that factor would be
 * infinite, and every 0 would give NaN. */
static nn_status lower_mul(nn_onnx_op *o)
{
    enum { LARGEST_FLOAT16 = 65504 };
    for (size_t k = 0; k < o->in.count; k++) {
        nn_tensor factor;
        if (nn_onnx_known(o, o->in.id[k], &factor) && factor.type == NN_F32 &&
            nn_count(&factor) == 1 && fabs(nn_real_at(&factor, 0).value) > LARGEST_FLOAT16)
            nn_onnx_parameter(o, o->in.id[k]);
    }
    return NN_OK;
}

/* An integer to a float's power is truncated. */
static nn_status lower_pow(nn_onnx_op *o)
{
    int base = nn_onnx_required(o, 0), exponent = nn_onnx_required(o, 1);
    if (nn_type_in(nn_onnx_type(o, base), NN_FLOATS) ||
        !nn_type_in(nn_onnx_type(o, exponent), NN_FLOATS))
        return NN_OK;
    return nn_onnx_return_narrowed(o, NN_ONNX_EMIT(o, pow, nn_onnx_widened(o, base), exponent));
}

static nn_status lower_reciprocal(nn_onnx_op *o)
{
    int x = nn_onnx_required(o, 0);
    nn_onnx_set_inputs(o, NN_IDS(nn_onnx_number(o, x, 1), x));
    return NN_OK;
}

static nn_status lower_mod(nn_onnx_op *o)
{
    o->op = nn_onnx_flag(o, "fmod", false) ? &nn_op_truncate_mod : &nn_op_floor_mod;
    return NN_OK;
}

static nn_status lower_bit_shift(nn_onnx_op *o)
{
    NN_ONNX_REQUIRE(o, nn_onnx_has(o, "direction"), "it has no direction");
    o->op = nn_onnx_choice(o, "direction", "LEFT|RIGHT") ? &nn_op_right_shift : &nn_op_left_shift;
    return NN_OK;
}

static nn_status lower_bitwise_not(nn_onnx_op *o)
{
    int x = nn_onnx_required(o, 0);
    const nn_type_info *type = &nn_types[nn_onnx_type(o, x)];
    if (nn_onnx_type(o, x) == NN_U64)
        return nn_onnx_fail(o, NN_UNSUPPORTED, "nnref computes uint64 only below 2^63");
    nn_onnx_set_inputs(o, NN_IDS(x, nn_onnx_number(o, x, type->min < 0 ? -1 : (double)type->max)));
    return NN_OK;
}

static nn_status lower_comparison(nn_onnx_op *o)
{
    o->result = (nn_tensor){NN_BOOL};
    return NN_OK;
}

static nn_status lower_is_nan(nn_onnx_op *o)
{
    int x = nn_onnx_decoded(o, nn_onnx_required(o, 0));
    return nn_onnx_return(o, 0, NN_ONNX_TEST(o, not_equal, x, x));
}

static nn_status lower_is_inf(nn_onnx_op *o)
{
    int x = nn_onnx_decoded(o, nn_onnx_required(o, 0));
    bool positive = nn_onnx_flag(o, "detect_positive", true);
    bool negative = nn_onnx_flag(o, "detect_negative", true);
    double sought = positive ? HUGE_VAL : negative ? -HUGE_VAL : (double)NAN;
    if (positive && negative)
        x = NN_ONNX_EMIT(o, abs, x);
    return nn_onnx_return(o, 0, NN_ONNX_TEST(o, equal, x, nn_onnx_number(o, x, sought)));
}

static nn_status lower_where(nn_onnx_op *o)
{
    o->result = nn_onnx_value(o, nn_onnx_required(o, 1)).tensor;
    return NN_OK;
}

enum { ANY_LAYOUT = NN_ONNX_ELEMENTWISE, IN_INTEGERS = NN_ONNX_ELEMENTWISE | NN_ONNX_QUANTIZED };

const nn_onnx_row nn_onnx_arithmetic_rows[] = {
    {"Abs", &nn_op_abs, NULL, ANY_LAYOUT},
    {"Acos", &nn_op_acos, NULL, ANY_LAYOUT},
    {"Acosh", &nn_op_acosh, NULL, ANY_LAYOUT},
    {"Add", &nn_op_add, NULL, IN_INTEGERS},
    {"And", &nn_op_logical_and, NULL, ANY_LAYOUT},
    {"Asin", &nn_op_asin, NULL, ANY_LAYOUT},
    {"Asinh", &nn_op_asinh, NULL, ANY_LAYOUT},
    {"Atan", &nn_op_atan, NULL, ANY_LAYOUT},
    {"Atanh", &nn_op_atanh, NULL, ANY_LAYOUT},
    {"BitShift", NULL, lower_bit_shift, ANY_LAYOUT},
    {"BitwiseAnd", &nn_op_bitwise_and, NULL, ANY_LAYOUT},
    {"BitwiseNot", &nn_op_bitwise_xor, lower_bitwise_not, ANY_LAYOUT},
    {"BitwiseOr", &nn_op_bitwise_or, NULL, ANY_LAYOUT},
    {"BitwiseXor", &nn_op_bitwise_xor, NULL, ANY_LAYOUT},
    {"Ceil", &nn_op_ceil, NULL, ANY_LAYOUT},
    {"Cos", &nn_op_cos, NULL, ANY_LAYOUT},
    {"Cosh", &nn_op_cosh, NULL, ANY_LAYOUT},
    {"Div", &nn_op_div, NULL, ANY_LAYOUT},
    {"Equal", &nn_op_equal, lower_comparison, ANY_LAYOUT},
    {"Erf", &nn_op_erf, NULL, ANY_LAYOUT},
    {"Exp", &nn_op_exp, NULL, ANY_LAYOUT},
    {"Floor", &nn_op_floor, NULL, ANY_LAYOUT},
    {"Greater", &nn_op_greater, lower_comparison, ANY_LAYOUT},
    {"GreaterOrEqual", &nn_op_greater_equal, lower_comparison, ANY_LAYOUT},
    {"IsInf", NULL, lower_is_inf, ANY_LAYOUT},
    {"IsNaN", NULL, lower_is_nan, ANY_LAYOUT},
    {"Less", &nn_op_less, lower_comparison, ANY_LAYOUT},
    {"LessOrEqual", &nn_op_less_equal, lower_comparison, ANY_LAYOUT},
    {"Log", &nn_op_log, NULL, ANY_LAYOUT},
    {"Max", &nn_op_maximum, lower_variadic, ANY_LAYOUT},
    {"Mean", &nn_op_add, lower_mean, ANY_LAYOUT},
    {"Min", &nn_op_minimum, lower_variadic, ANY_LAYOUT},
    {"Mod", NULL, lower_mod, ANY_LAYOUT},
    {"Mul", &nn_op_mul, lower_mul, IN_INTEGERS},
    {"Neg", &nn_op_neg, NULL, ANY_LAYOUT},
    {"Not", &nn_op_logical_not, NULL, ANY_LAYOUT},
    {"Or", &nn_op_logical_or, NULL, ANY_LAYOUT},
    {"Pow", &nn_op_pow, lower_pow, ANY_LAYOUT},
    {"Reciprocal", &nn_op_div, lower_reciprocal, ANY_LAYOUT},
    {"Round", &nn_op_round, NULL, ANY_LAYOUT},
    {"Sign", &nn_op_sign, NULL, ANY_LAYOUT},
    {"Sin", &nn_op_sin, NULL, ANY_LAYOUT},
    {"Sinh", &nn_op_sinh, NULL, ANY_LAYOUT},
    {"Sqrt", &nn_op_sqrt, NULL, ANY_LAYOUT},
    {"Sub", &nn_op_sub, NULL, IN_INTEGERS},
    {"Sum", &nn_op_add, lower_variadic, ANY_LAYOUT},
    {"Tan", &nn_op_tan, NULL, ANY_LAYOUT},
    {"Where", &nn_op_select, lower_where, ANY_LAYOUT},
    {"Xor", &nn_op_not_equal, NULL, ANY_LAYOUT},
    {0},
};
