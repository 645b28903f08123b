#include "interp/tflite/flexbuffer.h"

#include "bf16/format.h"
#include "quant/multiplier.h"

#include <string.h>

/* A type's byte holds one of these, shifted left by 2, and the log of the width it points at. */
enum {
    FLEX_NULL,
    FLEX_INT,
    FLEX_UINT,
    FLEX_FLOAT,
    FLEX_STRING = 5,
    FLEX_INDIRECT_INT,
    FLEX_INDIRECT_UINT,
    FLEX_INDIRECT_FLOAT,
    FLEX_MAP,
    FLEX_BOOL = 26,
};

static uint64_t read_word(nn_flex_map *map, size_t at, size_t width)
{
    bool valid_width = width == 1 || width == 2 || width == 4 || width == 8;
    if (!valid_width || at > map->bytes.count || width > map->bytes.count - at) {
        map->damaged = true;
        return 0;
    }
    uint64_t word = 0;
    for (size_t k = 0; k < width; k++)
        word |= nn_fb_uint_at(map->bytes, at + k) << 8 * k;
    return word;
}

/* Offsets point backward. */
static size_t follow(nn_flex_map *map, size_t at, size_t width)
{
    uint64_t offset = read_word(map, at, width);
    map->damaged |= offset > at;
    return map->damaged ? 0 : at - (size_t)offset;
}

/* A position before the start wraps around to one past the end, which read_word refuses. */
nn_flex_map nn_flex_root(nn_fb_vector bytes)
{
    nn_flex_map map = {bytes};
    size_t root_width = (size_t)read_word(&map, bytes.count - 1, 1);
    uint64_t type = read_word(&map, bytes.count - 2, 1);
    size_t width = (size_t)1 << (type & 3);
    map.values = follow(&map, bytes.count - 2 - root_width, root_width);
    map.value_width = width;
    map.keys = follow(&map, map.values - 3 * width, width);
    map.key_width = (size_t)read_word(&map, map.values - 2 * width, width);
    uint64_t count = read_word(&map, map.values - width, width);
    map.damaged |= type >> 2 != FLEX_MAP || count > (bytes.count - map.values) / (width + 1);
    map.count = map.damaged ? 0 : (size_t)count;
    return map;
}

static bool key_equals(nn_flex_map *map, size_t index, const char *key)
{
    size_t text = follow(map, map->keys + index * map->key_width, map->key_width);
    for (size_t k = 0; !map->damaged && read_word(map, text + k, 1) == (unsigned char)key[k]; k++)
        if (key[k] == 0)
            return !map->damaged;
    return false;
}

static double number_at(nn_flex_map *map, size_t at, size_t width, uint64_t type)
{
    uint64_t word = read_word(map, at, width);
    if (type == FLEX_UINT || type == FLEX_BOOL)
        return (double)word;
    if (type == FLEX_INT) {
        int64_t whole;
        memcpy(&whole, &word, sizeof whole);
        return (double)nn_wrap(whole, 8 * (int)width);
    }
    if (type == FLEX_FLOAT && width == 4)
        return nn_f32_value((uint32_t)word);
    double real;
    memcpy(&real, &word, sizeof real);
    map->damaged |= type != FLEX_FLOAT || width != 8;
    return real;
}

/* The position of a key's value and the byte of its type, which is FLEX_NULL without the key. */
static uint64_t find_value(nn_flex_map *map, const char *key, size_t *at)
{
    size_t index = 0;
    while (index < map->count && !key_equals(map, index, key))
        index++;
    *at = map->values + index * map->value_width;
    return index == map->count
               ? FLEX_NULL
               : read_word(map, map->values + map->count * map->value_width + index, 1);
}

nn_fb_vector nn_flex_text(nn_flex_map *map, const char *key)
{
    size_t at;
    uint64_t packed = find_value(map, key, &at);
    nn_fb_vector text = {map->bytes.file, .element_size = 1};
    if (packed >> 2 != FLEX_STRING)
        return text;
    size_t start = follow(map, at, map->value_width), width = (size_t)1 << (packed & 3);
    uint64_t length = read_word(map, start - width, width);
    map->damaged |= length > map->bytes.count - start;
    text.at = map->bytes.at + start;
    text.count = map->damaged ? 0 : (size_t)length;
    return text;
}

bool nn_flex_number(nn_flex_map *map, const char *key, double *number)
{
    size_t width = map->value_width, at;
    uint64_t packed = find_value(map, key, &at);
    uint64_t type = packed >> 2;
    if (type == FLEX_NULL)
        return false;
    if (type >= FLEX_INDIRECT_INT && type <= FLEX_INDIRECT_FLOAT) {
        at = follow(map, at, width);
        width = (size_t)1 << (packed & 3);
        type -= FLEX_INDIRECT_INT - FLEX_INT;
    }
    *number = number_at(map, at, width, type);
    return !map->damaged;
}
