/* The names that the schema gives to the options that are parameters of a function. */
#include "base/choices.h"
#include "interp/settings.h"
#include "interp/tflite/reader.h"

#include <stdio.h>
#include <string.h>

#define FUSED "fused_activation_function"

/* By slot; "-" is one that only says how a tensor is typed, shaped or found. */
static const char *const options[][2] = {
    {"CONV_2D", "padding|stride_w|stride_h|" FUSED "|dilation_w_factor|dilation_h_factor"},
    {"DEPTHWISE_CONV_2D",
     "padding|stride_w|stride_h|-|" FUSED "|dilation_w_factor|dilation_h_factor"},
    {"TRANSPOSE_CONV", "padding|stride_w|stride_h|" FUSED},
    {"CONV_3D|CONV_3D_TRANSPOSE", "padding|stride_d|stride_w|stride_h|" FUSED
                                  "|dilation_d_factor|dilation_w_factor|dilation_h_factor"},
    {"AVERAGE_POOL_2D|L2_POOL_2D|MAX_POOL_2D",
     "padding|stride_w|stride_h|filter_width|filter_height|" FUSED},
    {"ADD|SUB|MUL|DIV|FULLY_CONNECTED|L2_NORMALIZATION|RNN", FUSED},
    {"SVDF", "rank|" FUSED},
    {"CONCATENATION", "axis|" FUSED},
    {"UNIDIRECTIONAL_SEQUENCE_RNN|BIDIRECTIONAL_SEQUENCE_RNN", "time_major|" FUSED},
    {"LSTM", FUSED "|cell_clip|proj_clip"},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", FUSED "|cell_clip|proj_clip|time_major"},
    {"BIDIRECTIONAL_SEQUENCE_LSTM", FUSED "|cell_clip|proj_clip|-|time_major"},
    {"SOFTMAX", "beta"},
    {"LEAKY_RELU", "alpha"},
    {"GELU", "approximate"},
    {"LOCAL_RESPONSE_NORMALIZATION", "radius|bias|alpha|beta"},
    {"RESIZE_BILINEAR", "-|-|align_corners|half_pixel_centers"},
    {"RESIZE_NEAREST_NEIGHBOR", "align_corners|half_pixel_centers"},
    {"GATHER", "axis|batch_dims"},
    {"ONE_HOT", "axis"},
    {"PACK|UNPACK", "-|axis"},
    {"FAKE_QUANT", "min|max|num_bits|narrow_range"},
    {"MIRROR_PAD", "mode"},
    {"REVERSE_SEQUENCE", "seq_dim|batch_dim"},
    {"BATCH_MATMUL", "adj_x|adj_y"},
    {"CUMSUM", "exclusive|reverse"},
    {"REDUCE_WINDOW", "reduce_function"},
};

static const char *const enumerations[][2] = {
    {"padding", "SAME|VALID"},
    {FUSED, "NONE|RELU|RELU_N1_TO_1|RELU6|TANH"},
    {"mode", "REFLECT|SYMMETRIC"},
    {"reduce_function", "UNSUPPORTED|ADD|MUL|MINIMUM|MAXIMUM|ALL|ANY"},
};

static double settle_option(void *context, int slot, nn_fb_scalar_kind scalar, double value)
{
    static const nn_setting_kind kinds[] = {NN_SETTING_FLAG, NN_SETTING_WHOLE, NN_SETTING_REAL};
    nn_builder *b = context;
    const nn_graph *graph = &b->model->graphs[b->graph];
    const char *found = NULL;
    size_t length = 0;
    for (size_t k = 0; k < NN_LENGTH(options); k++)
        if (nn_choice_position(options[k][0], graph->layers[graph->layer_count - 1].source_op) >= 0)
            found = nn_choice_at(options[k][1], slot, &length);
    if (!found || found[0] == '-')
        return value;
    char name[40];
    snprintf(name, sizeof name, "%.*s", (int)length, found);
    for (size_t k = 0; k < NN_LENGTH(enumerations); k++)
        if (strcmp(enumerations[k][0], name) == 0)
            return nn_setting_choice(b, name, enumerations[k][1], (int)value);
    return nn_setting_value(b, name, -1, kinds[scalar], value);
}

void nn_tflite_watch_options(nn_builder *b, nn_fb_table *table)
{
    if (b->settings && b->settings->is_open)
        table->watcher = (nn_fb_watcher){settle_option, b};
}
