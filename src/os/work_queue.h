/* How the threads of bl_thread_run share out its items, on any platform. */
#ifndef BL_OS_WORK_QUEUE_H
#define BL_OS_WORK_QUEUE_H

#include "os/thread.h"

typedef struct {
    bl_task *task;
    void *job;
    size_t count;
    atomic_size_t next_item;
    atomic_int last_worker; /* the number given to the latest thread that was started */
    atomic_bool failed;
} bl_work_queue;

/* Whether to start another thread, when `started` run besides the caller. */
static inline bool bl_work_needs_thread(const bl_work_queue *queue, size_t started, int workers) {
    return started + 1 < queue->count && started + 1 < (size_t)workers && started < BL_MOST_WORKERS;
}

/* Takes items and does them, until none is left or one has failed. */
static inline void bl_work_drain(bl_work_queue *queue, int worker) {
    for (size_t item; !queue->failed && (item = queue->next_item++) < queue->count;)
        if (!queue->task(queue->job, worker, item)) queue->failed = true;
}

#endif
