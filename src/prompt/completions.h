/* What Tab does with its candidates, in the editor of any platform. */
#ifndef BL_PROMPT_CANDIDATES_H
#define BL_PROMPT_CANDIDATES_H

#include "prompt/editor.h"

enum { BL_LONGEST_COMPLETION = 256 };

/* Writes what they all share beyond what is typed, and returns its length. */
size_t bl_candidates_share(bl_candidates candidates, char shared[static BL_LONGEST_COMPLETION]);

/* Prints them below the line that is being edited. */
void bl_candidates_list(bl_candidates candidates);

#endif
