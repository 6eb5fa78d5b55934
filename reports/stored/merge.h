// Joins stored reports into the results and the summary of one.
#pragma once

#include "reports/stored/reader.h"

typedef bool TakeResult(void *context, const Result *result);

// Hands over a result for each id, until `take` gives false. The shards of one run pass through in
// flat memory; several runs need an index of their ids.
//
// Then it adds to `summary` what the reports say of themselves, and whatever is missing among them.
// That points into the readers and the arena.
void merge_reports(ReportReader **readers, int count, TakeResult *take, void *context,
                   Summary *summary, Arena *arena);
