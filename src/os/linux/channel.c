#define _GNU_SOURCE
#include "os/channel.h"

#include "os/linux/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

bool bl_channel_open(bl_channel *ours, FILE **theirs, bl_error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return bl_fail(error, "cannot open a channel to a worker: %s", strerror(errno));
    *theirs = fdopen(ends[1], "r");
    if (!*theirs) {
        close(ends[0]);
        close(ends[1]);
        return bl_out_of_memory(error);
    }
    ours->handle = ends[0];
    return true;
}

/* A group with our id exists only if we lead it, so this cannot reach other processes. */
static void end_group(int number) {
    (void)number;
    kill(-getpid(), SIGKILL);
    _exit(2);
}

bool bl_channel_adopt(bl_channel *channel, bl_error *error) {
    struct stat status;
    if (fstat(STDIN_FILENO, &status) != 0 || !S_ISSOCK(status.st_mode))
        return bl_fail(error, "only benchlab itself starts workers");
    channel->handle = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
    if (channel->handle < 0 || !freopen("/dev/null", "r", stdin))
        return bl_fail(error, "%s", strerror(errno));
    /* The parent stops a worker with SIGINT. SIGTERM from anyone else must end it, as a failure. */
    bl_terminations_handle(SIG_DFL, 0);
    bl_terminations_freeze();
    sigaction(SIGHUP, &(struct sigaction){.sa_handler = end_group}, NULL);
    prctl(PR_SET_PDEATHSIG, SIGHUP);
    return true;
}

bool bl_channel_write(const bl_channel *channel, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t sent =
            send((int)channel->handle, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR) return false;
        if (sent > 0) done += (size_t)sent;
    }
    return true;
}

bool bl_channel_read(const bl_channel *channel, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t got = read((int)channel->handle, (char *)bytes + done, size - done);
        if (got == 0 || (got < 0 && errno != EINTR)) return false;
        if (got > 0) done += (size_t)got;
    }
    return true;
}

bool bl_channel_wait(const bl_channel *channel, int64_t timeout_ns) {
    struct pollfd wanted = {.fd = (int)channel->handle, .events = POLLIN};
    struct timespec timeout = {timeout_ns / 1000000000, timeout_ns % 1000000000};
    return ppoll(&wanted, 1, &timeout, NULL) > 0;
}

void bl_channel_close(bl_channel *channel) {
    close((int)channel->handle);
}
