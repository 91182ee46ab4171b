#include "os/vector.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and statements. */

/* Does STEP to each vector of a buffer, a block at a time so that the loop itself costs nothing. */
#define LOOP(name, attributes, vector, STEP, finish)                                        \
    attributes static void name(char *to, const char *from, size_t size, uint64_t passes) { \
        (void)to, (void)from;                                                               \
        for (; passes; passes--) {                                                          \
            for (size_t block = 0; block < size; block += BL_VECTOR_BLOCK) {                \
                _Pragma("GCC unroll 32") for (size_t i = 0; i < BL_VECTOR_BLOCK;            \
                                              i += sizeof(vector)) STEP;                    \
            }                                                                               \
        }                                                                                   \
        (finish);                                                                           \
    }

/* Being volatile, no access is dropped or turned into a call of memset or memcpy. */
#define SOURCE(vector) (*(const volatile vector *)(from + block + i))
#define TARGET(vector) (*(volatile vector *)(to + block + i))
#define PATTERN(vector) ((vector){0} + 0x5A5A5A5A)

/* NOLINTEND(bugprone-macro-parentheses) */

#define CACHED_LOOPS(set, attributes, vector)                                        \
    LOOP(read_##set, attributes, vector, (void)SOURCE(vector), (void)0)              \
    LOOP(write_##set, attributes, vector, TARGET(vector) = PATTERN(vector), (void)0) \
    LOOP(copy_##set, attributes, vector, TARGET(vector) = SOURCE(vector), (void)0)

#define CACHED(name, set) ((bl_vector_set){name, {read_##set, write_##set, copy_##set}})

#if defined(__x86_64__)
#include <immintrin.h>

/* Streaming stores bypass the caches, which wins once a buffer no longer fits in them. */
#define LOOPS(set, vector, stream)                                        \
    CACHED_LOOPS(set, __attribute__((target(#set))), vector)              \
    LOOP(stream_write_##set, __attribute__((target(#set))), vector,       \
         stream((void *)(to + block + i), PATTERN(vector)), _mm_sfence()) \
    LOOP(stream_copy_##set, __attribute__((target(#set))), vector,        \
         stream((void *)(to + block + i), SOURCE(vector)), _mm_sfence())

#define STREAMING(name, set) \
    ((bl_vector_set){name ", streaming", {NULL, stream_write_##set, stream_copy_##set}})

LOOPS(sse2, __m128i, _mm_stream_si128)
LOOPS(avx2, __m256i, _mm256_stream_si256)
LOOPS(avx512f, __m512i, _mm512_stream_si512)

size_t bl_vector_sets(bl_vector_set sets[static BL_MOST_VECTOR_SETS]) {
    size_t count = 0;
    sets[count++] = CACHED("SSE2", sse2);
    sets[count++] = STREAMING("SSE2", sse2);
    if (__builtin_cpu_supports("avx2")) {
        sets[count++] = CACHED("AVX2", avx2);
        sets[count++] = STREAMING("AVX2", avx2);
    }
    if (__builtin_cpu_supports("avx512f")) {
        sets[count++] = CACHED("AVX-512", avx512f);
        sets[count++] = STREAMING("AVX-512", avx512f);
    }
    return count;
}

#else
/* On 64-bit Arm, where NEON is always present, the compiler makes this one of its registers. */
typedef long long neon __attribute__((vector_size(16), may_alias));

CACHED_LOOPS(neon, , neon)

size_t bl_vector_sets(bl_vector_set sets[static BL_MOST_VECTOR_SETS]) {
    sets[0] = CACHED("NEON", neon);
    return 1;
}
#endif
