#include "system/process.h"

#include "system/windows/wide.h"

#include <fcntl.h>
#include <io.h>
#include <psapi.h>
#include <stdlib.h>

const bool nn_has_windows_shell = true;

/* ---- The start. With -municode it is here, since main's own arguments are in a code page. ---- */

int main(int count, char **words);
int wmain(int count, wchar_t **wide);

int wmain(int count, wchar_t **wide)
{
    static nn_arena arena;
    char **words = nn_arena_alloc(&arena, (size_t)count + 1, sizeof *words);
    for (int i = 0; i < count; i++)
        if (!words || !(words[i] = nn_from_wide(&arena, wide[i])))
            return 2;
    /* A runner inherits this, so that its crash does not wait for a click. */
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    return main(count, words);
}

/* ---- The console, which outlives nnref and is left as it was. ---- */

static UINT old_code_page;
static struct {
    HANDLE handle;
    DWORD old_mode;
    bool obeys_escapes;
} consoles[2];

static void restore_console(void)
{
    fflush(stdout);
    fflush(stderr);
    for (size_t k = NN_LENGTH(consoles); k-- > 0;)
        if (consoles[k].obeys_escapes)
            SetConsoleMode(consoles[k].handle, consoles[k].old_mode);
    if (old_code_page)
        SetConsoleOutputCP(old_code_page);
}

void nn_prepare_streams(void)
{
    FILE *const streams[] = {stdout, stderr};
    SetHandleInformation(GetStdHandle(STD_INPUT_HANDLE), HANDLE_FLAG_INHERIT, 0);
    for (size_t k = 0; k < NN_LENGTH(streams); k++) {
        HANDLE handle = consoles[k].handle = GetStdHandle(k ? STD_ERROR_HANDLE : STD_OUTPUT_HANDLE);
        /* A server that a runner leaves behind would keep a pipe open for ever. */
        SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0);
        _setmode(_fileno(streams[k]), _O_BINARY);
        /* Unbuffered, printf writes a character's bytes one by one. */
        setvbuf(streams[k], NULL, _IOFBF, 1 << 16);
        if (!GetConsoleMode(handle, &consoles[k].old_mode))
            continue;
        consoles[k].obeys_escapes =
            SetConsoleMode(handle, consoles[k].old_mode | ENABLE_PROCESSED_OUTPUT |
                                       ENABLE_VIRTUAL_TERMINAL_PROCESSING);
        old_code_page = old_code_page ? old_code_page : GetConsoleOutputCP();
        SetConsoleOutputCP(CP_UTF8);
    }
    atexit(restore_console);
}

bool nn_is_terminal(FILE *stream)
{
    return (stream == stdout || stream == stderr) && consoles[stream == stderr].obeys_escapes;
}

/* ---- Ctrl-C and a closing window, which Windows reports on a new thread. ---- */

static CRITICAL_SECTION hold;
static void (*cleaning)(void);

/* It never releases the hold. The process ends when it returns, and takes a runner along. */
static BOOL WINAPI end_on_event(DWORD event)
{
    (void)event;
    EnterCriticalSection(&hold);
    _fcloseall(); /* an open file would keep its folder */
    cleaning();
    restore_console();
    return FALSE;
}

void nn_on_ending_signal(void (*clean_up)(void))
{
    InitializeCriticalSection(&hold);
    cleaning = clean_up;
    SetConsoleCtrlHandler(end_on_event, TRUE);
}

void nn_hold_signals(void)
{
    if (cleaning)
        EnterCriticalSection(&hold);
}

void nn_release_signals(void)
{
    if (cleaning)
        LeaveCriticalSection(&hold);
}

unsigned long nn_process_number(void)
{
    return GetCurrentProcessId();
}

size_t nn_peak_memory(void)
{
    PROCESS_MEMORY_COUNTERS memory;
    return GetProcessMemoryInfo(GetCurrentProcess(), &memory, sizeof memory)
               ? memory.PeakWorkingSetSize
               : 0;
}
