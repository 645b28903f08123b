/* The commands' threads, behind the library's parallel_for. */
#include "cli/cli.h"

#include <pthreadpool.h>

enum { MOST_THREADS = 1024 };

static void parallel_for(void *pool, void (*task)(void *, size_t), void *argument, size_t count)
{
    pthreadpool_parallelize_1d(pool, task, argument, count, 0);
}

static void destroy_pool(void *pool)
{
    pthreadpool_destroy(pool);
}

nn_status nn_cli_start_threads(nn_cli *cli)
{
    int64_t threads = 1;
    NN_TRY(nn_flag_integer(cli, "threads", 1, MOST_THREADS, &threads));
    if (cli->workers.parallel_for || threads == 1)
        return NN_OK;
    pthreadpool_t pool = pthreadpool_create((size_t)threads);
    if (!pool)
        return nn_fail(cli->error, NN_NO_MEMORY, "%lld threads could not be started",
                       (long long)threads);
    cli->workers = (nn_workers){parallel_for, pool, (size_t)threads};
    return nn_cli_defer(cli, destroy_pool, pool);
}
