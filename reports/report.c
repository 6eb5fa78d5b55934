#include "reports/report.h"

#include <stdlib.h>

#include "base/arena.h"

void *report_new(size_t size, Report methods) {
    Report *report = calloc(1, size);
    if (!report)
        out_of_memory();
    *report = methods;
    return report;
}
