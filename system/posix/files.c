#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for renameat2

#include "system/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

const char nn_null_device[] = "/dev/null";

const char *nn_why(void)
{
    return strerror(errno ? errno : EIO);
}

static bool describe(const struct stat *s, nn_file_info *info)
{
    *info = (nn_file_info){S_ISREG(s->st_mode)   ? NN_REGULAR_FILE
                           : S_ISDIR(s->st_mode) ? NN_FOLDER
                           : S_ISLNK(s->st_mode) ? NN_LINK
                                                 : NN_SPECIAL_FILE,
                           .size = (uint64_t)s->st_size,
                           .changed = (uint64_t)s->st_mtime,
                           .volume = s->st_dev,
                           .number = s->st_ino,
                           .mode = s->st_mode & 07777,
                           .is_own = s->st_uid == geteuid()};
    return true;
}

bool nn_stat(const char *path, nn_file_info *info)
{
    struct stat s;
    return stat(path, &s) == 0 && describe(&s, info);
}

bool nn_lstat(const char *path, nn_file_info *info)
{
    struct stat s;
    return lstat(path, &s) == 0 && describe(&s, info);
}

static nn_status read_names(DIR *stream, const char ***names, size_t *count, nn_arena *arena)
{
    nn_error unused;
    for (const struct dirent *entry; (entry = readdir(stream));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        const char *name = nn_arena_format(arena, "%s", entry->d_name);
        if (!name)
            return NN_NO_MEMORY;
        NN_APPEND(arena, &unused, *names, *count, name);
    }
    return NN_OK;
}

bool nn_read_folder(const char *path, const char ***names, size_t *count, nn_arena *arena)
{
    DIR *stream = opendir(path);
    if (!stream)
        return false;
    nn_status status = read_names(stream, names, count, arena);
    closedir(stream);
    errno = status == NN_OK ? 0 : ENOMEM;
    return status == NN_OK;
}

bool nn_may_write(const char *path)
{
    (void)path;
    return true;
}

FILE *nn_create_file(const char *path, bool must_be_new)
{
    return fopen(path, must_be_new ? "wbx" : "wb");
}

bool nn_create_folder(const char *path)
{
    return mkdir(path, 0777) == 0;
}

bool nn_create_private_folder(char *path)
{
    return mkdtemp(path) != NULL;
}

void nn_set_mode(const char *path, unsigned mode)
{
    chmod(path, (mode_t)mode);
}

bool nn_rename(const char *from, const char *to)
{
    return rename(from, to) == 0;
}

bool nn_exchange(const char *a, const char *b)
{
#ifdef RENAME_EXCHANGE
    return renameat2(AT_FDCWD, a, AT_FDCWD, b, RENAME_EXCHANGE) == 0;
#else
    return (void)a, (void)b, false;
#endif
}

bool nn_remove(const char *path)
{
    return unlink(path) == 0 || ((errno == EISDIR || errno == EPERM) && rmdir(path) == 0);
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)info, (void)kind, (void)place;
    nn_remove(path);
    return 0;
}

void nn_remove_tree(const char *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

bool nn_lock_folder(const char *path, bool waits, nn_lock *lock)
{
    for (int folder; (folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) >= 0;) {
        struct stat locked, named;
        bool is_locked = flock(folder, waits ? LOCK_EX : LOCK_EX | LOCK_NB) == 0;
        bool is_taken = !is_locked && errno == EWOULDBLOCK;
        /* The command that this one waited for may have put another folder there. */
        bool is_stale = is_locked && fstat(folder, &locked) == 0 && stat(path, &named) == 0 &&
                        locked.st_ino != named.st_ino;
        *lock = folder;
        if (!is_taken && !is_stale)
            return true;
        close(folder);
        errno = EWOULDBLOCK;
        if (is_taken)
            break;
    }
    return false;
}

void nn_unlock_folder(nn_lock lock)
{
    close((int)lock);
}
