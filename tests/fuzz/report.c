// A JSON report: read, shown, and written again as a report that must open.
#include "fuzz.h"

#include <unistd.h>

#include "reports/report.h"
#include "reports/stored/reader.h"

static const char *const outputs[] = {"fuzzed.json", "fuzzed.xml", "fuzzed.md"};

// Gives the number of results.
static int64_t rewrite(ReportReader *reader, FILE *screen) {
    Text why = {0};
    Report *reports[] = {json_report_open(output_open(outputs[0], &why)),
                         junit_report_open(output_open(outputs[1], &why)),
                         markdown_report_open(output_open(outputs[2], &why)),
                         console_report_open(screen, VERBOSITY_VERBOSE, reader->result_count)};
    REQUIRE(!why.length);
    Summary summary = {.seed = reader->heading.seed, .complete = reader->heading.complete};
    for (const Result *result; (result = report_reader_next(reader));) {
        summary_add(&summary, result);
        for (size_t i = 0; i < LENGTH(reports); i++)
            reports[i]->add(reports[i], result);
    }
    for (size_t i = 0; i < LENGTH(reports); i++)
        REQUIRE(reports[i]->finish(reports[i], &summary, &why));
    int64_t count = counts_total(&summary.counts);
    summary_free(&summary);
    return count;
}

static void require_readable(int64_t count) {
    Diagnostics diagnostics = {0};
    ReportReader *reader = report_reader_open(outputs[0], &diagnostics);
    while (reader && report_reader_next(reader))
        count--;
    if (diagnostics.raised)
        diagnostics_print(&diagnostics, stderr);
    REQUIRE(!diagnostics.raised && count == 0);
    report_reader_close(reader);
    diagnostics_free(&diagnostics);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Diagnostics diagnostics = {0};
    ReportReader *reader = report_reader_open(offer_as_file(data, size), &diagnostics);
    REQUIRE(!reader == (diagnostics.raised > 0));
    if (reader) {
        char *shown;
        size_t length;
        FILE *screen = open_memstream(&shown, &length);
        int64_t count = rewrite(reader, screen);
        fclose(screen);
        require_visible(shown);
        free(shown);
        REQUIRE(count == reader->result_count || diagnostics.raised);
        require_readable(count);
        for (size_t i = 0; i < LENGTH(outputs); i++)
            unlink(outputs[i]);
    }
    report_reader_close(reader);
    finish_diagnostics(&diagnostics);
    return 0;
}
