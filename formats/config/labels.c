#include "formats/config/labels.h"

#include "formats/io/text_source.h"

#include <stdlib.h>
#include <string.h>

static void trim_end(char *text, const char *padding)
{
    for (size_t length = strlen(text); length > 0 && strchr(padding, text[length - 1]);)
        text[--length] = '\0';
}

static char *unquoted(char *name)
{
    size_t length = strlen(name);
    if (length < 2 || !strchr("\"'", name[0]) || name[length - 1] != name[0])
        return name;
    name[length - 1] = '\0';
    return name + 1;
}

/* What follows the number in `7 cat`, in a spreadsheet's `"7","cat"` or in Python's `{7: 'cat',`;
 * or NULL. */
static char *after_number(char *line, size_t number)
{
    char *digits = line + strspn(line, "{\"' "), *end;
    bool matches = strtoull(digits, &end, 10) == number && end != digits;
    end += *end == '"' || *end == '\'';
    size_t gap = strspn(end, " \t:,;");
    return matches && gap > 0 ? end + gap : NULL;
}

/* The numbers tell the labels from empty rows, and from titles above them. */
static bool are_numbered(char *const *lines, size_t count)
{
    size_t numbered = 0, titles = 0;
    for (size_t i = 0; i < count; i++)
        if (after_number(lines[i], numbered))
            numbered++;
        else if (lines[i][strspn(lines[i], " \t,;}")] && numbered > 0)
            return false;
        else
            titles += numbered == 0;
    return numbered > titles;
}

static nn_status split_lines(char *text, char ***lines, size_t *count, nn_arena *arena,
                             nn_error *error)
{
    trim_end(text, " \t\n");
    for (text += strspn(text, " \t\n"); *text; text += strspn(text, " \t")) {
        char *line = text, *end = line + strcspn(line, "\n");
        text = end + (*end != '\0');
        *end = '\0';
        trim_end(line, " \t");
        NN_APPEND(arena, error, *lines, *count, line);
    }
    return NN_OK;
}

nn_status nn_read_labels(const char *path, nn_labels *labels, nn_arena *arena, nn_error *error)
{
    char *text, **lines = NULL;
    size_t count = 0;
    NN_TRY(nn_read_text_file(path, &text, arena, error));
    NN_TRY(split_lines(text, &lines, &count, arena, error));
    NN_CHECK(error, count > 0, "%s: it holds no labels", path);

    bool has_numbers = are_numbered(lines, count);
    *labels = (nn_labels){0};
    for (size_t i = 0; i < count; i++) {
        char *name = has_numbers ? after_number(lines[i], labels->count) : lines[i];
        if (!name)
            continue;
        if (has_numbers)
            trim_end(name, " \t,;}");
        NN_APPEND(arena, error, labels->names, labels->count, unquoted(name));
    }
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
