/* Growing arrays. A zeroed one is empty. Growing moves the items, and is false when out of memory.
 */
#ifndef BL_BASE_ARRAY_H
#define BL_BASE_ARRAY_H

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

#define BL_ARRAY(type)           \
    struct {                     \
        __typeof__(type) *items; \
        size_t count, capacity;  \
    }

/* Makes room for `more` items after the last. Room that was never used is zeroed. */
#define bl_array_reserve(array, more)                                                            \
    (bl_array_has_room(array, more) ||                                                           \
     ((array)->items = bl_array_grow((array)->items, &(array)->capacity, (array)->count, (more), \
                                     sizeof(__typeof__(*(array)->items))),                       \
      bl_array_has_room(array, more)))

#define bl_array_has_room(array, more) \
    ((array)->items && (array)->capacity - (array)->count >= (more))

#define bl_array_add(array, ...) \
    (bl_array_reserve(array, 1) && ((array)->items[(array)->count++] = (__VA_ARGS__), true))

#define bl_array_free(array) \
    (bl_free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

/* For the macros above. Returns the items as they were if it cannot make room. */
void *bl_array_grow(void *items, size_t *capacity, size_t count, size_t more, size_t size);

/* Text being put together. Once an allocation fails, `failed` is set and nothing more is added. */
typedef struct {
    BL_ARRAY(char) bytes;
    bool failed;
} bl_buffer;

void bl_buffer_add(bl_buffer *buffer, const char *bytes, size_t length);
void bl_buffer_add_string(bl_buffer *buffer, const char *string);
void bl_buffer_add_decimal(bl_buffer *buffer, int64_t number);
void bl_buffer_add_hex(bl_buffer *buffer, uint64_t number); /* after "0x" */

#define BL_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define BL_MIN(a, b) ((a) < (b) ? (a) : (b))
#define BL_MAX(a, b) ((a) > (b) ? (a) : (b))

#endif
