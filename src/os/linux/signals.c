#define _GNU_SOURCE
#include "os/linux/signals.h"

#include "os/cleanup.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

enum { MOST_CHILDREN = 64 };

static _Atomic pid_t children[MOST_CHILDREN];
static bool terminations_frozen;

/* A copy of this process that a module has forked has our handlers, but nothing to clean up. */
static pid_t owner;

void bl_signal_handle(int number, void (*handler)(int), int flags) {
    struct sigaction old, action = {.sa_handler = handler, .sa_flags = flags};
    owner = getpid();
    sigfillset(&action.sa_mask);
    if (sigaction(number, NULL, &old) == 0 && old.sa_handler != SIG_IGN)
        sigaction(number, &action, NULL);
}

void bl_terminations_handle(void (*handler)(int), int flags) {
    if (terminations_frozen) return;
    bl_signal_handle(SIGTERM, handler, flags);
    bl_signal_handle(SIGHUP, handler, flags);
}

void bl_terminations_freeze(void) {
    terminations_frozen = true;
}

void bl_signal_end(int number) {
    if (getpid() == owner) {
        for (int i = 0; i < MOST_CHILDREN; i++) {
            pid_t target = children[i];
            if (target) kill(target, number);
        }
        bl_cleanup_run();
    }
    signal(number, SIG_DFL);
    raise(number);
}

static void replace_child(pid_t from, pid_t to) {
    int i = 0;
    while (i < MOST_CHILDREN && children[i] != from) i++;
    if (i < MOST_CHILDREN) children[i] = to;
}

void bl_child_add(pid_t target) {
    replace_child(0, target);
}

void bl_child_forget(pid_t target) {
    replace_child(target, 0);
}
