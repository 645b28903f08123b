#include "formats/dump/name_index.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

/* FNV-1a. */
static size_t hash_of(const char *name, size_t length)
{
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)name[i] < 0x80 && isalnum((unsigned char)name[i]))
            hash = (hash ^ (unsigned char)name[i]) * 16777619U;
    return hash;
}

nn_status nn_index_names(nn_name_index *index, const void *items, size_t count,
                         const char *(*name_at)(const void *items, size_t position),
                         nn_arena *arena, nn_error *error)
{
    size_t buckets = 1;
    while (buckets < count)
        buckets *= 2;
    index->mask = buckets - 1;
    NN_NEW(arena, error, index->first, buckets);
    NN_NEW(arena, error, index->next, count);
    for (size_t i = 0; i < buckets; i++)
        index->first[i] = -1;
    for (size_t i = count; i-- > 0;) {
        const char *name = name_at(items, i);
        if (!*name)
            continue;
        int *first = &index->first[hash_of(name, strlen(name)) & index->mask];
        index->next[i] = *first;
        *first = (int)i;
    }
    return NN_OK;
}

int nn_first_alike(const nn_name_index *index, const char *name, size_t length)
{
    return index->first[hash_of(name, length) & index->mask];
}
