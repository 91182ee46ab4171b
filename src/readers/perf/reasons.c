#include "readers/perf/reasons.h"

#include "symbols/kallsyms.h"

#include <stdlib.h>

// clang-format off
const char *const bl_perf_reason_names[] = {
    "frozen", "page_fault", "split_lock", "gpu_fence", "disk", "kernel_lock", "sleep",
    "futex", "ntsync", "poll", "pipe", "socket", "child", "signal",
    "interruptible", "uninterruptible", "stopped", "traced", "idle", "preempted", "exited", NULL};

enum { MOST_NAMES = 12, MOST_FUNCTIONS = 1024 };

/* Each reason has several, since kernels rename and inline them. A watch knows only the innermost
 * function of a wait, so those are listed too. */
static const char *const function_names[BL_WHY_INTERRUPTIBLE][MOST_NAMES] = {
    [BL_WHY_FROZEN] = {"do_freezer_trap", "__refrigerator"},
    [BL_WHY_PAGE_FAULT] = {"handle_mm_fault", "filemap_fault", "do_swap_page"},
    [BL_WHY_SPLIT_LOCK] = {"split_lock_warn", "handle_user_split_lock"},
    [BL_WHY_GPU] = {"dma_fence_default_wait", "dma_fence_wait_timeout", "dma_fence_wait_any_timeout",
                    "drm_syncobj_array_wait_timeout", "i915_request_wait_timeout"},
    [BL_WHY_DISK] = {"io_schedule", "io_schedule_timeout", "blk_io_schedule", "submit_bio_wait",
                     "balance_dirty_pages", "jbd2_log_wait_commit", "folio_wait_bit_common",
                     "folio_wait_bit", "__wait_on_buffer", "__iomap_dio_rw"},
    [BL_WHY_KERNEL_LOCK] = {"__mutex_lock", "rwsem_down_read_slowpath", "rwsem_down_write_slowpath"},
    [BL_WHY_SLEEP] = {"do_nanosleep", "hrtimer_nanosleep"},
    [BL_WHY_FUTEX] = {"do_futex", "futex_wait", "futex_wait_multiple", "futex_lock_pi",
                      "__futex_wait", "futex_do_wait", "futex_wait_queue", "futex_wait_queue_me"},
    [BL_WHY_NTSYNC] = {"ntsync_char_ioctl", "ntsync_schedule"},
    [BL_WHY_POLL] = {"do_sys_poll", "do_select", "ep_poll", "do_epoll_wait", "poll_schedule_timeout"},
    [BL_WHY_PIPE] = {"pipe_read", "pipe_write", "anon_pipe_read", "anon_pipe_write"},
    [BL_WHY_SOCKET] = {"unix_stream_read_generic", "sk_wait_data", "__skb_wait_for_more_packets",
                       "sock_alloc_send_pskb", "inet_csk_accept", "unix_stream_data_wait"},
    [BL_WHY_CHILD] = {"do_wait", "kernel_wait4"},
    [BL_WHY_SIGNAL] = {"do_sigtimedwait", "sigsuspend"},
};
// clang-format on

typedef struct {
    bl_perf_wait_functions *waits;
    const char *anchor;
    uint64_t anchor_address;
    bl_pool names;
    bl_perf_reason reasons[BL_WHY_INTERRUPTIBLE * MOST_NAMES]; /* one for each of `names` */
    BL_ARRAY(uint64_t) addresses;                              /* of every function */
    bool failed;
} search;

static bool note_symbol(void *context, const bl_kallsym *symbol) {
    search *s = context;
    if (bl_string_is(symbol->name, s->anchor) && !(s->anchor_address = symbol->address))
        return false;
    if (!symbol->is_code) return true;
    /* The compiler adds ".isra.0" and the like. */
    const char *dot = memchr(symbol->name.bytes, '.', symbol->name.length);
    int32_t name = bl_pool_find(&s->names, symbol->name.bytes,
                                dot ? (size_t)(dot - symbol->name.bytes) : symbol->name.length);
    s->failed =
        !bl_array_add(&s->addresses, symbol->address) ||
        (name >= 0 && s->waits->functions.count < MOST_FUNCTIONS &&
         !bl_array_add(&s->waits->functions,
                       (bl_perf_wait_function){symbol->address, UINT64_MAX, s->reasons[name]}));
    return !s->failed;
}

static int compare_functions(const void *a, const void *b) {
    const bl_perf_wait_function *x = a, *y = b;
    return (x->start > y->start) - (x->start < y->start);
}

/* The last that starts below the address, or NULL. */
static bl_perf_wait_function *function_below(const bl_perf_wait_functions *waits,
                                             uint64_t address) {
    size_t after = 0;
    for (size_t high = waits->functions.count; after < high;) {
        size_t middle = (after + high) / 2;
        if (waits->functions.items[middle].start < address)
            after = middle + 1;
        else
            high = middle;
    }
    return after ? &waits->functions.items[after - 1] : NULL;
}

/* A function ends where the next symbol starts. */
static void set_function_ends(search *s, uint64_t shift) {
    bl_perf_wait_function *functions = s->waits->functions.items;
    size_t count = s->waits->functions.count;
    if (count) qsort(functions, count, sizeof *functions, compare_functions);
    for (size_t i = 0; i < s->addresses.count; i++) {
        bl_perf_wait_function *function = function_below(s->waits, s->addresses.items[i]);
        if (function) function->end = BL_MIN(function->end, s->addresses.items[i]);
    }
    for (size_t i = 0; i < count; i++) functions[i].start += shift, functions[i].end += shift;
}

static bool switches_have_stacks(const bl_perf_header *h) {
    for (size_t i = 0; i < h->events.count; i++)
        if (h->events.items[i].role == BL_PERF_SWITCH) return h->events.items[i].has_stack;
    return false;
}

bool bl_perf_wait_functions_find(bl_perf_wait_functions *waits, const bl_perf_header *header,
                                 const char *kallsyms) {
    if (!switches_have_stacks(header)) return true;
    search s = {waits, .anchor = header->kernel.anchor};
    for (int reason = 0; reason < BL_WHY_INTERRUPTIBLE; reason++) {
        for (const char *const *name = function_names[reason]; *name; name++) {
            int32_t number = bl_pool_intern(&s.names, *name, strlen(*name));
            s.failed |= number < 0;
            if (number >= 0) s.reasons[number] = (bl_perf_reason)reason;
        }
    }
    bl_error ignored;
    if (kallsyms && !s.failed) bl_kallsyms_each(kallsyms, note_symbol, &s, &ignored);
    waits->lacks_symbols = !s.anchor_address || !header->kernel.address;
    if (waits->lacks_symbols) waits->functions.count = 0;
    set_function_ends(&s, header->kernel.address - s.anchor_address);
    bl_pool_free(&s.names);
    bl_array_free(&s.addresses);
    return !s.failed;
}

uint16_t bl_perf_wait_site(bl_perf_sites *sites, bl_bytes stack) {
    /* The marks between a stack's parts look like the kernel's addresses, and do no harm. */
    size_t size = 0;
    while (size < stack.left && stack.next[size + 7] >> 7) size += 8;
    if (!size) return 0;
    bl_pool *stacks = &sites->stacks;
    int32_t number = stacks->strings.count < UINT16_MAX ? bl_pool_intern(stacks, stack.next, size)
                                                        : bl_pool_find(stacks, stack.next, size);
    return (uint16_t)(number + 1);
}

static bl_perf_reason reason_of(const bl_perf_wait_functions *waits, bl_string frames) {
    bl_perf_reason reason = BL_WHY_UNKNOWN;
    for (size_t at = 0; at < frames.length; at += 8) {
        uint64_t address = bl_u64((const uint8_t *)frames.bytes + at);
        const bl_perf_wait_function *function = function_below(waits, address);
        if (function && address <= function->end) reason = BL_MIN(reason, function->reason);
    }
    return reason;
}

bool bl_perf_resolve_reasons(const bl_perf_wait_functions *waits, bl_perf_sites *sites,
                             const bl_event_list *switches) {
    if (!waits->functions.count) return true;
    for (size_t i = sites->reasons.count; i <= sites->stacks.strings.count; i++) {
        bl_perf_reason reason =
            i ? reason_of(waits, sites->stacks.strings.items[i - 1]) : BL_WHY_UNKNOWN;
        if (!bl_array_add(&sites->reasons, (uint8_t)reason)) return false;
    }
    const uint8_t *reasons = sites->reasons.items;
    for (size_t r = 0; r < switches->runs.count; r++) {
        bl_switch_event *events = (bl_switch_event *)(void *)switches->runs.items[r].events;
        for (uint32_t i = 0; i < switches->runs.items[r].count; i++)
            events[i].reason = BL_MIN(events[i].reason, reasons[events[i].site]);
    }
    return true;
}

void bl_perf_sites_free(bl_perf_sites *sites) {
    bl_pool_free(&sites->stacks);
    bl_array_free(&sites->reasons);
}
