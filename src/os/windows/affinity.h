/* What starting a process needs to know of bl_cpu_confine. */
#ifndef BL_OS_WINDOWS_AFFINITY_H
#define BL_OS_WINDOWS_AFFINITY_H

#include "os/windows/system.h"

/* Gives the job of a new process this thread's confinement, where it would not inherit that. */
bool bl_affinity_pass_on(HANDLE job);

#endif
