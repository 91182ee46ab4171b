/* Writing the log of presents, from inside a game. The log is the file that BENCHLAB_PRESENTS
 * names, mapped into memory: a present takes no lock and makes no call that can wait, and what it
 * wrote is still there after a crash. Without a log that can be used, nothing is written. */
#ifndef BL_RECORD_HOOKS_LOG_H
#define BL_RECORD_HOOKS_LOG_H

#include "readers/perf/present_log.h"

#define BL_EXPORTED __attribute__((visibility("default")))

/* Call these around a present. The first returns NULL if there is no log. Both keep errno. */
bl_present_entry *bl_present_begin(bl_hook_api api, uint64_t swap_chain);
void bl_present_end(bl_present_entry *entry);

#endif
