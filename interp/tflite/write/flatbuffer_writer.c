#include "interp/tflite/write/flatbuffer_writer.h"

#include <string.h>

enum { FILE_ALIGNMENT = 64, DATA_ALIGNMENT = 16, LARGEST_FILE = INT32_MAX };

void nn_fb_store(unsigned char *to, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        to[i] = (unsigned char)(value >> 8 * i);
}

static uint64_t load_little(const unsigned char *from, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value |= (uint64_t)from[i] << 8 * i;
    return value;
}

static uint64_t load_native(const void *numbers, size_t i, size_t size)
{
    union {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
    } n = {.u64 = 0};
    memcpy(&n, (const unsigned char *)numbers + i * size, size);
    return size == 1 ? n.u8 : size == 2 ? n.u16 : size == 4 ? n.u32 : n.u64;
}

static nn_fb_address front(const nn_fb_writer *w)
{
    return -(nn_fb_address)w->size;
}

static bool make_room(nn_fb_writer *w, size_t size)
{
    if (size <= w->capacity)
        return true;
    size_t capacity = size + size / 2 + 4096;
    unsigned char *bytes = nn_arena_alloc(w->arena, capacity, 1);
    if (!bytes) {
        w->status = NN_NO_MEMORY;
        return false;
    }
    if (w->size > 0)
        memcpy(bytes + capacity - w->size, w->bytes + w->capacity - w->size, w->size);
    w->bytes = bytes;
    w->capacity = capacity;
    return true;
}

/* Zeroed room at the front for a header, and then a body that is aligned. NULL on failure. */
static unsigned char *claim(nn_fb_writer *w, size_t header, uint64_t body, size_t alignment)
{
    if (w->status == NN_OK && body + w->size + header + alignment > LARGEST_FILE)
        w->status = NN_LIMIT;
    if (w->status != NN_OK)
        return NULL;
    size_t size = (w->size + (size_t)body + alignment - 1) / alignment * alignment + header;
    if (!make_room(w, size))
        return NULL;
    w->size = size;
    return w->bytes + w->capacity - size;
}

static unsigned char *claim_vector(nn_fb_writer *w, size_t count, size_t size, size_t alignment)
{
    unsigned char *at = claim(w, 4, (uint64_t)count * size + 1, alignment < 4 ? 4 : alignment);
    if (!at)
        return NULL;
    nn_fb_store(at, count, 4);
    return at + 4;
}

nn_fb_address nn_fb_put_bytes(nn_fb_writer *w, const void *bytes, size_t count, size_t size,
                              size_t alignment)
{
    unsigned char *at = claim_vector(w, count, size, alignment);
    if (at && count > 0)
        memcpy(at, bytes, count * size);
    return front(w);
}

nn_fb_address nn_fb_put_text(nn_fb_writer *w, const char *text)
{
    return nn_fb_put_bytes(w, text, strlen(text), 1, 1);
}

nn_fb_address nn_fb_put_numbers(nn_fb_writer *w, const void *numbers, size_t count, size_t size,
                                bool as_bytes)
{
    unsigned char *at = as_bytes ? claim_vector(w, count * size, 1, DATA_ALIGNMENT)
                                 : claim_vector(w, count, size, size);
    for (size_t i = 0; at && i < count; i++)
        nn_fb_store(at + i * size, load_native(numbers, i, size), size);
    return front(w);
}

nn_fb_address nn_fb_put_links(nn_fb_writer *w, const nn_fb_address *tables, size_t count)
{
    unsigned char *at = claim_vector(w, count, 4, 4);
    for (size_t i = 0; at && i < count; i++)
        nn_fb_store(at + 4 * i, (uint64_t)(tables[i] - front(w)) - 4 - 4 * i, 4);
    return front(w);
}

/* Gives each field its offset, widest first so that none needs padding. Returns the table's size.
 */
static size_t lay_out(const nn_fb_fields *fields, size_t *offsets, size_t *slot_count)
{
    size_t end = 4;
    for (size_t size = 8; size > 0; size /= 2)
        for (size_t s = 0; s < NN_FB_MAX_SLOTS; s++)
            if (fields->slot[s].size == size) {
                offsets[s] = end;
                end += size;
                *slot_count = s < *slot_count ? *slot_count : s + 1;
            }
    return end;
}

nn_fb_address nn_fb_put_table(nn_fb_writer *w, const nn_fb_fields *fields)
{
    size_t offsets[NN_FB_MAX_SLOTS] = {0}, slot_count = 0;
    size_t size = lay_out(fields, offsets, &slot_count), vtable_size = 4 + 2 * slot_count;
    unsigned char *vtable = claim(w, vtable_size + 4, size - 4, 8);
    if (!vtable)
        return 0;

    unsigned char *table = vtable + vtable_size;
    nn_fb_address address = front(w) + (nn_fb_address)vtable_size;
    nn_fb_store(vtable, vtable_size, 2);
    nn_fb_store(vtable + 2, size, 2);
    nn_fb_store(table, vtable_size, 4);
    for (size_t s = 0; s < slot_count; s++) {
        const nn_fb_field *field = &fields->slot[s];
        uint64_t origin = field->is_link ? (uint64_t)address + offsets[s] : 0;
        nn_fb_store(vtable + 4 + 2 * s, offsets[s], 2);
        nn_fb_store(table + offsets[s], (uint64_t)field->value - origin, field->size);
    }
    return address;
}

static int slots_in(nn_fb_table table)
{
    return table.at && table.vtable_size > 4 ? (int)(table.vtable_size - 4) / 2 : 0;
}

/* A file does not record how wide a field is. Reading up to the next one takes in padding at
 * most, which is harmless after a little-endian number. */
static size_t width_at(nn_fb_table table, size_t position)
{
    size_t end = table.at + (size_t)load_little(table.file->bytes + table.vtable + 2, 2);
    end = end < table.file->size ? end : table.file->size;
    for (int s = 0; s < slots_in(table) && s < NN_FB_MAX_SLOTS; s++) {
        size_t other = nn_fb_field_position(table, s, 1);
        if (other > position && other < end)
            end = other;
    }
    size_t size = 8;
    while (size > 1 && position + size > end)
        size /= 2;
    return size;
}

nn_fb_fields nn_fb_fields_of(nn_fb_table table, int count)
{
    nn_fb_fields fields = {0};
    for (int s = 0; s < count && s < slots_in(table); s++) {
        size_t position = nn_fb_field_position(table, s, 1);
        if (position == 0)
            continue;
        size_t size = width_at(table, position);
        uint64_t bits = load_little(table.file->bytes + position, size);
        fields.slot[s].size = size;
        memcpy(&fields.slot[s].value, &bits, sizeof bits);
    }
    return fields;
}

bool nn_fb_has_fields_from(nn_fb_table table, int slot)
{
    for (int s = slot; s < slots_in(table); s++)
        if (nn_fb_field_position(table, s, 1) != 0)
            return true;
    return false;
}

nn_status nn_fb_finish(nn_fb_writer *w, nn_fb_address root, const char *identifier,
                       const nn_fb *tail, unsigned char **bytes, size_t *size, nn_error *error)
{
    unsigned char *head = claim(w, 0, 8, FILE_ALIGNMENT);
    if (w->status == NN_LIMIT)
        return nn_fail(error, NN_LIMIT, "the new file would pass the 2 GiB that its format allows");
    if (!head)
        return nn_out_of_memory(error);
    nn_fb_store(head, (uint64_t)(root - front(w)), 4);
    memcpy(head + 4, identifier, 4);

    *size = w->size + (tail ? tail->size : 0);
    NN_NEW(w->arena, error, *bytes, *size);
    memcpy(*bytes, head, w->size);
    if (tail)
        memcpy(*bytes + w->size, tail->bytes, tail->size);
    return NN_OK;
}
