#include "base/text.h"

#include "base/array.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

uint32_t bl_utf8_read(const char **text, const char *end) {
    const uint8_t *bytes = (const uint8_t *)*text;
    int32_t character = *bytes;
    ptrdiff_t length = character < 0x80 ? 1 : utf8proc_iterate(bytes, end - *text, &character);
    *text += BL_MAX(length, 1);
    return length > 0 ? (uint32_t)character : BL_REPLACEMENT_CHARACTER;
}

size_t bl_utf8_write(uint32_t character, char *out) {
    return (size_t)utf8proc_encode_char((int32_t)character, (uint8_t *)out);
}

size_t bl_text_width(const char *text, size_t length) {
    size_t cells = 0;
    for (const char *end = text + length; text < end;) {
        uint32_t character = bl_utf8_read(&text, end);
        cells += character < 0x80 ? 1 : (size_t)utf8proc_charwidth((int32_t)character);
    }
    return cells;
}

static uint32_t unit_at(const uint8_t *units, size_t index, bl_byte_order order) {
    return units[2 * index + order] | (uint32_t)units[2 * index + !order] << 8;
}

size_t bl_utf16_to_utf8(const uint8_t *units, size_t count, bl_byte_order order, char *out) {
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t character = unit_at(units, i, order);
        if (character >= 0xD800 && character <= 0xDFFF) {
            uint32_t low = i + 1 < count ? unit_at(units, i + 1, order) : 0;
            bool paired = character < 0xDC00 && low >= 0xDC00 && low <= 0xDFFF;
            character = paired ? 0x10000 + ((character & 0x3FF) << 10 | (low & 0x3FF))
                               : BL_REPLACEMENT_CHARACTER;
            i += paired;
        }
        length += bl_utf8_write(character, out + length);
    }
    return length;
}

size_t bl_json_plain_length(const char *text, size_t length) {
    const char *end = text + length, *plain = text;
    for (const char *next = text; next < end; plain = next) {
        uint32_t character = bl_utf8_read(&next, end);
        if (bl_is_control(character) || character == '"' || character == '\\' ||
            character == BL_REPLACEMENT_CHARACTER)
            break;
    }
    return (size_t)(plain - text);
}

size_t bl_json_escape(const char **text, const char *end, char out[static 8]) {
    static const char special[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    uint32_t character = bl_utf8_read(text, end);
    const char *found = character && character < 0x80 ? strchr(special, (int)character) : NULL;
    if (found) return (size_t)snprintf(out, 8, "\\%c", letters[found - special]);
    return (size_t)snprintf(out, 8, "\\u%04x", (unsigned)(character & 0xFFFF));
}

size_t bl_format_double(double value, char out[static BL_NUMBER_SIZE]) {
    int length = 0;
    for (int digits = 15; digits <= 17; digits++) {
        length = snprintf(out, BL_NUMBER_SIZE, "%.*g", digits, value);
        if (strtod(out, NULL) == value) break;
    }
    /* A script may have called os.setlocale. */
    char *comma = strchr(out, ',');
    if (comma) *comma = '.';
    return (size_t)length;
}

static int fold(char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

size_t bl_edit_distance(const char *a, const char *b) {
    enum { LONGEST = 64 };
    size_t a_length = least(strlen(a), LONGEST), b_length = least(strlen(b), LONGEST);
    uint8_t edits[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i && j) {
                best = least(edits[i - 1][j], edits[i][j - 1]) + 1;
                best = least(best, edits[i - 1][j - 1] + (fold(a[i - 1]) != fold(b[j - 1])));
            }
            if (i > 1 && j > 1 && fold(a[i - 1]) == fold(b[j - 2]) &&
                fold(a[i - 2]) == fold(b[j - 1]))
                best = least(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = (uint8_t)best;
        }
    }
    return edits[a_length][b_length];
}

/* A name that holds the word whole counts as two edits away, and its extension can be left
 * off. */
static size_t nearness(const char *word, const char *name) {
    char stem[64];
    snprintf(stem, sizeof stem, "%.*s", (int)least(strcspn(name, "."), sizeof stem), name);
    size_t distance = least(bl_edit_distance(word, name), bl_edit_distance(word, stem) + 1);
    return strlen(word) >= 3 && strstr(name, word) ? least(distance, 2) : distance;
}

void bl_suggest(const char *word, const char *const *names, size_t count, char *out, size_t size) {
    enum { MOST_NEAR = 3, MOST_LISTED = 16 };
    size_t best = SIZE_MAX;
    for (size_t i = 0; i < count; i++) best = least(best, nearness(word, names[i]));
    bool near = best <= 1 + strlen(word) / 3;

    size_t used = (size_t)snprintf(out, size, "%s",
                                   near    ? "did you mean "
                                   : count ? "try one of: "
                                           : "there are none");
    size_t shown = 0;
    for (size_t i = 0; i < count && used < size; i++) {
        if (near && (nearness(word, names[i]) != best || shown == MOST_NEAR)) continue;
        const char *name = shown == MOST_LISTED ? "..." : names[i];
        used +=
            (size_t)(near ? snprintf(out + used, size - used, "%s'%s'", shown ? " or " : "", name)
                          : snprintf(out + used, size - used, "%s%s", shown ? ", " : "", name));
        if (shown++ == MOST_LISTED) break;
    }
    if (near && used < size) snprintf(out + used, size - used, "?");
}
