#define _GNU_SOURCE
#include "os/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, SMALL_HEADER = 16, MAPPED_HEADER = HUGE_PAGE - BL_HUGE_BLOCK };

/* The address sanitizer watches only what malloc gave. */
#if defined(__SANITIZE_ADDRESS__)
#define SMALLEST_MAPPED SIZE_MAX
#else
#define SMALLEST_MAPPED (256 << 10)
#endif

/* The word before a block holds the length of its mapping, or 0 when it came from calloc. */
static size_t *length_of(void *block) {
    return (size_t *)block - 1;
}

static void *map_huge(size_t bytes) {
    size_t length = (bytes + MAPPED_HEADER + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    char *mapped =
        mmap(NULL, length + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return NULL;
    size_t before = -(uintptr_t)mapped % HUGE_PAGE;
    char *aligned = mapped + before;
    if (before) munmap(mapped, before);
    munmap(aligned + length, HUGE_PAGE - before);
    madvise(aligned, length, MADV_HUGEPAGE);
    *length_of(aligned + MAPPED_HEADER) = length;
    return aligned + MAPPED_HEADER;
}

void *bl_alloc(size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2) return NULL;
    if (bytes >= SMALLEST_MAPPED) return map_huge(bytes);
    char *small = calloc(1, bytes + SMALL_HEADER);
    return small ? small + SMALL_HEADER : NULL;
}

void bl_free(void *block) {
    if (!block) return;
    if (*length_of(block))
        munmap((char *)block - MAPPED_HEADER, *length_of(block));
    else
        free((char *)block - SMALL_HEADER);
}
