#include "bench/profile.h"

#include <string.h>

static bool is_same(const bl_stack *a, const bl_stack *b) {
    return a->depth == b->depth && memcmp(a->frames, b->frames, a->depth * sizeof *a->frames) == 0;
}

static bl_weight *find(bl_profile *p, const bl_stack *stack) {
    uint64_t hash = 0;
    for (size_t i = 0; i < stack->depth; i++)
        hash = (hash ^ (uintptr_t)stack->frames[i]) * 0x9E3779B97F4A7C15;
    for (hash >>= 32;; hash++) {
        uint32_t *slot = &p->slots[hash % (2 * BL_MOST_STACKS)];
        if (!*slot) {
            if (p->used == BL_MOST_STACKS) return NULL;
            p->weights[p->used++].stack = *stack;
            *slot = (uint32_t)p->used;
        }
        if (is_same(&p->weights[*slot - 1].stack, stack)) return &p->weights[*slot - 1];
    }
}

static bool lock(bl_profile *p, bool wait) {
    while (atomic_exchange(&p->busy, true))
        if (!wait) return false;
    return true;
}

void bl_profile_add(bl_profile *p, const bl_stack *stack, uint64_t bytes, bool wait) {
    if (!lock(p, wait)) {
        p->dropped++;
        return;
    }
    bl_weight *weight = find(p, stack);
    if (weight) {
        if (!weight->count++) p->fresh[p->fresh_count++] = (uint32_t)(weight - p->weights);
        weight->bytes += bytes;
    } else {
        p->dropped++;
    }
    p->busy = false;
}

size_t bl_profile_take(bl_profile *p, bl_weight *weight) {
    lock(p, true);
    size_t id = p->fresh_count ? p->fresh[--p->fresh_count] + 1 : 0;
    if (id) {
        *weight = p->weights[id - 1];
        p->weights[id - 1].count = p->weights[id - 1].bytes = 0;
    }
    p->busy = false;
    return id;
}
