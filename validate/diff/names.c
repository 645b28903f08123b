/* The words that reports use. */
#include "validate/diff/diff.h"

#include <stdarg.h>
#include <stdio.h>

const char *nn_verdict_name(nn_verdict verdict)
{
    static const char *const names[] = {"pass", "incomplete", "fail"};
    return names[verdict];
}

const char *nn_layer_status_name(nn_layer_status status)
{
    static const char *const names[] = {"exact", "rounding", "unchecked", "fault"};
    return names[status];
}

const char *nn_basis_name(nn_basis basis)
{
    static const char *const names[] = {
        [NN_BY_PROFILE] = "profile", [NN_BY_BOUNDS] = "bounds",
        [NN_BY_TIES] = "ties",       [NN_BY_WINOGRAD] = "winograd",
        [NN_BY_SPREAD] = "spread",   [NN_BY_FUSION] = "fused",
        [NN_BY_COARSE] = "coarse",   [NN_BY_NARROW_SUMS] = "narrow-sums",
    };
    return names[basis];
}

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
