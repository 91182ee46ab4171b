/* Starting other programs, with an argument list and no shell. */
#ifndef BL_OS_PROCESS_H
#define BL_OS_PROCESS_H

#include "base/error.h"

#include <stdint.h>
#include <stdio.h>

enum { BL_FOREVER = -1 };

typedef struct {
    const char *const *arguments;   /* ends with NULL; a bare first one is looked up in PATH */
    const char *const *environment; /* NULL, or changes to ours: "NAME=value" sets, "NAME" unsets */
    const char *folder;             /* NULL to inherit */
    FILE *input, *output, *errors;  /* NULL to inherit */
    /* Out of reach of the terminal's Ctrl-C, and stopped together with all that it starts. */
    bool own_group;
} bl_launch;

typedef struct {
    intptr_t handle; /* 0 once it has been waited for, which also fills what follows `id` */
    bool own_group;
    int64_t id;
    int status;           /* its exit status, or 128 plus the number of the signal that ended it */
    const char *ended_by; /* NULL after an ordinary exit, else as in "Segmentation fault" */
    int64_t user_ns, system_ns, peak_bytes; /* the peak is 0 when unknown */
} bl_process;

bool bl_process_start(bl_process *process, const bl_launch *launch, bl_error *error);

/* True when the process has ended; false after `timeout_ns`, or when Ctrl-C breaks the wait. */
bool bl_process_wait(bl_process *process, int64_t timeout_ns);

/* Does to the process what Ctrl-C would. */
void bl_process_interrupt(const bl_process *process);

/* Ends the process at once, and waits for it. Does nothing to one that has been waited for. */
void bl_process_kill(bl_process *process);

/* Lets the process live on after us. It can no longer be waited for. */
void bl_process_release(bl_process *process);

/* The path of the file that is always empty. */
extern const char bl_null_device[];

/* Sends what this process writes to `stream` (stdout or stderr) to `to`; NULL puts it back. */
void bl_stream_divert(FILE *stream, FILE *to);

#endif
