// Cuts a JSON file of any size into values that are small enough to parse whole.
#pragma once

#include <cjson/cJSON.h>
#include <stdint.h>

#include "base/diagnostics.h"
#include "base/text.h"

enum { LARGEST_JSON_VALUE = 16 << 20 };

typedef struct Bookmark {
    int64_t offset;
    int line, column;
} Bookmark;

// After its first error a scanner reports no more, and reads as if the file had ended.
typedef struct Scanner {
    FILE *file;
    FILE *copy; // of what has been read, if `file` cannot seek
    const Source *source;
    Diagnostics *diagnostics;
    bool has_failed;

    Bookmark at;
    Text value;
    size_t next, size; // in the buffer
    unsigned char buffer[1 << 14];
} Scanner;

// It takes `file` over, and steps past a BOM.
void scanner_start(Scanner *scanner, FILE *file, const char *name, Diagnostics *diagnostics);
void scanner_close(Scanner *scanner);

PRINTF_LIKE(3) void scanner_fail(Scanner *scanner, Bookmark where, const char *format, ...);

// The next byte that is not white space, or EOF.
int scanner_peek(Scanner *scanner);

// Each steps past `mark` if it is next. If not, the second reports an error.
bool scanner_accept(Scanner *scanner, char mark);
bool scanner_expect(Scanner *scanner, char mark);

// Steps past a value, looking only at its quotes and brackets.
void scanner_skip(Scanner *scanner);

// Parses a value, which the caller deletes. NULL after an error.
cJSON *scanner_parse(Scanner *scanner);

// Only once the file has been read to its end.
void scanner_seek(Scanner *scanner, Bookmark where);
