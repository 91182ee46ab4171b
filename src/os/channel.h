/* A two-way byte stream between benchlab and a worker process. The worker inherits its end as
 * standard input, which leaves its standard output free for whatever the benchmark prints. */
#ifndef BL_OS_CHANNEL_H
#define BL_OS_CHANNEL_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
    intptr_t handle;
} bl_channel;

/* Makes both ends. The caller gives `theirs` to the worker as its input, and then closes it. */
bool bl_channel_open(bl_channel *ours, FILE **theirs, bl_error *error);

/* In the worker: takes the channel from standard input, which is empty from then on. The worker
 * and all that it has started will be killed when its parent ends, however that happens. */
bool bl_channel_adopt(bl_channel *channel, bl_error *error);

/* False when the other end has gone. */
bool bl_channel_write(const bl_channel *channel, const void *bytes, size_t size);

/* Reads exactly `size` bytes. False when the other end has gone. */
bool bl_channel_read(const bl_channel *channel, void *bytes, size_t size);

/* True when a read would not block; false after `timeout_ns`, or when Ctrl-C breaks the wait. */
bool bl_channel_wait(const bl_channel *channel, int64_t timeout_ns);

void bl_channel_close(bl_channel *channel);

#endif
