#include "system/utf16.h"

#include <iconv.h>
#include <stdint.h>

bool nn_from_utf16(const unsigned char *bytes, size_t *size, char *text, size_t room)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    char *from = (char *)bytes, *to = text;
    if ((intptr_t)converter == -1)
        return false;
    bool is_whole = iconv(converter, &from, size, &to, &room) != (size_t)-1;
    iconv_close(converter);
    *size = (size_t)(to - text);
    return is_whole;
}
