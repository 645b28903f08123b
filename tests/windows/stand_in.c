/* Another program on the user's Windows machine, which does what its first word says. */
#include <stdio.h>
#include <wchar.h>
#include <windows.h>

int wmain(int count, wchar_t **words)
{
    if (wcscmp(words[1], L"crash") == 0)
        ExitProcess(EXCEPTION_ACCESS_VIOLATION); /* a real one costs Wine seconds */
    if (wcscmp(words[1], L"hang") == 0)
        Sleep(INFINITE);
    if (wcscmp(words[1], L"hold") == 0) {
        /* As Excel does, and Python's open(). */
        FILE *held = _wfopen(words[2], L"rb");
        puts(held ? "held" : "missing");
        fflush(stdout);
        return getchar() != EOF;
    }
    FILE *file = _wfopen(words[2], L"wb");
    for (int i = 3; file && i < count; i++)
        fwrite(words[i], sizeof **words, wcslen(words[i]) + 1, file);
    return 1;
}
