#include "system/paths.h"

#include <stdlib.h>
#include <string.h>

size_t nn_root_length(const char *path)
{
    return path[0] == '/';
}

bool nn_is_same_path(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

char *nn_real_path(nn_arena *arena, const char *path)
{
    char *real = realpath(path, NULL), *copy = real ? nn_arena_format(arena, "%s", real) : NULL;
    free(real);
    return copy;
}

const char *nn_temporary_folder(nn_arena *arena)
{
    (void)arena;
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/tmp";
}

const char *nn_native_path(nn_arena *arena, const char *path)
{
    (void)arena;
    return path;
}

nn_status nn_expand_typed_path(const char *typed, const char ***paths, size_t *count,
                               nn_arena *arena, nn_error *error)
{
    NN_APPEND(arena, error, *paths, *count, typed);
    return NN_OK;
}
