// The JSON report: its totals on the first line, then a result a line.
#include <stdlib.h>

#include "reports/encode.h"
#include "reports/report.h"

typedef struct JsonReport {
    Report report;
    Output *output;
    Text record;
} JsonReport;

static void json_add(Report *report, const Result *result) {
    JsonReport *json = (JsonReport *)report;
    text_clear(&json->record);
    text_add(&json->record, output_spooled(json->output) ? ",\n" : "\n");
    json_print(&json->record, json_of_result(result));
    output_spool(json->output, &json->record);
}

static bool json_finish(Report *report, const Summary *summary, Text *why) {
    JsonReport *json = (JsonReport *)report;
    Text *text = &json->record;
    text_clear(text);
    json_print(text, json_of_run(summary));
    text->length--; // reopens the object, for the results to join it
    text_add(text, ",\"results\":[");
    output_write(json->output, text);
    output_copy(json->output, 0, output_spooled(json->output));
    text_clear(text);
    text_add(text, "\n]}\n");
    output_write(json->output, text);

    bool written = output_finish(json->output, why);
    text_free(&json->record);
    free(json);
    return written;
}

Report *json_report_open(Output *output) {
    JsonReport *json = report_new(sizeof *json, (Report){.add = json_add, .finish = json_finish});
    json->output = output;
    return &json->report;
}
