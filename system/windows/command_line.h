/* Windows hands a program one line, which the program splits into words again. */
#ifndef NN_SYSTEM_WINDOWS_COMMAND_LINE_H
#define NN_SYSTEM_WINDOWS_COMMAND_LINE_H

#include "system/windows/wide.h"

typedef struct {
    wchar_t *file, *line; /* for CreateProcess */
} nn_command_line;

/* Finds the program or batch file that the first word names, and quotes the words so that it gets
 * them as they are. Errors do not name the program. */
nn_status nn_make_command_line(const char *const *words, nn_command_line *command, nn_arena *arena,
                               nn_error *error);

#endif
