#include "base/order.h"

#include "base/array.h"

#include <string.h>

enum { INSERTION_SORT_LIMIT = 48, MOST_DIGIT_BITS = 11 };

static void insertion_sort(bl_keyed *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        bl_keyed item = items[i];
        size_t j = i;
        for (; j && items[j - 1].key > item.key; j--) items[j] = items[j - 1];
        items[j] = item;
    }
}

static bool is_sorted(const bl_keyed *items, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (items[i - 1].key > items[i].key) return false;
    return true;
}

static void sort_by_digit(const bl_keyed *from, bl_keyed *to, size_t count, uint64_t least,
                          int shift, int bits) {
    uint32_t next[1 << MOST_DIGIT_BITS];
    size_t mask = ((size_t)1 << bits) - 1;
    memset(next, 0, (mask + 1) * sizeof *next);
    for (size_t i = 0; i < count; i++) next[((uint64_t)from[i].key - least) >> shift & mask]++;
    for (size_t digit = 0, start = 0; digit <= mask; digit++) {
        start += next[digit];
        next[digit] = (uint32_t)start - next[digit];
    }
    for (size_t i = 0; i < count; i++)
        to[next[((uint64_t)from[i].key - least) >> shift & mask]++] = from[i];
}

bl_keyed *bl_sort_using(bl_keyed *items, bl_keyed *scratch, size_t count) {
    if (count <= INSERTION_SORT_LIMIT) insertion_sort(items, count);
    if (count <= INSERTION_SORT_LIMIT || is_sorted(items, count)) return items;

    int64_t least = items[0].key, most = least;
    for (size_t i = 1; i < count; i++) {
        least = BL_MIN(least, items[i].key);
        most = BL_MAX(most, items[i].key);
    }
    int bits = 64 - __builtin_clzll((uint64_t)most - (uint64_t)least);
    int widest = count < 1024 ? 8 : MOST_DIGIT_BITS;
    int passes = (bits + widest - 1) / widest, digit_bits = (bits + passes - 1) / passes;
    for (int shift = 0; shift < bits; shift += digit_bits) {
        sort_by_digit(items, scratch, count, (uint64_t)least, shift, digit_bits);
        bl_keyed *sorted = scratch;
        scratch = items;
        items = sorted;
    }
    return items;
}

bool bl_sort(bl_keyed *items, size_t count) {
    if (count <= INSERTION_SORT_LIMIT) insertion_sort(items, count);
    if (is_sorted(items, count)) return true;
    bl_keyed *scratch = bl_alloc(count, sizeof *scratch);
    if (!scratch) return false;
    if (bl_sort_using(items, scratch, count) == scratch)
        memcpy(items, scratch, count * sizeof *items);
    bl_free(scratch);
    return true;
}

/* Moves the values up to `limit` to the front, without a branch to mispredict. */
static size_t partition(int64_t *values, size_t count, int64_t limit) {
    size_t low = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t value = values[i];
        values[i] = values[low];
        values[low] = value;
        low += value <= limit;
    }
    return low;
}

/* A value from near `rank`, erring towards the middle, so that the larger side is dropped. */
static int64_t choose_pivot(const int64_t *values, size_t count, size_t rank, uint64_t *random) {
    enum { SAMPLE = 63 };
    size_t size = count < 1024 ? 1 : SAMPLE;
    int64_t sample[SAMPLE];
    for (size_t i = 0; i < size; i++) {
        *random = *random * 6364136223846793005U + 1442695040888963407U;
        sample[i] = values[(*random >> 32) % count];
    }
    if (size == 1) return sample[0];
    size_t place = rank * SAMPLE / count;
    place = place < SAMPLE / 2 ? place + 3 : place - 3;
    bl_select(sample, SAMPLE, place);
    return sample[place];
}

void bl_select(int64_t *values, size_t count, size_t rank) {
    uint64_t random = count;
    while (count > 1) {
        int64_t pivot = choose_pivot(values, count, rank, &random);
        size_t low = partition(values, count, pivot);
        if (low == count) {
            /* The pivot is the greatest value: set its copies aside, or nothing would shrink. */
            low = pivot == INT64_MIN ? 0 : partition(values, count, pivot - 1);
            if (rank >= low) return;
        }
        if (rank < low) {
            count = low;
        } else {
            values += low;
            count -= low;
            rank -= low;
        }
    }
}
