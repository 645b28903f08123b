#include "system/windows/command_line.h"

#include "system/files.h"
#include "system/paths.h"

static bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && _stricmp(dot, extension) == 0;
}

static bool is_batch_file(const char *path)
{
    return has_extension(path, ".bat") || has_extension(path, ".cmd");
}

/* `folder` is empty or ends with a slash. The aliases of the Microsoft Store's programs cannot be
 * followed as links are. */
static const char *find_in(const char *folder, const char *name, nn_arena *arena)
{
    static const char *const extensions[] = {".exe", ".bat", ".cmd", ""};
    for (size_t k = 0; folder && k < NN_LENGTH(extensions); k++) {
        nn_file_info info;
        const char *path = nn_arena_format(arena, "%s%s%s", folder, name, extensions[k]);
        bool may_run =
            *extensions[k] || !*folder || has_extension(name, ".exe") || is_batch_file(name);
        if (path && may_run && nn_lstat(path, &info) && info.kind != NN_FOLDER)
            return path;
    }
    return NULL;
}

/* On the PATH, then beside nnref, then in the working folder. That comes last, so that no ssh.bat
 * in a downloaded dump is run for ssh. */
static const char *find_program(const char *name, nn_arena *arena)
{
    wchar_t *wide = nn_arena_alloc(arena, NN_LONGEST_PATH + 1, sizeof *wide);
    if (!wide || strpbrk(name, "/\\:"))
        return find_in("", name, arena);
    GetEnvironmentVariableW(L"PATH", wide, NN_LONGEST_PATH);
    const char *found = NULL;
    for (const char *at = nn_from_wide(arena, wide); !found && at && *(at += strspn(at, ";\""));) {
        int length = (int)strcspn(at, ";\"");
        found = find_in(nn_arena_format(arena, "%.*s/", length, at), name, arena);
        at += length;
    }
    if (!found && GetModuleFileNameW(NULL, wide, NN_LONGEST_PATH)) {
        wcsrchr(wide, '\\')[1] = '\0';
        found = find_in(nn_from_wide(arena, wide), name, arena);
    }
    return found ? found : find_in("", name, arena);
}

/* The C library takes 2n backslashes before a quote for n, and one more makes the quote a
 * character. A batch file gets its words as they stand, and cmd.exe reads the line first. It acts
 * on nothing between quotes but %NAME%, and an empty part of %cd% parts such a pair. */
static char *put_word(char *to, const char *word, bool is_for_batch)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-./\\:+@";
    if (*word && !word[strspn(word, plain)])
        return to + sprintf(to, "%s ", word);
    *to++ = '"';
    for (;; word++) {
        size_t slashes = strspn(word, "\\");
        word += slashes;
        slashes = *word == '"' ? 2 * slashes + 1 : *word ? slashes : 2 * slashes;
        to = (char *)memset(to, '\\', slashes) + slashes;
        if (!*word)
            return to + sprintf(to, "\" ");
        if (*word == '%' && is_for_batch)
            to += sprintf(to, "%%%%cd:~,");
        *to++ = *word;
    }
}

static const char *command_processor(nn_arena *arena)
{
    wchar_t folder[MAX_PATH] = L"";
    GetSystemDirectoryW(folder, MAX_PATH);
    const char *narrow = nn_from_wide(arena, folder);
    return narrow ? nn_arena_format(arena, "%s\\cmd.exe", narrow) : NULL;
}

nn_status nn_make_command_line(const char *const *words, nn_command_line *command, nn_arena *arena,
                               nn_error *error)
{
    enum { MOST_GROWTH = sizeof "%%cd:~,%" };
    const char *file = find_program(words[0], arena);
    if (!file || !(file = nn_native_path(arena, file)))
        return nn_fail(error, NN_IO, "%s", strerror(ENOENT));
    bool is_batch = is_batch_file(file);
    size_t size = strlen(file) + 1;
    for (const char *const *word = words + 1; *word; word++) {
        NN_CHECK(error, !is_batch || !strpbrk(*word, "\"\r\n"),
                 "a batch file cannot be given a word with a quote or a line break in it");
        size += strlen(*word) + 1;
    }
    char *line;
    NN_NEW(arena, error, line, MOST_GROWTH * size);
    char *end = put_word(line, file, is_batch);
    for (const char *const *word = words + 1; *word; word++)
        end = put_word(end, *word, is_batch);
    end[-1] = '\0';
    if (is_batch) /* no AutoRun, and no !NAME! */
        line = nn_arena_format(arena, "cmd.exe /d /e:on /v:off /s /c \"%s\"", line);
    *command = (nn_command_line){nn_wide(arena, is_batch ? command_processor(arena) : file),
                                 nn_wide(arena, line)};
    return command->file && command->line ? NN_OK : nn_out_of_memory(error);
}
