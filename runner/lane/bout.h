// The series of trials that decides a bout's entries: seeds, further runs, probes and timing.
#pragma once

#include "lane/entry.h"

static inline uint64_t first_seed(const LaneConfig *config, const Case *test_case) {
    return test_case->has_seed ? test_case->seed : config->seed;
}

// For admitted entries. Each one's result gets all but its status and its rerun.
void bout_run(Bout *bout, Entry *entries, int count);
