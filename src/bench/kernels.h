/* The native hooks behind the built-in suites, written as any user's would be. */
#ifndef BL_BENCH_KERNELS_H
#define BL_BENCH_KERNELS_H

#include <benchlab.h>

typedef struct {
    const char *name;
    bl_hook *hook;
} bl_kernel;

/* Each list ends with an entry whose name is NULL. */
extern const bl_kernel bl_cpu_kernels[], bl_memory_kernels[];

#endif
