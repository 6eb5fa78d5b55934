// The lines of a spec that make up one case, for a report to show beside its failure.
#pragma once

#include "spec/case.h"

// Where each line of the file last quoted starts. Starts as {0}.
typedef struct LineIndex {
    Arena arena;
    const Source *source;
    const char **starts;
    int count;
} LineIndex;

// The case's own lines, those of its anchors, and then as many of its document's defaults as fit,
// as Result.excerpt has them. NULL if the file must not be quoted.
const char *excerpt_of(const Case *test_case, LineIndex *index, Arena *arena);
