/* The terminal, and requests to stop: Ctrl-C, and terminations (SIGTERM, SIGHUP, a console that
 * closes). One that is not caught runs bl_cleanup_run, and ends the process. */
#ifndef BL_OS_TERMINAL_H
#define BL_OS_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

/* Called once at start-up. A closed pipe or a file-size limit then fails the write that meets it,
 * instead of ending the process. Child processes are not affected. */
void bl_terminal_prepare(void);

/* The width in columns of the terminal behind a stream, or 0 when it is not a terminal. */
int bl_terminal_width(FILE *stream);

/* Where Ctrl-C only cancels a step, a termination must still end the process. */
typedef enum { BL_ANY_REQUEST, BL_ONLY_CTRL_C } bl_stop_requests;

/* While caught, a request sets a flag and calls `notify` (may be NULL; must be safe in a signal
 * handler), and blocking calls fail with EINTR. A second one, with the flag still set for over a
 * second, ends the process, so that nothing can hang. Both calls clear the flag. */
void bl_interrupt_catch(bl_stop_requests caught, void (*notify)(void));
void bl_interrupt_release(void);

bool bl_interrupted(void);
void bl_interrupt_clear(void);

#endif
