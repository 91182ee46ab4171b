/* Reads the log that the present hooks write. */
#include "readers/perf/decoder.h"
#include "readers/perf/present_log.h"

#include <stddef.h>

enum { ENTRY = sizeof(bl_present_entry), ENTRIES_A_READ = 512 };

#define FIELD(name) offsetof(bl_present_entry, name)

static void add_present(bl_capture *capture, const uint8_t *entry, int64_t first, int64_t last) {
    static const uint8_t apis[] = {
        [BL_HOOK_VULKAN] = BL_API_VULKAN, [BL_HOOK_GLX] = BL_API_GLX, [BL_HOOK_EGL] = BL_API_EGL};
    int64_t start = (int64_t)bl_u64(entry + FIELD(start)),
            end = (int64_t)bl_u64(entry + FIELD(end));
    uint32_t pid_and_api = bl_u32(entry + FIELD(pid_and_api)), api = pid_and_api >> 24;
    if (start < first || start > last || !api || api >= BL_COUNT(apis)) return;
    uint32_t tid = bl_u32(entry + FIELD(tid));
    if (tid >= BL_NEXT_TID) return;
    bl_collector *out = capture->collectors;
    out->counts[BL_N_PRESENTS]++;
    if (!bl_capture_wants(capture, BL_PRESENT_EVENTS)) return;
    bl_present_event event = {start, bl_u64(entry + FIELD(swap_chain)), pid_and_api & 0xFFFFFF, tid,
                              .api = apis[api]};
    *bl_collect(out, BL_PRESENT_EVENTS, bl_present_event) = event;
    event.ts = end;
    event.returns = true;
    if (end >= start && end - first < BL_FURTHEST_TIME)
        *bl_collect(out, BL_PRESENT_EVENTS, bl_present_event) = event;
}

bool bl_perf_read_presents(bl_capture *capture, const bl_file *log, int64_t first, int64_t last) {
    uint8_t bytes[ENTRIES_A_READ * ENTRY];
    if (bl_file_read(log, 0, bytes, sizeof(bl_present_log)) < sizeof(bl_present_log)) return true;
    uint64_t count = bl_u64(bytes + offsetof(bl_present_log, count)),
             room = (log->size - sizeof(bl_present_log)) / ENTRY;
    if (count > room) capture->facts.quirks |= 1 << BL_PRESENTS_OVERWRITTEN;
    count = BL_MIN(count, room);
    for (uint64_t done = 0; done < count; done += ENTRIES_A_READ) {
        size_t size = bl_file_read(log, sizeof(bl_present_log) + done * ENTRY, bytes,
                                   (size_t)BL_MIN(count - done, ENTRIES_A_READ) * ENTRY);
        for (size_t at = 0; at + ENTRY <= size; at += ENTRY)
            add_present(capture, bytes + at, first, last);
    }
    return bl_collector_close_runs(capture->collectors);
}
