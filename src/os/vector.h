/* Loops that move memory as fast as one core can, in each instruction set that it has. */
#ifndef BL_OS_VECTOR_H
#define BL_OS_VECTOR_H

#include <stddef.h>
#include <stdint.h>

/* Sizes are multiples of the block, and addresses of 64. */
enum { BL_VECTOR_BLOCK = 512, BL_MOST_VECTOR_SETS = 6 };

typedef enum { BL_READ, BL_WRITE, BL_COPY, BL_MOVES } bl_move;

/* A read ignores `to`, and a write `from`. Nothing else is touched between passes: one line of
 * the stack would push a whole set out of a cache that the buffer just fills. */
typedef void bl_vector_loop(char *to, const char *from, size_t size, uint64_t passes);

typedef struct {
    const char *name;
    bl_vector_loop *loops[BL_MOVES]; /* NULL where the set has nothing of its own */
} bl_vector_set;

/* Lists the sets that this processor can run, and returns how many. */
size_t bl_vector_sets(bl_vector_set sets[static BL_MOST_VECTOR_SETS]);

#endif
