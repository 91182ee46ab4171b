#define _GNU_SOURCE
#include "record/hooks/log.h"

#include "os/linux/times.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { USUAL_SIZE = 32 << 20 };

static bl_present_log *ring;
static uint64_t capacity;
static _Thread_local uint32_t own_pid, own_tid;

static void forget_ids(void) {
    own_tid = 0;
}

/* A new log is given all its blocks at once: a write to a mapping on a full disk is a SIGBUS. */
static void *map_file(int file, size_t *size) {
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) return MAP_FAILED;
    *size = status.st_size ? (size_t)status.st_size : USUAL_SIZE;
    if (*size < sizeof *ring + sizeof *ring->entries ||
        (!status.st_size && posix_fallocate(file, 0, USUAL_SIZE) != 0))
        return MAP_FAILED;
    return mmap(NULL, *size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
}

static void open_log(void) {
    static const char blank[sizeof ring->magic];
    int saved = errno;
    const char *path = secure_getenv("BENCHLAB_PRESENTS");
    int file = path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0644) : -1;
    size_t size = 0;
    bl_present_log *log = file < 0 ? MAP_FAILED : map_file(file, &size);
    if (file >= 0) close(file);
    if (log != MAP_FAILED) {
        if (memcmp(log->magic, blank, sizeof blank) == 0)
            memcpy(log->magic, BL_PRESENT_LOG_MAGIC, sizeof log->magic);
        if (memcmp(log->magic, BL_PRESENT_LOG_MAGIC, sizeof log->magic) == 0 &&
            pthread_atfork(NULL, NULL, forget_ids) == 0) {
            capacity = (size - sizeof *log) / sizeof *log->entries;
            ring = log;
        } else {
            munmap(log, size);
        }
    }
    errno = saved;
}

bl_present_entry *bl_present_begin(bl_hook_api api, uint64_t swap_chain) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_log);
    if (!ring) return NULL;
    if (!own_tid) {
        own_pid = (uint32_t)getpid();
        own_tid = (uint32_t)syscall(SYS_gettid);
    }
    bl_present_entry *entry = &ring->entries[ring->count++ % capacity];
    atomic_store_explicit(&entry->start, 0, memory_order_relaxed);
    entry->end = 0;
    entry->swap_chain = swap_chain;
    entry->tid = own_tid;
    entry->pid_and_api = own_pid | (uint32_t)api << 24;
    atomic_store_explicit(&entry->start, bl_clock_ns(CLOCK_MONOTONIC), memory_order_release);
    return entry;
}

void bl_present_end(bl_present_entry *entry) {
    if (entry) entry->end = bl_clock_ns(CLOCK_MONOTONIC);
}
