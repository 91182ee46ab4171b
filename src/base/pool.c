#include "base/pool.h"

uint64_t bl_hash_bytes(const char *bytes, size_t length) {
    uint64_t hash = length, word = 0;
    for (; length >= 8; bytes += 8, length -= 8) {
        memcpy(&word, bytes, 8);
        hash = ((hash << 23 | hash >> 41) ^ word) * 0x9E3779B97F4A7C15U;
    }
    for (word = 0; length--;) word = word << 8 | (uint8_t)bytes[length];
    hash = ((hash << 23 | hash >> 41) ^ word) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 32;
}

/* Entries that share all 64 bits of their hash are told apart by the tag. */
static inline int32_t find(const bl_pool *pool, const void *bytes, size_t length, uint64_t hash,
                           uint32_t *tag) {
    for (uint32_t found; (found = bl_map_get(&pool->numbers, hash, *tag)); ++*tag) {
        bl_string known = pool->strings.items[found - 1];
        if (known.length == length && (!length || memcmp(known.bytes, bytes, length) == 0))
            return (int32_t)found - 1;
    }
    return -1;
}

int32_t bl_pool_find(const bl_pool *pool, const void *bytes, size_t length) {
    return find(pool, bytes, length, bl_hash_bytes(bytes, length), &(uint32_t){0});
}

int32_t bl_pool_intern(bl_pool *pool, const void *bytes, size_t length) {
    uint64_t hash = bl_hash_bytes(bytes, length);
    uint32_t tag = 0;
    int32_t found = find(pool, bytes, length, hash, &tag);
    if (found >= 0) return found;
    size_t number = pool->strings.count;
    bl_string string = {bl_arena_copy(&pool->arena, bytes, length), length};
    bool added = string.bytes && number < INT32_MAX - 1 && bl_array_add(&pool->strings, string) &&
                 bl_map_set(&pool->numbers, hash, tag, (uint32_t)number + 1);
    return added ? (int32_t)number : -1;
}

int bl_pool_compare(const bl_pool *pool, int64_t a, int64_t b) {
    bl_string x = bl_pool_get(pool, a), y = bl_pool_get(pool, b);
    int order = memcmp(x.bytes, y.bytes, BL_MIN(x.length, y.length));
    return order ? order : (x.length > y.length) - (x.length < y.length);
}

void bl_pool_free(bl_pool *pool) {
    bl_array_free(&pool->strings);
    bl_map_free(&pool->numbers);
    bl_arena_free(&pool->arena);
}
