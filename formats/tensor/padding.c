#include "formats/tensor/padding.h"

#include <stdlib.h>
#include <string.h>

nn_status nn_parse_padding(const char *text, nn_buffer_padding *padding, nn_error *error)
{
    enum { PREFIX = sizeof "last:" - 1, MOST_BYTES = 65536 };
    *padding = (nn_buffer_padding){text ? NN_PADDED_NONE : NN_PADDED_AUTO};
    if (!text || strcmp(text, "none") == 0)
        return NN_OK;
    bool is_last = strncmp(text, "last:", PREFIX) == 0;
    char *end = NULL;
    long bytes =
        is_last || strncmp(text, "rows:", PREFIX) == 0 ? strtol(text + PREFIX, &end, 10) : 0;
    NN_CHECK(error, bytes > 0 && bytes <= MOST_BYTES && (bytes & (bytes - 1)) == 0 && !*end,
             "--padding takes " NN_PADDING_FORMS ", where N is a power of two, not \"%s\"", text);
    *padding = (nn_buffer_padding){is_last ? NN_PADDED_LAST : NN_PADDED_ROWS, (size_t)bytes};
    return NN_OK;
}

nn_padded_rows nn_rows_of(const nn_shape *shape, size_t element_bytes, nn_buffer_padding padding)
{
    int axes = padding.kind == NN_PADDED_ROWS && shape->rank == 4 ? 2 : shape->rank > 0;
    size_t length = nn_span(shape, shape->rank - axes, shape->rank);
    size_t unit = padding.bytes > element_bytes ? padding.bytes / element_bytes : 1;
    return (nn_padded_rows){nn_span(shape, 0, shape->rank - axes), length,
                            (length + unit - 1) / unit * unit};
}

void nn_drop_padding(nn_tensor *flat, nn_padded_rows rows)
{
    if (nn_count(flat) != rows.count * rows.stride)
        return;
    size_t size = nn_types[flat->type].size;
    char *bytes = flat->data;
    for (size_t row = 1; row < rows.count; row++)
        memmove(bytes + row * rows.length * size, bytes + row * rows.stride * size,
                rows.length * size);
    flat->shape = NN_SHAPE(rows.count * rows.length);
}
