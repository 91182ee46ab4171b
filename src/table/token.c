#include "table/token.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_name_part(char c) {
    return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static const char *skip(const char *text, bool (*accepts)(char)) {
    while (accepts(*text)) text++;
    return text;
}

/* strtod would want the locale's decimal point, so it is given the digits without one. */
static double read_decimal(const char *text, const char *end, long exponent) {
    char digits[96];
    size_t length = 0;
    for (bool fraction = false; text < end && length < 64; text++) {
        exponent -= fraction;
        fraction = fraction || *text == '.';
        if (*text != '.') digits[length++] = *text;
    }
    snprintf(digits + length, sizeof digits - length, "e%ld", exponent);
    return strtod(digits, NULL);
}

static bool read_number(bl_token *token, const bl_program *program, bl_host *host) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    const char *text = token->text, *whole_end = skip(text, is_digit), *digits_end = whole_end;
    char *end;
    token->literal.kind.type = BL_INTEGER;
    if (text[0] == '0' && (text[1] == 'x' || text[1] == 'X')) {
        token->literal.value = (bl_value)strtoull(text, &end, 16);
        token->end = end;
        return !is_name_part(*end) || bl_program_fail(program, host, text, "malformed number");
    }

    if (digits_end[0] == '.' && digits_end[1] != '.') digits_end = skip(digits_end + 1, is_digit);
    const char *suffix = digits_end;
    long exponent = 0;
    if ((*suffix == 'e' || *suffix == 'E') &&
        is_digit(suffix[1 + (suffix[1] == '-' || suffix[1] == '+')])) {
        exponent = strtol(suffix + 1, &end, 10);
        exponent = BL_MAX(-9999, BL_MIN(exponent, 9999));
        suffix = end;
    }
    token->end = skip(suffix, is_name_part);
    if (token->end == whole_end && (token->literal.value = strtoll(text, NULL, 10)) != BL_NIL)
        return true;
    if (token->end == suffix) {
        token->literal = (bl_typed){{.type = BL_FLOAT},
                                    bl_from_double(read_decimal(text, digits_end, exponent))};
        return true;
    }

    for (size_t i = 0; i < BL_COUNT(units); i++) {
        if (!bl_token_is(&(bl_token){.text = suffix, .end = token->end}, units[i])) continue;
        double ns = read_decimal(text, digits_end, exponent + 3 * (long)i);
        if (ns >= 9e18) return bl_program_fail(program, host, text, "this time is too long");
        token->literal = (bl_typed){{BL_INTEGER, BL_TIME, NULL}, llround(ns)};
        return true;
    }
    return bl_program_fail(program, host, suffix, "unknown unit (times end in ns, us, ms or s)");
}

static bool read_string(bl_token *token, const bl_program *program, bl_host *host) {
    static const char letters[] = "nrt\\'\"", meanings[] = "\n\r\t\\'\"";
    bl_buffer string = {0};
    const char *next = token->text + 1, *problem = NULL;
    for (; *next != token->text[0]; next++) {
        const char *escape = *next == '\\' && next[1] ? strchr(letters, next[1]) : NULL;
        if (!*next || (*next == '\\' && !escape)) {
            problem = next;
            break;
        }
        bl_buffer_add(&string, escape ? &meanings[escape - letters] : next, 1);
        next += escape != NULL;
    }
    token->end = next + 1;
    token->literal.kind.type = BL_STRING;
    token->literal.value =
        string.failed ? -1 : bl_pool_intern(host->pool, string.bytes.items, string.bytes.count);
    bl_array_free(&string.bytes);
    if (problem && *problem)
        return bl_program_fail(program, host, problem,
                               "unknown escape (a backslash is written \\\\)");
    if (problem) return bl_program_fail(program, host, token->text, "this string is not closed");
    return token->literal.value >= 0 || bl_out_of_memory(&host->error);
}

static void read_name(bl_token *token) {
    token->type = BL_TOKEN_NAME;
    token->end = skip(token->text, is_name_part);
    /* p99.9 is one name. */
    if (token->text[0] == 'p' && skip(token->text + 1, is_digit) == token->end &&
        token->end[0] == '.' && is_digit(token->end[1]))
        token->end = skip(token->end + 1, is_digit);

    bool is_true = bl_token_is(token, "true");
    if (bl_token_is(token, "nil"))
        token->literal.value = BL_NIL;
    else if (is_true || bl_token_is(token, "false"))
        token->literal = (bl_typed){{.type = BL_BOOLEAN}, is_true};
    else
        return;
    token->type = BL_TOKEN_LITERAL;
}

static bool read_symbol(bl_token *token, const bl_program *program, bl_host *host) {
    static const char *const pairs[] = {"==", "~=", "<=", ">=", "//", ".."};
    static const char *const not_lua[][2] = {
        {"!=", "~="}, {"<>", "~="}, {"&&", "and"}, {"||", "or"}};
    const char *text = token->text;
    token->type = BL_TOKEN_SYMBOL;
    token->end = text + 2;
    for (size_t i = 0; i < BL_COUNT(pairs); i++)
        if (text[0] == pairs[i][0] && text[1] == pairs[i][1]) return true;
    for (size_t i = 0; i < BL_COUNT(not_lua); i++)
        if (text[0] == not_lua[i][0][0] && text[1] == not_lua[i][0][1])
            return bl_program_fail(program, host, text, "write '%s' for '%s', as in Lua",
                                   not_lua[i][1], not_lua[i][0]);
    token->end = text + 1;
    return strchr("+-*/%^<>=(),.", *text) ||
           bl_program_fail(program, host, text, "unexpected character");
}

bool bl_token_read(bl_token *token, const char *from, const bl_program *program, bl_host *host) {
    while (*from == ' ' || (*from >= '\t' && *from <= '\r')) from++;
    *token = (bl_token){.type = BL_TOKEN_LITERAL, .text = from, .end = from};
    if (is_digit(*from) || (*from == '.' && is_digit(from[1])))
        return read_number(token, program, host);
    if (*from == '\'' || *from == '"') return read_string(token, program, host);
    if (!*from) {
        token->type = BL_TOKEN_END;
    } else if (*from == '$' && is_name_part(from[1])) {
        token->type = BL_TOKEN_BOUND;
        token->end = skip(from + 1, is_name_part);
    } else if (is_name_part(*from)) {
        read_name(token);
    } else {
        return read_symbol(token, program, host);
    }
    return true;
}
