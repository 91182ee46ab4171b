/* The truth about a workload: a plain loop, with nothing of benchlab in it but the hooks'
 * signature. Built with -DRUN=hook and perhaps -DSETUP=hook; or with neither, to run the command in
 * its arguments. It prints the mean wall time of an operation in ns, after a warm-up. */
#define _GNU_SOURCE
#include "benchlab.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef RUN
bl_hook RUN;
#else
#define RUN run_command

static int64_t run_command(bl_case *c) {
    char **words = c->data;
    posix_spawn_file_actions_t quietly;
    posix_spawn_file_actions_init(&quietly);
    posix_spawn_file_actions_addopen(&quietly, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    for (uint64_t op = 0; op < c->n; op++) {
        pid_t child;
        if (posix_spawnp(&child, words[0], &quietly, NULL, words, environ)) exit(1);
        waitpid(child, NULL, 0);
    }
    posix_spawn_file_actions_destroy(&quietly);
    return 0;
}
#endif

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double loop(bl_case *c, double length_ns) {
    double began = now_ns(), spent = 0, operations = 0;
    for (c->n = 1; spent < length_ns; c->n *= spent < length_ns / 500 ? 2 : 1) {
        RUN(c);
        operations += (double)c->n;
        spent = now_ns() - began;
    }
    return spent / operations;
}

int main(int argc, char **argv) {
    (void)argc;
    bl_case c = {.struct_size = sizeof c, .n = 1, .data = argv + 1, .seed = 1};
#ifdef SETUP
    extern bl_hook SETUP;
    SETUP(&c);
#endif
    loop(&c, 2e8);
    printf("%f\n", loop(&c, 6e8));
    return c.error != NULL;
}
