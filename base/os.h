/* Every call that the core makes to the operating system. */
#ifndef NN_BASE_OS_H
#define NN_BASE_OS_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const unsigned char *bytes; /* not NULL, even when the file is empty */
    size_t size;
    enum { NN_NOT_OWNED, NN_MAPPED, NN_READ } ownership;
} nn_mapping;

/* Maps a file read-only. A pipe is read to its end instead. Errors name the path. */
nn_status nn_map_file(const char *path, nn_mapping *mapping, nn_error *error);
/* Trades a mapping for a copy in memory, which outlasts any change to the file. */
nn_status nn_copy_mapping(nn_mapping *mapping, nn_error *error);
void nn_unmap_file(nn_mapping *mapping);

/* Hints, which do nothing outside Linux. The first gives back the memory of bytes of a mapped file,
 * which are read from the file again if they are used. */
void nn_evict_mapped(const void *bytes, size_t size);
void nn_expect_writes(void *memory, size_t size);

/* A monotonic clock. */
uint64_t nn_now_ns(void);

/* Whether this is a 64-bit Arm processor with the SDOT instruction. */
bool nn_has_arm_dot_product(void);

#endif
