/* The two compressions of an .etl file's buffers. Each returns how many bytes it made, which is
 * fewer than `size` when the input is cut off or damaged. */
#ifndef BL_READERS_ETL_DECOMPRESS_H
#define BL_READERS_ETL_DECOMPRESS_H

#include <stddef.h>
#include <stdint.h>

/* Both buffers need this much room after their ends, so that copies can go a block at a time. */
enum { BL_DECOMPRESS_SLACK = 32 };

size_t bl_xpress_decompress(const uint8_t *in, size_t in_size, uint8_t *out, size_t size);
size_t bl_lznt1_decompress(const uint8_t *in, size_t in_size, uint8_t *out, size_t size);

#endif
