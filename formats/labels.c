#include "formats/labels.h"

#include "base/os.h"
#include "formats/reading.h"

#include <stdlib.h>
#include <string.h>

/* What follows the number in "7: cat", or NULL. */
static const char *after_number(const char *line, size_t number)
{
    char *end;
    bool matches = strtoull(line, &end, 10) == number && end != line;
    size_t gap = strspn(end, " \t:,;");
    return matches && gap > 0 ? end + gap : NULL;
}

static void drop_numbers(nn_labels *labels)
{
    for (size_t i = 0; i < labels->count; i++)
        if (!after_number(labels->names[i], i))
            return;
    for (size_t i = 0; i < labels->count; i++)
        labels->names[i] = after_number(labels->names[i], i);
}

nn_status nn_read_labels(const char *path, nn_labels *labels, nn_arena *arena, nn_error *error)
{
    nn_mapping file;
    char *text;
    NN_TRY(nn_map_file(path, &file, error));
    nn_status status = nn_decode_text(file.bytes, file.size, &text, arena, error);
    nn_unmap_file(&file);
    if (status != NN_OK)
        return nn_error_within(error, "%s", path);

    *labels = (nn_labels){0};
    for (text += strspn(text, " \t\n"); *text; text += strspn(text, " \t")) {
        char *line = text, *end = line + strcspn(line, "\n");
        text = end + (*end != '\0');
        while (end > line && (end[-1] == ' ' || end[-1] == '\t'))
            end--;
        *end = '\0';
        NN_APPEND(arena, error, labels->names, labels->count, line);
    }
    while (labels->count > 0 && !*labels->names[labels->count - 1])
        labels->count--;
    NN_CHECK(error, labels->count > 0, "%s: it holds no labels", path);
    drop_numbers(labels);
    return NN_OK;
}

bool nn_labels_fit(const nn_labels *labels, size_t classes)
{
    bool may_have_background =
        classes >= 1000 && (classes == labels->count + 1 || classes + 1 == labels->count);
    return classes > 0 && (classes == labels->count || may_have_background);
}

const char *nn_label_of(const nn_labels *labels, size_t classes, size_t index)
{
    return index + labels->count < classes ? "background"
                                           : labels->names[index + labels->count - classes];
}
