/* Which table of options each operator reads, and how many fields LiteRT 2.4.1 gives it.
 * tests/conformance/tflite_options.py holds this, and the rows, against that schema. */
#include "interp/tflite/reader.h"
#include "interp/tflite/schema.h"

#include <string.h>

/* The tables that have fields. Each name of an operator stands between spaces. */
static const struct {
    int type, fields;
    const char *operators;
} tables[] = {
    {1, 7, " CONV_2D "},
    {2, 7, " DEPTHWISE_CONV_2D "},
    {4, 1, " LSH_PROJECTION "},
    {5, 6, " AVERAGE_POOL_2D L2_POOL_2D MAX_POOL_2D "},
    {6, 3, " SVDF "},
    {7, 2, " RNN "},
    {8, 6, " FULLY_CONNECTED "},
    {9, 1, " SOFTMAX "},
    {10, 2, " CONCATENATION "},
    {11, 2, " ADD "},
    {12, 1, " L2_NORMALIZATION "},
    {13, 4, " LOCAL_RESPONSE_NORMALIZATION "},
    {14, 5, " LSTM "},
    {15, 4, " RESIZE_BILINEAR "},
    {17, 1, " RESHAPE "},
    {19, 1, " SPACE_TO_DEPTH "},
    {21, 1, " MUL "},
    {23, 2, " GATHER "},
    {27, 1, " MEAN REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD SUM "},
    {28, 2, " SUB "},
    {29, 1, " DIV "},
    {30, 1, " SQUEEZE "},
    {31, 3, " UNIDIRECTIONAL_SEQUENCE_RNN "},
    {32, 6, " STRIDED_SLICE "},
    {35, 1, " SPLIT "},
    {37, 2, " CAST "},
    {40, 1, " ARG_MAX "},
    {49, 5, " TRANSPOSE_CONV "},
    {50, 1, " SPARSE_TO_DENSE "},
    {55, 1, " SHAPE "},
    {57, 1, " ARG_MIN "},
    {58, 4, " FAKE_QUANT "},
    {59, 2, " PACK "},
    {61, 1, " ONE_HOT "},
    {64, 2, " UNPACK "},
    {69, 6, " BIDIRECTIONAL_SEQUENCE_LSTM "},
    {70, 4, " BIDIRECTIONAL_SEQUENCE_RNN "},
    {71, 6, " UNIDIRECTIONAL_SEQUENCE_LSTM "},
    {74, 2, " RESIZE_NEAREST_NEIGHBOR "},
    {75, 1, " LEAKY_RELU "},
    {77, 1, " MIRROR_PAD "},
    {79, 1, " SPLIT_V "},
    {80, 1, " UNIQUE "},
    {87, 2, " REVERSE_SEQUENCE "},
    {92, 2, " IF "},
    {93, 2, " WHILE "},
    {94, 1, " DEPTH_TO_SPACE "},
    {101, 3, " BATCH_MATMUL "},
    {102, 2, " CUMSUM "},
    {103, 1, " CALL_ONCE "},
    {106, 8, " CONV_3D CONV_3D_TRANSPOSE "},
    {111, 2, " VAR_HANDLE "},
    {114, 2, " MULTINOMIAL "},
    {115, 1, " BUCKETIZE "},
    {116, 1, " GELU "},
    {TFL_SECOND_UNION + 7, 7, " STABLEHLO_SCATTER "},
    {TFL_SECOND_UNION + 10, 3, " STABLEHLO_PAD "},
    {TFL_SECOND_UNION + 13, 6, " STABLEHLO_REDUCE_WINDOW "},
    {TFL_SECOND_UNION + 16, 6, " STABLEHLO_GATHER "},
    {TFL_SECOND_UNION + 20, 1, " REDUCE_WINDOW "},
    {TFL_SECOND_UNION + 21, 5, " STABLEHLO_COMPOSITE "},
    {TFL_SECOND_UNION + 23, 1, " STABLEHLO_CASE "},
};

static bool lists(const char *operators, const char *name)
{
    for (const char *at = operators; (at = strstr(at + 1, name)) != NULL;)
        if (at[-1] == ' ' && at[strlen(name)] == ' ')
            return true;
    return false;
}

/* A writer leaves out each field that has its default, so one that is there has another value. */
static nn_status refuse_fields_from(nn_fb_table options, int known, nn_error *error)
{
    for (int slot = known; options.at != 0 && 4 + 2 * (size_t)slot < options.vtable_size; slot++)
        if (nn_fb_field_position(options, slot, 1) != 0)
            return nn_fail(error, NN_UNSUPPORTED,
                           "its options set field %d, which is newer than LiteRT 2.4.1 and nnref",
                           slot);
    return NN_OK;
}

nn_status nn_tflite_options(nn_fb_table op, const char *name, nn_fb_table *options, nn_error *error)
{
    int second = nn_fb_u8(op, TFL_OP_OPTIONS2_TYPE, 0);
    int type = second ? TFL_SECOND_UNION + second : nn_fb_u8(op, TFL_OP_OPTIONS_TYPE, 0);
    nn_fb_table given = nn_fb_child(op, second ? TFL_OP_OPTIONS2 : TFL_OP_OPTIONS);
    *options = (nn_fb_table){op.file};
    for (size_t k = 0; k < NN_LENGTH(tables); k++) {
        if (tables[k].type != type)
            continue;
        /* LiteRT takes another operator's table for none. */
        if (lists(tables[k].operators, name))
            *options = given;
        return refuse_fields_from(*options, tables[k].fields, error);
    }
    return type == 0 ? NN_OK : refuse_fields_from(given, 0, error);
}
