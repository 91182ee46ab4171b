/* Splits an expression into tokens: Lua's, with `$name` and time literals such as 1.5ms. */
#ifndef BL_TABLE_TOKEN_H
#define BL_TABLE_TOKEN_H

#include "table/expression.h"

typedef enum {
    BL_TOKEN_END,
    BL_TOKEN_NAME,
    BL_TOKEN_BOUND,
    BL_TOKEN_LITERAL,
    BL_TOKEN_SYMBOL,
} bl_token_type;

typedef struct {
    bl_token_type type;
    const char *text, *end;
    bl_typed literal;
} bl_token;

/* Reads the token at or after `from`. */
bool bl_token_read(bl_token *token, const char *from, const bl_program *program, bl_host *host);

/* Whether this is the given symbol or word. */
static inline bool bl_token_is(const bl_token *token, const char *text) {
    size_t length = (size_t)(token->end - token->text);
    return token->text[0] == text[0] && token->type != BL_TOKEN_LITERAL &&
           strncmp(token->text, text, length) == 0 && !text[length];
}

#endif
