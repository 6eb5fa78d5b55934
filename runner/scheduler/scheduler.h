// Hands numbered jobs to forked lanes, and drains their results in order. Only a bounded window
// of jobs is out at a time, so nobody holds all results.
#pragma once

#include "result/result.h"

typedef struct Results {
    Result *items;
    int count; // 0 for a job with nothing to run
} Results;

typedef struct SchedulerWork {
    int64_t job_count;
    int lane_count;
    void *context;

    // Runs in a lane, on its copy of the context. A lane ends by being killed with its workers.
    Results (*run)(void *context, int64_t job, Arena *arena);

    // The results of a job whose lane died. `why` reads "died of SIGKILL (Killed)" or the like.
    Results (*lost)(void *context, int64_t job, const char *why, Arena *arena);

    void (*take)(void *context, const Result *result);

    // The first is asked whenever results have come; both, some ten times a second.
    bool (*should_stop)(void *context);
    void (*tick)(void *context);
} SchedulerWork;

typedef enum SchedulerEnding {
    SCHEDULER_FINISHED,
    SCHEDULER_STOPPED, // what had finished by then was taken, still in order
    SCHEDULER_FAILED,  // a lane could not be started; see errno
} SchedulerEnding;

// No process is left when it returns.
SchedulerEnding scheduler_run(const SchedulerWork *work);
