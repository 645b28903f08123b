#include "system/paths.h"

#include "system/files.h"
#include "system/windows/wide.h"

#include <ctype.h>
#include <stdlib.h>

static bool has_drive(const char *path)
{
    return isalpha((unsigned char)path[0]) && path[1] == ':';
}

/* Paths within users' files may have backslashes. */
size_t nn_root_length(const char *path)
{
    size_t length = has_drive(path) ? 2 : 0;
    if (strspn(path, "/\\") == 2) {
        length = 2 + strcspn(path + 2, "/\\");
        length += path[length] ? 1 + strcspn(path + length + 1, "/\\") : 0;
    }
    return length + (strspn(path + length, "/\\") > 0);
}

static bool is_same_text(const wchar_t *a, const wchar_t *b, int length)
{
    return a && b && CompareStringOrdinal(a, length, b, length, TRUE) == CSTR_EQUAL;
}

bool nn_is_same_path(const char *a, const char *b)
{
    nn_arena scratch = {0};
    bool is_same = is_same_text(nn_wide_path(&scratch, a), nn_wide_path(&scratch, b), -1);
    nn_arena_free(&scratch);
    return is_same;
}

char *nn_real_path(nn_arena *arena, const char *path)
{
    HANDLE handle = nn_open_handle(path, 0, 0);
    if (!handle)
        return NULL;
    /* The drivers of some RAM disks and shared folders do not tell. */
    DWORD room = GetFinalPathNameByHandleW(handle, NULL, 0, 0) + 1;
    wchar_t *real = nn_arena_alloc(arena, room, sizeof *real);
    DWORD length = real ? GetFinalPathNameByHandleW(handle, real, room, 0) : 0;
    CloseHandle(handle);
    return nn_from_wide_path(arena, length > 0 && length < room ? real : nn_wide_path(arena, path));
}

const char *nn_temporary_folder(nn_arena *arena)
{
    wchar_t path[MAX_PATH + 1];
    DWORD length = GetTempPathW(NN_LENGTH(path), path);
    return length > 0 && length < NN_LENGTH(path) ? nn_from_wide_path(arena, path) : NULL;
}

/* cmd.exe's own commands take no \\?\, so that is only for a path that needs it, or will once a
 * file's name is added. */
const char *nn_native_path(nn_arena *arena, const char *path)
{
    enum { ROOM_FOR_A_NAME = 20 };
    const wchar_t *wide = nn_wide_path(arena, path);
    if (!wide || wcslen(wide) + ROOM_FOR_A_NAME >= MAX_PATH)
        return nn_from_wide(arena, wide);
    char *text = nn_from_wide_path(arena, wide);
    for (char *slash = text; slash && (slash = strchr(slash, '/'));)
        *slash = '\\';
    return text;
}

/* ---- Wildcards. Windows' own matching also tries each file's 8.3 name. ---- */

static bool matches(const wchar_t *pattern, const wchar_t *name)
{
    for (const wchar_t *star = NULL, *resumed = NULL; *name;) {
        if (*pattern == '*') {
            star = ++pattern;
            resumed = name;
        } else if (*pattern == '?' || (*pattern && is_same_text(pattern, name, 1))) {
            name += *pattern++ == '?' && IS_SURROGATE_PAIR(name[0], name[1]) ? 2 : 1;
        } else if (star) {
            pattern = star;
            name = ++resumed;
        } else {
            return false;
        }
    }
    return !pattern[wcsspn(pattern, L"*")];
}

static int by_bytes(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static nn_status add_matches(const char *path, const char ***paths, size_t *count, nn_arena *arena,
                             nn_error *error)
{
    nn_file_info info;
    const char *start = strpbrk(path, "*?"), **names = NULL;
    if (!start && nn_stat(path, &info))
        NN_APPEND(arena, error, *paths, *count, path);
    if (!start)
        return NN_OK;
    while (start > path && start[-1] != '/')
        start--;
    size_t length = strcspn(start, "/"), found = 0;
    const char *folder = nn_arena_format(arena, "%.*s.", (int)(start - path), path);
    const wchar_t *pattern = nn_wide(arena, nn_arena_text(arena, start, length));
    if (!folder || !pattern)
        return nn_out_of_memory(error);
    if (nn_read_folder(folder, &names, &found, arena))
        qsort((void *)names, found, sizeof *names, by_bytes);
    for (size_t i = 0; i < found; i++) {
        const wchar_t *name = nn_wide(arena, names[i]);
        const char *next =
            nn_arena_format(arena, "%.*s%s%s", (int)(start - path), path, names[i], start + length);
        if (!name || !next)
            return nn_out_of_memory(error);
        /* A share of another system's may have names with wildcards in them. */
        if ((*name != '.' || *start == '.') && !wcspbrk(name, L"*?") && matches(pattern, name))
            NN_TRY(add_matches(next, paths, count, arena, error));
    }
    return NN_OK;
}

nn_status nn_expand_typed_path(const char *typed, const char ***paths, size_t *count,
                               nn_arena *arena, nn_error *error)
{
    bool lacks_folder = has_drive(typed) && nn_root_length(typed) == 2; /* as in D:model.onnx */
    char *path = nn_from_wide_path(arena, (lacks_folder ? nn_wide_path : nn_wide)(arena, typed));
    if (!path)
        return nn_fail(error, NN_IO, "%s: %s", typed, nn_why());
    /* "my dump\" arrives with a quote for its backslash, and no name can hold one. */
    if (*path && path[strlen(path) - 1] == '"')
        path[strlen(path) - 1] = '/';
    size_t before = *count;
    if (strpbrk(path, "*?"))
        NN_TRY(add_matches(path, paths, count, arena, error));
    if (*count == before)
        NN_APPEND(arena, error, *paths, *count, path);
    return NN_OK;
}
