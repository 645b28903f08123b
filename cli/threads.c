/* The commands' threads, behind the library's parallel_for. */
#include "system/threads.h"
#include "cli/cli.h"

enum { MOST_THREADS = 1024 };

typedef struct {
    bool is_started;
    nn_pool *pool; /* without one, the caller does the work */
    long threads;
} crew;

static void share(void *context, void (*task)(void *, size_t), void *argument, size_t count)
{
    crew *c = context;
    if (!c->is_started)
        c->pool = nn_pool_start((size_t)nn_clamp_int(nn_spare_cores(), 1, c->threads));
    c->is_started = true;
    nn_pool_share(c->pool, task, argument, count);
}

static void dismiss(void *context)
{
    nn_pool_end(((crew *)context)->pool);
}

nn_status nn_cli_start_threads(nn_cli *cli, nn_workers *workers)
{
    bool is_named = nn_flag_given(cli, "threads");
    int64_t threads = is_named ? 1 : nn_clamp_int(nn_usable_cores(), 1, MOST_THREADS);
    NN_TRY(nn_flag_integer(cli, "threads", 1, MOST_THREADS, &threads));
    if (threads == 1)
        return NN_OK;
    crew *c;
    NN_NEW(cli->arena, cli->error, c, 1);
    *c = (crew){is_named, is_named ? nn_pool_start((size_t)threads) : NULL, (long)threads};
    if (is_named && !c->pool)
        return nn_fail(cli->error, NN_NO_MEMORY, "%ld threads could not be started", c->threads);
    *workers = (nn_workers){share, c, (size_t)threads};
    return nn_arena_defer(cli->arena, dismiss, c, cli->error);
}
