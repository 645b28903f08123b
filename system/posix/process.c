#include "system/process.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const bool nn_has_windows_shell = false;

/* After `2>&-` the next file to be opened would become stderr, and get the messages. Writes to a
 * stream that was closed still fail. */
void nn_prepare_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_RDONLY);
}

bool nn_is_terminal(FILE *stream)
{
    return isatty(fileno(stream));
}

unsigned long nn_process_number(void)
{
    return (unsigned long)getpid();
}

/* getrusage would count what the parent held before it started nnref. */
size_t nn_peak_memory(void)
{
    static const char key[] = "VmHWM:";
    size_t bytes = 0;
    char line[128];
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        return 0;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, key, strlen(key)) == 0)
            bytes = (size_t)strtoull(line + strlen(key), NULL, 10) << 10;
    fclose(status);
    return bytes;
}
