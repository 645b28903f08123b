#include "formats/io/output.h"
#include "formats/io/sha256.h"
#include "formats/io/unfinished.h"
#include "tests/support.h"

#include <dirent.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static nn_error error;
static nn_paths read_files;

static nn_status write_folder(const char *path, const char *name, const char *text)
{
    nn_output *output;
    NN_TRY(nn_output_folder(path, "run", &read_files, &output, &error));
    nn_status status = nn_output_put(output, name, text, strlen(text), &error);
    status = status == NN_OK ? nn_output_commit(output, &error) : status;
    nn_output_free(output);
    return status;
}

/* Hidden ones too. */
static int entry_count(const char *path)
{
    int count = -2;
    DIR *folder = opendir(path);
    cr_assert(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static const char *new_folder(const char *name)
{
    cr_assert(mkdir(scratch_path(name), 0777) == 0);
    return scratch_path(name);
}

Test(output, replaces_its_own_folder_whole)
{
    cr_assert(write_folder(scratch_path("a/b/"), "sub/old", "1") == NN_OK, "%s", error.message);
    cr_assert(write_folder(scratch_path("a/b"), "new", "2") == NN_OK, "%s", error.message);
    cr_expect_str_eq(file_contents(scratch_path("a/b/new"), NULL), "2");
    cr_expect(entry_count(scratch_path("a/b")) == 2 && entry_count(scratch_path("a")) == 1);
}

Test(output, spares_files_that_it_did_not_write)
{
    const char *folder = new_folder("d");
    cr_assert(write_folder(folder, "t", "ours") == NN_OK);
    const char *added = scratch_text("d/notes", "theirs");
    cr_expect(write_folder(folder, "t", "again") == NN_IO);
    expect_contains(error.message, "holds notes");

    cr_assert(unlink(added) == 0);
    const char *edited = scratch_text("d/t", "Ours");
    cr_expect(write_folder(folder, "t", "again") == NN_IO);
    cr_expect(write_folder(edited, "t", "again") == NN_IO);
    cr_expect_str_eq(file_contents(edited, NULL), "Ours");
}

static nn_status write_file(const char *path, const char *text)
{
    nn_output *output;
    FILE *stream;
    NN_TRY(nn_output_file(path, "MARK", &read_files, &output, &stream, &error));
    fputs(text, stream);
    nn_status status = nn_output_commit(output, &error);
    nn_output_free(output);
    return status;
}

Test(output, replaces_only_a_marked_file)
{
    const char *path = scratch_text("f", "theirs");
    cr_expect(write_file(path, "a MARK") == NN_IO);
    scratch_text("f", "old MARK");
    cr_expect(write_file(path, "a MARK") == NN_OK);
    cr_expect_str_eq(file_contents(path, NULL), "a MARK");
}

Test(output, spares_what_was_read_under_any_name)
{
    cr_assert(write_folder(scratch_path("d"), "sub/t", "MARK") == NN_OK);
    cr_assert(symlink("d/sub/t", scratch_path("link")) == 0 &&
              symlink("d", scratch_path("e")) == 0);
    const char *path = scratch_path("link");
    read_files = (nn_paths){&path, 1};
    cr_expect(write_folder(scratch_path("e"), "t", "new") == NN_IO);
    expect_contains(error.message, "which this command reads");
    cr_expect(write_file(scratch_path("d/sub/../sub/t"), "new MARK") == NN_IO);
    cr_expect_str_eq(file_contents(path, NULL), "MARK");
    cr_expect(write_folder(scratch_path("d2"), "t", "new") == NN_OK);
}

Test(output, spares_another_commands_folder)
{
    nn_output *output;
    cr_assert(write_folder(scratch_path("d"), "t", "old") == NN_OK);
    cr_expect(nn_output_folder(scratch_path("d"), "export", NULL, &output, &error) == NN_IO);
    expect_contains(error.message, "what nnref run wrote");
}

Test(output, takes_the_stamp_of_the_first_release)
{
    const char *heading =
        "nnref wrote these, and replaces this folder only while it holds nothing else.\n";
    const char *const names[] = {"manifest.json", "extract.json"};
    for (size_t i = 0; i < NN_LENGTH(names); i++) {
        const char *folder = new_folder(i == 0 ? "0" : "1");
        scratch_text(nn_arena_format(test_arena(), "%zu/%s", i, names[i]), "");
        scratch_text(nn_arena_format(test_arena(), "%zu/.nnref", i),
                     nn_arena_format(test_arena(), "%s0000000000000000 %s\n", heading, names[i]));
        cr_expect(write_folder(folder, "t", "new") == (i == 0 ? NN_OK : NN_IO), "%s",
                  error.message);
    }
}

Test(output, keeps_a_folders_hidden_files_mode_and_links)
{
    struct stat info;
    cr_assert(chmod(new_folder("d"), 0750) == 0 && symlink("d", scratch_path("link")) == 0);
    cr_assert(write_folder(scratch_path("link"), "a", "1") == NN_OK);
    cr_assert(write_folder(scratch_path("link"), "b", "2") == NN_OK);
    scratch_text("d/.gitignore", "*");
    cr_assert(write_folder(scratch_path("link"), "c", "3") == NN_OK);
    cr_expect(stat(scratch_path("d"), &info) == 0 && (info.st_mode & 0777) == 0750);
    cr_expect_str_eq(file_contents(scratch_path("d/.gitignore"), NULL), "*");
    cr_expect_str_eq(file_contents(scratch_path("d/c"), NULL), "3");
    cr_expect(entry_count(scratch_path("d")) == 3);
}

Test(output, fills_the_working_directory_in_place)
{
    char back[4096];
    cr_assert(getcwd(back, sizeof back) && chdir(new_folder("d")) == 0);
    cr_expect(write_folder(".", "a", "1") == NN_OK && write_folder(".", "b", "2") == NN_OK);
    cr_expect(access("b", F_OK) == 0 && entry_count(".") == 2);
    cr_assert(chdir(back) == 0);
}

Test(output, keeps_the_old_folder_when_a_write_fails)
{
    const char *folder = new_folder("d");
    cr_assert(write_folder(folder, "t", "old") == NN_OK);
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, before.rlim_max});
    nn_status status = write_folder(folder, "t", "more than fits");
    setrlimit(RLIMIT_FSIZE, &before);
    cr_expect(status == NN_IO);
    expect_contains(error.message, "d/t: cannot write");
    cr_expect_str_eq(file_contents(scratch_path("d/t"), NULL), "old");
    cr_expect(entry_count(folder) == 2);
}

Test(output, leaves_nothing_after_an_interrupt)
{
    const char *parent = new_folder("d"), *path = scratch_path("d/new/dump");
    pid_t child = fork();
    if (child == 0) {
        nn_output *output;
        signal(SIGINT, SIG_DFL);
        nn_guard_unfinished();
        if (nn_output_folder(path, "run", &read_files, &output, &error) == NN_OK &&
            nn_output_put(output, "sub/t", "1", 1, &error) == NN_OK)
            raise(SIGINT);
        _exit(1);
    }
    int status;
    cr_assert(waitpid(child, &status, 0) == child);
    cr_expect(WIFSIGNALED(status) && WTERMSIG(status) == SIGINT);
    cr_expect(entry_count(parent) == 0);
}

Test(sha256, gives_the_standards_examples)
{
    const char *two_blocks = "abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq";
    char *million = memset(nn_arena_alloc(test_arena(), 1000000, 1), 'a', 1000000);
    nn_digest digests[] = {nn_sha256("abc", 3), nn_sha256(two_blocks, 56),
                           nn_sha256(million, 1000000)};
    cr_expect_str_eq(digests[0].text,
                     "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    cr_expect_str_eq(digests[1].text,
                     "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1");
    cr_expect_str_eq(digests[2].text,
                     "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");
}
