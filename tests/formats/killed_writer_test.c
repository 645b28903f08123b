/* A writer is stopped at each of its system calls in turn, and others race it. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for renameat2

#include "formats/io/output.h"
#include "formats/io/unfinished.h"
#include "tests/support.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum { UNTRACEABLE = 77 };

/* Two versions of an output, which share some names. Each file holds its version's letter. */
static const char *const versions[2][4] = {{"a", "both", "sub/a", "sub/both"},
                                           {"b", "both", "sub/b", "sub/both"}};
static const char *const letters[] = {"MARK a", "MARK b"};

static bool write_version(const char *path, bool is_file, int version)
{
    nn_error error;
    nn_output *output;
    FILE *stream;
    const char *text = letters[version];
    nn_status status = is_file ? nn_output_file(path, "MARK", NULL, &output, &stream, &error)
                               : nn_output_folder(path, "run", NULL, &output, &error);
    if (status == NN_OK && is_file)
        fputs(text, stream);
    for (size_t i = 0; status == NN_OK && !is_file && i < NN_LENGTH(versions[0]); i++)
        status = nn_output_put(output, versions[version][i], text, strlen(text), &error);
    if (status == NN_OK)
        status = nn_output_commit(output, &error);
    nn_output_free(output);
    return status == NN_OK;
}

static size_t files_of(const char *path, bool is_file, int version)
{
    size_t count = 0;
    for (size_t i = 0; i < NN_LENGTH(versions[0]); i++) {
        const char *file =
            is_file ? path : nn_arena_format(test_arena(), "%s/%s", path, versions[version][i]);
        count +=
            access(file, F_OK) == 0 && strcmp(file_contents(file, NULL), letters[version]) == 0;
    }
    return count;
}

static bool has_stage(const char *folder)
{
    bool found = false;
    DIR *stream = opendir(folder);
    for (const struct dirent *entry; stream && (entry = readdir(stream));)
        found |= strncmp(entry->d_name, ".nnref-", strlen(".nnref-")) == 0;
    if (stream)
        closedir(stream);
    return found;
}

/* Writes version 1, and gets the signal before system call number `step`. False if it ends first.
 */
static bool write_until(const char *path, bool is_file, int step, int number)
{
    pid_t child = fork();
    if (child == 0) {
        signal(SIGINT, SIG_DFL);
        nn_guard_unfinished();
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
            _exit(UNTRACEABLE);
        raise(SIGSTOP);
        _exit(!write_version(path, is_file, 1));
    }
    int status = 0;
    cr_assert(child > 0 && waitpid(child, &status, 0) == child);
    if (WIFEXITED(status))
        cr_skip_test("this system does not allow ptrace");
    for (int stops = 0; stops <= 2 * step && WIFSTOPPED(status); stops++)
        cr_assert(ptrace(PTRACE_SYSCALL, child, NULL, NULL) == 0 &&
                  waitpid(child, &status, 0) == child);
    if (!WIFSTOPPED(status)) {
        cr_assert(WIFEXITED(status) && WEXITSTATUS(status) == 0);
        return false;
    }
    kill(child, number);
    ptrace(PTRACE_DETACH, child, NULL, NULL);
    cr_assert(waitpid(child, &status, 0) == child);
    return true;
}

typedef enum { NEW_FOLDER, OLD_FOLDER, OLD_FILE, FOLDER_WITH_HIDDEN_FILE } target;

static void stop_at_each_step(target kind, int number)
{
    const size_t all = NN_LENGTH(versions[0]);
    bool is_file = kind == OLD_FILE, saw_old = false, saw_new = false;
    for (int step = 0;; step++) {
        const char *name = nn_arena_format(test_arena(), "%d-%d/%d", kind, number, step);
        const char *parent = scratch_path(name),
                   *path = nn_arena_format(test_arena(), "%s/out", parent);
        cr_assert(kind == NEW_FOLDER || write_version(path, is_file, 0));
        if (kind == FOLDER_WITH_HIDDEN_FILE)
            scratch_text(nn_arena_format(test_arena(), "%s/out/.keep", name), "");
        if (!write_until(path, is_file, step, number))
            break;

        size_t old = files_of(path, is_file, 0), new = files_of(path, is_file, 1);
        bool is_old = kind == NEW_FOLDER ? access(path, F_OK) != 0 : old == all;
        cr_assert(old == 0 || new == 0, "a mixture at step %d", step);
        if (kind != FOLDER_WITH_HIDDEN_FILE || number != SIGKILL)
            cr_assert(is_old || new == all, "%zu old and %zu new files at step %d", old, new, step);
        cr_assert(number == SIGKILL || (!has_stage(parent) && !has_stage(path)), "step %d", step);
        cr_assert(write_version(path, is_file, 0), "step %d stops the next writer", step);
        saw_old |= is_old;
        saw_new |= new == all;
    }
    cr_expect(saw_old && saw_new);
}

Test(killed_writer, leaves_the_old_output_or_the_new_one_whole)
{
    stop_at_each_step(NEW_FOLDER, SIGKILL);
    stop_at_each_step(OLD_FILE, SIGKILL);
    if (renameat2(AT_FDCWD, scratch_text("a", ""), AT_FDCWD, scratch_text("b", ""),
                  RENAME_EXCHANGE) != 0)
        cr_skip_test("this file system cannot exchange two folders");
    stop_at_each_step(OLD_FOLDER, SIGKILL);
}

Test(killed_writer, never_mixes_a_folder_that_is_filled_in_place)
{
    stop_at_each_step(FOLDER_WITH_HIDDEN_FILE, SIGKILL);
}

Test(killed_writer, leaves_nothing_else_after_ctrl_c)
{
    for (target kind = NEW_FOLDER; kind <= FOLDER_WITH_HIDDEN_FILE; kind++)
        stop_at_each_step(kind, SIGINT);
}

Test(racing_writers, all_succeed_and_one_is_left_whole)
{
    enum { WRITERS = 4, ROUNDS = 12, TURNS = 4 };
    for (int round = 0; round < ROUNDS; round++) {
        const char *path = scratch_path(nn_arena_format(test_arena(), "%d/out", round));
        if (round % 2) {
            cr_assert(write_version(path, false, 0));
            scratch_text(nn_arena_format(test_arena(), "%d/out/.keep", round), "");
        }
        for (int writer = 0; writer < WRITERS; writer++)
            if (fork() == 0) {
                bool is_written = true;
                for (int turn = 0; turn < TURNS; turn++)
                    is_written &= write_version(path, false, writer % 2);
                _exit(!is_written);
            }
        for (int status, writer = 0; writer < WRITERS; writer++)
            cr_assert(wait(&status) > 0 && status == 0);
        size_t first = files_of(path, false, 0), second = files_of(path, false, 1);
        cr_assert(first * second == 0 && first + second == NN_LENGTH(versions[0]));
    }
}
