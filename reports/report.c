#include "reports/report.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"

void *report_new(size_t size, Report methods) {
    Report *report = calloc(1, size);
    if (!report)
        out_of_memory();
    *report = methods;
    return report;
}

static bool has_marks(const Text *old, const char *start, const char *further_on) {
    const char *text = text_string(old);
    return strncmp(text, start, strlen(start)) == 0 && strstr(text, further_on);
}

// A tool may have indented it, or sorted its keys. The report's schema has the first key too.
bool is_json_report(const Text *old) {
    return has_marks(old, "{", "\"opspec_report\":") && !has_marks(old, "{", "\"$schema\":");
}

bool is_junit_report(const Text *old) {
    return has_marks(old, "<?xml ", "<testsuites name=\"opspec\"");
}

bool is_html_report(const Text *old) {
    return has_marks(old, "<!doctype html>", "<title>opspec report</title>");
}
