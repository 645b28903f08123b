#include "formats/io/text_source.h"

#include "base/os.h"
#include "formats/io/utf8.h"

#include <string.h>

static size_t from_utf16(const unsigned char *bytes, size_t size, bool is_big_endian, char *to)
{
    char *start = to;
    uint32_t high = 0;
    for (size_t i = 0; i + 1 < size; i += 2) {
        uint32_t unit = (uint32_t)bytes[i + !is_big_endian] << 8 | bytes[i + is_big_endian];
        if (unit >= 0xd800 && unit < 0xdc00)
            high = unit - 0xd800 + 0x40;
        else
            to += nn_utf8_put(unit >= 0xdc00 && unit < 0xe000 ? high << 10 | (unit & 0x3ff) : unit,
                              to);
    }
    return (size_t)(to - start);
}

static void normalize(char *text)
{
    static const struct {
        const char *from, *to;
    } changes[] = {
        {"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}, {"\x1a", ""}, {"\xef\xbb\xbf", ""}};
    char *to = text;
    while (*text) {
        size_t i = (unsigned char)*text >= ' ' && *text != '\xef' ? NN_LENGTH(changes) : 0;
        while (i < NN_LENGTH(changes) &&
               strncmp(text, changes[i].from, strlen(changes[i].from)) != 0)
            i++;
        if (i == NN_LENGTH(changes)) {
            *to++ = *text++;
            continue;
        }
        text += strlen(changes[i].from);
        if (*changes[i].to)
            *to++ = *changes[i].to;
    }
    *to = '\0';
}

void nn_plain_punctuation(char *text)
{
    char *to = text;
    for (const char *from = text; *from;) {
        const char *start = from;
        uint32_t c = nn_utf8_next(&from);
        if (c == 0xa0 || c == 0x202f || c == 0x2009 || c == 0x3000 || *start == '\xa0')
            *to++ = ' ';
        else if (c == 0x2212 || c == 0x2013)
            *to++ = '-';
        else if (c != 0x200b)
            while (start < from)
                *to++ = *start++;
    }
    *to = '\0';
}

nn_status nn_decode_text(const unsigned char *bytes, size_t size, char **text, nn_arena *arena,
                         nn_error *error)
{
    bool is_big = size >= 2 && ((bytes[0] == 0xfe && bytes[1] == 0xff) || (!bytes[0] && bytes[1]));
    bool is_little =
        size >= 2 && ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] && !bytes[1]));
    NN_NEW(arena, error, *text, (is_big || is_little ? 2 * size : size) + 1);
    if (is_big || is_little)
        size = from_utf16(bytes, size, is_big, *text);
    else
        memcpy(*text, bytes, size);
    NN_CHECK(error, strlen(*text) == size, "it is not a text file: it holds NUL bytes");
    normalize(*text);
    return NN_OK;
}

nn_status nn_read_text_file(const char *path, char **text, nn_arena *arena, nn_error *error)
{
    nn_mapping file;
    NN_TRY(nn_map_file(path, &file, error));
    nn_status status = nn_decode_text(file.bytes, file.size, text, arena, error);
    nn_unmap_file(&file);
    return status == NN_OK ? NN_OK : nn_error_within(error, "%s", path);
}
