/* What a tensor file holds, and what the user and the model say of it. */
#ifndef NN_FORMATS_TENSOR_ARRAY_H
#define NN_FORMATS_TENSOR_ARRAY_H

#include "base/tensor.h"
#include "bf16/format.h"
#include "formats/tensor/file_kind.h"

typedef enum { NN_VALUES_AUTO, NN_VALUES_REAL, NN_VALUES_STORED } nn_values;
typedef enum { NN_LAYOUT_AUTO, NN_LAYOUT_NHWC, NN_LAYOUT_NCHW } nn_layout;
typedef enum { NN_ORDER_AUTO, NN_LSB_FIRST, NN_MSB_FIRST } nn_word_order;

/* What one element of a file is. All zeros leaves that to the file and the expected tensor. */
typedef struct {
    bool is_set;
    nn_type type;
    nn_format format; /* set only for a float that is no nn_type, such as e4m3; `type` is NN_F32 */
} nn_dtype;

/* NumPy's names, f32, f16, bf16, f64, and eXmY within float32's range and precision. */
bool nn_dtype_parse(const char *name, nn_dtype *dtype);
/* The narrowest that holds values of this format; float32 if the format is not set. */
nn_dtype nn_dtype_of_format(nn_format format);
int nn_dtype_bits(nn_dtype dtype);
typedef struct {
    char text[16];
} nn_dtype_label;
nn_dtype_label nn_dtype_name(nn_dtype dtype);

enum { NN_MAX_WORD_BITS = 4096 };

/* How elements sit in the words of a memory file. A wide word holds as many elements as fit, and a
 * wide element takes several words. Zeros are the defaults. */
typedef struct {
    int radix;        /* 2, 8, 10 or 16 */
    int word_bits;    /* one element's, by default */
    int element_bits; /* of an integer; its type's, by default */
    nn_word_order order;
} nn_word_layout;

typedef struct {
    double mean[4], std[4]; /* by channel of the tensor, applied after the range */
    size_t mean_count, std_count;
    bool has_range;
    double black, white; /* the real values of pixels 0 and 255 */
    bool bgr, letterbox;
} nn_image_options;

/* All zeros gives the defaults. */
typedef struct {
    nn_values values;
    nn_layout layout; /* of the file's tensor */
    nn_dtype dtype;
    nn_word_layout words;
    const char *column, *valid; /* of a table: the data, and the signal that marks its rows */
    const char *member;         /* of a bundle that holds several arrays */
    nn_image_options image;
    const char **shapes; /* of a model's inputs: each is like "1,3,8,8" or "NAME=1x3x8x8" */
    size_t shape_count;

    /* What the caller knows of the expected tensor. */
    nn_format precision;   /* that a float32 tensor holds: it tells float16 words from bfloat16 */
    uint32_t open_dims;    /* a bit for each dimension that may differ from the expected one */
    bool is_size_open;     /* nothing is known of its shape */
    bool channels_first;   /* it is NCHW */
    bool lacks_batch;      /* it is CHW or HWC */
    bool is_computed;      /* by a back end, so a float never comes as an integer's value */
    bool allows_unwritten; /* `xxxx` words are listed, and read as 0, instead of being refused */
} nn_read_options;

typedef struct {
    const char *path;
    nn_file_kind kind;
    nn_tensor tensor;
    bool has_shape;    /* otherwise the tensor is flat */
    nn_values values;  /* what the file itself says: the words of a memory file are stored codes */
    size_t columns;    /* of a table whose rows are all that long, else 0 */
    const char *doubt; /* what in a table may explain a wrong number of values; or NULL */
    double rounding;   /* what a table's common factor shows it to have lost, or 0 */
    size_t *unwritten; /* positions in `tensor`, ascending */
    size_t unwritten_count;
    const char *note; /* what was assumed or done, to be shown to the user; or NULL */
} nn_array;

#endif
