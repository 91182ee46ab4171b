/* Passes the affinity set by bl_cpu_confine on to a new process. */
#ifndef BL_OS_WINDOWS_AFFINITY_H
#define BL_OS_WINDOWS_AFFINITY_H

#include "os/windows/system.h"

/* Gives the job of a new process this thread's confinement, where it would not inherit that. */
bool bl_affinity_apply_to_job(HANDLE job);

#endif
