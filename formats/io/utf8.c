#include "formats/io/utf8.h"

#include <string.h>
#include <utf8proc.h>

uint32_t nn_utf8_next(const char **text)
{
    utf8proc_int32_t character;
    utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)*text, -1, &character);
    *text += length > 0 ? length : 1;
    return length > 0 ? (uint32_t)character : NN_REPLACEMENT_CHARACTER;
}

size_t nn_utf8_put(uint32_t character, char *to)
{
    return (size_t)utf8proc_encode_char((utf8proc_int32_t)character, (utf8proc_uint8_t *)to);
}

bool nn_utf8_is_valid(const char *text)
{
    for (const char *start = text; *text; start = text)
        if (nn_utf8_next(&text) == NN_REPLACEMENT_CHARACTER && text == start + 1)
            return false;
    return true;
}

char *nn_utf8_clean(nn_arena *arena, const char *text)
{
    char *clean = nn_arena_alloc(arena, strlen(text) + 1, 3);
    for (char *to = clean; to && *text;)
        to += nn_utf8_put(nn_utf8_next(&text), to);
    return clean;
}

json_t *nn_json_text(const char *text)
{
    if (!text)
        return json_null();
    nn_arena arena = {0};
    json_t *string = json_string(nn_utf8_clean(&arena, text));
    nn_arena_free(&arena);
    return string;
}
