#include "report/text.h"

#include "formats/io/utf8.h"
#include "system/process.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

/* Controls, the marks that reverse the direction of what follows, and what XML forbids. */
static bool is_unsafe(uint32_t c)
{
    return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
           (c >= 0x2066 && c <= 0x2069) || (c >= NN_REPLACEMENT_CHARACTER && c <= 0xffff);
}

static size_t copy_safely(const char **text, char *to)
{
    uint32_t character = nn_utf8_next(text);
    return nn_utf8_put(is_unsafe(character) ? '?' : character, to);
}

nn_label nn_short_name(const char *name, size_t width)
{
    width = width < 8 ? 8 : width > 120 ? 120 : width;
    size_t length = 0;
    for (const char *at = name; *at; nn_utf8_next(&at))
        length++;

    /* Generated names differ at their ends, so more of the end is kept. */
    size_t head = length > width ? (width - 3) / 3 : length;
    nn_label label = {{0}};
    char *to = label.text;
    for (size_t i = 0; i < length; i++) {
        if (i == head)
            to += snprintf(to, 4, "...");
        if (i < head || length - i <= width - 3 - head)
            to += copy_safely(&name, to);
        else
            nn_utf8_next(&name);
    }
    return label;
}

void nn_print_text(FILE *stream, const char *text)
{
    char bytes[4];
    while (*text)
        fwrite(bytes, 1, copy_safely(&text, bytes), stream);
}

static void print_for_posix(FILE *stream, const char *path)
{
    fputc('\'', stream);
    while (*path) {
        const char *start = path;
        uint32_t character = nn_utf8_next(&path);
        if (character == '\'') {
            fputs("'\\''", stream);
        } else if (character == '\n' || !is_unsafe(character)) { /* $() would drop a newline */
            fwrite(start, 1, (size_t)(path - start), stream);
        } else {
            fputs("'\"$(printf '", stream);
            for (; start < path; start++)
                fprintf(stream, "\\%03o", (unsigned char)*start);
            fputs("')\"'", stream);
        }
    }
    fputc('\'', stream);
}

/* No quoting keeps both cmd.exe and PowerShell from acting on these. nnref expands wildcards there,
 * so one stands in for each. */
static void print_for_windows(FILE *stream, const char *path)
{
    fputc('"', stream);
    while (*path) {
        const char *start = path;
        uint32_t c = nn_utf8_next(&path);
        if (is_unsafe(c) || (c < 0x80 && strchr("\"%!$`", (int)c)) || (c >= 0x201c && c <= 0x201e))
            fputc('?', stream);
        else
            fwrite(start, 1, (size_t)(path - start), stream);
    }
    fputc('"', stream);
}

void nn_print_path_argument(FILE *stream, const char *path)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-./+,:@";
    bool is_plain = path[0] && !path[strspn(path, plain)];
    fputs(path[0] == '-' ? "./" : "", stream);
    if (is_plain && !(nn_has_windows_shell && strpbrk(path, ",@")))
        fputs(path, stream);
    else
        (nn_has_windows_shell ? print_for_windows : print_for_posix)(stream, path);
}

void nn_print_csv_field(FILE *stream, const char *text)
{
    const char *start = text + strspn(text, " ");
    char *field = malloc(strlen(text) + 2), *end = field;
    if (!field)
        return;
    if (*start && strchr("=+-@\t\r", *start))
        *end++ = '\'';
    while (*text)
        if (strchr("\t\r\n", *text))
            *end++ = *text++;
        else
            end += copy_safely(&text, end);
    *end = '\0';
    if (field[0] == '\'' || strpbrk(field, "\",;\t\r\n"))
        csv_fwrite(stream, field, (size_t)(end - field));
    else
        fputs(field, stream);
    free(field);
}

void nn_print_html(FILE *stream, const char *text)
{
    while (*text) {
        char bytes[4];
        if (strchr("&<>\"'", *text))
            fprintf(stream, "&#%d;", *text++);
        else
            fwrite(bytes, 1, copy_safely(&text, bytes), stream);
    }
}

nn_label nn_tensor_label(const nn_tensor *t)
{
    nn_label label;
    snprintf(label.text, sizeof label.text, "%s %s", nn_types[t->type].name,
             nn_shape_text(&t->shape).text);
    return label;
}

nn_label nn_size_label(uint64_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    double size = (double)bytes;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < NN_LENGTH(units); unit++)
        size /= 1024;
    nn_label label;
    snprintf(label.text, sizeof label.text, "%.*f %s", unit > 0, size, units[unit]);
    return label;
}
