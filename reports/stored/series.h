// The reports of one run, read as one: its shards in the order of the whole run, or a lone report.
#pragma once

#include "reports/stored/reader.h"

typedef struct Series {
    int shard_count;        // 1 for a report that is no shard
    ReportReader **readers; // one a shard; NULL where it is missing

    const Result **waiting; // each shard's next result, or NULL
    int unfinished;         // the shards that have one
    int64_t rank;           // of the job that is being read
    ReportReader *reader;   // of the latest result; NULL before the first
    Text job;               // its id, up to the implementation
} Series;

// The next result, which lasts until the next call, or NULL.
const Result *series_next(Series *series);

void series_free(Series *series);
