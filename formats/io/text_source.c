#include "formats/io/text_source.h"

#include "formats/io/folder.h"
#include "system/utf16.h"

#include <string.h>

/* Pairs of a text and its replacement, which is no longer, up to a NULL. `starts` has the first
 * byte of each. */
static void replace(char *text, const char *starts, const char *const *pairs)
{
    char *to = text;
    while (*text) {
        size_t plain = strcspn(text, starts);
        memmove(to, text, plain);
        to += plain;
        text += plain;
        const char *const *pair = pairs;
        while (*pair && strncmp(text, *pair, strlen(*pair)) != 0)
            pair += 2;
        if (*pair) {
            text += strlen(pair[0]);
            for (const char *with = pair[1]; *with;)
                *to++ = *with++;
        } else if (*text) {
            *to++ = *text++;
        }
    }
    *to = '\0';
}

void nn_plain_punctuation(char *text)
{
    replace(text, "\xc2\xe2\xe3",
            (const char *[]){"\u00a0", " ", "\u202f", " ", "\u2009", " ", "\u3000", " ", "\u2212",
                             "-", "\u2013", "-", "\u200b", "", NULL});
}

nn_status nn_decode_text(const unsigned char *bytes, size_t size, char **text, nn_arena *arena,
                         nn_error *error)
{
    bool is_utf16 =
        size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0);
    size_t room = is_utf16 ? size / 2 * 3 : size;
    NN_NEW(arena, error, *text, room + 1);
    if (is_utf16)
        NN_CHECK(error, nn_from_utf16(bytes, &size, *text, room),
                 "its UTF-16 is damaged or cut short");
    else
        memcpy(*text, bytes, size);
    NN_CHECK(error, strlen(*text) == size,
             "it holds NUL bytes, so it is not text, or is UTF-16 without a byte-order mark; save "
             "text as UTF-8");
    replace(
        *text, "\r\x1a\xef",
        (const char *[]){"\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\x1a", "", "\ufeff", "", NULL});
    return NN_OK;
}

nn_status nn_read_text_file(const char *path, char **text, nn_arena *arena, nn_error *error)
{
    nn_mapping file;
    NN_TRY(nn_open_file(path, 0, &file, error));
    nn_status status = file.size > NN_MOST_TEXT_BYTES
                           ? nn_fail(error, NN_LIMIT, "it is above the limit of %d MiB for text",
                                     NN_MOST_TEXT_BYTES >> 20)
                           : nn_decode_text(file.bytes, file.size, text, arena, error);
    nn_unmap_file(&file);
    return status == NN_OK ? NN_OK : nn_error_within(error, "%s", path);
}
