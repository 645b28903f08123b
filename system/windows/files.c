#include "system/files.h"

#include "system/paths.h"
#include "system/windows/wide.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

/* Beyond the C library's numbers. */
enum { FORBIDDEN_CHARACTER = 1000, FORBIDDEN_ENDING, NAME_OF_A_DEVICE };

const char nn_null_device[] = "NUL";

const char *nn_why(void)
{
    switch (errno) {
    case FORBIDDEN_CHARACTER: return "Windows allows none of < > : \" | ? * in a name";
    case FORBIDDEN_ENDING: return "Windows allows no name to end with a dot or a space";
    case NAME_OF_A_DEVICE:
        return "Windows keeps CON, PRN, AUX, NUL, COM1 to COM9 and LPT1 to LPT9 for devices, "
               "whatever their extension";
    default: return nn_windows_failure(errno ? errno : EIO);
    }
}

/* ---- Looking ---- */

/* Other reparse points, such as OneDrive's, are ordinary files. */
static bool is_link(HANDLE handle)
{
    FILE_ATTRIBUTE_TAG_INFO info;
    return GetFileInformationByHandleEx(handle, FileAttributeTagInfo, &info, sizeof info) &&
           info.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT &&
           IsReparseTagNameSurrogate(info.ReparseTag);
}

static uint64_t joined(DWORD high, DWORD low)
{
    return (uint64_t)high << 32 | low;
}

static bool describe(const char *path, DWORD flags, nn_file_info *info)
{
    BY_HANDLE_FILE_INFORMATION f;
    HANDLE handle = nn_open_handle(path, FILE_READ_ATTRIBUTES, flags);
    if (!handle)
        return false;
    *info = (nn_file_info){NN_SPECIAL_FILE};
    if (GetFileType(handle) == FILE_TYPE_DISK && GetFileInformationByHandle(handle, &f))
        *info = (nn_file_info){
            flags && is_link(handle)                        ? NN_LINK
            : f.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? NN_FOLDER
                                                            : NN_REGULAR_FILE,
            .size = joined(f.nFileSizeHigh, f.nFileSizeLow),
            .changed = joined(f.ftLastWriteTime.dwHighDateTime, f.ftLastWriteTime.dwLowDateTime),
            .volume = f.dwVolumeSerialNumber, .number = joined(f.nFileIndexHigh, f.nFileIndexLow)};
    CloseHandle(handle);
    return true;
}

bool nn_stat(const char *path, nn_file_info *info)
{
    return describe(path, 0, info);
}

bool nn_lstat(const char *path, nn_file_info *info)
{
    return describe(path, FILE_FLAG_OPEN_REPARSE_POINT, info);
}

static nn_status add_name(const wchar_t *wide, const char ***names, size_t *count, nn_arena *arena)
{
    nn_error unused;
    const char *name = nn_from_wide(arena, wide);
    if (name && strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
        NN_APPEND(arena, &unused, *names, *count, name);
    return name ? NN_OK : NN_NO_MEMORY;
}

bool nn_read_folder(const char *path, const char ***names, size_t *count, nn_arena *arena)
{
    WIN32_FIND_DATAW entry;
    const wchar_t *pattern = nn_wide_path(arena, nn_arena_format(arena, "%s/*", path));
    if (!pattern)
        return false;
    HANDLE search = FindFirstFileW(pattern, &entry);
    if (search == INVALID_HANDLE_VALUE) /* an empty drive has not even . and .. */
        return GetLastError() == ERROR_FILE_NOT_FOUND || nn_windows_fail();
    while (add_name(entry.cFileName, names, count, arena) == NN_OK && FindNextFileW(search, &entry))
        SetLastError(ERROR_OUTOFMEMORY);
    bool is_whole = GetLastError() == ERROR_NO_MORE_FILES || nn_windows_fail();
    FindClose(search);
    return is_whole;
}

/* ---- Creating ---- */

/* 0, or why other programs could not open a file of that name. A colon would even hide the data in
 * a stream of another file. */
static int fault_of_name(const char *name, size_t length)
{
    static const char *const devices[] = {"CON", "PRN", "AUX", "NUL", "COM", "LPT"};
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)name[i] < ' ' || strchr("<>:\"|?*", name[i]))
            return FORBIDDEN_CHARACTER;
    if (length <= 2 && strspn(name, ".") >= length)
        return 0;
    if (strchr(". ", name[length - 1]))
        return FORBIDDEN_ENDING;
    for (size_t k = 0; k < NN_LENGTH(devices); k++) {
        bool is_numbered = k >= 4;
        if (_strnicmp(name, devices[k], 3) != 0 ||
            (is_numbered && (name[3] < '1' || name[3] > '9')))
            continue;
        const char *rest = name + 3 + is_numbered;
        if (strchr("./", rest[strspn(rest, " ")]))
            return NAME_OF_A_DEVICE;
    }
    return 0;
}

static bool has_allowed_names(const char *path)
{
    errno = 0;
    for (path += nn_root_length(path); *path && errno == 0; path += strspn(path, "/")) {
        size_t length = strcspn(path, "/");
        errno = fault_of_name(path, length);
        path += length;
    }
    return errno == 0;
}

/* A virus scanner or an indexer holds a new file for a moment. */
static bool is_worth_retrying(int *tries)
{
    enum { MOST_TRIES = 7 }; /* 0.6 s in all */
    if ((errno != EBUSY && errno != EACCES) || *tries == MOST_TRIES)
        return false;
    Sleep(5U << (*tries)++);
    return true;
}

bool nn_may_write(const char *path)
{
    HANDLE handle;
    if (!has_allowed_names(path))
        return false;
    for (int tries = 0; !(handle = nn_open_handle(path, DELETE, 0));)
        if (errno != EBUSY || !is_worth_retrying(&tries))
            return errno != EBUSY;
    CloseHandle(handle);
    return true;
}

FILE *nn_create_file(const char *path, bool must_be_new)
{
    return nn_windows_stream(path, must_be_new ? CREATE_NEW : CREATE_ALWAYS);
}

bool nn_create_folder(const char *path)
{
    nn_file_info info;
    if (nn_lstat(path, &info)) {
        errno = EEXIST;
        return false;
    }
    wchar_t *wide = has_allowed_names(path) ? nn_windows_path(path) : NULL;
    bool is_made = wide && (CreateDirectoryW(wide, NULL) || nn_windows_fail());
    free(wide);
    return is_made;
}

/* It has its parent's permissions, and the folder of temporary files is the user's own. */
bool nn_create_private_folder(char *path)
{
    char *end = path + strlen(path) - 6;
    for (uint32_t number = (uint32_t)nn_now_ns() + GetCurrentProcessId();; number++) {
        sprintf(end, "%06" PRIx32, number & 0xffffff);
        if (nn_create_folder(path))
            return true;
        if (errno != EEXIST)
            return false;
    }
}

void nn_set_mode(const char *path, unsigned mode)
{
    (void)path, (void)mode;
}

/* ---- Renaming and removing ---- */

bool nn_remove(const char *path)
{
    wchar_t *wide = nn_windows_path(path);
    DWORD found = wide ? GetFileAttributesW(wide) : INVALID_FILE_ATTRIBUTES;
    if (found != INVALID_FILE_ATTRIBUTES && found & FILE_ATTRIBUTE_READONLY)
        SetFileAttributesW(wide, found & ~(DWORD)FILE_ATTRIBUTE_READONLY);
    bool is_folder = found != INVALID_FILE_ATTRIBUTES && found & FILE_ATTRIBUTE_DIRECTORY;
    bool is_gone = false;
    for (int tries = 0; wide && !is_gone;) {
        is_gone = (is_folder ? RemoveDirectoryW : DeleteFileW)(wide) || nn_windows_fail();
        /* A mapped file can only be marked to go when its last user is done. */
        if (!is_gone && !is_folder && errno == EACCES)
            is_gone = CloseHandle(nn_open_handle(path, DELETE, FILE_FLAG_DELETE_ON_CLOSE));
        if (!is_gone && !is_worth_retrying(&tries))
            break;
    }
    free(wide);
    return is_gone;
}

static bool move(const wchar_t *from, const wchar_t *to, DWORD flags)
{
    return MoveFileExW(from, to, flags) || nn_windows_fail();
}

/* A file that others read cannot be replaced, but if they allow it, it can step aside. */
static bool replace(const wchar_t *from, const wchar_t *to, const char *aside, nn_arena *scratch)
{
    if (move(from, to, MOVEFILE_REPLACE_EXISTING))
        return true;
    const wchar_t *old = nn_wide_path(scratch, aside);
    if (!old || !move(to, old, 0))
        return false;
    if (move(from, to, 0))
        return nn_remove(aside), true;
    MoveFileExW(old, to, 0);
    return false;
}

bool nn_rename(const char *from, const char *to)
{
    nn_arena scratch = {0};
    nn_file_info info;
    const wchar_t *source = nn_wide_path(&scratch, from), *target = nn_wide_path(&scratch, to);
    const char *aside = nn_arena_format(&scratch, "%s-old", from);
    bool is_moved = false;
    for (int tries = 0; source && target && !is_moved;) {
        bool are_files = nn_lstat(from, &info) && info.kind != NN_FOLDER && nn_lstat(to, &info) &&
                         info.kind != NN_FOLDER;
        is_moved = are_files ? replace(source, target, aside, &scratch) : move(source, target, 0);
        if (!is_moved && !is_worth_retrying(&tries))
            break;
    }
    nn_arena_free(&scratch);
    return is_moved;
}

bool nn_exchange(const char *a, const char *b)
{
    return (void)a, (void)b, false;
}

/* A mounted volume counts as a link. */
void nn_remove_tree(const char *path)
{
    nn_arena scratch = {0};
    nn_file_info info;
    const char **names = NULL, *inner;
    size_t count = 0;
    if (!nn_lstat(path, &info))
        return;
    if (info.kind == NN_FOLDER)
        nn_read_folder(path, &names, &count, &scratch);
    for (size_t i = 0; i < count && (inner = nn_arena_format(&scratch, "%s/%s", path, names[i]));
         i++)
        nn_remove_tree(inner);
    nn_arena_free(&scratch);
    nn_remove(path);
}

/* ---- Locks. A folder cannot have one, so it is a mutex that is named after the folder. ---- */

bool nn_lock_folder(const char *path, bool waits, nn_lock *lock)
{
    nn_file_info info;
    char name[64];
    if (!nn_stat(path, &info))
        return false;
    snprintf(name, sizeof name, "Global\\nnref-%" PRIx64 "-%" PRIx64, info.volume, info.number);
    HANDLE mutex = CreateMutexA(NULL, FALSE, name);
    *lock = (nn_lock)mutex;
    if (!mutex || WaitForSingleObject(mutex, waits ? INFINITE : 0) != WAIT_TIMEOUT)
        return true;
    CloseHandle(mutex);
    errno = EWOULDBLOCK;
    return false;
}

void nn_unlock_folder(nn_lock lock)
{
    ReleaseMutex((HANDLE)lock);
    CloseHandle((HANDLE)lock);
}
