/* How the threads of bl_thread_run share out its items, on any platform. */
#ifndef BL_OS_WORKSHOP_H
#define BL_OS_WORKSHOP_H

#include "os/thread.h"

typedef struct {
    bl_task *task;
    void *job;
    size_t count;
    atomic_size_t next_item;
    atomic_int next_worker;
    atomic_bool failed;
} bl_workshop;

/* Whether to start another thread, when `started` run besides the caller. */
static inline bool bl_workshop_needs_more(const bl_workshop *crew, size_t started, int workers) {
    return started + 1 < crew->count && started + 1 < (size_t)workers && started < BL_MOST_WORKERS;
}

static inline void bl_workshop_work(bl_workshop *crew, int worker) {
    for (size_t item; !crew->failed && (item = crew->next_item++) < crew->count;)
        if (!crew->task(crew->job, worker, item)) crew->failed = true;
}

/* The whole life of a thread that was started. */
static inline void bl_workshop_help(bl_workshop *crew) {
    bl_workshop_work(crew, ++crew->next_worker);
}

#endif
