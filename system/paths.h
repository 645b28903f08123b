/* How this system spells paths. Within nnref they are UTF-8 with forward slashes. */
#ifndef NN_SYSTEM_PATHS_H
#define NN_SYSTEM_PATHS_H

#include "base/arena.h"

/* Of the part that no folder's name is in: "/", "C:/" or "//server/share/". 0 if it is relative. */
size_t nn_root_length(const char *path);
/* By their spelling alone. */
bool nn_is_same_path(const char *a, const char *b);

/* These return NULL on failure, and set errno. The first is absolute and has no links. */
char *nn_real_path(nn_arena *arena, const char *path);
const char *nn_temporary_folder(nn_arena *arena);
/* As another program or a library needs it. */
const char *nn_native_path(nn_arena *arena, const char *path);

/* Appends what a path on the command line stands for. Where the shell leaves wildcards to the
 * program, that is each match in order, or else the pattern itself. */
nn_status nn_expand_typed_path(const char *typed, const char ***paths, size_t *count,
                               nn_arena *arena, nn_error *error);

#endif
