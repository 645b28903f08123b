/* Lists a folder in the order that people number files. */
#include "formats/io/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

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

static nn_status read_entries(DIR *stream, const char *folder, const char ***paths, size_t *count,
                              nn_arena *arena, nn_error *error)
{
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    for (const struct dirent *entry; (entry = readdir(stream));) {
        if (entry->d_name[0] == '.')
            continue;
        const char *path = nn_arena_format(arena, "%s%s%s", folder, slash, entry->d_name);
        if (!path)
            return nn_out_of_memory(error);
        NN_APPEND(arena, error, *paths, *count, path);
    }
    return NN_OK;
}

nn_status nn_list_folder(const char *folder, const char ***paths, size_t *count, nn_arena *arena,
                         nn_error *error)
{
    *paths = NULL;
    *count = 0;
    DIR *stream = opendir(folder);
    if (!stream)
        return nn_fail(error, NN_IO, "%s: %s", folder, strerror(errno));
    nn_status status = read_entries(stream, folder, paths, count, arena, error);
    closedir(stream);
    if (*count > 1)
        qsort((void *)*paths, *count, sizeof **paths, compare_naturally);
    return status;
}

bool nn_is_folder(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

bool nn_path_exists(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0;
}

bool nn_is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}
