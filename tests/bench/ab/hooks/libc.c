/* Workloads that spend their time in the C library and the kernel. */
#define _GNU_SOURCE
#include "inputs.h"

#include <fcntl.h>
#include <poll.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

BL_EXPORT bl_hook sort, churn, call_system, nap, nap_with_stalls, poll_and_format,
    format_with_stalls, compile_pattern, match_with_stalls;

static int ascending(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

static void sort_random(uint32_t *keys, size_t count) {
    for (size_t i = 0; i < count; i++) keys[i] = next_random();
    qsort(keys, count, sizeof *keys, ascending);
    BL_KEEP(keys[0]);
}

BL_EXPORT int64_t sort(bl_case *c) {
    uint32_t keys[32];
    for (uint64_t left = c->n * WORK; left; left--) sort_random(keys, 32);
    return 0;
}

/* The first operations find the slots empty, and have nothing to free. */
BL_EXPORT int64_t churn(bl_case *c) {
    enum { SLOTS = 20000 };
    static char *blocks[SLOTS];
    for (uint64_t left = c->n * WORK; left; left--) {
        char **block = &blocks[next_random() % SLOTS];
        free(*block);
        *block = malloc(16 + next_random() % 1200);
        if (!*block) return c->error = "out of memory", 0;
        **block = 1;
    }
    return 0;
}

BL_EXPORT int64_t call_system(bl_case *c) {
    for (uint64_t left = c->n * WORK; left; left--) {
        struct stat status;
        int file = open("/dev/null", O_WRONLY);
        if (fstat(file, &status) || write(file, "x", 1) != 1 || close(file)) c->error = "failed";
    }
    return 0;
}

BL_EXPORT int64_t nap(bl_case *c) {
    for (uint64_t op = 0; op < c->n; op++)
        nanosleep(&(struct timespec){.tv_nsec = WORK * 20000L}, NULL);
    return 0;
}

/* All the extra work of the slower version is one long sleep in many. */
BL_EXPORT int64_t nap_with_stalls(bl_case *c) {
    enum { EVERY = 200 };
    static uint64_t done;
    for (uint64_t op = 0; op < c->n; op++) {
        long percent = 100 + (++done % EVERY ? 0 : EVERY * (WORK - 100L));
        nanosleep(&(struct timespec){.tv_nsec = percent * 10000L}, NULL);
    }
    return 0;
}

static void format_numbers(long count) {
    char line[64];
    while (count--) BL_KEEP(snprintf(line, sizeof line, "%.3f", next_random() / 7.0));
}

/* About half of it is a wait for input that never comes. */
BL_EXPORT int64_t poll_and_format(bl_case *c) {
    for (uint64_t op = 0; op < c->n; op++) {
        ppoll(NULL, 0, &(struct timespec){.tv_nsec = WORK * 10000L}, NULL);
        format_numbers(WORK * 30L);
    }
    return 0;
}

/* All the work beyond 100 is saved up, and done at once in one operation of 2,000. */
BL_EXPORT int64_t format_with_stalls(bl_case *c) {
    enum { EVERY = 2000 };
    static uint64_t done;
    for (uint64_t op = 0; op < c->n; op++)
        format_numbers(100 + (++done % EVERY ? 0 : EVERY * (WORK - 100L)));
    return 0;
}

static regex_t pattern;

BL_EXPORT int64_t compile_pattern(bl_case *c) {
    if (regcomp(&pattern, "[a-z]+@[a-z]+\\.(org|net)", REG_EXTENDED | REG_NOSUB))
        c->error = "the pattern is wrong";
    return 0;
}

/* Likewise, but the stalls come at random, in one operation of 300. */
BL_EXPORT int64_t match_with_stalls(bl_case *c) {
    enum { EVERY = 300 };
    for (uint64_t op = 0; op < c->n; op++)
        for (long left = 100 + (next_random() % EVERY ? 0 : EVERY * (WORK - 100L)); left; left--)
            BL_KEEP(regexec(&pattern, "write to someone@example.org today", 0, NULL, 0));
    return 0;
}
