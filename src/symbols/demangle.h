/* The names that Microsoft's compiler gives the linker, as a programmer wrote them. */
#ifndef BL_SYMBOLS_UNDECORATE_H
#define BL_SYMBOLS_UNDECORATE_H

#include <stdbool.h>
#include <stddef.h>

/* Writes "Class::Method" for "?Method@Class@@QEAAXXZ", without the types, and returns the length.
 * A name with a template or a local scope in it is copied as it is, and that of a string constant
 * becomes empty. Only x86 decorates the names of C functions. */
size_t bl_undecorate(const char *name, size_t length, bool is_x86, char *out, size_t size);

#endif
