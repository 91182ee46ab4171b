/* Work on all cores. */
#ifndef BL_OS_THREAD_H
#define BL_OS_THREAD_H

#include "os/cpu.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How many CPUs this process may use. */
static inline int bl_thread_count(void) {
    int cpus[BL_MOST_CPUS];
    size_t count = bl_cpu_allowed(cpus);
    return count ? (int)count : 1;
}

/* A thread of our own. It must stay where it is until it has been joined. */
typedef struct {
    void (*run)(void *argument);
    void *argument;
    uintptr_t handle;
    unsigned long allowed[16]; /* on Linux, the CPUs that it may use */
} bl_thread;

bool bl_thread_start(bl_thread *thread, void (*run)(void *argument), void *argument);
void bl_thread_join(bl_thread *thread);
void bl_thread_yield(void);

/* Does one item of a job. `worker` is below the number of workers; 0 is the calling thread. */
typedef bool bl_task(void *job, int worker, size_t item);

/* Hands out the items 0 to count - 1 in order, and returns when all are done. Stops early and
 * returns false once a task returns false. If no thread can be started, the caller does the work.
 */
bool bl_thread_run(bl_task *task, void *job, size_t count, int workers);

/* From now on, the caller does all such work itself. */
void bl_thread_work_alone(void);

/* A spin lock. A zeroed one is unlocked. */
typedef atomic_bool bl_lock;

void bl_lock_acquire(bl_lock *lock);

static inline void bl_lock_release(bl_lock *lock) {
    atomic_store_explicit(lock, false, memory_order_release);
}

enum { BL_MOST_WORKERS = 16 };

#endif
