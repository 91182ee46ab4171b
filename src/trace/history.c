#include "trace/history.h"

#include "base/order.h"

#include <string.h>

bl_lifetime *bl_history_latest(const bl_history *history, uint64_t id) {
    uint32_t number = bl_map_get(&history->latest, id, 0);
    return number ? &history->lifetimes.items[number - 1] : NULL;
}

static bool is_same_object(const bl_name_event *a, const bl_name_event *b) {
    if (a->subject == BL_A_THREAD) return a->pid == b->pid; /* its name can change */
    return a->subject != BL_A_STACK_KEY && a->length == b->length &&
           (!a->length || memcmp(a->data, b->data, a->length) == 0);
}

static bool continues(const bl_lifetime *lifetime, const bl_name_event *event) {
    switch (event->phase) {
    /* Something that starts just as the opening rundown is taken can be in both. */
    case BL_BEGINS:
        return !lifetime->begun && !lifetime->ended && is_same_object(lifetime->event, event);
    case BL_ENDS:
        return !lifetime->ended &&
               (event->subject != BL_A_THREAD || is_same_object(lifetime->event, event));
    /* A rundown also lists what has ended but is still referred to. */
    default: return is_same_object(lifetime->event, event);
    }
}

bl_lifetime *bl_history_note(bl_history *history, const bl_name_event *event) {
    bl_lifetime *lifetime = bl_history_latest(history, event->id);
    if (!lifetime || !continues(lifetime, event)) {
        /* With no start event, the lifetime begins where the previous one of this id ended. */
        int64_t from = !lifetime                                      ? INT64_MIN
                       : lifetime->ended && event->phase != BL_BEGINS ? lifetime->end + 1
                                                                      : event->ts;
        if (!bl_array_add(&history->lifetimes, (bl_lifetime){event->id, from, event, .row = -1}) ||
            !bl_map_set(&history->latest, event->id, 0, (uint32_t)history->lifetimes.count))
            return NULL;
        lifetime = &history->lifetimes.items[history->lifetimes.count - 1];
    }
    if (event->length || event->subject == BL_A_STACK_KEY) lifetime->event = event;
    lifetime->begun |= event->phase == BL_BEGINS;
    if (event->phase == BL_ENDS) {
        lifetime->ended = true;
        lifetime->end = event->ts;
    }
    return lifetime;
}

/* Groups the lifetimes by id, so that even an id reused a million times is found by bisection. */
bool bl_history_finish(bl_history *history) {
    size_t count = history->lifetimes.count;
    if (count == history->latest.count) return true;
    bl_keyed *order = bl_alloc(count, sizeof *order);
    bl_lifetime *sorted = bl_alloc(count, sizeof *sorted);
    for (size_t i = 0; order && i < count; i++)
        order[i] = (bl_keyed){bl_map_get(&history->latest, history->lifetimes.items[i].id, 0), i};
    bool done = order && sorted && bl_sort(order, count);
    for (size_t i = 0; done && i < count; i++) {
        sorted[i] = history->lifetimes.items[order[i].value];
        bl_map_probe(&history->latest, sorted[i].id, 0)->value = (uint32_t)i + 1;
    }
    if (done) memcpy(history->lifetimes.items, sorted, count * sizeof *sorted);
    bl_free(order);
    bl_free(sorted);
    return done;
}

bl_lifetime *bl_history_find(const bl_history *history, uint64_t id, int64_t ts,
                             bl_validity *valid) {
    *valid = BL_ALWAYS;
    bl_lifetime *latest = bl_history_latest(history, id), *found = latest;
    if (!latest) return NULL;
    if (latest->from > ts) {
        bl_lifetime *low = history->lifetimes.items;
        BL_BISECT(low, latest, middle->id != id || middle->from <= ts);
        valid->until = low->from;
        found = low - 1;
    }
    valid->from = found->from;
    return found;
}

void bl_history_free(bl_history *history) {
    bl_array_free(&history->lifetimes);
    bl_map_free(&history->latest);
}
