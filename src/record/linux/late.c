#define _GNU_SOURCE
#include "record/linux/late.h"

#include "base/array.h"
#include "os/linux/times.h"
#include "readers/perf/present_log.h"

#include <unistd.h>

/* 0 if the newest entries are all marks. The file is not mapped, since its game could shorten it.
 */
static int64_t latest_start(int log, uint64_t room) {
    bl_present_entry entries[32];
    uint64_t count = 0;
    if (pread(log, &count, sizeof count, offsetof(bl_present_log, count)) <= 0 || !count) return 0;
    uint64_t end = (count - 1) % room + 1, first = end - BL_MIN(end, BL_COUNT(entries));
    ssize_t size = pread(log, entries, (end - first) * sizeof *entries,
                         (off_t)(sizeof(bl_present_log) + first * sizeof *entries));
    for (size_t i = size > 0 ? (size_t)size / sizeof *entries : 0; i--;)
        if (bl_entry_is_frame(entries[i].pid_and_api)) return entries[i].start;
    return 0;
}

void bl_await_late_frame(int log, uint64_t room, int64_t due, int64_t patience, int64_t until) {
    for (;;) {
        int64_t wake = BL_MIN(due, until);
        struct timespec time = {wake / 1000000000, wake % 1000000000};
        if (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL) || wake == until) return;
        int64_t start = latest_start(log, room), now = bl_clock_ns(CLOCK_MONOTONIC);
        if (start > now || start <= now - patience) return;
        due = start + patience;
    }
}
