/* What a command shares with its process: its standard streams. */
#include "system/process.h"
#include "base/os.h"
#include "cli/cli.h"
#include "report/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { BAR_WIDTH = 30, REDRAW_NS = 100000000 };

static struct {
    uint64_t start_ns, drawn_ns;
    size_t first, last; /* what was done at the start, and when last told */
    bool is_shown;
} bar;

static void clear_bar(void)
{
    if (bar.is_shown)
        fputs("\r\033[K", stderr);
    fflush(stderr);
    bar.is_shown = false;
}

/* Work that ends before the first redraw shows no bar. */
static void show_progress(void *context, const char *what, size_t done, size_t count)
{
    (void)context;
    uint64_t now = nn_now_ns();
    if (bar.start_ns == 0 || done < bar.last) {
        bar.drawn_ns = bar.start_ns == 0 ? now : bar.drawn_ns;
        bar.start_ns = now;
        bar.first = done;
    }
    bar.last = done;
    if (done >= count)
        clear_bar();
    if (done >= count || now - bar.drawn_ns < REDRAW_NS || !nn_cli_is_terminal(stderr))
        return;
    fprintf(stderr, "\r[%-*.*s] %zu/%zu %s", BAR_WIDTH, (int)(BAR_WIDTH * done / count),
            "##############################", done, count, what);
    double seconds = (double)(now - bar.start_ns) / 1e9;
    if (done > bar.first && seconds > 1)
        fprintf(stderr, ", %.0f s left",
                seconds / (double)(done - bar.first) * (double)(count - done));
    fputs("\033[K", stderr);
    fflush(stderr);
    bar.drawn_ns = now;
    bar.is_shown = true;
}

void nn_cli_note(const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    clear_bar();
    if (nn_is_terminal(stdout))
        fflush(stdout);
    /* Messages quote names from users' files, which may hold escape sequences. */
    fputs("nnref: ", stderr);
    nn_print_text(stderr, message);
    fputc('\n', stderr);
    fflush(stderr);
}

static void show_note(void *context, const char *text)
{
    (void)context;
    nn_cli_note("%s", text);
}

const nn_listener nn_cli_listener = {show_note, show_progress};

bool nn_cli_is_terminal(FILE *stream)
{
    const char *terminal = getenv("TERM");
    return nn_is_terminal(stream) && !(terminal && strcmp(terminal, "dumb") == 0);
}

bool nn_cli_has_colour(FILE *stream)
{
    const char *no_colour = getenv("NO_COLOR");
    return nn_cli_is_terminal(stream) && !(no_colour && no_colour[0]);
}
