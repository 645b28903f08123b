/* How a job tells its caller what it meets on the way. Jobs never print. */
#ifndef NN_JOBS_LISTENER_H
#define NN_JOBS_LISTENER_H

#include "base/error.h"

#include <stddef.h>

/* A NULL listener, or a NULL function, hears nothing. */
typedef struct {
    /* Something that does not stop the job, such as a file that was skipped. */
    void (*note)(void *context, const char *text);
    /* The last call has `done` equal to `count`, unless the job fails. `what` is like "inputs". */
    void (*progress)(void *context, const char *what, size_t done, size_t count);
    void *context;
} nn_listener;

void nn_note(const nn_listener *listener, const char *format, ...) NN_PRINTF(2, 3);
void nn_note_progress(const nn_listener *listener, const char *what, size_t done, size_t count);

#endif
