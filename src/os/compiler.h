/* Attributes for hot loops, which only some compilers and systems support. */
#ifndef BL_OS_COMPILER_H
#define BL_OS_COMPILER_H

/* Compiles a function a second time for AVX2, and picks one when the program starts. The baseline
 * of x86-64 can neither compare vectors of 64-bit integers nor count bits. */
#if defined(__x86_64__) && defined(__linux__) && !defined(__clang__)
#define BL_VECTORISED __attribute__((target_clones("avx2", "default"), flatten))
#else
#define BL_VECTORISED
#endif

#endif
