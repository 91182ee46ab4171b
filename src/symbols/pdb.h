/* Function names from a program database, as Microsoft's linker and lld write it. */
#ifndef BL_SYMBOLS_PDB_H
#define BL_SYMBOLS_PDB_H

#include "base/error.h"
#include "symbols/symbols.h"

enum { BL_PDB_ID_SIZE = 41 };

/* Writes a PDB's id as symbol servers spell it, the GUID and then the age in hexadecimal, and
 * returns its length. */
size_t bl_pdb_id(const uint8_t guid[static 16], uint32_t age, char id[static BL_PDB_ID_SIZE]);

/* Fills and seals `symbols`, by offsets from the image's base. Fails unless the file has this id.
 * Messages name the file. */
bool bl_pdb_read(bl_symbols *symbols, const char *path, const char *id, bl_error *error);

#endif
