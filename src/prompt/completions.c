#include "prompt/candidates.h"

#include "os/terminal.h"

#include <string.h>

size_t bl_candidates_share(bl_candidates candidates, char shared[static BL_LONGEST_COMPLETION]) {
    size_t length = 0;
    if (candidates.count) {
        const char *first = candidates.words[0], *last = candidates.words[candidates.count - 1];
        for (size_t i = candidates.typed;
             first[i] && first[i] == last[i] && length + 1 < BL_LONGEST_COMPLETION; i++)
            shared[length++] = first[i];
    }
    shared[length] = '\0';
    return length;
}

void bl_candidates_list(bl_candidates candidates) {
    size_t width = (size_t)bl_terminal_width(stdin), used = width;
    for (size_t i = 0; i < candidates.count; i++) {
        size_t length = strlen(candidates.words[i]) + 2;
        bool wraps = used + length >= width;
        printf("%s%s  ", wraps ? "\n" : "", candidates.words[i]);
        used = (wraps ? 0 : used) + length;
    }
    putchar('\n');
    fflush(stdout);
}
