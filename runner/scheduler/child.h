// One lane process: both ends of its conversation with the scheduler.
#pragma once

#include <sys/types.h>

#include "scheduler/scheduler.h"
#include "wire/channel.h"

typedef struct Range {
    int64_t first, end;
} Range;

typedef struct Child {
    pid_t process; // also the group of every process under it
    Channel *channel;
} Child;

// The lane adds to the eventfd `bell` when its results should not wait to be read.
bool child_start(Child *child, const SchedulerWork *work, int bell);
void child_assign(Child *child, Range jobs);

// Reads the results of the next job that has any, into `arena`, and gives the number of the first
// job that is still to come. Means nothing if the channel has failed.
int64_t child_receive(Child *child, Arena *arena, Results *results);

// Kills whatever is left of the lane and under it, and gives the lane's own status.
int child_reap(Child *child);
