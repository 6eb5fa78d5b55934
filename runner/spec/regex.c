#include "spec/regex.h"

#include <stdlib.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { MATCH_LIMIT = 1000 * 1000, SEARCH_LIMIT = 20 * MATCH_LIMIT, HEAP_LIMIT_KIB = 16 * 1024 };

struct Regex {
    const char *pattern;
    pcre2_code *code;
    Regex *previous;
};

const Regex *regex_compile(Store *store, const Node *pattern) {
    Regex *regex = table_find_text(&store->regexes, pattern->text);
    if (regex)
        return regex;
    int error;
    PCRE2_SIZE offset;
    uint32_t options = PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_AUTO_CALLOUT;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern->text, PCRE2_ZERO_TERMINATED, options,
                                     &error, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR message[256];
        pcre2_get_error_message(error, message, sizeof message);
        diagnostic_hint(REJECT(store, pattern, "invalid regex: %s", (const char *)message),
                        "at offset %zu", offset);
        return NULL;
    }
    regex = ARENA_NEW(&store->arena, Regex, 1);
    *regex = (Regex){arena_string(&store->arena, pattern->text), code, store->last_regex};
    store->last_regex = regex;
    *table_place_text(&store->regexes, &store->arena, pattern->text) = regex;
    return regex;
}

void regex_free_all(Store *store) {
    for (Regex *regex = store->last_regex; regex; regex = regex->previous)
        pcre2_code_free(regex->code);
}

const char *regex_pattern(const Regex *regex) {
    return regex->pattern;
}

typedef struct Effort {
    long steps, position;
} Effort;

// PCRE2's own limit starts afresh at each place in the text, and counts a long scan as one step.
static int count_step(pcre2_callout_block *block, void *data) {
    Effort *effort = data;
    long position = (long)block->current_position;
    effort->steps += 1 + labs(position - effort->position) / 16;
    effort->position = position;
    return effort->steps > SEARCH_LIMIT ? PCRE2_ERROR_MATCHLIMIT : 0;
}

RegexOutcome regex_search(const Regex *regex, const char *text) {
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    pcre2_match_context *limits = pcre2_match_context_create(NULL);
    if (!match || !limits)
        out_of_memory();
    pcre2_set_match_limit(limits, MATCH_LIMIT);
    pcre2_set_callout(limits, count_step, &(Effort){0});
    pcre2_set_heap_limit(limits, HEAP_LIMIT_KIB);
    int status = pcre2_match(regex->code, (PCRE2_SPTR)text, strlen(text), 0, 0, match, limits);
    pcre2_match_context_free(limits);
    pcre2_match_data_free(match);
    if (status >= 0)
        return REGEX_FOUND;
    return status == PCRE2_ERROR_NOMATCH ? REGEX_ABSENT : REGEX_GAVE_UP;
}
