/* What the workloads share. An operation does WORK units of work, so a change of WORK is a change
 * of known size. Their inputs do not depend on the seed, so that a plain loop meets the same. */
#ifndef BENCH_AB_INPUTS_H
#define BENCH_AB_INPUTS_H

#include "benchlab.h"

#ifndef WORK
#define WORK 100
#endif

static inline uint32_t next_random(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)(state >> 33);
}

/* Words of a small vocabulary, which compress about as well as prose does. */
static inline void fill_with_words(unsigned char *text, size_t size) {
    for (size_t at = 0; at < size;) {
        uint32_t word = next_random() % 40 * (next_random() % 40) * 2654435761u | 0x100;
        for (word >>= word % 3 * 6; word && at < size; word /= 26) text[at++] = 'a' + word % 26;
        if (at < size) text[at++] = ' ';
    }
}

#endif
