#include "base/arena.h"

#include "base/os.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct nn_block {
    struct nn_block *next;
};

/* Under AddressSanitizer each request is a block of its own, so that overruns are caught. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define SEPARATE_BLOCKS
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(SEPARATE_BLOCKS)
enum { SHARED_BLOCK_BYTES = 0 };
#else
enum { SHARED_BLOCK_BYTES = 8192 };
#endif

void *nn_allocate(const nn_allocator *allocator, size_t bytes)
{
    bytes = bytes > 0 ? bytes : 1;
    if (allocator->allocate)
        return allocator->allocate(allocator->context, bytes);
    void *memory = malloc(bytes);
    if (memory)
        nn_expect_writes(memory, bytes);
    return memory;
}

void nn_release(const nn_allocator *allocator, void *memory)
{
    if (!allocator->allocate)
        free(memory);
    else if (memory && allocator->release)
        allocator->release(allocator->context, memory);
}

static size_t gap_to_align(const void *address, size_t alignment)
{
    return (size_t)(-(uintptr_t)address & (alignment - 1));
}

static unsigned char *new_block(nn_arena *arena, size_t bytes, size_t alignment)
{
    struct nn_block *block = nn_allocate(&arena->allocator, sizeof *block + alignment - 1 + bytes);
    if (!block)
        return NULL;
    block->next = arena->blocks;
    arena->blocks = block;
    arena->held_bytes += bytes;
    return (unsigned char *)(block + 1) + gap_to_align(block + 1, alignment);
}

void *nn_arena_alloc_raw(nn_arena *arena, size_t count, size_t size)
{
    if (size > 0 && count > (size_t)PTRDIFF_MAX / 2 / size)
        return NULL;
    size_t bytes = count * size, alignment = bytes >= NN_ALIGNMENT ? NN_ALIGNMENT : 16;
    if (bytes + 1 > SHARED_BLOCK_BYTES / 4)
        return new_block(arena, bytes, alignment);

    if (!arena->spare || gap_to_align(arena->spare, alignment) + bytes > arena->spare_bytes) {
        unsigned char *block = new_block(arena, SHARED_BLOCK_BYTES, NN_ALIGNMENT);
        if (!block)
            return NULL;
        arena->spare = block;
        arena->spare_bytes = SHARED_BLOCK_BYTES;
    }
    size_t gap = gap_to_align(arena->spare, alignment);
    unsigned char *memory = arena->spare + gap;
    arena->spare = memory + bytes;
    arena->spare_bytes -= gap + bytes;
    return memory;
}

void *nn_arena_alloc(nn_arena *arena, size_t count, size_t size)
{
    void *memory = nn_arena_alloc_raw(arena, count, size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

void *nn_arena_copy(nn_arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = nn_arena_alloc_raw(arena, count, size);
    if (copy && count > 0 && size > 0)
        memcpy(copy, items, count * size);
    return copy;
}

char *nn_arena_text(nn_arena *arena, const char *text, size_t length)
{
    char *copy = nn_arena_alloc(arena, length + 1, 1);
    if (copy && length > 0)
        memcpy(copy, text, length);
    return copy;
}

char *nn_arena_format(nn_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    char *text = length < 0 ? NULL : nn_arena_alloc(arena, (size_t)length + 1, 1);
    if (!text)
        return NULL;
    va_start(arguments, format);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

void *nn_arena_grow(nn_arena *arena, void *items, size_t count, size_t size)
{
    enum { FIRST_CAPACITY = 4 };
    bool is_full = count >= FIRST_CAPACITY && (count & (count - 1)) == 0;
    if (!items || is_full) {
        void *larger = nn_arena_alloc_raw(arena, is_full ? 2 * count : FIRST_CAPACITY, size);
        if (!larger)
            return NULL;
        items = items ? memcpy(larger, items, count * size) : larger;
    }
    memset((unsigned char *)items + count * size, 0, size);
    return items;
}

struct nn_cleanup {
    void (*release)(void *);
    void *object;
    struct nn_cleanup *earlier;
};

nn_status nn_arena_defer(nn_arena *arena, void (*release)(void *), void *object, nn_error *error)
{
    struct nn_cleanup *cleanup = nn_arena_alloc(arena, 1, sizeof *cleanup);
    if (!cleanup) {
        release(object);
        return nn_out_of_memory(error);
    }
    *cleanup = (struct nn_cleanup){release, object, arena->cleanups};
    arena->cleanups = cleanup;
    return NN_OK;
}

void nn_arena_free(nn_arena *arena)
{
    for (const struct nn_cleanup *cleanup = arena->cleanups; cleanup; cleanup = cleanup->earlier)
        cleanup->release(cleanup->object);
    /* The arena may itself live in one of its blocks. */
    nn_arena old = *arena;
    *arena = (nn_arena){.allocator = old.allocator};
    while (old.blocks) {
        struct nn_block *next = old.blocks->next;
        nn_release(&old.allocator, old.blocks);
        old.blocks = next;
    }
}
