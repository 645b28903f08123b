/* What the readers of tensor files share. Their errors leave the file's name to the caller. */
#ifndef NN_FORMATS_TENSOR_READING_H
#define NN_FORMATS_TENSOR_READING_H

#include "formats/tensor/array.h"

typedef struct {
    const nn_tensor *expected;
    const nn_read_options *options;
    nn_array *array;
    nn_arena *arena;   /* for the result */
    nn_arena *scratch; /* freed when the file has been read */
    nn_error *error;
} nn_reading;

/* Adds to the array's note. */
nn_status nn_reading_note(const nn_reading *r, const char *format, ...) NN_PRINTF(2, 3);
/* Gives the array a flat, zeroed tensor. */
nn_status nn_reading_allocate(const nn_reading *r, nn_type type, size_t count);

/* For a file without a shape, which cannot change the batch. The limits on such a file follow from
 * the second. */
bool nn_is_size_known(const nn_reading *r);
size_t nn_most_values(const nn_reading *r);

/* These may change the text. */
nn_status nn_read_table(const nn_reading *r, char *text);
nn_status nn_read_coe(const nn_reading *r, char *text);
nn_status nn_read_mem(const nn_reading *r, char *text);
nn_status nn_read_mif(const nn_reading *r, char *text);
nn_status nn_read_c(const nn_reading *r, char *text);

nn_status nn_read_image(const nn_reading *r, const unsigned char *bytes, size_t size);

/* NumPy has no bfloat16, so its words often travel as integers. This gives such an array its float
 * type, or refuses it if its integers may as well be numbers. */
nn_status nn_settle_float_words(const nn_reading *r);

#endif
