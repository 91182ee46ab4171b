/* Keeping benchlab's own work out of a game's way. */
#ifndef BL_RECORD_LINUX_PRIORITY_H
#define BL_RECORD_LINUX_PRIORITY_H

#include <sys/types.h>

/* Has a process run only on a CPU that nothing else wants. 0 is this one. */
void bl_run_when_idle(pid_t pid);

#endif
