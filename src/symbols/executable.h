/* The functions of an ELF file, by their offset in that file. Only Linux builds this. */
#ifndef BL_SYMBOLS_ELF_H
#define BL_SYMBOLS_ELF_H

#include "base/error.h"
#include "symbols/symbols.h"

/* Fills and seals `symbols`. The file must have the build id, in hexadecimal, unless that is NULL.
 * `debug_path` may be NULL, or a file with the symbols that were stripped from it; one of another
 * build is passed over. */
bool bl_elf_read(bl_symbols *symbols, const char *path, const char *build_id,
                 const char *debug_path, bl_error *error);

#endif
