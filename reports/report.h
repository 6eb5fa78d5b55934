// The writers. Each takes results one at a time, in order, and holds none of them in memory.
#pragma once

#include <stdio.h>

#include "reports/output.h"
#include "result/summary.h"

typedef struct Report Report;

struct Report {
    void (*add)(Report *report, const Result *result);

    // Optional; called some ten times a second while the run waits for results.
    void (*tick)(Report *report);

    // Completes the report and frees it. A file appears whole or not at all. False, with the
    // reason, if anything could not be written.
    bool (*finish)(Report *report, const Summary *summary, Text *why);
};

// A writer's zeroed struct of `size` bytes, which begins with `methods`. Its `finish` frees it.
void *report_new(size_t size, Report methods);

// Each of these takes `output` over, and finishes it.
Report *json_report_open(Output *output);
Report *junit_report_open(Output *output);
Report *html_report_open(Output *output);
Report *markdown_report_open(Output *output);
Report *junit_case_report_open(Output *output); // a test a case, and not a result

// Whether a file that starts with `old` is such a report, of this release or another. This many
// bytes are enough to tell.
enum { REPORT_START_SIZE = 1 << 16 };
bool is_json_report(const Text *old);
bool is_junit_report(const Text *old);
bool is_html_report(const Text *old);
bool is_markdown_report(const Text *old); // only as it was written

typedef enum Verbosity {
    VERBOSITY_QUIET,   // the summary's last line alone
    VERBOSITY_NORMAL,  // the first failure of each kind, and the summary
    VERBOSITY_VERBOSE, // every failure, and a line for every other result
} Verbosity;

// `expected` is the number of results to come, for the progress line on a terminal.
Report *console_report_open(FILE *stream, Verbosity verbosity, int64_t expected);

// The kernels' times, as a table at the end. It must finish before the console does.
Report *timings_report_open(FILE *stream);
