/* Windows does not total the CPU time of a process's children, so process.c does. */
#ifndef BL_OS_WINDOWS_CHILDREN_H
#define BL_OS_WINDOWS_CHILDREN_H

#include <stdint.h>

/* Nanoseconds, of the children that have been waited for. */
int64_t bl_children_cpu_time(void);

#endif
