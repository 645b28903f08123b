/* Runs another program, without a shell. This is all that the jobs ask of the system's processes.
 */
#ifndef NN_JOBS_DEVICE_PROCESS_H
#define NN_JOBS_DEVICE_PROCESS_H

#include "base/os.h"

typedef struct {
    const char *const *words; /* they end with NULL */
    /* Its standard input, which stays open until it ends, so that it can tell when nnref is gone.
     * Without bytes it is empty. */
    nn_mapping input;
    const char *output; /* a file for its standard output, or NULL */
    /* In seconds. With a limit it gets a process group of its own, which is stopped as a whole, and
     * what it prints is kept. With 0 it shares nnref's group and streams. */
    double timeout;
} nn_program;

typedef struct {
    enum { NN_EXITED, NN_SIGNALLED, NN_TIMED_OUT } how;
    int code;           /* the exit status or the signal */
    char printed[4096]; /* the end of it */
} nn_ending;

/* It fails only if the program cannot be started. */
nn_status nn_run_program(const nn_program *program, nn_ending *ending, nn_error *error);

static inline bool nn_succeeded(const nn_ending *ending)
{
    return ending->how == NN_EXITED && ending->code == 0;
}

#endif
