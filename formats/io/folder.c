#include "formats/io/folder.h"

#include "formats/io/zipped_folder.h"
#include "system/files.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static int compare_naturally(const void *left, const void *right)
{
    const char *first = *(const char *const *)left, *second = *(const char *const *)right;
    for (const char *a = first, *b = second; *a || *b;) {
        if (!strspn(a, "0123456789") || !strspn(b, "0123456789")) {
            if (*a++ != *b++)
                return (unsigned char)a[-1] - (unsigned char)b[-1];
            continue;
        }
        a += strspn(a, "0");
        b += strspn(b, "0");
        size_t digits = strspn(a, "0123456789"), others = strspn(b, "0123456789");
        int order = digits != others ? (digits < others ? -1 : 1) : strncmp(a, b, digits);
        if (order != 0)
            return order;
        a += digits;
        b += digits;
    }
    return strcmp(first, second);
}

static nn_status list_names(const char *folder, const char ***names, size_t *count, nn_arena *arena,
                            nn_error *error)
{
    if (nn_is_zipped(folder))
        return nn_zipped_names(folder, names, count, arena, error);
    if (!nn_read_folder(folder, names, count, arena))
        return nn_fail(error, NN_IO, "%s: %s", folder, nn_why());
    return NN_OK;
}

nn_status nn_list_folder(const char *folder, const char ***paths, size_t *count, nn_arena *arena,
                         nn_error *error)
{
    size_t total = 0;
    *paths = NULL;
    *count = 0;
    NN_TRY(list_names(folder, paths, &total, arena, error));
    const char *slash = nn_ends_with(folder, "/") ? "" : "/";
    for (size_t i = 0; i < total; i++) {
        const char *name = (*paths)[i];
        if (name[0] == '.' || strcmp(name, "__MACOSX") == 0)
            continue;
        (*paths)[*count] = nn_arena_format(arena, "%s%s%s", folder, slash, name);
        if (!(*paths)[(*count)++])
            return nn_out_of_memory(error);
    }
    if (*count > 1)
        qsort((void *)*paths, *count, sizeof **paths, compare_naturally);
    return NN_OK;
}

static nn_path_info info_of(const char *path)
{
    nn_path_info zipped;
    nn_error unused;
    nn_file_info info;
    if (nn_is_zipped(path))
        return nn_zipped_info(path, &zipped, &unused) == NN_OK ? zipped : (nn_path_info){0};
    if (!nn_stat(path, &info))
        return (nn_path_info){0};
    return (nn_path_info){true, info.kind == NN_FOLDER,
                          info.kind == NN_REGULAR_FILE ? (size_t)info.size : 0};
}

bool nn_is_folder(const char *path)
{
    return info_of(path).is_folder;
}

bool nn_path_exists(const char *path)
{
    return info_of(path).exists;
}

size_t nn_file_size(const char *path)
{
    return info_of(path).size;
}

bool nn_is_archive(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ".zip") == 0 && !nn_is_zipped(path) && nn_file_size(path) > 0;
}

nn_status nn_enter_archive(const char **path, nn_arena *arena, nn_error *error)
{
    if (nn_is_archive(*path))
        *path = nn_arena_format(arena, "%s/", *path);
    if (!*path)
        return nn_out_of_memory(error);
    nn_path_info unused;
    return nn_is_zipped(*path) ? nn_zipped_info(*path, &unused, error) : NN_OK;
}

nn_status nn_open_file(const char *path, size_t useful, nn_mapping *file, nn_error *error)
{
    return nn_is_zipped(path) ? nn_zipped_read(path, useful, file, error)
                              : nn_map_file(path, file, error);
}

const char *nn_path_stem(nn_arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    return nn_arena_text(arena, name, dot ? (size_t)(dot - name) : strlen(name));
}

const char *nn_path_name(const char *path)
{
    const char *name = path;
    for (const char *at = path; *at; at++)
        name = at[0] == '/' && at[1] && at[1] != '/' ? at + 1 : name;
    return name;
}

const char *nn_path_within(nn_arena *arena, const char *folder, const char *name)
{
    const char *path =
        nn_arena_format(arena, "%s%s%s", folder, nn_ends_with(folder, "/") ? "" : "/", name);
    return path && nn_path_exists(path) ? path : NULL;
}

bool nn_ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

bool nn_is_same_file(const char *a, const char *b)
{
    nn_file_info first, second;
    return a && b && nn_stat(a, &first) && nn_stat(b, &second) && first.volume == second.volume &&
           first.number == second.number;
}
