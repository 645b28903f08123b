/* Reads a tensor from any kind of file. The same tensor gives the same result however it was saved,
 * and where a file is ambiguous the message names the flag that settles it.
 *
 * nn_read_array decodes what the file holds, nn_fit_array makes that the expected tensor, and
 * nn_read_tensor does both. Shapes are in the model file's layout. Errors name the file. */
#ifndef NN_FORMATS_TENSOR_TENSOR_FILE_H
#define NN_FORMATS_TENSOR_TENSOR_FILE_H

#include "base/tensor.h"
#include "bf16/format.h"
#include "formats/io/folder.h"

typedef enum {
    NN_FILE_UNKNOWN,
    NN_FILE_NPY,
    NN_FILE_NPZ,
    NN_FILE_PB,
    NN_FILE_RAW,
    NN_FILE_TEXT, /* .txt, .csv, .tsv; an ILA capture is told by its header */
    NN_FILE_COE,
    NN_FILE_MEM,
    NN_FILE_MIF,
    NN_FILE_C,
    NN_FILE_IMAGE,
} nn_file_kind;

/* By the extension, in any case. */
nn_file_kind nn_file_kind_of(const char *path);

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
    const char *member;         /* of an .npz that holds several arrays */
    nn_image_options image;

    /* What the caller knows of the expected tensor. */
    nn_format precision;   /* that a float32 tensor holds: it tells float16 words from bfloat16 */
    uint32_t open_dims;    /* a bit for each dimension that may differ from the expected one */
    bool channels_first;   /* it is NCHW */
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
    size_t *unwritten; /* positions in `tensor`, ascending */
    size_t unwritten_count;
    const char *note; /* what was assumed or done, to be shown to the user; or NULL */
} nn_array;

/* An .npy keeps its own type and shape. Files that have neither are decoded as `expected` and the
 * options suggest, and their count is not checked, except that the padding of a last packed word
 * is dropped. bfloat16 words give an NN_BF16 array. `options` may be NULL. */
nn_status nn_read_array(const char *path, const nn_tensor *expected, const nn_read_options *options,
                        nn_array *array, nn_arena *arena, nn_error *error);

/* Gives the array's tensor the expected type, scale and shape, or says why it does not fit. A
 * narrower float widens bit for bit, NaN patterns included. */
nn_status nn_fit_array(nn_array *array, const nn_tensor *expected, const nn_read_options *options,
                       nn_arena *arena, nn_error *error);

nn_status nn_read_tensor(const char *path, const nn_tensor *expected,
                         const nn_read_options *options, nn_array *array, nn_arena *arena,
                         nn_error *error);

/* The name that a .pb file gives its tensor; "" if it gives none, and for other files. */
nn_status nn_read_tensor_name(const char *path, const char **name, nn_arena *arena,
                              nn_error *error);
/* N for a file of an ONNX test_data_set folder, SIDE_N.pb, and else -1. `side` is "input" or
 * "output". */
int nn_test_data_position(const char *path, const char *side);

/* Every array of an .npz, named without ".npy". One that holds no numbers is NN_OPAQUE, and an
 * error only when it is used. */
typedef struct {
    const char *name;
    nn_tensor tensor;
} nn_named_tensor;
nn_status nn_read_npz(const char *path, nn_named_tensor **arrays, size_t *count, nn_arena *arena,
                      nn_error *error);

/* nn_read_array, for one of those. */
nn_status nn_array_of_member(const char *path, const nn_tensor *member, const nn_tensor *expected,
                             const nn_read_options *options, nn_array *array, nn_error *error);

#endif
