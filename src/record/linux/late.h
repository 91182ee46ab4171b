/* Sleeping for as long as a game's frames come in time. */
#ifndef BL_RECORD_LINUX_LATE_H
#define BL_RECORD_LINUX_LATE_H

#include <stdint.h>

/* Returns at `due`, unless a frame has begun in the last `patience` by then, which puts it off; and
 * at `until` in any case. `log` is a descriptor of the hooks' log, which has `room` for entries. */
void bl_await_late_frame(int log, uint64_t room, int64_t due, int64_t patience, int64_t until);

#endif
