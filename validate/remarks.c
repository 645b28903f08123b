#include "validate/remarks.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

nn_grouped_label nn_grouped(size_t count)
{
    char digits[24];
    nn_grouped_label label = {{0}};
    int length = snprintf(digits, sizeof digits, "%zu", count);
    for (int i = 0, used = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            label.text[used++] = ',';
        label.text[used++] = digits[i];
    }
    return label;
}

nn_status nn_remark(nn_remarks *remarks, nn_arena *arena, nn_error *error, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const char *kept = nn_arena_format(arena, "%s", text);
    if (!kept)
        return nn_out_of_memory(error);
    NN_APPEND(arena, error, remarks->items, remarks->count, kept);
    return NN_OK;
}

nn_status nn_merge_remarks(nn_remarks *remarks, const nn_remarks *more, nn_arena *arena,
                           nn_error *error)
{
    size_t known = remarks->count;
    for (size_t i = 0; i < more->count; i++) {
        size_t k = 0;
        while (k < known && strcmp(remarks->items[k], more->items[i]) != 0)
            k++;
        if (k == known)
            NN_TRY(nn_remark(remarks, arena, error, "%s", more->items[i]));
    }
    return NN_OK;
}
