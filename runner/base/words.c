#include "base/words.h"

#include <ctype.h>
#include <string.h>

void strings_add(Strings *strings, Arena *arena, const char *item) {
    *ARENA_PUSH(arena, strings->items, strings->count) = item;
}

bool strings_have(const Strings *strings, const char *item) {
    for (int i = 0; i < strings->count; i++)
        if (strcmp(strings->items[i], item) == 0)
            return true;
    return false;
}

// Moves `*cursor` to the next piece and gives its length, which is 0 at the end.
static size_t next_piece(const char **cursor, const char *separators) {
    if (!*cursor)
        return 0;
    *cursor += strspn(*cursor, separators);
    return strcspn(*cursor, separators);
}

Strings strings_split(Arena *arena, const char *text, const char *separators) {
    Strings pieces = {0};
    for (size_t length; (length = next_piece(&text, separators)); text += length)
        strings_add(&pieces, arena, arena_substring(arena, text, length));
    return pieces;
}

bool texts_equal(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool words_have(const char *words, const char *word) {
    size_t wanted = strlen(word);
    for (size_t length; (length = next_piece(&words, " ")); words += length)
        if (length == wanted && memcmp(words, word, length) == 0)
            return true;
    return false;
}

enum { LONGEST = sizeof((Suggestion){0}.best) - 1 };

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

// Insertions, deletions, replacements and swaps of neighbours; letter case is free.
static int edit_distance(const char *a, int a_length, const char *b, int b_length) {
    int cost[LONGEST + 1][LONGEST + 1];
    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            int best = cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
            best = MIN(best, 1 + MIN(cost[i - 1][j], cost[i][j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

static void consider(Suggestion *suggestion, const char *candidate, size_t length) {
    size_t given_length = strlen(suggestion->given);
    if (length > LONGEST || given_length > LONGEST)
        return;
    if (3 * MIN(length, given_length) < 2 * MAX(length, given_length))
        return;
    int distance = edit_distance(suggestion->given, (int)given_length, candidate, (int)length);
    bool is_near = 3 * distance <= (int)MAX(length, given_length);
    if (!is_near || (suggestion->best[0] && distance >= suggestion->distance))
        return;
    memcpy(suggestion->best, candidate, length);
    suggestion->best[length] = '\0';
    suggestion->distance = distance;
}

void suggest(Suggestion *suggestion, const char *candidate) {
    consider(suggestion, candidate, strlen(candidate));
}

void suggest_words(Suggestion *suggestion, const char *words) {
    for (size_t length; (length = next_piece(&words, " ")); words += length)
        consider(suggestion, words, length);
}
