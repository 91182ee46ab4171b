/* Text from outside, made safe to keep and show. Nothing here depends on the locale. */
#ifndef BL_BASE_TEXT_H
#define BL_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { BL_REPLACEMENT_CHARACTER = 0xFFFD, BL_NUMBER_SIZE = 32 };

/* Control characters, and the marks that reorder or break a line, would let a name redraw the
 * screen. */
static inline bool bl_is_control(uint32_t c) {
    return c < ' ' || (c >= 0x7F && c <= 0x9F) || (c >= 0x2028 && c <= 0x202E) ||
           (c >= 0x2066 && c <= 0x2069);
}

/* Reads one character and advances *text. A malformed byte reads as the replacement character. */
uint32_t bl_utf8_read(const char **text, const char *end);

/* Writes at most four bytes and returns how many. */
size_t bl_utf8_write(uint32_t character, char *out);

/* The cells that UTF-8 text fills on a terminal. */
size_t bl_text_width(const char *text, size_t length);

typedef enum { BL_LITTLE_ENDIAN, BL_BIG_ENDIAN } bl_byte_order;

/* Converts `count` units of UTF-16 and returns the length. `out` needs three bytes for each unit.
 */
size_t bl_utf16_to_utf8(const uint8_t *units, size_t count, bl_byte_order order, char *out);

/* The length of the longest start of `text` that a JSON string can hold as it is. */
size_t bl_json_plain_length(const char *text, size_t length);

/* Writes the character at *text as JSON escapes it, advances, and returns the length. */
size_t bl_json_escape(const char **text, const char *end, char out[static 8]);

/* The shortest decimal of 15 to 17 digits that reads back as the same finite double. */
size_t bl_format_double(double value, char out[static BL_NUMBER_SIZE]);

/* Edits (a swap of neighbours is one) between two names, ignoring ASCII case. */
size_t bl_edit_distance(const char *a, const char *b);

/* Writes "did you mean 'x'?" for the names nearest to `word`, or lists them when none is near. */
void bl_suggest(const char *word, const char *const *names, size_t count, char *out, size_t size);

#endif
