/* Gives samples, switches and wakes their stacks. A stack is a kernel half and a user half, which
 * are recorded apart, and each distinct half and pair is kept once. Stacks are numbered in the
 * order of their first events. */
#include "trace/builder.h"

/* A table whose rows can own stacks, and how far a slice has come in it. */
typedef struct {
    const int64_t *ts;
    const int16_t *cpu;
    const int32_t *thread; /* NULL when the CPU alone tells whose a stack is */
    int32_t *stack;
    size_t count, next;
} owners;

typedef struct {
    int64_t ts, until; /* the second is when the user half was recorded */
    int32_t thread, inner, outer;
    int32_t stack; /* nil until it is known */
    int16_t cpu;
    bool ends_in_kernel;
} halves;

enum { OWNER_TABLES = 3 };

/* What a raw half came to when it was first met, which is nearly always what it comes to again. It
 * is written once, by whichever worker claims it, and then read by all without a lock. */
typedef struct {
    atomic_int state;
    int32_t process, half, stack; /* the last is for when it has no other half */
    bl_validity valid;
} first_sight;

enum { UNSEEN, CLAIMED, SEEN };

typedef struct {
    bl_builder *b;
    first_sight *sights[BL_MOST_WORKERS]; /* by collector */
    /* The builder's lock guards these two. */
    bl_map rows;                   /* by the two halves: the stack's row, counted from 1 */
    BL_ARRAY(bl_keyed) first_uses; /* by row: the position of its earliest event, and the row */
    struct {
        int64_t position; /* of the current event, among all in order of time */
        /* The stacks that lack a user half, and those whose user half could serve them. */
        BL_ARRAY(halves) list;
        bool has_lack;
        char spare[64];
    } loose[BL_MOST_WORKERS];
} attacher;

static const bl_raw_half *raw_half(const bl_builder *b, uint32_t number) {
    return &b->capture->collectors[number % BL_MOST_WORKERS].halves.items[number / BL_MOST_WORKERS];
}

static void resolve_half(bl_builder *b, int worker, const bl_raw_half *raw, int64_t ts,
                         bl_recalled *out) {
    int32_t locations[BL_DEEPEST_STACK];
    for (size_t i = 0; i < raw->depth; i++) {
        const bl_recalled *location = bl_find_location(b, worker, out->process, raw->frames[i], ts);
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

static int32_t add_stack(attacher *a, uint64_t key, int32_t inner, int32_t outer) {
    bl_model *m = &a->b->model;
    int32_t row = bl_model_add(m, BL_STACKS, 1);
    if (row < 0 || !bl_array_add(&a->first_uses, (bl_keyed){INT64_MAX, (uint64_t)row}) ||
        !bl_map_set(&a->rows, key, 0, (uint32_t)row + 1))
        return -1;
    m->stacks.inner[row] = inner;
    m->stacks.outer[row] = outer;
    m->stacks.depth[row] = (int16_t)(depth_of(m, inner) + depth_of(m, outer));
    return row;
}

/* A worker meets its events in order of time, so its first use of a stack always misses its cache,
 * and the earliest position over all misses is that of the stack's first event. */
static int32_t find_stack(attacher *a, int worker, int32_t inner, int32_t outer) {
    bl_builder *b = a->b;
    if (inner == BL_NIL32)
        return outer == BL_NIL32 ? BL_NIL32 : find_stack(a, worker, outer, inner);
    uint64_t key = (uint64_t)inner << 32 | (uint32_t)outer;
    bl_recalled *entry = bl_recall(b, worker, BL_RECALL_STACKS, key, 0);
    if (bl_recall_holds(entry, key, 0)) return entry->value;

    bl_lock_acquire(&b->lock);
    int32_t row = (int32_t)bl_map_get(&a->rows, key, 0) - 1;
    if (row < 0 && (row = add_stack(a, key, inner, outer)) < 0)
        b->failed = true;
    else if (a->loose[worker].position < a->first_uses.items[row].key)
        a->first_uses.items[row].key = a->loose[worker].position;
    bl_lock_release(&b->lock);
    *entry = (bl_recalled){key, 0, row, BL_ALWAYS};
    return row;
}

/* Returns the event's half, and in `alone` the stack that it makes by itself, if that is known. */
static int32_t find_half(attacher *a, int worker, const bl_stack_event *event, int32_t process,
                         int32_t *alone) {
    bl_builder *b = a->b;
    uint32_t number = event->half;
    first_sight *sight = &a->sights[number % BL_MOST_WORKERS][number / BL_MOST_WORKERS];
    int state = atomic_load_explicit(&sight->state, memory_order_acquire);
    if (state == SEEN && sight->process == process && event->ts >= sight->valid.from &&
        event->ts < sight->valid.until) {
        if (alone) *alone = sight->stack;
        return sight->half;
    }

    if (raw_half(b, number)->is_key) {
        bl_validity valid;
        int64_t used = event->ts + (int64_t)event->delay;
        const bl_lifetime *key =
            bl_history_find(&b->stack_keys, raw_half(b, number)->frames[0], used, &valid);
        if (!key || (key->ended && key->end < used)) return BL_NIL32;
        bl_stack_event defined = *event;
        defined.half = (uint32_t)key->event->size;
        return find_half(a, worker, &defined, process, alone);
    }

    bl_recalled *entry = bl_recall(b, worker, BL_RECALL_HALVES, number, process);
    if (!bl_recall_holds(entry, number, event->ts) || entry->process != process) {
        *entry = (bl_recalled){number, process, .valid = BL_ALWAYS};
        resolve_half(b, worker, raw_half(b, number), event->ts, entry);
    }
    if (state == UNSEEN && atomic_compare_exchange_strong(&sight->state, &state, CLAIMED)) {
        sight->process = process;
        sight->half = entry->value;
        sight->stack = alone ? find_stack(a, worker, entry->value, BL_NIL32) : BL_NIL32;
        /* An earlier event must not use this, since it has to reach find_stack. */
        sight->valid = (bl_validity){event->ts, entry->valid.until};
        atomic_store_explicit(&sight->state, SEEN, memory_order_release);
    }
    return entry->value;
}

static void seek(owners *table, int64_t ts) {
    for (size_t high = table->count; table->next < high;) {
        size_t middle = (table->next + high) / 2;
        if (table->ts[middle] < ts)
            table->next = middle + 1;
        else
            high = middle;
    }
}

/* Idle CPUs share a thread, and are often sampled on the same tick. */
static void give_stack(const bl_builder *b, owners *table, const halves *pair, int32_t stack) {
    bool by_cpu = !table->thread || pair->thread == b->idle_thread;
    while (table->next < table->count && table->ts[table->next] < pair->ts) table->next++;
    size_t end = BL_MIN(table->count, table->next + BL_MOST_CPUS);
    for (size_t row = table->next; row < end && table->ts[row] == pair->ts; row++)
        if ((!table->thread || table->thread[row] == pair->thread) &&
            (!by_cpu || table->cpu[row] == pair->cpu))
            table->stack[row] = stack;
}

/* The first kernel half and the first user half that belong with the event `i`. False when it was
 * itself found from an earlier one. */
static bool pair_up(attacher *a, const bl_slice *slice, size_t i, halves *pair) {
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
    const bl_recalled *thread = bl_find_thread(a->b, slice->worker, event->tid, event->ts);
    *pair = (halves){event->ts,
                     event->ts + (user ? (int64_t)user->delay : 0),
                     thread->value,
                     BL_NIL32,
                     BL_NIL32,
                     BL_NIL32,
                     (int16_t)(kernel ? kernel : event)->cpu,
                     kernel && kernel->is_half};
    int32_t *alone = kernel && user ? NULL : &pair->stack;
    if (kernel) pair->inner = find_half(a, slice->worker, kernel, thread->process, alone);
    if (user) pair->outer = find_half(a, slice->worker, user, thread->process, alone);
    return true;
}

static void find_owners(const bl_builder *b, int64_t ts, owners *tables) {
    const bl_model *m = &b->model;
    tables[0] = (owners){m->samples.ts,
                         m->samples.cpu,
                         m->samples.thread,
                         m->samples.stack,
                         bl_model_rows(m, BL_SAMPLES),
                         0};
    tables[1] = (owners){m->cswitch.ts,
                         m->cswitch.cpu,
                         b->capture->facts.stacks_at_switch_out ? m->cswitch.old : m->cswitch.new,
                         m->cswitch.stack,
                         bl_model_rows(m, BL_CSWITCH),
                         0};
    tables[2] =
        (owners){m->ready.ts, m->ready.cpu, NULL, m->ready.stack, bl_model_rows(m, BL_WAKES), 0};
    for (size_t t = 0; t < OWNER_TABLES; t++) seek(&tables[t], ts);
}

static void attach(attacher *a, int worker, owners *tables, const halves *pair) {
    int32_t stack =
        pair->stack != BL_NIL32 ? pair->stack : find_stack(a, worker, pair->inner, pair->outer);
    for (size_t t = 0; t < OWNER_TABLES; t++) give_stack(a->b, &tables[t], pair, stack);
}

static bool attach_slice(void *context, const bl_slice *slice) {
    attacher *a = context;
    __typeof__(*a->loose) *loose = &a->loose[slice->worker];
    owners tables[OWNER_TABLES];
    find_owners(a->b, slice->items[0].key, tables);
    for (size_t i = 0; i < slice->count; i++) {
        halves pair;
        loose->position = (int64_t)(slice->first + i);
        if (!pair_up(a, slice, i, &pair)) continue;
        attach(a, slice->worker, tables, &pair);
        if (pair.thread == a->b->idle_thread || pair.thread == BL_NIL32) continue;
        bool lacks = pair.outer == BL_NIL32 && pair.ends_in_kernel;
        loose->has_lack |= lacks;
        if ((lacks || pair.until > pair.ts) && !bl_array_add(&loose->list, pair)) return false;
    }
    return !a->b->failed;
}

/* A user half is recorded once, when the thread returns from the kernel, with the time of the first
 * event of that stay. It serves every later event of the stay too. */
static bool share_user_halves(attacher *a) {
    bl_builder *b = a->b;
    size_t count = 0;
    bool has_lack = false;
    for (int w = 0; w < BL_MOST_WORKERS; w++) {
        count += a->loose[w].list.count;
        has_lack |= a->loose[w].has_lack;
    }
    if (!has_lack) return true;

    bl_keyed *order = bl_alloc(count, sizeof *order), *next = order;
    halves *latest = bl_alloc(bl_model_rows(&b->model, BL_THREADS), sizeof *latest);
    for (size_t w = 0; order && w < BL_MOST_WORKERS; w++)
        for (size_t i = 0; i < a->loose[w].list.count; i++)
            *next++ = (bl_keyed){a->loose[w].list.items[i].ts, i * BL_MOST_WORKERS + w};
    bool done = order && latest && bl_sort(order, count);
    owners tables[OWNER_TABLES];
    find_owners(b, INT64_MIN, tables);
    a->loose[0].position = INT64_MAX; /* these stacks come last, in the order of their making */
    for (size_t i = 0; done && i < count; i++) {
        halves pair =
            a->loose[order[i].value % BL_MOST_WORKERS].list.items[order[i].value / BL_MOST_WORKERS];
        halves *stay = &latest[pair.thread];
        if (pair.outer != BL_NIL32) {
            *stay = pair;
        } else if (stay->ts < pair.ts && pair.ts < stay->until) {
            pair.outer = stay->outer;
            pair.stack = BL_NIL32;
            attach(a, 0, tables, &pair);
        }
    }
    bl_free(order);
    bl_free(latest);
    return done;
}

/* A thread goes on where it left off, so the stack of its switch-out is that of its switch-in. */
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
    attacher a = {.b = b};
    bool done = true;
    for (int w = 0; done && w < b->capture->workers; w++)
        done = (a.sights[w] =
                    bl_alloc(b->capture->collectors[w].halves.count, sizeof(first_sight))) != NULL;
    done = done && bl_merge(b->capture, BL_STACK_EVENTS, b->capture->workers, attach_slice, &a) &&
           share_user_halves(&a) && !b->failed &&
           bl_model_sort(&b->model, BL_STACKS, 0, a.first_uses.items, b->capture->workers) &&
           (!b->capture->facts.stacks_at_switch_out || move_to_switch_ins(&b->model));
    for (int w = 0; w < BL_MOST_WORKERS; w++) {
        bl_array_free(&a.loose[w].list);
        bl_free(a.sights[w]);
    }
    bl_map_free(&a.rows);
    bl_array_free(&a.first_uses);
    return done;
}
