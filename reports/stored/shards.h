// Which reports are shards of one run, and whether they add up to it.
#pragma once

#include "reports/stored/series.h"

typedef struct Family Family;

typedef struct Runs {
    Series **series; // one a run
    int count;

    Family *families;
    int family_count;
} Runs;

Runs shards_sort(ReportReader **readers, int count, Arena *arena);

// Once every result has been read: a line on each shard that is missing, doubled or out of place,
// or that lacked an implementation which another had.
Strings shards_find_gaps(const Runs *runs, Arena *arena);
