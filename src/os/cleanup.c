#include "os/cleanup.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PATHS = 256 };

/* Whoever takes a path out of its slot owns it, so none is freed while it is being removed. */
static _Atomic(char *) paths[MOST_PATHS];

int bl_cleanup_add(const char *path) {
    size_t size = strlen(path) + 1;
    for (int slot = 0; slot < MOST_PATHS; slot++) {
        if (paths[slot]) continue;
        char *copy = malloc(size);
        if (!copy) break;
        paths[slot] = memcpy(copy, path, size);
        return slot;
    }
    return -1;
}

void bl_cleanup_cancel(int slot) {
    if (slot >= 0 && slot < MOST_PATHS) free(atomic_exchange(&paths[slot], NULL));
}

void bl_cleanup_run(void) {
    for (int slot = 0; slot < MOST_PATHS; slot++) {
        const char *path = atomic_exchange(&paths[slot], NULL);
        if (path) bl_remove_tree(path);
    }
}
