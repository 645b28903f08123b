/* Memory that is freed all at once, so that an early return leaks nothing. */
#ifndef NN_BASE_ARENA_H
#define NN_BASE_ARENA_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

/* All zeros means malloc and free. */
typedef struct {
    void *(*allocate)(void *context, size_t bytes);
    void (*release)(void *context, void *memory);
    void *context;
} nn_allocator;

void *nn_allocate(const nn_allocator *allocator, size_t bytes);
void nn_release(const nn_allocator *allocator, void *memory);

/* All zeros is an empty arena on the default allocator. */
typedef struct {
    nn_allocator allocator;
    struct nn_block *blocks;
    unsigned char *spare; /* the unused end of the newest shared block */
    size_t spare_bytes;
    size_t held_bytes;
    struct nn_cleanup *cleanups;
} nn_arena;

enum { NN_ALIGNMENT = 64 }; /* of requests of this size or more; smaller ones get 16 */

/* Zeroed memory. NULL if there is none or the size overflows, and not NULL for a size of 0. */
void *nn_arena_alloc(nn_arena *arena, size_t count, size_t size);
/* The same, for buffers that are written before they are read. */
void *nn_arena_alloc_raw(nn_arena *arena, size_t count, size_t size);
void *nn_arena_copy(nn_arena *arena, const void *items, size_t count, size_t size);
char *nn_arena_text(nn_arena *arena, const char *text, size_t length);
char *nn_arena_format(nn_arena *arena, const char *format, ...) NN_PRINTF(2, 3);

/* An array with room for item number `count`, which is zeroed: `items` or a larger copy of it.
 * The capacity follows from the count, so the array must have grown from NULL by this call. */
void *nn_arena_grow(nn_arena *arena, void *items, size_t count, size_t size);

/* Has nn_arena_free call release(object) before it frees anything, the last one deferred first. If
 * there is no memory to note that, the object is released at once. */
nn_status nn_arena_defer(nn_arena *arena, void (*release)(void *), void *object, nn_error *error);

/* Frees everything. The arena can be used again. */
void nn_arena_free(nn_arena *arena);

/* Points `pointer` at `count` zeroed items, or returns NN_NO_MEMORY from the caller. */
#define NN_NEW(arena, error, pointer, count)                                                       \
    do {                                                                                           \
        (pointer) = nn_arena_alloc(arena, count, sizeof *(pointer));                               \
        if (!(pointer))                                                                            \
            return nn_out_of_memory(error);                                                        \
    } while (0)

/* Appends `item` to an array that started as NULL, or returns NN_NO_MEMORY from the caller. */
#define NN_APPEND(arena, error, items, count, item)                                                \
    do {                                                                                           \
        void *nn_grown = nn_arena_grow(arena, (void *)(items), count, sizeof *(items));            \
        if (!nn_grown)                                                                             \
            return nn_out_of_memory(error);                                                        \
        (items) = nn_grown;                                                                        \
        (items)[count] = (item);                                                                   \
        (count)++;                                                                                 \
    } while (0)

#endif
