/* Workloads that share their work with a second thread. */
#define _GNU_SOURCE
#include "inputs.h"

#include <pthread.h>
#include <zlib.h>

BL_EXPORT bl_hook fork_and_join, start_pool, use_pool;

static void *checksum(void *unused) {
    static const unsigned char block[20000];
    uLong sum = 0;
    for (int i = 0; i < WORK; i++) sum = adler32(sum, block, sizeof block);
    BL_KEEP(sum);
    return unused;
}

BL_EXPORT int64_t fork_and_join(bl_case *c) {
    for (uint64_t op = 0; op < c->n; op++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, checksum, NULL)) return c->error = "no thread", 0;
        checksum(NULL);
        pthread_join(thread, NULL);
    }
    return 0;
}

static pthread_barrier_t barrier;

static void share_of_work(void) {
    static const unsigned char block[20000];
    uLong sum = 0;
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < WORK; i++) sum = crc32(sum, block, sizeof block);
    BL_KEEP(sum);
    pthread_barrier_wait(&barrier);
}

static void *serve(void *unused) {
    for (;;) share_of_work();
    return unused;
}

BL_EXPORT int64_t start_pool(bl_case *c) {
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, 2);
    if (pthread_create(&thread, NULL, serve, NULL)) c->error = "no thread";
    return 0;
}

BL_EXPORT int64_t use_pool(bl_case *c) {
    for (uint64_t op = 0; op < c->n; op++) share_of_work();
    return 0;
}
