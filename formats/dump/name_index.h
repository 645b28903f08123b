/* Finds the few of many names that have a given name's letters and digits. */
#ifndef NN_FORMATS_DUMP_NAME_INDEX_H
#define NN_FORMATS_DUMP_NAME_INDEX_H

#include "base/arena.h"

typedef struct {
    int *first, *next; /* by hash; by position. Each is a position, or -1 */
    size_t mask;
} nn_name_index;

/* `name_at` gives each of the `count` names. */
nn_status nn_index_names(nn_name_index *index, const void *items, size_t count,
                         const char *(*name_at)(const void *items, size_t position),
                         nn_arena *arena, nn_error *error);

/* The first candidate, or -1; `next` leads to the others, in order. Only the first `length` bytes
 * count. */
int nn_first_alike(const nn_name_index *index, const char *name, size_t length);

#endif
