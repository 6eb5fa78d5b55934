// The search of `opspec hunt`: it varies written cases, and saves a spec for each distinct fault.
//
//   hunt.c           forks the lanes, and waits for them
//     sequence.c       generated cases in one new worker, up to a failure
//       origin.c         the written case that they start from, and which of its sizes must agree
//       ties.c           those sizes, for a built-in operator
//       vary.c           the changes to it
//       triage.c         repeats a failure, shrinks it and saves it
//   shared.c         what the lanes share: the counts, and the faults found
#pragma once

#include "hunt/shared.h"
#include "lane/lane.h"

typedef struct Hunt {
    Plan *plan;          // checked
    PlanRequest request; // for generated specs: the known implementations, and --rules
    Lane *lane;          // each process works on its own copy
    int lane_count;
    double seconds, shrinking_seconds; // the second is for each fault
    bool stops_at_first;
    const char *folder;

    // Is called often while the lanes work. True ends the hunt.
    bool (*watch)(struct Hunt *hunt);

    SharedState *shared; // from shared_state_open()
    double deadline;
} Hunt;

// False, with errno, if no lane could be started.
bool hunt_run(Hunt *hunt);

// The failed result of a finding's spec, with no need to run it. False if its file is gone.
bool hunt_result(const Hunt *hunt, const Finding *finding,
                 void (*take)(void *context, const Result *result), void *context);
