// Runs jobs: makes the inputs, has the workers run them, and judges what comes back. A lane loads
// no back end, so no kernel can corrupt a verdict.
#pragma once

#include "lane/budget.h"
#include "lane/crew.h"
#include "plan/plan.h"
#include "spec/excerpt.h"

typedef struct LaneConfig {
    uint64_t seed;
    int64_t seed_count;
    double timeout;    // what --timeout caps a spec's at, or 0
    double max_memory; // bytes for all cases at once
    int cores;         // of the machine
    bool bench;        // time the kernels that pass
    const char *dump;  // the folder for failures' tensors, or NULL

    // The words of a `rerun` before and after the result's id, quoted for a shell.
    const char *rerun_command, *rerun_flags;
} LaneConfig;

// Sees each kernel's failure, expected ones too, while the case still has that trial's data.
typedef struct Witness {
    void (*see)(struct Witness *witness, const Case *test_case,
                const Implementation *implementation, const Settings *settings,
                const Result *result);
} Witness;

// Starts as {.config = ..., .crew.threads = ..., .gpu = ..., .memory = ...}.
typedef struct Lane {
    LaneConfig config;
    Crew crew;
    Turns gpu;
    Budget memory;
    Witness *witness; // optional
    Arena data;       // the tensors of one trial
    LineIndex lines;
} Lane;

// Each gives one result for each of the job's implementations, in `arena`.
Result *lane_run(Lane *lane, Job *job, Arena *arena);
Result *lane_lost(const LaneConfig *config, const Job *job, const char *why, Arena *arena);

void lane_free(Lane *lane);
