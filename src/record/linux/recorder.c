#define _GNU_SOURCE
#include "record/recorder.h"

#include "os/linux/signals.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/fanotify.h>
#include <sys/statvfs.h>
#include <unistd.h>

bool bl_is_elevated(void) {
    return geteuid() == 0;
}

int64_t bl_free_bytes(const char *folder) {
    struct statvfs disk;
    return statvfs(folder, &disk) == 0 ? (int64_t)(disk.f_bavail * disk.f_frsize) : -1;
}

static volatile sig_atomic_t requested;

static void note_request(int number) {
    (void)number;
    requested = true;
}

void bl_stop_defer(bool on) {
    struct sigaction action = {.sa_handler = on ? note_request : bl_signal_end,
                               .sa_flags = SA_RESTART};
    if (on) requested = false;
    sigaction(SIGINT, &action, NULL);
    bl_terminations_handle(action.sa_handler, SA_RESTART);
}

bool bl_stop_requested(void) {
    return requested;
}

bool bl_pause(int milliseconds, bool for_enter) {
    static bool input_ended;
    /* Reading the terminal from the background would stop this process. */
    bool may_read = !input_ended && (!isatty(STDIN_FILENO) || tcgetpgrp(STDIN_FILENO) == getpgrp());
    struct pollfd input = {for_enter && may_read ? STDIN_FILENO : -1, POLLIN, 0};
    if (poll(&input, 1, milliseconds) <= 0) return false;
    char typed[256];
    ssize_t length = read(STDIN_FILENO, typed, sizeof typed);
    input_ended = length <= 0;
    return !input_ended && memchr(typed, '\n', (size_t)length);
}

int bl_open_watch_start(void) {
    return fanotify_init(FAN_CLASS_NOTIF | FAN_CLOEXEC | FAN_NONBLOCK,
                         O_RDONLY | O_LARGEFILE | O_CLOEXEC | O_NONBLOCK);
}

bool bl_open_watch_add(int watch, const char *folder) {
    return fanotify_mark(watch, FAN_MARK_ADD | FAN_MARK_FILESYSTEM, FAN_OPEN, AT_FDCWD, folder) ==
           0;
}

/* It ends after a bounded number of reads, however fast files are being opened. */
void bl_open_watch_each(int watch, void (*visit)(void *context, int descriptor), void *context) {
    enum { EVENTS_A_READ = 128, MOST_READS = 128 };
    struct fanotify_event_metadata events[EVENTS_A_READ];
    for (int reads = 0; reads < MOST_READS; reads++) {
        ssize_t size = read(watch, events, sizeof events);
        if (size <= 0) return;
        for (const struct fanotify_event_metadata *event = events; FAN_EVENT_OK(event, size);
             event = FAN_EVENT_NEXT(event, size)) {
            if (event->fd < 0) continue;
            visit(context, event->fd);
            close(event->fd);
        }
    }
}

void bl_open_watch_stop(int watch) {
    close(watch);
}
