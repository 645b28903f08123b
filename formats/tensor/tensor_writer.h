/* Writes a tensor for a test bench or an SDK, in a form that tensor_file.h reads back. */
#ifndef NN_FORMATS_TENSOR_TENSOR_WRITER_H
#define NN_FORMATS_TENSOR_TENSOR_WRITER_H

#include "formats/io/json_file.h"
#include "formats/io/output.h"
#include "formats/tensor/tensor_file.h"

#define NN_FORM_NAMES "coe|mem|mif|raw|npy|c|txt|csv|ila"
typedef enum {
    NN_FORM_COE,
    NN_FORM_MEM,
    NN_FORM_MIF,
    NN_FORM_RAW,
    NN_FORM_NPY,
    NN_FORM_C,
    NN_FORM_TXT,
    NN_FORM_CSV,
    NN_FORM_ILA,
} nn_form;

typedef struct {
    nn_form form;
    nn_dtype dtype; /* it must hold the tensor's values exactly; unset means the tensor's type */
    nn_word_layout words;
} nn_write_options;

/* Refuses a word layout that the form cannot have. */
nn_status nn_check_write_options(const nn_write_options *options, nn_error *error);

/* Whether every value of a float tensor is one of this float type's. */
bool nn_dtype_holds(nn_dtype dtype, const nn_tensor *tensor);

/* Adds the file `stem` plus the form's extension; the stem must be a C identifier. `entry` receives
 * the keys "file" and "shape", and those that nn_json_read_options reads. */
nn_status nn_write_tensor(nn_output *output, const char *stem, const nn_tensor *tensor,
                          const nn_write_options *options, json_t *entry, nn_error *error);

#endif
