// Results to write, and ways to read back what was written.
#pragma once

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "reports/report.h"
#include "tests/unit/unit.h"

static inline Result sample_result(Reason reason) {
    return (Result){
        .id = "a.yaml::rows[n=3]@mine",
        .variant = "rows[n=3]",
        .spec = "a.yaml",
        .line = 12,
        .column = 5,
        .case_name = "rows",
        .op = "softmax",
        .impl = "mine",
        .status = reason_status(reason),
        .reason = reason,
        .worst = NAN,
        .rerun = "opspec run 'a.yaml::rows[n=3]@mine'",
    };
}

// Takes a report through a whole run. `summary` holds what the run itself would set.
static inline void run_report(Report *report, Summary summary, const Result *results, int count) {
    assert_non_null(report);
    for (int i = 0; i < count; i++) {
        summary_add(&summary, &results[i]);
        report->add(report, &results[i]);
    }
    Text why = {0};
    assert_true(report->finish(report, &summary, &why));
    summary_free(&summary);
}

// The contents last until the next call.
static inline const char *read_file(const char *path) {
    static char contents[1 << 20];
    FILE *file = fopen(path, "re");
    assert_non_null(file);
    contents[fread(contents, 1, sizeof contents - 1, file)] = '\0';
    fclose(file);
    return contents;
}

// The file that the writer `open` makes of these results.
static inline const char *written_by(Report *(*open)(Output *), Summary summary,
                                     const Result *results, int count) {
    char path[] = P_tmpdir "/opspec-test-XXXXXX";
    close(mkstemp(path));
    Text why = {0};
    run_report(open(output_open(path, &why)), summary, results, count);
    const char *contents = read_file(path);
    unlink(path);
    return contents;
}

static inline void assert_contains(const char *text, const char *part) {
    if (!strstr(text, part))
        fail_msg("no %s in %s", part, text);
}
