#include "table/operators.h"

#include "base/text.h"
#include "os/compiler.h"

#include <math.h>

#define EACH(type, load_a, load_b, result)                 \
    for (size_t i = 0; i < count; i++) {                   \
        const __typeof__(type) x = (load_a), y = (load_b); \
        (void)y;                                           \
        out[i] = result;                                   \
    }                                                      \
    break

#define INTEGERS(result) EACH(bl_value, a.values[i], b.values[i], result)
#define PRESENT(result) INTEGERS(((x == BL_NIL) | (y == BL_NIL)) ? BL_NIL : (bl_value)(result))
#define DOUBLES(result) \
    EACH(double, bl_as_double(a.type, a.values[i]), bl_as_double(b.type, b.values[i]), result)
#define ROUNDED(result) DOUBLES(x != x || y != y ? BL_NIL : bl_from_double(result))

/* Lua's rounding, towards minus infinity. Neither is given a divisor of 0. */
static inline int64_t modulo(int64_t x, int64_t y) {
    int64_t rest = y == -1 ? 0 : x % y;
    return rest && (rest ^ y) < 0 ? rest + y : rest;
}

static inline int64_t floor_divide(int64_t x, int64_t y) {
    return y == -1 ? (int64_t) - (uint64_t)x : x / y - (x % y && (x ^ y) < 0);
}

static inline double float_modulo(double x, double y) {
    double rest = fmod(x, y);
    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

/* Nil is the greatest integer, so an ordered comparison needs to rule it out on one side only. */
BL_VECTORISED static void operate_on_integers(bl_op op, bl_vector a, bl_vector b, size_t count,
                                              bl_value *out) {
    switch (op) {
    case BL_OP_EQUAL: INTEGERS(x == y);
    case BL_OP_UNEQUAL: INTEGERS(x != y);
    case BL_OP_LESS: INTEGERS((x < y) & (y != BL_NIL));
    case BL_OP_AT_MOST: INTEGERS((x <= y) & (y != BL_NIL));
    case BL_OP_GREATER: INTEGERS((x > y) & (x != BL_NIL));
    case BL_OP_AT_LEAST: INTEGERS((x >= y) & (x != BL_NIL));
    case BL_OP_ADD: PRESENT((uint64_t)x + (uint64_t)y);
    case BL_OP_SUBTRACT: PRESENT((uint64_t)x - (uint64_t)y);
    case BL_OP_MULTIPLY: PRESENT((uint64_t)x * (uint64_t)y);
    case BL_OP_FLOOR_DIVIDE: PRESENT(y ? floor_divide(x, y) : BL_NIL);
    case BL_OP_MODULO: PRESENT(y ? modulo(x, y) : BL_NIL);
    case BL_OP_BUCKET: PRESENT(y ? (uint64_t)x - (uint64_t)modulo(x, y) : BL_NIL);
    case BL_OP_NEGATE: PRESENT(-(uint64_t)x);
    case BL_OP_ABS: PRESENT(x < 0 ? -(uint64_t)x : (uint64_t)x);
    case BL_OP_ROUND: INTEGERS(x);
    case BL_OP_POW2: PRESENT(x > 0 ? (uint64_t)1 << (63 - __builtin_clzll((uint64_t)x)) : 0);
    default: break;
    }
}

static void operate_on_doubles(bl_op op, bl_vector a, bl_vector b, size_t count, bl_value *out) {
    switch (op) {
    case BL_OP_EQUAL: DOUBLES(x == y || (x != x && y != y));
    case BL_OP_UNEQUAL: DOUBLES(x != y && (x == x || y == y));
    case BL_OP_LESS: DOUBLES(x < y);
    case BL_OP_AT_MOST: DOUBLES(x <= y);
    case BL_OP_GREATER: DOUBLES(x > y);
    case BL_OP_AT_LEAST: DOUBLES(x >= y);
    case BL_OP_ADD: ROUNDED(x + y);
    case BL_OP_SUBTRACT: ROUNDED(x - y);
    case BL_OP_MULTIPLY: ROUNDED(x * y);
    case BL_OP_DIVIDE: ROUNDED(x / y);
    case BL_OP_SHARE: ROUNDED(y != 0 ? x / y : NAN);
    case BL_OP_FLOOR_DIVIDE: ROUNDED(floor(x / y));
    case BL_OP_MODULO: ROUNDED(float_modulo(x, y));
    case BL_OP_BUCKET: ROUNDED(floor(x / y) * y);
    case BL_OP_POWER: ROUNDED(pow(x, y));
    case BL_OP_NEGATE: ROUNDED(-x);
    case BL_OP_ABS: ROUNDED(fabs(x));
    case BL_OP_ROUND: DOUBLES(fabs(x) < 9e18 ? llround(x) : BL_NIL);
    case BL_OP_POW2: ROUNDED(x > 0 ? exp2(logb(x)) : 0);
    default: break;
    }
}

static void order_strings(bl_op op, bl_vector a, bl_vector b, size_t count, const bl_pool *pool,
                          bl_value *out) {
    bool if_less = op == BL_OP_LESS || op == BL_OP_AT_MOST;
    bool if_equal = op == BL_OP_AT_MOST || op == BL_OP_AT_LEAST;
    for (size_t i = 0; i < count; i++) {
        bl_value x = a.values[i], y = b.values[i];
        out[i] = x != BL_NIL && y != BL_NIL &&
                 (x == y ? if_equal : (bl_pool_compare(pool, x, y) < 0) == if_less);
    }
}

static void add_text(bl_buffer *text, bl_type type, bl_value value, const bl_pool *pool) {
    char digits[BL_NUMBER_SIZE];
    if (type == BL_STRING)
        bl_buffer_add(text, bl_pool_get(pool, value).bytes, bl_pool_get(pool, value).length);
    else if (type == BL_FLOAT)
        bl_buffer_add(text, digits, bl_format_double(bl_to_double(value), digits));
    else
        bl_buffer_add_decimal(text, value);
}

static bool concatenate(bl_vector a, bl_vector b, size_t count, bl_pool *pool, bl_value *out) {
    bl_buffer text = {0};
    for (size_t i = 0; i < count && !text.failed; i++) {
        out[i] = BL_NIL;
        if (a.values[i] == BL_NIL || b.values[i] == BL_NIL) continue;
        text.bytes.count = 0;
        add_text(&text, a.type, a.values[i], pool);
        add_text(&text, b.type, b.values[i], pool);
        out[i] = bl_pool_intern(pool, text.bytes.items, text.bytes.count);
        text.failed |= out[i] < 0;
    }
    bl_array_free(&text.bytes);
    return !text.failed;
}

bool bl_operate(bl_op op, bl_vector a, bl_vector b, size_t count, bl_pool *pool, bl_value *out) {
    if (op == BL_OP_CONCATENATE) return concatenate(a, b, count, pool, out);
    if (op == BL_OP_NOT)
        for (size_t i = 0; i < count; i++) out[i] = !bl_is_true(a.type, a.values[i]);
    else if (a.type == BL_STRING && op >= BL_OP_LESS && op <= BL_OP_AT_LEAST)
        order_strings(op, a, b, count, pool, out);
    else if (a.type == BL_FLOAT || b.type == BL_FLOAT || op == BL_OP_DIVIDE || op == BL_OP_POWER ||
             op == BL_OP_SHARE)
        operate_on_doubles(op, a, b, count, out);
    else
        operate_on_integers(op, a, b, count, out);
    return true;
}
