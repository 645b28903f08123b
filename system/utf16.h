#ifndef NN_SYSTEM_UTF16_H
#define NN_SYSTEM_UTF16_H

#include <stdbool.h>
#include <stddef.h>

/* Converts text that starts with a byte-order mark to UTF-8, whose length replaces *size. False if
 * it is damaged. */
bool nn_from_utf16(const unsigned char *bytes, size_t *size, char *text, size_t room);

#endif
