#include "system/program.h"

#include "system/files.h"
#include "system/paths.h"
#include "system/printed.h"
#include "system/process.h"
#include "system/windows/command_line.h"

#include <io.h>

enum { PIPE_BYTES = 1 << 16 };

typedef struct {
    const nn_program *program;
    nn_ending *ending;
    HANDLE streams[3]; /* the program's ends, which it inherits */
    HANDLE feed, feeder, log;
    HANDLE job; /* it and all that it starts, which end when this is closed */
    PROCESS_INFORMATION process;
} child;

static void close_handle(HANDLE *handle)
{
    if (*handle)
        CloseHandle(*handle);
    *handle = NULL;
}

static HANDLE inheritable(HANDLE handle)
{
    HANDLE copy, self = GetCurrentProcess();
    bool is_copied = handle && handle != INVALID_HANDLE_VALUE &&
                     DuplicateHandle(self, handle, self, &copy, 0, TRUE, DUPLICATE_SAME_ACCESS);
    return is_copied ? copy : NULL;
}

static HANDLE inheritable_file(FILE *file)
{
    if (!file)
        return NULL;
    HANDLE copy = inheritable((HANDLE)_get_osfhandle(_fileno(file)));
    fclose(file);
    return copy;
}

static HANDLE inheritable_pipe(HANDLE *ours, bool we_write)
{
    HANDLE theirs;
    if (!CreatePipe(we_write ? &theirs : ours, we_write ? ours : &theirs, NULL, PIPE_BYTES))
        return nn_windows_fail(), NULL;
    HANDLE copy = inheritable(theirs);
    CloseHandle(theirs);
    return copy;
}

static bool open_streams(child *c)
{
    const nn_program *p = c->program;
    HANDLE *s = c->streams;
    s[0] = p->input.bytes
               ? inheritable_pipe(&c->feed, true)
               : inheritable_file(nn_windows_open(p->input_file ? p->input_file : nn_null_device));
    s[2] = p->timeout > 0 ? inheritable_pipe(&c->log, false)
                          : inheritable(GetStdHandle(STD_ERROR_HANDLE));
    s[1] = p->output ? inheritable_file(nn_create_file(p->output, false))
                     : inheritable(p->timeout > 0 ? s[2] : GetStdHandle(STD_OUTPUT_HANDLE));
    return s[0] && (s[1] || !p->output) && (s[2] || p->timeout <= 0);
}

static void set_fate(HANDLE job, DWORD kills)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {0};
    limits.BasicLimitInformation.LimitFlags = kills | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
    SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
}

/* A pipe's writer blocks, so it has a thread. */
static DWORD WINAPI feed(void *argument)
{
    const child *c = argument;
    const nn_mapping *input = &c->program->input;
    DWORD count;
    for (size_t fed = 0; fed < input->size; fed += count) {
        count = input->size - fed < PIPE_BYTES ? (DWORD)(input->size - fed) : PIPE_BYTES;
        if (!WriteFile(c->feed, input->bytes + fed, count, &count, NULL))
            break;
    }
    return 0;
}

static nn_status start(child *c, nn_arena *arena, nn_error *error)
{
    const nn_program *p = c->program;
    nn_command_line command;
    NN_TRY(nn_make_command_line(p->words, &command, arena, error));
    const wchar_t *folder = p->folder ? nn_wide(arena, nn_native_path(arena, p->folder)) : NULL;
    if ((p->folder && !folder) || !open_streams(c))
        return nn_fail(error, NN_IO, "%s", nn_why());
    STARTUPINFOW how = {sizeof how, .dwFlags = STARTF_USESTDHANDLES, .hStdInput = c->streams[0],
                        .hStdOutput = c->streams[1], .hStdError = c->streams[2]};
    DWORD flags = CREATE_SUSPENDED | (p->timeout > 0 ? CREATE_NEW_PROCESS_GROUP : 0) |
                  (GetConsoleCP() ? 0 : CREATE_NO_WINDOW);
    if (!CreateProcessW(command.file, command.line, NULL, NULL, TRUE, flags, NULL, folder, &how,
                        &c->process))
        return nn_windows_fail(), nn_fail(error, NN_IO, "%s", nn_why());
    c->job = CreateJobObjectW(NULL, NULL);
    set_fate(c->job, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE);
    AssignProcessToJobObject(c->job, c->process.hProcess);
    ResumeThread(c->process.hThread);
    if (c->feed && !(c->feeder = CreateThread(NULL, 0, feed, c, 0, NULL)))
        return nn_out_of_memory(error);
    return NN_OK;
}

static bool read_log(child *c)
{
    char bytes[NN_MOST_PRINTED];
    DWORD count = 0;
    if (!c->log || !PeekNamedPipe(c->log, NULL, 0, NULL, &count, NULL) || count == 0 ||
        !ReadFile(c->log, bytes, count < sizeof bytes ? count : sizeof bytes, &count, NULL))
        return false;
    nn_keep_printed(c->ending, bytes, count);
    return true;
}

static bool ends_within(child *c, double seconds)
{
    uint64_t began = nn_now_ns();
    while (WaitForSingleObject(c->process.hProcess, read_log(c) ? 0 : NN_POLL_MS) == WAIT_TIMEOUT)
        if (seconds > 0 && (double)(nn_now_ns() - began) > seconds * 1e9)
            return false;
    return true;
}

/* The errors of NTSTATUS, without the bit that marks a program's own, as exit(-1) has it. */
static bool is_exception(DWORD code)
{
    return code >> 28 == 0xc || code == (DWORD)STATUS_BREAKPOINT;
}

static void wait_for_end(child *c)
{
    DWORD code = 0;
    if (ends_within(c, c->program->timeout)) {
        GetExitCodeProcess(c->process.hProcess, &code);
        c->ending->how = is_exception(code) ? NN_SIGNALLED : NN_EXITED;
        c->ending->code = (int)code;
        set_fate(c->job, 0); /* a server that it started, as adb does, stays */
    } else {
        c->ending->how = NN_TIMED_OUT;
        if (GetConsoleCP() && GenerateConsoleCtrlEvent(CTRL_BREAK_EVENT, c->process.dwProcessId))
            ends_within(c, NN_GRACE_SECONDS);
        TerminateJobObject(c->job, 1);
        TerminateProcess(c->process.hProcess, 1);
        ends_within(c, NN_GRACE_SECONDS);
    }
    for (int k = 0; k < NN_READS_IN_A_FULL_PIPE && read_log(c);)
        k++;
}

nn_status nn_run_program(const nn_program *program, nn_ending *ending, nn_error *error)
{
    child c = {program, ending};
    nn_arena arena = {0};
    *ending = (nn_ending){0};
    nn_hold_signals();
    nn_status status = start(&c, &arena, error);
    nn_release_signals();
    nn_arena_free(&arena);
    for (size_t k = 0; k < NN_LENGTH(c.streams); k++)
        close_handle(&c.streams[k]);
    if (status == NN_OK)
        wait_for_end(&c);
    while (c.feeder && WaitForSingleObject(c.feeder, NN_POLL_MS) == WAIT_TIMEOUT)
        CancelIoEx(c.feed, NULL);
    HANDLE rest[] = {c.feeder, c.feed, c.log, c.job, c.process.hProcess, c.process.hThread};
    for (size_t k = 0; k < NN_LENGTH(rest); k++)
        close_handle(&rest[k]);
    return status == NN_OK ? NN_OK
                           : nn_error_within(error, "%.300s: cannot start it", program->words[0]);
}

/* A signal's number comes from the shell of a board or a phone. */
void nn_describe_signal(int code, char *text, size_t room)
{
    static const struct {
        DWORD code;
        const char *name;
    } names[] = {
        {4, "Illegal instruction"},
        {6, "Aborted"},
        {7, "Bus error"},
        {8, "Floating point exception"},
        {9, "Killed"},
        {11, "Segmentation fault"},
        {15, "Terminated"},
        {0xc0000005, "Access violation"},
        {0xc000001d, "Illegal instruction"},
        {0xc0000094, "Division by zero"},
        {0xc00000fd, "Stack overflow"},
        {0xc0000135, "A DLL was not found"},
        {0xc0000139, "A DLL lacks a function"},
        {0xc0000374, "Heap corruption"},
        {0xc0000409, "Aborted"},
    };
    int length = snprintf(text, room, code < 0 ? "exception 0x%08X" : "signal %u", (unsigned)code);
    for (size_t k = 0; k < NN_LENGTH(names) && (size_t)length < room; k++)
        if (names[k].code == (DWORD)code)
            snprintf(text + length, room - (size_t)length, " (%s)", names[k].name);
}
