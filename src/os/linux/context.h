/* The registers that a signal handler is given. Define _GNU_SOURCE before including this. */
#ifndef BL_OS_LINUX_CONTEXT_H
#define BL_OS_LINUX_CONTEXT_H

#include <stdint.h>
#include <ucontext.h>

/* The address of the instruction that the signal interrupted. */
static inline const void *bl_context_address(const ucontext_t *context) {
#if defined(__x86_64__)
    uintptr_t address = (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
#else
    uintptr_t address = context->uc_mcontext.pc;
#endif
    return (const void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

#endif
