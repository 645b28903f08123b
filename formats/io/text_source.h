/* Text as Windows, old Macs and word processors save it. */
#ifndef NN_FORMATS_IO_TEXT_SOURCE_H
#define NN_FORMATS_IO_TEXT_SOURCE_H

#include "base/arena.h"

/* Of the text files that hold no tensor. */
enum { NN_MOST_TEXT_BYTES = 128 << 20 };

/* UTF-8, or UTF-16 after a byte-order mark, with any line ends, as UTF-8 with '\n'. */
nn_status nn_decode_text(const unsigned char *bytes, size_t size, char **text, nn_arena *arena,
                         nn_error *error);

/* The same for a file. Errors name it. */
nn_status nn_read_text_file(const char *path, char **text, nn_arena *arena, nn_error *error);

/* Turns typographic spaces and minus signs into ASCII ones. */
void nn_plain_punctuation(char *text);

#endif
