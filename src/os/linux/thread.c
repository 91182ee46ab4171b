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

typedef struct {
    bl_workshop crew;
    cpu_set_t allowed;
} launch;

static void *help(void *pointer) {
    launch *l = pointer;
    sched_setaffinity(0, sizeof l->allowed, &l->allowed);
    bl_workshop_help(&l->crew);
    return NULL;
}

/* Left to itself, the scheduler can queue a new thread behind the busy one that made it, for longer
 * than most jobs last. So it starts on another CPU, and is then free to move. */
static bool start_elsewhere(pthread_t *thread, launch *l) {
    cpu_set_t others = l->allowed;
    CPU_CLR((size_t)sched_getcpu(), &others);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (CPU_COUNT(&others)) pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
    bool started = pthread_create(thread, &attributes, help, l) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

bool bl_thread_run(bl_task *task, void *job, size_t count, int workers) {
    launch l = {.crew = {.task = task, .job = job, .count = count}};
    if (bl_workshop_needs_more(&l.crew, 0, workers))
        sched_getaffinity(0, sizeof l.allowed, &l.allowed);
    pthread_t helpers[BL_MOST_WORKERS];
    size_t started = 0;
    while (bl_workshop_needs_more(&l.crew, started, workers) &&
           start_elsewhere(&helpers[started], &l))
        started++;
    bl_workshop_work(&l.crew, 0);
    while (started) pthread_join(helpers[--started], NULL);
    return !l.crew.failed;
}

void bl_lock_acquire(bl_lock *lock) {
    for (int tries = 0; *lock || atomic_exchange_explicit(lock, true, memory_order_acquire);
         tries++)
        if (tries > 1000) sched_yield();
}
