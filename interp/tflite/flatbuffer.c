#include "interp/tflite/flatbuffer.h"

#include <string.h>

static bool holds(nn_fb *file, uint64_t at, uint64_t size)
{
    bool inside = at <= file->size && size <= file->size - at;
    file->damaged |= !inside;
    return inside;
}

/* Little-endian. Reading nothing, at position 0, gives 0. */
static uint64_t read_unsigned(nn_fb *file, uint64_t at, size_t size)
{
    uint64_t value = 0;
    if (holds(file, at, size))
        for (size_t k = 0; k < size; k++)
            value |= (uint64_t)file->bytes[at + k] << (8 * k);
    return value;
}

static int64_t sign_extended(uint64_t value, size_t size)
{
    uint64_t sign = (uint64_t)1 << (8 * size - 1);
    return value & sign ? -(int64_t)(~value & (sign - 1)) - 1 : (int64_t)value;
}

static float float_of(uint64_t bits)
{
    uint32_t word = (uint32_t)bits;
    float value;
    memcpy(&value, &word, sizeof value);
    return value;
}

/* Where the offset stored at `at` points, or 0. */
static size_t follow(nn_fb *file, size_t at)
{
    uint64_t offset = read_unsigned(file, at, 4);
    file->damaged |= offset == 0;
    return offset > 0 && holds(file, at + offset, 4) ? (size_t)(at + offset) : 0;
}

static nn_fb_table table_at(nn_fb *file, size_t at)
{
    nn_fb_table absent = {.file = file};
    if (at == 0)
        return absent;
    uint64_t vtable = (uint64_t)((int64_t)at - sign_extended(read_unsigned(file, at, 4), 4));
    size_t vtable_size = (size_t)read_unsigned(file, vtable, 2);
    file->damaged |= vtable_size < 4;
    if (vtable_size < 4 || !holds(file, vtable, vtable_size))
        return absent;
    return (nn_fb_table){file, at, (size_t)vtable, vtable_size};
}

nn_fb_table nn_fb_root(nn_fb *file)
{
    return table_at(file, follow(file, 0));
}

size_t nn_fb_field_position(nn_fb_table table, int slot, size_t size)
{
    size_t entry = 4 + 2 * (size_t)slot;
    if (table.at == 0 || entry + 2 > table.vtable_size)
        return 0;
    uint64_t offset = read_unsigned(table.file, table.vtable + entry, 2);
    return offset > 0 && holds(table.file, table.at + offset, size) ? (size_t)(table.at + offset)
                                                                    : 0;
}

static int64_t signed_field(nn_fb_table table, int slot, size_t size, int64_t fallback)
{
    size_t at = nn_fb_field_position(table, slot, size);
    return at ? sign_extended(read_unsigned(table.file, at, size), size) : fallback;
}

static double watched(nn_fb_table table, int slot, nn_fb_scalar_kind scalar, double value)
{
    return table.watcher.see ? table.watcher.see(table.watcher.context, slot, scalar, value)
                             : value;
}

static int64_t integer_field(nn_fb_table table, int slot, size_t size, int64_t fallback)
{
    return (int64_t)watched(table, slot, NN_FB_INTEGER,
                            (double)signed_field(table, slot, size, fallback));
}

bool nn_fb_bool(nn_fb_table table, int slot, bool fallback)
{
    return watched(table, slot, NN_FB_BOOL, signed_field(table, slot, 1, fallback) != 0) != 0;
}

int nn_fb_i8(nn_fb_table table, int slot, int fallback)
{
    return (int)integer_field(table, slot, 1, fallback);
}

int nn_fb_u8(nn_fb_table table, int slot, int fallback)
{
    return (uint8_t)integer_field(table, slot, 1, fallback);
}

int32_t nn_fb_i32(nn_fb_table table, int slot, int32_t fallback)
{
    return (int32_t)integer_field(table, slot, 4, fallback);
}

uint32_t nn_fb_u32(nn_fb_table table, int slot, uint32_t fallback)
{
    return (uint32_t)integer_field(table, slot, 4, fallback);
}

int64_t nn_fb_i64(nn_fb_table table, int slot, int64_t fallback)
{
    return signed_field(table, slot, 8, fallback);
}

float nn_fb_f32(nn_fb_table table, int slot, float fallback)
{
    size_t at = nn_fb_field_position(table, slot, 4);
    return (float)watched(table, slot, NN_FB_FLOAT,
                          at ? float_of(read_unsigned(table.file, at, 4)) : fallback);
}

static size_t target_of(nn_fb_table table, int slot)
{
    size_t at = nn_fb_field_position(table, slot, 4);
    return at ? follow(table.file, at) : 0;
}

nn_fb_table nn_fb_child(nn_fb_table table, int slot)
{
    return table_at(table.file, target_of(table, slot));
}

nn_fb_vector nn_fb_list(nn_fb_table table, int slot, size_t element_size)
{
    size_t at = target_of(table, slot);
    uint64_t count = at ? read_unsigned(table.file, at, 4) : 0;
    if (at == 0 || !holds(table.file, at + 4, count * element_size))
        return (nn_fb_vector){table.file, 0, 0, element_size};
    return (nn_fb_vector){table.file, at + 4, (size_t)count, element_size};
}

uint64_t nn_fb_uint_at(nn_fb_vector vector, size_t i)
{
    if (i < vector.count)
        return read_unsigned(vector.file, vector.at + i * vector.element_size, vector.element_size);
    vector.file->damaged = true;
    return 0;
}

int64_t nn_fb_int_at(nn_fb_vector vector, size_t i)
{
    return sign_extended(nn_fb_uint_at(vector, i), vector.element_size);
}

float nn_fb_f32_at(nn_fb_vector vector, size_t i)
{
    return float_of(nn_fb_uint_at(vector, i));
}

nn_fb_table nn_fb_table_at(nn_fb_vector vector, size_t i)
{
    vector.file->damaged |= i >= vector.count;
    return table_at(vector.file, i < vector.count ? follow(vector.file, vector.at + 4 * i) : 0);
}

bool nn_fb_equals(nn_fb_vector string, const char *text)
{
    return string.count == strlen(text) &&
           (string.count == 0 || memcmp(string.file->bytes + string.at, text, string.count) == 0);
}
