/* TFLite operators that lower to kernels/detection. */
#include "interp/tflite/flexbuffer.h"
#include "interp/tflite/rows.h"
#include "kernels/detection/corners.h"

typedef struct {
    nn_flex_map map;
    const char *missing;
} custom_options;

static double option_or(custom_options *options, const char *key, double fallback)
{
    double number;
    return nn_flex_number(&options->map, key, &number) ? number : fallback;
}

static double required_option(custom_options *options, const char *key)
{
    double number = 0;
    if (!nn_flex_number(&options->map, key, &number) && !options->missing)
        options->missing = key;
    return number;
}

static int to_count(double number)
{
    return (int)nn_clamp_int(nn_to_int(number), INT32_MIN, INT32_MAX);
}

static float to_float(double number)
{
    return (float)nn_round(number, NN_FORMAT_F32, NN_NEAREST_EVEN);
}

static nn_status read_postprocess_options(nn_tflite_op *t)
{
    custom_options o = {nn_flex_root(t->custom)};
    nn_detection_params *params = &t->params.detection;
    params->max_boxes = to_count(required_option(&o, "max_detections"));
    params->tflite_classes = to_count(required_option(&o, "num_classes"));
    params->classes_per_box = to_count(required_option(&o, "max_classes_per_detection"));
    params->boxes_per_class = to_count(option_or(&o, "detections_per_class", 100));
    params->each_class = option_or(&o, "use_regular_nms", 0) != 0;
    params->score_threshold = to_float(option_or(&o, "nms_score_threshold", 0));
    params->iou_threshold = to_float(required_option(&o, "nms_iou_threshold"));
    params->centre_scale[NN_X] = to_float(required_option(&o, "x_scale"));
    params->centre_scale[NN_Y] = to_float(required_option(&o, "y_scale"));
    params->size_scale[NN_X] = to_float(required_option(&o, "w_scale"));
    params->size_scale[NN_Y] = to_float(required_option(&o, "h_scale"));
    NN_REQUIRE(t, !o.map.damaged, "its custom options are not a sound FlexBuffer map of numbers");
    NN_REQUIRE(t, !o.missing, "its custom options lack %s", o.missing);
    NN_REQUIRE(t, params->tflite_classes > 0, "num_classes is %d", params->tflite_classes);
    return NN_OK;
}

static nn_status decode_postprocess(nn_tflite_op *t)
{
    enum { DELTAS, SCORES, ANCHORS, INPUTS };
    enum { BOXES, LABELS, KEPT_SCORES, COUNT, OUTPUTS };
    NN_REQUIRE(t, t->in.count == INPUTS && t->out.count == OUTPUTS,
               "it has %zu inputs and %zu outputs, not 3 and 4", t->in.count, t->out.count);
    NN_TRY(read_postprocess_options(t));

    /* Converters know nothing of a custom operator's outputs, so LiteRT ignores what they declare.
     */
    const int *in = t->in.id, *out = t->out.id;
    for (size_t k = 0; k < OUTPUTS; k++) {
        NN_REQUIRE(t, out[k] != NN_OMITTED, "output %zu is missing", k);
        nn_value *result = nn_built_value(t->builder, out[k]);
        NN_REQUIRE(t, result->role == NN_ACTIVATION, "output %zu is a constant or a variable", k);
        result->tensor.type = NN_F32;
        result->tensor.quant = (nn_quant){0};
        result->claim = NN_SHAPE_IS_HINT;
    }
    NN_TRY(nn_tflite_operands(t, &t->in, NN_IDS(in[SCORES], in[DELTAS], in[ANCHORS])));
    return nn_tflite_operands(t, &t->out,
                              NN_IDS(out[KEPT_SCORES], out[BOXES], out[LABELS], out[COUNT]));
}

static nn_status decode_suppression(nn_tflite_op *t)
{
    enum { FIRST_THRESHOLD = 3 };
    for (size_t k = FIRST_THRESHOLD; k < t->in.count; k++)
        if (t->in.id[k] != NN_OMITTED)
            nn_built_value(t->builder, t->in.id[k])->keeps_precision = true;
    return NN_OK;
}

const nn_tflite_row nn_tflite_detection_rows[] = {
    {"NON_MAX_SUPPRESSION_V4", &nn_op_non_max_suppression_v4, decode_suppression},
    {"NON_MAX_SUPPRESSION_V5", &nn_op_non_max_suppression_v5, decode_suppression},
    {"TFLite_Detection_PostProcess", &nn_op_detection_postprocessing, decode_postprocess},
    {0},
};
