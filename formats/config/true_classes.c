#include "formats/config/true_classes.h"

#include "formats/config/labels.h"
#include "formats/io/folder.h"
#include "formats/io/table.h"
#include "formats/io/text_source.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* ImageNet's models may have a background class in front of its thousand. */
enum { CLASSES_BEFORE_BACKGROUND = 1000 };

typedef struct {
    const nn_class_question *q;
    nn_true_classes *answer;
    const char **names; /* by input: what its class is called, or NULL */
    nn_arena *arena;
    nn_error *error;
} finder;

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* "7" and "7.0" alike; otherwise -1. */
static int number_in(const char *text)
{
    char *end;
    double number = strtod(text, &end);
    return text[0] >= '0' && text[0] <= '9' && !*end && number < 1e9 && number == (int)number
               ? (int)number
               : -1;
}

/* Numbers are themselves. Names count in alphabetical order, as training tools count folders. */
static nn_status number_classes(finder *f)
{
    const char **sorted;
    size_t count = 0, different = 0, classes = f->q->classes;
    size_t numbers = 0;
    NN_NEW(f->arena, f->error, sorted, f->q->count);
    for (size_t i = 0; i < f->q->count; i++)
        if (f->names[i]) {
            numbers += number_in(f->names[i]) >= 0;
            sorted[count++] = f->names[i];
        }
    bool are_numbers = 2 * numbers > count;
    for (size_t i = 0; are_numbers && i < f->q->count; i++)
        NN_REQUIRE(f, !f->names[i] || number_in(f->names[i]) >= 0,
                   "%s has the class \"%s\", where the others have numbers", f->q->paths[i],
                   f->names[i]);
    qsort(sorted, count, sizeof *sorted, by_text);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || strcmp(sorted[i], sorted[different - 1]) != 0)
            sorted[different++] = sorted[i];
    int first = different >= CLASSES_BEFORE_BACKGROUND && classes == different + 1;
    NN_REQUIRE(
        f, are_numbers || different + (size_t)first == classes,
        "the inputs have %zu class names and the model %zu classes, so their order does not "
        "number them; use the classes' numbers, or for folders give their names with --labels",
        different, classes);
    for (size_t i = 0; i < f->q->count; i++) {
        int *class = &f->answer->classes[i];
        *class = !f->names[i] ? -1
                 : are_numbers
                     ? number_in(f->names[i])
                     : first + (int)((const char **)bsearch(&f->names[i], sorted, different,
                                                            sizeof *sorted, by_text) -
                                     sorted);
        NN_REQUIRE(f, classes == 0 || *class < (int)classes,
                   "%s has class %d, and the model's classes are 0 to %zu", f->q->paths[i], *class,
                   classes - 1);
    }
    f->answer->remark =
        are_numbers ? NULL : "the classes are numbered in the alphabetical order of their names";
    return NN_OK;
}

/* Returns in *count how many inputs lie in a folder within the folder of inputs. */
static nn_status name_by_folders(finder *f, size_t *count)
{
    size_t root = strlen(f->q->folder);
    *count = 0;
    for (size_t i = 0; i < f->q->count; i++) {
        const char *path = f->q->paths[i], *end = strrchr(path, '/'), *start = end;
        while (start && start > path && start[-1] != '/')
            start--;
        if (!end || (size_t)(end - path) <= root)
            continue;
        f->names[i] = nn_arena_text(f->arena, start, (size_t)(end - start));
        if (!f->names[i])
            return nn_out_of_memory(f->error);
        (*count)++;
    }
    return NN_OK;
}

/* A label may go on after a space or a comma: "n01440764 tench, Tinca tinca". */
static int class_called(const nn_labels *labels, size_t classes, const char *name)
{
    int found = -1;
    for (size_t k = 0, length = strlen(name); k < classes; k++) {
        const char *label = nn_label_of(labels, classes, k);
        if (label && strcasecmp(label, name) == 0)
            return (int)k;
        if (label && strncasecmp(label, name, length) == 0 && strchr(" ,", label[length]))
            found = found == -1 ? (int)k : -2;
    }
    return found;
}

static nn_status match_folders(finder *f)
{
    nn_labels labels;
    NN_TRY(nn_read_labels(f->q->file, &labels, f->arena, f->error));
    size_t classes = f->q->classes > 0 ? f->q->classes : labels.count;
    NN_REQUIRE(f, nn_labels_fit(&labels, classes),
               "%s: it has %zu names, and the model %zu classes", f->q->file, labels.count,
               classes);
    for (size_t i = 0; i < f->q->count; i++) {
        const char *name = f->names[i];
        bool is_as_before = i > 0 && name && f->names[i - 1] && strcmp(name, f->names[i - 1]) == 0;
        int class = !name          ? -1
                    : is_as_before ? f->answer->classes[i - 1]
                                   : class_called(&labels, classes, name);
        class = name && class < 0 && number_in(name) < (int)classes ? number_in(name) : class;
        NN_REQUIRE(f, !name || class >= 0,
                   "%s: no one class in it is called \"%s\", as a folder is", f->q->file, name);
        f->answer->classes[i] = class;
    }
    return NN_OK;
}

typedef struct {
    const char *stem, *path, *class; /* by_text goes by the first */
} entry;

static size_t common_end(const char *a, const char *b)
{
    size_t count = 0, a_length = strlen(a), b_length = strlen(b);
    while (count < a_length && count < b_length &&
           a[a_length - 1 - count] == b[b_length - 1 - count])
        count++;
    return count;
}

/* Of entries with the input's name, the one whose path agrees the furthest back. */
static nn_status name_by_entry(finder *f, size_t input, const entry *entries, size_t count)
{
    const char *path = f->q->paths[input], *stem = nn_path_stem(f->arena, path);
    if (!stem)
        return nn_out_of_memory(f->error);
    const entry *e = bsearch(&stem, entries, count, sizeof *entries, by_text), *best = NULL;
    bool is_disputed = false;
    while (e && e > entries && strcmp(e[-1].stem, stem) == 0)
        e--;
    for (; e && e < entries + count && strcmp(e->stem, stem) == 0; e++) {
        size_t agreed = common_end(e->path, path), most = best ? common_end(best->path, path) : 0;
        is_disputed = best && agreed <= most &&
                      (is_disputed || (agreed == most && strcmp(e->class, best->class) != 0));
        best = !best || agreed > most ? e : best;
    }
    NN_REQUIRE(f, !is_disputed, "it gives %s two classes", path);
    f->names[input] = best ? best->class : NULL;
    return NN_OK;
}

static bool is_file_name(const char *cell)
{
    return strpbrk(cell, "./\\") && number_in(cell) < 0;
}

/* The file's name comes first, unless only a later cell looks like one. */
static nn_status read_entry(finder *f, const nn_row *row, bool has_spaces, entry *e)
{
    size_t name = 0;
    while (name < row->count && !is_file_name(row->cells[name]))
        name++;
    name = name == row->count || (has_spaces && name + 1 < row->count) ? 0 : name;
    size_t class = has_spaces && name == 0 ? row->count - 1 : name + 1 < row->count ? name + 1 : 0;
    while (!row->cells[class][0] && class + 1 < row->count)
        class ++;
    char *path = row->cells[name];
    for (size_t k = 1; path && has_spaces && name == 0 && k < class; k++)
        path = nn_arena_format(f->arena, "%s %s", path, row->cells[k]);
    for (char *slash = path; slash && (slash = strchr(slash, '\\'));)
        *slash = '/';
    *e = (entry){path ? nn_path_stem(f->arena, path) : NULL, path, row->cells[class]};
    return e->stem ? NN_OK : nn_out_of_memory(f->error);
}

static nn_status name_by_list(finder *f, const nn_table *table, size_t *named)
{
    entry *entries;
    size_t count = 0;
    NN_NEW(f->arena, f->error, entries, table->count);
    for (const nn_row *row = table->rows; row < table->rows + table->count; row++)
        if (row->count >= 2)
            NN_TRY(read_entry(f, row, table->delimiter == ' ', &entries[count++]));
    qsort(entries, count, sizeof *entries, by_text);
    for (size_t i = 0; i < f->q->count; i++) {
        NN_TRY(name_by_entry(f, i, entries, count));
        *named += f->names[i] != NULL;
    }
    return NN_OK;
}

static nn_status name_in_order(finder *f, const nn_table *table)
{
    size_t count = 0;
    for (const nn_row *row = table->rows; row < table->rows + table->count; row++)
        for (size_t k = 0; k < row->count; k++) {
            if (row == table->rows && table->count > 1 && number_in(row->cells[k]) < 0)
                continue; /* a heading */
            NN_REQUIRE(f, number_in(row->cells[k]) >= 0,
                       "it names none of the inputs, and they are not in a folder for each class; "
                       "give lines like \"%s 3\"",
                       nn_path_name(f->q->paths[0]));
            if (count++ < f->q->count)
                f->names[count - 1] = row->cells[k];
        }
    NN_REQUIRE(f, count == f->q->count, "it has %zu numbers for %zu inputs", count, f->q->count);
    return NN_OK;
}

/* "0 cat" names a class and not the input 0.png, so beside folders only a whole name counts. */
static bool names_files(const nn_table *table)
{
    for (const nn_row *row = table->rows; row < table->rows + table->count; row++)
        if (row->count >= 2 && is_file_name(row->cells[0]))
            return true;
    return false;
}

static nn_status read_file(finder *f, size_t in_folders)
{
    const char **by_folders = f->names;
    char *text;
    nn_table table = {0};
    size_t named = 0;
    NN_TRY(nn_read_text_file(f->q->file, &text, f->arena, f->error));
    NN_NEW(f->arena, f->error, f->names, f->q->count);
    nn_status status = nn_split_table(text, &table, f->arena, f->error);
    if (status == NN_OK && table.count == 0)
        return nn_fail(f->error, NN_INVALID, "%s: it holds no labels", f->q->file);
    bool may_be_list = in_folders == 0 || (status == NN_OK && names_files(&table));
    if (status == NN_OK && may_be_list)
        status = name_by_list(f, &table, &named);
    if (!may_be_list || (status == NN_OK && named == 0 && in_folders > 0)) {
        f->names = by_folders;
        return match_folders(f);
    }
    if (status == NN_OK && named == 0)
        status = name_in_order(f, &table);
    if (status != NN_OK || number_classes(f) != NN_OK)
        return nn_error_within(f->error, "%s", f->q->file);
    return NN_OK;
}

nn_status nn_find_true_classes(const nn_class_question *question, nn_true_classes *answer,
                               nn_arena *arena, nn_error *error)
{
    finder f = {question, answer, .arena = arena, .error = error};
    size_t in_folders;
    *answer = (nn_true_classes){0};
    NN_NEW(arena, error, answer->classes, question->count);
    NN_NEW(arena, error, f.names, question->count);
    NN_TRY(name_by_folders(&f, &in_folders));
    if (question->file)
        return read_file(&f, in_folders);

    /* Folders may sort the inputs in other ways than by class. */
    bool has_several = false;
    for (size_t i = 1; in_folders == question->count && i < question->count; i++)
        has_several |= strcmp(f.names[i], f.names[0]) != 0;
    nn_status status = has_several ? number_classes(&f) : NN_INVALID;
    if (status != NN_OK)
        *answer = (nn_true_classes){
            NULL, has_several
                      ? nn_arena_format(arena, "no accuracy is measured: %s", error->message)
                      : NULL};
    return status == NN_NO_MEMORY ? status : NN_OK;
}
