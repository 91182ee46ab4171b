#define _GNU_SOURCE
#include "os/library.h"

#include <dlfcn.h>
#include <link.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* since Linux 5.14 */
#endif

/* A larger segment would take longer to copy than a launch of `ab` lasts. */
enum { LARGEST_UNSHARED = 16 << 20 };

const char bl_library_suffix[] = ".so";

void *bl_library_open(const char *path, bl_error *error) {
    /* Binding now reports a missing symbol here, and keeps the dynamic linker out of samples. */
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) bl_error_set(error, "%s", dlerror());
    return library;
}

static const struct link_map *owner(const void *address, Dl_info *info) {
    void *map = NULL;
    return dladdr1(address, info, &map, RTLD_DL_LINKMAP) ? map : NULL;
}

void *bl_library_find(void *library, const char *name) {
    Dl_info info;
    struct link_map *map = NULL;
    void *symbol = dlsym(library, name);
    dlinfo(library, RTLD_DI_LINKMAP, &map);
    return symbol && owner(symbol, &info) == map ? symbol : NULL;
}

void *bl_library_find_global(const char *name) {
    return dlsym(RTLD_DEFAULT, name);
}

bool bl_library_locate(const void *address, bl_code_location *place) {
    Dl_info info, unused;
    const struct link_map *map = owner(address, &info);
    if (!map) return false;
    *place = (bl_code_location){
        .path = *map->l_name ? map->l_name : "/proc/self/exe",
        .exported = info.dli_sname,
        .address = (uintptr_t)address - map->l_addr,
        .is_ours = map == owner(bl_library_suffix, &unused),
    };
    return true;
}

void bl_library_each(void (*visit)(const char *path, void *context), void *context) {
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
        if (*map->l_name) visit(map->l_name, context);
}

static int unshare_segments(struct dl_phdr_info *info, size_t size, void *path) {
    (void)size;
    if (strcmp(info->dlpi_name, path) != 0) return 0;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || segment->p_flags & PF_W) continue;
        uintptr_t from = info->dlpi_addr + segment->p_vaddr, before = from % getpagesize();
        void *page = (void *)(from - before); /* NOLINT(performance-no-int-to-ptr) */
        size_t bytes = before + segment->p_filesz;
        int access = PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0);
        if (bytes > LARGEST_UNSHARED || mprotect(page, bytes, access | PROT_WRITE) != 0) continue;
        madvise(page, bytes, MADV_POPULATE_WRITE);
        mprotect(page, bytes, access);
    }
    return 1;
}

void bl_library_unshare(const char *path) {
    dl_iterate_phdr(unshare_segments, (void *)path);
}
