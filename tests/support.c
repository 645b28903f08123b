#include "tests/support.h"

#include "formats/model/model_file.h"

#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

static char scratch_folder[512];

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

/* Criterion leaves a test's process without running atexit handlers, so `make test` also gives each
 * run a TMPDIR that it removes. */
__attribute__((destructor)) static void remove_scratch_folder(void)
{
    if (scratch_folder[0])
        nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name)
{
    if (!scratch_folder[0]) {
        const char *parent = getenv("TMPDIR");
        snprintf(scratch_folder, sizeof scratch_folder, "%s/nnref-test-XXXXXX",
                 parent ? parent : "/tmp");
        cr_assert(mkdtemp(scratch_folder) != NULL, "cannot make %s", scratch_folder);
    }
    return nn_arena_format(test_arena(), "%s/%s", scratch_folder, name);
}

const char *scratch_file(const char *name, const void *bytes, size_t size)
{
    const char *path = scratch_path(name);
    FILE *file = fopen(path, "wb");
    cr_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0, "cannot write %s",
              path);
    return path;
}

const char *scratch_text(const char *name, const char *text)
{
    return scratch_file(name, text, strlen(text));
}

char *file_contents(const char *path, size_t *size)
{
    nn_error error;
    nn_mapping file;
    assert_ok(&error, nn_map_file(path, &file, &error));
    char *text = nn_arena_text(test_arena(), (const char *)file.bytes, file.size);
    if (size)
        *size = file.size;
    nn_unmap_file(&file);
    return text;
}

const char *built_path(const char *name)
{
    const char *folder = getenv("NNREF_BUILD");
    return nn_arena_format(test_arena(), "%s/%s", folder ? folder : "build", name);
}

/* Criterion would take a child that it did not start for one of its own sandboxes. */
static char **child_environment(void)
{
    size_t count = 0, kept = 0;
    while (environ[count])
        count++;
    char **variables = nn_arena_alloc(test_arena(), count + 1, sizeof(char *));
    for (size_t i = 0; i < count; i++)
        if (strncmp(environ[i], "BXFI_", 5) != 0)
            variables[kept++] = environ[i];
    return variables;
}

nn_outcome run_program(const char *const *arguments)
{
    const char *out = scratch_path(".stdout"), *err = scratch_path(".stderr");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out, O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err, O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);
    pid_t child;
    int failure = posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments,
                               child_environment());
    posix_spawn_file_actions_destroy(&actions);
    cr_assert(failure == 0, "cannot start %s: %s", arguments[0], strerror(failure));

    int status = 0;
    cr_assert(waitpid(child, &status, 0) == child);
    return (nn_outcome){WIFEXITED(status) ? WEXITSTATUS(status) : -1, file_contents(out, NULL),
                        file_contents(err, NULL)};
}

static const char *compile_model(const char *name, const char *source)
{
    nn_outcome flatc = run_program((const char *[]){"flatc", "--binary", "-o", scratch_path(""),
                                                    "tests/schema/tflite.fbs", source, NULL});
    cr_assert(flatc.status == 0, "flatc refuses %s:\n%s%s", name, flatc.out, flatc.err);
    return scratch_path(nn_arena_format(test_arena(), "%s.tflite", name));
}

const char *model_path(const char *name)
{
    const char *source = nn_arena_format(test_arena(), "tests/models/%s.json", name);
    const char *slash = strrchr(name, '/');
    return compile_model(slash ? slash + 1 : name, source);
}

const char *scratch_json(const char *name, const char *json)
{
    char *text = nn_arena_format(test_arena(), "%s", json);
    for (char *quote = text; (quote = strchr(quote, '\'')) != NULL;)
        *quote = '"';
    return scratch_text(name, text);
}

const char *model_from_json(const char *name, const char *json)
{
    return compile_model(name, scratch_json(nn_arena_format(test_arena(), "%s.json", name), json));
}

/* Keeps a pointer where the leak checker finds it. */
static void keep(void *object)
{
    cr_assert(nn_arena_copy(test_arena(), (const void *)&object, 1, sizeof object) != NULL);
}

const nn_model *load_model(const char *path)
{
    nn_error error;
    nn_opened_model *opened = nn_arena_alloc(test_arena(), 1, sizeof *opened);
    assert_ok(&error, nn_open_model(path, opened, &error));
    return opened->model;
}

nn_runner *runner_for(const nn_model *model, const nn_plan_options *options)
{
    nn_error error;
    nn_plan *plan;
    nn_runner *runner;
    assert_ok(&error, nn_plan_create(model, options, &plan, &error));
    assert_ok(&error, nn_runner_create(plan, NULL, &runner, &error));
    keep(runner);
    return runner;
}
