/* A FlatBuffers writer. Offsets point only forward, so it writes back to front, children first.
 * What it writes may go in front of an existing file, and refer to the tables in it. */
#ifndef NN_INTERP_TFLITE_WRITE_FLATBUFFER_WRITER_H
#define NN_INTERP_TFLITE_WRITE_FLATBUFFER_WRITER_H

#include "base/arena.h"
#include "interp/tflite/flatbuffer.h"

/* A position counted from the start of the existing file, so new objects have negative ones.
 * 0 stands for nothing. */
typedef int64_t nn_fb_address;

/* All zeros but `arena` is an empty writer. A failure is sticky, and nn_fb_finish reports it. */
typedef struct {
    nn_arena *arena;
    unsigned char *bytes; /* the last `size` of `capacity` are in use */
    size_t size, capacity;
    nn_status status;
} nn_fb_writer;

typedef struct {
    size_t size; /* 0 if the field is absent */
    bool is_link;
    int64_t value;
} nn_fb_field;

enum { NN_FB_MAX_SLOTS = 32 };

/* A table that is yet to be written. */
typedef struct {
    nn_fb_field slot[NN_FB_MAX_SLOTS];
} nn_fb_fields;

static inline nn_fb_field nn_fb_scalar(size_t size, int64_t value)
{
    return (nn_fb_field){size, false, value};
}

static inline nn_fb_field nn_fb_link(nn_fb_address address)
{
    return (nn_fb_field){address ? 4 : 0, true, address};
}

/* A table's first `count` fields, all taken for scalars: the caller must replace the links. */
nn_fb_fields nn_fb_fields_of(nn_fb_table table, int count);
bool nn_fb_has_fields_from(nn_fb_table table, int slot);

nn_fb_address nn_fb_put_table(nn_fb_writer *w, const nn_fb_fields *fields);
nn_fb_address nn_fb_put_links(nn_fb_writer *w, const nn_fb_address *tables, size_t count);
/* Elements that are little-endian already. A NUL follows them, so this writes strings too. */
nn_fb_address nn_fb_put_bytes(nn_fb_writer *w, const void *bytes, size_t count, size_t size,
                              size_t alignment);
nn_fb_address nn_fb_put_text(nn_fb_writer *w, const char *text);
/* Elements of 1, 2, 4 or 8 bytes in the host's order. `as_bytes` makes it a vector of bytes. */
nn_fb_address nn_fb_put_numbers(nn_fb_writer *w, const void *numbers, size_t count, size_t size,
                                bool as_bytes);

void nn_fb_store(unsigned char *to, uint64_t value, size_t size);

/* The whole file: what was written, then `tail` with its alignment kept. */
nn_status nn_fb_finish(nn_fb_writer *w, nn_fb_address root, const char *identifier,
                       const nn_fb *tail, unsigned char **bytes, size_t *size, nn_error *error);

#endif
