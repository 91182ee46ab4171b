#define _GNU_SOURCE
#include "os/process.h"

#include "os/clock.h"
#include "os/linux/signals.h"
#include "os/linux/times.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

const char bl_null_device[] = "/dev/null";

static size_t count(const char *const *list) {
    size_t length = 0;
    while (list[length]) length++;
    return length;
}

static bool is_changed(const char *variable, const char *const *changes) {
    size_t length = strcspn(variable, "=");
    for (; *changes; changes++)
        if (strcspn(*changes, "=") == length && memcmp(*changes, variable, length) == 0)
            return true;
    return false;
}

/* The caller frees the list, but not its strings. */
static const char **changed_environment(const char *const *changes) {
    const char *const *ours = (const char *const *)environ;
    const char **list = calloc(count(ours) + count(changes) + 1, sizeof *list), **end = list;
    if (!list) return NULL;
    for (; *ours; ours++)
        if (!is_changed(*ours, changes)) *end++ = *ours;
    for (; *changes; changes++)
        if (strchr(*changes, '=')) *end++ = *changes;
    return list;
}

/* Returns an errno value. */
static int spawn(pid_t *id, const bl_launch *launch, const char *const *environment) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    FILE *streams[] = {launch->input, launch->output, launch->errors};
    for (int i = 0; i < 3; i++)
        if (streams[i]) posix_spawn_file_actions_adddup2(&actions, fileno(streams[i]), i);
    if (launch->folder) posix_spawn_file_actions_addchdir_np(&actions, launch->folder);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK |
                                              (launch->own_group ? POSIX_SPAWN_SETPGROUP : 0));

    /* A signal that ended us before the child was noted would leave it running. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    posix_spawnattr_setsigmask(&attributes, &before);
    int code = posix_spawnp(id, launch->arguments[0], &actions, &attributes,
                            (char *const *)launch->arguments, (char *const *)environment);
    if (code == 0) bl_child_add(launch->own_group ? -*id : *id);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

/* What `kill` takes to reach it. */
static pid_t target_of(const bl_process *process) {
    return (pid_t)(process->own_group ? -process->handle : process->handle);
}

bool bl_process_start(bl_process *process, const bl_launch *launch, bl_error *error) {
    const char **changed = launch->environment ? changed_environment(launch->environment) : NULL;
    if (launch->environment && !changed) return bl_out_of_memory(error);
    pid_t id;
    int code = spawn(&id, launch, changed ? changed : (const char *const *)environ);
    free(changed);

    const char *program = launch->arguments[0];
    if (code && launch->folder && access(launch->folder, X_OK) != 0)
        return bl_fail(error, "cannot run %s in %s: %s", program, launch->folder, strerror(code));
    if (code == ENOENT && !strchr(program, '/'))
        return bl_fail(error, "cannot run %s: it is not in PATH", program);
    if (code) return bl_fail(error, "cannot run %s: %s", program, strerror(code));
    *process = (bl_process){.handle = id, .id = id, .own_group = launch->own_group};
    return true;
}

static bool reap(bl_process *process, int flags) {
    int status = 0;
    struct rusage usage = {0};
    pid_t ended = wait4((pid_t)process->handle, &status, flags, &usage);
    if (ended == 0 || (ended < 0 && errno == EINTR)) return false;
    bl_process_release(process);
    process->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    process->ended_by = WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : NULL;
    process->user_ns = bl_timeval_ns(usage.ru_utime);
    process->system_ns = bl_timeval_ns(usage.ru_stime);
    process->peak_bytes = (int64_t)usage.ru_maxrss * 1024;
    return true;
}

bool bl_process_wait(bl_process *process, int64_t timeout_ns) {
    enum { FIRST_SLEEP_NS = 50000, LONGEST_SLEEP_NS = 10000000 };
    if (!process->handle) return true;
    if (timeout_ns < 0) return reap(process, 0);
    int64_t start = bl_clock_now();
    for (long sleep_ns = FIRST_SLEEP_NS; !reap(process, WNOHANG);
         sleep_ns += sleep_ns < LONGEST_SLEEP_NS ? sleep_ns : 0) {
        if (bl_clock_now() - start >= timeout_ns) return false;
        if (nanosleep(&(struct timespec){.tv_nsec = sleep_ns}, NULL) != 0) return false;
    }
    return true;
}

static void send_signal(const bl_process *process, int number) {
    if (process->handle) kill(target_of(process), number);
}

void bl_process_interrupt(const bl_process *process) {
    send_signal(process, SIGINT);
}

void bl_process_kill(bl_process *process) {
    send_signal(process, SIGKILL);
    while (!bl_process_wait(process, BL_FOREVER)) continue;
}

void bl_process_release(bl_process *process) {
    bl_child_forget(target_of(process));
    process->handle = 0;
}

void bl_stream_divert(FILE *stream, FILE *to) {
    static int originals[3]; /* copies of the standard descriptors, 0 while not diverted */
    int descriptor = fileno(stream), *original = &originals[descriptor];
    fflush(stream);
    if (to) {
        if (!*original) *original = fcntl(descriptor, F_DUPFD_CLOEXEC, 3);
        dup2(fileno(to), descriptor);
    } else if (*original) {
        dup2(*original, descriptor);
        close(*original);
        *original = 0;
    }
}
