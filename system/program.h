/* Runs another program, without a shell. */
#ifndef NN_SYSTEM_PROGRAM_H
#define NN_SYSTEM_PROGRAM_H

#include "base/os.h"

typedef struct {
    const char *const *words; /* they end with NULL */
    /* Its standard input, which stays open until it ends, so that it can tell when nnref is gone.
     * Without bytes it is `input_file`, or empty. */
    nn_mapping input;
    const char *output; /* a file for its standard output, or NULL */
    /* In seconds. With a limit it gets a process group of its own, which is stopped as a whole, and
     * what it prints is kept. With 0 it shares nnref's group and streams. */
    double timeout;
    const char *input_file;
    const char *folder; /* where it works, or NULL */
} nn_program;

typedef struct {
    enum { NN_EXITED, NN_SIGNALLED, NN_TIMED_OUT } how;
    int code;           /* the exit status, the signal, or on Windows the exception */
    char printed[4096]; /* the end of it */
} nn_ending;

/* It fails only if the program cannot be started. */
nn_status nn_run_program(const nn_program *program, nn_ending *ending, nn_error *error);

/* Such as "signal 11 (Segmentation fault)". */
void nn_describe_signal(int code, char *text, size_t room);

static inline bool nn_succeeded(const nn_ending *ending)
{
    return ending->how == NN_EXITED && ending->code == 0;
}

#endif
