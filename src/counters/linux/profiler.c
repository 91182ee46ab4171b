#define _GNU_SOURCE
#include "os/profiler.h"

#include <errno.h>
#include <execinfo.h>
#include <signal.h>
#include <sys/time.h>
#include <ucontext.h>

enum { OWN_FRAMES = 8 };

void bl_stack_capture(bl_stack *stack, const void *return_address) {
    void *frames[BL_DEEPEST_STACK + OWN_FRAMES];
    int count = backtrace(frames, BL_DEEPEST_STACK + OWN_FRAMES), first = 0;
    while (first < count && frames[first] != return_address) first++;
    /* A return address follows its call, and so may already lie in the next function. */
    *stack = (bl_stack){1, {(const char *)return_address - 1}};
    for (int i = first + 1; i < count && stack->depth < BL_DEEPEST_STACK; i++)
        stack->frames[stack->depth++] = (const char *)frames[i] - 1;
}

static const void *interrupted_at(const ucontext_t *context) {
#if defined(__x86_64__)
    uintptr_t address = (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
#else
    uintptr_t address = context->uc_mcontext.pc;
#endif
    return (const void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static void (*volatile on_tick)(const bl_stack *stack);

static void take_sample(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    void (*tick)(const bl_stack *) = on_tick;
    int saved = errno;
    bl_stack stack;
    bl_stack_capture(&stack, interrupted_at(context));
    stack.frames[0] = interrupted_at(context);
    if (tick) tick(&stack);
    errno = saved;
}

void bl_profiler_run(void (*tick)(const bl_stack *stack), int64_t period_ns) {
    /* The first capture loads the unwinder, which a signal handler must not do. */
    bl_stack unused;
    bl_stack_capture(&unused, __builtin_return_address(0));

    on_tick = tick;
    struct sigaction action = {.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SIGPROF, &action, NULL);
    struct timeval period = {.tv_usec = tick ? period_ns / 1000 : 0};
    setitimer(ITIMER_PROF, &(struct itimerval){period, period}, NULL);
}
