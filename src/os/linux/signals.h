/* The signals that ask this process to end: SIGINT, and the terminations SIGTERM and SIGHUP. */
#ifndef BL_OS_LINUX_SIGNALS_H
#define BL_OS_LINUX_SIGNALS_H

#include <sys/types.h>

/* A signal that is ignored, as nohup leaves SIGHUP, stays so. `flags` are sigaction's. */
void bl_signal_handle(int number, void (*handler)(int), int flags);
void bl_terminations_handle(void (*handler)(int), int flags);

/* From now on `bl_terminations_handle` does nothing. */
void bl_terminations_freeze(void);

/* The handler for when nothing catches them. It passes the signal on to our children, runs
 * bl_cleanup_run, and lets the signal end this process. */
void bl_signal_end(int number);

/* Our children, as `kill` names each: by its id, or its group's. */
void bl_child_add(pid_t target);
void bl_child_forget(pid_t target);

#endif
