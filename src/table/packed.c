/* Values are packed in blocks. A block stores a straight line, and each value's distance from that
 * line as a code of a few bits. A column's data is the list of its blocks, which ends with NULL. */
#include "table/packed.h"

#include <math.h>
#include <stdlib.h>

/* Beyond this a double skips whole numbers, and a code could straddle two words. */
#define LARGEST ((int64_t)1 << 53)

enum { WORD = sizeof(uint64_t), UNPACKED = 64 };

/* Row i holds (base + step * (slope * i + code - 1)) / divisor, and nil when its code is 0. */
typedef struct bl_packed_block {
    int64_t base, step, slope;
    double divisor; /* a power of ten; 0 for integers */
    uint8_t bits;   /* per code; 0 if all are `only_code`, UNPACKED for raw values */
    bool only_code, is_float;
    uint8_t codes[]; /* followed by a word of padding, since they are read a word at a time */
} block;

static inline bl_value unpack(const block *b, const uint8_t *codes, size_t i) {
    uint64_t word;
    size_t bit = i * b->bits;
    memcpy(&word, codes + bit / 8, WORD);
    if (b->bits == UNPACKED) return (bl_value)word;
    int64_t code = (int64_t)(word >> bit % 8 & (((uint64_t)1 << b->bits) - 1)) | b->only_code;
    if (!code) return BL_NIL;
    int64_t integer = b->base + b->step * (b->slope * (int64_t)i + code - 1);
    if (!b->is_float) return integer;
    double number = (double)integer / b->divisor;
    memcpy(&integer, &number, sizeof integer);
    return integer;
}

static bool scale(const bl_value *values, size_t count, double divisor, int64_t *integers) {
    for (size_t i = 0; i < count; i++) {
        integers[i] = values[i];
        if (values[i] == BL_NIL) continue;
        if (divisor != 0) {
            double number = bl_to_double(values[i]), scaled = number * divisor;
            if (!(fabs(scaled) < (double)LARGEST)) return false;
            integers[i] = (int64_t)(scaled + copysign(0.5, scaled));
            if (bl_from_double((double)integers[i] / divisor) != values[i]) return false;
        }
        if (integers[i] <= -LARGEST || integers[i] >= LARGEST) return false;
    }
    return true;
}

/* Scales the values to integers from which they can be restored exactly. */
static bool to_integers(const bl_packer *packer, block *b, int64_t *integers) {
    enum { MOST_DECIMALS = 15 };
    if (packer->kind.type != BL_FLOAT) return scale(packer->values, packer->pending, 0, integers);
    b->is_float = true;
    b->divisor = 1;
    for (int decimals = 0; decimals <= MOST_DECIMALS; decimals++) {
        if (scale(packer->values, packer->pending, b->divisor, integers)) return true;
        b->divisor *= 10;
    }
    return false;
}

static int64_t common_divisor(int64_t a, int64_t b) {
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Turns the integers into codes. False when those would be too wide. */
static bool fit_line(block *b, int64_t *integers, int64_t count) {
    int64_t first = 0, last = count - 1;
    while (first < count && integers[first] == BL_NIL) first++;
    if (first == count) return true;
    while (integers[last] == BL_NIL) last--;

    int64_t origin = integers[first], step = 0, least = INT64_MAX, most = INT64_MIN;
    for (int64_t i = first; i <= last && step != 1; i++)
        if (integers[i] != BL_NIL) step = common_divisor(llabs(integers[i] - origin), step);
    b->step = step = BL_MAX(step, 1);
    b->slope = last > first ? (integers[last] - origin) / step / (last - first) : 0;
    if (llabs(b->slope * step) > LARGEST / BL_PACKED_ROWS) return false;

    bool has_nil = false;
    for (int64_t i = 0; i < count; i++) {
        has_nil |= integers[i] == BL_NIL;
        if (integers[i] == BL_NIL) continue;
        integers[i] =
            (step > 1 ? (integers[i] - origin) / step : integers[i] - origin) - b->slope * i;
        least = BL_MIN(least, integers[i]);
        most = BL_MAX(most, integers[i]);
    }
    b->base = origin + step * least;
    b->only_code = least == most && !has_nil;
    b->bits = b->only_code ? 0 : (uint8_t)(64 - __builtin_clzll((uint64_t)(most - least) + 1));
    for (int64_t i = 0; i < count; i++)
        integers[i] = integers[i] == BL_NIL ? 0 : integers[i] - least + 1;
    return b->bits <= 64 - 8;
}

static block *pack(const bl_packer *packer) {
    int64_t codes[BL_PACKED_ROWS];
    size_t count = packer->pending;
    block shape = {0};
    if (!to_integers(packer, &shape, codes) || !fit_line(&shape, codes, (int64_t)count))
        shape.bits = UNPACKED;
    block *b = calloc(1, sizeof *b + count * shape.bits / 8 + WORD);
    if (!b) return NULL;
    memcpy(b, &shape, offsetof(block, codes));
    if (shape.bits == UNPACKED) return memcpy(b->codes, packer->values, count * WORD), b;

    uint8_t *out = b->codes;
    uint64_t word = 0;
    for (size_t i = 0, held = 0; shape.bits && i < count; i++) {
        word |= (uint64_t)codes[i] << held;
        held += shape.bits;
        memcpy(out, &word, WORD);
        out += held / 8;
        word >>= held / 8 * 8;
        held %= 8;
    }
    return b;
}

void bl_packer_flush(bl_packer *packer) {
    block *b = packer->failed ? NULL : pack(packer);
    packer->pending = 0;
    if (b && bl_array_add(&packer->blocks, b)) return;
    free(b);
    packer->failed = true;
}

void bl_packer_free(bl_packer *packer) {
    for (size_t i = 0; i < packer->blocks.count; i++) free(packer->blocks.items[i]);
    bl_array_free(&packer->blocks);
}

bl_column *bl_packer_finish(bl_packer *packer) {
    if (packer->pending) bl_packer_flush(packer);
    bl_column *column = NULL;
    if (!packer->failed && bl_array_add(&packer->blocks, NULL)) {
        column = bl_column_adopt(packer->kind, BL_PACKED, packer->blocks.items);
        memset(&packer->blocks, 0, sizeof packer->blocks);
    }
    bl_packer_free(packer);
    return column;
}

bl_value bl_packed_get(const void *data, size_t row) {
    const block *b = ((const block *const *)data)[row / BL_PACKED_ROWS];
    return unpack(b, b->codes, row % BL_PACKED_ROWS);
}

void bl_packed_load(const void *data, const bl_batch *batch, bl_value *out) {
    for (size_t i = 0, count = batch->count; i < count; i++)
        out[i] = (bl_value)bl_batch_row(batch, i);
    bl_packed_gather(data, out, batch->count, out);
}

/* Rows mostly come in runs within one block, whose description then stays in registers. */
void bl_packed_gather(const void *data, const bl_value *rows, size_t count, bl_value *out) {
    for (size_t i = 0; i < count;) {
        if (rows[i] == BL_NIL) {
            out[i++] = BL_NIL;
            continue;
        }
        size_t number = (size_t)rows[i] / BL_PACKED_ROWS;
        const block *b = ((const block *const *)data)[number], shape = *b;
        for (; i < count && (size_t)rows[i] / BL_PACKED_ROWS == number; i++)
            out[i] = unpack(&shape, b->codes, (size_t)rows[i] % BL_PACKED_ROWS);
    }
}

void bl_packed_free(void *data) {
    for (block **b = data; *b; b++) free(*b);
    bl_free(data);
}
