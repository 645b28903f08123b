#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for a child's working directory

#include "system/program.h"

#include "system/posix/signals.h"
#include "system/printed.h"
#include "system/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OURS, THEIRS };

typedef struct {
    const nn_program *program;
    nn_ending *ending;
    pid_t pid;
    int feed[2], log[2]; /* -1 if unused */
    size_t fed;
} child;

static void close_end(int *end)
{
    if (*end >= 0)
        close(*end);
    *end = -1;
}

static bool keep_from_child(const int ends[2])
{
    return fcntl(ends[OURS], F_SETFD, FD_CLOEXEC) == 0 &&
           fcntl(ends[THEIRS], F_SETFD, FD_CLOEXEC) == 0 &&
           fcntl(ends[OURS], F_SETFL, O_NONBLOCK) == 0;
}

/* 0, or an errno. The input is a socket, since writing to one need not raise SIGPIPE. */
static int start(child *c, const sigset_t *mask)
{
    const nn_program *p = c->program;
    if ((p->input.bytes &&
         (socketpair(AF_UNIX, SOCK_STREAM, 0, c->feed) != 0 || !keep_from_child(c->feed))) ||
        (p->timeout > 0 && (pipe(c->log) != 0 || !keep_from_child(c->log))))
        return errno;
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    if (p->input.bytes)
        posix_spawn_file_actions_adddup2(&files, c->feed[THEIRS], STDIN_FILENO);
    else
        posix_spawn_file_actions_addopen(&files, STDIN_FILENO,
                                         p->input_file ? p->input_file : "/dev/null", O_RDONLY, 0);
    for (int stream = STDOUT_FILENO; p->timeout > 0 && stream <= STDERR_FILENO; stream++)
        posix_spawn_file_actions_adddup2(&files, c->log[THEIRS], stream);
    if (p->output)
        posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, p->output,
                                         O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (p->folder)
        posix_spawn_file_actions_addchdir_np(&files, p->folder);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setflags(&attributes, p->timeout > 0
                                              ? POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP
                                              : POSIX_SPAWN_SETSIGMASK);
    int failure =
        posix_spawnp(&c->pid, p->words[0], &files, &attributes, (char *const *)p->words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

static bool read_log(child *c)
{
    char bytes[NN_MOST_PRINTED];
    ssize_t got = c->log[OURS] < 0 ? -1 : read(c->log[OURS], bytes, sizeof bytes);
    if (got == 0)
        close_end(&c->log[OURS]);
    if (got > 0)
        nn_keep_printed(c->ending, bytes, (size_t)got);
    return got > 0;
}

/* The end of the log does not tell that the program has ended: a server that it started may keep
 * the pipe open. */
static bool ends_within(child *c, double seconds, int *status)
{
    const nn_mapping *input = &c->program->input;
    for (uint64_t began = nn_now_ns(); waitpid(c->pid, status, WNOHANG) == 0;) {
        if (seconds > 0 && (double)(nn_now_ns() - began) > seconds * 1e9)
            return false;
        struct pollfd ends[] = {{c->log[OURS], POLLIN},
                                {c->fed < input->size ? c->feed[OURS] : -1, POLLOUT}};
        poll(ends, NN_LENGTH(ends), NN_POLL_MS);
        read_log(c);
        if (!ends[1].revents)
            continue;
        ssize_t sent = send(ends[1].fd, input->bytes + c->fed, input->size - c->fed, MSG_NOSIGNAL);
        c->fed = sent >= 0 ? c->fed + (size_t)sent : errno == EAGAIN ? c->fed : input->size;
    }
    return true;
}

static void wait_for_end(child *c)
{
    int status = 0;
    if (ends_within(c, c->program->timeout, &status)) {
        c->ending->how = WIFSIGNALED(status) ? NN_SIGNALLED : NN_EXITED;
        c->ending->code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
    } else {
        c->ending->how = NN_TIMED_OUT;
        kill(-c->pid, SIGTERM);
        bool has_ended = ends_within(c, NN_GRACE_SECONDS, &status);
        kill(-c->pid, SIGKILL);
        /* One that is stuck in a driver may never die. */
        if (!has_ended)
            ends_within(c, NN_GRACE_SECONDS, &status);
    }
    for (int k = 0; k < NN_READS_IN_A_FULL_PIPE && read_log(c);)
        k++;
}

nn_status nn_run_program(const nn_program *program, nn_ending *ending, nn_error *error)
{
    child c = {program, ending, .feed = {-1, -1}, .log = {-1, -1}};
    sigset_t mask;
    *ending = (nn_ending){0};
    signal(SIGCHLD, SIG_DFL); /* if it came ignored, the exit status would be lost */
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    nn_hold_signals();
    int failure = start(&c, &mask);
    nn_stop_along(failure ? 0 : program->timeout > 0 ? -c.pid : c.pid);
    nn_release_signals();
    close_end(&c.feed[THEIRS]);
    close_end(&c.log[THEIRS]);
    if (!failure)
        wait_for_end(&c);
    nn_stop_along(0);
    close_end(&c.feed[OURS]);
    close_end(&c.log[OURS]);
    return failure ? nn_fail(error, NN_IO, "%.300s: cannot start it: %s", program->words[0],
                             strerror(failure))
                   : NN_OK;
}

void nn_describe_signal(int code, char *text, size_t room)
{
    snprintf(text, room, "signal %d (%s)", code, strsignal(code));
}
