/* The type and unit of each operation's result, and which operands it accepts. */
#include "table/expression.h"

/* A closure's untyped result passes every check, and is checked again once its type is known. */
static bool is_number(bl_kind kind) {
    return kind.type == BL_INTEGER || kind.type == BL_FLOAT || kind.type == BL_UNTYPED;
}

static bool are_comparable(bl_kind a, bl_kind b) {
    if (a.type == BL_UNTYPED || b.type == BL_UNTYPED) return true;
    return (a.type == b.type && a.target == b.target) || (is_number(a) && is_number(b));
}

static bl_type wider(bl_kind a, bl_kind b) {
    return a.type == BL_FLOAT || b.type == BL_FLOAT ? BL_FLOAT : BL_INTEGER;
}

static bl_unit either_unit(bl_kind a, bl_kind b) {
    return a.unit && b.unit != BL_MOMENT ? a.unit : b.unit;
}

static bl_unit difference_unit(bl_kind a, bl_kind b) {
    if (a.unit == BL_MOMENT && b.unit == BL_MOMENT) return BL_TIME;
    return a.unit == BL_ADDRESS && b.unit == BL_ADDRESS ? BL_BYTES : either_unit(a, b);
}

static bl_kind arithmetic_kind(bl_op op, bl_kind a, bl_kind b) {
    bl_unit scaled = b.unit ? BL_PLAIN : a.unit;
    switch (op) {
    case BL_OP_ADD: return (bl_kind){wider(a, b), either_unit(a, b), NULL};
    case BL_OP_SUBTRACT: return (bl_kind){wider(a, b), difference_unit(a, b), NULL};
    case BL_OP_MULTIPLY: return (bl_kind){wider(a, b), a.unit ? scaled : b.unit, NULL};
    case BL_OP_DIVIDE: return (bl_kind){BL_FLOAT, scaled, NULL};
    case BL_OP_FLOOR_DIVIDE: return (bl_kind){wider(a, b), scaled, NULL};
    case BL_OP_MODULO:
    case BL_OP_BUCKET: return (bl_kind){wider(a, b), a.unit, NULL};
    case BL_OP_ROUND: return (bl_kind){BL_INTEGER, a.unit, NULL};
    case BL_OP_POWER: return (bl_kind){BL_FLOAT, BL_PLAIN, NULL};
    case BL_OP_SHARE: return (bl_kind){BL_FLOAT, BL_SHARE, NULL};
    case BL_OP_GAP: return (bl_kind){a.type, difference_unit(a, a), NULL};
    case BL_OP_MEAN:
    case BL_OP_PERCENTILE: return (bl_kind){BL_FLOAT, a.unit, NULL};
    default: return a;
    }
}

#define TYPE_ERROR(...) bl_program_fail(program, host, node->at, __VA_ARGS__)

static bool check_comparison(const bl_program *program, bl_node *node, bl_host *host, bl_kind a,
                             bl_kind b) {
    node->kind = (bl_kind){.type = BL_BOOLEAN};
    bool reference = a.type == BL_REFERENCE || b.type == BL_REFERENCE;
    if (!are_comparable(a, b) && a.type == b.type)
        return TYPE_ERROR("these are rows of different tables: compare their columns instead");
    if (!are_comparable(a, b))
        return TYPE_ERROR(
            "cannot compare %s with %s%s", bl_type_names[a.type], bl_type_names[b.type],
            reference ? " (name one of the reference's columns, as in thread.tid)" : "");
    bool ordered = node->op != BL_OP_EQUAL && node->op != BL_OP_UNEQUAL;
    if (ordered && (reference || a.type == BL_BOOLEAN || b.type == BL_BOOLEAN))
        return TYPE_ERROR("only numbers and strings have an order");
    return true;
}

static bool check_or(const bl_program *program, bl_node *node, bl_host *host, bl_kind a,
                     bl_kind b) {
    if (!are_comparable(a, b)) {
        node->kind = (bl_kind){.type = BL_BOOLEAN};
        return node->as_boolean || !program->parsed ||
               TYPE_ERROR("a column has one type, but this is either %s or %s",
                          bl_type_names[a.type], bl_type_names[b.type]);
    }
    node->kind = a.type == BL_UNTYPED ? b : a;
    if (a.type != b.type && a.type && b.type) node->kind.type = BL_FLOAT;
    node->kind.unit = either_unit(a, b);
    return true;
}

bool bl_node_check(const bl_program *program, bl_node *node, bl_host *host) {
    bl_kind a = node->argument_count > 0 ? node->arguments[0]->kind : (bl_kind){0};
    bl_kind b = node->argument_count > 1 ? node->arguments[1]->kind : (bl_kind){0};
    switch (node->op) {
    case BL_OP_CONSTANT:
    case BL_OP_CLOSURE: return true;
    case BL_OP_COLUMN: node->kind = node->column->kind; return true;
    case BL_OP_AND: node->kind = b; return true;
    case BL_OP_OR: return check_or(program, node, host, a, b);
    case BL_OP_NOT: node->kind.type = BL_BOOLEAN; return true;
    case BL_OP_COUNT: node->kind.type = BL_INTEGER; return true;
    case BL_OP_FIRST: node->kind = a; return true;
    case BL_OP_EQUAL:
    case BL_OP_UNEQUAL:
    case BL_OP_LESS:
    case BL_OP_AT_MOST:
    case BL_OP_GREATER:
    case BL_OP_AT_LEAST: return check_comparison(program, node, host, a, b);
    case BL_OP_CONCATENATE:
        node->kind.type = BL_STRING;
        return ((is_number(a) || a.type == BL_STRING) && (is_number(b) || b.type == BL_STRING)) ||
               TYPE_ERROR("only strings and numbers can be joined with '..'");
    case BL_OP_GAP:
        if (program->parsed && !node->aggregated)
            return TYPE_ERROR("gap() must be directly inside an aggregate, as in max(gap(ts))");
        break;
    default: break;
    }
    node->kind = arithmetic_kind(node->op, a, b);
    return (is_number(a) && is_number(b)) ||
           TYPE_ERROR("expected a number, not a %s", bl_type_names[is_number(a) ? b.type : a.type]);
}
