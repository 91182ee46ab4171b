#define _GNU_SOURCE
#include "os/stamp.h"

#include <string.h>
#include <sys/stat.h>

static int64_t nanoseconds(struct timespec time) {
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

bl_stamp bl_stamp_of(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) return (bl_stamp){0};
    if (!S_ISREG(status.st_mode) && path[strlen(path) - 1] != '/') return (bl_stamp){.is_there = 1};
    return (bl_stamp){
        .is_there = 1,
        .id = (int64_t)status.st_ino,
        .size = status.st_size,
        .written_ns = nanoseconds(status.st_mtim),
        .changed_ns = nanoseconds(status.st_ctim),
    };
}
