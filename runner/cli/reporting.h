// The reports that the flags ask for, from opening them to the exit code.
#pragma once

#include "cli/cli.h"
#include "reports/verdict.h"

// Starts with `session`, and the caller fills in what `summary` does not count for itself.
typedef struct Reporting {
    Session *session;
    Summary summary;
    Report **reports;
    int report_count;
    FILE *console; // standard error if a report takes standard output
} Reporting;

// Refuses two flags that name one file.
void reporting_check_flags(Session *session);

// Opens all of them or, after an error, none.
bool reporting_open_files(Reporting *reporting);
void reporting_open_console(Reporting *reporting, int64_t expected);

void reporting_add(Reporting *reporting, const Result *result);
void reporting_tick(Reporting *reporting);

ExitCode exit_code_of(Verdict verdict);

// Completes every report, frees the summary, and gives the exit code that the results call for.
ExitCode reporting_finish(Reporting *reporting);
