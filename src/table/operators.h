/* The operators and plain functions of expressions, over a batch of values. Nil gives nil. */
#ifndef BL_TABLE_OPERATORS_H
#define BL_TABLE_OPERATORS_H

#include "table/expression.h"

typedef struct {
    bl_type type;
    const bl_value *values;
} bl_vector;

/* For an operation of one argument, `b` is `a` again. False when out of memory. */
bool bl_operate(bl_op op, bl_vector a, bl_vector b, size_t count, bl_pool *pool, bl_value *out);

static inline double bl_as_double(bl_type type, bl_value value) {
    return type == BL_FLOAT || value == BL_NIL ? bl_to_double(value) : (double)value;
}

#endif
