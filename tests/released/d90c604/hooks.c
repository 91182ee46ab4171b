/* The header beside this file is found first, so this is laid out as a library built with it is. */
#include "benchlab.h"

static int64_t calls;

BL_EXPORT int64_t count(bl_case *c) {
    (void)c;
    return calls;
}

BL_EXPORT int64_t check(bl_case *c) {
    if (c->struct_size < sizeof *c || c->seed != 7) c->error = "wrong case";
    if (c->size != 3 || ((char *)c->data)[1] != 'A') c->error = "wrong data";
    if (bl_param(c, "size") != 1024 || bl_param_number(c, "half") != 0.5 ||
        bl_param_text(c, "word")[1] != 'i')
        c->error = "wrong parameter";
    for (uint64_t op = 0; op < c->n; op++) {
        BL_KEEP(calls += 3);
        BL_SUSPEND(c) { calls += 100; }
    }
    return 0;
}
