/* nnref's own process, and its terminal. */
#ifndef NN_SYSTEM_PROCESS_H
#define NN_SYSTEM_PROCESS_H

#include <stdbool.h>
#include <stdio.h>

/* Whether the user's shell is cmd.exe or PowerShell. */
extern const bool nn_has_windows_shell;

/* A command's first call. Afterwards the standard streams take UTF-8 and change no byte, and no
 * file can take the place of one that was closed. */
void nn_prepare_streams(void);
/* Whether it is one that obeys escape sequences. */
bool nn_is_terminal(FILE *stream);

unsigned long nn_process_number(void);
/* The most that the process has had resident so far, or 0 where the system does not tell. */
size_t nn_peak_memory(void);

/* From now on a signal that ends the process, such as Ctrl-C, first stops the program that it runs
 * and calls clean_up. That never happens while the calling thread holds signals. */
void nn_on_ending_signal(void (*clean_up)(void));
/* They may be nested. */
void nn_hold_signals(void);
void nn_release_signals(void);

#endif
