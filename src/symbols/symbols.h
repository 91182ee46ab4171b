/* The functions of one module, by offset. A reader of any format fills it. Zeroed, it is empty. */
#ifndef BL_SYMBOLS_SYMBOLS_H
#define BL_SYMBOLS_SYMBOLS_H

#include "base/arena.h"
#include "base/array.h"

enum { BL_LONGEST_SYMBOL = 1024 };

#define BL_NOWHERE UINT64_MAX

typedef struct {
    uint64_t start, end;
    const char *name;
    uint32_t order;
    bool is_label;
} bl_function;

/* From this offset in the module until the next move, code lies at `to` as the functions count. */
typedef struct {
    uint64_t from, to;
} bl_move_of_code;

typedef struct {
    BL_ARRAY(bl_function) functions;
    BL_ARRAY(bl_move_of_code) moves; /* with none, offsets need no translation */
    bl_arena names;
} bl_symbols;

/* A function's extent is exact. A label's `end` is only a limit: it also ends at the next symbol,
 * and counts for nothing inside a function. Of two at one place, the first added wins. A longer
 * name is cut. These two are false when memory ends. */
bool bl_symbols_add(bl_symbols *symbols, bl_function function, size_t name_length);
bool bl_symbols_move(bl_symbols *symbols, uint64_t from, uint64_t to); /* `to` may be BL_NOWHERE */

/* Call once, between adding and finding. */
void bl_symbols_seal(bl_symbols *symbols);

/* The name of the function at an offset in the module, or NULL. */
const char *bl_symbols_find(const bl_symbols *symbols, uint64_t offset);

/* Likewise for an address as the symbol table counts, to which no mapping is applied. */
const char *bl_symbols_find_address(const bl_symbols *symbols, uint64_t address);

void bl_symbols_free(bl_symbols *symbols);

#endif
