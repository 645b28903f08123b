/* SHA-256 (FIPS 180-4), which ties a dump to its model. */
#ifndef NN_FORMATS_IO_SHA256_H
#define NN_FORMATS_IO_SHA256_H

#include <stddef.h>

typedef struct {
    char text[65]; /* lower-case hex */
} nn_digest;

nn_digest nn_sha256(const void *bytes, size_t size);

#endif
