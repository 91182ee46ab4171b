#define _GNU_SOURCE
#include "counters/heap.h"

#include <elf.h>
#include <link.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static _Atomic(bl_heap_observer *) watcher;

/* A library may have copied a wrapper's address, so wrappers outlive the watch. */
static void *report(void *block, size_t bytes, const void *caller) {
    bl_heap_observer *observer = watcher;
    if (block && observer) observer(bytes, caller);
    return block;
}

#define REPORT(block, bytes) report(block, bytes, __builtin_return_address(0))

static void *watched_malloc(size_t size) {
    return REPORT(malloc(size), size);
}

static void *watched_calloc(size_t count, size_t size) {
    return REPORT(calloc(count, size), count * size);
}

static void *watched_realloc(void *block, size_t size) {
    return REPORT(realloc(block, size), size);
}

static void *watched_aligned_alloc(size_t alignment, size_t size) {
    return REPORT(aligned_alloc(alignment, size), size);
}

static void *watched_memalign(size_t alignment, size_t size) {
    return REPORT(memalign(alignment, size), size);
}

static void *watched_valloc(size_t size) {
    return REPORT(valloc(size), size);
}

static void *watched_pvalloc(size_t size) {
    return REPORT(pvalloc(size), size);
}

static int watched_posix_memalign(void **block, size_t alignment, size_t size) {
    int code = posix_memalign(block, alignment, size);
    if (code == 0) REPORT(*block, size);
    return code;
}

typedef struct {
    const char *name;
    void *real, *wrapper;
} import;

/* strdup, reallocarray, operator new and the rest call these. */
#define IMPORT(name) \
    { #name, (void *)(name), (void *)watched_##name }
static const import imports[] = {
    IMPORT(malloc),   IMPORT(calloc), IMPORT(realloc), IMPORT(aligned_alloc),
    IMPORT(memalign), IMPORT(valloc), IMPORT(pvalloc), IMPORT(posix_memalign),
};

typedef struct {
    uintptr_t base;
    uintptr_t relro_start, relro_end; /* what the loader made read-only after relocating */
    const ElfW(Sym) * symbols;
    const char *names;
} object;

/* The loader gives addresses as integers. */
static void *at(uintptr_t address) {
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static void store(const object *o, uintptr_t slot, void *value) {
    uintptr_t size = (uintptr_t)getpagesize(), page = slot & -size;
    bool is_read_only = page >= (o->relro_start & -size) && page < (o->relro_end & -size);
    if (is_read_only && mprotect(at(page), size, PROT_READ | PROT_WRITE) != 0) return;
    *(void **)at(slot) = value;
    if (is_read_only) mprotect(at(page), size, PROT_READ);
}

/* A slot for calls may not have been bound yet. Any other is a variable, which is changed only
 * while it still holds the function. */
static void redirect(const object *o, const ElfW(Rela) * entries, size_t bytes, bool for_calls) {
    bool watching = watcher != NULL;
    for (size_t i = 0; entries && i < bytes / sizeof *entries; i++) {
        size_t symbol = ELF64_R_SYM(entries[i].r_info);
        uintptr_t slot = o->base + entries[i].r_offset;
        for (size_t k = 0; symbol && k < sizeof imports / sizeof *imports; k++) {
            const import *f = &imports[k];
            if (strcmp(o->names + o->symbols[symbol].st_name, f->name) != 0) continue;
            if (for_calls || *(void **)at(slot) == (watching ? f->real : f->wrapper))
                store(o, slot, watching ? f->wrapper : f->real);
        }
    }
}

/* Most loaders relocate the addresses in the dynamic section, but not all, and not in the vDSO. */
static const void *table(const object *o, uintptr_t address) {
    return address ? at(address < o->base ? o->base + address : address) : NULL;
}

static int redirect_object(struct dl_phdr_info *info, size_t size, void *unused) {
    (void)size, (void)unused;
    object o = {.base = info->dlpi_addr};
    const ElfW(Dyn) *dynamic = NULL;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t from = o.base + segment->p_vaddr, to = from + segment->p_memsz;
        if ((uintptr_t)imports >= from && (uintptr_t)imports < to) return 0; /* benchlab itself */
        if (segment->p_type == PT_DYNAMIC) dynamic = at(from);
        if (segment->p_type == PT_GNU_RELRO) o.relro_start = from, o.relro_end = to;
    }
    uintptr_t tags[DT_NUM] = {0};
    for (; dynamic && dynamic->d_tag != DT_NULL; dynamic++)
        if (dynamic->d_tag < DT_NUM) tags[dynamic->d_tag] = dynamic->d_un.d_val;
    o.symbols = table(&o, tags[DT_SYMTAB]);
    o.names = table(&o, tags[DT_STRTAB]);
    if (!o.symbols || !o.names) return 0;
    redirect(&o, table(&o, tags[DT_RELA]), tags[DT_RELASZ], false);
    if (tags[DT_PLTREL] == DT_RELA)
        redirect(&o, table(&o, tags[DT_JMPREL]), tags[DT_PLTRELSZ], true);
    return 0;
}

void bl_heap_watch(bl_heap_observer *observer) {
    watcher = observer;
    dl_iterate_phdr(redirect_object, NULL);
}
