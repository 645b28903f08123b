#include "jobs/listener.h"

#include <stdarg.h>
#include <stdio.h>

void nn_note(const nn_listener *listener, const char *format, ...)
{
    if (!listener || !listener->note)
        return;
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    listener->note(listener->context, text);
}

void nn_note_progress(const nn_listener *listener, const char *what, size_t done, size_t count)
{
    if (listener && listener->progress)
        listener->progress(listener->context, what, done, count);
}
