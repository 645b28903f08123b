#include "formats/io/utf8.h"

#include <string.h>

uint32_t nn_utf8_next(const char **text)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *at = (const unsigned char *)(*text)++;
    if (at[0] < 0x80)
        return at[0];
    if (at[0] < 0xc0 || at[0] > 0xf4)
        return NN_REPLACEMENT_CHARACTER;
    int length = at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
    uint32_t character = at[0] & (0x7fU >> length);
    for (int i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return NN_REPLACEMENT_CHARACTER;
        character = character << 6 | (at[i] & 0x3fU);
    }
    bool is_surrogate = character >= 0xd800 && character < 0xe000;
    if (character < smallest[length] || character > 0x10ffff || is_surrogate)
        return NN_REPLACEMENT_CHARACTER;
    *text += length - 1;
    return character;
}

size_t nn_utf8_put(uint32_t character, char *to)
{
    static const unsigned char lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t length = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, character >>= 6)
        to[i] = (char)(0x80 | (character & 0x3f));
    to[0] = (char)(lead[length] | character);
    return length;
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

void nn_write_json_string(FILE *stream, const char *text)
{
    fputc('"', stream);
    while (*text) {
        uint32_t character = nn_utf8_next(&text);
        char bytes[4];
        if (character == '"' || character == '\\')
            fprintf(stream, "\\%c", (char)character);
        else if (character < 0x20 || character == 0x7f)
            fprintf(stream, "\\u%04x", (unsigned)character);
        else
            fwrite(bytes, 1, nn_utf8_put(character, bytes), stream);
    }
    fputc('"', stream);
}
