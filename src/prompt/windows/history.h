/* The lines that were entered at the prompt, kept between runs as UTF-8, one a line. */
#ifndef BL_PROMPT_WINDOWS_HISTORY_H
#define BL_PROMPT_WINDOWS_HISTORY_H

#include <stddef.h>

/* With NULL, or a file that cannot be written, the lines last only for this run. */
void bl_history_open(const char *path);

void bl_history_add(const char *line);

/* 1 is the latest. NULL when there are not that many. */
const wchar_t *bl_history_line(size_t age);

#endif
