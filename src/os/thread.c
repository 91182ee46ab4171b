#include "os/thread.h"

typedef struct {
    bl_task *task;
    void *job;
    size_t count;
    atomic_size_t next_item;
    atomic_int last_worker; /* the number given to the latest thread that was started */
    atomic_bool failed;
} work_queue;

/* Takes items and does them, until none is left or one has failed. */
static void drain(work_queue *queue, int worker) {
    for (size_t item; !queue->failed && (item = queue->next_item++) < queue->count;)
        if (!queue->task(queue->job, worker, item)) queue->failed = true;
}

static void run_worker(void *pointer) {
    work_queue *queue = pointer;
    drain(queue, ++queue->last_worker);
}

static bool works_alone;

void bl_thread_work_alone(void) {
    works_alone = true;
}

bool bl_thread_run(bl_task *task, void *job, size_t count, int workers) {
    work_queue queue = {.task = task, .job = job, .count = count};
    bl_thread threads[BL_MOST_WORKERS];
    int started = 0;
    if (works_alone) workers = 1;
    while ((size_t)started + 1 < count && started + 1 < workers && started < BL_MOST_WORKERS &&
           bl_thread_start(&threads[started], run_worker, &queue))
        started++;
    drain(&queue, 0);
    while (started) bl_thread_join(&threads[--started]);
    return !queue.failed;
}

void bl_lock_acquire(bl_lock *lock) {
    for (int tries = 0; *lock || atomic_exchange_explicit(lock, true, memory_order_acquire);
         tries++)
        if (tries > 1000) bl_thread_yield();
}
