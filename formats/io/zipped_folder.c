#include "formats/io/zipped_folder.h"

#include "formats/io/unpack.h"
#include "system/files.h"
#include "system/paths.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_PATH = 4096 };

typedef struct {
    const char *name; /* with a slash after each part, also the last */
    size_t index, size;
    bool is_folder;
} entry;

/* The archive that was used last stays open, since opening one takes as long as it has files. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    zip_t *zip;
    const char *path;
    nn_file_info info;
    entry *entries; /* sorted, so those of a folder are neighbours */
    size_t count;
    nn_arena arena;
} kept;

/* A path, parted at the archive. */
typedef struct {
    char archive[LONGEST_PATH];
    nn_file_info info;
    char inner[LONGEST_PATH + 2]; /* in the form of an entry's name */
    size_t first;                 /* the first entry at or below it, or `kept.count` */
} place;

/* What follows the archive's name, or NULL. */
static const char *find_archive(const char *path, place *p)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        size_t length = (size_t)(slash - path);
        if (length < 4 || strncasecmp(slash - 4, ".zip", 4) != 0 || strlen(path) >= LONGEST_PATH)
            continue;
        memcpy(p->archive, path, length);
        p->archive[length] = '\0';
        if (nn_stat(p->archive, &p->info) && p->info.kind == NN_REGULAR_FILE)
            return slash;
    }
    return NULL;
}

bool nn_is_zipped(const char *path)
{
    place p;
    return find_archive(path, &p) != NULL;
}

/* Resolves "." and "..". False if that leaves the archive. Windows' tools write backslashes. */
static bool spell_as_entry(const char *path, char *name)
{
    size_t end = 0;
    for (size_t length; *(path += strspn(path, "/\\")); path += length) {
        length = strcspn(path, "/\\");
        if (length == 2 && strncmp(path, "..", 2) == 0) {
            if (end-- == 0)
                return false;
            while (end > 0 && name[end - 1] != '/')
                end--;
        } else if (length > 1 || *path != '.') {
            memcpy(name + end, path, length);
            end += length;
            name[end++] = '/';
        }
    }
    name[end] = '\0';
    return true;
}

static int compare_entries(const void *left, const void *right)
{
    return strcmp(((const entry *)left)->name, ((const entry *)right)->name);
}

static nn_status list_entries(nn_error *error)
{
    size_t total = (size_t)zip_get_num_entries(kept.zip, 0);
    NN_NEW(&kept.arena, error, kept.entries, total);
    for (size_t i = 0; i < total; i++) {
        zip_stat_t info;
        char *name;
        NN_CHECK(error, zip_stat_index(kept.zip, i, 0, &info) == 0, "%s", zip_strerror(kept.zip));
        size_t length = strlen(info.name);
        NN_NEW(&kept.arena, error, name, length + 2);
        if (spell_as_entry(info.name, name) && *name)
            kept.entries[kept.count++] =
                (entry){name, i, (size_t)info.size, strchr("/\\", info.name[length - 1]) != NULL};
    }
    qsort(kept.entries, kept.count, sizeof *kept.entries, compare_entries);
    for (const entry *e = kept.entries + 1; e < kept.entries + kept.count; e++)
        NN_CHECK(error, compare_entries(e - 1, e) != 0 || (e[-1].is_folder && e->is_folder),
                 "it holds %.*s twice", (int)strlen(e->name) - 1, e->name);
    return NN_OK;
}

static nn_status open_archive(const place *p, nn_error *error)
{
    if (kept.path && strcmp(kept.path, p->archive) == 0 && kept.info.number == p->info.number &&
        kept.info.size == p->info.size && kept.info.changed == p->info.changed)
        return NN_OK;
    if (kept.zip)
        zip_discard(kept.zip);
    nn_arena_free(&kept.arena);
    memset(&kept, 0, sizeof kept);
    int code = ZIP_ER_OPEN;
    const char *native = nn_native_path(&kept.arena, p->archive);
    kept.zip = native ? zip_open(native, ZIP_RDONLY, &code) : NULL;
    if (!kept.zip && code == ZIP_ER_OPEN)
        return nn_fail(error, NN_IO, "it cannot be opened");
    NN_CHECK(error, kept.zip, "it is truncated, or is not a zip archive");
    NN_TRY(list_entries(error));
    kept.info = p->info;
    kept.path = nn_arena_format(&kept.arena, "%s", p->archive);
    return NN_OK;
}

/* The first entry that does not sort before `name`. */
static size_t first_from(const char *name)
{
    size_t low = 0;
    for (size_t high = kept.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(kept.entries[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_within(const place *p, size_t i)
{
    return i < kept.count && strncmp(kept.entries[i].name, p->inner, strlen(p->inner)) == 0;
}

static nn_status locate(const char *path, place *p, nn_path_info *info, nn_error *error)
{
    const char *inner = find_archive(path, p);
    *info = (nn_path_info){0};
    if (!inner || !spell_as_entry(inner, p->inner))
        return NN_OK;
    if (open_archive(p, error) != NN_OK)
        return nn_error_within(error, "%s", p->archive);
    p->first = first_from(p->inner);
    info->exists = info->is_folder = !*p->inner || is_within(p, p->first);
    if (is_within(p, p->first) && strcmp(kept.entries[p->first].name, p->inner) == 0) {
        info->is_folder = kept.entries[p->first].is_folder;
        info->size = kept.entries[p->first].size;
    }
    return NN_OK;
}

nn_status nn_zipped_info(const char *path, nn_path_info *info, nn_error *error)
{
    place p;
    pthread_mutex_lock(&lock);
    nn_status status = locate(path, &p, info, error);
    pthread_mutex_unlock(&lock);
    return status;
}

static nn_status list_names(const char *folder, const char ***names, size_t *count, nn_arena *arena,
                            nn_error *error)
{
    place p;
    nn_path_info info;
    NN_TRY(locate(folder, &p, &info, error));
    if (!info.is_folder)
        return nn_fail(error, NN_IO, "%s: the archive has no such folder", folder);
    const char *last = NULL;
    for (size_t i = p.first; is_within(&p, i); i++) {
        const char *rest = kept.entries[i].name + strlen(p.inner);
        size_t length = strcspn(rest, "/");
        if (length == 0 || (last && strncmp(last, rest, length + 1) == 0))
            continue;
        last = rest;
        const char *name = nn_arena_text(arena, rest, length);
        if (!name)
            return nn_out_of_memory(error);
        NN_APPEND(arena, error, *names, *count, name);
    }
    return NN_OK;
}

nn_status nn_zipped_names(const char *folder, const char ***names, size_t *count, nn_arena *arena,
                          nn_error *error)
{
    pthread_mutex_lock(&lock);
    nn_status status = list_names(folder, names, count, arena, error);
    pthread_mutex_unlock(&lock);
    return status;
}

static nn_status read_entry(const char *path, size_t useful, nn_mapping *file, nn_error *error)
{
    place p;
    nn_path_info info;
    NN_TRY(locate(path, &p, &info, error));
    if (!info.exists || info.is_folder)
        return nn_fail(error, NN_IO, "%s: the archive has no such file", path);
    if (nn_unpack_file(kept.zip, kept.entries[p.first].index, useful, file, error) != NN_OK)
        return nn_error_within(error, "%s", path);
    return NN_OK;
}

nn_status nn_zipped_read(const char *path, size_t useful, nn_mapping *file, nn_error *error)
{
    pthread_mutex_lock(&lock);
    nn_status status = read_entry(path, useful, file, error);
    pthread_mutex_unlock(&lock);
    return status;
}
