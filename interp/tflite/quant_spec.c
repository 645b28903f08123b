/* FULLY_CONNECTED's quant_spec: a FlexBuffer that names another arithmetic than the operator's own.
 * LiteRT 2.4.1 has two. Both round the input to 4 bits in blocks of 32, under scales that are
 * powers of two, and multiply it by 2-bit weights. One of them centres the weights between the
 * integers. */
#include "interp/tflite/flexbuffer.h"
#include "interp/tflite/rows.h"

#include <float.h>

enum { BLOCK = 32, INPUT_BITS = 4, WEIGHT_BITS = 2 };

static nn_status read_spec(nn_tflite_op *t, nn_fb_vector bytes, bool *is_centred, double *dilation)
{
    nn_flex_map map = nn_flex_root(bytes);
    nn_fb_vector name = nn_flex_text(&map, "spec");
    NN_REQUIRE(t, !map.damaged && name.count > 0,
               "its quant_spec is no FlexBuffer map with a name");
    *is_centred = nn_fb_equals(name, "cint2_fp32_int4_e8m0_drq");
    if (!*is_centred && !nn_fb_equals(name, "int2_fp32_int4_e8m0_drq"))
        return nn_fail(t->error, NN_UNSUPPORTED, "nnref does not have its quant_spec \"%.*s\"",
                       name.count < 60 ? (int)name.count : 60,
                       (const char *)name.file->bytes + name.at);
    NN_REQUIRE(
        t, nn_flex_number(&map, "act_dilation", dilation) && *dilation >= 0 && *dilation <= FLT_MAX,
        "its quant_spec has no act_dilation of 0 or more");
    if (map.count > 2)
        return nn_fail(t->error, NN_UNSUPPORTED,
                       "its quant_spec has other entries than spec and act_dilation");
    return NN_OK;
}

/* Each code plus 1/2, as a whole number of half steps. */
static nn_status centre_weights(nn_tflite_op *t, int *id)
{
    nn_value w = *nn_built_value(t->builder, *id);
    nn_quant *quant = &w.tensor.quant;
    float *halves;
    NN_TRY(nn_tensor_copy(&w.tensor, &w.tensor, t->builder->arena, t->error));
    for (size_t i = 0, count = nn_count(&w.tensor); i < count; i++)
        nn_store_int(&w.tensor, i, 2 * nn_int_at(&w.tensor, i) + 1);
    NN_NEW(t->builder->arena, t->error, halves, quant->channels);
    for (size_t c = 0; c < quant->channels; c++)
        halves[c] = quant->scales[c] / 2;
    quant->scale /= 2;
    quant->scales = quant->channels > 0 ? halves : NULL;
    w.index = -1;
    w.stored_bits = 0;
    return nn_build_value(t->builder, w, id);
}

nn_status nn_tflite_apply_quant_spec(nn_tflite_op *t, nn_fb_vector bytes)
{
    bool is_centred = false;
    double dilation = 0;
    NN_TRY(read_spec(t, bytes, &is_centred, &dilation));
    const nn_value *x = nn_tflite_input(t, 0), *w = nn_tflite_input(t, 1);
    NN_REQUIRE(
        t,
        x && w && nn_is_float(&x->tensor) && w->role == NN_CONSTANT && w->tensor.type == NN_I8 &&
            w->stored_bits == WEIGHT_BITS && nn_is_quantized(&w->tensor) &&
            w->tensor.quant.zero_point == 0 && !w->tensor.quant.zero_points &&
            nn_last_dim(&w->tensor) % BLOCK == 0,
        "its quant_spec takes floats, and symmetric 2-bit weights in rows of whole blocks of "
        "%d",
        BLOCK);

    NN_TRY(nn_tflite_operands(t, &t->in, t->in));
    int *in = t->in.id;
    nn_tensor floats = nn_tflite_like(t, in[0]);
    nn_params rounding = {.alpha = (float)dilation, .linear = {.bits = INPUT_BITS, .block = BLOCK}};
    if (is_centred)
        NN_TRY(centre_weights(t, &in[1]));
    in[0] = nn_tflite_emit(t, floats, &nn_op_round_blocks, &rounding, NN_IDS(in[0]));
    in[1] = nn_tflite_emit(t, floats, &nn_op_dequantize, NULL, NN_IDS(in[1]));
    return NN_OK;
}
