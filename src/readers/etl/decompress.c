#include "readers/etl/decompress.h"

#include "base/array.h"
#include "base/bytes.h"

#include <string.h>

/* The source can overlap what is being written, which repeats it. */
static inline uint8_t *copy_match(uint8_t *out, size_t distance, size_t length) {
    uint8_t *end = out + length;
    if (distance >= 16)
        for (; out < end; out += 16) memcpy(out, out - distance, 16);
    else
        for (; out < end; out++) *out = *(out - distance);
    return end;
}

typedef struct {
    const uint8_t *next, *end;
    const uint8_t *nibble; /* a byte whose high half is still to be used */
} xpress_input;

/* The length, less 3, of a match whose own three bits were all set. SIZE_MAX at the input's end. */
static inline size_t long_length(xpress_input *in) {
    size_t nibble;
    if (in->nibble) {
        nibble = *in->nibble >> 4;
        in->nibble = NULL;
    } else {
        if (in->next == in->end) return SIZE_MAX;
        nibble = *(in->nibble = in->next++) & 15;
    }
    if (nibble < 15) return 7 + nibble;
    if (in->next == in->end) return SIZE_MAX;
    if (*in->next++ < 255) return 7 + 15 + (size_t)in->next[-1];
    if (in->end - in->next < 2) return SIZE_MAX;
    in->next += 2;
    if (bl_u16(in->next - 2)) return bl_u16(in->next - 2);
    if (in->end - in->next < 4) return SIZE_MAX;
    in->next += 4;
    return bl_u32(in->next - 4);
}

size_t bl_xpress_decompress(const uint8_t *in, size_t in_size, uint8_t *out, size_t size) {
    xpress_input input = {in, in + in_size, NULL};
    uint8_t *next = out, *end = out + size;
    /* The flags are used from the top. A set bit after them says when they have run out. */
    const uint64_t spent = (uint64_t)1 << 63;
    for (uint64_t flags = spent; next < end;) {
        if (flags == spent) {
            if (input.end - input.next < 4) break;
            flags = (uint64_t)bl_u32(input.next) << 32 | spent >> 32;
            input.next += 4;
        }
        size_t literals = (size_t)__builtin_clzll(flags);
        size_t room = (size_t)BL_MIN(end - next, input.end - input.next);
        memcpy(next, input.next, 32);
        if (literals > room) return (size_t)(next - out) + room;
        next += literals;
        input.next += literals;
        if ((flags <<= literals) == spent) continue;

        if (input.end - input.next < 2) break;
        size_t token = bl_u16(input.next), distance = (token >> 3) + 1;
        input.next += 2;
        size_t length = (token & 7) < 7 ? token & 7 : long_length(&input);
        if (length == SIZE_MAX || distance > (size_t)(next - out)) break;
        next = copy_match(next, distance, BL_MIN(length + 3, (size_t)(end - next)));
        flags <<= 1;
    }
    return (size_t)(next - out);
}

static size_t lznt1_chunk(const uint8_t *in, const uint8_t *in_end, uint8_t *out, size_t size) {
    size_t made = 0;
    for (unsigned flags = 1; in < in_end && made < size; flags >>= 1) {
        if (flags == 1 && (flags = *in++ | 0x100, in == in_end)) break;
        if (!(flags & 1)) {
            out[made++] = *in++;
            continue;
        }
        if (in_end - in < 2 || !made) break;
        /* The further into the chunk, the more of a token's bits are the distance. */
        int length_bits = 16 - (made <= 16 ? 4 : 32 - __builtin_clz((unsigned)made - 1));
        size_t token = bl_u16(in), distance = (token >> length_bits) + 1;
        size_t length = BL_MIN((token & ((1U << length_bits) - 1)) + 3, size - made);
        if (distance > made) break;
        copy_match(out + made, distance, length);
        made += length;
        in += 2;
    }
    return made;
}

size_t bl_lznt1_decompress(const uint8_t *in, size_t in_size, uint8_t *out, size_t size) {
    enum { CHUNK = 4096, COMPRESSED = 0x8000 };
    size_t made = 0;
    for (const uint8_t *end = in + in_size; end - in > 2 && bl_u16(in) && made < size;) {
        size_t header = bl_u16(in), room = BL_MIN(size - made, CHUNK);
        size_t length = BL_MIN((header & 0xFFF) + 1, (size_t)(end - in) - 2);
        in += 2;
        if (header & COMPRESSED) {
            made += lznt1_chunk(in, in + length, out + made, room);
        } else {
            memcpy(out + made, in, BL_MIN(length, room));
            made += BL_MIN(length, room);
        }
        in += length;
    }
    return made;
}
