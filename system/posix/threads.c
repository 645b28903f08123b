#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for sched_getaffinity

#include "system/threads.h"

#include <pthreadpool.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

nn_pool *nn_pool_start(size_t threads)
{
    return (nn_pool *)pthreadpool_create(threads);
}

void nn_pool_share(nn_pool *pool, void (*task)(void *, size_t), void *argument, size_t count)
{
    pthreadpool_parallelize_1d((pthreadpool_t)pool, task, argument, count, 0);
}

void nn_pool_end(nn_pool *pool)
{
    pthreadpool_destroy((pthreadpool_t)pool);
}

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
int64_t nn_spare_cores(void)
{
    char line[128], *slash;
    if (!read_first_line("/proc/loadavg", line, sizeof line) || !(slash = strchr(line, '/')))
        return INT64_MAX;
    *slash = '\0';
    const char *runnable = strrchr(line, ' ');
    return sysconf(_SC_NPROCESSORS_ONLN) - (runnable ? strtol(runnable, NULL, 10) : 1) + 1;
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

int64_t nn_usable_cores(void)
{
    long cores = sysconf(_SC_NPROCESSORS_ONLN), quota = quota_of_cores();
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        cores = CPU_COUNT(&allowed);
#endif
    return quota > 0 && quota < cores ? quota : cores;
}
