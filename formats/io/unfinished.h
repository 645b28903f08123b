/* The files and folders of an output that is not finished, which go with it or with the process. */
#ifndef NN_FORMATS_IO_UNFINISHED_H
#define NN_FORMATS_IO_UNFINISHED_H

#include "system/process.h"

typedef struct nn_leftover {
    struct nn_leftover *older;
    const char *path;
} nn_leftover;

/* Change `newest` only while signals are held. */
typedef struct nn_unfinished {
    nn_leftover *newest;
    struct nn_unfinished *next;
} nn_unfinished;

void nn_unfinished_start(nn_unfinished *files);
/* Removes what it still lists. */
void nn_unfinished_end(nn_unfinished *files);

/* For a program that makes all its outputs on the calling thread: from now on a signal that ends
 * the process removes the unfinished ones first. */
void nn_guard_unfinished(void);

#endif
