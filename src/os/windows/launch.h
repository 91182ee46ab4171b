/* What CreateProcessW takes, made from a bl_launch. */
#ifndef BL_OS_WINDOWS_LAUNCH_H
#define BL_OS_WINDOWS_LAUNCH_H

#include "os/process.h"

#include <wchar.h>

/* The last two are NULL to inherit this process's. */
typedef struct {
    wchar_t *program, *line, *folder, *environment;
} bl_command;

/* The caller frees the command, after a failure too. */
bool bl_command_make(bl_command *command, const bl_launch *launch, bl_error *error);
void bl_command_free(bl_command *command);

#endif
