#include "formula/token.h"

#include <ctype.h>

static bool is_in_word(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

// All that could belong to a number, so that "2x" and "1.2.3" are refused whole.
static int length_of_number(const char *start) {
    const char *end = start;
    while (is_in_word(*end) || *end == '.' ||
           ((*end == '-' || *end == '+') && tolower((unsigned char)end[-1]) == 'e'))
        end++;
    return (int)(end - start);
}

static int length_of_symbol(const char *start) {
    static const char *const pairs[] = {"**", "//", "==", "<=", ">=", "!="};
    for (size_t i = 0; i < LENGTH(pairs); i++)
        if (strncmp(start, pairs[i], 2) == 0)
            return 2;
    return strchr("+-*/%@&|<>=()[],.", *start) != NULL;
}

Token token_at(const char *line, int offset, Arena *arena) {
    while (isspace((unsigned char)line[offset]))
        offset++;
    const char *start = line + offset;
    const char *quote = *start == '"' || *start == '\'' ? strchr(start + 1, *start) : NULL;
    Token token = {TOKEN_END, offset};
    if (quote) {
        token = (Token){TOKEN_TEXT, offset, (int)(quote - start) + 1};
    } else if (isdigit((unsigned char)start[*start == '.'])) {
        token = (Token){TOKEN_NUMBER, offset, length_of_number(start)};
    } else if (is_in_word(*start)) {
        for (token.kind = TOKEN_NAME; is_in_word(start[token.length]);)
            token.length++;
    } else if (*start && length_of_symbol(start)) {
        token = (Token){TOKEN_SYMBOL, offset, length_of_symbol(start)};
    } else if (*start) {
        // A whole character of UTF-8.
        for (token = (Token){TOKEN_STRAY, offset, 1}; (start[token.length] & 0xC0) == 0x80;)
            token.length++;
    }
    token.text = quote ? arena_substring(arena, start + 1, (size_t)token.length - 2)
                       : arena_substring(arena, start, (size_t)token.length);
    return token;
}
