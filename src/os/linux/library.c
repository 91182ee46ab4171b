#define _GNU_SOURCE
#include "os/library.h"

#include <dlfcn.h>
#include <link.h>
#include <stddef.h>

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

bool bl_library_locate(const void *address, bl_place *place) {
    Dl_info info, unused;
    const struct link_map *map = owner(address, &info);
    if (!map) return false;
    *place = (bl_place){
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
