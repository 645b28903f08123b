#include "system/posix/signals.h"

#include "base/error.h"
#include "system/process.h"

#include <pthread.h>
#include <signal.h>

/* SIGBUS comes when a mapped file is cut short. */
static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXCPU, SIGBUS};
static pthread_t guarding_thread;
static void (*cleaning)(void);
static volatile sig_atomic_t companion;

static _Thread_local int holds;
static _Thread_local sigset_t before_hold;

void nn_hold_signals(void)
{
    if (holds++ > 0)
        return;
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < NN_LENGTH(ending_signals); i++)
        sigaddset(&held, ending_signals[i]);
    pthread_sigmask(SIG_BLOCK, &held, &before_hold);
}

void nn_release_signals(void)
{
    if (--holds == 0)
        pthread_sigmask(SIG_SETMASK, &before_hold, NULL);
}

void nn_stop_along(int process)
{
    companion = process;
}

static void end_on_signal(int number)
{
    if (!pthread_equal(pthread_self(), guarding_thread)) {
        pthread_kill(guarding_thread, number);
        return;
    }
    if (companion)
        kill(companion, SIGTERM);
    cleaning();
    signal(number, SIG_DFL);
    raise(number);
}

void nn_on_ending_signal(void (*clean_up)(void))
{
    cleaning = clean_up;
    guarding_thread = pthread_self();
    struct sigaction action = {.sa_handler = end_on_signal, .sa_flags = SA_RESTART}, before;
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < NN_LENGTH(ending_signals); i++)
        if (sigaction(ending_signals[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(ending_signals[i], &action, NULL);
    signal(SIGXFSZ, SIG_IGN); /* so that a file size limit is a failed write */
}
