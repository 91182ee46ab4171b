/* Processes, threads and files: a row for each lifetime, and which one an id meant at a time. */
#include "trace/builder.h"

enum { UNDECLARED_PROCESS, UNDECLARED_THREAD };

int32_t bl_builder_string(bl_builder *b, const void *text, size_t length) {
    enum { LONGEST_NAME = 2048 };
    int32_t number =
        length ? bl_pool_intern(b->pool, text, BL_MIN(length, LONGEST_NAME)) : BL_NIL32;
    if (number < 0) b->failed = true;
    return number < 0 ? BL_NIL32 : number;
}

static int32_t add_process(bl_builder *b, uint32_t pid, const char *name) {
    bl_model *m = &b->model;
    int32_t row = bl_model_add(m, BL_PROCESSES, 1);
    if (row < 0) return row;
    m->processes.ts[row] = b->capture->facts.first;
    m->processes.dur[row] = b->capture->facts.last - b->capture->facts.first;
    m->processes.pid[row] = pid == BL_NO_ID ? BL_NIL : pid;
    m->processes.name[row] = bl_builder_string(b, name, strlen(name));
    return row;
}

static int32_t add_thread(bl_builder *b, uint32_t tid, int32_t process, const char *name) {
    bl_model *m = &b->model;
    int32_t row = process == BL_NIL32 ? -1 : bl_model_add(m, BL_THREADS, 1);
    if (row < 0) return row;
    m->threads.ts[row] = b->capture->facts.first;
    m->threads.dur[row] = b->capture->facts.last - b->capture->facts.first;
    m->threads.tid[row] = tid;
    m->threads.name[row] = bl_builder_string(b, name, strlen(name));
    m->threads.process[row] = process;
    return row;
}

static int32_t note_undeclared(bl_builder *b, uint32_t id, uint32_t kind, int32_t row) {
    if (row >= 0 && bl_map_set(&b->undeclared, id, kind, (uint32_t)row + 1)) return row;
    b->failed = true;
    return BL_NIL32;
}

int32_t bl_find_process(bl_builder *b, uint32_t pid, int64_t ts) {
    if (!pid) return b->idle_process;
    bl_validity valid;
    const bl_lifetime *lifetime = bl_history_find(&b->processes, pid, ts, &valid);
    if (lifetime) return lifetime->row;
    uint32_t known = bl_map_get(&b->undeclared, pid, UNDECLARED_PROCESS);
    if (known) return (int32_t)known - 1;
    return note_undeclared(b, pid, UNDECLARED_PROCESS,
                           add_process(b, pid, pid == BL_NO_ID ? "unknown" : ""));
}

void bl_look_up_thread(bl_builder *b, uint32_t tid, uint32_t pid, int64_t ts, bl_cache_entry *out) {
    const bl_lifetime *lifetime = bl_history_find(&b->threads, tid, ts, &out->valid);
    bl_lock_acquire(&b->lock);
    int32_t row = !tid                 ? b->idle_thread
                  : tid >= BL_NEXT_TID ? BL_NIL32
                  : lifetime           ? lifetime->row
                             : (int32_t)bl_map_get(&b->undeclared, tid, UNDECLARED_THREAD) - 1;
    if (row < 0)
        row = note_undeclared(b, tid, UNDECLARED_THREAD,
                              add_thread(b, tid, bl_find_process(b, pid, ts), ""));
    out->key = tid;
    out->value = row;
    out->process = row == BL_NIL32 ? b->idle_process : b->model.threads.process[row];
    bl_lock_release(&b->lock);
}

int32_t bl_find_file(bl_builder *b, uint64_t key, int64_t ts) {
    bl_validity valid;
    bl_lifetime *lifetime = bl_history_find(&b->files, key, ts, &valid);
    if (!lifetime) return BL_NIL32;
    if (lifetime->row < 0)
        lifetime->row = bl_builder_string(b, lifetime->event->data, lifetime->event->length);
    return lifetime->row;
}

static void update_span(const bl_name_event *event, int64_t *ts, int64_t *dur) {
    int64_t end = event->phase == BL_ENDS ? event->ts : *ts + *dur;
    if (event->phase == BL_BEGINS) *ts = event->ts;
    *dur = BL_MAX(end - *ts, 0);
}

static bool note_process(bl_builder *b, const bl_name_event *event) {
    bl_lifetime *lifetime = bl_history_note(&b->processes, event);
    if (!lifetime ||
        (lifetime->row < 0 && (lifetime->row = add_process(b, (uint32_t)event->id, "")) < 0))
        return false;
    bl_model *m = &b->model;
    if (event->length)
        m->processes.name[lifetime->row] = bl_builder_string(b, event->data, event->length);
    update_span(event, &m->processes.ts[lifetime->row], &m->processes.dur[lifetime->row]);
    return true;
}

static bool note_thread(bl_builder *b, const bl_name_event *event) {
    bl_lifetime *lifetime = bl_history_note(&b->threads, event);
    if (!lifetime) return false;
    if (lifetime->row < 0)
        lifetime->row =
            add_thread(b, (uint32_t)event->id, bl_find_process(b, event->pid, event->ts), "");
    if (lifetime->row < 0) return false;
    bl_model *m = &b->model;
    if (event->length)
        m->threads.name[lifetime->row] = bl_builder_string(b, event->data, event->length);
    update_span(event, &m->threads.ts[lifetime->row], &m->threads.dur[lifetime->row]);
    return true;
}

/* Every CPU's idle thread has the id 0, in the process 0. Both already have their one row. */
static bool note_processes(void *context, const void *pointer) {
    const bl_name_event *event = pointer;
    return event->subject != BL_A_PROCESS || !event->id || note_process(context, event);
}

static bool note_others(void *context, const void *pointer) {
    bl_builder *b = context;
    const bl_name_event *event = pointer;
    switch (event->subject) {
    case BL_A_THREAD: return !event->id || note_thread(b, event);
    case BL_A_MODULE: return bl_note_module(b, event);
    case BL_A_BUILD: return bl_array_add(&b->builds, event);
    case BL_A_ROUTINE: return bl_note_routine(b, event);
    case BL_A_FILE: return bl_history_note(&b->files, event) != NULL;
    case BL_A_STACK_KEY: return bl_history_note(&b->stack_keys, event) != NULL;
    default: return true;
    }
}

/* Processes take a pass of their own, because a rundown can name one after its threads. */
bool bl_build_names(bl_builder *b) {
    bool done = (b->idle_process = add_process(b, 0, "Idle")) >= 0 &&
                (b->idle_thread = add_thread(b, 0, b->idle_process, "Idle")) >= 0 &&
                bl_merge_each(b->capture, BL_NAME_EVENTS, note_processes, b) &&
                bl_history_finish(&b->processes) &&
                bl_merge_each(b->capture, BL_NAME_EVENTS, note_others, b) &&
                bl_history_finish(&b->threads) && bl_history_finish(&b->files) &&
                bl_history_finish(&b->stack_keys) && bl_finish_modules(b);
    b->declared_threads = bl_model_rows(&b->model, BL_THREADS);
    return done;
}

/* Workers add these threads in whatever order they meet them. No two have the same id. */
bool bl_sort_undeclared_threads(bl_builder *b) {
    size_t first = b->declared_threads, count = bl_model_rows(&b->model, BL_THREADS) - first;
    bl_keyed *order = bl_alloc(count, sizeof *order);
    for (size_t i = 0; order && i < count; i++)
        order[i] = (bl_keyed){b->model.threads.tid[first + i], first + i};
    bool done = order && bl_model_sort(&b->model, BL_THREADS, first, order, b->capture->workers);
    bl_free(order);
    return done;
}
