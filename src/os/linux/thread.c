#define _GNU_SOURCE
#include "os/thread.h"

#include "os/work_queue.h"

#include <pthread.h>
#include <sched.h>

typedef struct {
    bl_work_queue queue;
    cpu_set_t allowed;
} launch;

static void *run_worker(void *pointer) {
    launch *l = pointer;
    sched_setaffinity(0, sizeof l->allowed, &l->allowed);
    bl_work_drain(&l->queue, ++l->queue.last_worker);
    return NULL;
}

/* Left to itself, the scheduler can queue a new thread behind the busy one that made it, for longer
 * than most jobs last. So it starts on another CPU, and is then free to move. */
static bool start_on_other_cpu(pthread_t *thread, launch *l) {
    cpu_set_t others = l->allowed;
    CPU_CLR((size_t)sched_getcpu(), &others);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (CPU_COUNT(&others)) pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
    bool started = pthread_create(thread, &attributes, run_worker, l) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

bool bl_thread_run(bl_task *task, void *job, size_t count, int workers) {
    launch l = {.queue = {.task = task, .job = job, .count = count}};
    if (bl_work_needs_thread(&l.queue, 0, workers))
        sched_getaffinity(0, sizeof l.allowed, &l.allowed);
    pthread_t threads[BL_MOST_WORKERS];
    size_t started = 0;
    while (bl_work_needs_thread(&l.queue, started, workers) &&
           start_on_other_cpu(&threads[started], &l))
        started++;
    bl_work_drain(&l.queue, 0);
    while (started) pthread_join(threads[--started], NULL);
    return !l.queue.failed;
}

void bl_lock_acquire(bl_lock *lock) {
    for (int tries = 0; *lock || atomic_exchange_explicit(lock, true, memory_order_acquire);
         tries++)
        if (tries > 1000) sched_yield();
}
