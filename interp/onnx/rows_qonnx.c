/* The quantizers of QONNX, which Brevitas and QKeras export for FINN and hls4ml. */
#include "base/choices.h"
#include "interp/onnx/rows.h"

static void read_quantizer(nn_onnx_op *o, const char *usual_rounding, int usually_narrow)
{
    static const char names[] = "round|half_even|floor|ceil|up|down|half_up|half_down";
    static const nn_step_rounding roundings[] = {
        NN_STEPS_TIES_EVEN, NN_STEPS_TIES_EVEN,   NN_STEPS_FLOOR,     NN_STEPS_CEILING,
        NN_STEPS_AWAY,      NN_STEPS_TOWARD_ZERO, NN_STEPS_TIES_AWAY, NN_STEPS_TIES_TO_ZERO};
    const char *name = nn_onnx_text(o, "rounding_mode", usual_rounding);
    int position = nn_choice_in_any_case(names, name);
    if (position < 0)
        nn_onnx_fail(o, NN_INVALID, "its rounding_mode is \"%.40s\", not one of %s", name, names);
    o->params.quantizer =
        (nn_quantizer_params){.rounding = roundings[position < 0 ? 0 : position],
                              .is_unsigned = !nn_onnx_int(o, "signed", 1),
                              .is_narrow = nn_onnx_int(o, "narrow", usually_narrow)};
}

static nn_status keep_parameters(nn_onnx_op *o)
{
    for (size_t k = 1; k < o->in.count; k++)
        nn_onnx_parameter(o, nn_onnx_required(o, k));
    return o->status;
}

static nn_status lower_quant(nn_onnx_op *o)
{
    read_quantizer(o, "ROUND", 1);
    return keep_parameters(o);
}

/* Its second version has an output scale, which the file puts before the output's bits. */
static nn_status lower_trunc(nn_onnx_op *o)
{
    read_quantizer(o, "FLOOR", 0);
    const int *id = o->in.id;
    if (o->in.count == 6)
        nn_onnx_set_inputs(o, NN_IDS(id[0], id[1], id[2], id[3], id[5], id[4]));
    return keep_parameters(o);
}

#define QUANTIZERS_IN(domain)                                                                      \
    {domain ":Quant", &nn_op_int_quant, lower_quant, NN_ONNX_ELEMENTWISE},                         \
        {domain ":IntQuant", &nn_op_int_quant, lower_quant, NN_ONNX_ELEMENTWISE},                  \
        {domain ":BipolarQuant", &nn_op_bipolar_quant, keep_parameters, NN_ONNX_ELEMENTWISE},      \
    {                                                                                              \
        domain ":Trunc", &nn_op_int_trunc, lower_trunc, NN_ONNX_ELEMENTWISE                        \
    }

/* The last two domains are those of older exporters. */
const nn_onnx_row nn_onnx_qonnx_rows[] = {
    QUANTIZERS_IN("qonnx.custom_op.general"),
    QUANTIZERS_IN("finn.custom_op.general"),
    QUANTIZERS_IN("onnx.brevitas"),
    {0},
};
