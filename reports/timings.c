// The table that --bench prints before the summary. Its rows wait in memory, so that no failure
// comes between them; each took a while to measure.
#include <stdlib.h>
#include <string.h>

#include "reports/report.h"
#include "reports/terminal.h"

#define ROW "  %-14s %9s %9s %7s %15s %8s"

typedef struct TimingsReport {
    Report report;
    Terminal terminal;
    Text last_case;
} TimingsReport;

// The case's id, above its first row.
static void add_case(TimingsReport *table, const Result *result) {
    Text *text = &table->terminal.text, id = {0};
    if (!text->length)
        text_format(text, ROW "\n", "", "minimum", "median", "spread", "rate", "ratio");
    text_format(&id, "%s::%s", result->spec, result->variant);
    if (strcmp(id.data, text_string(&table->last_case)) != 0) {
        terminal_add_line(&table->terminal, id.data);
        text_add(text, "\n");
    }
    text_free(&table->last_case);
    table->last_case = id;
}

static void add_row(Text *text, const Result *result) {
    enum { IMPL, MINIMUM, MEDIAN, SPREAD, RATE, RATIO, COLUMNS };
    const Timing *timing = &result->timing;
    Text cells[COLUMNS] = {{0}};
    text_add_visible(&cells[IMPL], result->impl, strcspn(result->impl, "\n"));
    if (timing->runs) {
        text_add_duration(&cells[MINIMUM], timing->minimum);
        text_add_duration(&cells[MEDIAN], timing->median);
        text_format(&cells[SPREAD], "%.1f%%", 100 * timing->spread);
        text_add_rate(&cells[RATE], timing);
        text_format(&cells[RATIO], "%.2fx", timing->ratio);
        text_format(text, ROW "%s%s\n", text_string(&cells[IMPL]), cells[MINIMUM].data,
                    cells[MEDIAN].data, cells[SPREAD].data, cells[RATE].data, cells[RATIO].data,
                    timing->is_cold ? "  cold" : "", timing->is_part ? "  part" : "");
    } else {
        text_format(text, "  %-14s not timed: ", text_string(&cells[IMPL]));
        text_add_visible(text, timing->withheld, strlen(timing->withheld));
        text_add(text, "\n");
    }
    for (int i = 0; i < COLUMNS; i++)
        text_free(&cells[i]);
}

static void timings_add(Report *report, const Result *result) {
    TimingsReport *table = (TimingsReport *)report;
    if (!result->timing.runs && !result->timing.withheld)
        return;
    add_case(table, result);
    add_row(&table->terminal.text, result);
}

static bool timings_finish(Report *report, const Summary *summary, Text *why) {
    (void)summary;
    TimingsReport *table = (TimingsReport *)report;
    Terminal *terminal = &table->terminal;
    if (terminal->text.length) {
        text_add(&terminal->text, "\n");
        terminal->status_shown = terminal->interactive; // the console's progress line
        terminal_print(terminal);
    }
    terminal_close(terminal, why); // the console writes next, and tells of any trouble
    text_free(&table->last_case);
    free(table);
    return true;
}

Report *timings_report_open(FILE *stream) {
    TimingsReport *table =
        report_new(sizeof *table, (Report){.add = timings_add, .finish = timings_finish});
    table->terminal = terminal_open(stream);
    return &table->report;
}
