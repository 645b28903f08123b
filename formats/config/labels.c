#include "formats/config/labels.h"

#include "formats/config/label_list.h"
#include "formats/io/folder.h"
#include "formats/io/text_source.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

typedef struct {
    const char **lines;
    size_t count;
    nn_labels *labels;
    nn_arena *arena;
    nn_error *error;
} reading;

static void trim_end(char *text, const char *padding)
{
    for (size_t length = strlen(text); length > 0 && strchr(padding, text[length - 1]);)
        text[--length] = '\0';
}

/* A copy without the quotes around it, and what doubles or escapes those within. */
static const char *unquoted(nn_arena *arena, const char *text, size_t length, const char *padding)
{
    char *name = nn_arena_text(arena, text, length);
    if (!name)
        return NULL;
    trim_end(name, padding);
    length = strlen(name);
    char quote = name[0], *to = name;
    if (length < 2 || !strchr("\"'", quote) || name[length - 1] != quote)
        return name;
    for (size_t i = 1; i + 1 < length; i++) {
        i += i + 2 < length && name[i + 1] == quote && (name[i] == quote || name[i] == '\\');
        *to++ = name[i];
    }
    *to = '\0';
    return name;
}

/* `7 cat`, `7. cat`, `[7] cat`, a spreadsheet's `"7","cat"` or Python's `{7: 'cat',`. */
static bool starts_with_number(const reading *r, const char *line, nn_label *label)
{
    const char *digits = line + strspn(line, "{[(\"',; \t"), *end = digits + strspn(digits, DIGITS);
    const char *gap = end + (*end && strchr("\"'.)]", *end)), *name = gap + strspn(gap, " \t:,;=|");
    if (end == digits || end - digits > 7 || name == gap || !*name)
        return false;
    name += strncmp(name, "- ", 2) == 0 ? 2 : 0;
    *label =
        (nn_label){strtoul(digits, NULL, 10), unquoted(r->arena, name, strlen(name), " \t,;}")};
    return label->name && label->number < NN_MOST_CLASSES;
}

/* `cat 7`, `cat,7` or `{'cat': 7,`. */
static bool ends_with_number(const reading *r, const char *line, nn_label *label)
{
    const char *name = line + strspn(line, "{,; \t"), *end = strchr(name, '\0');
    while (end > name && strchr(" \t,;}\"", end[-1]))
        end--;
    const char *digits = end;
    while (digits > name && strchr(DIGITS, digits[-1]))
        digits--;
    const char *gap = digits - (digits > name && digits[-1] == '"');
    if (digits == end || end - digits > 7 || gap == name || !strchr(" \t:,;=|", gap[-1]))
        return false;
    *label = (nn_label){strtoul(digits, NULL, 10),
                        unquoted(r->arena, name, (size_t)(gap - name), " \t:,;=|")};
    return label->name && label->number < NN_MOST_CLASSES;
}

/* The numbers tell the labels from empty rows, comments, and titles above them. The list stays
 * empty unless every other line has one. */
static nn_status list_numbered(const reading *r,
                               bool (*parse)(const reading *, const char *, nn_label *),
                               nn_label_list *list)
{
    size_t titles = 0;
    *list = (nn_label_list){0};
    for (size_t i = 0; i < r->count; i++) {
        const char *line = r->lines[i];
        nn_label label;
        if (*line == '#' || !line[strspn(line, " \t,;\"{}")])
            continue;
        if (parse(r, line, &label)) {
            NN_APPEND(r->arena, r->error, list->at, list->count, label);
        } else if (list->count > 0) {
            titles = SIZE_MAX;
            break;
        } else {
            titles++;
        }
    }
    list->count = list->count > titles ? list->count : 0;
    return NN_OK;
}

/* Puts each name at its number. `repeated` is the first label whose number was taken. */
static nn_status place(const reading *r, nn_label_list list, const nn_label **repeated,
                       size_t *distinct)
{
    size_t lowest = SIZE_MAX, highest = 0;
    for (size_t i = 0; i < list.count; i++) {
        lowest = list.at[i].number < lowest ? list.at[i].number : lowest;
        highest = list.at[i].number > highest ? list.at[i].number : highest;
    }
    nn_labels *labels = r->labels;
    *labels = (nn_labels){.count = highest + (lowest != 1), .starts_at_one = lowest == 1};
    NN_NEW(r->arena, r->error, labels->names, labels->count);
    *repeated = NULL;
    *distinct = 0;
    for (const nn_label *label = list.at; label < list.at + list.count; label++) {
        const char **name = &labels->names[label->number - labels->starts_at_one];
        *repeated = *name && !*repeated ? label : *repeated;
        *distinct += !*name;
        *name = label->name;
    }
    for (size_t i = 0; i < labels->count; i++)
        labels->names[i] = labels->names[i] ? labels->names[i] : "";
    return NN_OK;
}

static nn_status refuse_repeated(const reading *r, const nn_label *label)
{
    return nn_fail(r->error, NN_INVALID, "the label \"%.60s\" has the number of another, %zu",
                   label->name, label->number);
}

static nn_status list_plain(const reading *r, const char ***names)
{
    NN_NEW(r->arena, r->error, *names, r->count);
    for (size_t i = 0; i < r->count; i++) {
        (*names)[i] = unquoted(r->arena, r->lines[i], strlen(r->lines[i]), "");
        if (!(*names)[i])
            return nn_out_of_memory(r->error);
    }
    return NN_OK;
}

static bool are_all_alike(nn_label_list list)
{
    size_t alike = 0;
    for (size_t i = 1; i < list.count; i++)
        alike += strcmp(list.at[i].name, list.at[i - 1].name) == 0;
    return 2 * alike >= list.count;
}

static nn_status read_lines(const reading *r)
{
    nn_labels *labels = r->labels;
    nn_label_list list;
    const nn_label *repeated;
    size_t distinct;
    for (int is_last = 0; is_last < 2; is_last++) {
        NN_TRY(list_numbered(r, is_last ? ends_with_number : starts_with_number, &list));
        /* In "class 7" and "7 stars", the number is the name. */
        if (list.count == 0 || are_all_alike(list))
            continue;
        NN_TRY(place(r, list, &repeated, &distinct));
        if (repeated && labels->count <= list.count && 4 * distinct >= 3 * list.count)
            return refuse_repeated(r, repeated);
        if (repeated)
            continue;
        labels->line_count = distinct < labels->count ? r->count : 0;
        return labels->line_count > 0 ? list_plain(r, &labels->lines) : NN_OK;
    }
    *labels = (nn_labels){.count = r->count};
    return list_plain(r, &labels->names);
}

/* A Python list or dictionary has a label before each comma that is outside quotes. */
static void break_at_commas(char *text)
{
    size_t length = strlen(text);
    const char *first = text + 1 + strspn(text + 1, " \t\n");
    if (length < 2 || !((*text == '[' && text[length - 1] == ']' && *first == '\'') ||
                        (*text == '{' && text[length - 1] == '}')))
        return;
    char quote = '\0';
    text[0] = text[length - 1] = ' ';
    for (char *at = text; *at; at++)
        if (quote && *at == '\\' && at[1])
            at++;
        else if (quote)
            quote = (char)(*at == quote ? '\0' : quote);
        else if (*at == '"' || *at == '\'')
            quote = *at;
        else if (*at == ',' || *at == '\n')
            *at = *at == ',' ? '\n' : ' ';
}

static nn_status split_lines(reading *r, char *text)
{
    text += strspn(text, " \t\n");
    trim_end(text, " \t\n");
    if (*text)
        break_at_commas(text);
    trim_end(text, " \t\n");
    for (text += strspn(text, " \t"); *text; text += strspn(text, " \t")) {
        char *line = text, *end = line + strcspn(line, "\n");
        text = end + (*end != '\0');
        *end = '\0';
        trim_end(line, " \t");
        if (strncmp(line, "```", 3) == 0)
            continue;
        if (r->count == NN_MOST_CLASSES)
            return nn_fail(r->error, NN_LIMIT, "it is above the limit of %d labels",
                           NN_MOST_CLASSES);
        NN_APPEND(r->arena, r->error, r->lines, r->count, line);
    }
    NN_REQUIRE(r, r->count > 0, "it holds no labels");
    return NN_OK;
}

static nn_status read_text(reading *r, char *text, bool is_json)
{
    nn_label_list list = {0};
    const nn_label *repeated;
    size_t distinct;
    NN_TRY(nn_read_json_labels(text, is_json, &list, r->arena, r->error));
    if (list.count == 0)
        NN_TRY(nn_read_table_labels(text, &list, r->arena, r->error));
    if (list.count == 0) {
        NN_TRY(split_lines(r, text));
        return read_lines(r);
    }
    NN_TRY(place(r, list, &repeated, &distinct));
    return repeated ? refuse_repeated(r, repeated) : NN_OK;
}

nn_status nn_read_labels(const char *path, nn_labels *labels, nn_arena *arena, nn_error *error)
{
    char *text;
    NN_TRY(nn_read_text_file(path, &text, arena, error));
    reading r = {.labels = labels, .arena = arena, .error = error};
    return read_text(&r, text, nn_ends_with(path, ".json")) == NN_OK
               ? NN_OK
               : nn_error_within(error, "%s", path);
}

bool nn_labels_fit(const nn_labels *labels, size_t classes)
{
    bool lacks_background = classes == labels->count + 1, has_it = classes + 1 == labels->count;
    return classes > 0 && (classes == labels->count || classes == labels->line_count ||
                           (lacks_background && labels->starts_at_one) ||
                           (classes >= 1000 && (lacks_background || has_it)));
}

const char *nn_label_of(const nn_labels *labels, size_t classes, size_t index)
{
    if (classes == labels->line_count && classes != labels->count)
        return labels->lines[index];
    return index + labels->count < classes ? "background"
                                           : labels->names[index + labels->count - classes];
}
