#include "formats/io/unpack.h"

#include <stdlib.h>

nn_status nn_unpack_file(zip_t *zip, size_t index, size_t useful, nn_mapping *file, nn_error *error)
{
    zip_stat_t info;
    NN_CHECK(error, zip_stat_index(zip, index, 0, &info) == 0, "%s", zip_strerror(zip));
    bool is_excessive = info.size > NN_SPARE_BYTES && info.size - NN_SPARE_BYTES > useful &&
                        info.size / NN_MOST_EXPANSION > info.comp_size;
    if (is_excessive || info.size >= SIZE_MAX)
        return nn_fail(error, NN_LIMIT,
                       "it unpacks to %llu MiB, above the limit of %zu MiB for this file; if it is "
                       "meant to be so large, save it uncompressed",
                       (unsigned long long)info.size >> 20,
                       (useful >> 20) + (NN_SPARE_BYTES >> 20));
    zip_file_t *stream = zip_fopen_index(zip, index, 0);
    NN_CHECK(error, stream, "it cannot be unpacked: %s", zip_strerror(zip));
    size_t size = (size_t)info.size;
    unsigned char *bytes = malloc(size + 1);
    nn_status status = NN_OK;
    /* libzip verifies the checksum only when it is asked for more than there is. */
    if (!bytes)
        status = nn_out_of_memory(error);
    else if (zip_fread(stream, bytes, size) != (zip_int64_t)size ||
             zip_fread(stream, bytes + size, 1) != 0)
        status = nn_fail(error, NN_INVALID, "it is damaged: its size or checksum is wrong");
    zip_fclose(stream);
    if (status == NN_OK)
        *file = (nn_mapping){bytes, size, NN_READ};
    else
        free(bytes);
    return status;
}
