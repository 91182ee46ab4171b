#include "bench/profile.h"

#include <string.h>

static bool is_same(const bl_stack *a, const bl_stack *b) {
    return a->depth == b->depth && memcmp(a->frames, b->frames, a->depth * sizeof *a->frames) == 0;
}

static bl_stack_total *find(bl_profile *p, const bl_stack *stack) {
    uint64_t hash = 0;
    for (size_t i = 0; i < stack->depth; i++)
        hash = (hash ^ (uintptr_t)stack->frames[i]) * 0x9E3779B97F4A7C15;
    for (hash >>= 32;; hash++) {
        uint32_t *slot = &p->slots[hash % (2 * BL_MOST_STACKS)];
        if (!*slot) {
            if (p->used == BL_MOST_STACKS) return NULL;
            p->totals[p->used++].stack = *stack;
            *slot = (uint32_t)p->used;
        }
        if (is_same(&p->totals[*slot - 1].stack, stack)) return &p->totals[*slot - 1];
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
    bl_stack_total *total = find(p, stack);
    if (total) {
        if (!total->count++) p->pending[p->pending_count++] = (uint32_t)(total - p->totals);
        total->bytes += bytes;
    } else {
        p->dropped++;
    }
    p->busy = false;
}

size_t bl_profile_take(bl_profile *p, bl_stack_total *total) {
    lock(p, true);
    size_t id = p->pending_count ? p->pending[--p->pending_count] + 1 : 0;
    if (id) {
        *total = p->totals[id - 1];
        p->totals[id - 1].count = p->totals[id - 1].bytes = 0;
    }
    p->busy = false;
    return id;
}
