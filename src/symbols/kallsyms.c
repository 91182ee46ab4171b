#include "symbols/kallsyms.h"

#include "os/file.h"

#include <string.h>

enum { BUFFER = 32 << 10 };

/* As in "ffffffffc0a01010 t name\t[module]". */
static bool parse(const char *line, const char *end, bl_kallsym *symbol) {
    *symbol = (bl_kallsym){.module.bytes = ""};
    for (; line < end && *line != ' '; line++)
        symbol->address = symbol->address << 4 | ((*line & 15U) + (*line > '9' ? 9 : 0));
    if (end - line < 4 || line[2] != ' ') return false;
    symbol->is_code = (line[1] | 0x20) == 't' || (line[1] | 0x20) == 'w';
    line += 3;
    const char *tab = memchr(line, '\t', (size_t)(end - line));
    symbol->name = (bl_string){line, (size_t)((tab ? tab : end) - line)};
    if (tab && end - tab > 3) symbol->module = (bl_string){tab + 2, (size_t)(end - tab - 3)};
    return true;
}

bool bl_kallsyms_each(const char *path, bl_kallsym_visitor *visit, void *context, bl_error *error) {
    bl_file file;
    if (!bl_file_open(&file, path, error)) return false;
    /* Reads must be sequential: any other makes the kernel generate the file from the start. */
    char buffer[BUFFER];
    bool wants_more = true;
    for (size_t offset = 0, kept = 0, got;
         wants_more && (got = bl_file_read(&file, offset, buffer + kept, BUFFER - kept));
         offset += got) {
        const char *line = buffer, *end = buffer + kept + got;
        for (const char *stop; wants_more && (stop = memchr(line, '\n', (size_t)(end - line)));
             line = stop + 1) {
            bl_kallsym symbol;
            wants_more = !parse(line, stop, &symbol) || visit(context, &symbol);
        }
        kept = (size_t)(end - line);
        memmove(buffer, line, kept);
    }
    bl_file_close(&file);
    return true;
}

typedef struct {
    bl_symbols *symbols;
    const char *module;
    uint64_t base;
    bool failed;
} reading;

static bool add_function(void *context, const bl_kallsym *symbol) {
    enum { LONGEST_FUNCTION = 1 << 20 };
    reading *r = context;
    if (!symbol->is_code || !bl_string_is(symbol->module, r->module)) return true;
    /* perf takes the first of these for the kernel's start, and else the second. */
    if (bl_string_is(symbol->name, "_text") || (bl_string_is(symbol->name, "_stext") && !r->base))
        r->base = symbol->address;
    bl_function function = {symbol->address, symbol->address + LONGEST_FUNCTION, symbol->name.bytes,
                            .is_label = true};
    r->failed = !bl_symbols_add(r->symbols, function, symbol->name.length);
    return !r->failed;
}

bool bl_kallsyms_read(bl_symbols *symbols, const char *path, const char *module, uint64_t base,
                      bl_error *error) {
    reading r = {symbols, module, .base = base};
    if (!bl_kallsyms_each(path, add_function, &r, error)) return false;
    if (!r.base) return bl_fail(error, "%s has no addresses: only root may read them", path);
    if (r.failed || !bl_symbols_add_mapping(symbols, 0, r.base)) return bl_out_of_memory(error);
    bl_symbols_seal(symbols);
    return true;
}

static int64_t key_of(bl_string name) {
    return (int64_t)bl_hash_bytes(name.bytes, name.length);
}

static bool add_to_index(void *context, const bl_kallsym *symbol) {
    bl_kallsyms_index *index = context;
    return !symbol->is_code ||
           bl_array_add(index, (bl_keyed){key_of(symbol->name), symbol->address});
}

bool bl_kallsyms_index_read(bl_kallsyms_index *index, const char *path, bl_error *error) {
    return bl_kallsyms_each(path, add_to_index, index, error) &&
           (bl_sort(index->items, index->count) || bl_out_of_memory(error));
}

uint64_t bl_kallsyms_address_of(const bl_kallsyms_index *index, bl_string name) {
    int64_t key = key_of(name);
    size_t i = 0;
    BL_BISECT(i, index->count, index->items[middle].key < key);
    return i < index->count && index->items[i].key == key ? index->items[i].value : 0;
}
