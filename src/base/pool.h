/* Interning: one copy of each distinct run of bytes, known by a small number. A zeroed pool is
 * empty. Only one thread may use a pool at a time. */
#ifndef BL_BASE_POOL_H
#define BL_BASE_POOL_H

#include "base/arena.h"
#include "base/array.h"
#include "base/map.h"

#include <string.h>

typedef struct {
    const char *bytes; /* aligned to 8, followed by a NUL, and never moved */
    size_t length;
} bl_string;

static inline bool bl_string_starts(bl_string text, const char *start) {
    return text.length >= strlen(start) && memcmp(text.bytes, start, strlen(start)) == 0;
}

static inline bool bl_string_is(bl_string text, const char *word) {
    return text.length == strlen(word) && bl_string_starts(text, word);
}

uint64_t bl_hash_bytes(const char *bytes, size_t length);

typedef struct {
    BL_ARRAY(bl_string) strings;
    bl_map numbers;
    bl_arena arena;
} bl_pool;

/* The number of these bytes, counted from 0, or -1 when out of memory. */
int32_t bl_pool_intern(bl_pool *pool, const void *bytes, size_t length);

/* The number of these bytes, or -1 when the pool does not have them. */
int32_t bl_pool_find(const bl_pool *pool, const void *bytes, size_t length);

static inline bl_string bl_pool_get(const bl_pool *pool, int64_t number) {
    return pool->strings.items[number];
}

/* Orders two entries by their bytes, as memcmp would. */
int bl_pool_compare(const bl_pool *pool, int64_t a, int64_t b);

void bl_pool_free(bl_pool *pool);

#endif
