/* A block keeps only how far each value lies from a straight line. A column's data is the list of
 * its blocks, which ends with NULL. */
#include "table/packed.h"

#include <math.h>
#include <stdlib.h>

/* Beyond this a double skips whole numbers, and a code could straddle two words. */
#define LARGEST ((int64_t)1 << 53)

enum { WORD = sizeof(uint64_t), WHOLE = 64 };

/* Row i holds (base + step * (slope * i + code - 1)) / divisor, and nil when its code is 0. */
typedef struct bl_packed_block {
    int64_t base, step, slope;
    double divisor; /* a power of ten; 0 for integers */
    unsigned bits;  /* of a code. With 0 every code is `only`; with WHOLE they are the values */
    unsigned only;
    uint8_t codes[]; /* and a word to spare, since they are read a word at a time */
} block;

static inline bl_value unpack(const block *b, size_t i) {
    uint64_t word;
    size_t bit = i * b->bits;
    memcpy(&word, b->codes + bit / 8, WORD);
    if (b->bits == WHOLE) return (bl_value)word;
    int64_t code = (int64_t)(word >> bit % 8 & (((uint64_t)1 << b->bits) - 1)) | b->only;
    if (!code) return BL_NIL;
    int64_t whole = b->base + b->step * (b->slope * (int64_t)i + code - 1);
    return b->divisor != 0 ? bl_from_double((double)whole / b->divisor) : whole;
}

static bool scale(const bl_value *values, size_t count, double divisor, int64_t *wholes) {
    for (size_t i = 0; i < count; i++) {
        wholes[i] = values[i];
        if (values[i] == BL_NIL) continue;
        if (divisor != 0) {
            double number = bl_to_double(values[i]), scaled = number * divisor;
            if (!(fabs(scaled) < (double)LARGEST)) return false;
            wholes[i] = (int64_t)(scaled + copysign(0.5, scaled));
            if (bl_from_double((double)wholes[i] / divisor) != values[i]) return false;
        }
        if (wholes[i] <= -LARGEST || wholes[i] >= LARGEST) return false;
    }
    return true;
}

/* Finds whole numbers that give the values back exactly. */
static bool make_whole(const bl_packer *packer, block *b, int64_t *wholes) {
    enum { MOST_DECIMALS = 15 };
    if (packer->kind.type != BL_FLOAT) return scale(packer->values, packer->waiting, 0, wholes);
    b->divisor = 1;
    for (int decimals = 0; decimals <= MOST_DECIMALS; decimals++) {
        if (scale(packer->values, packer->waiting, b->divisor, wholes)) return true;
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

/* Turns whole numbers into codes. False when those would be too wide. */
static bool fit_line(block *b, int64_t *wholes, int64_t count) {
    int64_t first = 0, last = count - 1;
    while (first < count && wholes[first] == BL_NIL) first++;
    if (first == count) return true;
    while (wholes[last] == BL_NIL) last--;

    int64_t origin = wholes[first], step = 0, least = INT64_MAX, most = INT64_MIN;
    for (int64_t i = first; i <= last && step != 1; i++)
        if (wholes[i] != BL_NIL) step = common_divisor(llabs(wholes[i] - origin), step);
    b->step = step = BL_MAX(step, 1);
    b->slope = last > first ? (wholes[last] - origin) / step / (last - first) : 0;
    if (llabs(b->slope * step) > LARGEST / BL_PACKED_ROWS) return false;

    bool has_nil = false;
    for (int64_t i = 0; i < count; i++) {
        has_nil |= wholes[i] == BL_NIL;
        if (wholes[i] == BL_NIL) continue;
        wholes[i] = (step > 1 ? (wholes[i] - origin) / step : wholes[i] - origin) - b->slope * i;
        least = BL_MIN(least, wholes[i]);
        most = BL_MAX(most, wholes[i]);
    }
    b->base = origin + step * least;
    b->only = least == most && !has_nil;
    b->bits = b->only ? 0 : WHOLE - (unsigned)__builtin_clzll((uint64_t)(most - least) + 1);
    for (int64_t i = 0; i < count; i++) wholes[i] = wholes[i] == BL_NIL ? 0 : wholes[i] - least + 1;
    return b->bits <= WHOLE - 8;
}

static block *pack(const bl_packer *packer) {
    int64_t codes[BL_PACKED_ROWS];
    size_t count = packer->waiting;
    block shape = {0};
    if (!make_whole(packer, &shape, codes) || !fit_line(&shape, codes, (int64_t)count))
        shape.bits = WHOLE;
    block *b = calloc(1, sizeof *b + count * shape.bits / 8 + WORD);
    if (!b) return NULL;
    *b = shape;
    if (shape.bits == WHOLE) return memcpy(b->codes, packer->values, count * WORD), b;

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
    packer->waiting = 0;
    if (b && bl_array_add(&packer->blocks, b)) return;
    free(b);
    packer->failed = true;
}

void bl_packer_free(bl_packer *packer) {
    for (size_t i = 0; i < packer->blocks.count; i++) free(packer->blocks.items[i]);
    bl_array_free(&packer->blocks);
}

bl_column *bl_packer_finish(bl_packer *packer) {
    if (packer->waiting) bl_packer_flush(packer);
    bl_column *column = NULL;
    if (!packer->failed && bl_array_add(&packer->blocks, NULL)) {
        column = bl_column_adopt(packer->kind, BL_PACKED, packer->blocks.items);
        memset(&packer->blocks, 0, sizeof packer->blocks);
    }
    bl_packer_free(packer);
    return column;
}

static inline bl_value get(const block *const *blocks, size_t row) {
    return unpack(blocks[row / BL_PACKED_ROWS], row % BL_PACKED_ROWS);
}

bl_value bl_packed_get(const void *data, size_t row) {
    return get(data, row);
}

void bl_packed_load(const void *data, const bl_batch *batch, bl_value *out) {
    const bl_batch rows = *batch;
    for (size_t i = 0; i < rows.count; i++) out[i] = get(data, bl_batch_row(&rows, i));
}

void bl_packed_gather(const void *data, const bl_value *rows, size_t count, bl_value *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = rows[i] == BL_NIL ? BL_NIL : get(data, (size_t)rows[i]);
}

void bl_packed_free(void *data) {
    for (block **b = data; *b; b++) free(*b);
    bl_free(data);
}
