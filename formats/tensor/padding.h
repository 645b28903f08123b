/* Buffers in which an accelerator aligns a tensor's rows or channels. */
#ifndef NN_FORMATS_TENSOR_PADDING_H
#define NN_FORMATS_TENSOR_PADDING_H

#include "base/tensor.h"

#define NN_PADDING_FORMS "none|last:N|rows:N"

/* All zeros leaves it to the files' sizes. */
typedef struct {
    enum {
        NN_PADDED_AUTO,
        NN_PADDED_NONE,
        NN_PADDED_LAST, /* the last axis: channels in NHWC, and rows in NCHW */
        NN_PADDED_ROWS, /* the last two of four axes together: rows in NHWC */
    } kind;
    size_t bytes; /* each run takes a multiple of this */
} nn_buffer_padding;

/* In elements. */
typedef struct {
    size_t count, length, stride;
} nn_padded_rows;

/* `text` may be NULL. */
nn_status nn_parse_padding(const char *text, nn_buffer_padding *padding, nn_error *error);
nn_padded_rows nn_rows_of(const nn_shape *shape, size_t element_bytes, nn_buffer_padding padding);
/* Closes the gaps in a flat tensor of count * stride elements, in place. */
void nn_drop_padding(nn_tensor *flat, nn_padded_rows rows);

#endif
