#include "base/array.h"

#include <string.h>

void *bl_array_grow(void *items, size_t *capacity, size_t count, size_t more, size_t size) {
    if (more > SIZE_MAX / 2 - count) return items;
    size_t wanted = BL_MAX(count + more, BL_MAX(2 * *capacity, 256 / size + 1));
    void *grown = bl_alloc(wanted, size);
    if (!grown) return items;
    if (count) memcpy(grown, items, count * size);
    bl_free(items);
    *capacity = wanted;
    return grown;
}

void bl_buffer_add(bl_buffer *buffer, const char *bytes, size_t length) {
    buffer->failed = buffer->failed || !bl_array_reserve(&buffer->bytes, length);
    if (buffer->failed || !length) return;
    memcpy(buffer->bytes.items + buffer->bytes.count, bytes, length);
    buffer->bytes.count += length;
}

void bl_buffer_add_string(bl_buffer *buffer, const char *string) {
    bl_buffer_add(buffer, string, strlen(string));
}

static inline void add_digits(bl_buffer *buffer, uint64_t number, unsigned base) {
    char digits[20];
    size_t first = sizeof digits;
    do digits[--first] = "0123456789abcdef"[number % base];
    while (number /= base);
    bl_buffer_add(buffer, digits + first, sizeof digits - first);
}

void bl_buffer_add_decimal(bl_buffer *buffer, int64_t number) {
    if (number < 0) bl_buffer_add(buffer, "-", 1);
    add_digits(buffer, number < 0 ? -(uint64_t)number : (uint64_t)number, 10);
}

void bl_buffer_add_hex(bl_buffer *buffer, uint64_t number) {
    bl_buffer_add(buffer, "0x", 2);
    add_digits(buffer, number, 16);
}
