/* Modules, and the locations in them: which one held an address, in a process, at a time. */
#include "trace/builder.h"

#include <stdlib.h>

/* An exiting process unloads its modules and then still runs for a moment, so a module is found for
 * this long after it was unloaded. */
#define UNLOAD_GRACE ((int64_t)1000000000)

static int32_t name_of(bl_builder *b, const char *path, size_t length) {
    bool is_windows =
        length && (path[0] == '\\' || memchr(path, '\\', length) || !memchr(path, '/', length));
    size_t start = length;
    while (start && path[start - 1] != '/' && !(is_windows && path[start - 1] == '\\')) start--;
    char name[256];
    length = BL_MIN(length - start, sizeof name);
    for (size_t i = 0; i < length; i++) {
        char c = path[start + i];
        name[i] = (char)(is_windows && c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
    }
    return length ? bl_builder_string(b, name, length) : bl_builder_string(b, "unnamed", 7);
}

static bl_image *add_module(bl_builder *b, const bl_name_event *event, int32_t process,
                            int64_t from) {
    bl_model *m = &b->model;
    int32_t row = bl_model_add(m, BL_MODULES, 1);
    uint64_t end = event->size > ~event->id ? UINT64_MAX : event->id + event->size;
    if (row < 0 ||
        !bl_array_add(&b->images, (bl_image){event->id, end, 0, {from, INT64_MAX}, process, row}) ||
        !bl_map_set(&b->loaded, event->id, (uint32_t)process, (uint32_t)row + 1))
        return NULL;
    m->modules.base[row] = (int64_t)(event->id - event->skipped);
    m->modules.size[row] = (int64_t)(event->size + event->skipped);
    m->modules.name[row] = name_of(b, event->data, event->length);
    m->modules.path[row] = bl_builder_string(b, event->data, event->length);
    m->modules.process[row] = process;
    m->modules.build_id[row] = m->modules.symbol_file[row] = BL_NIL32;
    return &b->images.items[row];
}

bool bl_note_module(bl_builder *b, const bl_name_event *event) {
    int32_t process = bl_find_process(b, event->pid, event->ts);
    uint32_t number = bl_map_get(&b->loaded, event->id, (uint32_t)process);
    bl_image *image = number ? &b->images.items[number - 1] : NULL;
    bool is_open = image && image->loaded.until == INT64_MAX;
    if (event->phase == BL_BEGINS) {
        if (is_open) image->loaded.until = event->ts;
        return add_module(b, event, process, event->ts) != NULL;
    }
    if (!is_open &&
        !(image = add_module(b, event, process, image ? image->loaded.until : INT64_MIN)))
        return false;
    if (event->phase == BL_ENDS) image->loaded.until = event->ts;
    return true;
}

static int compare_images(const void *a, const void *b) {
    const bl_image *x = a, *y = b;
    if (x->process != y->process) return x->process < y->process ? -1 : 1;
    if (x->base != y->base) return x->base < y->base ? -1 : 1;
    if (x->loaded.from != y->loaded.from) return x->loaded.from < y->loaded.from ? -1 : 1;
    return x->row - y->row;
}

/* How many images come before one that the process loaded at this address and time. */
static size_t images_up_to(const bl_builder *b, int32_t process, uint64_t address, int64_t ts) {
    const bl_image key = {address, .loaded.from = ts, .process = process, .row = INT32_MAX};
    size_t after = 0;
    BL_BISECT(after, b->images.count, compare_images(&b->images.items[middle], &key) < 0);
    return after;
}

static const bl_image *image_at(const bl_builder *b, size_t index, int32_t process, uint64_t base) {
    const bl_image *image = index < b->images.count ? &b->images.items[index] : NULL;
    return image && image->process == process && image->base == base ? image : NULL;
}

/* A process can load several modules at one base. A build id belongs to the one nearest in time. */
static void note_build(bl_builder *b, const bl_name_event *event) {
    int32_t process = bl_find_process(b, event->pid, event->ts);
    size_t next = images_up_to(b, process, event->id, event->ts);
    const bl_image *image = image_at(b, next - 1, process, event->id),
                   *later = image_at(b, next, process, event->id);
    if (!image || (later && later->loaded.from - event->ts < event->ts - image->loaded.until))
        image = later;
    if (!image || b->model.modules.build_id[image->row] != BL_NIL32) return;
    const char *text = event->data;
    b->model.modules.build_id[image->row] = bl_builder_string(b, text, event->size);
    b->model.modules.symbol_file[image->row] =
        bl_builder_string(b, text + event->size, event->length - event->size);
}

bool bl_finish_modules(bl_builder *b) {
    const bl_facts *facts = &b->capture->facts;
    bl_image *images = b->images.items;
    if (images) qsort(images, b->images.count, sizeof *images, compare_images);
    for (size_t i = 0; images && i < b->images.count; i++) {
        bool follows = i && images[i - 1].process == images[i].process;
        images[i].furthest_end = BL_MAX(images[i].end, follows ? images[i - 1].furthest_end : 0);
        int64_t from = BL_MAX(images[i].loaded.from, facts->first);
        b->model.modules.ts[images[i].row] = from;
        b->model.modules.dur[images[i].row] =
            BL_MAX(BL_MIN(images[i].loaded.until, facts->last) - from, 0);
    }
    for (size_t i = 0; images && i < b->builds.count; i++) note_build(b, b->builds.items[i]);
    return true;
}

/* Narrows `valid` so that it does not cross `edge`. */
static void narrow_validity(bl_validity *valid, int64_t edge, int64_t ts) {
    if (edge <= ts)
        valid->from = BL_MAX(valid->from, edge);
    else
        valid->until = BL_MIN(valid->until, edge);
}

/* The module that the process loaded last at a base, if that holds the address at this time. */
static const bl_image *image_holding(const bl_builder *b, int32_t process, uint64_t base,
                                     uint64_t address, int64_t ts, bl_validity *valid) {
    size_t next = images_up_to(b, process, base, ts);
    const bl_image *image = image_at(b, next - 1, process, base),
                   *later = image_at(b, next, process, base);
    if (later) narrow_validity(valid, later->loaded.from, ts);
    if (!image) return NULL;
    narrow_validity(valid, image->loaded.from, ts);
    if (image->end <= address) return NULL;
    int64_t gone =
        image->loaded.until == INT64_MAX ? INT64_MAX : image->loaded.until + UNLOAD_GRACE;
    narrow_validity(valid, image->loaded.until, ts);
    narrow_validity(valid, gone, ts);
    return ts < gone ? image : NULL;
}

/* Of the modules that cover the address, prefers one that is still loaded, and then the one loaded
 * last. */
static const bl_image *find_image(const bl_builder *b, int32_t process, uint64_t address,
                                  int64_t ts, bl_validity *valid) {
    enum { MOST_BASES = 256 };
    const bl_image *best = NULL;
    uint64_t highest = address;
    for (int tried = 0; tried < MOST_BASES; tried++) {
        size_t after = images_up_to(b, process, highest, INT64_MAX);
        const bl_image *last = after ? &b->images.items[after - 1] : NULL;
        if (!last || last->process != process || last->furthest_end <= address) break;
        const bl_image *image = image_holding(b, process, last->base, address, ts, valid);
        bool loaded = image && ts < image->loaded.until,
             best_loaded = best && ts < best->loaded.until;
        if (image && (!best || loaded > best_loaded ||
                      (loaded == best_loaded && image->loaded.from > best->loaded.from)))
            best = image;
        if (!last->base) break;
        highest = last->base - 1;
    }
    return best;
}

static int32_t add_location(bl_builder *b, const bl_image *image, uint64_t address) {
    bl_model *m = &b->model;
    int32_t row = bl_model_add(m, BL_LOCATIONS, 1);
    if (row < 0) return row;
    int32_t module = image ? m->modules.name[image->row] : bl_builder_string(b, "unknown", 7);
    bl_buffer *symbol = &b->scratch;
    symbol->bytes.count = 0;
    if (image && module != BL_NIL32) {
        bl_buffer_add(symbol, bl_pool_get(b->pool, module).bytes,
                      bl_pool_get(b->pool, module).length);
        bl_buffer_add(symbol, "+", 1);
    }
    bl_buffer_add_hex(symbol, address - (image ? (uint64_t)m->modules.base[image->row] : 0));
    m->locations.address[row] = (int64_t)address;
    m->locations.module[row] = module;
    m->locations.symbol[row] = bl_builder_string(b, symbol->bytes.items, symbol->bytes.count);
    m->locations.image[row] = image ? image->row : BL_NIL32;
    return symbol->failed ? -1 : row;
}

/* A routine that has a name but no address uses that name as its module too. */
bool bl_note_routine(bl_builder *b, const bl_name_event *event) {
    bl_model *m = &b->model;
    int32_t row = bl_model_add(m, BL_LOCATIONS, 1);
    if (row < 0) return false;
    m->locations.address[row] = BL_NIL;
    m->locations.module[row] = m->locations.symbol[row] =
        event->length ? bl_builder_string(b, event->data, event->length)
                      : bl_builder_string(b, "unnamed", 7);
    m->locations.image[row] = BL_NIL32;
    return bl_map_set(&b->routines, event->id, 0, (uint32_t)row + 1);
}

void bl_look_up_location(bl_builder *b, int32_t process, uint64_t address, int64_t ts,
                         bl_cache_entry *out) {
    *out = (bl_cache_entry){address, process, .valid = BL_ALWAYS};
    const bl_image *image = find_image(b, process, address, ts, &out->valid);
    if (!image && process != b->idle_process)
        image = find_image(b, b->idle_process, address, ts, &out->valid);

    uint32_t tag = image ? (uint32_t)image->row : BL_NIL32;
    bl_lock_acquire(&b->lock);
    out->value = (int32_t)bl_map_get(&b->locations, address, tag) - 1;
    if (out->value < 0 && ((out->value = add_location(b, image, address)) < 0 ||
                           !bl_map_set(&b->locations, address, tag, (uint32_t)out->value + 1)))
        b->failed = true;
    bl_lock_release(&b->lock);
}
