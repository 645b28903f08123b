/* Between nnref's UTF-8 and Windows' UTF-16. These return NULL on failure, and set errno. */
#ifndef NN_SYSTEM_WINDOWS_WIDE_H
#define NN_SYSTEM_WINDOWS_WIDE_H

#include "base/arena.h"
#include "base/windows/os.h"

#include <errno.h>
#include <windows.h>

enum { NN_LONGEST_PATH = 32767 };
#define NN_SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)

wchar_t *nn_wide(nn_arena *arena, const char *text);
/* As nn_windows_path. */
wchar_t *nn_wide_path(nn_arena *arena, const char *path);
char *nn_from_wide(nn_arena *arena, const wchar_t *text);
/* With forward slashes, and without \\?\. */
char *nn_from_wide_path(nn_arena *arena, const wchar_t *path);

/* Opens a file or a folder that exists. `flags` are CreateFile's. */
HANDLE nn_open_handle(const char *path, DWORD access, DWORD flags);

#endif
