#define _GNU_SOURCE
#include "record/linux/priority.h"

#include "os/thread.h"

#include <sched.h>
#include <signal.h>
#include <sys/time.h>

static void yield(int number) {
    (void)number;
    sched_yield(); // NOLINT(bugprone-signal-handler,cert-sig30-c): it is a bare system call
}

/* Even such a process gets a turn now and then while others are ready, and keeps it until the
 * scheduler's next tick, which can be longer than a frame. So this one ends its turns itself. */
void bl_run_when_idle(pid_t pid) {
    static const struct timeval turn = {.tv_usec = 250};
    sched_setscheduler(pid, SCHED_IDLE, &(struct sched_param){0});
    if (pid) return;
    bl_thread_work_alone(); /* only one thread gets the signal */
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = yield, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){turn, turn}, NULL);
}
