/* Gives samples, switches and wakes their stacks. A stack is a kernel half and a user half, which
 * are recorded apart, and each distinct half and pair is kept once. Stacks are numbered in the
 * order of their first events. */
#include "trace/builder.h"

/* A table that has a `stack` column, and a slice's position in it. */
typedef struct {
    const int64_t *ts;
    const int16_t *cpu;
    const int32_t *thread; /* NULL when rows are matched by CPU alone */
    int32_t *stack;
    size_t count, next;
} stack_table;

typedef struct {
    int64_t ts, until; /* `until` is when the user half was recorded */
    int32_t thread, inner, outer;
    int32_t stack; /* nil until it is known */
    int16_t cpu;
    bool ends_in_kernel;
} half_pair;

enum { STACK_TABLES = 3 };

/* The first resolution of a raw half to locations, which nearly always holds for later events too.
 * The worker that claims it writes it once, and then all read it without a lock. */
typedef struct {
    atomic_int state;
    int32_t process, half, stack; /* `stack` is the stack of this half alone */
    bl_validity valid;
} resolved_half;

enum { EMPTY, CLAIMED, FILLED };

typedef struct {
    bl_builder *b;
    resolved_half *resolved[BL_MOST_WORKERS]; /* by collector */
    /* The builder's lock guards these two. */
    bl_map rows;                   /* by the two halves: the stack's row, counted from 1 */
    BL_ARRAY(bl_keyed) first_uses; /* by row: the position of its earliest event, and the row */
    struct {
        int64_t position; /* of the current event, among all in order of time */
        /* The stacks that lack a user half, and those whose user half they might share. */
        BL_ARRAY(half_pair) unshared;
        bool has_incomplete;
        char padding[64];
    } workers[BL_MOST_WORKERS];
} stack_builder;

static const bl_raw_half *raw_half(const bl_builder *b, uint32_t number) {
    return &b->capture->collectors[number % BL_MOST_WORKERS].halves.items[number / BL_MOST_WORKERS];
}

static void resolve_half(bl_builder *b, int worker, const bl_raw_half *raw, int64_t ts,
                         bl_cache_entry *out) {
    int32_t locations[BL_DEEPEST_STACK];
    for (size_t i = 0; i < raw->depth; i++) {
        const bl_cache_entry *location =
            bl_find_location(b, worker, out->process, raw->frames[i], ts);
        locations[i] = location->value;
        out->valid.from = BL_MAX(out->valid.from, location->valid.from);
        out->valid.until = BL_MIN(out->valid.until, location->valid.until);
    }
    bl_lock_acquire(&b->lock);
    out->value = bl_pool_intern(&b->model.halves, locations, raw->depth * sizeof *locations);
    bl_lock_release(&b->lock);
    if (out->value >= 0) return;
    out->value = BL_NIL32;
    b->failed = true;
}

static size_t depth_of(const bl_model *m, int32_t half) {
    return half == BL_NIL32 ? 0 : bl_pool_get(&m->halves, half).length / sizeof(int32_t);
}

static int32_t add_stack(stack_builder *s, uint64_t key, int32_t inner, int32_t outer) {
    bl_model *m = &s->b->model;
    int32_t row = bl_model_add(m, BL_STACKS, 1);
    if (row < 0 || !bl_array_add(&s->first_uses, (bl_keyed){INT64_MAX, (uint64_t)row}) ||
        !bl_map_set(&s->rows, key, 0, (uint32_t)row + 1))
        return -1;
    m->stacks.inner[row] = inner;
    m->stacks.outer[row] = outer;
    m->stacks.depth[row] = (int16_t)(depth_of(m, inner) + depth_of(m, outer));
    return row;
}

/* A worker meets its events in order of time, so its first use of a stack always misses its cache,
 * and the earliest position over all misses is that of the stack's first event. */
static int32_t find_stack(stack_builder *s, int worker, int32_t inner, int32_t outer) {
    bl_builder *b = s->b;
    if (inner == BL_NIL32)
        return outer == BL_NIL32 ? BL_NIL32 : find_stack(s, worker, outer, inner);
    uint64_t key = (uint64_t)inner << 32 | (uint32_t)outer;
    bl_cache_entry *entry = bl_cache_slot(b, worker, BL_CACHE_STACKS, key, 0);
    if (bl_cache_hit(entry, key, 0)) return entry->value;

    bl_lock_acquire(&b->lock);
    int32_t row = (int32_t)bl_map_get(&s->rows, key, 0) - 1;
    if (row < 0 && (row = add_stack(s, key, inner, outer)) < 0)
        b->failed = true;
    else if (s->workers[worker].position < s->first_uses.items[row].key)
        s->first_uses.items[row].key = s->workers[worker].position;
    bl_lock_release(&b->lock);
    *entry = (bl_cache_entry){key, 0, row, BL_ALWAYS};
    return row;
}

/* Returns the event's half, and in `alone` the stack that it makes by itself, if that is known. */
static int32_t find_half(stack_builder *s, int worker, const bl_stack_event *event, int32_t process,
                         int32_t *alone) {
    bl_builder *b = s->b;
    uint32_t number = event->half;
    resolved_half *shared = &s->resolved[number % BL_MOST_WORKERS][number / BL_MOST_WORKERS];
    int state = atomic_load_explicit(&shared->state, memory_order_acquire);
    if (state == FILLED && shared->process == process && event->ts >= shared->valid.from &&
        event->ts < shared->valid.until) {
        if (alone) *alone = shared->stack;
        return shared->half;
    }

    if (raw_half(b, number)->is_key) {
        bl_validity valid;
        int64_t used = event->ts + (int64_t)event->delay;
        const bl_lifetime *key =
            bl_history_find(&b->stack_keys, raw_half(b, number)->frames[0], used, &valid);
        if (!key || (key->ended && key->end < used)) return BL_NIL32;
        bl_stack_event defined = *event;
        defined.half = (uint32_t)key->event->size;
        return find_half(s, worker, &defined, process, alone);
    }

    bl_cache_entry *entry = bl_cache_slot(b, worker, BL_CACHE_HALVES, number, process);
    if (!bl_cache_hit(entry, number, event->ts) || entry->process != process) {
        *entry = (bl_cache_entry){number, process, .valid = BL_ALWAYS};
        resolve_half(b, worker, raw_half(b, number), event->ts, entry);
    }
    if (state == EMPTY && atomic_compare_exchange_strong(&shared->state, &state, CLAIMED)) {
        shared->process = process;
        shared->half = entry->value;
        shared->stack = alone ? find_stack(s, worker, entry->value, BL_NIL32) : BL_NIL32;
        /* An earlier event must not use this, since it has to reach find_stack. */
        shared->valid = (bl_validity){event->ts, entry->valid.until};
        atomic_store_explicit(&shared->state, FILLED, memory_order_release);
    }
    return entry->value;
}

/* Idle CPUs share a thread, and are often sampled on the same tick. */
static void set_stack(const bl_builder *b, stack_table *table, const half_pair *pair,
                      int32_t stack) {
    bool by_cpu = !table->thread || pair->thread == b->idle_thread;
    while (table->next < table->count && table->ts[table->next] < pair->ts) table->next++;
    size_t end = BL_MIN(table->count, table->next + BL_MOST_CPUS);
    for (size_t row = table->next; row < end && table->ts[row] == pair->ts; row++)
        if ((!table->thread || table->thread[row] == pair->thread) &&
            (!by_cpu || table->cpu[row] == pair->cpu))
            table->stack[row] = stack;
}

/* Finds the first kernel half and the first user half with the thread and time of the event `i`.
 * False when an earlier event has already covered them. */
static bool pair_halves(stack_builder *s, const bl_slice *slice, size_t i, half_pair *pair) {
    const bl_stack_event *event = bl_slice_event(slice, i), *found[2] = {NULL, NULL};
    size_t first = i;
    while (first && i - first < BL_MOST_CPUS && slice->items[first - 1].key == event->ts) first--;
    for (size_t j = first;
         j < BL_MIN(slice->count, i + BL_MOST_CPUS) && slice->items[j].key == event->ts; j++) {
        const bl_stack_event *other = bl_slice_event(slice, j);
        if (other->tid != event->tid || (!event->tid && other->cpu != event->cpu)) continue;
        if (j < i) return false;
        if (!found[other->in_kernel]) found[other->in_kernel] = other;
    }
    const bl_stack_event *kernel = found[true], *user = found[false];
    const bl_cache_entry *thread = bl_find_thread(s->b, slice->worker, event->tid, event->ts);
    *pair = (half_pair){event->ts,
                        event->ts + (user ? (int64_t)user->delay : 0),
                        thread->value,
                        BL_NIL32,
                        BL_NIL32,
                        BL_NIL32,
                        (int16_t)(kernel ? kernel : event)->cpu,
                        kernel && kernel->is_half};
    int32_t *alone = kernel && user ? NULL : &pair->stack;
    if (kernel) pair->inner = find_half(s, slice->worker, kernel, thread->process, alone);
    if (user) pair->outer = find_half(s, slice->worker, user, thread->process, alone);
    return true;
}

static void open_tables(const bl_builder *b, int64_t ts, stack_table *tables) {
    const bl_model *m = &b->model;
    tables[0] = (stack_table){m->samples.ts,
                              m->samples.cpu,
                              m->samples.thread,
                              m->samples.stack,
                              bl_model_rows(m, BL_SAMPLES),
                              0};
    tables[1] =
        (stack_table){m->cswitch.ts,
                      m->cswitch.cpu,
                      b->capture->facts.stacks_at_switch_out ? m->cswitch.old : m->cswitch.new,
                      m->cswitch.stack,
                      bl_model_rows(m, BL_CSWITCH),
                      0};
    tables[2] = (stack_table){
        m->ready.ts, m->ready.cpu, NULL, m->ready.stack, bl_model_rows(m, BL_WAKES), 0};
    for (size_t t = 0; t < STACK_TABLES; t++)
        BL_BISECT(tables[t].next, tables[t].count, tables[t].ts[middle] < ts);
}

static void attach(stack_builder *s, int worker, stack_table *tables, const half_pair *pair) {
    int32_t stack =
        pair->stack != BL_NIL32 ? pair->stack : find_stack(s, worker, pair->inner, pair->outer);
    for (size_t t = 0; t < STACK_TABLES; t++) set_stack(s->b, &tables[t], pair, stack);
}

static bool attach_slice(void *context, const bl_slice *slice) {
    stack_builder *s = context;
    __typeof__(*s->workers) *state = &s->workers[slice->worker];
    stack_table tables[STACK_TABLES];
    open_tables(s->b, slice->items[0].key, tables);
    for (size_t i = 0; i < slice->count; i++) {
        half_pair pair;
        state->position = (int64_t)(slice->first + i);
        if (!pair_halves(s, slice, i, &pair)) continue;
        attach(s, slice->worker, tables, &pair);
        if (pair.thread == s->b->idle_thread || pair.thread == BL_NIL32) continue;
        bool incomplete = pair.outer == BL_NIL32 && pair.ends_in_kernel;
        state->has_incomplete |= incomplete;
        if ((incomplete || pair.until > pair.ts) && !bl_array_add(&state->unshared, pair))
            return false;
    }
    return !s->b->failed;
}

/* A user half is recorded once, when the thread returns from the kernel, with the time of the first
 * event since it entered the kernel. It applies to all later events until that return too. */
static bool share_user_halves(stack_builder *s) {
    bl_builder *b = s->b;
    size_t count = 0;
    bool has_incomplete = false;
    for (int w = 0; w < BL_MOST_WORKERS; w++) {
        count += s->workers[w].unshared.count;
        has_incomplete |= s->workers[w].has_incomplete;
    }
    if (!has_incomplete) return true;

    bl_keyed *order = bl_alloc(count, sizeof *order), *next = order;
    half_pair *latest = bl_alloc(bl_model_rows(&b->model, BL_THREADS), sizeof *latest);
    for (size_t w = 0; order && w < BL_MOST_WORKERS; w++)
        for (size_t i = 0; i < s->workers[w].unshared.count; i++)
            *next++ = (bl_keyed){s->workers[w].unshared.items[i].ts, i * BL_MOST_WORKERS + w};
    bool done = order && latest && bl_sort(order, count);
    stack_table tables[STACK_TABLES];
    open_tables(b, INT64_MIN, tables);
    s->workers[0].position = INT64_MAX; /* these stacks come last, in the order added */
    for (size_t i = 0; done && i < count; i++) {
        half_pair pair = s->workers[order[i].value % BL_MOST_WORKERS]
                             .unshared.items[order[i].value / BL_MOST_WORKERS];
        half_pair *in_kernel = &latest[pair.thread];
        if (pair.outer != BL_NIL32) {
            *in_kernel = pair;
        } else if (in_kernel->ts < pair.ts && pair.ts < in_kernel->until) {
            pair.outer = in_kernel->outer;
            pair.stack = BL_NIL32;
            attach(s, 0, tables, &pair);
        }
    }
    bl_free(order);
    bl_free(latest);
    return done;
}

/* A thread resumes where it stopped, so the stack of a switch-out is that of its next switch-in. */
static bool move_to_switch_ins(bl_model *m) {
    int32_t *left_at = bl_alloc(bl_model_rows(m, BL_THREADS), sizeof *left_at);
    if (!left_at) return false;
    for (size_t t = 0; t < bl_model_rows(m, BL_THREADS); t++) left_at[t] = BL_NIL32;
    for (size_t row = 0; row < bl_model_rows(m, BL_CSWITCH); row++) {
        int32_t old = m->cswitch.old[row], new = m->cswitch.new[row];
        if (old != BL_NIL32) left_at[old] = m->cswitch.stack[row];
        m->cswitch.stack[row] = new == BL_NIL32 ? BL_NIL32 : left_at[new];
        if (new != BL_NIL32) left_at[new] = BL_NIL32;
    }
    bl_free(left_at);
    return true;
}

bool bl_build_stacks(bl_builder *b) {
    stack_builder s = {.b = b};
    bool done = true;
    for (int w = 0; done && w < b->capture->workers; w++)
        done = (s.resolved[w] = bl_alloc(b->capture->collectors[w].halves.count,
                                         sizeof(resolved_half))) != NULL;
    done = done && bl_merge(b->capture, BL_STACK_EVENTS, b->capture->workers, attach_slice, &s) &&
           share_user_halves(&s) && !b->failed &&
           bl_model_sort(&b->model, BL_STACKS, 0, s.first_uses.items, b->capture->workers) &&
           (!b->capture->facts.stacks_at_switch_out || move_to_switch_ins(&b->model));
    for (int w = 0; w < BL_MOST_WORKERS; w++) {
        bl_array_free(&s.workers[w].unshared);
        bl_free(s.resolved[w]);
    }
    bl_map_free(&s.rows);
    bl_array_free(&s.first_uses);
    return done;
}
