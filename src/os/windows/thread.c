#include "os/thread.h"

#include "os/cpu.h"
#include "os/windows/system.h"
#include "os/workshop.h"

#include <process.h>

int bl_thread_count(void) {
    int cpus[BL_MOST_CPUS];
    size_t count = bl_cpu_allowed(cpus);
    return count ? (int)count : 1;
}

static unsigned __stdcall help(void *crew) {
    bl_workshop_help(crew);
    return 0;
}

bool bl_thread_run(bl_task *task, void *job, size_t count, int workers) {
    bl_workshop crew = {.task = task, .job = job, .count = count};
    HANDLE helpers[BL_MOST_WORKERS];
    size_t started = 0;
    while (bl_workshop_needs_more(&crew, started, workers) &&
           (helpers[started] = bl_handle((intptr_t)_beginthreadex(NULL, 0, help, &crew, 0, NULL))))
        started++;
    bl_workshop_work(&crew, 0);
    while (started--) {
        WaitForSingleObject(helpers[started], INFINITE);
        CloseHandle(helpers[started]);
    }
    return !crew.failed;
}

void bl_lock_acquire(bl_lock *lock) {
    for (int tries = 0; *lock || atomic_exchange_explicit(lock, true, memory_order_acquire);
         tries++)
        if (tries > 1000) SwitchToThread();
}
