// Patterns for expected errors.
#pragma once

#include "spec/store.h"

// Compiles each pattern once for a store. NULL after an error.
const Regex *regex_compile(Store *store, const Node *pattern);
void regex_free_all(Store *store);

const char *regex_pattern(const Regex *regex);

typedef enum RegexOutcome { REGEX_FOUND, REGEX_ABSENT, REGEX_GAVE_UP } RegexOutcome;
RegexOutcome regex_search(const Regex *regex, const char *text);
