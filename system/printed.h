/* What each system's nn_run_program shares. */
#ifndef NN_SYSTEM_PRINTED_H
#define NN_SYSTEM_PRINTED_H

#include "system/program.h"

#include <string.h>

enum {
    NN_POLL_MS = 5,
    NN_GRACE_SECONDS = 2, /* between asking a program to stop, and killing it */
    NN_MOST_PRINTED = sizeof((nn_ending *)0)->printed - 1,
    NN_READS_IN_A_FULL_PIPE = 17,
};

/* Adds up to NN_MOST_PRINTED bytes, and drops the oldest to make room. */
static inline void nn_keep_printed(nn_ending *ending, const char *bytes, size_t count)
{
    char *kept = ending->printed;
    size_t length = strlen(kept), room = NN_MOST_PRINTED - count;
    size_t staying = length < room ? length : room;
    memmove(kept, kept + length - staying, staying);
    for (size_t i = 0; i < count; i++)
        kept[staying + i] = (char)(bytes[i] ? bytes[i] : ' ');
    kept[staying + count] = '\0';
}

#endif
