#include "trace/capture.h"

#include "base/bytes.h"

#include <string.h>

enum { LONGEST_RUN = 512 };

// clang-format off
const char *const bl_counter_names[BL_COUNTERS] = {
    "records", "cswitch", "ready", "samples", "dpc", "isr", "hard_faults",
    "disk_reads", "disk_writes", "presents", "kernel_presents", "gpu_packets", "stacks",
    "processes", "threads", "modules",
    "short_records", "skipped_bytes",
};

const char *const bl_quirk_names[BL_QUIRKS] = {
    "some_processes", "user_code_only", "formats_missing", "kernel_unnamed", "unwound_later",
    "switches_without_cpu", "other_namespace", "faults_sampled", "faults_untimed",
    "bare_switches", "other_clock", "presents_overwritten",
};
// clang-format on

const size_t bl_event_sizes[BL_EVENT_KINDS] = {
    [BL_SWITCH_EVENTS] = sizeof(bl_switch_event),
    [BL_WAKE_EVENTS] = sizeof(bl_wake_event),
    [BL_SAMPLE_EVENTS] = sizeof(bl_sample_event),
    [BL_STACK_EVENTS] = sizeof(bl_stack_event),
    [BL_INTERRUPT_EVENTS] = sizeof(bl_interrupt_event),
    [BL_FAULT_EVENTS] = sizeof(bl_transfer_event),
    [BL_DISK_EVENTS] = sizeof(bl_transfer_event),
    [BL_PRESENT_EVENTS] = sizeof(bl_present_event),
    [BL_GPU_EVENTS] = sizeof(bl_gpu_event),
    [BL_NAME_EVENTS] = sizeof(bl_name_event),
    [BL_STEP_EVENTS] = BL_STEP_SIZE,
};

/* A run is nearly sorted: only spans are out of order, since they are recorded when they end. */
static void insertion_sort(char *start, const char *end, size_t size, char *scratch) {
    for (char *event = start + size; event < end; event += size) {
        char *place = event;
        while (place > start && bl_event_time(place - size) > bl_event_time(event)) place -= size;
        if (place == event) continue;
        memcpy(scratch, event, size);
        memmove(place + size, place, (size_t)(event - place));
        memcpy(place, scratch, size);
    }
}

static void close_run(bl_collector *collector, bl_event_kind kind) {
    bl_event_list *list = &collector->lists[kind];
    if (!list->start) return;
    size_t size = bl_event_sizes[kind];
    insertion_sort(list->start, list->next, size, collector->scratch);
    bl_run run = {list->start, (uint32_t)((size_t)(list->next - list->start) / size),
                  collector->cpu, collector->place++};
    collector->failed |= !bl_array_add(&list->runs, run);
    bl_arena_trim(&list->arena, list->next);
    list->start = list->next = list->end = NULL;
}

void *bl_collect_in_new_run(bl_collector *collector, bl_event_kind kind) {
    close_run(collector, kind);
    bl_event_list *list = &collector->lists[kind];
    size_t size = bl_event_sizes[kind];
    list->start = bl_arena_take(&list->arena, LONGEST_RUN * size);
    if (!list->start) {
        collector->failed = true;
        return collector->scratch;
    }
    list->next = list->start + size;
    list->end = list->start + LONGEST_RUN * size;
    return list->start;
}

static inline uint64_t fold_product(uint64_t a, uint64_t b) {
    __extension__ unsigned __int128 product = (unsigned __int128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Halves are told apart by 96 bits of hash alone. Comparing their frames as well would cost two
 * more cache misses each, to rule out a chance below one in 10^14 among ten million distinct
 * stacks. */
uint32_t bl_collect_half(const bl_capture *capture, bl_collector *collector, const uint8_t *frames,
                         size_t depth, bool is_key) {
    uint64_t first = 2 * depth + is_key, second = ~first;
    for (size_t i = 0; i < depth; i++) {
        uint64_t frame = bl_u64(frames + 8 * i);
        first = fold_product(first ^ frame, 0x9E3779B97F4A7C15U);
        second = fold_product(second + frame, 0xD6E8FEB86659FD93U);
    }
    uint32_t number = bl_map_get(&collector->half_numbers, first, (uint32_t)second);
    if (!number) {
        bl_raw_half half = {bl_arena_copy(&collector->frames, frames, 8 * depth), (uint32_t)depth,
                            is_key};
        number = (uint32_t)collector->halves.count + 1;
        collector->failed |= !half.frames || number > UINT32_MAX / BL_MOST_WORKERS ||
                             !bl_array_add(&collector->halves, half) ||
                             !bl_map_set(&collector->half_numbers, first, (uint32_t)second, number);
    }
    return (number - 1) * BL_MOST_WORKERS + (uint32_t)(collector - capture->collectors);
}

bool bl_collector_close_runs(bl_collector *collector) {
    for (int kind = 0; kind < BL_EVENT_KINDS; kind++) close_run(collector, (bl_event_kind)kind);
    return !collector->failed;
}

void bl_capture_total(bl_capture *capture) {
    capture->facts.enabled[BL_N_RECORDS] = true;
    for (int w = 0; w < capture->workers; w++)
        for (int i = 0; i < BL_COUNTERS; i++)
            capture->facts.counts[i] += capture->collectors[w].counts[i];
}

size_t bl_capture_count(const bl_capture *capture, bl_event_kind kind) {
    size_t count = 0;
    for (int w = 0; w < capture->workers; w++) {
        const bl_event_list *list = &capture->collectors[w].lists[kind];
        for (size_t r = 0; r < list->runs.count; r++) count += list->runs.items[r].count;
    }
    return count;
}

void bl_capture_discard(bl_capture *capture, bl_event_kind kind) {
    for (int w = 0; w < capture->workers; w++) {
        bl_arena_free(&capture->collectors[w].lists[kind].arena);
        bl_array_free(&capture->collectors[w].lists[kind].runs);
    }
}

void bl_capture_free(bl_capture *capture) {
    for (int kind = 0; kind < BL_EVENT_KINDS; kind++)
        bl_capture_discard(capture, (bl_event_kind)kind);
    for (int w = 0; w < capture->workers; w++) {
        bl_arena_free(&capture->collectors[w].names);
        bl_arena_free(&capture->collectors[w].frames);
        bl_array_free(&capture->collectors[w].halves);
        bl_map_free(&capture->collectors[w].half_numbers);
    }
}
