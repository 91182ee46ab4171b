#include "symbols/msf.h"

#include "base/bytes.h"

#include <string.h>

static const char magic[32] = "Microsoft C/C++ MSF 7.00\r\n\x1a"
                              "DS";

enum { SMALLEST_BLOCK = 512, LARGEST_BLOCK = 65536, BLOCK_MAP = 52 };

bool bl_msf_damaged(const bl_msf *msf, bl_error *error) {
    return bl_fail(error, "%s is damaged or cut off", msf->path);
}

static size_t blocks_for(const bl_msf *msf, size_t size) {
    return (size + msf->block_size - 1) / msf->block_size;
}

/* `list` has the number of each block. Neighbours are read together. */
static bool read_blocks(bl_msf *msf, const uint8_t *list, size_t size, bl_stream *into,
                        bl_error *error) {
    into->count = 0;
    if (size > msf->read_budget) return bl_msf_damaged(msf, error);
    msf->read_budget -= size;
    if (!bl_array_reserve(into, size)) return bl_out_of_memory(error);
    for (size_t block = 0, blocks = blocks_for(msf, size), run; block < blocks; block += run) {
        uint64_t first = bl_u32(list + 4 * block);
        for (run = 1; block + run < blocks && bl_u32(list + 4 * (block + run)) == first + run;)
            run++;
        size_t length = BL_MIN(run * msf->block_size, size - into->count);
        if (bl_file_read(&msf->file, first * msf->block_size, into->items + into->count, length) <
            length)
            return bl_msf_damaged(msf, error);
        into->count += length;
    }
    return true;
}

static size_t stream_size(const bl_msf *msf, uint32_t stream) {
    uint32_t size = bl_u32(msf->directory.items + 4 + 4 * (size_t)stream);
    return size == UINT32_MAX ? 0 : size;
}

/* The directory is a count, each stream's size, and then each stream's blocks. */
static bool index_directory(bl_msf *msf, bl_error *error) {
    size_t size = msf->directory.count;
    if (size < 4 || bl_u32(msf->directory.items) > size / 4 - 1) return bl_msf_damaged(msf, error);
    msf->stream_count = bl_u32(msf->directory.items);
    size_t next = 4 + 4 * (size_t)msf->stream_count;
    for (uint32_t stream = 0; stream < msf->stream_count; stream++) {
        if (!bl_array_add(&msf->lists, next)) return bl_out_of_memory(error);
        next += 4 * blocks_for(msf, stream_size(msf, stream));
    }
    return next <= size || bl_msf_damaged(msf, error);
}

static bool read_directory(bl_msf *msf, bl_error *error) {
    uint8_t header[SMALLEST_BLOCK];
    size_t length = bl_file_read(&msf->file, 0, header, sizeof header);
    if (length < sizeof magic || memcmp(header, magic, sizeof magic) != 0)
        return bl_fail(error, "%s is not a PDB of native code", msf->path);
    if (length < sizeof header) return bl_msf_damaged(msf, error);
    msf->block_size = bl_u32(header + 32);
    if (msf->block_size < SMALLEST_BLOCK || msf->block_size > LARGEST_BLOCK)
        return bl_msf_damaged(msf, error);

    /* The header lists the blocks that list the blocks of the directory. */
    size_t directory_size = bl_u32(header + 44), map_size = 4 * blocks_for(msf, directory_size);
    if (BLOCK_MAP + 4 * blocks_for(msf, map_size) > sizeof header)
        return bl_msf_damaged(msf, error);
    bl_stream map = {0};
    bool read = read_blocks(msf, header + BLOCK_MAP, map_size, &map, error) &&
                read_blocks(msf, map.items, directory_size, &msf->directory, error);
    bl_array_free(&map);
    return read && index_directory(msf, error);
}

bool bl_msf_open(bl_msf *msf, const char *path, bl_error *error) {
    *msf = (bl_msf){.path = path};
    if (!bl_file_open(&msf->file, path, error)) return false;
    msf->read_budget = 2 * msf->file.size;
    if (read_directory(msf, error)) return true;
    bl_msf_close(msf);
    return false;
}

void bl_msf_close(bl_msf *msf) {
    bl_file_close(&msf->file);
    bl_array_free(&msf->directory);
    bl_array_free(&msf->lists);
}

bool bl_msf_read(bl_msf *msf, uint32_t stream, size_t limit, bl_stream *into, bl_error *error) {
    into->count = 0;
    if (stream >= msf->stream_count) return true;
    return read_blocks(msf, msf->directory.items + msf->lists.items[stream],
                       BL_MIN(stream_size(msf, stream), limit), into, error);
}
