// Reads a JSON report back, a result at a time, in memory that does not grow with it.
#pragma once

#include "reports/stored/scanner.h"
#include "result/summary.h"

typedef struct ReportReader {
    const char *name;
    Summary heading;      // what the report says of itself
    int64_t result_count; // in the file, which a filter may have left with fewer than that says
    Summary found;        // what the results so far add up to
    Bookmark last;        // of the latest result

    Scanner scanner;
    cJSON *heading_tree, *result_tree;
    Result result;
    Arena arena, result_arena;
} ReportReader;

// Opening looks through the whole file, since a tool may have put any key last. So a report that is
// cut short is refused at once. Both give NULL after an error.
ReportReader *report_reader_open(const char *path, Diagnostics *diagnostics); // "-" is stdin

// It takes `file` over. For bytes in memory, use fmemopen().
ReportReader *report_reader_of(FILE *file, const char *name, Diagnostics *diagnostics);

// The next result, which lasts until the next call. NULL at the end, and after an error.
const Result *report_reader_next(ReportReader *reader);

// A result that was `last` once. After this, only this may be called.
const Result *report_reader_at(ReportReader *reader, Bookmark where);

// Why the report lacks results that its run should have given, or NULL if it has them all.
const char *report_reader_gaps(const ReportReader *reader, Arena *arena);

void report_reader_close(ReportReader *reader); // or NULL
