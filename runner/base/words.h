// Lists of names: as arrays, as one string with spaces between ("nearest linear"), and as
// candidates for a "did you mean".
#pragma once

#include <stdbool.h>

#include "base/arena.h"

typedef struct Strings {
    const char **items;
    int count;
} Strings;

void strings_add(Strings *strings, Arena *arena, const char *item);
bool strings_have(const Strings *strings, const char *item);

// The non-empty pieces of `text` between any of `separators`. NULL has none.
Strings strings_split(Arena *arena, const char *text, const char *separators);

// Either may be NULL, which equals only itself.
bool texts_equal(const char *a, const char *b);

// Whether `word` is one of the space-separated `words`. NULL has none.
bool words_have(const char *words, const char *word);

// Finds the name that `given` is most likely a slip for. Start as {.given = name}, offer every
// candidate, and read `best`, which stays empty if none is near.
typedef struct Suggestion {
    const char *given;
    char best[64];
    int distance;
} Suggestion;

void suggest(Suggestion *suggestion, const char *candidate);
void suggest_words(Suggestion *suggestion, const char *words);
