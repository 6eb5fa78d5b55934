// Errors in users' files: gathered with their places, and printed in one go.
#pragma once

#include <stdio.h>

#include "base/arena.h"
#include "base/words.h"

typedef struct Source {
    const char *path; // as shown: relative to the current folder
    const char *text; // UTF-8 without a BOM; NULL if the file must not be quoted
    size_t size;
} Source;

typedef struct Position {
    const Source *source; // NULL for an error of the command line
    int line, column;     // from 1, the column in characters; line 0 stands for the whole file
    int width;            // characters to underline
} Position;

typedef struct Diagnostic Diagnostic;

// Starts as {0}.
typedef struct Diagnostics {
    Arena arena;
    Diagnostic *items;
    int count, warning_count; // the first includes the second
    long raised;              // repeats included, so it tells whether a step went wrong
} Diagnostics;

// Records an error. Each `format` is kept once for a place in a file, however many combinations of
// a matrix run into it. Gives NULL for such a repeat, which the two functions below accept.
PRINTF_LIKE(3)
Diagnostic *diagnose(Diagnostics *diagnostics, Position position, const char *format, ...);

// The same for what is allowed but most likely a slip. It does not count as raised, and gives way
// to an error at the same place.
PRINTF_LIKE(3)
Diagnostic *diagnose_warning(Diagnostics *diagnostics, Position position, const char *format, ...);

// Adds the remark that stands beside the underline.
PRINTF_LIKE(2) void diagnostic_hint(Diagnostic *diagnostic, const char *format, ...);
void diagnostic_suggest(Diagnostic *diagnostic, const Suggestion *suggestion);

// Prints files in the order of their first error, and each file's errors by line.
void diagnostics_print(const Diagnostics *diagnostics, FILE *stream);
void diagnostics_free(Diagnostics *diagnostics);
