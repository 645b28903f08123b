/* Rules on how the scales of a layer's inputs and output relate. */
#include "validate/check/rule.h"

static double code_count(const nn_tensor *t)
{
    return (double)(nn_types[t->type].max - nn_types[t->type].min) + 1;
}

static double range_of(const nn_tensor *t)
{
    return t->quant.scale * code_count(t);
}

static bool is_requantized(const nn_tensor *x, const nn_tensor *y)
{
    return x && y && x->type == y->type && nn_type_in(x->type, NN_QUANTIZED) &&
           x->quant.channels == 0 && y->quant.channels == 0 &&
           (nn_has_one_scale(x) || nn_has_one_scale(y)) &&
           (x->quant.scale != y->quant.scale || x->quant.zero_point != y->quant.zero_point);
}

static nn_status find_requantized(nn_checker *c, const nn_layer_view *v, int id)
{
    const nn_quant *x = &c->g->tensors[id]->quant, *y = &v->y->quant;
    return nn_find(c, v, id,
                   "the input has scale %.9g and zero point %d, and the output %.9g and %d",
                   x->scale, (int)x->zero_point, y->scale, (int)y->zero_point);
}

static nn_status same_scale(nn_checker *c, const nn_layer_view *v)
{
    if (!nn_is_tflite(c) || !v->y)
        return NN_OK; /* ONNX requantizes, and NNAPI does or has refused the model */
    if (nn_layer_is(v, "AVERAGE_POOL_2D MAX_POOL_2D RESHAPE SQUEEZE TRANSPOSE PAD PADV2 SLICE "
                       "GATHER RESIZE_BILINEAR SPACE_TO_DEPTH SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND"))
        return is_requantized(v->x, v->y) ? find_requantized(c, v, v->x_id) : NN_OK;
    if (v->y->type == NN_I8 && nn_layer_is(v, "CONCATENATION MAXIMUM MINIMUM"))
        for (size_t k = 0; k < v->in.count; k++)
            if (is_requantized(nn_view_input(c, v, k), v->y))
                return find_requantized(c, v, v->in.id[k]);
    return NN_OK;
}

const nn_check_rule nn_check_same_scale = {
    "same-scale",
    NN_SEVERITY_ERROR,
    .condition = "Input and output differ in scale or zero point on a pool, on RESIZE_BILINEAR, on "
                 "an operator that only moves data, or on int8 CONCATENATION, MAXIMUM or MINIMUM.",
    .harm = "TFLite's specification requires them to be equal, and a kernel that copies codes "
            "changes the values.",
    .fix = "Give the output the input's parameters, and add a QUANTIZE.",
    .layer = same_scale,
};

static nn_status mean_requantize(nn_checker *c, const nn_layer_view *v)
{
    bool differs = nn_layer_is(v, "MEAN") && is_requantized(v->x, v->y);
    return differs ? find_requantized(c, v, v->x_id) : NN_OK;
}

static nn_status split_mean(nn_checker *c, const nn_layer_view *v)
{
    if (!nn_has_one_scale(v->x) || !nn_has_one_scale(v->y))
        return NN_OK;
    return nn_add_repair(c, v, NN_REPAIR_RESCALE, v->x_id, *v->x);
}

const nn_check_rule nn_check_mean_requantize = {
    "mean-requantize",
    NN_SEVERITY_WARNING,
    NN_FOR_SOME_TARGETS,
    .condition = "A quantized MEAN's input and output differ in scale or zero point.",
    .harm = "TFLite allows it and NNAPI does not. The delegate's rewrite rounds twice, so the "
            "device differs from the reference.",
    .fix = "Take the MEAN at the input's parameters, then QUANTIZE.",
    .layer = mean_requantize,
    .repair = split_mean,
};

typedef struct {
    const char *ops;
    double scale;
    int zero_point; /* in int8 */
    double tolerance;
    double width; /* of the range that the function itself has; 0 if it has no end */
} fixed_range;

static const fixed_range *fixed_range_of(const nn_layer_view *v)
{
    static const fixed_range ranges[] = {
        {"SOFTMAX", 1.0 / 256, -128, 0.001, 1},
        {"LOGISTIC", 1.0 / 256, -128, 0, 1},
        {"TANH L2_NORMALIZATION", 1.0 / 128, 0, 0, 2},
        {"LOG_SOFTMAX", 1.0 / 16, 127, 0, 0},
    };
    for (size_t k = 0; k < NN_LENGTH(ranges); k++)
        if (nn_layer_is(v, ranges[k].ops))
            return &ranges[k];
    return NULL;
}

bool nn_has_fixed_range(const nn_layer_view *v)
{
    return fixed_range_of(v) != NULL;
}

static nn_status fixed_output_range(nn_checker *c, const nn_layer_view *v)
{
    const fixed_range *fixed = fixed_range_of(v);
    if (!fixed || !nn_has_one_scale(v->y) || !nn_type_in(v->y->type, NN_8_BITS))
        return NN_OK;
    if (c->model->source == NN_SOURCE_ONNX) {
        /* Ryzen AI's schemes are symmetric, so they cannot do better than -1 to 1. */
        double needed = c->target && c->target->onnx_only ? 2 : fixed->width;
        if (fixed->width == 0 || range_of(v->y) <= 1.1 * needed)
            return NN_OK;
        return nn_find_as(c, NN_SEVERITY_WARNING, v, v->y_id,
                          "the output's codes span %g, and the function's values only %g",
                          range_of(v->y), fixed->width);
    }
    const nn_quant *y = &v->y->quant;
    int zero_point = fixed->zero_point + (v->y->type == NN_U8 ? 128 : 0);
    if (fabs(y->scale - fixed->scale) <= fixed->tolerance * fixed->scale &&
        y->zero_point == zero_point)
        return NN_OK;
    return nn_find(c, v, v->y_id, "the output has scale %.9g and zero point %d, not 1/%g and %d",
                   y->scale, (int)y->zero_point, 1 / fixed->scale, zero_point);
}

const nn_check_rule nn_check_fixed_output_range = {
    "fixed-output-range",
    NN_SEVERITY_ERROR,
    .condition = "An 8-bit output lacks its fixed scale and zero point: 1/256 and -128 for SOFTMAX "
                 "and LOGISTIC, 1/128 and 0 for TANH and L2_NORMALIZATION, 1/16 and 127 for "
                 "LOG_SOFTMAX, 128 more in uint8. In ONNX, a warning when the range passes the "
                 "function's own by over 10%.",
    .harm = "The layer is refused, or the NPU assumes its own range.",
    .fix = "Use the fixed parameters, then QUANTIZE.",
    .layer = fixed_output_range,
};

/* The narrowest range that a value had on its way through layers that leave the values alone. */
static int narrowest_source(const nn_checker *c, int id)
{
    int narrowest = id;
    for (const nn_layer_view *w = nn_writer_of(c, id);
         w && nn_layer_is(w, "QUANTIZE RESHAPE TRANSPOSE") && nn_has_one_scale(w->x) &&
         nn_writer_of(c, w->x_id) != w;
         w = nn_writer_of(c, w->x_id))
        if (range_of(w->x) < range_of(c->g->tensors[narrowest]))
            narrowest = w->x_id;
    return narrowest;
}

static nn_status concat_range(nn_checker *c, const nn_layer_view *v)
{
    if (!nn_layer_is(v, "CONCATENATION") || !nn_has_one_scale(v->y))
        return NN_OK;
    for (size_t k = 0; k < v->in.count; k++) {
        if (!nn_has_one_scale(nn_view_input(c, v, k)) || c->g->constant[v->in.id[k]])
            continue;
        int source = narrowest_source(c, v->in.id[k]);
        double ratio = range_of(v->y) / range_of(c->g->tensors[source]);
        double codes = code_count(v->y) / ratio;
        if (codes <= 16)
            return nn_find(c, v, source,
                           "the output's range is %.3g times that of input %zu, which keeps about "
                           "%.0f codes",
                           ratio, k, ceil(codes));
    }
    return NN_OK;
}

const nn_check_rule nn_check_concat_range = {
    "concat-range",
    NN_SEVERITY_WARNING,
    .condition = "A CONCATENATION leaves an input 16 codes or fewer: in 8 bits, its scale is 16 "
                 "times the input's. It looks back through QUANTIZE, RESHAPE and TRANSPOSE.",
    .harm = "Scores that are joined to boxes in pixels shrink to a few values.",
    .fix = "Keep them as separate outputs, or normalize the boxes.",
    .layer = concat_range,
};

static nn_status add_scale_ratio(nn_checker *c, const nn_layer_view *v)
{
    const nn_tensor *a = nn_view_input(c, v, 0), *b = nn_view_input(c, v, 1);
    if (!nn_layer_is(v, "ADD SUB") || !nn_has_one_scale(a) || !nn_has_one_scale(b))
        return NN_OK;
    bool first_is_fine = a->quant.scale < b->quant.scale;
    const nn_tensor *fine = first_is_fine ? a : b, *coarse = first_is_fine ? b : a;
    if (range_of(fine) > coarse->quant.scale)
        return NN_OK;
    return nn_find(c, v, v->in.id[first_is_fine ? 0 : 1],
                   "the inputs' scales are %g and %g, %.0f times apart", a->quant.scale,
                   b->quant.scale, (double)coarse->quant.scale / fine->quant.scale);
}

const nn_check_rule nn_check_add_scale_ratio = {
    "add-scale-ratio",
    NN_SEVERITY_WARNING,
    .condition = "The scales of the inputs of ADD or SUB are 256 times apart or more; in 16 bits, "
                 "65,536 times.",
    .harm = "The smaller input's whole range fits in one step of the larger.",
    .fix = "Rescale that branch, or use 16 bits.",
    .layer = add_scale_ratio,
};

static nn_status htp_lost_relu(nn_checker *c, const nn_layer_view *v)
{
    if (!v->weights || v->weights->shape.rank != 4 || !nn_has_one_scale(v->y))
        return NN_OK;
    nn_activation activation = v->node->params.activation;
    int64_t below = v->y->quant.zero_point - nn_types[v->y->type].min;
    if (below <= 0 || (activation != NN_ACTIVATION_RELU6 && activation != NN_ACTIVATION_RELU))
        return NN_OK;
    return nn_find(c, v, v->y_id,
                   "the fused %s stops at 0, and the output's range goes %lld steps lower, to %g",
                   activation == NN_ACTIVATION_RELU6 ? "ReLU6" : "ReLU", (long long)below,
                   (double)-below * v->y->quant.scale);
}

const nn_check_rule nn_check_htp_lost_relu = {
    "htp-lost-relu",
    NN_SEVERITY_WARNING,
    NN_FOR_SOME_TARGETS,
    .condition = "A convolution has a fused ReLU6 or ReLU, and its output's range goes below zero.",
    .harm = "By default the HTP's compiler folds the activation into the range, so negative values "
            "pass. This was measured for ReLU6; for ReLU it is unverified.",
    .fix = "Start the output's range at 0, or in LiteRT give --qualcomm_use_fold_relu=false.",
    .layer = htp_lost_relu,
};
