#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void nn_error_set(nn_error *error, nn_status status, const char *format, ...)
{
    /* An argument may be the old message. */
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    error->status = status;
    error->layer = error->tensor = -1;
    memcpy(error->message, message, strlen(message) + 1);
}

nn_status nn_error_within(nn_error *error, const char *format, ...)
{
    char context[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);

    /* The cause matters most, so a long context loses its start. */
    enum { LEAST_CONTEXT = 48, PUNCTUATION = sizeof "...: " };
    size_t length = strlen(context), used = strlen(error->message) + PUNCTUATION;
    size_t room = used + LEAST_CONTEXT < sizeof context ? sizeof context - used : LEAST_CONTEXT;
    size_t dropped = length > room ? length - room : 0;

    int layer = error->layer, tensor = error->tensor;
    nn_error_set(error, error->status, "%s%s: %s", dropped ? "..." : "", context + dropped,
                 error->message);
    error->layer = layer;
    error->tensor = tensor;
    return error->status;
}
