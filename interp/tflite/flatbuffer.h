/* A FlatBuffers reader that checks every offset. A bad one sets a sticky flag and reads as an
 * absent field, so callers test `damaged` once, after a group of reads. */
#ifndef NN_INTERP_TFLITE_FLATBUFFER_H
#define NN_INTERP_TFLITE_FLATBUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const unsigned char *bytes;
    size_t size;
    bool damaged;
} nn_fb;

typedef enum { NN_FB_BOOL, NN_FB_INTEGER, NN_FB_FLOAT } nn_fb_scalar_kind;

/* Sees each scalar of up to 32 bits that is read, and gives the value to go on with. */
typedef struct {
    double (*see)(void *context, int slot, nn_fb_scalar_kind scalar, double value);
    void *context;
} nn_fb_watcher;

/* `at` is 0 for an absent table, all of whose fields have their defaults. */
typedef struct {
    nn_fb *file;
    size_t at, vtable, vtable_size;
    nn_fb_watcher watcher; /* all zeros for none */
} nn_fb_table;

/* `at` is the position of the first element. */
typedef struct {
    nn_fb *file;
    size_t at, count, element_size;
} nn_fb_vector;

nn_fb_table nn_fb_root(nn_fb *file);

/* A slot is a field's number in the schema, from 0; a union takes two. */
size_t nn_fb_field_position(nn_fb_table table, int slot, size_t size); /* 0 if it is absent */
bool nn_fb_bool(nn_fb_table table, int slot, bool fallback);
int nn_fb_i8(nn_fb_table table, int slot, int fallback);
int nn_fb_u8(nn_fb_table table, int slot, int fallback);
int32_t nn_fb_i32(nn_fb_table table, int slot, int32_t fallback);
uint32_t nn_fb_u32(nn_fb_table table, int slot, uint32_t fallback);
int64_t nn_fb_i64(nn_fb_table table, int slot, int64_t fallback);
float nn_fb_f32(nn_fb_table table, int slot, float fallback);
nn_fb_table nn_fb_child(nn_fb_table table, int slot);
/* A string is a vector of size 1; a vector of tables has size 4. */
nn_fb_vector nn_fb_list(nn_fb_table table, int slot, size_t element_size);

/* An index past the end damages the file. Integers of any size are sign-extended. */
int64_t nn_fb_int_at(nn_fb_vector vector, size_t i);
uint64_t nn_fb_uint_at(nn_fb_vector vector, size_t i);
float nn_fb_f32_at(nn_fb_vector vector, size_t i);
nn_fb_table nn_fb_table_at(nn_fb_vector vector, size_t i);

/* Whether a string equals `text`. */
bool nn_fb_equals(nn_fb_vector string, const char *text);

#endif
