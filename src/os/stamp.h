/* Telling that a file has changed, without reading it. */
#ifndef BL_OS_STAMP_H
#define BL_OS_STAMP_H

#include <stdint.h>

/* All zeros when nothing is there. A folder has only `is_there`, so that what it holds may change;
 * but on Linux, with a slash after its name, it has the times of its list of names. */
typedef struct {
    int64_t is_there, id, size;
    int64_t written_ns; /* since 1970, and as anyone may set it */
    int64_t changed_ns; /* likewise, but only the system sets it */
} bl_stamp;

/* Follows links. */
bl_stamp bl_stamp_of(const char *path);

#endif
