/* When the GPU worked for each process. An engine runs its packets in order, so one is running from
 * its submission or the end of the one before, whichever is later. Where the trace does not say
 * which engine a context uses, a packet counts from its submission, which is approximate. */
#include "trace/builder.h"

enum { DEVICES, CONTEXTS, ENGINES };

typedef struct {
    int32_t process; /* nil until an event from the process itself names it */
    uint32_t engine; /* counted from 1, or 0 when unknown */
    bool is_hardware_queue;
} context;

typedef struct {
    int64_t from, to; /* `to` is PENDING until it ends */
    uint32_t context;
    bool is_work;
} packet;

typedef struct {
    bl_builder *b;
    bool has_dma;
    bl_map known;   /* devices to adapters, addresses to contexts, nodes to engines */
    bl_map pending; /* by context and sequence number: the packet */
    bl_map adapters;
    BL_ARRAY(context) contexts;
    BL_ARRAY(int64_t) engines; /* when each finished its latest packet */
    BL_ARRAY(packet) packets;
} gpu_builder;

#define PENDING INT64_MIN

static uint32_t new_context(gpu_builder *g, uint64_t address, context fields) {
    bool added = bl_array_add(&g->contexts, fields) &&
                 bl_map_set(&g->known, address, CONTEXTS, (uint32_t)g->contexts.count);
    return added ? (uint32_t)g->contexts.count : 0;
}

static uint32_t new_engine(gpu_builder *g) {
    return bl_array_add(&g->engines, INT64_MIN) ? (uint32_t)g->engines.count : 0;
}

static int32_t process_of(gpu_builder *g, const bl_gpu_event *event) {
    return event->pid == BL_NO_ID ? BL_NIL32 : bl_find_process(g->b, event->pid, event->ts);
}

static bool note_device(gpu_builder *g, const bl_gpu_event *event) {
    uint32_t adapter = bl_map_get(&g->adapters, event->parent, 0);
    if (!adapter &&
        !bl_map_set(&g->adapters, event->parent, 0, adapter = (uint32_t)g->adapters.count + 1))
        return false;
    return bl_map_set(&g->known, event->object, DEVICES, adapter);
}

static bool note_context(gpu_builder *g, const bl_gpu_event *event) {
    uint64_t adapter = bl_map_get(&g->known, event->parent, DEVICES),
             node = adapter << 32 | event->number;
    uint32_t engine = bl_map_get(&g->known, node, ENGINES),
             old = bl_map_get(&g->known, event->object, CONTEXTS);
    if (adapter && !engine &&
        (!(engine = new_engine(g)) || !bl_map_set(&g->known, node, ENGINES, engine)))
        return false;
    if (!old || event->pid != BL_NO_ID)
        return new_context(g, event->object, (context){process_of(g, event), engine, false}) != 0;
    g->contexts.items[old - 1].engine = engine; /* a rundown of a context that is already known */
    return true;
}

static bool note_hardware_queue(gpu_builder *g, const bl_gpu_event *event) {
    uint32_t parent = bl_map_get(&g->known, event->parent, CONTEXTS), engine = new_engine(g);
    int32_t process = parent ? g->contexts.items[parent - 1].process : BL_NIL32;
    return engine && new_context(g, event->object, (context){process, engine, true});
}

static bool note_packet(gpu_builder *g, const bl_gpu_event *event) {
    uint32_t number = bl_map_get(&g->known, event->object, CONTEXTS);
    if (!number && !(number = new_context(g, event->object, (context){BL_NIL32, 0, false})))
        return false;
    context *owner = &g->contexts.items[number - 1];
    if (event->step == BL_GPU_QUEUED && owner->process == BL_NIL32)
        owner->process = process_of(g, event);

    /* With hardware scheduling there are no DMA events, so the queue's events are used. */
    bool is_dma = event->step == BL_GPU_DMA_STARTED || event->step == BL_GPU_DMA_ENDED;
    if (!event->number || is_dma == (owner->is_hardware_queue || !g->has_dma)) return true;
    if (event->step != BL_GPU_DEQUEUED && event->step != BL_GPU_DMA_ENDED)
        return bl_array_add(&g->packets, (packet){event->ts, PENDING, number - 1,
                                                  event->step != BL_GPU_WAIT_QUEUED}) &&
               bl_map_set(&g->pending, number, event->number, (uint32_t)g->packets.count);

    uint32_t found = bl_map_get(&g->pending, number, event->number);
    packet *ended = found ? &g->packets.items[found - 1] : NULL;
    if (!ended || ended->to != PENDING) return true;
    ended->to = event->ts;
    if (owner->engine && (is_dma || owner->is_hardware_queue)) {
        int64_t *free_since = &g->engines.items[owner->engine - 1];
        ended->from = BL_MAX(ended->from, *free_since);
        *free_since = event->ts;
    } else {
        g->b->capture->facts.approximate_gpu = true;
    }
    return true;
}

static bool look_for_dma(void *pointer, const void *event) {
    ((gpu_builder *)pointer)->has_dma |= ((const bl_gpu_event *)event)->step == BL_GPU_DMA_STARTED;
    return true;
}

static bool note(void *g, const void *event) {
    switch (((const bl_gpu_event *)event)->step) {
    case BL_GPU_DEVICE: return note_device(g, event);
    case BL_GPU_CONTEXT: return note_context(g, event);
    case BL_GPU_HARDWARE_QUEUE: return note_hardware_queue(g, event);
    default: return note_packet(g, event);
    }
}

/* A row for each stretch in which any packet of a process ran. */
static bool merge_overlaps(const gpu_builder *g, bl_keyed *starts, uint32_t *latest) {
    bl_model *m = &g->b->model;
    size_t count = 0;
    for (size_t i = 0; i < g->packets.count; i++) {
        const packet *p = &g->packets.items[i];
        if (p->is_work && p->to > p->from && g->contexts.items[p->context].process != BL_NIL32)
            starts[count++] = (bl_keyed){p->from, i};
    }
    if (!bl_sort(starts, count) || !bl_model_reserve(m, BL_GPU, count)) return false;
    for (size_t i = 0; i < count; i++) {
        const packet *p = &g->packets.items[starts[i].value];
        int32_t process = g->contexts.items[p->context].process, row = (int32_t)latest[process] - 1;
        if (row < 0 || m->gpu.ts[row] + m->gpu.dur[row] < p->from) {
            row = bl_model_add(m, BL_GPU, 1);
            m->gpu.ts[row] = p->from;
            m->gpu.process[row] = process;
            latest[process] = (uint32_t)row + 1;
        }
        m->gpu.dur[row] = BL_MAX(m->gpu.dur[row], p->to - m->gpu.ts[row]);
    }
    return true;
}

bool bl_build_gpu(bl_builder *b) {
    gpu_builder g = {.b = b};
    bool done = bl_merge_each(b->capture, BL_GPU_EVENTS, look_for_dma, &g) &&
                bl_merge_each(b->capture, BL_GPU_EVENTS, note, &g) && !b->failed;
    bl_keyed *starts = bl_alloc(g.packets.count, sizeof *starts);
    uint32_t *latest = bl_alloc(bl_model_rows(&b->model, BL_PROCESSES), sizeof *latest);
    done = done && starts && latest && merge_overlaps(&g, starts, latest);
    bl_free(starts);
    bl_free(latest);
    bl_map_free(&g.known);
    bl_map_free(&g.pending);
    bl_map_free(&g.adapters);
    bl_array_free(&g.contexts);
    bl_array_free(&g.engines);
    bl_array_free(&g.packets);
    return done;
}
