// Hands numbered jobs to forked lanes, and drains their results in order. Only a bounded window
// of jobs is out at a time, so nobody holds all results.
#pragma once

#include "result/result.h"

typedef struct Results {
    Result *items;
    int count; // 0 for a job with nothing to run
} Results;

enum { LARGEST_COHORT = 4 };

// Jobs that one lane runs at once, when the turn of the first has come. Most jobs are alone in one.
typedef struct Cohort {
    int64_t jobs[LARGEST_COHORT]; // ascending
    int count;
} Cohort;

typedef struct PoolWork {
    int64_t job_count;
    int lane_count;
    void *context;

    void (*find_cohort)(void *context, int64_t job, Cohort *cohort);

    // Runs in a lane, on its copy of the context, and sets `results` for each job. A lane ends by
    // being killed with its workers.
    void (*run)(void *context, const Cohort *cohort, Results *results, Arena *arena);

    // The results of a job whose lane died. `why` reads "died of SIGKILL (Killed)" or the like.
    Results (*lost)(void *context, int64_t job, const char *why, Arena *arena);

    void (*take)(void *context, const Result *result);

    // The first is asked whenever results have come; both, some ten times a second.
    bool (*should_stop)(void *context);
    void (*tick)(void *context);
} PoolWork;

// The cohort that a job starts, which is empty if the job runs with an earlier one.
static inline void find_led_cohort(const PoolWork *work, int64_t job, Cohort *cohort) {
    work->find_cohort(work->context, job, cohort);
    if (cohort->jobs[0] != job)
        cohort->count = 0;
}

static inline void take_all(const PoolWork *work, Results results) {
    for (int i = 0; i < results.count; i++)
        work->take(work->context, &results.items[i]);
}

typedef enum PoolEnding {
    POOL_FINISHED,
    POOL_STOPPED, // what had finished by then was taken, still in order
    POOL_FAILED,  // a lane could not be started; see errno
} PoolEnding;

// No process is left when it returns.
PoolEnding pool_run(const PoolWork *work);
