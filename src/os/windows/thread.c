#include "os/thread.h"

#include "os/windows/system.h"
#include "os/work_queue.h"

#include <process.h>

static unsigned __stdcall run_worker(void *pointer) {
    bl_work_queue *queue = pointer;
    bl_work_drain(queue, ++queue->last_worker);
    return 0;
}

bool bl_thread_run(bl_task *task, void *job, size_t count, int workers) {
    bl_work_queue queue = {.task = task, .job = job, .count = count};
    HANDLE threads[BL_MOST_WORKERS];
    size_t started = 0;
    while (bl_work_needs_thread(&queue, started, workers) &&
           (threads[started] =
                bl_handle((intptr_t)_beginthreadex(NULL, 0, run_worker, &queue, 0, NULL))))
        started++;
    bl_work_drain(&queue, 0);
    while (started--) {
        WaitForSingleObject(threads[started], INFINITE);
        CloseHandle(threads[started]);
    }
    return !queue.failed;
}

void bl_lock_acquire(bl_lock *lock) {
    for (int tries = 0; *lock || atomic_exchange_explicit(lock, true, memory_order_acquire);
         tries++)
        if (tries > 1000) SwitchToThread();
}
