// One lane process: both ends of its conversation with the pool.
#pragma once

#include <sys/types.h>

#include "pool/pool.h"
#include "wire/channel.h"

typedef struct Range {
    int64_t first, end;
} Range;

typedef struct Child {
    pid_t process; // also the group of every process under it
    Channel *channel;
} Child;

// The lane adds to the eventfd `bell` when its results should not wait to be read.
bool child_start(Child *child, const PoolWork *work, int bell);
void child_assign(Child *child, Range jobs);

// What comes before a job's results. A cohort's later jobs are reported ahead of its first.
typedef struct Progress {
    int64_t job;
    int64_t next_job; // the first of the range that is still to come
} Progress;

// These take turns, for each job that has results. They mean nothing if the channel has failed.
Progress child_receive_progress(Child *child);
Results child_receive_results(Child *child, Arena *arena);

// Kills whatever is left of the lane and under it, and gives the lane's own status.
int child_reap(Child *child);
