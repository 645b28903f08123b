#include "formats/io/output_stamp.h"

#include "base/os.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_DEPTH = 8 };

typedef struct walk walk;
struct walk {
    const char *folder;
    nn_status (*visit)(walk *, const char *path, const char *name, mode_t mode);
    FILE *stream;
    nn_mapping stamp;
    nn_arena *arena;
    nn_error *error;
};

bool nn_bytes_contain(const void *bytes, size_t size, const char *text)
{
    size_t length = strlen(text);
    const char *at = bytes, *end = at + size;
    while ((size_t)(end - at) >= length && (at = memchr(at, text[0], (size_t)(end - at)))) {
        if ((size_t)(end - at) >= length && memcmp(at, text, length) == 0)
            return true;
        at++;
    }
    return false;
}

/* It only has to notice an edit, and dumps are large, so it is not a cryptographic hash. */
static uint64_t checksum(const unsigned char *bytes, size_t size)
{
    uint64_t sum = size;
    for (size_t i = 0; i < size; i += 8) {
        uint64_t word = 0;
        memcpy(&word, bytes + i, size - i < 8 ? size - i : 8);
        sum = (sum ^ word) * 0x9e3779b97f4a7c15U;
        sum ^= sum >> 29;
    }
    return sum;
}

static nn_status line_for(walk *w, const char *path, const char *name, mode_t mode, char **line)
{
    uint64_t sum = 0;
    if (S_ISREG(mode)) {
        nn_mapping file;
        NN_TRY(nn_map_file(path, &file, w->error));
        sum = checksum(file.bytes, file.size);
        nn_unmap_file(&file);
    }
    const char *kind = S_ISREG(mode) ? "" : S_ISDIR(mode) ? "/" : "@";
    *line = nn_arena_format(w->arena, "%016" PRIx64 " %s%s\n", sum, name, kind);
    return *line ? NN_OK : nn_out_of_memory(w->error);
}

static nn_status walk_below(walk *w, const char *prefix, int depth);

static nn_status walk_entry(walk *w, const char *prefix, const char *entry, int depth)
{
    if (entry[0] == '.' && (depth == 0 || strcmp(entry, ".") == 0 || strcmp(entry, "..") == 0))
        return NN_OK;
    char *name = nn_arena_format(w->arena, "%s%s", prefix, entry);
    char *below = nn_arena_format(w->arena, "%s%s/", prefix, entry);
    char *path = nn_arena_format(w->arena, "%s/%s%s", w->folder, prefix, entry);
    if (!name || !below || !path)
        return nn_out_of_memory(w->error);
    struct stat info;
    if (lstat(path, &info) != 0)
        return nn_fail(w->error, NN_IO, "%s: %s", path, strerror(errno));
    if (S_ISDIR(info.st_mode) && depth < MAX_DEPTH)
        NN_TRY(walk_below(w, below, depth + 1));
    return w->visit(w, path, name, info.st_mode);
}

/* In sorted order, a folder after what it holds. */
static nn_status walk_below(walk *w, const char *prefix, int depth)
{
    char *path = nn_arena_format(w->arena, "%s/%s", w->folder, prefix);
    if (!path)
        return nn_out_of_memory(w->error);
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);
    if (count < 0)
        return nn_fail(w->error, NN_IO, "%s: %s", path, strerror(errno));
    nn_status status = NN_OK;
    for (int i = 0; i < count; i++) {
        if (status == NN_OK)
            status = walk_entry(w, prefix, entries[i]->d_name, depth);
        free(entries[i]);
    }
    free((void *)entries);
    return status;
}

static nn_status list_entry(walk *w, const char *path, const char *name, mode_t mode)
{
    char *line;
    NN_TRY(line_for(w, path, name, mode, &line));
    fputs(line, w->stream);
    return NN_OK;
}

nn_status nn_stamp_write(const char *folder, FILE *stream, nn_arena *arena, nn_error *error)
{
    fputs("nnref wrote these, and replaces this folder only while it holds nothing else.\n",
          stream);
    walk w = {folder, list_entry, .stream = stream, .arena = arena, .error = error};
    return walk_below(&w, "", 0);
}

static nn_status check_entry(walk *w, const char *path, const char *name, mode_t mode)
{
    char *line = NULL;
    if (w->stamp.size > 0)
        NN_TRY(line_for(w, path, name, mode, &line));
    if (line && nn_bytes_contain(w->stamp.bytes, w->stamp.size, line))
        return NN_OK;
    return nn_fail(w->error, NN_IO,
                   "%s: the folder holds %s, which nnref did not write or which has changed; "
                   "name a new or empty folder",
                   w->folder, name);
}

nn_status nn_stamp_check(const char *folder, nn_arena *arena, nn_error *error)
{
    walk w = {folder, check_entry, .arena = arena, .error = error};
    char *path = nn_arena_format(arena, "%s/" NN_STAMP_NAME, folder);
    if (!path)
        return nn_out_of_memory(error);
    struct stat info;
    if (lstat(path, &info) != 0)
        return walk_below(&w, "", 0);
    NN_TRY(nn_map_file(path, &w.stamp, error));
    nn_status status = nn_bytes_contain(w.stamp.bytes, w.stamp.size, "nnref wrote these")
                           ? walk_below(&w, "", 0)
                           : nn_fail(error, NN_IO, "%s: nnref did not write this file", path);
    nn_unmap_file(&w.stamp);
    return status;
}

static nn_status remove_entry(walk *w, const char *path, const char *name, mode_t mode)
{
    (void)name;
    (void)mode;
    return remove(path) == 0 ? NN_OK : nn_fail(w->error, NN_IO, "%s: %s", path, strerror(errno));
}

nn_status nn_stamp_clear(const char *folder, nn_arena *arena, nn_error *error)
{
    NN_TRY(nn_stamp_check(folder, arena, error));
    walk w = {folder, remove_entry, .arena = arena, .error = error};
    return walk_below(&w, "", 0);
}
