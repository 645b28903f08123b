#if (defined(__unix__) || defined(__APPLE__)) && !defined(_POSIX_C_SOURCE)
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */
#endif
#if defined(__linux__) && !defined(_DEFAULT_SOURCE)
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif

#include "base/os.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#if defined(__unix__) || defined(__APPLE__)
#include <sys/mman.h>
#include <sys/stat.h>

static bool try_to_map(FILE *file, nn_mapping *mapping)
{
    struct stat status;
    if (fstat(fileno(file), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size <= 0 ||
        (uintmax_t)status.st_size > SIZE_MAX)
        return false;
    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fileno(file), 0);
    if (bytes == MAP_FAILED)
        return false;
    *mapping = (nn_mapping){bytes, (size_t)status.st_size, NN_MAPPED};
    return true;
}

static void release_pages(const nn_mapping *mapping)
{
    munmap((void *)mapping->bytes, mapping->size);
}

uint64_t nn_now_ns(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}
#elif defined(NN_WINDOWS) /* from `make windows`; the amalgamation keeps to ISO C there */
#include "base/windows/os.h"

#define fopen(path, mode) nn_windows_open(path)
#define strerror nn_windows_failure
#define try_to_map nn_windows_map
#define release_pages nn_windows_unmap
#else
static bool try_to_map(FILE *file, nn_mapping *mapping)
{
    (void)file;
    (void)mapping;
    return false;
}

static void release_pages(const nn_mapping *mapping)
{
    (void)mapping;
}

uint64_t nn_now_ns(void)
{
    return (uint64_t)clock() * (1000000000U / CLOCKS_PER_SEC);
}
#endif

static nn_status read_to_end(FILE *file, nn_mapping *mapping, nn_error *error)
{
    /* A device such as /dev/zero has no end. */
    const size_t limit = (size_t)1 << 31;
    unsigned char *bytes = NULL;
    size_t size = 0;
    for (size_t capacity = 4096;; capacity *= 2) {
        unsigned char *larger = realloc(bytes, capacity);
        if (!larger) {
            free(bytes);
            return nn_out_of_memory(error);
        }
        bytes = larger;
        size += fread(bytes + size, 1, capacity - size, file);
        if (size < capacity || size == limit)
            break;
    }
    if (ferror(file) || size == limit) {
        const char *cause =
            size == limit ? "it cannot be mapped, and has 2 GiB or more" : strerror(errno);
        free(bytes);
        return nn_fail(error, NN_IO, "%s", cause);
    }
    *mapping = (nn_mapping){bytes, size, NN_READ};
    return NN_OK;
}

nn_status nn_map_file(const char *path, nn_mapping *mapping, nn_error *error)
{
    *mapping = (nn_mapping){0};
    FILE *file = fopen(path, "rb");
    nn_status status = NN_OK;
    if (!file)
        status = nn_fail(error, NN_IO, "%s", strerror(errno));
    else if (!try_to_map(file, mapping))
        status = read_to_end(file, mapping, error);
    if (file)
        fclose(file);
    if (status != NN_OK)
        nn_error_within(error, "%s", path);
    return status;
}

nn_status nn_copy_mapping(nn_mapping *mapping, nn_error *error)
{
    if (mapping->ownership != NN_MAPPED)
        return NN_OK;
    unsigned char *copy = malloc(mapping->size);
    if (!copy)
        return nn_out_of_memory(error);
    memcpy(copy, mapping->bytes, mapping->size);
    release_pages(mapping);
    *mapping = (nn_mapping){copy, mapping->size, NN_READ};
    return NN_OK;
}

void nn_unmap_file(nn_mapping *mapping)
{
    if (mapping->ownership == NN_MAPPED)
        release_pages(mapping);
    else if (mapping->ownership == NN_READ)
        free((void *)mapping->bytes);
    *mapping = (nn_mapping){0};
}

#if defined(__linux__) && defined(MADV_HUGEPAGE) && defined(MADV_POPULATE_WRITE)
#include <unistd.h>

/* On the whole pages within the bytes. */
static void advise(const void *bytes, size_t size, int advice)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), gap = (size_t)(-(uintptr_t)bytes & (page - 1));
    if (size >= gap + page)
        madvise((char *)bytes + gap, (size - gap) / page * page, advice);
}

void nn_evict_mapped(const void *bytes, size_t size)
{
    advise(bytes, size, MADV_DONTNEED);
}

/* A fault for each page costs more than filling it. */
void nn_expect_writes(void *memory, size_t size)
{
    if (size >= 32 << 10)
        advise(memory, size, size >= 4 << 20 ? MADV_HUGEPAGE : MADV_POPULATE_WRITE);
}
#else
void nn_evict_mapped(const void *bytes, size_t size)
{
    (void)bytes, (void)size;
}

void nn_expect_writes(void *memory, size_t size)
{
    (void)memory, (void)size;
}
#endif

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

bool nn_has_arm_dot_product(void)
{
#if defined(__aarch64__) && defined(__ARM_FEATURE_DOTPROD)
    return true;
#elif defined(__aarch64__) && defined(__linux__)
    enum { DOT_PRODUCT_CAPABILITY = 1 << 20 };
    return (getauxval(AT_HWCAP) & DOT_PRODUCT_CAPABILITY) != 0;
#else
    return false;
#endif
}
