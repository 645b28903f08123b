/* Operators that are one function of NumPy's kind each. */
#include "interp/onnx/general/general.h"

static nn_status lower_bit_cast(nn_onnx_op *o)
{
    nn_value x = nn_onnx_value(o, nn_onnx_required(o, 0));
    NN_ONNX_REQUIRE(o, nn_onnx_has(o, "to"), "it names no type");
    o->result = (nn_tensor){nn_onnx_type_attribute(o, "to", NN_F32)};
    o->params.move.bits_as = o->result.type;
    NN_ONNX_REQUIRE(o, nn_types[x.tensor.type].size == nn_types[o->result.type].size,
                    "%s and %s differ in width", nn_types[x.tensor.type].name,
                    nn_types[o->result.type].name);
    return NN_OK;
}

static nn_status lower_cum_prod(nn_onnx_op *o)
{
    o->params.reduce.exclusive = nn_onnx_flag(o, "exclusive", false);
    o->params.reduce.reverse = nn_onnx_flag(o, "reverse", false);
    nn_onnx_required(o, 1);
    return NN_OK;
}

static nn_status lower_log_cum_sum_exp(nn_onnx_op *o)
{
    o->params.axis = nn_onnx_int(o, "axis", 0);
    return NN_OK;
}

static nn_status lower_det(nn_onnx_op *o)
{
    int x = nn_onnx_required(o, 0), rank = nn_onnx_rank(o, x);
    int y = NN_ONNX_EMIT(o, determinant, x);
    return nn_onnx_return(o, 0, nn_onnx_set_rank(o, y, rank >= 2 ? rank - 2 : -1));
}

static nn_status lower_unique(nn_onnx_op *o)
{
    int x = nn_onnx_required(o, 0), out[4];
    if (!nn_onnx_has(o, "axis"))
        x = NN_ONNX_EMIT(o, reshape, x, NN_ONNX_LIST(o, -1));
    o->params.axis = nn_onnx_int(o, "axis", 0);
    o->params.move.sorts = nn_onnx_flag(o, "sorted", true);
    for (size_t k = 0; k < NN_LENGTH(out); k++)
        out[k] = nn_onnx_temporary(o, k == 0 ? o->result : (nn_tensor){NN_I64});
    nn_onnx_emit_all(o, &nn_op_unique, &o->params, NN_IDS(x), (nn_ids){NN_LENGTH(out), out});
    for (size_t k = 0; k < NN_LENGTH(out); k++)
        nn_onnx_return(o, k, k == 0 ? out[k] : nn_onnx_set_rank(o, out[k], 1));
    return o->status;
}

const nn_onnx_row nn_onnx_numeric_rows[] = {
    {"BitCast", &nn_op_bitcast, lower_bit_cast, NN_ONNX_ELEMENTWISE},
    {"CumProd", &nn_op_cumprod, lower_cum_prod},
    {"Det", NULL, lower_det},
    {"Expm1", &nn_op_expm1, NULL, NN_ONNX_ELEMENTWISE},
    {"Log1p", &nn_op_log1p, NULL, NN_ONNX_ELEMENTWISE},
    {"LogCumSumExp", &nn_op_log_cumsum_exp, lower_log_cum_sum_exp},
    {"Unique", NULL, lower_unique},
    {0},
};
