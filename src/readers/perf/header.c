/* The numbers are those of the kernel's perf_event.h and of perf's perf.data-file-format.txt. */
#include "readers/perf/header.h"

#include <stdio.h>

enum { FILE_HEADER = 104, PIPE_HEADER = 16, SHORTEST_ATTR = 64, SECTION = 16 };
enum { MOST_EVENTS = 4096, MOST_IDS = 1 << 22, LONGEST_ATTR = 4096, LARGEST_FEATURE = 64 << 20 };

// clang-format off
enum {
    TRACING_DATA = 1, BUILD_IDS = 2, OS_RELEASE = 4, CPU_COUNT = 7, AUX_TRACE = 18, STAT = 19,
    FOLDER = 24, COMPRESSED = 27, CLOCK_DATA = 29
};
enum {
    IP = 1 << 0, TID = 1 << 1, TIME = 1 << 2, ADDRESS = 1 << 3, READ = 1 << 4, CALLCHAIN = 1 << 5,
    ID = 1 << 6, CPU = 1 << 7, PERIOD = 1 << 8, STREAM_ID = 1 << 9, RAW = 1 << 10,
    STACK_USER = 1 << 13, IDENTIFIER = 1 << 16
};
enum { EXCLUDE_KERNEL = 5, FREQUENCY = 10, SAMPLE_ID_ALL = 18, USE_CLOCKID = 25, CONTEXT_SWITCH = 26 };
enum { HARDWARE, SOFTWARE, TRACEPOINT, BREAKPOINT = 5 };
enum { CPU_CLOCK, TASK_CLOCK, PAGE_FAULTS, MAJOR_FAULTS = 6 };
// clang-format on

/* The offset of the next eight bytes, if samples have this part; else 0. */
static uint8_t take_offset(uint64_t parts, unsigned part, uint8_t *offset) {
    if (!(parts & part)) return 0;
    *offset += 8;
    return *offset - 8;
}

static void lay_out_sample(bl_perf_event *event, uint64_t parts) {
    uint8_t offset = 8, identifier = take_offset(parts, IDENTIFIER, &offset);
    event->ip = take_offset(parts, IP, &offset);
    event->tid = take_offset(parts, TID, &offset);
    event->time = take_offset(parts, TIME, &offset);
    event->address = take_offset(parts, ADDRESS, &offset);
    event->id = take_offset(parts, ID, &offset);
    take_offset(parts, STREAM_ID, &offset);
    event->cpu = take_offset(parts, CPU, &offset);
    take_offset(parts, PERIOD, &offset);
    event->variable_start = offset;
    if (identifier) event->id = identifier;
    event->has_counts = parts & READ;
    event->has_stack = parts & CALLCHAIN;
    event->has_payload = parts & RAW;
    event->has_user_stack_copy = parts & STACK_USER;
}

static void lay_out_trailer(bl_perf_event *event, uint64_t parts) {
    uint8_t offset = 8, identifier = take_offset(parts, IDENTIFIER, &offset);
    event->trailer.cpu = take_offset(parts, CPU, &offset);
    take_offset(parts, STREAM_ID, &offset);
    event->trailer.id = take_offset(parts, ID, &offset);
    event->trailer.time = take_offset(parts, TIME, &offset);
    event->trailer.tid = take_offset(parts, TID, &offset);
    event->trailer.size = offset - 8;
    if (identifier) event->trailer.id = identifier;
}

static bl_perf_event event_of(const uint8_t *attr, size_t size) {
    enum { CLOCKID = 92, MONOTONIC = 1 };
    uint64_t parts = bl_u64(attr + 24), flags = bl_u64(attr + 40);
    bl_perf_event event = {.type = bl_u32(attr),
                           .config = bl_u64(attr + 8),
                           .period = bl_u64(attr + 16),
                           .read_format = bl_u64(attr + 32),
                           .by_frequency = flags >> FREQUENCY & 1,
                           .has_switch_records = flags >> CONTEXT_SWITCH & 1,
                           .excludes_kernel = flags >> EXCLUDE_KERNEL & 1,
                           .is_monotonic = flags >> USE_CLOCKID & 1 && size >= CLOCKID + 4 &&
                                           bl_u32(attr + CLOCKID) == MONOTONIC};
    lay_out_sample(&event, parts);
    if (flags >> SAMPLE_ID_ALL & 1) lay_out_trailer(&event, parts);
    return event;
}

/* The bytes of a section, which the caller frees. NULL when they are not all there. */
static uint8_t *load(const bl_file *file, uint64_t offset, uint64_t size, uint64_t largest) {
    if (size > largest || offset > file->size || size > file->size - offset) return NULL;
    uint8_t *bytes = bl_alloc((size_t)size, 1);
    if (bytes && bl_file_read(file, offset, bytes, (size_t)size) == size) return bytes;
    bl_free(bytes);
    return NULL;
}

static bool read_ids(bl_perf_header *h, const uint8_t *section, uint64_t *allowed) {
    uint64_t size = bl_u64(section + 8);
    uint8_t *ids = load(&h->file, bl_u64(section), size, *allowed);
    bool done = ids;
    for (size_t i = 0; done && i + 8 <= size; i += 8)
        done = bl_map_set(&h->ids, bl_u64(ids + i), 0, (uint32_t)h->events.count);
    bl_free(ids);
    *allowed -= size;
    return done;
}

static bool read_events(bl_perf_header *h, const uint8_t *start) {
    uint64_t each = bl_u64(start + 16), size = bl_u64(start + 32), allowed = 8 * MOST_IDS;
    if (each < SHORTEST_ATTR + SECTION || each > LONGEST_ATTR || size < each) return false;
    uint8_t *attrs = load(&h->file, bl_u64(start + 24), size, MOST_EVENTS * each);
    bool done = attrs;
    for (size_t at = 0; done && at + each <= size; at += each)
        done = bl_array_add(&h->events, event_of(attrs + at, each - SECTION)) &&
               read_ids(h, attrs + at + each - SECTION, &allowed);
    bl_free(attrs);
    return done;
}

static bool read_build_ids(bl_perf_header *h, bl_bytes bytes) {
    enum { ID_AT = 12, PATH_AT = 36, HAS_SIZE = 1 << 15 };
    while (bytes.left >= PATH_AT) {
        bl_bytes entry = bl_take(&bytes, bl_u16(bytes.next + 6));
        const uint8_t *start = bl_take(&entry, PATH_AT).next;
        if (!start) return false;
        bl_build_id id = {BL_LONGEST_BUILD_ID, {0}};
        if (bl_u16(start + 4) & HAS_SIZE) id.size = BL_MIN(id.size, start[ID_AT + sizeof id.bytes]);
        memcpy(id.bytes, start + ID_AT, id.size);
        bl_string path = bl_text_in(entry);
        if (!bl_array_reserve(&h->build_ids, 1)) return false;
        if (bl_pool_intern(&h->build_id_paths, path.bytes, path.length) ==
            (int32_t)h->build_ids.count)
            h->build_ids.items[h->build_ids.count++] = id;
    }
    return true;
}

bl_build_id bl_perf_build_id(const bl_perf_header *header, bl_string path) {
    int32_t number = bl_pool_find(&header->build_id_paths, path.bytes, path.length);
    return number < 0 ? (bl_build_id){0} : header->build_ids.items[number];
}

static bool read_feature(bl_perf_header *h, int feature, bl_bytes bytes) {
    switch (feature) {
    case TRACING_DATA: return !(h->lacks_formats = !bl_perf_read_formats(h, bytes));
    case BUILD_IDS: return read_build_ids(h, bytes);
    case CPU_COUNT: h->cpus = bl_take_u32(&bytes); break;
    case OS_RELEASE: {
        bl_take_u32(&bytes);
        bl_string release = bl_text_in(bytes);
        memcpy(h->release, release.bytes, BL_MIN(release.length, sizeof h->release - 1));
        break;
    }
    default:
        bl_take(&bytes, 8); /* the version, and which clock */
        h->wall_ns = bl_take_u64(&bytes);
        h->wall_tick = bl_take_u64(&bytes);
    }
    return bytes.next;
}

/* After the records comes a table with a section for each feature that the header flags. */
static void read_features(bl_perf_header *h, uint32_t flagged) {
    static const int wanted[] = {TRACING_DATA, BUILD_IDS, OS_RELEASE, CPU_COUNT, CLOCK_DATA};
    for (size_t i = 0; i < BL_COUNT(wanted); i++) {
        if (!(flagged >> wanted[i] & 1)) continue;
        uint64_t before = (uint64_t)__builtin_popcount(flagged & ((1U << wanted[i]) - 1));
        uint8_t section[SECTION], *bytes = NULL;
        if (bl_file_read(&h->file, h->data_end + SECTION * before, section, SECTION) == SECTION)
            bytes = load(&h->file, bl_u64(section), bl_u64(section + 8), LARGEST_FEATURE);
        if (!bytes || !read_feature(h, wanted[i], (bl_bytes){bytes, (size_t)bl_u64(section + 8)}))
            h->cut_off = true;
        bl_free(bytes);
    }
}

/* How well an event's samples say where CPU time went; 0 for not at all. */
static int sampling_rank(const bl_perf_event *event) {
    if (!event->ip || !event->period) return 0;
    if (event->type == SOFTWARE) return event->config <= TASK_CLOCK ? 2 : 0;
    if (event->type == TRACEPOINT || event->type == BREAKPOINT) return 0;
    return event->type == HARDWARE && !(uint32_t)event->config ? 2 : 1; /* cycles */
}

/* Samples of two events would count the same time twice. But a hybrid CPU has the one event once
 * for each kind of core, distinguished by the upper half of `config`. */
static void assign_roles(bl_perf_header *h) {
    bl_perf_event *events = h->events.items, *end = events + h->events.count, *best = events;
    for (bl_perf_event *event = events; event < end; event++)
        if (sampling_rank(event) > sampling_rank(best)) best = event;
    for (bl_perf_event *event = events; event < end; event++) {
        bool is_hybrid_twin = event->type == HARDWARE && best->type == HARDWARE &&
                              event->config != best->config &&
                              !(uint32_t)(event->config ^ best->config);
        bool records_each = !event->by_frequency && event->period == 1;
        if (sampling_rank(event) && (event == best || is_hybrid_twin))
            event->role = BL_PERF_CPU_SAMPLE;
        if (event->type == SOFTWARE && event->config == MAJOR_FAULTS)
            event->role = BL_PERF_MAJOR_FAULT;
        if (event->type == SOFTWARE && event->config == PAGE_FAULTS && records_each)
            event->role = BL_PERF_FAULT_START;
        h->has_role[event->role] = true;
        h->has_switch_records |= event->has_switch_records;
    }
}

static const char *unsupported_file(const uint8_t *start, size_t size) {
    if (memcmp(start, "PERFILE2", 8) != 0)
        return "this perf.data is from a big-endian machine or a perf of before 2012, and is not "
               "read";
    if (bl_u64(start + 8) == PIPE_HEADER)
        return "this perf.data was written to a pipe; record with -o FILE, not -o -";
    if (size < FILE_HEADER) return "this perf.data ends within its header";
    uint32_t features = bl_u32(start + 72);
    /* `perf stat record` flags nearly every feature, whether it uses it or not. */
    if (features >> STAT & 1)
        return "this perf.data holds only counts; record with 'perf record', not 'perf stat "
               "record'";
    if (features >> COMPRESSED & 1) return "this perf.data is compressed; record without -z";
    if (features >> FOLDER & 1) return "this perf.data is a folder's; record without --threads";
    if (features >> AUX_TRACE & 1)
        return "this perf.data holds a processor trace; record without -e intel_pt or its like";
    return NULL;
}

static const char *unsupported_events(const bl_perf_header *h) {
    const bl_perf_event *first = h->events.items;
    for (const bl_perf_event *event = first; event < first + h->events.count; event++) {
        if (event->role && (!event->time || !event->tid))
            return "its samples have no times; record with -T, and without --no-timestamp";
        if (event > first &&
            (!event->id || event->id != first->id || event->trailer.id != first->trailer.id))
            return "its events cannot be told apart; record with --sample-identifier";
    }
    return NULL;
}

static const char *read_header(bl_perf_header *h) {
    uint8_t start[FILE_HEADER] = {0};
    const char *problem = unsupported_file(start, bl_file_read(&h->file, 0, start, sizeof start));
    if (problem) return problem;
    h->data_start = bl_u64(start + 40);
    if (h->data_start > h->file.size || !read_events(h, start))
        return "its list of events is damaged, or longer than 4,096";

    for (size_t i = 0; i < h->events.count; i++)
        h->lacks_formats |= h->events.items[i].type == TRACEPOINT;
    /* perf writes the size last, so one that was killed leaves 0. */
    uint64_t size = bl_u64(start + 48);
    h->cut_off = !size || size > h->file.size - h->data_start;
    h->data_end = h->cut_off ? h->file.size : h->data_start + size;
    if (!h->cut_off) read_features(h, bl_u32(start + 72));
    assign_roles(h);
    return unsupported_events(h);
}

bool bl_perf_header_open(bl_perf_header *header, const char *path, bl_error *error) {
    *header = (bl_perf_header){0};
    if (!bl_file_open(&header->file, path, error)) return false;
    const char *problem = read_header(header);
    if (!problem) return true;
    bl_perf_header_close(header);
    return bl_fail(error, "%s: %s", path, problem);
}

void bl_perf_header_close(bl_perf_header *header) {
    bl_file_close(&header->file);
    bl_array_free(&header->events);
    bl_map_free(&header->ids);
    bl_pool_free(&header->build_id_paths);
    bl_array_free(&header->build_ids);
}
