/* The file that the trial and a game share, which BENCHLAB_STALL_REQUESTS names. The trial writes a
 * stall and then its number. The game stalls in its next frame, and then copies the number. */
#ifndef STALLS_REQUESTS_H
#define STALLS_REQUESTS_H

#include <stdint.h>

typedef struct {
    char kind[16];
    int64_t length; /* nanoseconds */
    int64_t requested, done;
    int64_t frames;  /* so far */
    int64_t refresh; /* if not 0, each frame waits for the next multiple of this */
} stall_request;

/* The data files are in the current folder, and are not in the page cache when a game starts. */
enum { PAGE = 4096, DATA_SIZE = 128 << 20, FRESH_MEMORY = 256 << 10 };

/* Backwards and a page in eight, so that reading ahead does not help. */
static inline int64_t cold_offset(int64_t number) {
    enum { PAGES = DATA_SIZE / PAGE };
    return (PAGES - 1 - (number * 8 + number * 8 / PAGES) % PAGES) * PAGE;
}

static inline void compute(void) {
    for (volatile int i = 0; i < 20000; i++) continue;
}

#endif
