/* The commands' threads, behind the library's parallel_for.
 *
 * A pool waits for all of its threads, so on a busy machine it is many times slower than one
 * thread. Unless the user has named a number, the pool therefore starts only while a core is idle,
 * keeps an account of the time that it gains and loses, and rests when it has lost. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for sched_getaffinity

#include "base/os.h"
#include "cli/cli.h"

#include <pthread.h>
#include <pthreadpool.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_THREADS = 1024,
    SHORTEST_REST_NS = 2000000, /* also the first, so a short command never starts the pool */
    MOST_CREDIT_NS = 8000000,   /* so that an old gain does not excuse new losses */
    MOST_DEBT_NS = 500000,
    REST_PER_LOSS = 20,
};

typedef struct {
    pthreadpool_t pool;
    size_t threads;
    bool is_working;
    int64_t rest_ns; /* the work that the caller does alone before the pool is tried */
    int64_t balance_ns;
} crew;

typedef struct {
    void (*task)(void *, size_t);
    void *argument;
    pthread_t caller;
    uint64_t caller_ns, caller_tasks;
} timed_job;

static void run_timed_task(void *argument, size_t i)
{
    timed_job *job = argument;
    bool is_caller = pthread_equal(pthread_self(), job->caller);
    uint64_t start = is_caller ? nn_now_ns() : 0;
    job->task(job->argument, i);
    if (is_caller) {
        job->caller_ns += nn_now_ns() - start;
        job->caller_tasks++;
    }
}

/* The caller's own tasks tell how long all would have taken it. */
static void settle_account(crew *c, const timed_job *job, size_t count, int64_t spent_ns)
{
    uint64_t alone = job->caller_tasks > 0 ? job->caller_ns * count / job->caller_tasks : 0;
    c->balance_ns += (int64_t)alone - spent_ns;
    if (c->balance_ns > MOST_CREDIT_NS)
        c->balance_ns = MOST_CREDIT_NS;
    if (c->balance_ns < -MOST_DEBT_NS) {
        c->rest_ns = REST_PER_LOSS * -c->balance_ns;
        c->balance_ns = 0;
        c->is_working = false;
    }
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

/* Linux counts the runnable threads, this one among them. Elsewhere the account has to tell. */
static bool has_idle_core(void)
{
    char line[128], *slash;
    if (!read_first_line("/proc/loadavg", line, sizeof line) || !(slash = strchr(line, '/')))
        return true;
    *slash = '\0';
    const char *runnable = strrchr(line, ' ');
    return !runnable || strtol(runnable, NULL, 10) < sysconf(_SC_NPROCESSORS_ONLN);
}

static bool is_ready(crew *c)
{
    if (c->rest_ns > 0)
        return false;
    if (c->is_working)
        return true;
    c->is_working = has_idle_core() && (c->pool || (c->pool = pthreadpool_create(c->threads)));
    c->rest_ns = c->is_working ? 0 : SHORTEST_REST_NS;
    return c->is_working;
}

static void share_if_it_pays(void *context, void (*task)(void *, size_t), void *argument,
                             size_t count)
{
    crew *c = context;
    uint64_t start = nn_now_ns();
    if (is_ready(c)) {
        timed_job job = {task, argument, pthread_self()};
        pthreadpool_parallelize_1d(c->pool, run_timed_task, &job, count, 0);
        settle_account(c, &job, count, (int64_t)(nn_now_ns() - start));
        return;
    }
    for (size_t i = 0; i < count; i++)
        task(argument, i);
    c->rest_ns -= (int64_t)(nn_now_ns() - start);
}

static void share_always(void *context, void (*task)(void *, size_t), void *argument, size_t count)
{
    pthreadpool_parallelize_1d(((crew *)context)->pool, task, argument, count, 0);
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
    *c = (crew){.threads = (size_t)threads, .rest_ns = SHORTEST_REST_NS};
    if (is_named && !(c->pool = pthreadpool_create(c->threads)))
        return nn_fail(cli->error, NN_NO_MEMORY, "%zu threads could not be started", c->threads);
    *workers = (nn_workers){is_named ? share_always : share_if_it_pays, c, c->threads};
    return nn_arena_defer(cli->arena, dismiss, c, cli->error);
}
