/* Work on all cores. */
#ifndef BL_OS_THREAD_H
#define BL_OS_THREAD_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* How many CPUs this process may use. */
int bl_thread_count(void);

/* Does one item of a job. `worker` is below the number of workers; 0 is the calling thread. */
typedef bool bl_task(void *job, int worker, size_t item);

/* Hands out the items 0 to count - 1 in order, and returns when all are done. Stops early, and is
 * false, once a task is. If threads cannot be had, the caller does the work. */
bool bl_thread_run(bl_task *task, void *job, size_t count, int workers);

/* A lock for short stretches. Zeroed, it is free. */
typedef atomic_bool bl_lock;

void bl_lock_acquire(bl_lock *lock);

static inline void bl_lock_release(bl_lock *lock) {
    atomic_store_explicit(lock, false, memory_order_release);
}

enum { BL_MOST_WORKERS = 16 };

#endif
