#include "formats/tensor/json_options.h"

nn_status nn_json_read_options(const json_t *entry, nn_read_options *options, nn_error *error)
{
    const char *dtype = NULL;
    nn_word_layout *words = &options->words;
    int values = (int)options->values - 1, layout = (int)options->layout - 1,
        order = (int)words->order - 1;
    NN_TRY(nn_json_get_text(entry, "dtype", &dtype, error));
    NN_CHECK(error, !dtype || nn_dtype_parse(dtype, &options->dtype),
             "the dtype \"%.60s\" is unknown", dtype);
    NN_TRY(nn_json_get_choice(entry, "values", "real|stored", &values, error));
    NN_TRY(nn_json_get_choice(entry, "layout", "nhwc|nchw", &layout, error));
    NN_TRY(nn_json_get_choice(entry, "order", "lsb-first|msb-first", &order, error));
    options->values = (nn_values)(values + 1);
    options->layout = (nn_layout)(layout + 1);
    words->order = (nn_word_order)(order + 1);
    NN_TRY(nn_json_get_int(entry, "radix", 2, 16, &words->radix, error));
    NN_CHECK(error,
             words->radix == 0 || words->radix == 2 || words->radix == 8 || words->radix == 10 ||
                 words->radix == 16,
             "\"radix\" must be 2, 8, 10 or 16");
    NN_TRY(nn_json_get_int(entry, "word_bits", 1, NN_MAX_WORD_BITS, &words->word_bits, error));
    NN_TRY(nn_json_get_int(entry, "element_bits", 1, 64, &words->element_bits, error));
    NN_TRY(nn_json_get_text(entry, "column", &options->column, error));
    NN_TRY(nn_json_get_text(entry, "valid", &options->valid, error));
    return nn_json_get_text(entry, "member", &options->member, error);
}
