#include "formats/io/output_stamp.h"

#include "base/os.h"
#include "system/files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define HEADING " wrote these, and replaces this folder only while it holds nothing else.\n"

typedef struct {
    const char *folder;
    FILE *stream;       /* the stamp that is being written, or */
    const char *unseen; /* the rest of the one that is being checked */
    nn_stamped found;
    nn_arena *arena;
    nn_error *error;
} walk;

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

static nn_status walk_below(walk *w, const char *prefix);

static nn_status walk_entry(walk *w, const char *prefix, const char *entry)
{
    if (!prefix[0] && entry[0] == '.') {
        w->found.has_hidden_entries |= strcmp(entry, NN_STAMP_NAME) != 0;
        return NN_OK;
    }
    nn_file_info info;
    const char *path = nn_arena_format(w->arena, "%s/%s%s", w->folder, prefix, entry);
    if (!path || !nn_lstat(path, &info))
        return nn_fail(w->error, NN_IO, "%s: %s", w->folder, nn_why());
    nn_mapping file = {0};
    if (info.kind == NN_REGULAR_FILE)
        NN_TRY(nn_map_file(path, &file, w->error));
    const char *name = nn_arena_format(w->arena, "%s%s%s", prefix, entry,
                                       info.kind == NN_REGULAR_FILE ? ""
                                       : info.kind == NN_FOLDER     ? "/"
                                                                    : "@");
    const char *line = name ? nn_arena_format(w->arena, "%016" PRIx64 " %s\n",
                                              checksum(file.bytes, file.size), name)
                            : NULL;
    nn_unmap_file(&file);
    if (!line)
        return nn_out_of_memory(w->error);
    if (info.kind == NN_FOLDER)
        NN_TRY(walk_below(w, name));
    if (w->stream)
        fputs(line, w->stream);
    else if (!(w->unseen = strstr(w->unseen, line)))
        return nn_fail(w->error, NN_IO,
                       "%s: the folder holds %s, which nnref did not write or which has changed; "
                       "name a new or empty folder",
                       w->folder, name);
    NN_APPEND(w->arena, w->error, w->found.names.paths, w->found.names.count, name);
    return NN_OK;
}

static int by_bytes(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static nn_status walk_below(walk *w, const char *prefix)
{
    const char **entries = NULL, *path = nn_arena_format(w->arena, "%s/%s", w->folder, prefix);
    size_t count = 0;
    if (!path || !nn_read_folder(path, &entries, &count, w->arena))
        return nn_fail(w->error, NN_IO, "%s/%s: %s", w->folder, prefix, nn_why());
    if (count > 1)
        qsort((void *)entries, count, sizeof *entries, by_bytes);
    for (size_t i = 0; i < count; i++)
        NN_TRY(walk_entry(w, prefix, entries[i]));
    return NN_OK;
}

nn_status nn_stamp_write(const char *folder, const char *kind, FILE *stream, nn_arena *arena,
                         nn_error *error)
{
    fprintf(stream, "nnref %s" HEADING, kind);
    return walk_below(&(walk){folder, stream, "", .arena = arena, .error = error}, "");
}

/* The first stamps named no command. Of their folders, those that hold a model are told apart. */
static const char *kind_in(const char *stamp, const char *end, const char *wanted, nn_arena *arena)
{
    const char *start = stamp + strlen("nnref ");
    if (end > start)
        return nn_arena_text(arena, start, (size_t)(end - start));
    return strstr(stamp, " extract.json\n")  ? "extract"
           : strstr(stamp, " model.nnapi\n") ? "NNREF_DUMP"
                                             : wanted;
}

nn_status nn_stamp_check(const char *folder, const char *kind, nn_stamped *found, nn_arena *arena,
                         nn_error *error)
{
    walk w = {folder, .unseen = "", .arena = arena, .error = error};
    const char *path = nn_arena_format(arena, "%s/" NN_STAMP_NAME, folder), *writer = kind;
    nn_file_info info;
    if (path && nn_lstat(path, &info)) {
        nn_mapping file;
        NN_TRY(nn_map_file(path, &file, error));
        w.unseen = nn_arena_text(arena, (const char *)file.bytes, file.size);
        nn_unmap_file(&file);
        const char *end = w.unseen ? strstr(w.unseen, HEADING) : NULL;
        if (!end || strncmp(w.unseen, "nnref ", strlen("nnref ")) != 0)
            return nn_fail(error, NN_IO, "%s: nnref did not write this file", path);
        writer = kind_in(w.unseen, end, kind, arena);
    }
    if (!path || !writer)
        return nn_out_of_memory(error);
    NN_TRY(walk_below(&w, ""));
    *found = w.found;
    if (found->names.count > 0 && strcmp(writer, kind) != 0)
        return nn_fail(
            error, NN_IO,
            "%s: the folder holds what nnref %.40s wrote, which nnref %s does not replace; "
            "name a new or empty folder",
            folder, writer, kind);
    return NN_OK;
}
