#include "formats/tensor/reading.h"

#include <stdarg.h>
#include <stdio.h>

nn_status nn_reading_note(const nn_reading *r, const char *format, ...)
{
    char text[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const char *before = r->array->note;
    r->array->note =
        nn_arena_format(r->arena, "%s%s%s", before ? before : "", before ? "; " : "", text);
    return r->array->note ? NN_OK : nn_out_of_memory(r->error);
}

nn_status nn_reading_allocate(const nn_reading *r, nn_type type, size_t count)
{
    r->array->tensor = (nn_tensor){type, NN_SHAPE(count)};
    return nn_tensor_alloc(&r->array->tensor, r->arena, r->error);
}

bool nn_is_size_known(const nn_reading *r)
{
    return !r->options->is_size_open && r->options->open_dims <= 1;
}

size_t nn_most_values(const nn_reading *r)
{
    enum { IF_OPEN = 1 << 22 };
    size_t count = nn_count(r->expected);
    return nn_is_size_known(r) || count > IF_OPEN ? count : IF_OPEN;
}
