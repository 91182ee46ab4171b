#define _GNU_SOURCE
#include "os/thread.h"

#include <pthread.h>
#include <sched.h>

typedef struct {
    bl_task *task;
    void *job;
    size_t count;
    atomic_size_t next_item;
    atomic_int next_worker;
    atomic_bool failed;
} workshop;

int bl_thread_count(void) {
    cpu_set_t allowed;
    /* This fails only on a machine with more CPUs than the set has bits. */
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
}

static void work(workshop *crew, int worker) {
    for (size_t item; !crew->failed && (item = crew->next_item++) < crew->count;)
        if (!crew->task(crew->job, worker, item)) crew->failed = true;
}

static void *help(void *argument) {
    workshop *crew = argument;
    work(crew, ++crew->next_worker);
    return NULL;
}

bool bl_thread_run(bl_task *task, void *job, size_t count, int workers) {
    workshop crew = {.task = task, .job = job, .count = count};
    pthread_t helpers[BL_MOST_WORKERS];
    size_t started = 0;
    while (started + 1 < count && started + 1 < (size_t)workers && started < BL_MOST_WORKERS &&
           pthread_create(&helpers[started], NULL, help, &crew) == 0)
        started++;
    work(&crew, 0);
    while (started) pthread_join(helpers[--started], NULL);
    return !crew.failed;
}

void bl_lock_acquire(bl_lock *lock) {
    for (int tries = 0; *lock || atomic_exchange_explicit(lock, true, memory_order_acquire);
         tries++)
        if (tries > 1000) sched_yield();
}
