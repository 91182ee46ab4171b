/* The container of a PDB: numbered streams, each scattered over the file's blocks. */
#ifndef BL_SYMBOLS_MSF_H
#define BL_SYMBOLS_MSF_H

#include "base/array.h"
#include "os/file.h"

typedef BL_ARRAY(uint8_t) bl_stream;

typedef struct {
    bl_file file;
    const char *path;
    uint32_t block_size, stream_count;
    bl_stream directory;
    BL_ARRAY(size_t) lists; /* where in the directory each stream's blocks are listed */
    uint64_t
        read_budget; /* bytes that may still be read: limits files whose streams share blocks */
} bl_msf;

/* Messages name the file. Close it only if this succeeds. */
bool bl_msf_open(bl_msf *msf, const char *path, bl_error *error);
void bl_msf_close(bl_msf *msf);

/* Replaces what `into` holds with at most `limit` bytes of a stream. One that is absent is empty.
 */
bool bl_msf_read(bl_msf *msf, uint32_t stream, size_t limit, bl_stream *into, bl_error *error);

bool bl_msf_damaged(const bl_msf *msf, bl_error *error);

#endif
