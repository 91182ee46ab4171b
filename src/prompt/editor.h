/* Reading a line at a terminal, with editing, history and completion. There is one editor. */
#ifndef BL_PROMPT_EDITOR_H
#define BL_PROMPT_EDITOR_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *const *words; /* in order */
    size_t count;
    size_t typed; /* how many bytes of each are already before the cursor */
} bl_completions;

/* The completions must last until the next call, or until the line is read. */
typedef bl_completions bl_completer(void *context, const char *line, size_t length);

/* `history` is a file that keeps lines between runs, or NULL. */
bool bl_editor_open(const char *history);

/* The line, without its end and until the next call; or NULL at the end of input, or after Ctrl-C.
 */
const char *bl_editor_read(const char *prompt, bl_completer *complete, void *context,
                           size_t *length);

#endif
