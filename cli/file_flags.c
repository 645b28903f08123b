/* The flags that say how tensor files are read. */
#include "cli/inputs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const nn_flag nn_file_flags[] = {
    {"values", "real|stored", "what the numbers in a file are, where they could be either"},
    {"layout", "nhwc|nchw", "the order of a file's axes"},
    {"shape", "[NAME=]1,3,224,224", "the sizes of an input that the model leaves open"},
    {"dtype", "TYPE", "the type in raw and memory files, such as bf16 or int16"},
    {"radix", "2|8|10|16", "of the words in a text or memory file"},
    {"word-bits", "N", "a word's width; a wide word packs several values"},
    {"element-bits", "N", "an integer's width, where it is narrower than its type"},
    {"order", "lsb-first|msb-first", "which end of a word holds its first value"},
    {"column", "NAME", "the column of a table or ILA capture that holds the tensor"},
    {"valid", "NAME,...", "take the rows where these signals are 1 (!NAME for 0)"},
    {"range", "BLACK,WHITE", "the real values of an image's pixels 0 and 255"},
    {"mean", "M[,M,M]", "subtract this from an image's pixels"},
    {"std", "S[,S,S]", "and then divide them by this"},
    {"bgr", NULL, "give an image's channels as blue, green, red"},
    {"letterbox", NULL, "keep an image's proportions, and pad it with black"},
    {0},
};

/* "1,2,3"; a range may also be "-1..1" or "-1:1". */
static nn_status read_numbers(nn_cli *cli, const char *name, double *values, size_t room,
                              size_t *count)
{
    const char *text = nn_flag_text(cli, name);
    *count = 0;
    for (const char *at = text; at;) {
        const char *dots = strstr(at, "..");
        size_t length = strcspn(at, ",:");
        length = dots && dots < at + length ? (size_t)(dots - at) : length;
        char number[64], *end;
        snprintf(number, sizeof number, "%.*s", (int)length, at);
        double value = strtod(number, &end);
        NN_REQUIRE(cli, end != number && !*end && isfinite(value) && *count < room,
                   "--%s takes up to %zu numbers parted by commas, not \"%s\"", name, room, text);
        values[(*count)++] = value;
        at = at[length] ? at + length + (at[length] == '.' ? 2 : 1) : NULL;
    }
    return NN_OK;
}

static nn_status read_image_flags(nn_cli *cli, nn_image_options *image)
{
    double range[2] = {0, 0};
    size_t count;
    NN_TRY(read_numbers(cli, "range", range, 2, &count));
    NN_REQUIRE(cli, count != 1, "--range takes two numbers, such as -1,1");
    *image = (nn_image_options){.has_range = count == 2,
                                .black = range[0],
                                .white = range[1],
                                .bgr = nn_flag_given(cli, "bgr"),
                                .letterbox = nn_flag_given(cli, "letterbox")};
    NN_TRY(read_numbers(cli, "mean", image->mean, 3, &image->mean_count));
    NN_TRY(read_numbers(cli, "std", image->std, 3, &image->std_count));
    for (size_t i = 0; i < image->std_count; i++)
        NN_REQUIRE(cli, image->std[i] != 0, "--std cannot be 0");
    return NN_OK;
}

static nn_status read_word_flags(nn_cli *cli, nn_word_layout *words)
{
    static const int radixes[] = {0, 2, 8, 10, 16};
    int radix = -1, order = -1;
    int64_t word_bits = 0, element_bits = 0;
    NN_TRY(nn_flag_choice(cli, "radix", "2|8|10|16", &radix));
    NN_TRY(nn_flag_choice(cli, "order", "lsb-first|msb-first", &order));
    NN_TRY(nn_flag_integer(cli, "word-bits", 1, NN_MAX_WORD_BITS, &word_bits));
    NN_TRY(nn_flag_integer(cli, "element-bits", 1, 64, &element_bits));
    *words = (nn_word_layout){radixes[radix + 1], (int)word_bits, (int)element_bits,
                              (nn_word_order)(order + 1)};
    return NN_OK;
}

nn_status nn_cli_read_options(nn_cli *cli, const nn_plan_options *planning,
                              nn_read_options *options)
{
    int values = -1, layout = -1;
    NN_TRY(nn_flag_choice(cli, "values", "real|stored", &values));
    NN_TRY(nn_flag_choice(cli, "layout", "nhwc|nchw", &layout));
    *options = (nn_read_options){(nn_values)(values + 1), (nn_layout)(layout + 1),
                                 .column = nn_flag_text(cli, "column"),
                                 .valid = nn_flag_text(cli, "valid")};
    const char *dtype = nn_flag_text(cli, "dtype");
    NN_REQUIRE(cli, !dtype || nn_dtype_parse(dtype, &options->dtype),
               "--dtype takes a type such as float32, bf16, f16, e4m3, int8 or uint16, not \"%s\"",
               dtype);
    if (planning)
        options->precision = planning->precision || !planning->profile
                                 ? planning->precision
                                 : planning->profile->real.precision;
    options->shape_count = nn_flag_count(cli, "shape");
    NN_NEW(cli->arena, cli->error, options->shapes, options->shape_count);
    for (size_t i = 0; i < options->shape_count; i++)
        options->shapes[i] = nn_flag_at(cli, "shape", i);
    NN_TRY(read_word_flags(cli, &options->words));
    return read_image_flags(cli, &options->image);
}
