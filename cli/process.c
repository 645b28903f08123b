/* What a command shares with its process: the terminal, and clean-up on exit. */
#include "cli/cli.h"
#include "report/text.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct nn_cleanup {
    void (*release)(void *);
    void *object;
    struct nn_cleanup *earlier;
};

nn_status nn_cli_defer(nn_cli *cli, void (*release)(void *), void *object)
{
    struct nn_cleanup *cleanup = nn_arena_alloc(cli->arena, 1, sizeof *cleanup);
    if (!cleanup) {
        release(object);
        return nn_out_of_memory(cli->error);
    }
    *cleanup = (struct nn_cleanup){release, object, cli->cleanups};
    cli->cleanups = cleanup;
    return NN_OK;
}

void nn_cli_release_all(nn_cli *cli)
{
    for (; cli->cleanups; cli->cleanups = cli->cleanups->earlier)
        cli->cleanups->release(cli->cleanups->object);
}

void nn_cli_note(const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    /* Messages quote names from users' files, which may hold escape sequences. */
    fputs("nnref: ", stderr);
    nn_print_text(stderr, message);
    fputc('\n', stderr);
}

static void show_note(void *context, const char *text)
{
    (void)context;
    nn_cli_note("%s", text);
}

const nn_listener nn_cli_listener = {show_note};

void nn_cli_occupy_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_RDONLY);
}

bool nn_cli_is_terminal(FILE *stream)
{
    const char *terminal = getenv("TERM");
    return isatty(fileno(stream)) && !(terminal && strcmp(terminal, "dumb") == 0);
}

bool nn_cli_has_colour(FILE *stream)
{
    const char *no_colour = getenv("NO_COLOR");
    return nn_cli_is_terminal(stream) && !(no_colour && no_colour[0]);
}
