/* The symbol table of an executable or library of this system: ELF's on Linux, and on Windows the
 * COFF one that mingw leaves in a PE file. */
#ifndef BL_SYMBOLS_EXECUTABLE_H
#define BL_SYMBOLS_EXECUTABLE_H

#include "base/error.h"
#include "symbols/symbols.h"

/* Fills and seals `symbols`. Only ELF uses the next two arguments, which may be NULL. The file must
 * have `build_id`, in hexadecimal. `debug_path` is a file with the symbols that were stripped from
 * it, and is ignored if it belongs to another build. */
bool bl_executable_read(bl_symbols *symbols, const char *path, const char *build_id,
                        const char *debug_path, bl_error *error);

#endif
