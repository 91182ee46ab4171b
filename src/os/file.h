/* Files, where C's own functions fall short. Paths are UTF-8. */
#ifndef BL_OS_FILE_H
#define BL_OS_FILE_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* A regular file, open for reading at any offset from any thread. */
typedef struct {
    intptr_t handle;
    uint64_t size;
} bl_file;

bool bl_file_open(bl_file *file, const char *path, bl_error *error);
void bl_file_close(bl_file *file);

/* Returns how many bytes it read, which is fewer at the end of the file or after an error. */
size_t bl_file_read(const bl_file *file, uint64_t offset, void *into, size_t size);

/* Puts `from` in the place of `to` in one step. On Linux, a file that is replaced keeps its
 * permissions. */
bool bl_file_replace(const char *from, const char *to, bl_error *error);

/* The absolute path of something that exists, with links followed. The caller frees it. */
char *bl_file_resolve(const char *path);

/* The path of the running executable, or NULL. The caller frees it. */
char *bl_file_executable(void);

/* "linux" or "windows". */
extern const char bl_platform[];

#endif
