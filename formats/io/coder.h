/* One description of a struct that serves both to write it as JSON and to read it back. Each call
 * moves one member between the struct and an object. Reading requires every key, and holds every
 * number to its range. After a failure the calls do nothing. */
#ifndef NN_FORMATS_IO_CODER_H
#define NN_FORMATS_IO_CODER_H

#include "base/arena.h"

#include <jansson.h>
#include <stdint.h>

typedef struct {
    bool is_reading;
    json_t *object;
    nn_arena *arena;     /* for what is read; texts stay the JSON's */
    const void *context; /* the caller's */
    const char *failed;  /* the first key that was damaged or found no memory, or NULL */
} nn_coder;

void nn_code_require(nn_coder *c, const char *key, bool condition);

void nn_code_bool(nn_coder *c, const char *key, bool *value);
void nn_code_int(nn_coder *c, const char *key, int *value, int min, int max);
/* A value below `end`. */
void nn_code_size(nn_coder *c, const char *key, size_t *value, size_t end);
void nn_code_bits(nn_coder *c, const char *key, uint64_t *value);
/* Any, NaN and the infinities too. */
void nn_code_real(nn_coder *c, const char *key, double *value);
void nn_code_text(nn_coder *c, const char *key, const char **value);
void nn_code_text_or_null(nn_coder *c, const char *key, const char **value);
/* As hexadecimal text, or null for NULL. */
void nn_code_bytes(nn_coder *c, const char *key, void **bytes, size_t size);

typedef void nn_code_members(nn_coder *c, void *item);

void nn_code_object(nn_coder *c, const char *key, void *item, nn_code_members *members);
/* A list of objects. Returns the items: those given, or those that were read. */
void *nn_code_list(nn_coder *c, const char *key, void *items, size_t *count, size_t size,
                   nn_code_members *members);

#define NN_CODE_LIST(c, key, items, count, members)                                                \
    ((items) = nn_code_list(c, key, (void *)(items), &(count), sizeof *(items), members))

#endif
