#include "formats/io/unfinished.h"

#include "system/files.h"

static bool is_guarding;
static nn_unfinished *guarded;

static void remove_all(const nn_unfinished *files)
{
    for (const nn_leftover *l = files->newest; l; l = l->older)
        nn_remove(l->path);
}

void nn_unfinished_start(nn_unfinished *files)
{
    nn_hold_signals();
    *files = (nn_unfinished){.next = guarded};
    if (is_guarding)
        guarded = files;
    nn_release_signals();
}

void nn_unfinished_end(nn_unfinished *files)
{
    nn_hold_signals();
    remove_all(files);
    nn_unfinished **link = &guarded;
    while (*link && *link != files)
        link = &(*link)->next;
    if (*link)
        *link = files->next;
    nn_release_signals();
}

static void remove_guarded(void)
{
    for (const nn_unfinished *files = guarded; files; files = files->next)
        remove_all(files);
}

void nn_guard_unfinished(void)
{
    is_guarding = true;
    nn_on_ending_signal(remove_guarded);
}
