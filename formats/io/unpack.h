/* One file of a zip archive, within a limit. */
#ifndef NN_FORMATS_IO_UNPACK_H
#define NN_FORMATS_IO_UNPACK_H

#include "base/os.h"

#include <zip.h>

/* A compressed file may always unpack to NN_SPARE_BYTES more than its reader has use for, or to
 * NN_MOST_EXPANSION times its own size. Pictures and tensors shrink about 1 to 30 times, and only
 * a constant file reaches deflate's 1,032. */
enum { NN_SPARE_BYTES = 32 << 20, NN_MOST_EXPANSION = 64 };

/* `useful` is the number of bytes that the reader has use for. nn_unmap_file frees the result.
 * Errors do not name the file. */
nn_status nn_unpack_file(zip_t *zip, size_t index, size_t useful, nn_mapping *file,
                         nn_error *error);

#endif
