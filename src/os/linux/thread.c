#define _GNU_SOURCE
#include "os/thread.h"

#include "os/workshop.h"

#include <pthread.h>
#include <sched.h>

int bl_thread_count(void) {
    cpu_set_t allowed;
    /* This fails only on a machine with more CPUs than the set has bits. */
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
}

static void *help(void *crew) {
    bl_workshop_help(crew);
    return NULL;
}

bool bl_thread_run(bl_task *task, void *job, size_t count, int workers) {
    bl_workshop crew = {.task = task, .job = job, .count = count};
    pthread_t helpers[BL_MOST_WORKERS];
    size_t started = 0;
    while (bl_workshop_needs_more(&crew, started, workers) &&
           pthread_create(&helpers[started], NULL, help, &crew) == 0)
        started++;
    bl_workshop_work(&crew, 0);
    while (started) pthread_join(helpers[--started], NULL);
    return !crew.failed;
}

void bl_lock_acquire(bl_lock *lock) {
    for (int tries = 0; *lock || atomic_exchange_explicit(lock, true, memory_order_acquire);
         tries++)
        if (tries > 1000) sched_yield();
}
