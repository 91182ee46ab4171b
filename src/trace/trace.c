/* Which steps each table needs, and in what order they run. */
#include "trace/builder.h"

#define BIT(number) (1U << (number))

/* Adds the tables that the requested ones are derived from. */
static unsigned with_sources(unsigned tables) {
    if (tables & BIT(BL_STATES)) tables |= BIT(BL_CSWITCH) | BIT(BL_WAKES);
    if (tables & BIT(BL_WAKES)) tables |= BIT(BL_CSWITCH) | BIT(BL_INTERRUPTS);
    if (tables & BIT(BL_FRAMES)) tables |= BIT(BL_PRESENTS) | BIT(BL_GPU);
    return tables | BIT(BL_THREADS);
}

/* Neither pass can be split among workers, but they write different columns and so can run at the
 * same time. */
static bool build_wakers_or_states(void *b, int worker, size_t which) {
    (void)worker;
    return which ? bl_build_wakers(b) : bl_build_states(b);
}

static bool build_wakers_and_states(bl_builder *b) {
    return bl_thread_run(build_wakers_or_states, b, 2, b->capture->workers);
}

static const struct {
    bl_trace_table table;
    bl_event_kind events; /* which this step consumes, or BL_EVENT_KINDS */
    bool (*build)(bl_builder *b);
} steps[] = {
    /* Presents come first, since they give the process of a thread that no name event declares. */
    {BL_PRESENTS, BL_PRESENT_EVENTS, bl_build_presents},
    {BL_GPU, BL_GPU_EVENTS, bl_build_gpu},
    {BL_FRAMES, BL_EVENT_KINDS, bl_build_frames},
    {BL_INTERRUPTS, BL_INTERRUPT_EVENTS, bl_build_interrupts},
    {BL_CSWITCH, BL_SWITCH_EVENTS, bl_build_switches},
    {BL_WAKES, BL_WAKE_EVENTS, bl_build_wakes},
    {BL_SAMPLES, BL_SAMPLE_EVENTS, bl_build_samples},
    {BL_FAULTS, BL_FAULT_EVENTS, bl_build_faults},
    {BL_DISK, BL_DISK_EVENTS, bl_build_disk},
    {BL_STACKS, BL_STACK_EVENTS, bl_build_stacks},
    {BL_THREADS, BL_EVENT_KINDS, bl_sort_undeclared_threads},
    {BL_WAKES, BL_EVENT_KINDS, build_wakers_and_states},
};

void bl_trace_request(bl_capture *capture, unsigned tables) {
    tables = with_sources(tables);
    capture->wanted = BIT(BL_NAME_EVENTS);
    for (size_t i = 0; i < BL_COUNT(steps); i++)
        if (tables & BIT(steps[i].table)) capture->wanted |= BIT(steps[i].events);
    capture->wants_user_modules = tables & (BIT(BL_MODULES) | BIT(BL_SAMPLES) | BIT(BL_STACKS));
}

static void free_builder(bl_builder *b) {
    bl_model_free(&b->model);
    bl_history_free(&b->processes);
    bl_history_free(&b->threads);
    bl_history_free(&b->files);
    bl_history_free(&b->stack_keys);
    bl_array_free(&b->images);
    bl_array_free(&b->builds);
    bl_array_free(&b->scratch.bytes);
    bl_map_free(&b->undeclared);
    bl_map_free(&b->loaded);
    bl_map_free(&b->locations);
    bl_map_free(&b->routines);
    bl_free(b->caches);
}

bool bl_trace_build(bl_trace *trace, bl_capture *capture, unsigned tables, bl_pool *pool) {
    bl_builder b = {capture, pool,
                    .caches = bl_alloc((size_t)capture->workers, sizeof(bl_worker_cache))};
    tables = with_sources(tables);
    bool done = b.caches && bl_build_names(&b);
    for (size_t i = 0; done && i < BL_COUNT(steps); i++) {
        if (tables & BIT(steps[i].table)) done = steps[i].build(&b) && !b.failed;
        if (steps[i].events != BL_EVENT_KINDS) bl_capture_discard(capture, steps[i].events);
    }
    trace->facts = capture->facts;
    done = done && !b.failed && bl_model_publish(&b.model, pool, trace);
    free_builder(&b);
    return done;
}

void bl_trace_free(bl_trace *trace) {
    for (int table = 0; table < BL_TRACE_TABLES; table++) bl_store_release(trace->tables[table]);
    *trace = (bl_trace){0};
}
