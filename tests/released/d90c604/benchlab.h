/* Native hooks for benchlab suites. This header is all there is: nothing needs to be linked.
 *
 *     BL_EXPORT int64_t sum(bl_case *c) {
 *         for (uint64_t op = 0; op < c->n; op++) BL_KEEP(add_up(c->data, c->size));
 *         return 0;
 *     }
 *
 * It needs GCC or Clang, and works in C and C++. */
#ifndef BENCHLAB_H
#define BENCHLAB_H

#include <stddef.h>
#include <stdint.h>

/* The value of a parameter, in each form that it has. */
typedef struct bl_value {
    const char *text;
    double number;
    int64_t integer;
} bl_value;

typedef enum bl_form { BL_AS_TEXT, BL_AS_NUMBER, BL_AS_INTEGER } bl_form;

/* One benchmark with its parameters fixed. benchlab owns it, and adds members only at the end, so
 * a library built today works with every later version. */
typedef struct bl_case bl_case;
struct bl_case {
    size_t struct_size; /* sizeof(bl_case) in the benchlab that is running */
    uint64_t n;         /* how many operations `run` must do */
    void *data;         /* set by a native setup, or the buffer or string a Lua setup returned */
    size_t size;        /* likewise: the length of `data` */
    const char *error;  /* set it to fail the case; the text must outlive the hook's return */
    uint64_t seed;      /* the same for both sides of a comparison */

    /* These serve the functions and macros below. */
    const bl_value *(*find_param)(bl_case *c, const char *name, bl_form form);
    void (*suspend)(bl_case *c);
    void (*resume)(bl_case *c);
};

/* Every hook has this signature. A counter returns its running total, and the others 0. */
typedef int64_t bl_hook(bl_case *c);

/* A parameter that is missing, or has no such form, fails the case and reads as 0 or "". */
static inline int64_t bl_param(bl_case *c, const char *name) {
    return c->find_param(c, name, BL_AS_INTEGER)->integer;
}

static inline double bl_param_number(bl_case *c, const char *name) {
    return c->find_param(c, name, BL_AS_NUMBER)->number;
}

static inline const char *bl_param_text(bl_case *c, const char *name) {
    return c->find_param(c, name, BL_AS_TEXT)->text;
}

/* Heads the definition of a hook, so that a suite can find it. */
#ifdef __cplusplus
#define BL_LINKAGE extern "C"
#else
#define BL_LINKAGE
#endif
#ifdef _WIN32
#define BL_EXPORT BL_LINKAGE __declspec(dllexport)
#else
#define BL_EXPORT BL_LINKAGE __attribute__((visibility("default")))
#endif

/* Makes the compiler compute a value. It is also a memory barrier, so work on memory cannot be
 * hoisted out of the loop. */
#define BL_KEEP(value) __asm__ __volatile__("" : : "r,m"(value) : "memory")

/* BL_SUSPEND(c) { ... } keeps its block out of the time and of every counter. */
#define BL_SUSPEND(c)                                                                           \
    for (bl_case * bl_suspended __attribute__((cleanup(bl_suspend_end))) = bl_suspend_begin(c), \
                                *bl_suspend_once = bl_suspended;                                \
         bl_suspend_once; bl_suspend_once = NULL)

static inline bl_case *bl_suspend_begin(bl_case *c) {
    c->suspend(c);
    return c;
}

static inline void bl_suspend_end(bl_case **c) {
    (*c)->resume(*c);
}

#endif
