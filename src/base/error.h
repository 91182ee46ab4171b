/* How the core fails: a function returns false or NULL, and leaves a message for the user. */
#ifndef BL_BASE_ERROR_H
#define BL_BASE_ERROR_H

#include <stdbool.h>

typedef struct {
    char message[1024];
} bl_error;

void bl_error_set(bl_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Sets the message and is false, so that a failure reads `return bl_fail(error, ...)`. */
#define bl_fail(error, ...) (bl_error_set(error, __VA_ARGS__), false)

static inline bool bl_out_of_memory(bl_error *error) {
    return bl_fail(error, "out of memory");
}

#endif
