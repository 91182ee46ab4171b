#include "prompt/completions.h"

#include "os/terminal.h"

#include <string.h>

size_t bl_completions_common_prefix(bl_completions completions,
                                    char prefix[static BL_LONGEST_COMPLETION]) {
    size_t length = 0;
    if (completions.count) {
        const char *first = completions.words[0], *last = completions.words[completions.count - 1];
        for (size_t i = completions.typed;
             first[i] && first[i] == last[i] && length + 1 < BL_LONGEST_COMPLETION; i++)
            prefix[length++] = first[i];
    }
    prefix[length] = '\0';
    return length;
}

void bl_completions_print(bl_completions completions) {
    size_t width = (size_t)bl_terminal_width(stdin), used = width;
    for (size_t i = 0; i < completions.count; i++) {
        size_t length = strlen(completions.words[i]) + 2;
        bool wraps = used + length >= width;
        printf("%s%s  ", wraps ? "\n" : "", completions.words[i]);
        used = (wraps ? 0 : used) + length;
    }
    putchar('\n');
    fflush(stdout);
}
