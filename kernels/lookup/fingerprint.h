/* FarmHash's Fingerprint64, which LSH_PROJECTION is defined by. */
#ifndef NN_KERNELS_LOOKUP_FINGERPRINT_H
#define NN_KERNELS_LOOKUP_FINGERPRINT_H

#include <stddef.h>
#include <stdint.h>

/* `length` is at least 4. */
uint64_t nn_fingerprint64(const unsigned char *bytes, size_t length);

#endif
