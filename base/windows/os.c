#include "base/windows/os.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <windows.h>

bool nn_windows_fail(void)
{
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_INVALID_NAME:
    case ERROR_BAD_PATHNAME:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME: errno = ENOENT; break;
    case ERROR_ACCESS_DENIED:
    case ERROR_NETWORK_ACCESS_DENIED: errno = EACCES; break;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
    case ERROR_USER_MAPPED_FILE: errno = EBUSY; break;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS: errno = EEXIST; break;
    case ERROR_BAD_EXE_FORMAT:
    case ERROR_EXE_MACHINE_TYPE_MISMATCH: errno = ENOEXEC; break;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY: errno = ENOMEM; break;
    case ERROR_DIRECTORY: errno = ENOTDIR; break;
    case ERROR_DIR_NOT_EMPTY: errno = ENOTEMPTY; break;
    case ERROR_DISK_FULL: errno = ENOSPC; break;
    case ERROR_WRITE_PROTECT: errno = EROFS; break;
    case ERROR_FILENAME_EXCED_RANGE: errno = ENAMETOOLONG; break;
    case ERROR_NO_UNICODE_TRANSLATION: errno = EILSEQ; break;
    default: errno = EIO;
    }
    return false;
}

const char *nn_windows_failure(int number)
{
    switch (number) {
    case EBUSY: return "another program has it open; close it there";
    case EILSEQ: return "the name is not UTF-8";
    case ENOEXEC: return "it is no Windows program; put a script's interpreter before it";
    default: return strerror(number);
    }
}

wchar_t *nn_windows_text(const char *text)
{
    int count = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, NULL, 0);
    wchar_t *wide = count > 0 ? malloc((size_t)count * sizeof *wide) : NULL;
    if (wide)
        MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, count);
    else
        errno = count > 0 ? ENOMEM : EILSEQ;
    return wide;
}

/* `full` is absolute. */
static wchar_t *without_limit(const wchar_t *full)
{
    bool is_shared = full[0] == '\\';
    const wchar_t *prefix = !is_shared ? L"\\\\?\\" : wcschr(L"?.", full[2]) ? L"" : L"\\\\?\\UNC";
    wchar_t *path = malloc((wcslen(prefix) + wcslen(full) + 1) * sizeof *path);
    if (!path)
        return NULL;
    wcscat(wcscpy(path, prefix), full + (is_shared && *prefix));
    wchar_t *last = path + wcslen(path) - 1;
    if (*last == '\\' && last[-1] != ':')
        *last = '\0';
    return path;
}

wchar_t *nn_windows_path(const char *path)
{
    enum { LONGEST = 32767 };
    size_t length = strlen(path);
    if (_stricmp(path, "NUL") == 0)
        return nn_windows_text("\\\\.\\NUL");
    if (length == 0) {
        errno = ENOENT;
        return NULL;
    }
    char *folder = malloc(length + 3);
    if (!folder)
        return NULL;
    /* With a slash after it, no name is a device's. C: alone is the folder in use there. */
    sprintf(folder, path[length - 1] == ':' && length == 2 ? "%s./" : "%s/", path);
    wchar_t *given = nn_windows_text(folder), *found = NULL;
    wchar_t *full = given ? malloc(LONGEST * sizeof *full) : NULL;
    DWORD count = full ? GetFullPathNameW(given, LONGEST, full, NULL) : 0;
    if (count > 2 && count < LONGEST)
        found = without_limit(full);
    else if (full)
        errno = count < LONGEST ? ENOENT : ENAMETOOLONG;
    free(folder), free(given), free(full);
    return found;
}

FILE *nn_windows_stream(const char *path, unsigned long creation)
{
    bool reads = creation == OPEN_EXISTING;
    wchar_t *wide = nn_windows_path(path);
    if (!wide)
        return NULL;
    HANDLE file = CreateFileW(wide, reads ? GENERIC_READ : GENERIC_WRITE,
                              FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                              creation, FILE_ATTRIBUTE_NORMAL, NULL);
    if (file == INVALID_HANDLE_VALUE) {
        nn_windows_fail();
        DWORD found = GetFileAttributesW(wide);
        if (errno == EACCES && found != INVALID_FILE_ATTRIBUTES && found & FILE_ATTRIBUTE_DIRECTORY)
            errno = EISDIR;
    }
    free(wide);
    if (file == INVALID_HANDLE_VALUE)
        return NULL;
    int number = _open_osfhandle((intptr_t)file, _O_BINARY | _O_NOINHERIT);
    FILE *stream = number >= 0 ? _fdopen(number, reads ? "rb" : "wb") : NULL;
    if (!stream)
        (void)(number >= 0 ? _close(number) : CloseHandle(file));
    return stream;
}

FILE *nn_windows_open(const char *path)
{
    return nn_windows_stream(path, OPEN_EXISTING);
}

bool nn_windows_map(FILE *file, nn_mapping *mapping)
{
    HANDLE handle = (HANDLE)_get_osfhandle(_fileno(file));
    LARGE_INTEGER size;
    if (GetFileType(handle) != FILE_TYPE_DISK || !GetFileSizeEx(handle, &size))
        return false;
    HANDLE section = CreateFileMappingW(handle, NULL, PAGE_READONLY, 0, 0, NULL);
    if (!section)
        return false;
    const void *bytes = MapViewOfFile(section, FILE_MAP_READ, 0, 0, (size_t)size.QuadPart);
    CloseHandle(section);
    if (bytes)
        *mapping = (nn_mapping){bytes, (size_t)size.QuadPart, NN_MAPPED};
    return bytes != NULL;
}

void nn_windows_unmap(const nn_mapping *mapping)
{
    UnmapViewOfFile(mapping->bytes);
}

uint64_t nn_now_ns(void)
{
    LARGE_INTEGER now, rate;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&rate);
    uint64_t ticks = (uint64_t)now.QuadPart, each = (uint64_t)rate.QuadPart;
    return ticks / each * 1000000000U + ticks % each * 1000000000U / each;
}
