/* Names in models are any bytes, and JSON is strict UTF-8. */
#ifndef NN_FORMATS_IO_UTF8_H
#define NN_FORMATS_IO_UTF8_H

#include "base/arena.h"

#include <jansson.h>
#include <stdint.h>

enum { NN_REPLACEMENT_CHARACTER = 0xfffd };

/* The character at *text, which must not be the final NUL, and steps past it. A byte that starts
 * no valid character reads as NN_REPLACEMENT_CHARACTER. */
uint32_t nn_utf8_next(const char **text);
/* Writes 1 to 4 bytes and returns how many. */
size_t nn_utf8_put(uint32_t character, char *to);
bool nn_utf8_is_valid(const char *text);

/* A valid copy, as it stands in nnref's JSON. NULL if there is no memory. */
char *nn_utf8_clean(nn_arena *arena, const char *text);

/* Invalid bytes become U+FFFD, and NULL becomes null. Use it, with "o" in json_pack, for every
 * text that came from a user's file or command line. */
json_t *nn_json_text(const char *text);

#endif
