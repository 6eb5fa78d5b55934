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
} Reporting;

// Refuses two flags that name one file.
void reporting_check_flags(Session *session);

// Refuses a flag that names one of these, whose results would come back with every merge.
void reporting_check_inputs(Session *session, const Strings *inputs);

// A file that cannot be written is an error of the session.
void reporting_open_files(Reporting *reporting);
void reporting_open_console(Reporting *reporting, int64_t expected);

void reporting_add(Reporting *reporting, const Result *result);
void reporting_tick(Reporting *reporting);

ExitCode exit_code_of(Verdict verdict);

// Completes every report, frees the summary, and gives the exit code that the results call for.
ExitCode reporting_finish(Reporting *reporting);
