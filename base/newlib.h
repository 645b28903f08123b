/* newlib is often built without %zu, and then takes every later argument for the wrong one. */
#ifndef NN_BASE_NEWLIB_H
#define NN_BASE_NEWLIB_H

#include <stdarg.h>
#include <stdio.h> /* ahead of inttypes.h, which may otherwise lack PRId64 */
#include <string.h>

#if defined(__NEWLIB__) && !defined(_WANT_IO_C99_FORMATS)
_Static_assert(sizeof(size_t) == sizeof(long), "%zu becomes %lu");

static inline int nn_newlib_vsnprintf(char *text, size_t size, const char *format, va_list values)
{
    char older[512];
    snprintf(older, sizeof older, "%s", format);
    for (char *at = strchr(older, '%'); at; at = strchr(at, '%')) {
        at += 1 + strspn(at + 1, "0123456789-.*");
        if (*at == 'z')
            *at = 'l';
        at += *at == '%';
    }
    return vsnprintf(text, size, older, values);
}

static inline int nn_newlib_snprintf(char *text, size_t size, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int length = nn_newlib_vsnprintf(text, size, format, values);
    va_end(values);
    return length;
}

#define vsnprintf nn_newlib_vsnprintf
#define snprintf nn_newlib_snprintf
#endif

#endif
