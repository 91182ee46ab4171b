/* Arithmetic. An operation is one step of one chain, or one step of each of eight. */
#include "bench/kernels.h"

enum { CHAINS = 8 };

/* Hides a value from the optimiser without costing an instruction. */
#define OPAQUE(integer) __asm__ __volatile__("" : "+r"(integer))

/* Multiply, shift and xor: a compiler would merge the steps of a multiply-add chain. */
static inline uint64_t integer_step(uint64_t x) {
    x *= 0x9E3779B97F4A7C15;
    x ^= x >> 29;
    OPAQUE(x);
    return x;
}

/* Floating-point steps cannot be merged. This one settles at 1, far from any subnormal. */
static inline double float_step(double x) {
    return x * 0.999 + 0.001;
}

static int64_t int_latency(bl_case *c) {
    uint64_t x = c->seed | 1;
    for (uint64_t left = c->n; left; left--) x = integer_step(x);
    BL_KEEP(x);
    return 0;
}

static int64_t int_throughput(bl_case *c) {
    uint64_t x[CHAINS] = {1, 2, 3, 4, 5, 6, 7, 8};
    for (uint64_t left = c->n; left; left--) {
#pragma GCC unroll 8
        for (int i = 0; i < CHAINS; i++) x[i] = integer_step(x[i]);
    }
    return 0;
}

static int64_t fp_latency(bl_case *c) {
    double x = (double)c->n;
    for (uint64_t left = c->n; left; left--) x = float_step(x);
    BL_KEEP(x);
    return 0;
}

/* mk/measure.mk keeps the compiler from packing these chains into vectors. */
static int64_t fp_throughput(bl_case *c) {
    double x[CHAINS] = {1, 2, 3, 4, 5, 6, 7, 8};
    for (uint64_t left = c->n; left; left--) {
#pragma GCC unroll 8
        for (int i = 0; i < CHAINS; i++) x[i] = float_step(x[i]);
    }
    double sum = x[0] + x[1] + x[2] + x[3] + x[4] + x[5] + x[6] + x[7];
    BL_KEEP(sum);
    return 0;
}

/* What a body costs when the compiler has removed its work. */
static int64_t empty(bl_case *c) {
    for (uint64_t op = 0; op < c->n; op++) BL_KEEP(op);
    return 0;
}

const bl_kernel bl_cpu_kernels[] = {
    {"int_latency", int_latency},
    {"int_throughput", int_throughput},
    {"fp_latency", fp_latency},
    {"fp_throughput", fp_throughput},
    {"empty", empty},
    {0},
};
