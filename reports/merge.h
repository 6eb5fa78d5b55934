// Joins stored reports into the results and the summary of one.
#pragma once

#include "reports/series.h"

typedef struct Merge {
    Series *series;
    int series_count;
    int64_t most_results;
} Merge;

// Adds to `summary` what the reports say of themselves, and whatever is missing among them. It
// then points into the readers and the arena.
Merge merge_start(ReportReader **readers, int count, Summary *summary, Arena *arena);

// Hands over a result for each id, until `take` gives false. The shards of one run pass through in
// flat memory; several runs need an index of their ids.
void merge_results(Merge *merge, bool (*take)(void *context, const Result *result), void *context);
