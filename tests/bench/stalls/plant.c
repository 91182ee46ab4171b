/* A library for LD_PRELOAD that plants stalls in a game which knows nothing of it. It wraps the
 * call that BENCHLAB_STALL_CALL names, and acts on the first such call of each frame.
 * BENCHLAB_STALL_STEADY_WORK adds that many rounds of work to every frame. */
#define _GNU_SOURCE
#include "requests.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

static volatile stall_request *request;
static int64_t until;

/* A game may change its folder once it has started. */
static int folder;

__attribute__((constructor)) static void keep_folder(void) {
    folder = open(".", O_PATH | O_CLOEXEC);
}

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static void sleep_until(int64_t moment) {
    struct timespec time = {moment / 1000000000, moment % 1000000000};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL) != 0) continue;
}

static void work(void) {
    while (now() < until) compute();
}

static void oversleep(void) {
    sleep_until(until);
}

static void read_with(const char *name, int flags) {
    static _Alignas(PAGE) char buffer[PAGE];
    static int64_t count;
    int file = openat(folder, name, O_RDONLY | flags);
    while (now() < until && pread(file, buffer, PAGE, cold_offset(count++)) == PAGE) continue;
    close(file);
}

static void read_cold(void) {
    read_with("level.pak", 0);
}

static void read_directly(void) {
    read_with("music.pak", O_DIRECT);
}

static void read_mapped(void) {
    static const volatile char *data;
    static int64_t count;
    if (!data) {
        data = mmap(NULL, DATA_SIZE, PROT_READ, MAP_SHARED,
                    openat(folder, "textures.pak", O_RDONLY), 0);
        madvise((void *)data, DATA_SIZE, MADV_RANDOM);
    }
    while (now() < until) (void)data[cold_offset(count++)];
}

static void save(void) {
    static char block[64 << 10];
    int file = openat(folder, "save.dat", O_WRONLY | O_CREAT, 0600);
    while (now() < until && write(file, block, sizeof block) > 0) fsync(file);
    close(file);
}

static void touch_memory(void) {
    while (now() < until) {
        volatile char *memory =
            mmap(NULL, FRESH_MEMORY, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (int at = 0; at < FRESH_MEMORY; at += PAGE) memory[at] = 1;
    }
}

typedef struct {
    const char *name;
    void (*job)(void);
    sem_t go, done;
} helper;

static helper physics = {.name = "physics"}, loader = {.name = "loader"};

static void *help(void *pointer) {
    helper *h = pointer;
    prctl(PR_SET_NAME, h->name);
    for (;; sem_post(&h->done)) {
        while (sem_wait(&h->go) != 0) continue;
        h->job();
    }
    return NULL;
}

static void hand_over(helper *h, void (*job)(void)) {
    h->job = job;
    sem_post(&h->go);
    while (sem_wait(&h->done) != 0) continue;
}

static void wait_for_thread(void) {
    hand_over(&physics, work);
}

static void wait_for_loader(void) {
    hand_over(&loader, work);
}

static void wait_for_chain(void) {
    hand_over(&physics, wait_for_loader);
}

static void wait_for_reader(void) {
    hand_over(&loader, read_cold);
}

static void wait_for_sleeper(void) {
    hand_over(&physics, oversleep);
}

static int requests[2], replies[2];

static void wait_for_server(void) {
    if (write(requests[1], &until, sizeof until) < 0) abort();
    while (read(replies[0], &until, sizeof until) < 0) continue;
}

static void serve(void) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "server");
    while (read(requests[0], &until, sizeof until) > 0) {
        work();
        if (write(replies[1], &until, sizeof until) < 0) break;
    }
    _exit(0);
}

static const struct {
    const char *kind;
    void (*happen)(void);
} stalls[] = {
    {"work", work},
    {"sleep", oversleep},
    {"hang", oversleep},
    {"read", read_cold},
    {"direct", read_directly},
    {"mapped", read_mapped},
    {"sync", save},
    {"memory", touch_memory},
    {"thread", wait_for_thread},
    {"chain", wait_for_chain},
    {"reader", wait_for_reader},
    {"sleeper", wait_for_sleeper},
    {"server", wait_for_server},
};

static void start(void) {
    const char *path = getenv("BENCHLAB_STALL_REQUESTS");
    if (!path || pipe(requests) != 0 || pipe(replies) != 0) abort();
    request = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, open(path, O_RDWR), 0);
    if (fork() == 0) serve();
    pthread_create(&(pthread_t){0}, NULL, help, &physics);
    pthread_create(&(pthread_t){0}, NULL, help, &loader);
}

/* benchlab's own log counts the presents, which tells one frame from the next. */
static bool is_new_frame(void) {
    static const volatile int64_t *log;
    const char *path = log ? NULL : getenv("BENCHLAB_PRESENTS");
    if (path) log = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, open(path, O_RDONLY), 0);
    if (!log || request->frames == log[1]) return false;
    request->frames = log[1];
    return true;
}

static void act(const char *call) {
    const char *wanted = getenv("BENCHLAB_STALL_CALL");
    if (!wanted || strcmp(call, wanted) != 0) return;
    if (!request) start();
    if (!is_new_frame()) return;
    const char *steady = getenv("BENCHLAB_STALL_STEADY_WORK");
    for (long rounds = steady ? strtol(steady, NULL, 10) : 0; rounds > 0; rounds--) compute();
    int64_t number = request->requested;
    until = now() + request->length;
    for (size_t i = 0; number != request->done && i < sizeof stalls / sizeof *stalls; i++)
        if (strcmp((const char *)request->kind, stalls[i].kind) == 0) stalls[i].happen();
    if (request->refresh) sleep_until((now() / request->refresh + 1) * request->refresh);
    request->done = number;
}

/* Each of these takes at most four integers or pointers, and so can be called as this. */
typedef void *wrapped(void *a, void *b, void *c, void *d);

#define WRAP(name)                                            \
    wrapped name;                                             \
    void *name(void *a, void *b, void *c, void *d) {          \
        static wrapped *real;                                 \
        if (!real) real = (wrapped *)dlsym(RTLD_NEXT, #name); \
        act(#name);                                           \
        return real(a, b, c, d);                              \
    }

WRAP(glClear)
WRAP(vkQueueSubmit)
WRAP(XPending)
