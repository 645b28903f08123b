/* A pool of threads, and the cores that there are for it. */
#ifndef NN_SYSTEM_THREADS_H
#define NN_SYSTEM_THREADS_H

#include <stddef.h>
#include <stdint.h>

typedef struct nn_pool nn_pool;

/* The caller counts as one of the threads. NULL if they cannot be started. */
nn_pool *nn_pool_start(size_t threads);
/* Calls task(argument, i) for each i below count. With NULL for a pool, the caller does them all.
 */
void nn_pool_share(nn_pool *pool, void (*task)(void *, size_t), void *argument, size_t count);
void nn_pool_end(nn_pool *pool);

/* Those that this process may use. */
int64_t nn_usable_cores(void);
/* How many threads a pool can have just now without being slowed by other programs. */
int64_t nn_spare_cores(void);

#endif
