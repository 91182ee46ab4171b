/* Reading a stretch of bytes from front to back. A read past the end gives nothing, and so does
 * every read after it, so one check at the end is enough. */
#ifndef BL_READERS_PERF_CURSOR_H
#define BL_READERS_PERF_CURSOR_H

#include "base/bytes.h"
#include "base/pool.h"

#include <string.h>

typedef struct {
    const uint8_t *next; /* NULL after a read past the end */
    size_t left;
} bl_bytes;

static inline bl_bytes bl_take(bl_bytes *from, uint64_t size) {
    if (!from->next || size > from->left) return *from = (bl_bytes){0};
    bl_bytes taken = {from->next, (size_t)size};
    *from = (bl_bytes){from->next + size, from->left - (size_t)size};
    return taken;
}

static inline uint32_t bl_take_u32(bl_bytes *from) {
    const uint8_t *bytes = bl_take(from, 4).next;
    return bytes ? bl_u32(bytes) : 0;
}

static inline uint64_t bl_take_u64(bl_bytes *from) {
    const uint8_t *bytes = bl_take(from, 8).next;
    return bytes ? bl_u64(bytes) : 0;
}

/* What comes before the first NUL, or all. No NUL need follow it. */
static inline bl_string bl_text_in(bl_bytes bytes) {
    if (!bytes.next) return (bl_string){"", 0};
    const uint8_t *end = memchr(bytes.next, 0, bytes.left);
    return (bl_string){(const char *)bytes.next, end ? (size_t)(end - bytes.next) : bytes.left};
}

static inline bl_string bl_take_text(bl_bytes *from) {
    bl_string text = bl_text_in(*from);
    bl_take(from, text.length + 1);
    return text;
}

#endif
