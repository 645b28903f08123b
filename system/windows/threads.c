/* Threads claim tasks from a counter, and the caller waits for the tasks, not for the threads. So
 * one that gets no core holds nobody up. */
#include "system/threads.h"

#include "base/os.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <windows.h>

/* Layers follow each other within microseconds, and to wake a thread takes tens of them. */
enum { SPIN_NS = 1000000, PAUSES_PER_LOOK = 64 };

struct nn_pool {
    void (*task)(void *, size_t);
    void *argument;
    size_t count;
    atomic_size_t unclaimed, unfinished, sleepers;
    atomic_bool is_ending;
    SRWLOCK lock;
    CONDITION_VARIABLE has_news;
    size_t started;
    HANDLE threads[];
};

/* The task is read after the claim, when its batch cannot end. */
static void do_tasks(nn_pool *p)
{
    for (size_t left = p->unclaimed; left > 0;) {
        if (!atomic_compare_exchange_weak(&p->unclaimed, &left, left - 1))
            continue;
        p->task(p->argument, p->count - left);
        p->unfinished--;
        left = p->unclaimed;
    }
}

static bool has_news(nn_pool *p)
{
    return p->unclaimed > 0 || p->is_ending;
}

static bool is_finished(nn_pool *p)
{
    return p->unfinished == 0;
}

static bool comes_soon(nn_pool *p, bool (*is_there)(nn_pool *))
{
    for (uint64_t began = nn_now_ns(); nn_now_ns() - began < SPIN_NS;)
        for (int k = 0; k < PAUSES_PER_LOOK; k++) {
            if (is_there(p))
                return true;
            YieldProcessor();
        }
    return false;
}

static DWORD WINAPI work(void *pool)
{
    for (nn_pool *p = pool; !p->is_ending; do_tasks(p)) {
        if (comes_soon(p, has_news))
            continue;
        AcquireSRWLockExclusive(&p->lock);
        p->sleepers++;
        while (!has_news(p))
            SleepConditionVariableSRW(&p->has_news, &p->lock, INFINITE, 0);
        p->sleepers--;
        ReleaseSRWLockExclusive(&p->lock);
    }
    return 0;
}

static void wake(nn_pool *p)
{
    if (p->sleepers == 0)
        return;
    AcquireSRWLockExclusive(&p->lock);
    WakeAllConditionVariable(&p->has_news);
    ReleaseSRWLockExclusive(&p->lock);
}

nn_pool *nn_pool_start(size_t threads)
{
    nn_pool *p = calloc(1, sizeof *p + threads * sizeof *p->threads);
    for (; p && p->started + 1 < threads; p->started++) {
        if (!(p->threads[p->started] = CreateThread(NULL, 0, work, p, 0, NULL))) {
            nn_pool_end(p);
            return NULL;
        }
    }
    return p;
}

void nn_pool_share(nn_pool *pool, void (*task)(void *, size_t), void *argument, size_t count)
{
    for (size_t i = 0; !pool && i < count; i++)
        task(argument, i);
    if (!pool)
        return;
    pool->task = task;
    pool->argument = argument;
    pool->unfinished = pool->count = count;
    pool->unclaimed = count;
    wake(pool);
    do_tasks(pool);
    while (!comes_soon(pool, is_finished))
        SwitchToThread();
}

void nn_pool_end(nn_pool *pool)
{
    if (!pool)
        return;
    pool->is_ending = true;
    wake(pool);
    for (size_t k = 0; k < pool->started; k++) {
        WaitForSingleObject(pool->threads[k], INFINITE);
        CloseHandle(pool->threads[k]);
    }
    free(pool);
}

int64_t nn_usable_cores(void)
{
    DWORD_PTR allowed = 0, all;
    GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
    return allowed ? __builtin_popcountll(allowed)
                   : (int64_t)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

int64_t nn_spare_cores(void)
{
    return INT64_MAX;
}
