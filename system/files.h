/* What nnref asks of the file system. Paths are UTF-8 with forward slashes, of any length. A call
 * that fails sets errno. */
#ifndef NN_SYSTEM_FILES_H
#define NN_SYSTEM_FILES_H

#include "base/arena.h"

#include <stdint.h>
#include <stdio.h>

typedef struct {
    enum { NN_REGULAR_FILE, NN_FOLDER, NN_LINK, NN_SPECIAL_FILE } kind;
    uint64_t size, changed;
    uint64_t volume, number; /* together they tell which file it is */
    unsigned mode;           /* POSIX's permissions */
    bool is_own;             /* a new file of this user's, with that mode, could stand in for it */
} nn_file_info;

extern const char nn_null_device[];

/* errno in words. */
const char *nn_why(void);

bool nn_stat(const char *path, nn_file_info *info);
/* Of a link itself. */
bool nn_lstat(const char *path, nn_file_info *info);
/* Appends the names in a folder, without . and .., to an array that grows as with NN_APPEND. */
bool nn_read_folder(const char *path, const char ***names, size_t *count, nn_arena *arena);

/* False if it is plain already that nothing can be put there. Windows forbids some names, and
 * replaces no file that another program holds open. */
bool nn_may_write(const char *path);
FILE *nn_create_file(const char *path, bool must_be_new);
bool nn_create_folder(const char *path);
/* One for this user alone. The path ends with XXXXXX, which is replaced. */
bool nn_create_private_folder(char *path);
void nn_set_mode(const char *path, unsigned mode);

/* A file replaces a file. A folder replaces none that has entries. */
bool nn_rename(const char *from, const char *to);
/* Swaps two folders in one step, where the system can. */
bool nn_exchange(const char *a, const char *b);
/* A file, a link or an empty folder. A signal's handler may call it. */
bool nn_remove(const char *path);
/* It follows no link, and stays on one volume. */
void nn_remove_tree(const char *path);

/* Keeps other nnref commands out of a folder, if its file system has locks. Without `waits` it
 * fails with EWOULDBLOCK while another has the lock. */
typedef intptr_t nn_lock;
bool nn_lock_folder(const char *path, bool waits, nn_lock *lock);
void nn_unlock_folder(nn_lock lock);

#endif
