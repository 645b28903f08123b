/* The commands' threads, behind the library's parallel_for. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for sched_getaffinity

#include "cli/cli.h"

#include <pthreadpool.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_THREADS = 1024 };

typedef struct {
    bool is_started;
    pthreadpool_t pool; /* without one, the caller does the work */
    long threads;
} crew;

static bool read_first_line(const char *path, char *line, int room)
{
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    bool has_line = fgets(line, room, file);
    fclose(file);
    return has_line;
}

/* A pool waits for every one of its threads, so with more of them than idle cores it is many times
 * slower than none. Linux counts the threads that want a core, this one among them. */
static long cores_to_spare(void)
{
    char line[128], *slash;
    if (!read_first_line("/proc/loadavg", line, sizeof line) || !(slash = strchr(line, '/')))
        return MOST_THREADS;
    *slash = '\0';
    const char *runnable = strrchr(line, ' ');
    return sysconf(_SC_NPROCESSORS_ONLN) - (runnable ? strtol(runnable, NULL, 10) : 1) + 1;
}

static void share(void *context, void (*task)(void *, size_t), void *argument, size_t count)
{
    crew *c = context;
    if (!c->is_started)
        c->pool = pthreadpool_create((size_t)nn_clamp_int(cores_to_spare(), 1, c->threads));
    c->is_started = true;
    pthreadpool_parallelize_1d(c->pool, task, argument, count, 0);
}

static void dismiss(void *context)
{
    pthreadpool_destroy(((crew *)context)->pool);
}

/* A container's share of the processor, in whole cores; 0 if it has no limit. */
static long quota_of_cores(void)
{
    char line[64], *end;
    if (!read_first_line("/sys/fs/cgroup/cpu.max", line, sizeof line))
        return 0;
    long quota = strtol(line, &end, 10), period = strtol(end, NULL, 10);
    return quota > 0 && period > 0 ? (quota - 1) / period + 1 : 0;
}

static int64_t usable_cores(void)
{
    long cores = sysconf(_SC_NPROCESSORS_ONLN), quota = quota_of_cores();
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        cores = CPU_COUNT(&allowed);
#endif
    return nn_clamp_int(quota > 0 && quota < cores ? quota : cores, 1, MOST_THREADS);
}

nn_status nn_cli_start_threads(nn_cli *cli, nn_workers *workers)
{
    bool is_named = nn_flag_given(cli, "threads");
    int64_t threads = is_named ? 1 : usable_cores();
    NN_TRY(nn_flag_integer(cli, "threads", 1, MOST_THREADS, &threads));
    if (threads == 1)
        return NN_OK;
    crew *c;
    NN_NEW(cli->arena, cli->error, c, 1);
    *c = (crew){is_named, is_named ? pthreadpool_create((size_t)threads) : NULL, (long)threads};
    if (is_named && !c->pool)
        return nn_fail(cli->error, NN_NO_MEMORY, "%ld threads could not be started", c->threads);
    *workers = (nn_workers){share, c, (size_t)threads};
    return nn_arena_defer(cli->arena, dismiss, c, cli->error);
}
