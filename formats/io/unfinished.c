#include "formats/io/unfinished.h"

#include "base/error.h"

#include <pthread.h>
#include <stdbool.h>
#include <unistd.h>

/* SIGBUS comes when a mapped file is cut short. */
static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXCPU, SIGBUS};
static bool is_guarding;
static pthread_t guarding_thread;
static nn_unfinished *guarded;

sigset_t nn_hold_signals(void)
{
    sigset_t held, before;
    sigemptyset(&held);
    for (size_t i = 0; i < NN_LENGTH(ending_signals); i++)
        sigaddset(&held, ending_signals[i]);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    return before;
}

void nn_release_signals(const sigset_t *before)
{
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

static void remove_all(const nn_unfinished *files)
{
    for (const nn_leftover *l = files->newest; l; l = l->older)
        if (unlink(l->path) != 0)
            rmdir(l->path);
}

void nn_unfinished_start(nn_unfinished *files)
{
    sigset_t before = nn_hold_signals();
    *files = (nn_unfinished){.next = guarded};
    if (is_guarding)
        guarded = files;
    nn_release_signals(&before);
}

void nn_unfinished_end(nn_unfinished *files)
{
    sigset_t before = nn_hold_signals();
    remove_all(files);
    nn_unfinished **link = &guarded;
    while (*link && *link != files)
        link = &(*link)->next;
    if (*link)
        *link = files->next;
    nn_release_signals(&before);
}

static void end_on_signal(int number)
{
    if (!pthread_equal(pthread_self(), guarding_thread)) {
        pthread_kill(guarding_thread, number);
        return;
    }
    for (const nn_unfinished *files = guarded; files; files = files->next) {
        if (files->process)
            kill(files->process, SIGTERM);
        remove_all(files);
    }
    signal(number, SIG_DFL);
    raise(number);
}

void nn_guard_unfinished(void)
{
    is_guarding = true;
    guarding_thread = pthread_self();
    struct sigaction action = {.sa_handler = end_on_signal, .sa_flags = SA_RESTART}, before;
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < NN_LENGTH(ending_signals); i++)
        if (sigaction(ending_signals[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(ending_signals[i], &action, NULL);
    signal(SIGXFSZ, SIG_IGN); /* so that a file size limit is a failed write */
}
