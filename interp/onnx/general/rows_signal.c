/* Spectra, and their windows and filters. */
#include "interp/onnx/general/general.h"

static nn_status lower_dft(nn_onnx_op *o)
{
    o->params.signal.inverse = nn_onnx_flag(o, "inverse", false);
    o->params.signal.onesided = nn_onnx_flag(o, "onesided", false);
    o->params.axis = o->opset < 20 ? nn_onnx_int(o, "axis", 1) : -2;
    return NN_OK;
}

static nn_status lower_stft(nn_onnx_op *o)
{
    o->params.signal.onesided = nn_onnx_flag(o, "onesided", true);
    return nn_onnx_return(o, 0, nn_onnx_set_rank(o, nn_onnx_emit(o, o->op, &o->params, o->in), 4));
}

static nn_status return_table(nn_onnx_op *o, int rank)
{
    nn_type type = nn_onnx_type_attribute(o, "output_datatype", NN_F32);
    int table =
        nn_onnx_emit_as(o, nn_type_in(type, NN_FLOATS) ? type : NN_F64, o->op, &o->params, o->in);
    return nn_onnx_return(o, 0, nn_onnx_cast(o, nn_onnx_set_rank(o, table, rank), type));
}

static nn_status return_window(nn_onnx_op *o, double c0, double c1, double c2)
{
    o->params.signal = (nn_signal_params){.periodic = nn_onnx_flag(o, "periodic", true),
                                          .coefficients = {c0, c1, c2}};
    return return_table(o, 1);
}

static nn_status lower_hann_window(nn_onnx_op *o)
{
    return return_window(o, 0.5, 0.5, 0);
}

static nn_status lower_hamming_window(nn_onnx_op *o)
{
    if (o->opset < 29)
        return return_window(o, 25.0 / 46, 21.0 / 46, 0);
    return return_window(o, nn_onnx_float(o, "alpha", 0.54F), nn_onnx_float(o, "beta", 0.46F), 0);
}

static nn_status lower_blackman_window(nn_onnx_op *o)
{
    return return_window(o, 0.42, 0.5, 0.08);
}

static nn_status lower_mel_weight_matrix(nn_onnx_op *o)
{
    nn_onnx_parameter(o, nn_onnx_required(o, 3));
    nn_onnx_parameter(o, nn_onnx_required(o, 4));
    return return_table(o, 2);
}

const nn_onnx_row nn_onnx_signal_rows[] = {
    {"BlackmanWindow", &nn_op_cosine_window, lower_blackman_window},
    {"DFT", &nn_op_dft, lower_dft},
    {"HammingWindow", &nn_op_cosine_window, lower_hamming_window},
    {"HannWindow", &nn_op_cosine_window, lower_hann_window},
    {"MelWeightMatrix", &nn_op_mel_weight_matrix, lower_mel_weight_matrix},
    {"STFT", &nn_op_stft, lower_stft},
    {0},
};
