/* What Tab does with its completions, in the editor of any platform. */
#ifndef BL_PROMPT_COMPLETIONS_H
#define BL_PROMPT_COMPLETIONS_H

#include "prompt/editor.h"

enum { BL_LONGEST_COMPLETION = 256 };

/* Writes their common prefix, less what is already typed, and returns its length. */
size_t bl_completions_common_prefix(bl_completions completions,
                                    char prefix[static BL_LONGEST_COMPLETION]);

/* Prints them below the line that is being edited. */
void bl_completions_print(bl_completions completions);

#endif
