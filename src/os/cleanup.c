#include "os/leftovers.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LEFTOVERS = 256 };

/* Whoever takes a path out of its slot owns it, so none is freed while it is being removed. */
static _Atomic(char *) paths[MOST_LEFTOVERS];

int bl_leftover_add(const char *path) {
    size_t size = strlen(path) + 1;
    for (int ticket = 0; ticket < MOST_LEFTOVERS; ticket++) {
        if (paths[ticket]) continue;
        char *copy = malloc(size);
        if (!copy) break;
        paths[ticket] = memcpy(copy, path, size);
        return ticket;
    }
    return -1;
}

void bl_leftover_forget(int ticket) {
    if (ticket >= 0 && ticket < MOST_LEFTOVERS) free(atomic_exchange(&paths[ticket], NULL));
}

void bl_leftovers_remove(void) {
    for (int ticket = 0; ticket < MOST_LEFTOVERS; ticket++) {
        const char *path = atomic_exchange(&paths[ticket], NULL);
        if (path) bl_remove_tree(path);
    }
}
