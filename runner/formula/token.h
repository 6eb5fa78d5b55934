// The words, numbers and symbols of one line of a formula.
#pragma once

#include "operator/operator.h"

typedef enum TokenKind {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_TEXT, // in quotes
    TOKEN_SYMBOL,
    TOKEN_STRAY,
} TokenKind;

typedef struct Token {
    TokenKind kind;
    int offset, length; // bytes of the line
    const char *text;   // without quotes
} Token;

// The token that starts at `offset`, or after blanks there.
Token token_at(const char *line, int offset, Arena *arena);

static inline bool token_is(Token token, const char *symbol) {
    return token.kind == TOKEN_SYMBOL && strcmp(token.text, symbol) == 0;
}
