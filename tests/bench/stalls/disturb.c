/* Stalls a game from outside. Usage: disturb KIND PID NANOSECONDS [CGROUP]
 *
 * stop and debugger hold it; freeze and throttle use CGROUP, a folder that the game is in. rivals
 * and load spin on the game's CPUs, with many threads or with one for each. They join CGROUP if it
 * is given, since the scheduler shares a CPU out among groups before it does among threads. */
#define _GNU_SOURCE
#include "requests.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static pid_t game;
static struct timespec length;

static void check(bool ok, const char *what) {
    if (ok) return;
    perror(what);
    exit(1);
}

static void stop(void) {
    check(kill(game, SIGSTOP) == 0, "SIGSTOP");
    nanosleep(&length, NULL);
    kill(game, SIGCONT);
}

static void debug(void) {
    check(ptrace(PTRACE_SEIZE, game, 0, 0) == 0 && ptrace(PTRACE_INTERRUPT, game, 0, 0) == 0,
          "ptrace");
    waitpid(game, NULL, __WALL);
    nanosleep(&length, NULL);
    ptrace(PTRACE_DETACH, game, 0, 0);
}

static bool set(const char *name, const char *value) {
    FILE *file = fopen(name, "r+");
    return file && fputs(value, file) >= 0 && fclose(file) == 0;
}

static void freeze(void) {
    check(set("cgroup.freeze", "1"), "cgroup.freeze");
    nanosleep(&length, NULL);
    set("cgroup.freeze", "0");
}

/* A millisecond of CPU time in a second, under either version of cgroups. */
static void throttle(void) {
    check(set("cpu.max", "1000 1000000") ||
              (set("cpu.cfs_period_us", "1000000") && set("cpu.cfs_quota_us", "1000")),
          "the quota");
    nanosleep(&length, NULL);
    check(set("cpu.max", "max") || set("cpu.cfs_quota_us", "-1"), "lifting the quota");
}

static pthread_barrier_t all_made;

static void *spin(void *unused) {
    pthread_barrier_wait(&all_made);
    for (;;) compute();
    return unused;
}

static void compete(const char *name, int each_cpu) {
    cpu_set_t cpus;
    pthread_attr_t pinned;
    check(sched_getaffinity(game, sizeof cpus, &cpus) == 0, "sched_getaffinity");
    pthread_attr_init(&pinned);
    pthread_attr_setaffinity_np(&pinned, sizeof cpus, &cpus);
    prctl(PR_SET_NAME, name);
    set("cgroup.procs", "0");
    int count = each_cpu * CPU_COUNT(&cpus);
    pthread_barrier_init(&all_made, NULL, (unsigned)count + 1);
    for (int i = 0; i < count; i++) pthread_create(&(pthread_t){0}, &pinned, spin, NULL);
    pthread_barrier_wait(&all_made);
    nanosleep(&length, NULL);
}

int main(int count, char **arguments) {
    if (count < 4) return fputs("Usage: disturb KIND PID NANOSECONDS [CGROUP]\n", stderr), 2;
    const char *kind = arguments[1];
    long long nanoseconds = strtoll(arguments[3], NULL, 10);
    game = (pid_t)strtol(arguments[2], NULL, 10);
    length = (struct timespec){nanoseconds / 1000000000, nanoseconds % 1000000000};
    if (count > 4) check(chdir(arguments[4]) == 0, arguments[4]);
    if (strcmp(kind, "stop") == 0) stop();
    if (strcmp(kind, "debugger") == 0) debug();
    if (strcmp(kind, "freeze") == 0) freeze();
    if (strcmp(kind, "throttle") == 0) throttle();
    if (strcmp(kind, "rivals") == 0) compete(kind, 32);
    if (strcmp(kind, "load") == 0) compete(kind, 1);
    return 0;
}
