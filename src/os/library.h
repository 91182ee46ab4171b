/* Shared libraries. They stay loaded until the process ends, since their code may still be in use
 * by threads and exit handlers. */
#ifndef BL_OS_LIBRARY_H
#define BL_OS_LIBRARY_H

#include "base/error.h"

#include <stdint.h>

void *bl_library_open(const char *path, bl_error *error);

/* A symbol that the library itself defines, not one of the libraries that it needs; or NULL. */
void *bl_library_find(void *library, const char *name);

/* A symbol as the whole process resolves it, or NULL. */
void *bl_library_find_global(const char *name);

/* Where a code address lies. The strings last as long as the library. */
typedef struct {
    const char *path;
    const char *exported; /* the exported function that holds it, or NULL */
    uint64_t address;     /* as in the file's own symbol table */
    bool is_ours;         /* in benchlab itself */
} bl_code_location;

bool bl_library_locate(const void *address, bl_code_location *place);

/* Calls `visit` with the path of each library that is loaded. */
void bl_library_each(void (*visit)(const char *path, void *context), void *context);

/* Gives this process its own copy of a loaded library's code and constants, in place of the pages
 * that it shares with the file. Where the system does not allow that, nothing changes. */
void bl_library_unshare(const char *path);

/* ".so" or ".dll". */
extern const char bl_library_suffix[];

#endif
