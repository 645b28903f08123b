/* Windows' part of base/os.c, and what system/windows shares with it. It is free of windows.h. */
#ifndef NN_BASE_WINDOWS_OS_H
#define NN_BASE_WINDOWS_OS_H

#include "base/os.h"

#include <stdio.h>

/* These return NULL or false on failure, and set errno. Free the wide texts. */

wchar_t *nn_windows_text(const char *text);
/* A UTF-8 path in the form that has no limit of 260 characters: absolute, after \\?\. Of the
 * devices' names only NUL means the device, so that a file such as aux.raw can be read. */
wchar_t *nn_windows_path(const char *path);

/* A binary stream that does not keep others from renaming or removing the file. `creation` is
 * CreateFile's; all but OPEN_EXISTING are for writing. */
FILE *nn_windows_stream(const char *path, unsigned long creation);
FILE *nn_windows_open(const char *path);
bool nn_windows_map(FILE *file, nn_mapping *mapping);
void nn_windows_unmap(const nn_mapping *mapping);

/* Sets errno from GetLastError, and returns false. */
bool nn_windows_fail(void);
/* strerror, with better words for what is particular to Windows. */
const char *nn_windows_failure(int number);

#endif
