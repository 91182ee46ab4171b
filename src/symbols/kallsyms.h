/* The Linux kernel's symbols, as /proc/kallsyms lists them. */
#ifndef BL_SYMBOLS_KALLSYMS_H
#define BL_SYMBOLS_KALLSYMS_H

#include "base/error.h"
#include "base/order.h"
#include "base/pool.h"
#include "symbols/symbols.h"

#define BL_RUNNING_KALLSYMS "/proc/kallsyms"

typedef struct {
    uint64_t address; /* 0 for a user who may not see addresses */
    bool is_code;
    bl_string name, module; /* no NUL follows; the kernel's own have no module */
} bl_kallsym;

/* False stops the reading. The symbol is gone after the call. */
typedef bool bl_kallsym_visitor(void *context, const bl_kallsym *symbol);

/* Visits the file's symbols in its order. Malformed lines are skipped. */
bool bl_kallsyms_each(const char *path, bl_kallsym_visitor *visit, void *context, bl_error *error);

/* Fills and seals the functions of a module that lay at `base`. The kernel itself is the module "",
 * and its base is taken from the file. */
bool bl_kallsyms_read(bl_symbols *symbols, const char *path, const char *module, uint64_t base,
                      bl_error *error);

/* The addresses of functions by the hashes of their names, in a third of the file's size. */
typedef BL_ARRAY(bl_keyed) bl_kallsyms_index;

bool bl_kallsyms_index_read(bl_kallsyms_index *index, const char *path, bl_error *error);

/* That of the first function of the name, or 0. */
uint64_t bl_kallsyms_address_of(const bl_kallsyms_index *index, bl_string name);

#endif
