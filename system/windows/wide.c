#include "system/windows/wide.h"

#include "system/utf16.h"

#include <limits.h>
#include <stdlib.h>

static wchar_t *move_into(nn_arena *arena, wchar_t *text)
{
    wchar_t *copy = text ? nn_arena_copy(arena, text, wcslen(text) + 1, sizeof *text) : NULL;
    free(text);
    return copy;
}

wchar_t *nn_wide(nn_arena *arena, const char *text)
{
    return text ? move_into(arena, nn_windows_text(text)) : NULL;
}

wchar_t *nn_wide_path(nn_arena *arena, const char *path)
{
    return path ? move_into(arena, nn_windows_path(path)) : NULL;
}

char *nn_from_wide(nn_arena *arena, const wchar_t *text)
{
    int size = text ? WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL) : 0;
    char *narrow = size > 0 ? nn_arena_alloc(arena, (size_t)size, 1) : NULL;
    if (narrow)
        WideCharToMultiByte(CP_UTF8, 0, text, -1, narrow, size, NULL, NULL);
    return narrow;
}

char *nn_from_wide_path(nn_arena *arena, const wchar_t *path)
{
    char *text = nn_from_wide(arena, path);
    if (!text)
        return NULL;
    for (char *slash = text; (slash = strchr(slash, '\\'));)
        *slash = '/';
    if (_strnicmp(text, "//?/UNC/", 8) == 0)
        return memset(text + 6, '/', 1);
    return strncmp(text, "//?/", 4) == 0 && text[4] && text[5] == ':' ? text + 4 : text;
}

HANDLE nn_open_handle(const char *path, DWORD access, DWORD flags)
{
    wchar_t *wide = nn_windows_path(path);
    if (!wide)
        return NULL;
    HANDLE handle = CreateFileW(wide, access, NN_SHARE_ALL, NULL, OPEN_EXISTING,
                                flags | FILE_FLAG_BACKUP_SEMANTICS, NULL);
    if (handle == INVALID_HANDLE_VALUE)
        nn_windows_fail();
    free(wide);
    return handle == INVALID_HANDLE_VALUE ? NULL : handle;
}

bool nn_from_utf16(const unsigned char *bytes, size_t *size, char *text, size_t room)
{
    size_t count = *size / 2 - 1, high = bytes[0] == 0xff;
    wchar_t *wide = *size % 2 == 0 && room <= INT_MAX ? malloc(*size) : NULL;
    if (!wide)
        return false;
    for (size_t i = 0; i < count; i++)
        wide[i] = (wchar_t)(bytes[2 + 2 * i + high] << 8 | bytes[3 + 2 * i - high]);
    *size = (size_t)WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, wide, (int)count, text,
                                        (int)room, NULL, NULL);
    free(wide);
    return *size > 0 || count == 0;
}
