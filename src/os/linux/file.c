#define _GNU_SOURCE
#include "os/file.h"

#include "os/linux/times.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char bl_platform[] = "linux";

bool bl_file_open(bl_file *file, const char *path, bl_error *error) {
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return bl_fail(error, "cannot read %s: %s", path, strerror(errno));
    struct stat status = {0};
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(descriptor);
        return bl_fail(error, "cannot read %s: %s", path,
                       S_ISDIR(status.st_mode) ? "this is a folder; name a file in it"
                                               : "not a regular file; save it to one first");
    }
    *file = (bl_file){.handle = descriptor, .size = (uint64_t)status.st_size};
    return true;
}

void bl_file_close(bl_file *file) {
    close((int)file->handle);
}

size_t bl_file_read(const bl_file *file, uint64_t offset, void *into, size_t size) {
    size_t done = 0;
    while (done < size) {
        ssize_t got =
            pread((int)file->handle, (char *)into + done, size - done, (off_t)(offset + done));
        if (got < 0 && errno == EINTR) continue;
        if (got <= 0) break;
        done += (size_t)got;
    }
    return done;
}

bool bl_file_replace(const char *from, const char *to, bl_error *error) {
    struct stat old;
    if (stat(to, &old) == 0) chmod(from, old.st_mode & 0777);
    return rename(from, to) == 0 || bl_fail(error, "%s", strerror(errno));
}

static void write_out(const char *path, int advice) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return;
    fdatasync(descriptor);
    posix_fadvise(descriptor, 0, 0, advice);
    close(descriptor);
}

void bl_file_sync(const char *path) {
    write_out(path, POSIX_FADV_NORMAL);
}

/* Pages that have yet to be written would stay in the cache. */
void bl_file_uncache(const char *path) {
    write_out(path, POSIX_FADV_DONTNEED);
}

char *bl_file_resolve(const char *path) {
    return realpath(path, NULL);
}

char *bl_file_executable(void) {
    return bl_file_resolve("/proc/self/exe");
}

bl_stamp bl_file_stamp(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) return (bl_stamp){0};
    if (!S_ISREG(status.st_mode) && path[strlen(path) - 1] != '/') return (bl_stamp){.exists = 1};
    return (bl_stamp){
        .exists = 1,
        .id = (int64_t)status.st_ino,
        .size = status.st_size,
        .written_ns = bl_timespec_ns(status.st_mtim),
        .changed_ns = bl_timespec_ns(status.st_ctim),
    };
}
